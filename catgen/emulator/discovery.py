"""Works out the architecture and the CATLASS headers of a user's program, where the user has not said."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from catgen.base.errors import InputError
from catgen.emulator.headers import catlass_headers, is_checkout
from catgen.emulator.native.passes import TEST_MACROS
from catgen.emulator.native.sources import UserSources, source_path
from catgen.emulator.native.unit_tests import is_unit_test
from catgen.hardware.arch import ARCHS, ASCEND950, Arch, arch_named


def program_sources(
    files: Sequence[Path],
    arch: str | None = None,
    catlass: Path | None = None,
    include_dirs: Sequence[Path] = (),
    defines: Sequence[str] = (),
    *,
    forced: Sequence[Path] = (),
    tiling: Sequence[Path] = (),
) -> UserSources:
    for path in (*forced, *tiling):
        if not path.is_file():
            raise InputError(f"{path} is not a file")
    for number, path in enumerate(files):
        if not path.is_file():
            raise InputError(f"{path} is not a file")
        if path.suffix.lower() in (".toml", ".json", ".py"):
            raise InputError(f"{path} is not a C++ source. `catgen verify` runs a spec")
        if source_path(path) in map(source_path, files[:number]):
            raise InputError(f"{path} is given twice")
        if path.read_bytes().startswith((b"\x7fELF", b"!<arch>\n")):
            raise InputError(f"{path} is already built: give its sources, or link it with the SDK of `catgen sdk`")
    for path in include_dirs:
        if not path.is_dir():
            raise InputError(f"the include directory {path} does not exist")
    for text in defines:
        if not re.fullmatch(r"[A-Za-z_]\w*(\([^=]*\))?(=[^\n\0]*)?", text):
            raise InputError(f"cannot define {text!r}: write NAME or NAME=VALUE")
    surrounding = next(filter(is_checkout, files[0].resolve().parents), None)
    headers = catlass_headers(catlass or os.environ.get("CATLASS_HOME") or surrounding)
    defined = [text.partition("=")[2] for text in defines if text.startswith("CATLASS_ARCH=")]
    chosen = _architecture([arch, *defined], files)
    is_test = any(is_unit_test(path.read_bytes()) for path in files)
    is_test = any(is_unit_test(path.read_bytes()) for path in files)
    macros = (*defines, TEST_MACROS[0]) if is_test else tuple(defines)
    return UserSources(tuple(files), chosen, headers, tuple(include_dirs), macros, None, tuple(forced), tuple(tiling))


def _architecture(stated: list[str | None], files: Sequence[Path]) -> Arch:
    try:
        chosen = {arch_named(name) for name in stated if name}
    except ValueError as error:
        raise InputError(f"--arch: {error}") from None
    if len(chosen) > 1:
        raise InputError("--arch and -D CATLASS_ARCH name different architectures")
    # A sample's own files and its CMakeLists.txt sit side by side.
    nearby = {
        *files,
        *(path for pattern in ("*.h", "*.hpp", "CMakeLists.txt") for path in files[0].parent.glob(pattern)),
    }
    text = b"".join(path.read_bytes() for path in nearby if path.is_file())
    named = {arch for arch in ARCHS.values() if f"Arch::{arch.tag}".encode() in text or b"dav-%d" % arch.number in text}
    return (chosen or (named if len(named) == 1 else {ASCEND950})).pop()
