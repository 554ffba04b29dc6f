"""Follows values that lose bits on their way into a count, a length or a stride of the API.

C++ narrows them before the API can look: in a cast, a variable, a bit-field, a parameter or a result. So the caller
tells the runtime what the value was. A `catemu::Field` then takes that, and is checked by the instruction that uses it.
Any other is an error at once.
"""

import os
import re
from collections.abc import Sequence

from catgen.emulator.native.bit_fields import BitField, word_step
from catgen.emulator.native.ir import Module, debug_record
from catgen.emulator.native.narrowing import (
    ARITHMETIC,
    EXTENSION,
    INT,
    NARROW_TYPES,
    TRUNCATION,
    WHOLE,
    Narrowing,
    Store,
    address_of,
    choices_of,
    number_for,
)
from catgen.emulator.native.probes import Access, Body, Call, value_of

# Of the parameters and fields in host_emulator/include. Others hold data, which may wrap on purpose.
_COUNTS = re.compile(r"repeat|count|stride|len|gap|block|times|size|left|right|height|width|filter|dilation", re.I)
_CONSTANT = re.compile(r"(?m)^(.+?):(\d+):\d+: warning: implicit conversion .* changes value from (-?\d+) to (-?\d+)")
_CONSTRUCTS_FIELD = re.compile(r"_ZN6catemu5FieldI\wEC[12]")
_LINES_OF_A_CALL = 4
_ANY_OPERAND = ("add", "sub", "mul")  # another divisor or shift might trap
_SIGNED = {"lshr": "ashr", "udiv": "sdiv"}

DEFINITIONS = """
declare void @catemu_note_wrap(i64, i64, i32)
declare void @catemu_settle_wraps()
declare void @catemu_keep_given(ptr, ptr, i64, i64)
declare i64 @catemu_recall_given(ptr, ptr, i64, i32)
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
        self._module, self._narrowing = module, Narrowing(module, bodies)
        self._constants: dict[tuple[str, int, int], int] = {
            (os.path.normpath(file), int(line), int(stored)): int(given)
            for file, line, given, stored in _CONSTANT.findall(log)
        }
        self._watched: set[object] = set()
        self._unprobed: list[tuple[object, Store]] = []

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
        if type not in NARROW_TYPES:
            return False
        bits, code = int(type[1:]), body.before[number]
        constant = self._constant(body, number, value, bits)
        if constant is None and self._narrowing.narrowest(body, value) == WHOLE:
            return False
        given = str(constant) if constant is not None else self._given(body, number, type, value)
        self._probe_stores()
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

    def _watch(self, variable: object) -> None:
        """Each store to it is to tell the runtime what it was given."""
        if variable not in self._watched and self._narrowing.bits[variable] < WHOLE:
            self._watched.add(variable)
            self._unprobed += ((variable, store) for store in self._narrowing.stores[variable])

    def _probe_stores(self) -> None:
        while self._unprobed:
            variable, (body, number, type, value, address) = self._unprobed.pop()
            given, code = self._given(body, number, type, value), body.before[number]
            stored = _widened(body, code, type, value, "zext")
            code.append(f"  call void @catemu_keep_given({_keys(variable, address)}, i64 {given}, i64 {stored})")

    def _given(self, body: Body, number: int, type: str, value: str, extension: str = "zext") -> str:
        """What the value was before it lost any bits, computed before that line."""
        code, definition = body.before[number], body.definitions.get(value, "")
        if value.startswith("%bf.value"):
            return self._given(body, number, type, word_step(body, value)[2], "sext")
        if found := TRUNCATION.match(definition):
            return self._given(body, number, found[1], found[2], "sext")
        if found := EXTENSION.match(definition):
            return self._given(body, number, found[1], found[2], definition[:4])
        stored = _widened(body, code, type, _loaded(body, code, type, value), extension)
        if self._narrowing.narrowest(body, value) == WHOLE:
            return stored
        if not value.startswith("%bf.") and (found := ARITHMETIC.match(definition)):
            return self._recomputed(body, number, stored, *found.groups())
        if choices := choices_of(body, value):
            ways = [(self._given(body, _end_of(body, block), type, each, extension), block) for each, block in choices]
            return _choose(body, value, "i64", ways)
        sources = list(self._narrowing.sources(body, value))
        for variable, _ in sources:
            self._watch(variable)
        variable, pointer = sources[0]
        ways = [(address_of(body.function.name, each), block) for each, block in choices_of(body, pointer)]
        address = _choose(body, pointer, "ptr", ways) if ways else address_of(body.function.name, pointer)
        keys = _keys(None if ways else variable, address)
        bits = variable.bits if isinstance(variable, BitField) else type[1:]
        recall = f"call i64 @catemu_recall_given({keys}, i64 {stored}, i32 {bits})"
        code.append(body.at(number, f"{(given := body.fresh_name('given'))} = {recall}"))
        return given

    def _recomputed(self, body: Body, number: int, stored: str, operation: str, type: str, *operands: str) -> str:
        """The operation on what its operands were given, if either has wrapped."""
        code, givens, wrapped = body.before[number], [], "false"

        def emit(instruction: str) -> str:
            code.append(f"  {(result := body.fresh_name('redone'))} = {instruction}")
            return result

        for index, operand in enumerate(operands):
            signed, unsigned = (_widened(body, code, type, operand, how) for how in ("sext", "zext"))
            may_differ = index == 0 or operation in _ANY_OPERAND
            is_followed = may_differ and self._narrowing.narrowest(body, operand) < INT
            givens.append(given := self._given(body, number, type, operand, "sext") if is_followed else signed)
            differs = (emit(f"icmp ne i64 {given}, {each}") for each in (signed, unsigned))
            wrapped = emit(f"or i1 {wrapped}, {emit('and i1 ' + ', '.join(differs))}")
        redone = emit(f"{_SIGNED.get(operation, operation)} i64 {', '.join(givens)}")
        return emit(f"select i1 {wrapped}, i64 {redone}, i64 {stored}")


def _end_of(body: Body, block: str) -> int:
    start = next(number for number, line in enumerate(body.lines) if line.startswith(f"{block}:"))
    return next(number for number in range(start, len(body.lines)) if body.lines[number].startswith("  br "))


def _choose(body: Body, beside: str, type: str, ways: list[tuple[str, str]]) -> str:
    """A second result of that `?:`."""
    number = next(number for number, line in enumerate(body.lines) if line.startswith(f"  {beside} = "))
    arms = ", ".join(f"[ {value}, %{block} ]" for value, block in ways)
    body.before[number].append(f"  {(chosen := body.fresh_name('chosen'))} = phi {type} {arms}")
    return chosen


def _keys(variable: object, address: str) -> str:
    """What the runtime knows a variable by: its address, and for a member its name."""
    is_member = isinstance(variable, tuple) and str(variable[0]).startswith("%")
    if isinstance(variable, BitField):  # which shares its address with others
        return f"ptr null, ptr {number_for(repr(variable))}"
    return f"ptr {address}, ptr {number_for(repr(variable)) if is_member else 'null'}"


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
