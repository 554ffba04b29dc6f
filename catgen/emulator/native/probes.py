"""What the passes that add checks to device code share: a function's instructions, and edits to them.

The calls that they add are declared in host_emulator/include/catemu/probes.h.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from catgen.emulator.native.ir import NAME, Function, debug_record, listed

UNSET_BYTE = 0xD7  # as in catemu/probes.h
VALUE = rf"[%@]{NAME}"
_FLOAT_BYTES = {"half": 2, "float": 4, "double": 8, "ptr": 8}
_RESULT = re.compile(rf"  (%{NAME}) = (.*)")
_ACCESS = r"( volatile)? (i\d+|half|float|double|ptr|<\d+ x \w+>)"
_POINTER = r"ptr (.+?), align (\d+)"
_LOAD = re.compile(rf"  (%{NAME}) = load{_ACCESS}, {_POINTER}")
_STORE = re.compile(rf"  store{_ACCESS} (.+), {_POINTER}")
_CALL = re.compile(rf"  (?:%{NAME} = )?(?:\w+ )?call [^@]*@({NAME})\((.*)\)[^()]*$")
_STEP = re.compile(rf"getelementptr (?:(?:inbounds|nuw|nusw) )*(.+?), ptr ({VALUE}|null)(.*?)(?:, !.*)?$")


class Access(NamedTuple):
    is_load: bool
    is_volatile: bool
    type: str
    value: str
    pointer: str
    alignment: int


class Step(NamedTuple):
    """From a pointer to one of its elements or fields."""

    type: str
    pointer: str
    indices: str

    @property
    def is_to_field(self) -> bool:
        return self.type.startswith(('%"struct.', '%"class.', "%struct.", "%class.")) and self.indices.count(",") == 2


class Call(NamedTuple):
    callee: str
    arguments: list[str]  # each with its type and attributes


class Body:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.lines = function.body.split("\n")
        self.definitions = {found[1]: found[2] for found in map(_RESULT.match, self.lines) if found}
        self.before: dict[int, list[str]] = defaultdict(list)
        self.after: dict[int, list[str]] = defaultdict(list)
        self._names = 0

    def accesses(self) -> Iterator[tuple[int, Access]]:
        for number, line in enumerate(self.lines):
            if found := _LOAD.match(line):
                yield number, Access(True, bool(found[2]), found[3], found[1], found[4], int(found[5]))
            elif found := _STORE.match(line):
                yield number, Access(False, bool(found[1]), found[2], found[3], found[4], int(found[5]))

    def calls(self) -> Iterator[tuple[int, Call]]:
        for number, line in enumerate(self.lines):
            if "call " in line and (found := _CALL.match(line)):
                yield number, Call(found[1], listed(found[2]))

    def step_to(self, pointer: str) -> Step | None:
        found = _STEP.match(self.definitions.get(pointer, ""))
        return found and Step(*found.groups())

    def is_variable(self, pointer: str) -> bool:
        return self.definitions.get(pointer, "").startswith("alloca ")

    def fresh_name(self, purpose: str) -> str:
        self._names += 1
        return f"%catemu.{purpose}.{self._names}"

    def at(self, number: int, instruction: str) -> str:
        """The instruction, on the source line of another."""
        record = debug_record(self.lines[number])
        return f"  {instruction}, !dbg {record}" if record else f"  {instruction}"

    def text(self) -> str:
        return "\n".join(
            text
            for number, line in enumerate(self.lines)
            for text in (*self.before.get(number, ()), line, *self.after.get(number, ()))
        )


def value_of(argument: str) -> str:
    return argument.rpartition(" ")[2]


def bytes_of(type: str) -> int:
    if found := re.fullmatch(r"<(\d+) x (\w+)>", type):
        return int(found[1]) * bytes_of(found[2])
    return _FLOAT_BYTES.get(type) or (int(type[1:]) + 7) // 8


def size_of(type: str) -> str:
    """Of any type, as a constant of LLVM's."""
    return f"ptrtoint (ptr getelementptr ({type}, ptr null, i32 1) to i64)"
