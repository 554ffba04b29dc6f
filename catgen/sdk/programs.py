"""Turns the units that the SDK's compilers record into one program for the emulator."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from catgen.arch import ASCEND950, arch_named
from catgen.emulator import Headers, Program, Sources
from catgen.emulator.headers import wheel_headers
from catgen.errors import InputError, LinkError
from catgen.resources import HOST_EMULATOR
from catgen.sdk.products import Unit, program_in


def executable_sources(path: Path) -> Sources | None:
    """The program that the SDK linked into `path`, or None if that is some other file."""
    program = program_in(path) if path.is_file() else None
    return program and replace(_merged(*program), optimize=True)


def check_unit(unit: Unit) -> frozenset[str]:
    """Compiles one source, and returns the files that it may include. Raises CompileError."""
    with Program(_merged([unit], {})) as program, suppress(LinkError):  # another unit may define what it lacks
        program.wait()
    return program.files


def check_program(units: Sequence[Unit]) -> dict[str, str]:
    """Compiles and links, and returns the text of each file. Raises CompileError."""
    with Program(_merged(units, {})) as program:
        program.wait()
        if not program.has_main:
            raise LinkError("the program has no main function")
    return {name: Path(name).read_text("utf-8-sig", "surrogateescape") for name in sorted(program.files)}


def _merged(units: Sequence[Unit], files: Mapping[str, str]) -> Sources:
    archs = {arch_named(unit.arch) for unit in units if unit.arch} or {ASCEND950}
    if len(archs) > 1:
        raise InputError("the objects are for different architectures")
    defines: dict[str, str] = {}
    for define in (define for unit in units for define in unit.defines):
        if defines.setdefault(name := define.partition("=")[0], define) != define:
            raise InputError(f"the emulator compiles a program whole, so -D{defines[name]} and -D{define} conflict")
    defines.pop("NDEBUG", None)  # an assertion is a check like any other
    folders = [Path(folder) for folder in dict.fromkeys(folder for unit in units for folder in unit.include_dirs)]
    # The emulator's own headers are always there, and are no part of the program.
    folders = [folder for folder in folders if not folder.is_relative_to(HOST_EMULATOR)]
    headers = _catlass_among(folders, files)
    paths = dict.fromkeys(Path(name) for unit in units for name in (*unit.forced_includes, unit.source))
    return Sources(tuple(paths), archs.pop(), headers, tuple(folders), tuple(defines.values()), snapshot=files)


def _catlass_among(folders: Sequence[Path], files: Mapping[str, str]) -> Headers:
    for folder in folders:
        mark = folder / "catlass/catlass.hpp"
        if str(mark) in files or mark.is_file():
            wheel = wheel_headers()
            return wheel if folder == wheel.include_dirs[0] else Headers(f"the CATLASS in {folder}", (folder,))
    return Headers("no CATLASS", ())
