"""Writes the SDK's folder."""

import shlex
from os import PathLike
from pathlib import Path

from catgen.base.errors import InputError
from catgen.base.files import locked
from catgen.emulator.headers import wheel_headers
from catgen.emulator.native.clang import find_clang
from catgen.emulator.native.linking import RUNTIME, python_command, runtime_files
from catgen.emulator.tools import SDK_MARKER, find_tool
from catgen.project.transaction import Content, apply
from catgen.project.update import plan_update
from catgen.resources import HOST_EMULATOR, TEMPLATES
from catgen.sdk.driver import OWN_LIBRARIES

_COMPILERS = ("bisheng", "g++", "c++")
# Those that CATLASS's and CANN's samples link.
_LIBRARIES = (
    "acl_rt ascend_dump ascend_hal ascendc_runtime ascendcl c_sec error_manager mmpa nnopbase opapi opapi_nn platform "
    "profapi register runtime tiling_api ascendalog unified_dlog graph_base"
)


def write_sdk(directory: str | PathLike[str], *, force: bool = False) -> Path:
    """Write the stand-in SDK, or bring it up to date. Returns its set_env.sh."""
    folder = Path(directory).resolve()
    if any(separator in str(folder) for separator in ":;"):
        raise InputError(f"{folder} cannot go on a search path, because it has a : or a ;")
    links = {"include": HOST_EMULATOR / "include", "catlass/include": wheel_headers().include_dirs[0]}
    source = TEMPLATES / "sdk"
    files = {str(path.relative_to(source)): path.read_text() for path in source.rglob("*") if path.is_file()}
    files["set_env.sh"] = files["set_env.sh"].replace("@FOLDER@", shlex.quote(str(folder)))
    find_clang()
    runtime = folder / "lib64"
    words = {"COMPILER": find_tool("g++"), "LIBRARIES": f"{OWN_LIBRARIES}:{runtime}", "RUNTIME": runtime / RUNTIME}
    words["HEADERS"] = HOST_EMULATOR / "cann_headers.txt"
    for name, word in words.items():
        files["bin/g++"] = files["bin/g++"].replace(f"@{name}@", shlex.quote(str(word)))
    files["bin/c++"] = files["bin/g++"]
    files["bin/bisheng"] = f'#!/bin/sh\nexec {python_command("catgen.sdk.driver", str(folder))} "$@"\n'
    links |= {f"lib64/lib{name}.so": Path(RUNTIME) for name in _LIBRARIES.split()}
    links["tools/tikicpulib/lib/cmake"] = Path("../../../lib64/cmake")
    links["compiler/tikcpp"] = Path("../tools/tikcpp")
    contents: dict[str, Content] = {name: text.encode(errors="surrogateescape") for name, text in files.items()}
    contents |= {f"lib64/{name}": content for name, content in runtime_files().items()}
    contents |= links
    with locked(folder):
        if folder.is_dir() and any(folder.iterdir()) and not (folder / SDK_MARKER).exists():
            raise InputError(f"{folder} holds files and is not a catgen SDK; choose a new folder")
        apply(plan_update(folder, contents, force=force, executable=[f"bin/{name}" for name in _COMPILERS]))
    return folder / "set_env.sh"
