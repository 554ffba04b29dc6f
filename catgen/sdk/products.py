"""What the SDK's compilers write.

The emulator compiles a program whole, so an object or a library holds a line for each source: where it is, and how it
is to be compiled. Those lines survive `ar`, and may follow real machine code. An executable is a script that also
holds the text of every file that the program includes, so that later edits do not change it.
"""

import base64
import json
import re
import shlex
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from catgen.errors import InputError
from catgen.files import write_file

NOTICE = "built for catgen's CPU emulator; this is not an NPU build"
_FORMAT = 1
_RECORD = re.compile(rb"^#catgen-(unit|program) (\d+) (\S+)$", re.MULTILINE)


class Unit(NamedTuple):
    source: str
    arch: str  # "" for host C++
    include_dirs: list[str]
    defines: list[str]
    forced_includes: list[str]
    needs_emulator: bool


def unit_records(units: Iterable[Unit]) -> bytes:
    return b"".join(_record("unit", unit) for unit in units)


def units_in(path: Path) -> list[Unit]:
    return [Unit(*fields) for fields in _records("unit", path)]


def write_units(path: Path, units: Iterable[Unit]) -> None:
    write_file(path, f"# {NOTICE}\n".encode() + unit_records(units))


def write_executable(path: Path, units: list[Unit], files: dict[str, str]) -> None:
    script = f'#!/bin/sh\n# {NOTICE}\nexec {python_command("catgen.cli")} run "$0" -- "$@"\n'
    write_file(path, script.encode() + _record("program", [units, files]), executable=True)


def program_in(path: Path) -> tuple[list[Unit], dict[str, str]] | None:
    """The units and the files of an executable, or None for any other file."""
    for units, files in _records("program", path):
        return [Unit(*fields) for fields in units], files
    return None


def python_command(module: str) -> str:
    """Shell words that run a module's `main` in this Python, whatever the PATH and the working directory."""
    root = str(Path(__file__).resolve().parents[2])
    code = f"import sys; sys.path.append({json.dumps(root, ensure_ascii=False)}); import {module}; {module}.main()"
    return shlex.join([sys.executable, "-P", "-c", code])


def _record(kind: str, value: object) -> bytes:
    return f"\n#catgen-{kind} {_FORMAT} ".encode() + base64.b64encode(zlib.compress(json.dumps(value).encode())) + b"\n"


def _records(kind: str, path: Path) -> list[Any]:
    try:
        found = [record for record in _RECORD.finditer(path.read_bytes()) if record[1] == kind.encode()]
        if all(int(record[2]) == _FORMAT for record in found):
            return [json.loads(zlib.decompress(base64.b64decode(record[3]))) for record in found]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, zlib.error):
        pass
    raise InputError(f"{path} is damaged, or comes from a later catgen; build it again")
