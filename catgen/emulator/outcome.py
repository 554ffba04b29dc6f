"""What a run leaves: its status, its findings, its outputs and its counts."""

import json
import os
import signal
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from catgen.base.errors import InputError, SetupError
from catgen.base.findings import Finding, has_errors
from catgen.emulator.scratch import unwritable
from catgen.emulator.source_lines import read_findings

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from catgen.emulator.recording import Launch

_CANNOT_SAVE = 74  # the runtime's status when it cannot write its files


@dataclass(frozen=True)
class Timed:
    """Asks a run for its instruction records, on this chip, instead of the checks for races and undefined data."""

    soc: str
    cube_cores: int
    skips_data: bool


class Record(NamedTuple):
    """One instruction. Each access is a buffer's name, an offset and a count of bytes."""

    core: str
    pipe: str
    name: str
    work: int
    reads: list[tuple[str, int, int]]
    writes: list[tuple[str, int, int]]


@dataclass(frozen=True)
class Outcome:
    status: int
    findings: tuple[Finding, ...] = ()
    outputs: dict[str, "NDArray[Any]"] = field(default_factory=dict)
    counters: dict[str, int] = field(default_factory=dict)
    trace: tuple[Record, ...] = ()
    output: str = ""
    launches: tuple["Launch", ...] = ()  # of a timed run
    unchecked: tuple[str, ...] = ()
    is_cut_short: bool = False  # by an error

    @property
    def ok(self) -> bool:
        return self.status == 0 and not has_errors(self.findings)


def thread_count() -> int:
    chosen = os.environ.get("CATGEN_THREADS") or str(len(os.sched_getaffinity(0)))
    if not chosen.isdecimal() or int(chosen) < 1:
        raise InputError(f"CATGEN_THREADS must be a whole number above 0, not {chosen!r}")
    return int(chosen)


def read_outcome(
    status: int, directory: Path, jit_files: frozenset[str] | None, libraries: tuple[Path, ...], strict: bool
) -> Outcome:
    """From the run's directory, where each of its processes leaves a report. `jit_files` are those that cppyy read."""
    output = (directory / "output").read_text(errors="replace")
    paths, reports = sorted(directory.glob("report-*.json")), []
    for path in paths:
        with suppress(ValueError):
            reports.append(json.loads(os.fsdecode(path.read_bytes())))
    objects = None if jit_files is None else (list(directory.glob("*.o")), jit_files)
    findings = read_findings(reports, objects, libraries, strict)
    # A program that is linked to the runtime leaves a report only if it has something to say.
    if status < 0 or len(reports) < len(paths) or not (reports or (directory / "started").exists()):
        findings += (_unreported_end(status),)
        return Outcome(
            max(status, 1), findings, output=output, unchecked=("the rest of the program",), is_cut_short=True
        )
    counters = {
        name: sum(each["counters"].get(name, 0) for each in reports) for one in reports for name in one["counters"]
    }
    trace = tuple(Record(*record) for report in reports for record in report["trace"])
    unchecked = tuple(sorted({what for report in reports for what in report["unchecked"]}))
    is_cut_short = any(report["cut_short"] for report in reports)
    outcome = Outcome(status, findings, {}, counters, trace, output, (), unchecked, is_cut_short)
    if not (directory / "records").exists():
        return outcome
    from catgen.emulator.recording import read_launches  # it needs NumPy

    return replace(outcome, launches=read_launches(directory / "records"))


def _unreported_end(status: int) -> Finding:
    if status == _CANNOT_SAVE:
        raise unwritable("its disk may be full")
    if -status in (signal.SIGKILL, signal.SIGTERM):
        raise SetupError("the emulator's process was killed: by someone, or by the system for lack of memory")
    if -status == signal.SIGALRM:
        return Finding("deadlock", "error", "the program is still running after its time limit")
    cause = f"was ended by {signal.Signals(-status).name}" if status < 0 else "ended without a report"
    return Finding("crash", "error", f"the program {cause}")
