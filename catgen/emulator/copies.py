"""Copies each file that a project includes, with its launches rewritten, for cppyy.

`#line` keeps the original's name in errors and findings. Includes are followed without evaluating conditions, so more
files may be copied than the compiler reads.
"""

import functools
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from catgen.base.errors import InputError
from catgen.emulator.rewrite import KernelType, Source
from catgen.emulator.scanning import Edit, blanked, edited

TUPLE_HEADERS = ("tla/type_traits.hpp", "tla/numeric/integral_constant.hpp", "tla/tuple.hpp")
_DIRECTIVE = re.compile(
    r"""\#[ \t]*(?: (?P<once>pragma[ \t]+once\b)
                | include[ \t]+(?P<computed>\w+)
                | (?:include|define[ \t]+(?P<macro>\w+))[ \t]*(?P<file>"[^"\n]+"|<[^<>\n]+>)? )
      | __has_include[ \t]*\([ \t]*(?P<probed>"[^"\n]+"|<[^<>\n]+>)""",
    re.VERBOSE,
)
_SITES_PER_FILE = 10_000


def as_tuple_header(text: str) -> str:
    """With fresh_traits.h, and inlined: calls of its tiny functions would be half of a small tile's time."""
    inlined = "#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)"
    start, end = '#pragma push_macro("std")\n#define std catemu_std', '#pragma pop_macro("std")'
    return f"{start}\n{inlined}\n{text}#pragma clang attribute pop\n{end}\n"


def as_source(text: Path | str) -> str:
    """A path or an argument, whose bytes are to stand in a source file unchanged, whatever the locale."""
    return os.fsencode(text).decode(errors="surrogateescape")


def quoted(path: Path | str) -> str:
    return json.dumps(as_source(path), ensure_ascii=False)


class Copies:
    def __init__(self, include_dirs: tuple[Path, ...], directory: Path) -> None:
        self.copy_of: dict[str, str] = {}  # each copy's name in the directory
        self.sources: dict[str, Source] = {}
        self.macros: set[str] = set()
        self.system: dict[str, None] = {}  # the includes that were not found, in their order
        self._include_dirs = include_dirs
        self._directory = directory
        self._found: dict[tuple[str, Path | None], Path | None] = {}
        self._targets: dict[tuple[str, str, str], str] = {}  # by source, macro and file name as written
        self._included_macros = {""}
        self._unfollowed: list[tuple[str, str, str, Path | None]] = []

    def read(self, path: Path) -> str:
        try:
            return path.read_text("utf-8-sig", "surrogateescape")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error

    def add_text(self, name: str, text: str, parent: Path | None) -> str:
        copy = self.copy_of[name] = f"catemu_{len(self.copy_of)}.h"
        self.sources[name], directives = _parse(text)
        self.macros.update(found["macro"] for found in directives if found["macro"])
        self._included_macros.update(found["computed"] for found in directives if found["computed"])
        self._follow((name, *reference, parent) for found in directives if (reference := _reference(found))[1])
        return copy

    def add_computed_includes(self) -> None:
        """A macro may be defined before the `#include MACRO` that makes it a file's name."""
        while any(macro in self._included_macros for _, macro, _, _ in self._unfollowed):
            waiting, self._unfollowed = self._unfollowed, []
            self._follow(waiting)

    def write(self) -> None:
        kernel_types: dict[str, KernelType] = {}
        for source in self.sources.values():
            kernel_types |= source.kernel_types()
        for index, (name, source) in enumerate(self.sources.items()):
            text = source.rewritten(index * _SITES_PER_FILE, kernel_types, self._defines)
            directives = _parse(text)[1]
            text = f"#line 1 {quoted(name)}\n{edited(text, self._redirections(name, directives))}\n"
            if name.endswith(TUPLE_HEADERS):
                text = as_tuple_header(text)
            if any(found["once"] for found in directives):  # a guard can be undone for the second pass
                self.macros.add(guard := f"CATEMU_ONCE_{index}")
                text = f"#ifndef {guard}\n#define {guard}\n{text}#endif\n"
            (self._directory / self.copy_of[name]).write_text(text, "utf-8", "surrogateescape")

    def _follow(self, references: Iterable[tuple[str, str, str, Path | None]]) -> None:
        for source, macro, written, parent in references:
            include = os.fsdecode(written[1:-1].encode(errors="surrogateescape"))
            if macro not in self._included_macros:
                self._unfollowed.append((source, macro, written, parent))
            elif path := self._find(include, parent if written[0] == '"' else None) or self._find(include, None):
                copy = self.copy_of.get(str(path)) or self.add_text(str(path), self.read(path), path.parent)
                self._targets[source, macro, written] = copy
            else:
                self.system[written[1:-1]] = None

    def _find(self, include: str, beside: Path | None) -> Path | None:
        if (include, beside) not in self._found:
            candidates = (directory / include for directory in ([beside] if beside else self._include_dirs))
            self._found[include, beside] = next((path.resolve() for path in candidates if path.is_file()), None)
        return self._found[include, beside]

    def _defines(self, function: str) -> bool:
        return any(source.defines(function) for source in self.sources.values())

    def _redirections(self, source: str, directives: list[re.Match[str]]) -> Iterator[Edit]:
        for found in directives:
            if found["once"]:
                yield *found.span(), ""
            elif copy := self._targets.get((source, *_reference(found))):
                yield *found.span("file" if found["file"] else "probed"), f'"{copy}"'


def _reference(directive: re.Match[str]) -> tuple[str, str]:
    """The macro that is defined, if any, and the name of a file as it is written, if any."""
    return directive["macro"] or "", directive["file"] or directive["probed"] or ""


@functools.lru_cache(maxsize=256)  # the headers that a sweep's kernels share
def _parse(text: str) -> tuple[Source, list[re.Match[str]]]:
    code = blanked(text)
    return Source(text), [found for found in _DIRECTIVE.finditer(text) if code[found.start()] != " "]
