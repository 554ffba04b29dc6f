"""Reads what catgen needs from a module in LLVM's text form: functions, what they refer to, and their source lines."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from catgen.resources import HOST_EMULATOR

NAME = r'(?:[-\w.$]+|"[^"]*")'
_DEFINITION = re.compile(rf"^define ([^@\n]*)@({NAME})\((.*) \{{\n((?:[^}}\n].*\n|\n)*)\}}\n", re.MULTILINE)
_VARIABLE = re.compile(rf"^@({NAME}) = (.*)", re.MULTILINE)
_REFERENCE = re.compile(rf"@({NAME})")
_ANNOTATION = re.compile(rf"\{{ ptr @({NAME}), ptr @({NAME}), ptr @{NAME}, i32 \d+, ptr (?:null|@({NAME})) \}}")


class Place(NamedTuple):
    file: str
    line: int
    column: int = 0

    @property
    def is_emulators(self) -> bool:
        return self.file.startswith(_emulator_folders)

    @property
    def is_users(self) -> bool:
        return bool(self.file) and not self.is_emulators and "/include/c++/" not in self.file


_emulator_folders = (f"{HOST_EMULATOR}/", f"{HOST_EMULATOR.resolve()}/")


class Parameter(NamedTuple):
    declaration: str  # the type, with its attributes
    name: str

    @property
    def type(self) -> str:
        return self.declaration[: self.declaration.index(">") + 1] if self.declaration[0] == "<" else self.first_word

    @property
    def first_word(self) -> str:
        return self.declaration.partition(" ")[0]


@dataclass(eq=False)
class Function:
    name: str
    prefix: str  # its linkage and its result
    signature: str  # from after the opening bracket, up to the body
    body: str
    span: tuple[int, int]

    @cached_property
    def parameters(self) -> list[Parameter]:
        found, start, depth = [], 0, 0
        for mark in re.finditer(r'"[^"]*"|[(),{}]', self.signature):
            if depth == 0 and mark[0] in ",)":
                if declared := re.fullmatch(rf"(.*) %({NAME})", self.signature[start : mark.start()].strip()):
                    found.append(Parameter(declared[1], declared[2]))
                start = mark.end()
                if mark[0] == ")":
                    break
            depth += (mark[0] in "({") - (mark[0] in ")}")
        return found

    @cached_property
    def references(self) -> list[str]:
        return list(dict.fromkeys(_REFERENCE.findall(self.body)))

    @cached_property
    def subprogram(self) -> str:
        """Its record in the debug information."""
        return debug_record(self.signature)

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
        found = re.search(rf'[( ]{name}: (?:"([^"]*)"|([^,)]*))', self.records.get(record, ""))
        return "" if not found else found[2] if found[1] is None else _unescaped(found[1])

    def place(self, record: str) -> Place:
        scope = record
        while scope and not self.field(scope, "file"):
            scope = self.field(scope, "scope")
        name = self.field(self.field(scope, "file"), "filename")
        line, column = (int(self.field(record, word) or 0) for word in ("line", "column"))
        return Place(name and os.path.normpath(name), line, column)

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


def debug_record(text: str) -> str:
    found = re.search(r"!dbg (!\d+)", text)
    return found[1] if found else ""


def _unescaped(text: str) -> str:
    return os.fsdecode(
        re.sub(r"\\(\\|\w\w)", lambda code: (code[1][1:] and chr(int(code[1], 16))) or "\\", text).encode("latin-1")
    )
