"""A program in a worker's process, and the runs of it: a project that cppyy compiles, or a library from clang."""

import json
import os
import tempfile
import threading
import weakref
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from catgen.base.errors import CompileError, InputError, KernelError
from catgen.emulator.arguments import Arena, Argument
from catgen.emulator.build import Build, Library
from catgen.emulator.link import Link
from catgen.emulator.outcome import Outcome, Timed, read_outcome, thread_count
from catgen.emulator.scratch import Scratch, using_files
from catgen.emulator.toolchain import capacities
from catgen.emulator.translate import Sources

# A call's time limit is far above any real run, and only there to end a kernel that loops for ever.
_CALL_SECONDS = 30
_CALL_SECONDS_PER_BYTE = 4e-6

_programs: "weakref.WeakSet[Program]" = weakref.WeakSet()


class Program:
    """Compiles in the background. The first run waits for that, and raises CompileError if it failed."""

    @using_files()
    def __init__(self, sources: Sources | Library) -> None:
        self.sources = sources
        self._scratch = Scratch()
        self._build = Build(sources, self._scratch.path)
        self.files = self._build.unit.files if self._build.unit else frozenset()
        self._runner: Link | None = None
        self._is_closed = False
        self._lock = threading.RLock()
        self._arena: Arena | None = None
        _programs.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Also ends a compile or a run that another thread is waiting for."""
        self._is_closed = True
        self._end_processes()
        with self._lock:
            self._end_processes()  # that thread may have started one meanwhile
            self._arena = None
            self._scratch.remove()

    @using_files()
    def wait(self) -> None:
        with self._lock:
            self._require_open()
            self._build.wait()

    @using_files()
    def call(
        self,
        arguments: Sequence[Argument],
        *,
        strict: bool = True,
        check: bool = True,
        trace: bool = False,
        timeout: float | None = None,
        timed: Timed | None = None,
        kernel: tuple[str, int] | None = None,
    ) -> Outcome:
        """Runs the `catemu_entry` that the sources' text defines, or a library's `kernel`: a symbol, and its blocks."""
        with self._lock:
            self._require_open()
            arena = self._arena = self._arena or Arena()
            request: dict[str, Any] = arena.load(arguments) | {"kernel": kernel}
            timeout = timeout or _CALL_SECONDS + _CALL_SECONDS_PER_BYTE * request["arena_bytes"]
            request["settings"] = self._settings(timed, check=check, trace=trace, timeout=timeout)
            return replace(self._run(request, strict, [arena.file.fileno()]), outputs=arena.outputs())

    def run_main(self, argv: Sequence[str], *, strict: bool = True) -> Outcome:
        """Runs a project's `main`. `argv` starts with its name."""
        if not (self._build.unit and self._build.unit.has_main):
            self.wait()
            raise CompileError("the program has no main function")
        settings = self._settings(None, check=True, timeout=0)
        with self._lock, using_files():
            self._require_open()
            start = self._scratch.path / f"start-{os.getpid()}.json"  # it can be too long for a message
            start.write_text(json.dumps({"argv": list(argv), "cwd": str(Path.cwd()), "environment": dict(os.environ)}))
            request = {"start": str(start), "settings": settings}
            return self._run(request, strict, [])

    def _require_open(self) -> None:
        if self._is_closed:
            raise InputError("this kernel has been closed")
        if not self._scratch.path.exists():
            raise InputError("this kernel's files are gone: the process that compiled it has closed it, or has ended")

    def _end_runner(self) -> None:
        if runner := self._runner:
            runner.close()

    def _end_processes(self) -> None:
        self._build.close()
        self._end_runner()

    def _settings(self, timed: Timed | None, **settings: object) -> dict[str, object]:
        arch = self.sources.arch
        settings |= {
            "soc": arch.soc,
            "architecture": arch.number,
            "cube_cores": arch.cube_cores,
            "capacity": capacities(arch),
            "threads": thread_count(),
            "record": bool(timed),
        }
        return settings | asdict(timed) | {"check": False} if timed else settings

    def _run(self, request: dict[str, Any], strict: bool, descriptors: list[int]) -> Outcome:
        self._require_open()
        # Only plain calls share a runner, as calls on a device share a process.
        if "start" in request or request["settings"]["record"]:
            self._end_runner()
        try:
            if not (self._runner and self._runner.is_ready):
                self._runner = self._build.fork_runner()
        except KernelError as error:  # the program uses a primitive that is not emulated
            return Outcome(1, error.findings)
        self._require_open()
        with (
            tempfile.TemporaryDirectory(dir=self._scratch.path) as name,
            Path(os.devnull).open("rb") as nothing,
            Path(name, "output").open("wb") as output,
        ):
            request["settings"]["report_directory"] = name
            streams = [nothing.fileno(), output.fileno(), output.fileno()]
            self._runner.send(request, streams + descriptors)
            try:
                ending = self._runner.receive()  # nothing, if the runner lives on
            except EOFError:
                self._require_open()
                self._build.close()
                raise self._build.death() from None
            if ending is not None:
                self._end_runner()
            files = self.files if self._build.unit else None
            outcome = read_outcome(ending or 0, Path(name), files, self.sources.headers.include_dirs, strict)
        if outcome.findings and not self._build.has_lines:
            self._build.add_lines()
            located = self._run(request, strict, descriptors)
            return located if located.findings else outcome  # one that does not repeat is still a finding
        return outcome


def close_programs() -> None:
    """Ends every compile and run of this process, on whichever thread."""
    for program in list(_programs):
        program.close()


def _after_fork() -> None:
    for program in _programs:
        program._lock, program._arena = threading.RLock(), None


os.register_at_fork(after_in_child=_after_fork)
