"""A compiled program, and the runs of it."""

import json
import os
import re
import shutil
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
from catgen.emulator.diagnostics import compile_failure
from catgen.emulator.outcome import Outcome, Record, read_findings
from catgen.emulator.translate import Sources, translate
from catgen.errors import CompileError, InputError, KernelError, SetupError
from catgen.findings import Finding

# A call's time limit is far above any real run, and only there to end a kernel that loops for ever.
_CALL_SECONDS = 120
_CALL_SECONDS_PER_BYTE = 2e-6


@dataclass(frozen=True)
class Timed:
    """Asks a run for its instruction records, on this chip, instead of the checks for races and undefined data."""

    soc: str
    cube_cores: int
    skips_data: bool


class Program:
    """Compiles in the background. The first run waits for that, and raises CompileError if it failed."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        if sources.optimize:
            workers.start(workers.Flavour(sources.arch, True))
        self._directory = Path(tempfile.mkdtemp(prefix="catgen-"))
        self._remove_files = weakref.finalize(self, _remove, self._directory, os.getpid())
        self._unit = translate(sources, self._directory)
        self.files, self.has_main = self._unit.files, self._unit.has_main
        self._quick_text = self._unit.quick_text
        self._lock = threading.RLock()
        self._arena: Arena | None = None
        self._channel: socket.socket | None = None
        self._compiled: bool | None = None
        self._owner = os.getpid()
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._disconnect()
        self._arena = None
        self._remove_files()

    def wait(self) -> None:
        with self._lock:
            if not self._remove_files.alive:
                raise InputError("this kernel has been closed")
            if self._channel is None or self._owner != os.getpid():
                self._start()
            if self._compiled is None:
                self._compiled = bool(self._receive())
            if not self._compiled and self._quick_text:
                self._quick_text = None
                self._disconnect()
                self.wait()
            if not self._compiled:
                raise compile_failure((self._directory / "compile.log").read_text(errors="replace"), self._directory)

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
        """Runs the `catgen_entry` that the sources' text defines."""
        with self._lock:
            arena = self._arena = self._arena if self._arena and self._owner == os.getpid() else Arena()
            request = arena.load(arguments)
            timeout = timeout or _CALL_SECONDS + _CALL_SECONDS_PER_BYTE * request["arena_bytes"]
            request |= {"check": check, "trace": trace, "timeout": timeout}
            return replace(self._run(request, strict, True, [arena.file.fileno()], timed), outputs=arena.outputs())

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
        request: dict[str, Any] = {"argv": list(argv), "cwd": str(Path.cwd()), "environment": dict(os.environ)}
        request |= {"check": True, "trace": False, "hints": hints, "timeout": timeout or 0}
        with self._lock:
            return self._run(request, strict, capture, [operators.fileno()] if operators else [], timed)

    def _start(self) -> None:
        arch, unit = self.sources.arch, self._directory / "unit.cpp"
        unit.write_text(self._quick_text or self._unit.text, errors="surrogateescape")
        flavour = workers.Flavour(arch, self.sources.optimize, self.sources.headers if self._quick_text else None)
        with (self._directory / "compile.log").open("wb") as log:
            self._channel = workers.start_compiling(flavour, unit, log)
        self._compiled = None
        self._owner = os.getpid()

    def _disconnect(self) -> None:
        if self._channel:
            self._channel.close()
        self._channel = None

    def _receive(self, request: Any = None, descriptors: Sequence[int] = ()) -> Any:
        assert self._channel
        try:
            if request:
                socket.send_fds(self._channel, [json.dumps(request).encode()], descriptors)
            return json.loads(self._channel.recv(64))
        except (OSError, ValueError):
            self._disconnect()
            log = re.sub(r"(?m)^ *#\d+ .*\n", "", (self._directory / "compile.log").read_text(errors="replace"))
            raise SetupError(f"the emulator's worker process died\n{log[-2000:]}".strip()) from None
        except BaseException:
            self._disconnect()  # this ends the run; the next one compiles again
            raise

    def _run(
        self, request: dict[str, Any], strict: bool, capture: bool, descriptors: list[int], timed: Timed | None
    ) -> Outcome:
        try:
            self.wait()
        except KernelError as error:  # the program uses a primitive that is not emulated
            return Outcome(1, error.findings)
        arch = self.sources.arch
        with (
            tempfile.TemporaryDirectory(dir=self._directory) as name,
            Path(os.devnull).open("rb") as nothing,
            Path(name, "output").open("wb") as output,
        ):
            request |= {
                "soc": arch.soc,
                "architecture": arch.number,
                "cube_cores": arch.cube_cores,
                "capacity": [arch.l1, arch.l0a, arch.l0b, arch.l0c, arch.bias_table, arch.fixpipe_buffer, arch.ub],
                "threads": _threads(),
                "report_directory": name,
                "record": bool(timed),
                "skips_data": False,
            }
            if timed:
                request |= asdict(timed) | {"check": False}
            streams = [nothing.fileno(), output.fileno(), output.fileno()] if capture else [0, 1, 2]
            status = self._receive(request, streams + descriptors)
            outcome = self._outcome(status, Path(name), strict)
            if not timed:
                return outcome
            from catgen.emulator.recording import read_launches  # it needs NumPy

            return replace(outcome, launches=read_launches(Path(name, "records")))

    def _outcome(self, status: int, directory: Path, strict: bool) -> Outcome:
        output = (directory / "output").read_text(errors="replace")
        try:
            report = json.loads((directory / "report.json").read_text(errors="replace"))
        except (OSError, ValueError):
            cause = f"was ended by {signal.Signals(-status).name}" if status < 0 else "ended without a report"
            return Outcome(max(status, 1), (Finding("crash", "error", f"the program {cause}"),), output=output)
        libraries = self.sources.headers.include_dirs
        findings = read_findings(report["findings"], directory.glob("*.o"), self.files, libraries, strict)
        trace = tuple(Record(*record) for record in report["trace"])
        return Outcome(status, findings, {}, report["counters"], trace, output)


def _threads() -> int:
    chosen = os.environ.get("CATGEN_THREADS") or str(len(os.sched_getaffinity(0)))
    if not chosen.isdecimal() or int(chosen) < 1:
        raise InputError(f"CATGEN_THREADS must be a whole number above 0, not {chosen!r}")
    return int(chosen)


def _remove(directory: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked process leaves its parent's files alone
        shutil.rmtree(directory, ignore_errors=True)
