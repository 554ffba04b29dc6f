"""Copies each file that a program includes, with its launches rewritten.

`#line` keeps the original's name in errors and findings. Includes are followed without evaluating conditions, so more
files may be copied than the compiler reads.
"""

import functools
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from catgen.emulator.rewrite import KernelType, Source
from catgen.errors import InputError

TUPLE_HEADERS = ("tla/type_traits.hpp", "tla/numeric/integral_constant.hpp", "tla/tuple.hpp")
_DIRECTIVE = r"#(?<![^\s]#)[ \t]*"
# An #include, or a macro that one may use.
_FILE_NAME = re.compile(
    _DIRECTIVE + r'(?:include[ \t]*|define[ \t]+(?P<macro>\w+)[ \t]+)(?P<name>"[^"\n]+"|<[^<>\n]+>)'
)
_COMPUTED_INCLUDE = re.compile(_DIRECTIVE + r"include[ \t]+(\w+)")
_DEFINE = re.compile(_DIRECTIVE + r"define[ \t]+(\w+)")
_PRAGMA_ONCE = re.compile(_DIRECTIVE + r"pragma[ \t]+once\b")
_SITES_PER_FILE = 10_000


def with_fresh_traits(text: str) -> str:
    return f'#pragma push_macro("std")\n#define std catemu_std\n{text}#pragma pop_macro("std")\n'


def quoted(path: Path | str) -> str:
    return json.dumps(str(path), ensure_ascii=False)


class Copies:
    def __init__(self, include_dirs: tuple[Path, ...], directory: Path, snapshot: Mapping[str, str]) -> None:
        self.copy_of: dict[str, Path] = {}
        self.sources: dict[str, Source] = {}
        self.macros: set[str] = set()
        self.system: dict[str, None] = {}  # the includes that were not found, in their order
        self._include_dirs = include_dirs
        self._snapshot = snapshot
        self._directory = directory
        self._found: dict[tuple[str, Path | None], Path | None] = {}
        self._targets: dict[tuple[str, str, str], Path] = {}  # by source, macro and file name as written
        self._included_macros = {""}
        self._unfollowed: list[tuple[str, str, str, Path | None]] = []

    def read(self, path: Path) -> str:
        try:
            return self._snapshot[str(path)] if self._snapshot else path.read_text("utf-8-sig", "surrogateescape")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error

    def add_text(self, name: str, text: str, parent: Path | None) -> Path:
        copy = self.copy_of[name] = self._directory / f"{len(self.copy_of)}.h"
        self.sources[name], files, included_macros, macros = _parse(text)
        self.macros.update(macros)
        self._included_macros.update(included_macros)
        self._follow((name, macro, written, parent) for macro, written in files)
        return copy

    def add_computed_includes(self) -> None:
        """A macro may be defined before the `#include MACRO` that makes it a file's name."""
        while any(macro in self._included_macros for _, macro, _, _ in self._unfollowed):
            waiting, self._unfollowed = self._unfollowed, []
            self._follow(waiting)

    def write(self, inferred: dict[str, KernelType]) -> None:
        kernel_types = dict(inferred)
        for source in self.sources.values():
            kernel_types |= source.kernel_types()
        for index, (name, source) in enumerate(self.sources.items()):
            text = source.rewritten(index * _SITES_PER_FILE, kernel_types, self._defines)
            text = _FILE_NAME.sub(functools.partial(self._redirected, name), text)
            text, once = _PRAGMA_ONCE.subn("", f"#line 1 {quoted(name)}\n{text}\n")
            if name.endswith(TUPLE_HEADERS):
                text = with_fresh_traits(text)
            if once:  # a guard can be undone for the second pass
                self.macros.add(guard := f"CATEMU_ONCE_{index}")
                text = f"#ifndef {guard}\n#define {guard}\n{text}#endif\n"
            self.copy_of[name].write_text(text, errors="surrogateescape")

    def _follow(self, references: Iterable[tuple[str, str, str, Path | None]]) -> None:
        for source, macro, written, parent in references:
            include = written[1:-1]
            if macro not in self._included_macros:
                self._unfollowed.append((source, macro, written, parent))
            elif path := self._find(include, parent if written[0] == '"' else None) or self._find(include, None):
                copy = self.copy_of.get(str(path)) or self.add_text(str(path), self.read(path), path.parent)
                self._targets[source, macro, written] = copy
            else:
                self.system[include] = None

    def _find(self, include: str, beside: Path | None) -> Path | None:
        if (include, beside) not in self._found:
            candidates = (directory / include for directory in ([beside] if beside else self._include_dirs))
            self._found[include, beside] = next((path.resolve() for path in candidates if self._exists(path)), None)
        return self._found[include, beside]

    def _exists(self, path: Path) -> bool:
        return str(path.resolve()) in self._snapshot if self._snapshot else path.is_file()

    def _defines(self, function: str) -> bool:
        return any(source.defines(function) for source in self.sources.values())

    def _redirected(self, source: str, found: re.Match[str]) -> str:
        copy = self._targets.get((source, found["macro"] or "", found["name"]))
        return found[0].replace(found["name"], f'"{copy}"') if copy else found[0]


@functools.lru_cache(maxsize=256)  # the headers that a sweep's kernels share
def _parse(text: str) -> tuple[Source, list[tuple[str, str]], list[str], list[str]]:
    return Source(text), _FILE_NAME.findall(text), _COMPUTED_INCLUDE.findall(text), _DEFINE.findall(text)
