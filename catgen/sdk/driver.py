"""The SDK's bisheng, g++ and c++.

Ascend C is checked by the emulator's compiler. Host C++ goes to the real g++, and a program that uses neither Ascend C
nor ACL is linked by it too. A build runs this for every file, so the emulator is imported only where it is needed.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from catgen.arch import arch_named
from catgen.errors import CatgenError, InputError
from catgen.files import write_file, writing
from catgen.sdk import MARKER
from catgen.sdk.command import Command, parse
from catgen.sdk.products import NOTICE, Unit, unit_records, units_in, write_executable, write_units

_ACL_SYMBOL = re.compile(rb"\0acl(rt|nn)?[A-Z]\w+\0")
_MAKES_NO_CODE = ("-E", "-S", "-M", "-MM", "-fsyntax-only")


def main() -> None:
    tool, *arguments = sys.argv[1:]
    # From here on, g++ is the real one.
    os.environ["PATH"] = os.pathsep.join(path for path in os.get_exec_path() if not _in_sdk(Path(path)))
    try:
        if tool == "bisheng":
            _bisheng(parse(arguments))
        else:
            _host_compiler([tool, *arguments], parse(arguments))
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    except (CatgenError, OSError) as error:
        print(f"{tool} (catgen's stand-in): error: {error}", file=sys.stderr)
        sys.exit(2)


def _bisheng(command: Command) -> None:
    if command.values("--version"):
        print("catgen's stand-in for bisheng. It builds for a CPU emulator, and not for an NPU.")
        return
    command.refuse_unknown_options()
    if not command.sources and (command.compiles_only or not command.inputs):
        raise InputError("no .asc or .cpp file is given")
    if not command.compiles_only:
        _link(command, _gather(command))
        return
    if command.output and len(command.sources) > 1:
        raise InputError("-o names one object, and -c is given several sources")
    for source in command.sources:
        _compile(command, source, command.object_for(source))


def _host_compiler(real: list[str], command: Command) -> None:
    if command.values(*_MAKES_NO_CODE):
        os.execvp(real[0], real)
    if command.compiles_only:
        subprocess.run(real, check=True)
        for source in command.sources:
            _mark_host_object(command, source, command.object_for(source))
        return
    units = [unit for path in _linked_files(command) for unit in units_in(path)]
    if any(unit.needs_emulator for unit in units) or any(map(_in_sdk, command.include_dirs())):
        units = _gather(command)
    if any(unit.needs_emulator for unit in units):
        _link(command, units)
        return
    subprocess.run(real, check=True)
    if command.values("-shared") and command.output:  # an emulated program may link it later
        _append(command.output, [*units, *(_unit(command, source, False) for source in command.sources)])


def _compile(command: Command, source: Path, target: Path) -> None:
    if not command.is_ascend_c(source):
        subprocess.run(["g++", *command.host_options(), "-c", source, "-o", target], check=True)
        _mark_host_object(command, source, target)
        return
    from catgen.sdk.programs import check_unit

    unit = _unit(command, source, True)
    files = check_unit(unit)
    write_units(target, [unit])
    if command.values("-MD", "-MMD"):
        targets = command.values("-MT", "-MQ") or [_for_make(str(target))]
        rule = f"{' '.join(targets)}: {' '.join(map(_for_make, sorted(files)))}\n"
        write_file(Path(next(reversed(command.values("-MF")), target.with_suffix(".d"))), rule)


def _mark_host_object(command: Command, source: Path, target: Path) -> None:
    if target.is_file():
        calls_acl = any(map(_in_sdk, command.include_dirs())) and bool(_ACL_SYMBOL.search(target.read_bytes()))
        _append(target, [_unit(command, source, calls_acl)])


def _gather(command: Command) -> list[Unit]:
    """The units of everything that a link is given. Its Ascend C sources are left for the link to check."""
    units = []
    with tempfile.TemporaryDirectory() as scratch:
        for source in command.sources:
            if command.is_ascend_c(source):
                units.append(_unit(command, source, True))
            else:
                _compile(command, source, Path(scratch, "host.o"))
                units += units_in(Path(scratch, "host.o"))
    return units + [unit for path in _linked_files(command) for unit in units_in(path)]


def _link(command: Command, units: list[Unit]) -> None:
    from catgen.sdk.programs import check_program, check_unit

    for path in command.inputs:
        if not units_in(path) and path.suffix not in (".so", ".a"):
            raise InputError(f"{path} is not an object of this SDK's compilers, and the emulator links no other")
    output = command.output or Path("a.out")
    if command.values("-shared"):
        for source in filter(command.is_ascend_c, command.sources):
            check_unit(_unit(command, source, True))
        write_units(output, units)
    else:
        write_executable(output, units, check_program(units))
    print(f"catgen: {output} is {NOTICE}", file=sys.stderr)


def _unit(command: Command, source: Path, needs_emulator: bool) -> Unit:
    folders = [str(folder.resolve()) for folder in command.include_dirs() if folder.is_dir()]
    forced = [_find(name, folders) for name in command.values("-include")] if needs_emulator else []
    arch = _architecture(command) if command.is_ascend_c(source) else ""
    return Unit(str(source.resolve()), arch, folders, command.defines(), forced, needs_emulator)


def _architecture(command: Command) -> str:
    stated = command.values("--npu-arch")
    if not stated:
        raise InputError("Ascend C needs --npu-arch=dav-3510 or --npu-arch=dav-2201")
    try:
        return arch_named(stated[-1]).name
    except ValueError as error:
        raise InputError(f"--npu-arch: {error}") from None


def _find(header: str, folders: Sequence[str]) -> str:
    candidates = [Path(folder, header).resolve() for folder in (".", *folders)]
    return str(next(filter(Path.is_file, candidates), candidates[0]))


def _linked_files(command: Command) -> list[Path]:
    return [path for path in (*command.inputs, *command.libraries()) if path.is_file()]


def _append(path: Path, units: Iterable[Unit]) -> None:
    with writing(path), path.open("ab") as file:
        file.write(unit_records(units))


def _in_sdk(path: Path) -> bool:
    return any(os.access(folder / MARKER, os.F_OK) for folder in path.parents)


def _for_make(path: str) -> str:
    return re.sub(r"([ #])", r"\\\1", path).replace("$", "$$")
