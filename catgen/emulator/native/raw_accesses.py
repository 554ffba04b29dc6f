"""Sends the loads and stores of device code through the runtime, unless they are known to be of local variables.

This works on optimised code, where few are left. The runtime tells GM and UB from the stack by the address.
"""

import re
from collections.abc import Container, Iterator

from catgen.emulator.native import windows
from catgen.emulator.native.ir import NAME, Module, debug_record
from catgen.emulator.native.probes import VALUE, Body, bytes_of, value_of
from catgen.emulator.scanning import edited

_IS_VOLATILE, _IS_OURS = 0x100, 0x200  # as in catemu/raw_accesses.h
_SCRATCH, _SCRATCH_BYTES = "%catemu.scratch", 64
# The loads and stores of catemu/registers.h, and which argument is the address. The last goes on from an earlier one.
_REGISTER_MOVES = {
    "loadRegister": 1,
    "loadBytes": 2,
    "loadUnaligned": 2,
    "gatherRegisterBlocks": 1,
    "storeRegister": 0,
    "storeBytes": 0,
    "storeUnaligned": 0,
    "moveBlocks": 2,
    "moveIndexedLanes": 3,
    "finishUnalignedStore": None,
}
_DECLARATIONS = """
declare void @catemu_note_base(ptr)
declare ptr @catemu_raw_read(ptr, ptr, i64, ptr, i32)
declare ptr @catemu_raw_write(ptr, ptr, i64, ptr, i32)
declare void @catemu_raw_copy(ptr, ptr, i64, ptr, ptr, i32)
declare void @catemu_raw_fill(ptr, i8 zeroext, i64, ptr, i32)
"""


def with_raw_accesses_checked(text: str, host_functions: Container[str], optimizes: bool) -> str:
    module = Module(text)
    edits = [
        function.rewritten(_Accesses(module, Body(function)).text(optimizes))
        for function in module.functions.values()
        if function.subprogram and function.name not in host_functions  # glue has no debug information
    ]
    return edited(text, edits) + _DECLARATIONS + windows.DEFINITIONS


class _Accesses:
    def __init__(self, module: Module, body: Body) -> None:
        self.module, self.body = module, body
        self.parameters = {f"%{each.name}": each.declaration for each in body.function.parameters}

    def text(self, optimizes: bool) -> str:
        body, quick = self.body, windows.Windows(self.body)
        for number, access in body.accesses():
            size, how = bytes_of(access.type), self._how(number, access.pointer)
            if how is None or size > _SCRATCH_BYTES:
                continue
            flags = how | (_IS_VOLATILE if access.is_volatile else 0) | min(access.alignment, size & -size, 8)
            base, name = self._base(access.pointer), "read" if access.is_load else "write"
            arguments = f"ptr {_SCRATCH}, ptr {access.pointer}, i64 {size}, ptr {base}, i32 {flags}"
            check = f"call ptr @catemu_raw_{name}({arguments}) nomerge"
            if optimizes and how != _IS_OURS and quick.suits(number, access):
                quick.rewrite(number, access, base, check, _SCRATCH)
            elif access.is_load:
                body.before[number].append(body.at(number, f"{body.fresh_name('window')} = {check}"))
                body.lines[number] = body.at(number, f"{access.value} = load {access.type}, ptr {_SCRATCH}")
            else:
                body.before[number].append(f"  store {access.type} {access.value}, ptr {_SCRATCH}")
                body.lines[number] = body.at(number, f"{body.fresh_name('window')} = {check}")
        quick.finish()
        for number, call in body.calls():
            if re.match(r"llvm\.mem(cpy|move|set)\.p0", call.callee):
                self._block(number, call.arguments, fills=call.callee.startswith("llvm.memset"))
            elif (found := re.match(r"_ZN6catemu\d+([a-zA-Z]+?)E[A-Zb]", call.callee)) and found[1] in _REGISTER_MOVES:
                index = _REGISTER_MOVES[found[1]]
                base = "null" if index is None else self._sole_origin(value_of(call.arguments[index]))
                body.before[number].append(f"  call void @catemu_note_base(ptr {base})")
        if body.before:
            body.after[0].append(f"  {_SCRATCH} = alloca [{_SCRATCH_BYTES} x i8], align {_SCRATCH_BYTES // 4}")
        return body.text()

    def _block(self, number: int, arguments: list[str], *, fills: bool) -> None:
        to, source = (
            re.sub(r"^.*? (?=getelementptr|inttoptr|[%@]|null$|poison$|undef$)", "", each) for each in arguments[:2]
        )
        ways = [way for pointer in ([to] if fills else [to, source]) if (way := self._how(number, pointer)) is not None]
        if ways:
            size, how = f"i64 {value_of(arguments[2])}", f"i32 {max(ways) | 1}"
            call = (
                f"fill(ptr {to}, i8 zeroext {value_of(arguments[1])}, {size}, ptr {self._base(to)}, {how})"
                if fills
                else f"copy(ptr {to}, ptr {source}, {size}, ptr {self._base(to)}, ptr {self._base(source)}, {how})"
            )
            self.body.lines[number] = self.body.at(number, f"call void @catemu_raw_{call} nomerge")

    def _how(self, number: int, pointer: str) -> int | None:
        """None if it needs no check."""
        origins = [origin for origin in self._origins(pointer, set()) if not self._is_local(origin)]
        if not origins:
            return None
        place = self.module.place(debug_record(self.body.lines[number]))
        if place.is_users and place.line and not any(map(self._is_runtimes, origins)):
            return 0
        # The API takes a number by reference, and that may be `pointer[index]`. Its other references are to locals.
        is_wide = re.compile(r"dereferenceable\((?![1248]\))").search
        is_ours = not self.module.place(self.body.function.subprogram).is_users
        if all(self._is_runtimes(each) or (is_ours and is_wide(self.parameters.get(each, ""))) for each in origins):
            return None
        return _IS_OURS

    def _base(self, pointer: str) -> str:
        while step := self.body.step_to(pointer):
            pointer = step.pointer
        # A tensor's GetPhyAddr gives a number, so offsets are often added before the cast.
        found = re.match(r"inttoptr i64 (\S+)", self.body.definitions.get(pointer, ""))
        terms = list(self._pointers_in_sum(found[1])) if found else []
        return self._base(terms[0]) if len(terms) == 1 else pointer

    def _pointers_in_sum(self, number: str) -> Iterator[str]:
        definition = self.body.definitions.get(number, "")
        if found := re.match(rf"ptrtoint ptr ({VALUE}) to", definition):
            yield found[1]
        elif found := re.match(r"add (?:n[us]w )*i64 (\S+), ([^\s,]+)", definition):
            for term in found.groups():
                yield from self._pointers_in_sum(term)

    def _sole_origin(self, pointer: str) -> str:
        """What a pointer that moves in a loop started from."""
        origins = set(self._origins(pointer, set()))
        origin = origins.pop() if len(origins) == 1 else self._base(pointer)
        return origin if re.fullmatch(VALUE, origin) else "null"

    def _origins(self, pointer: str, seen: set[str]) -> Iterator[str]:
        base = self._base(pointer)
        if base in seen:
            return
        seen.add(base)
        definition = self.body.definitions.get(base, "")
        choices = re.findall(r"\[ (.+?), %\S+ \]", definition) if definition.startswith("phi ") else []
        if found := re.match(rf"select i1 \S+, ptr ({VALUE}), ptr ({VALUE})", definition):
            choices = list(found.groups())
        for choice in choices:
            yield from self._origins(choice, seen)
        if not choices:
            yield base

    def _is_local(self, origin: str) -> bool:
        """A member function cannot be called on an object in GM or UB."""
        is_own = re.search(r"\b(byval|sret)\(", self.parameters.get(origin, ""))
        is_global = re.match(rf"(getelementptr .*ptr )?@{NAME}", origin)
        return bool(is_own or is_global) or origin in ("%this", "%this1") or self.body.is_variable(origin)

    def _is_runtimes(self, origin: str) -> bool:
        return bool(re.search(r"call .*@_ZN6catemu(?!11hostPointer)\w*Ev\(", self.body.definitions.get(origin, "")))
