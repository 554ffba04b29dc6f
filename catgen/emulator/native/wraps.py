"""Follows values that lose bits on their way into a count, a length or a stride of the API.

C++ narrows them before the API can look: in a cast, a variable, a parameter or a result. So the caller tells the
runtime what the value was. A `catemu::Field` then takes that, and is checked by the instruction that uses it. Any other
is an error at once.
"""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence

from catgen.emulator.native.ir import NAME, Module, debug_record
from catgen.emulator.native.probes import Access, Body, Call, value_of

# Of the parameters and fields in host_emulator/include. Others hold data, which may wrap on purpose.
_COUNTS = re.compile(r"repeat|count|stride|len|gap|block|times|size|left|right|height|width|filter|dilation", re.I)
_TRUNCATION = re.compile(r"trunc (?:n[us]w )*(i16|i32|i64) (\S+) to i(8|16|32)\b")
_EXTENSION = re.compile(r"[sz]ext (?:nneg )?(i8|i16|i32) (\S+) to i\d+")
_RETURN = re.compile(r"  ret (i8|i16|i32) ([^\s,]+)")
_RESULT = "%catemu.result.addr"  # the variable that a function's `return` stores to
_CONSTANT = re.compile(r"(?m)^(.+?):(\d+):\d+: warning: implicit conversion .* changes value from (-?\d+) to (-?\d+)")
_CONSTRUCTS_FIELD = re.compile(r"_ZN6catemu5FieldI\wEC[12]")
_LINES_OF_A_CALL = 4

DEFINITIONS = """
declare void @catemu_note_wrap(i64, i64, i32)
declare void @catemu_settle_wraps()
declare void @catemu_keep_given(ptr, i64, i64)
declare i64 @catemu_recall_given(ptr, i64, i32)
define internal void @catemu.narrowed(i64 %given, i64 %stored, i64 %signed, i32 %bits) alwaysinline nounwind {
entry:
  %lost = icmp ne i64 %given, %stored
  %notSign = icmp ne i64 %given, %signed
  %wraps = and i1 %lost, %notSign
  br i1 %wraps, label %rare, label %usual
rare:
  call void @catemu_note_wrap(i64 %given, i64 %stored, i32 %bits) cold
  ret void
usual:
  ret void
}
"""


class Wraps:
    """`bodies` are the user's functions, and `log` has the compiler's warnings about constants."""

    def __init__(self, module: Module, bodies: Sequence[Body], log: str) -> None:
        self._module = module
        self._constants: dict[tuple[str, int, int], int] = {
            (os.path.normpath(file), int(line), int(stored)): int(given)
            for file, line, given, stored in _CONSTANT.findall(log)
        }
        self._stores: dict[object, list[tuple[Body, int, Access]]] = defaultdict(list)
        self._loads = {body: {each.value: each for _, each in body.accesses() if each.is_load} for body in bodies}
        for body in bodies:
            for number, found in enumerate(map(_RETURN.match, body.lines)):
                if found:
                    result = (body.function.name, _RESULT)
                    returned = Access(False, False, found[1], found[2], _address(*result), 1)
                    self._stores[result].append((body, number, returned))
            for number, access in body.accesses():
                is_parameter = access.pointer == f"{access.value}.addr"
                if not access.is_load and access.type in ("i8", "i16", "i32") and not is_parameter:
                    kept = access._replace(pointer=_address(body.function.name, access.pointer))
                    self._stores[_variable(body, access.pointer)].append((body, number, kept))
            for number, call in body.calls():
                callee = module.functions.get(call.callee)
                for parameter, argument in zip(callee.parameters if callee else (), call.arguments, strict=False):
                    if parameter.type in ("i8", "i16", "i32"):  # an argument is a store to its parameter
                        variable = (call.callee, f"%{parameter.name}.addr")
                        passed = Access(False, False, parameter.type, value_of(argument), _address(*variable), 1)
                        self._stores[variable].append((body, number, passed))
        self._stores.pop(None, None)
        self._watched: dict[object, bool] = {}

    def add_to(self, body: Body) -> None:
        stores = [(number, access) for number, access in body.accesses() if not access.is_load]
        for number, access in stores:
            step = body.step_to(access.pointer)
            is_field = step and step.is_to_field and step.type.startswith('%"struct.AscendC::')
            if is_field and _COUNTS.search(access.pointer) and self._note(body, number, access.type, access.value):
                body.after[number].append(body.at(number, "call void @catemu_settle_wraps() nomerge"))
        for number, call in body.calls():
            if "AscendC" in call.callee or "catemu" in call.callee:
                noted = [self._note(body, number, *each) for each in self._arguments(body, number, call, stores)]
                if any(noted):
                    body.after[number].append(body.at(number, "call void @catemu_settle_wraps() nomerge"))

    def _arguments(
        self, body: Body, number: int, call: Call, stores: list[tuple[int, Access]]
    ) -> list[tuple[str, str]]:
        """The type and value of each that counts something. A Field gets a reference, and braces give a list."""
        callee = self._module.functions.get(call.callee)
        if not callee or not self._module.place(callee.subprogram).is_emulators:
            return []
        earlier = [access for line, access in stores if line < number]
        if _CONSTRUCTS_FIELD.match(call.callee):
            pointer = value_of(call.arguments[1])
            width = re.search(r"dereferenceable\((\d)\)", call.arguments[1])
            if not pointer.startswith("%ref.tmp"):
                return [(f"i{8 * int(width[1])}", f"*{pointer}")] if width else []
            return [(access.type, access.value) for access in earlier if access.pointer == pointer][-1:]
        if "initializer_list" in call.callee:
            return [(access.type, access.value) for access in earlier if access.type == "i16"][-4:]
        return [
            (parameter.type, value_of(argument))
            for parameter, argument in zip(callee.parameters, call.arguments, strict=False)
            if _COUNTS.search(parameter.name) and "coerce" not in parameter.name
        ]

    def _note(self, body: Body, number: int, type: str, value: str) -> bool:
        """Before that line. A value `*pointer` is what is there. False if it cannot have wrapped."""
        if type not in ("i8", "i16", "i32"):
            return False
        bits, code = int(type[1:]), body.before[number]
        constant = self._constant(body, number, value, bits)
        if constant is None and not self._may_wrap(body, value):
            return False
        given = str(constant) if constant is not None else self._given(body, number, type, value)
        value = _loaded(body, code, type, value)
        stored = signed = _widened(body, code, type, value, "zext")
        if bits == 32 or f"signext {value}" in body.lines[number]:  # a negative offset is often kept unsigned
            signed = _widened(body, code, type, value, "sext")
        code.append(body.at(number, f"call void @catemu.narrowed(i64 {given}, i64 {stored}, i64 {signed}, i32 {bits})"))
        return True

    def _constant(self, body: Body, number: int, value: str, bits: int) -> int | None:
        if not self._constants or not re.fullmatch(r"-?\d+", value):
            return None
        file, first, _ = self._module.place(debug_record(body.lines[number]))
        keys = [(file, first + line, int(value) % 2**bits) for line in range(_LINES_OF_A_CALL)]
        return next((self._constants.pop(key) for key in keys if key in self._constants), None)

    def _source(self, body: Body, value: str) -> tuple[object, str]:
        """The variable that the value was read from, if any, and its address."""
        if found := re.match(rf"call [^@]*@({NAME})\(", body.definitions.get(value, "")):
            return (found[1], _RESULT), _address(found[1], _RESULT)
        load = self._loads[body].get(value)
        pointer = value[1:] if value[0] == "*" else load.pointer if load else ""
        return _variable(body, pointer), _address(body.function.name, pointer)

    def _may_wrap(self, body: Body, value: str) -> bool:
        definition = body.definitions.get(value, "")
        if found := _EXTENSION.match(definition):
            return self._may_wrap(body, found[2])
        return bool(_TRUNCATION.match(definition)) or self._is_watched(self._source(body, value)[0])

    def _is_watched(self, variable: object) -> bool:
        """If some store to the variable narrows, each tells the runtime what it was given."""
        if variable not in self._watched:
            self._watched[variable] = False  # for a store that depends on the variable itself
            stores = self._stores.get(variable, [])
            self._watched[variable] = any(self._may_wrap(body, access.value) for body, _, access in stores)
            for body, number, access in stores if self._watched[variable] else ():
                given = self._given(body, number, access.type, access.value)
                stored = _widened(body, code := body.before[number], access.type, access.value, "zext")
                code.append(f"  call void @catemu_keep_given(ptr {access.pointer}, i64 {given}, i64 {stored})")
        return self._watched[variable]

    def _given(self, body: Body, number: int, type: str, value: str, extension: str = "zext") -> str:
        """What the value was before it lost any bits, computed before that line."""
        code, definition = body.before[number], body.definitions.get(value, "")
        if found := _TRUNCATION.match(definition):
            return self._given(body, number, found[1], found[2], "sext")
        if found := _EXTENSION.match(definition):
            return self._given(body, number, found[1], found[2], definition[:4])
        stored = _widened(body, code, type, _loaded(body, code, type, value), extension)
        variable, address = self._source(body, value)
        if not self._is_watched(variable):
            return stored
        recall = f"call i64 @catemu_recall_given(ptr {address}, i64 {stored}, i32 {type[1:]})"
        code.append(body.at(number, f"{(given := body.fresh_name('given'))} = {recall}"))
        return given


def _variable(body: Body, pointer: str) -> object:
    """A local, or one member of every object of a class."""
    if body.is_variable(pointer):
        return body.function.name, pointer
    step = body.step_to(pointer)
    return (step.type, step.indices) if step and step.is_to_field else None


def _address(function: str, pointer: str) -> str:
    """What the runtime knows a variable by. A caller cannot name a parameter, so that gets a number."""
    if not pointer.endswith(".addr"):
        return pointer
    return f"inttoptr (i64 {zlib.crc32((function + pointer).encode())} to ptr)"


def _loaded(body: Body, code: list[str], type: str, value: str) -> str:
    if value[0] != "*":
        return value
    code.append(f"  {(narrow := body.fresh_name('narrow'))} = load {type}, ptr {value[1:]}")
    return narrow


def _widened(body: Body, code: list[str], type: str, value: str, how: str) -> str:
    if type == "i64":
        return value
    code.append(f"  {(wide := body.fresh_name('wide'))} = {how} {type} {value} to i64")
    return wide
