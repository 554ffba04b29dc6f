"""Finds and runs the machine's compilers and binutils."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

from catgen.base.errors import SetupError

SDK_MARKER = "NOT_AN_NPU_SDK.txt"
NOTICE = "built for catgen's CPU emulator; this is not an NPU build"


def missing_package(name: str) -> SetupError:
    return SetupError(
        f"the emulator needs the package {name}, which is not installed. It is built for x86-64 Linux with Python 3.11 "
        f"to 3.13, and this is {platform.machine()} {platform.system()} with Python {platform.python_version()}. "
        "`catgen generate`, `explain` and `install` work without it."
    )


def tool_path() -> str:
    """PATH without the stand-in SDK, and with conda's folders last, since its g++ is often too new for cppyy."""
    folders = [folder for folder in os.get_exec_path() if not os.access(Path(folder, "..", SDK_MARKER), os.F_OK)]
    return os.pathsep.join(sorted(folders, key=lambda folder: os.access(Path(folder, "../conda-meta"), os.F_OK)))


def find_tool(name: str) -> str | None:
    return shutil.which(name, path=tool_path())


def tool_environment() -> dict[str, str]:
    return os.environ | {"PATH": tool_path()}


def run_tool(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    """`env` adds to our environment."""
    env = tool_environment() | (env or {})
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="surrogateescape", cwd=cwd, env=env, check=False
        )
    except FileNotFoundError:
        raise SetupError(f"the emulator needs {command[0]}, which is not on PATH. Install g++ and binutils.") from None
    if done.returncode:
        raise SetupError(f"{command[0]} failed while setting up the emulator:\n{done.stderr[-4000:]}")
    return done.stdout


def gcc_file(name: str) -> Path | None:
    """One of g++'s own libraries."""
    path = Path(run_tool("g++", f"-print-file-name={name}").strip())
    return path.resolve() if path.is_absolute() else None
