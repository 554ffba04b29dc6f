"""Works out which values may have lost bits, through the variables, parameters and results that they pass."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from catgen.emulator.native.bit_fields import WIDEST_WORD, read_bit_field, stored_bit_field
from catgen.emulator.native.ir import NAME, Module
from catgen.emulator.native.probes import Access, Body, value_of

NARROW_TYPES = ("i8", "i16", "i32")
TRUNCATION = re.compile(r"trunc (?:n[us]w )*(i16|i32|i64) (\S+) to i(8|16|32)\b")
EXTENSION = re.compile(r"[sz]ext (?:nneg )?(i8|i16|i32) (\S+) to i\d+")
ARITHMETIC = re.compile(r"(add|sub|mul|shl|[al]shr|[su]div) (?:(?:n[us]w|exact) )*(i32|i64) (\S+), ([^\s,]+)")
_CHOICE = re.compile(r"\[ ([^\s,]+), %(\S+) \]")
_RETURN = re.compile(r"  ret (i8|i16|i32) ([^\s,]+)")
_RESULT = "%catemu.result.addr"  # the variable that a function's `return` stores to
WHOLE = 64  # the bits of a value that nothing narrows
# Arithmetic is followed only after a wrap in fewer bits than these: nearly every index has been cut to 32.
INT = 32


class Store(NamedTuple):
    body: Body
    number: int
    type: str
    value: str
    address: str


class Narrowing:
    """`bodies` are the user's functions."""

    def __init__(self, module: Module, bodies: Sequence[Body]) -> None:
        self.stores: dict[object, list[Store]] = defaultdict(list)
        self._loads = {body: {each.value: each for _, each in body.accesses() if each.is_load} for body in bodies}
        for body in bodies:
            self._find_stores(module, body)
        self.stores.pop(None, None)
        self.bits: dict[object, int] = {}
        self._readers: dict[object, dict[object, None]] = defaultdict(dict)  # in order, so that the output repeats
        self._unsettled: list[object] = []

    def sources(self, body: Body, value: str) -> Iterator[tuple[object, str]]:
        """Each variable that the value may have been read from, and the pointer to it."""
        if found := re.match(rf"call [^@]*@({NAME})\(", body.definitions.get(value, "")):
            yield (found[1], _RESULT), address_of(found[1], _RESULT)
        elif read := read_bit_field(body, value):
            yield read[0], self._loads[body][read[1]].pointer
        elif load := value[0] == "*" or self._loads[body].get(value):
            pointer = load.pointer if isinstance(load, Access) else value[1:]
            for each in [choice for choice, _ in choices_of(body, pointer)] or [pointer]:
                yield _variable_at(body, each), pointer

    def narrowest(self, body: Body, value: str) -> int:
        """The fewest bits that the value is cut to, on any way here. Chains of variables are too long to recurse on."""
        self._known_bits(body, value, None)
        while self._unsettled:
            variable = self._unsettled.pop()
            for store in self.stores.get(variable, []):
                if (bits := self._known_bits(store.body, store.value, variable)) < self.bits[variable]:
                    self.bits[variable] = bits
                    self._unsettled += self._readers[variable]
        return self._known_bits(body, value, None)

    def _known_bits(self, body: Body, value: str, reader: object) -> int:
        """The same, as far as it is known. `reader` is the variable that gets the value."""
        definition = body.definitions.get(value, "")
        if value.startswith("%bf.value"):
            return 0
        if found := EXTENSION.match(definition):
            return self._known_bits(body, found[2], reader)
        if found := TRUNCATION.match(definition):
            bits = self._known_bits(body, found[2], reader)
            return bits if value.startswith("%bf.cast") else min(int(found[3]), bits)
        if not value.startswith("%bf.") and (found := ARITHMETIC.match(definition)):
            bits = min(self._known_bits(body, operand, reader) for operand in found.group(3, 4))
            return bits if bits < INT else WHOLE
        ways = [self._known_bits(body, choice, reader) for choice, _ in choices_of(body, value)]
        for variable, _ in self.sources(body, value):
            if variable not in self.bits:
                self._unsettled.append(variable)
            self._readers[variable][reader] = None
            ways.append(self.bits.setdefault(variable, WHOLE))
        return min(ways, default=WHOLE)

    def _find_stores(self, module: Module, body: Body) -> None:
        for number, found in enumerate(map(_RETURN.match, body.lines)):
            if found:
                result = (body.function.name, _RESULT)
                self.stores[result].append(Store(body, number, found[1], found[2], address_of(*result)))
        for number, access in body.accesses():
            is_parameter = access.pointer == f"{access.value}.addr"
            if access.value.startswith("%bf.set") and int(access.type[1:]) <= WIDEST_WORD:
                field, value = stored_bit_field(body, access.value)
                self.stores[field].append(Store(body, number, access.type, value, access.pointer))
            elif not access.is_load and access.type in NARROW_TYPES and not is_parameter:
                kept = Store(body, number, access.type, access.value, address_of(body.function.name, access.pointer))
                self.stores[_variable_at(body, access.pointer)].append(kept)
        for number, call in body.calls():
            callee = module.functions.get(call.callee)
            for parameter, argument in zip(callee.parameters if callee else (), call.arguments, strict=False):
                if parameter.type in NARROW_TYPES:  # an argument is a store to its parameter
                    variable = (call.callee, f"%{parameter.name}.addr")
                    passed = Store(body, number, parameter.type, value_of(argument), address_of(*variable))
                    self.stores[variable].append(passed)


def choices_of(body: Body, value: str) -> list[tuple[str, str]]:
    """The arms of a `?:`, each with its last block."""
    definition = body.definitions.get(value, "")
    return _CHOICE.findall(definition) if value.startswith("%cond") and definition.startswith("phi ") else []


def _variable_at(body: Body, pointer: str) -> object:
    """A local, or one member of every object of a class."""
    if body.is_variable(pointer):
        return body.function.name, pointer
    step = body.step_to(pointer)
    return (step.type, step.indices) if step and step.is_to_field else None


def address_of(function: str, pointer: str) -> str:
    """A caller cannot name a parameter, so that gets a number."""
    return number_for(function + pointer) if pointer.endswith(".addr") else pointer


def number_for(name: str) -> str:
    return f"inttoptr (i64 {zlib.crc32(name.encode())} to ptr)"
