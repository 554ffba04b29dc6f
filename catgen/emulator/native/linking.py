"""Links objects to the runtime, and installs the runtime with what it needs around it."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import catgen
from catgen.base.errors import InputError, LinkError
from catgen.emulator import toolchain
from catgen.emulator.cache import cached, digest_of
from catgen.emulator.native.reach import mistyped_kernels
from catgen.emulator.tools import NOTICE, tool_environment

RUNTIME = "libcatemu.so"


def python_command(*arguments: str) -> str:
    """Shell words that run this Python with this catgen, whatever the PATH and the working directory."""
    code = (
        "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); runpy.run_module(sys.argv.pop(1), run_name='__main__')"
    )
    return shlex.join([sys.executable, "-I", "-c", code, str(Path(catgen.__file__).resolve().parents[1]), *arguments])


def runtime_files() -> dict[str, bytes]:
    """The runtime, and what host_emulator/src/host/helper.cpp looks for beside it."""
    return {RUNTIME: toolchain.runtime_library().read_bytes(), **_helper_files()}


def runtime_folder() -> Path:
    runtime, files = toolchain.runtime_library(), _helper_files()

    def install(folder: Path) -> None:
        shutil.copy(runtime, folder)
        for name, content in files.items():
            (folder / name).write_bytes(content)

    return cached("installed", digest_of([], runtime.parent.name, repr(files)), install)


def link(inputs: Sequence[str | Path], output: Path, runtime: Path, *, shared: bool = False) -> None:
    """`inputs` may have the linker's options among them. Raises LinkError."""
    files = [Path(word) for word in inputs if str(word).endswith((".o", ".a", ".so")) and Path(word).is_file()]
    contents = [path.read_bytes() for path in files]
    marks = {mark for content in contents for mark in re.findall(rb"dav-(\d+), " + NOTICE.encode(), content)}
    if len(marks) > 1:
        raise InputError(f"the objects are for different architectures: {', '.join(sorted(map(bytes.decode, marks)))}")
    if kernel := next(mistyped_kernels(contents), None):
        raise LinkError(
            f"the kernel '{kernel}' states no type, and reaches the cube's instructions only in another source\n"
            "help: mark it __cube__ or __mix__(1, 2)"
        )
    command = ["g++", *(["-shared"] if shared else []), "-pthread", *inputs, "-Wl,--no-as-needed", runtime / RUNTIME]
    command += ["-ldl", "-Xlinker", f"-rpath={runtime}", "-o", output]
    environment = tool_environment() | {"LC_ALL": "C"}
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment, check=False)
    if done.returncode:
        raise LinkError(_explained(done.stderr))


def _helper_files() -> dict[str, bytes]:
    return {"catgen.sh": f'exec {python_command()} "$@"\n'.encode(errors="surrogateescape")}


def _explained(log: str) -> str:
    faults: dict[str, str] = {}
    for place, problem, symbol in re.findall(
        r"(?:([^:\s][^:\n]*:\d+)(?::\(\S*\))?:)? (undefined reference to|multiple definition of) `(.*?)'[;\n]", log
    ):
        name = re.sub(r"\.(cube|vector|device)$| \[clone .*\]", "", symbol).replace("__device_stub__", "")
        cause = "is defined in none of the sources or libraries" if "undefined" in problem else "is defined twice"
        where = f"{place.removeprefix('./')}: " if place else ""
        faults.setdefault(name, f"{where}error: '{name}' {cause}")
    if "main" in faults and "none" in faults["main"]:
        return "the program has no main function. To call a kernel without one, use catgen.build from Python"
    return "the program does not link:\n" + ("\n".join(list(faults.values())[:20]) or log.strip()[-2000:])
