"""A user's sources, with the options that they share."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from catgen.base.errors import CompileError
from catgen.emulator.headers import Headers
from catgen.emulator.native.objects import Object, compile_either, each
from catgen.emulator.native.passes import TEST_MACROS, AutoSync, Unit
from catgen.emulator.native.tiling import kernel_header
from catgen.hardware.arch import Arch


@dataclass(frozen=True)
class UserSources:
    files: tuple[Path, ...]
    arch: Arch
    headers: Headers
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    auto_sync: AutoSync = None
    forced: tuple[Path, ...] = ()  # headers that each source reads first
    tiling: tuple[Path, ...] = ()  # the host's files that define the tiling structs
    tiling_key: int | None = None

    def units(self, *, optimizes: bool = True, has_types: bool = False) -> list[Unit]:
        options = [f"-D{text}" for text in (f"CATLASS_ARCH={self.arch.number}", *self.defines)]
        options += [f"-I{folder.resolve()}" for folder in (*self.include_dirs, *self.headers.include_dirs)]
        if self.tiling_key is not None:
            options.append(f"-DTILING_KEY_VAR={self.tiling_key}UL")
        forced = [*([kernel_header(self.tiling, self.tiling_key)] if self.tiling else ()), *self.forced]
        options += [word for path in forced for word in ("-include", str(source_path(path)))]
        return [
            Unit(source_path(path), self.arch, tuple(options), (), optimizes, has_types, self.auto_sync)
            for path in self.files
        ]

    def objects(self, scratch: Path, *, optimizes: bool = True, has_types: bool = False) -> list[Object]:
        units = self.units(optimizes=optimizes, has_types=has_types)
        try:
            return each(lambda unit: compile_either(unit, self.arch, scratch), units)
        except CompileError as error:
            if "tikicpulib.h is for unit tests" in str(error):
                tests = replace(self, defines=(*self.defines, TEST_MACROS[0]))
                return tests.objects(scratch, optimizes=optimizes, has_types=has_types)
            files = re.findall(r"(?m)^(.+?):\d+:\d+: ", str(error))
            raise CompileError(f"{error}{self.headers.advice(files, str(error))}") from None


def source_path(path: Path) -> Path:
    """A source that is a link keeps its own name, and includes the files beside the link."""
    return path.parent.resolve() / path.name
