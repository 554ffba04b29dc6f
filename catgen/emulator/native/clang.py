"""Finds clang, and runs its front end."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from catgen.base.errors import SetupError
from catgen.emulator.cache import digest_of, kept
from catgen.emulator.toolchain import CODE_FLAGS
from catgen.emulator.tools import gcc_file, run_tool, tool_path

OLDEST = 16
HOW_TO_INSTALL = "`apt install clang-19` or `conda install -c conda-forge clangxx`"
_FLAGS = (
    *CODE_FLAGS,
    "-O2",
    "-fPIC",
    "-mf16c",
    "-fno-math-errno",
    "-pthread",
    "-fno-discard-value-names",
    "-fno-color-diagnostics",
)
_turns = threading.Semaphore(len(os.sched_getaffinity(0)) + 1)  # so a source's three passes share two cores evenly


@dataclass(frozen=True)
class Result:
    """Sources need not be UTF-8, so their text and the code made of them are Latin-1 here: a character for a byte."""

    ok: bool
    output: str
    log: str


@dataclass(frozen=True)
class Clang:
    path: Path
    version: str
    front_end: tuple[str, ...]  # the command, up to its action and its input

    @property
    def identity(self) -> str:
        return f"{self.version} {self.path.stat().st_mtime_ns} {self.front_end}"

    def run(self, *arguments: str | Path, text: str = "", folder: Path | None = None) -> Result:
        command = [*self.front_end, *arguments]
        with _turns:
            done = subprocess.run(command, input=text.encode("latin-1"), capture_output=True, cwd=folder, check=False)
        log = os.fsdecode(done.stderr)
        if done.returncode < 0:
            raise SetupError(f"{self.path} was killed, or crashed:\n{log[:2000]}".strip())
        return Result(done.returncode == 0, done.stdout.decode("latin-1"), log)


def find_clang() -> Clang:
    """CATGEN_CLANG, or else the first on PATH that is new enough."""
    return _find(os.environ.get("CATGEN_CLANG", ""), tool_path())


@functools.cache
def _find(chosen: str, search: str) -> Clang:
    too_old = ""
    for path in [Path(shutil.which(chosen) or chosen)] if chosen else _candidates(search):
        if not (os.access(path, os.X_OK) and path.is_file()):
            continue
        version, *front_end = _examined(path)
        if front_end:
            return Clang(path, version, tuple(front_end))
        too_old = f" ({path} is {version})"
    where = f"CATGEN_CLANG is {chosen}" if chosen else "there is none on PATH"
    raise SetupError(f"this needs clang {OLDEST} or later, and {where}{too_old}. Install it with {HOW_TO_INSTALL}.")


def _candidates(search: str) -> list[Path]:
    """In each folder the unnumbered one, then the newest."""
    found = []
    for folder in map(Path, search.split(os.pathsep)):
        numbered = [path for path in folder.glob("clang-[0-9]*") if re.fullmatch(r"clang-\d+", path.name)]
        found += [folder / "clang", *sorted(numbered, key=lambda path: -int(path.name[6:]))]
    return found


def _examined(path: Path) -> list[str]:
    """Its version, and its front end if it is new enough. Asking takes a fifth of a cached program's whole run."""

    def ask(folder: Path) -> None:
        version = run_tool(path, "-dumpversion").strip()
        front_end = _front_end(path) if int(version.partition(".")[0]) >= OLDEST else ()
        (folder / "clang.json").write_text(json.dumps([version, *front_end]))

    key = digest_of([], str(path.resolve()), str(path.stat().st_ctime_ns), Path(__file__).read_text(), *CODE_FLAGS)
    with tempfile.TemporaryDirectory() as scratch:
        return list(json.loads((kept("clang", key, ask, Path(scratch)) / "clang.json").read_text()))


def _front_end(path: Path) -> tuple[str, ...]:
    """The driver knows CUDA only for GPUs, so we take its command for C++. The C++ library is g++'s, which links."""
    library = gcc_file("crtbegin.o")
    system = [f"--gcc-install-dir={library.parent}"] if library else []
    system += ["--no-default-config", f"--sysroot={run_tool('g++', '-print-sysroot').strip() or '/'}"]
    command = [
        str(path),
        "-###",
        "--target=x86_64-linux-gnu",
        *system,
        *_FLAGS,
        "-fsyntax-only",
        "-x",
        "c++",
        os.devnull,
    ]
    done = subprocess.run(command, capture_output=True, check=False)
    words = shlex.split(os.fsdecode(done.stderr).strip().rpartition("\n")[2])
    if "-cc1" not in words:
        raise SetupError(f"{path} does not work:\n{os.fsdecode(done.stderr)}")
    dropped = ("-fsyntax-only", "-mconstructor-aliases", "-fdebug-compilation-dir", "-fcoverage-compilation-dir")
    kept = [word for word in words[:-3] if not word.startswith(dropped)]
    return (*kept, "-fdebug-compilation-dir=.", "-dwarf-version=4", "-fno-caret-diagnostics", "-Wno-everything")
