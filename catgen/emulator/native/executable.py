"""A user's program as an executable, and the runs of it."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from catgen.base.errors import InputError, KernelError, SetupError
from catgen.emulator.cache import digest_of, kept
from catgen.emulator.native.linking import link, runtime_folder
from catgen.emulator.native.objects import Object
from catgen.emulator.native.passes import AUTO_SYNCS, AutoSync
from catgen.emulator.native.sources import UserSources
from catgen.emulator.outcome import Outcome, Timed, read_outcome, thread_count
from catgen.emulator.scratch import Scratch, using_files
from catgen.hardware.arch import ASCEND950, arch_named
from catgen.resources import HOST_EMULATOR

_GRACE_SECONDS = 25  # for a program to report its own time limit


class Executable:
    def __init__(self, program: UserSources | Path, *, debuggable: bool = False) -> None:
        """Builds sources, or takes what the SDK has built. Raises CompileError."""
        self._scratch = Scratch(is_watched=True)
        self._sources = None if isinstance(program, Path) else program
        self._unsupported: KernelError | None = None
        self.arch = self._sources.arch if self._sources else ASCEND950  # until a run has shown it
        self.files: frozenset[str] = frozenset()  # that its sources read
        self._kernels: set[str] = set()
        if isinstance(program, Path):
            self.path = program.absolute()
            return
        self.path = self._scratch.path / "bin" / program.files[0].stem
        try:
            with using_files():
                self.path.parent.mkdir()
                objects = program.objects(self._scratch.path, optimizes=not debuggable, has_types=debuggable)
                self.files = self.files.union(*(each.files for each in objects))
                self._kernels.update(kernel.title for each in objects for kernel in each.kernels)
                _linked(objects, self._scratch.path).rename(self.path)
        except KernelError as error:
            self._unsupported = error
        except BaseException:
            self._scratch.remove()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._sources and (written := set(self.path.parent.glob("*")) - {self.path}):
            folder = tempfile.mkdtemp(prefix=f"{self.path.name}-")
            for path in written:
                shutil.move(path, folder)
            print(f"catgen: the files that the program wrote beside itself are now in {folder}", file=sys.stderr)
        self._scratch.remove()

    def run_main(
        self,
        argv: Sequence[str],
        *,
        strict: bool = True,
        capture: bool = True,
        timeout: float | None = None,
        timed: Timed | None = None,
        hints: bool = False,
        auto_sync: AutoSync = None,
        debug: bool = False,
    ) -> Outcome:
        """`argv` starts with the program's name. Without `capture` it has our standard streams."""
        if self._unsupported:
            return Outcome(1, self._unsupported.findings, unchecked=("the whole program",), is_cut_short=True)
        # host_emulator/src/host/startup.cpp reads these.
        settings: list[object] = [
            os.getpid(),
            1 if debug else thread_count(),
            timeout or 0,
            int(hints),
            AUTO_SYNCS.index(auto_sync),
            int(bool(timed)),
        ]
        settings += [int(timed.skips_data), timed.cube_cores, timed.soc] if timed else []
        with using_files():
            folder = Path(tempfile.mkdtemp(dir=self._scratch.path))
            output = (folder / "output").open("wb")
        environment = os.environ | {"CATEMU_REPORTS": str(folder), "CATEMU_SETTINGS": " ".join(map(str, settings))}
        if self._sources:
            environment["CATEMU_ARCHITECTURE"] = str(self.arch.number)
        with output:
            if debug:
                status = _debug([self.path, *argv[1:]], environment)
            else:
                streams = (subprocess.DEVNULL, output.fileno(), output.fileno()) if capture else (None, None, None)
                status = _run(self.path, argv, environment, streams, timeout)
        if not (folder / "started").exists():
            if debug:
                return Outcome(0)
            raise InputError(f"{self.path} did not start the emulator, so nothing was checked")
        for mark in folder.glob("dav-*"):
            self.arch = arch_named(mark.name)
        libraries = self._sources.headers.include_dirs if self._sources else ()
        outcome = read_outcome(status, folder, None, libraries, strict)
        return replace(outcome, unchecked=(*outcome.unchecked, *self._never_launched(folder / "launched")))

    def _never_launched(self, record: Path) -> list[str]:
        if not (record.exists() or self._kernels):
            return ["device code: the program launched no kernel"]
        launched = os.fsdecode(record.read_bytes()).split("\0") if record.exists() else []
        titles = (re.sub("<.{60,}", "<...>", title) for title in sorted(self._kernels.difference(launched)))
        return [f"the kernel {title}, which never ran" for title in dict.fromkeys(titles)]


def _linked(objects: Sequence[Object], scratch: Path) -> Path:
    runtime, paths = runtime_folder(), [each.path for each in objects]
    key = digest_of([], str(runtime), *(hashlib.sha256(path.read_bytes()).hexdigest() for path in paths))
    inputs: list[str | Path] = [*paths, *_googletest({file for each in objects for file in each.files})]
    return kept("executable", key, lambda folder: link(inputs, folder / "program", runtime), scratch) / "program"


def _googletest(files: set[str]) -> list[str]:
    """The libraries that were installed with its header. A program's own `main` comes before theirs."""
    header = next((Path(file) for file in files if file.endswith("/gtest/internal/gtest-port.h")), None)
    if not header or any(file.endswith("/src/gtest.cc") for file in files):
        return []
    folders = [header.parents[3] / name for name in ("lib", "lib64")]
    searches = [word for folder in folders for word in (f"-L{folder}", "-Xlinker", f"-rpath={folder}")]
    return [*searches, "-lgtest_main", "-lgtest"]


def is_executable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _run(
    path: Path, argv: Sequence[str], environment: dict[str, str], streams: Sequence[int | None], timeout: float | None
) -> int:
    stdin, stdout, stderr = streams
    limit = timeout and timeout + _GRACE_SECONDS
    try:
        return subprocess.call(
            argv, executable=path, env=environment, stdin=stdin, stdout=stdout, stderr=stderr, timeout=limit
        )
    except OSError as error:
        raise InputError(f"{path} cannot be started as a program: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        return -signal.SIGALRM


def _debug(command: Sequence[str | Path], environment: dict[str, str]) -> int:
    if not shutil.which("gdb"):
        raise SetupError("--debug needs gdb, which is not on PATH")
    script = HOST_EMULATOR / "gdb/commands.py"
    earlier = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for gdb
    try:
        subprocess.call(["gdb", "-q", "-x", script, "--args", *command], env=environment)
    finally:
        signal.signal(signal.SIGINT, earlier)
    return 0
