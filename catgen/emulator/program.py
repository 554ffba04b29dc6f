"""A compiled program, and the runs of it."""

import json
import os
import signal
import socket
import tempfile
import threading
import weakref
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from catgen.emulator import workers
from catgen.emulator.arguments import Arena, Argument
from catgen.emulator.build import Build
from catgen.emulator.link import Link
from catgen.emulator.outcome import Outcome, Record, read_findings
from catgen.emulator.scratch import Scratch, unwritable, using_files
from catgen.emulator.translate import Sources
from catgen.errors import CompileError, InputError, KernelError, SetupError
from catgen.findings import Finding

# A call's time limit is far above any real run, and only there to end a kernel that loops for ever.
_CALL_SECONDS = 30
_CALL_SECONDS_PER_BYTE = 4e-6
_CANNOT_SAVE = 74  # the runtime's status when it cannot write its files

_programs: "weakref.WeakSet[Program]" = weakref.WeakSet()


@dataclass(frozen=True)
class Timed:
    """Asks a run for its instruction records, on this chip, instead of the checks for races and undefined data."""

    soc: str
    cube_cores: int
    skips_data: bool


class Program:
    """Compiles in the background. The first run waits for that, and raises CompileError if it failed."""

    @using_files()
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        if sources.optimize:  # it loads while the sources are copied
            workers.start(workers.Flavour(sources.arch, True))
        self._scratch = Scratch()
        self._build = Build(sources, self._scratch.path)
        self.files, self.has_main = self._build.unit.files, self._build.unit.has_main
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
    ) -> Outcome:
        """Runs the `catemu_entry` that the sources' text defines."""
        with self._lock:
            self._require_open()
            arena = self._arena = self._arena or Arena()
            request = arena.load(arguments)
            timeout = timeout or _CALL_SECONDS + _CALL_SECONDS_PER_BYTE * request["arena_bytes"]
            request["settings"] = self._settings(timed, check=check, trace=trace, timeout=timeout)
            return replace(self._run(request, strict, True, [arena.file.fileno()]), outputs=arena.outputs())

    def run_main(
        self,
        argv: Sequence[str],
        *,
        strict: bool = True,
        capture: bool = True,
        timeout: float | None = None,
        timed: Timed | None = None,
        operators: socket.socket | None = None,
        hints: bool = False,
    ) -> Outcome:
        """Runs the program's `main`. `argv` starts with its name. Without `capture` it has our standard streams.

        Its calls of aclnn operators go to whoever serves the socket `operators`.
        """
        if not self.has_main:
            self.wait()
            raise CompileError("the program has no main function")
        settings = self._settings(timed, check=True, hints=hints, timeout=timeout or 0)
        with self._lock, using_files():
            self._require_open()
            start = self._scratch.path / f"start-{os.getpid()}.json"  # it can be too long for a message
            start.write_text(json.dumps({"argv": list(argv), "cwd": str(Path.cwd()), "environment": dict(os.environ)}))
            request = {"start": str(start), "settings": settings}
            return self._run(request, strict, capture, [operators.fileno()] if operators else [])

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
            "capacity": [arch.l1, arch.l0a, arch.l0b, arch.l0c, arch.bias_table, arch.fixpipe_buffer, arch.ub],
            "threads": _threads(),
            "record": bool(timed),
        }
        return settings | asdict(timed) | {"check": False} if timed else settings

    def _run(self, request: dict[str, Any], strict: bool, capture: bool, descriptors: list[int]) -> Outcome:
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
            streams = [nothing.fileno(), output.fileno(), output.fileno()] if capture else [0, 1, 2]
            self._runner.send(request, streams + descriptors)
            try:
                ending = self._runner.receive()  # nothing, if the runner lives on
            except EOFError:
                self._require_open()
                self._build.close()
                raise self._build.death() from None
            if ending is not None:
                self._end_runner()
            outcome = self._outcome(ending or 0, Path(name), strict)
        if outcome.findings and not self._build.has_lines:
            self._build.add_lines()
            located = self._run(request, strict, capture, descriptors)
            return located if located.findings else outcome  # one that does not repeat is still a finding
        return outcome

    def _outcome(self, status: int, directory: Path, strict: bool) -> Outcome:
        output = (directory / "output").read_text(errors="replace")
        try:
            report = json.loads((directory / "report.json").read_text("utf-8", "replace"))
        except (OSError, ValueError):
            return Outcome(max(status, 1), (_unreported_end(status),), output=output)
        libraries = self.sources.headers.include_dirs
        findings = read_findings(report["findings"], directory.glob("*.o"), self.files, libraries, strict)
        trace = tuple(Record(*record) for record in report["trace"])
        outcome = Outcome(status, findings, {}, report["counters"], trace, output)
        if not (directory / "records").exists():
            return outcome
        from catgen.emulator.recording import read_launches  # it needs NumPy

        return replace(outcome, launches=read_launches(directory / "records"))


def close_programs() -> None:
    """Ends every compile and run of this process, on whichever thread."""
    for program in list(_programs):
        program.close()


def _unreported_end(status: int) -> Finding:
    if status == _CANNOT_SAVE:
        raise unwritable("its disk may be full")
    if -status in (signal.SIGKILL, signal.SIGTERM):
        raise SetupError("the emulator's process was killed: by someone, or by the system for lack of memory")
    cause = f"was ended by {signal.Signals(-status).name}" if status < 0 else "ended without a report"
    return Finding("crash", "error", f"the program {cause}")


def _threads() -> int:
    chosen = os.environ.get("CATGEN_THREADS") or str(len(os.sched_getaffinity(0)))
    if not chosen.isdecimal() or int(chosen) < 1:
        raise InputError(f"CATGEN_THREADS must be a whole number above 0, not {chosen!r}")
    return int(chosen)


def _after_fork() -> None:
    for program in _programs:
        program._lock, program._arena = threading.RLock(), None


os.register_at_fork(after_in_child=_after_fork)
