"""Reads what catgen needs from a module in LLVM's text form: functions, what they refer to, and their source lines."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from catgen.emulator.scanning import Edit
from catgen.resources import HOST_EMULATOR

NAME = r'(?:[-\w.$]+|"[^"]*")'
_DEFINITION = re.compile(rf"^define ([^@\n]*)@({NAME})\((.*) \{{\n((?:[^}}\n].*\n|\n)*)\}}\n", re.MULTILINE)
_VARIABLE = re.compile(rf"^@({NAME}) = (.*)", re.MULTILINE)
_REFERENCE = re.compile(rf"@({NAME})")
_FIELD = re.compile(r'[( ](\w+): (?:"([^"]*)"|([^,)]*))')
_EMULATOR_FOLDERS = (f"{HOST_EMULATOR}/", f"{HOST_EMULATOR.resolve()}/")
_ANNOTATION = re.compile(rf"\{{ ptr @({NAME}), ptr @({NAME}), ptr @{NAME}, i32 \d+, ptr (?:null|@({NAME})) \}}")


class Place(NamedTuple):
    file: str
    line: int
    column: int = 0

    @property
    def is_emulators(self) -> bool:
        return self.file.startswith(_EMULATOR_FOLDERS)

    @property
    def is_users(self) -> bool:
        return bool(self.file) and not self.is_emulators and "/include/c++/" not in self.file


class Parameter(NamedTuple):
    declaration: str  # the type, with its attributes
    name: str

    @property
    def type(self) -> str:
        return re.split("(?<=>)" if self.declaration[0] == "<" else " ", self.declaration)[0]


@dataclass(eq=False)
class Function:
    name: str
    prefix: str  # its linkage and its result
    signature: str  # from after the opening bracket, up to the body
    body: str
    span: tuple[int, int]

    @cached_property
    def parameters(self) -> list[Parameter]:
        named = (re.fullmatch(rf"(.*) %({NAME})", item) for item in listed(self.signature))
        return [Parameter(found[1], found[2]) for found in named if found]

    @cached_property
    def references(self) -> list[str]:
        return list(dict.fromkeys(_REFERENCE.findall(self.body)))

    @cached_property
    def subprogram(self) -> str:
        """Its record in the debug information."""
        return debug_record(self.signature)

    def rewritten(self, body: str) -> Edit:
        return *self.span, f"define {self.prefix}@{self.name}({self.signature} {{\n{body}}}\n"

    def lines_with(self, name: str) -> Iterator[str]:
        return (line for line in self.body.split("\n") if name in line and name in _REFERENCE.findall(line))


class Module:
    def __init__(self, text: str) -> None:
        self.text = text
        self.functions = {
            found[2]: Function(found[2], found[1], found[3], found[4], found.span())
            for found in _DEFINITION.finditer(text)
        }
        self.variables: dict[str, str] = dict(_VARIABLE.findall(text))
        self.declared: set[str] = set(re.findall(rf"(?m)^declare [^@\n]*@({NAME})", text))
        self._fields: dict[str, dict[str, str]] = {}
        self._files: dict[str, str] = {"": ""}  # by record

    @cached_property
    def annotations(self) -> dict[str, dict[str, list[int]]]:
        """For each function, the words that its qualifiers have left, with their numbers."""
        found: dict[str, dict[str, list[int]]] = defaultdict(dict)
        for function, word, numbers in _ANNOTATION.findall(self.variables.get("llvm.global.annotations", "")):
            values = self.variables.get(numbers, "")
            zeros = [0] * values.count("i32")
            found[function][self.string(word)] = list(map(int, re.findall(r"i32 (-?\d+)", values))) or zeros
        return found

    @cached_property
    def kernels(self) -> list[Function]:
        return [function for name, function in self.functions.items() if "kernel" in self.annotations[name]]

    def string(self, variable: str) -> str:
        return self.variables[variable].partition(' c"')[2].partition("\\00")[0]

    def reached(self, roots: Iterable[str], not_through: Iterable[str] = ()) -> dict[str, None]:
        """The roots, and every function and variable that they lead to."""
        seen = dict.fromkeys(roots)
        waiting = list(seen)
        seen |= dict.fromkeys(not_through)
        while waiting:
            name = waiting.pop()
            function = self.functions.get(name)
            for other in function.references if function else _REFERENCE.findall(self.variables.get(name, "")):
                if other not in seen:
                    seen[other] = None
                    waiting.append(other)
        return seen

    @cached_property
    def records(self) -> dict[str, str]:
        """The debug information, by number."""
        return dict(re.findall(r"(?m)^(!\d+) = (.*)", self.text))

    def field(self, record: str, name: str) -> str:
        if record not in self._fields:
            found = _FIELD.findall(self.records.get(record, ""))
            self._fields[record] = {key: plain or _unescaped(quoted) for key, quoted, plain in found}
        return self._fields[record].get(name, "")

    def items(self, record: str, name: str) -> list[str]:
        """The records in a field that is a list."""
        return re.findall(r"!\d+", self.records.get(self.field(record, name), ""))

    def place(self, record: str) -> Place:
        scope = record
        while scope and not self.field(scope, "file"):
            scope = self.field(scope, "scope")
        if (file := self.field(scope, "file")) not in self._files:
            name = self.field(file, "filename")
            self._files[file] = name and os.path.normpath(name)
        return Place(self._files[file], int(self.field(record, "line") or 0), int(self.field(record, "column") or 0))

    def place_in(self, function: Function, instruction: str = "") -> Place:
        place = self.place(debug_record(instruction))
        return place if place.line else self.place(function.subprogram)

    def title(self, function: Function) -> str:
        """As the source has it, with its template's arguments."""
        return self.field(function.subprogram, "name") or function.name

    def qualified_title(self, kernel: Function) -> str:
        title, spaces, rest = self.title(kernel), [], kernel.name.removeprefix("_ZN")
        while kernel.name.startswith("_ZN") and (length := re.match(r"L?(\d+)", rest)):
            end = length.end() + int(length[1])
            spaces.append(rest[length.end() : end])
            rest = rest[end:]
        return "::".join([*(space for space in spaces[:-1] if not space.startswith("_GLOBAL__N")), title])


def listed(text: str) -> list[str]:
    """The items between commas, up to the end of the text or a bracket that closes the list."""
    items, start, depth = [], 0, 0
    for mark in re.finditer(r'"[^"]*"|[(),<>{}]', text + ")"):
        if depth == 0 and mark[0] in ",)":
            items.append(text[start : mark.start()].strip())
            start = mark.end()
            if mark[0] == ")":
                break
        depth += (mark[0] in "(<{") - (mark[0] in ")>}")
    return list(filter(None, items))


def is_supplied(symbol: str) -> bool:
    """Whether the runtime or the compiler defines it, and so no other source."""
    return symbol.startswith(("llvm.", "_ZN6catemu", "catemu_", "__"))


def debug_record(text: str) -> str:
    found = re.search(r"!dbg (!\d+)", text)
    return found[1] if found else ""


def _unescaped(text: str) -> str:
    code = re.sub(r"\\(?:\\|(\w\w))", lambda escape: chr(int(escape[1], 16)) if escape[1] else "\\", text)
    return os.fsdecode(code.encode("latin-1"))
