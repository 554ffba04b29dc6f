"""Follows values that lose bits on their way into a count, a length or a stride of the API.

C++ narrows them before the API can look: in a cast, a variable, a bit-field, a parameter or a result. So the caller
tells the runtime what the value was. A `catemu::Field` then takes that, and is checked by the instruction that uses it.
Any other is an error at once.
"""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from catgen.emulator.native.ir import NAME, Module, debug_record
from catgen.emulator.native.probes import Access, Body, Call, value_of

# Of the parameters and fields in host_emulator/include. Others hold data, which may wrap on purpose.
_COUNTS = re.compile(r"repeat|count|stride|len|gap|block|times|size|left|right|height|width|filter|dilation", re.I)
_TRUNCATION = re.compile(r"trunc (?:n[us]w )*(i16|i32|i64) (\S+) to i(8|16|32)\b")
_EXTENSION = re.compile(r"[sz]ext (?:nneg )?(i8|i16|i32) (\S+) to i\d+")
_ARITHMETIC = re.compile(r"(add|sub|mul|shl|[al]shr|[su]div) (?:(?:n[us]w|exact) )*(i32|i64) (\S+), ([^\s,]+)")
_WITH_CONSTANT = re.compile(r"(and|shl|[al]shr|or) (?:(?:n[us]w|exact|disjoint) )*i(\d+) (\S+), ([^\s,]+)")
_CHOICE = re.compile(r"\[ ([^\s,]+), %(\S+) \]")
_RETURN = re.compile(r"  ret (i8|i16|i32) ([^\s,]+)")
_RESULT = "%catemu.result.addr"  # the variable that a function's `return` stores to
_CONSTANT = re.compile(r"(?m)^(.+?):(\d+):\d+: warning: implicit conversion .* changes value from (-?\d+) to (-?\d+)")
_CONSTRUCTS_FIELD = re.compile(r"_ZN6catemu5FieldI\wEC[12]")
_LINES_OF_A_CALL = 4
_ANY_OPERAND = ("add", "sub", "mul")  # another divisor or shift might trap
_SIGNED = {"lshr": "ashr", "udiv": "sdiv"}
_WHOLE = 64  # the bits of a value that nothing narrows
# Arithmetic is followed only after a wrap in fewer bits than these: nearly every index has been cut to 32.
_INT = 32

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


class _Store(NamedTuple):
    body: Body
    number: int
    type: str
    value: str
    address: str


class _BitField(NamedTuple):
    """It stands for every field in that place of a word: a first member's class does not show."""

    word: int
    shift: int
    bits: int


class Wraps:
    """`bodies` are the user's functions, and `log` has the compiler's warnings about constants."""

    def __init__(self, module: Module, bodies: Sequence[Body], log: str) -> None:
        self._module = module
        self._constants: dict[tuple[str, int, int], int] = {
            (os.path.normpath(file), int(line), int(stored)): int(given)
            for file, line, given, stored in _CONSTANT.findall(log)
        }
        self._stores: dict[object, list[_Store]] = defaultdict(list)
        self._loads = {body: {each.value: each for _, each in body.accesses() if each.is_load} for body in bodies}
        for body in bodies:
            for number, found in enumerate(map(_RETURN.match, body.lines)):
                if found:
                    result = (body.function.name, _RESULT)
                    self._stores[result].append(_Store(body, number, found[1], found[2], _address(*result)))
            for number, access in body.accesses():
                is_parameter = access.pointer == f"{access.value}.addr"
                if access.value.startswith("%bf.set") and int(access.type[1:]) <= _WHOLE:
                    field, value = _stored_bit_field(body, access.value)
                    self._stores[field].append(_Store(body, number, access.type, value, access.pointer))
                elif not access.is_load and access.type in ("i8", "i16", "i32") and not is_parameter:
                    kept = _Store(body, number, access.type, access.value, _address(body.function.name, access.pointer))
                    self._stores[_variable(body, access.pointer)].append(kept)
            for number, call in body.calls():
                callee = module.functions.get(call.callee)
                for parameter, argument in zip(callee.parameters if callee else (), call.arguments, strict=False):
                    if parameter.type in ("i8", "i16", "i32"):  # an argument is a store to its parameter
                        variable = (call.callee, f"%{parameter.name}.addr")
                        passed = _Store(body, number, parameter.type, value_of(argument), _address(*variable))
                        self._stores[variable].append(passed)
        self._stores.pop(None, None)
        self._bits: dict[object, int] = {}
        self._readers: dict[object, dict[object, None]] = defaultdict(dict)  # in order, so that the output repeats
        self._unsettled: list[object] = []
        self._watched: set[object] = set()
        self._unprobed: list[tuple[object, _Store]] = []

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
        if constant is None and self._narrowest(body, value) == _WHOLE:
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

    def _sources(self, body: Body, value: str) -> Iterator[tuple[object, str]]:
        """Each variable that the value may have been read from, and the pointer to it."""
        if found := re.match(rf"call [^@]*@({NAME})\(", body.definitions.get(value, "")):
            yield (found[1], _RESULT), _address(found[1], _RESULT)
        elif read := _read_bit_field(body, value):
            yield read[0], self._loads[body][read[1]].pointer
        elif load := value[0] == "*" or self._loads[body].get(value):
            pointer = load.pointer if isinstance(load, Access) else value[1:]
            for each in [choice for choice, _ in _choices(body, pointer)] or [pointer]:
                yield _variable(body, each), pointer

    def _narrowest(self, body: Body, value: str) -> int:
        """The fewest bits that the value is cut to, on any way here. Chains of variables are too long to recurse on."""
        self._known_bits(body, value, None)
        while self._unsettled:
            variable = self._unsettled.pop()
            for store in self._stores.get(variable, []):
                if (bits := self._known_bits(store.body, store.value, variable)) < self._bits[variable]:
                    self._bits[variable] = bits
                    self._unsettled += self._readers[variable]
        return self._known_bits(body, value, None)

    def _known_bits(self, body: Body, value: str, reader: object) -> int:
        """The same, as far as it is known. `reader` is the variable that gets the value."""
        definition = body.definitions.get(value, "")
        if value.startswith("%bf.value"):
            return 0
        if found := _EXTENSION.match(definition):
            return self._known_bits(body, found[2], reader)
        if found := _TRUNCATION.match(definition):
            bits = self._known_bits(body, found[2], reader)
            return bits if value.startswith("%bf.cast") else min(int(found[3]), bits)
        if not value.startswith("%bf.") and (found := _ARITHMETIC.match(definition)):
            bits = min(self._known_bits(body, operand, reader) for operand in found.group(3, 4))
            return bits if bits < _INT else _WHOLE
        ways = [self._known_bits(body, choice, reader) for choice, _ in _choices(body, value)]
        for variable, _ in self._sources(body, value):
            if variable not in self._bits:
                self._unsettled.append(variable)
            self._readers[variable][reader] = None
            ways.append(self._bits.setdefault(variable, _WHOLE))
        return min(ways, default=_WHOLE)

    def _watch(self, variable: object) -> None:
        """Each store to it is to tell the runtime what it was given."""
        if variable not in self._watched and self._bits[variable] < _WHOLE:
            self._watched.add(variable)
            self._unprobed += ((variable, store) for store in self._stores[variable])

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
            return self._given(body, number, type, _operation(body, value)[2], "sext")
        if found := _TRUNCATION.match(definition):
            return self._given(body, number, found[1], found[2], "sext")
        if found := _EXTENSION.match(definition):
            return self._given(body, number, found[1], found[2], definition[:4])
        stored = _widened(body, code, type, _loaded(body, code, type, value), extension)
        if self._narrowest(body, value) == _WHOLE:
            return stored
        if not value.startswith("%bf.") and (found := _ARITHMETIC.match(definition)):
            return self._recomputed(body, number, stored, *found.groups())
        if choices := _choices(body, value):
            ways = [(self._given(body, _end_of(body, block), type, each, extension), block) for each, block in choices]
            return _choose(body, value, "i64", ways)
        sources = list(self._sources(body, value))
        for variable, _ in sources:
            self._watch(variable)
        variable, pointer = sources[0]
        ways = [(_address(body.function.name, each), block) for each, block in _choices(body, pointer)]
        address = _choose(body, pointer, "ptr", ways) if ways else _address(body.function.name, pointer)
        keys = _keys(None if ways else variable, address)
        bits = variable.bits if isinstance(variable, _BitField) else type[1:]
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
            is_followed = self._narrowest(body, operand) < _INT and not (index and operation not in _ANY_OPERAND)
            givens.append(given := self._given(body, number, type, operand, "sext") if is_followed else signed)
            differs = (emit(f"icmp ne i64 {given}, {each}") for each in (signed, unsigned))
            wrapped = emit(f"or i1 {wrapped}, {emit('and i1 ' + ', '.join(differs))}")
        redone = emit(f"{_SIGNED.get(operation, operation)} i64 {', '.join(givens)}")
        return emit(f"select i1 {wrapped}, i64 {redone}, i64 {stored}")


def _choices(body: Body, value: str) -> list[tuple[str, str]]:
    """The arms of a `?:`, each with its last block."""
    definition = body.definitions.get(value, "")
    return _CHOICE.findall(definition) if value.startswith("%cond") and definition.startswith("phi ") else []


def _end_of(body: Body, block: str) -> int:
    start = next(number for number, line in enumerate(body.lines) if line.startswith(f"{block}:"))
    return next(number for number in range(start, len(body.lines)) if body.lines[number].startswith("  br "))


def _choose(body: Body, beside: str, type: str, ways: list[tuple[str, str]]) -> str:
    """A second result of that `?:`."""
    number = next(number for number, line in enumerate(body.lines) if line.startswith(f"  {beside} = "))
    arms = ", ".join(f"[ {value}, %{block} ]" for value, block in ways)
    body.before[number].append(f"  {(chosen := body.fresh_name('chosen'))} = phi {type} {arms}")
    return chosen


def _operation(body: Body, value: str) -> tuple[str, int, str, str]:
    """One of clang's steps on a bit-field's word: its name, the word's bits and the operands."""
    found = _WITH_CONSTANT.match(body.definitions.get(value, "")) if value.startswith("%bf.") else None
    return (found[1], int(found[2]), found[3], found[4]) if found else ("", 0, "", "")


def _stored_bit_field(body: Body, word: str) -> tuple[_BitField, str]:
    """The field that a new word differs in, and its value."""
    _, bits, cleared, value = _operation(body, word)
    mask = ~int(_operation(body, cleared)[3]) % 2**bits
    field = _BitField(bits, (mask & -mask).bit_length() - 1, mask.bit_count())
    if value.startswith("%bf.shl"):
        return field, _operation(body, value)[2]
    return field, value if value[0] == "%" else str((int(value) & mask) >> field.shift)


def _read_bit_field(body: Body, value: str) -> tuple[_BitField, str] | None:
    """The field that the value is, and its word."""
    word = shift = bits = 0
    while (step := _operation(body, value))[0]:
        operation, word, value, constant = step
        if operation == "and":
            bits = int(constant).bit_count()
        elif operation == "shl":
            shift -= int(constant)
        elif operation != "or":
            shift, bits = int(constant), bits or word - int(constant)
    return (_BitField(word, shift, bits), value) if 0 < word <= _WHOLE and value.startswith("%bf.load") else None


def _keys(variable: object, address: str) -> str:
    """What the runtime knows a variable by: its address, and for a member its name."""
    is_member = isinstance(variable, tuple) and str(variable[0]).startswith("%")
    if isinstance(variable, _BitField):  # which shares its address with others
        return f"ptr null, ptr {_number_for(repr(variable))}"
    return f"ptr {address}, ptr {_number_for(repr(variable)) if is_member else 'null'}"


def _variable(body: Body, pointer: str) -> object:
    """A local, or one member of every object of a class."""
    if body.is_variable(pointer):
        return body.function.name, pointer
    step = body.step_to(pointer)
    return (step.type, step.indices) if step and step.is_to_field else None


def _address(function: str, pointer: str) -> str:
    """A caller cannot name a parameter, so that gets a number."""
    return _number_for(function + pointer) if pointer.endswith(".addr") else pointer


def _number_for(name: str) -> str:
    return f"inttoptr (i64 {zlib.crc32(name.encode())} to ptr)"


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
