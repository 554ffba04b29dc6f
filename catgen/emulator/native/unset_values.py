"""Finds uses of locals and members that nothing has set.

Each local of the user's starts as a pattern, which copies carry along, and a number is compared with it when it is read
to be used. So the optimiser still keeps locals in registers, and drops most of the comparisons. Real data can equal a
short pattern: the runtime is told when some does, and then doubts no value of that size.
"""

import re
from collections import Counter

from catgen.emulator.native.ir import NAME, Function, Module
from catgen.emulator.native.probes import UNSET_BYTE, Access, Body, Call, bytes_of, size_of, value_of

_BYTES = {type: bytes_of(type) for type in ("i8", "i16", "half", "i32", "float", "i64", "ptr")}
_COPIES_OBJECT = re.compile(r"(?:C[12]|aS)E(?:RK?|O)S\w*_$")
_SHORT_PATTERN = re.compile(r"\\D7|i8 -41\b|i16 -10281\b|0xHD7D7")


class UnsetValues:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._checks_short = not any(map(_SHORT_PATTERN.search, module.variables.values()))
        self._uses: dict[tuple[Function, int], set[str]] = {}

    def definitions(self) -> str:
        parts = ["declare zeroext i1 @catemu_is_unset(i32)", "declare void @catemu_note_lookalike(i32)"]
        if "llvm.memset.p0.i64" not in self._module.declared:
            parts.append("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)")
        parts.append(_probe("used.bool", "i8", "%unset = call zeroext i1 @catemu_is_unset(i32 0) nomerge cold"))
        for type, size in _BYTES.items():
            parts.append(
                _probe(f"used.{type}", type, f"%unset = call zeroext i1 @catemu_is_unset(i32 {size}) nomerge cold")
            )
            if size <= 2:
                note = f"call void @catemu_note_lookalike(i32 {size}) cold\n  %unset = or i1 false, false"
                parts.append(_probe(f"stored.{type}", type, note))
        return "\n".join(parts)

    def add_to(self, body: Body) -> None:
        accesses = list(body.accesses())
        sure = _surely_set(body, accesses)
        for number, call in body.calls():
            variable = value_of(call.arguments[-1]) if call.callee.startswith("llvm.lifetime.start") else ""
            found = re.match(r"alloca (.+), align", body.definitions.get(variable, ""))
            if found and variable not in sure and "AscendC::Reg::" not in found[1]:  # registers have their own marks
                fill = f"ptr {variable}, i8 {UNSET_BYTE - 256}, i64 {size_of(found[1])}, i1 false"
                body.after[number].append(f"  call void @llvm.memset.p0.i64({fill})")
        if _COPIES_OBJECT.search(body.function.name):
            return
        for number, call in body.calls():
            self._check_references(body, number, call, sure)
        copied = _only_copied(body, accesses)
        for number, access in accesses:
            if access.type not in _BYTES or access.pointer in sure or access.value in copied:
                continue
            if access.is_load and (probe := self._probe_for(body, number, access)):
                loaded = body.fresh_name("loaded")
                line = re.sub(r", !(range|noundef) !\d+", "", body.lines[number])
                body.lines[number] = line.replace(access.value, loaded, 1)
                use = f"{access.value} = call {access.type} @catemu.used.{probe}({access.type} {loaded})"
                body.after[number].append(body.at(number, use))
            elif (
                not access.is_load
                and _BYTES[access.type] <= 2
                and not access.value.startswith(("%frombool", "%storedv", "%bf."))
            ):
                note = f"call {access.type} @catemu.stored.{access.type}({access.type} {access.value})"
                body.before[number].append(body.at(number, f"{body.fresh_name('stored')} = {note}"))

    def _check_references(self, body: Body, number: int, call: Call, sure: set[str]) -> None:
        """The API takes some numbers by reference, and its own code has no checks."""
        for index, argument in enumerate(call.arguments):
            size, pointer = re.search(r"dereferenceable\(([1248])\)", argument), value_of(argument)
            if not size or pointer in sure or pointer not in body.definitions or pointer.startswith("%ref.tmp"):
                continue
            callee, type = self._module.functions.get(call.callee), f"i{8 * int(size[1])}"
            if not callee or not self._module.place(callee.subprogram).is_emulators:
                continue
            if self._uses_of(callee, index) == {"read"} and (_BYTES[type] > 2 or self._checks_short):
                loaded = body.fresh_name("passed")
                body.before[number] += [
                    body.at(number, f"{loaded} = load {type}, ptr {pointer}, align 1"),
                    body.at(number, f"{body.fresh_name('used')} = call {type} @catemu.used.{type}({type} {loaded})"),
                ]

    def _uses_of(self, function: Function, index: int) -> set[str]:
        """What a function does with a reference: "read" where it takes the number, and "other" for all else."""
        if (function, index) not in self._uses:
            uses = self._uses[function, index] = set()
            body, variable = Body(function), f"%{function.parameters[index].name}.addr"
            calls, accesses = dict(body.calls()), dict(body.accesses())
            pointers = {each.value for each in accesses.values() if each.is_load and each.pointer == variable}
            for number, line in enumerate(body.lines):
                if pointers.isdisjoint(re.findall(rf"%{NAME}", line.split(" = ", 1)[-1])):
                    continue
                call = calls.get(number, Call("", []))
                places = [place for place, each in enumerate(call.arguments) if value_of(each) in pointers]
                if callee := self._module.functions.get(call.callee):
                    uses.update(*(self._uses_of(callee, place) for place in places if place < len(callee.parameters)))
                elif call.callee.startswith("llvm.memcpy"):  # of an object, but for the one that takes a number's bits
                    uses.add("read" if places == [1] and "6catemu6bitsOf" in function.name else "other")
                else:
                    uses.add("read" if number in accesses and accesses[number].is_load else "other")
        return self._uses[function, index]

    def _probe_for(self, body: Body, number: int, load: Access) -> str | None:
        step = body.step_to(load.pointer)
        if (
            load.value.startswith("%bf.")
            or load.pointer.startswith(("@", "%coerce"))
            or (step and step.type[0] in "{<")
        ):
            return None
        if load.type == "i8" and re.match(
            rf"  %(tobool|loadedv)\d* = trunc .*{load.value} to i1", body.lines[number + 1]
        ):
            return "bool"
        if _BYTES[load.type] > 2:
            return load.type
        # Otherwise it may be a part of a wider number, which no one has looked at.
        is_whole = step.is_to_field or step.type[0] == "[" if step else _is_scalar(body, load)
        return load.type if is_whole and self._checks_short else None


def _is_scalar(body: Body, access: Access) -> bool:
    return body.definitions.get(access.pointer, "").startswith(f"alloca {access.type},")


def _surely_set(body: Body, accesses: list[tuple[int, Access]]) -> set[str]:
    """Parameters, and the variables that are declared with a value."""
    starts: dict[str, int] = {}
    for number, line in enumerate(body.lines):
        if "llvm.lifetime.start" in line and (found := re.search(rf"(%{NAME})\)", line)):
            starts[found[1]] = number
    sure, seen = set(), set()
    for number, access in accesses:
        if access.pointer not in seen and not access.is_load and _is_scalar(body, access):
            start = starts.get(access.pointer, number)
            if not any(line.startswith(("  br ", "  switch ")) for line in body.lines[start:number]):
                sure.add(access.pointer)
        seen.add(access.pointer)
    return sure


def _only_copied(body: Body, accesses: list[tuple[int, Access]]) -> set[str]:
    """Loaded values that go straight into a member, or that are small objects on their way to or from a function."""
    loaded = {access.value for _, access in accesses if access.is_load}
    copied = set()
    for _, access in accesses:
        step = None if access.is_load else body.step_to(access.pointer)
        if step and step.is_to_field and not step.type.startswith('%"struct.AscendC::'):
            copied.add(access.value)
    for _, call in body.calls():
        if not call.callee.startswith("llvm."):
            copied |= {value_of(argument) for argument in call.arguments if " noundef " not in argument}
    if "noundef" not in body.function.prefix and not body.function.name.startswith("_ZZ"):
        copied |= set(re.findall(rf"(?m)^  ret \w+ (%{NAME})", body.function.body))
    uses = Counter(re.findall(rf"%{NAME}", body.function.body))
    return {value for value in copied & loaded if uses[value] == 2}


def _probe(name: str, type: str, on_match: str) -> str:
    """A value that is unset becomes zero, so that the run goes on and is repeatable."""
    bits = f"i{8 * _BYTES[type]}"
    pattern = int.from_bytes(bytes([UNSET_BYTE] * _BYTES[type]), signed=True)
    return f"""define internal {type} @catemu.{name}({type} %value) alwaysinline nounwind {{
entry:
  %bits = {"ptrtoint" if type == "ptr" else "bitcast"} {type} %value to {bits}
  %matches = icmp eq {bits} %bits, {pattern}
  br i1 %matches, label %rare, label %usual
rare:
  {on_match}
  %result = select i1 %unset, {type} zeroinitializer, {type} %value
  ret {type} %result
usual:
  ret {type} %value
}}"""
