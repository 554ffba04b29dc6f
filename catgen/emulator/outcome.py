"""What a run leaves: its status, its findings with their source lines, its outputs and its counts."""

import json
import mmap
import os
import re
import signal
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from catgen.base.errors import InputError, SetupError
from catgen.base.findings import Finding, Location, Severity, has_errors
from catgen.emulator.scratch import unwritable
from catgen.emulator.tools import run_tool
from catgen.resources import HOST_EMULATOR, TEMPLATES

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from catgen.emulator.recording import Launch

_LIBRARY_FRAMES = 2  # the primitive's caller, and its caller: a tile and the block that drives it
_CANNOT_SAVE = 74  # the runtime's status when it cannot write its files
_NOT_PROGRAMS = (HOST_EMULATOR, Path("/usr/include"))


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


def read_findings(
    reports: list[Any],
    jit: tuple[list[Path], frozenset[str]] | None = None,
    libraries: tuple[Path, ...] = (),
    strict: bool = False,
) -> tuple[Finding, ...]:
    """Gives the runtime's findings their source lines, and folds those that then read alike."""
    for report in reports:
        sites = [site for item in report["findings"] for site in (*item["sites"], item["launch"])]
        addresses = {address for site in sites for address in site["stack"]}
        lines = _source_lines(addresses, jit[0]) if jit else dict(_linked_lines(addresses, report["segments"]))
        for site in sites:
            places = (line for address in site["stack"] for line in lines.get(address, ()))
            site["frames"] = [line for line in places if (line.file in jit[1] if jit else _is_programs(line.file))]
    raw = [item for report in reports for item in report["findings"]]

    def is_librarys(frame: Location) -> bool:
        roots = (*libraries, TEMPLATES / "stand_ins")
        return any(folder in roots or _is_catlass(folder) for folder in Path(frame.file).parents)

    def locate(site: Any, launch: Any) -> list[Location]:
        """The user's own line, then the way from it through a library to the primitive."""
        chain = site["frames"] + launch["frames"]
        depth = len(list(takewhile(is_librarys, chain)))
        shown = [*chain[depth : depth + 1], *reversed(chain[: min(depth, _LIBRARY_FRAMES)])]
        return [
            replace(frame, note="by way of this line" if index else site["note"]) for index, frame in enumerate(shown)
        ]

    folded: dict[object, Finding] = {}
    for item in sorted(raw, key=lambda item: (item["severity"], item["core"], item["kind"], item["message"])):
        sites = item["sites"] or [item["launch"] | {"note": "launched here"}]
        locations = [location for site in sites for location in locate(site, item["launch"])]
        severity: Severity = "error" if strict and item["severity"] == "warning" else item["severity"]
        key = (item["kind"], item["hint"], tuple((place.file, place.line) for place in locations) or item["message"])
        finding = Finding(item["kind"], severity, item["message"], tuple(locations), item["hint"], 0)
        earlier = folded.get(key, finding)
        folded[key] = replace(earlier, count=earlier.count + item["count"])
    return tuple(folded.values())


def _unreported_end(status: int) -> Finding:
    if status == _CANNOT_SAVE:
        raise unwritable("its disk may be full")
    if -status in (signal.SIGKILL, signal.SIGTERM):
        raise SetupError("the emulator's process was killed: by someone, or by the system for lack of memory")
    if -status == signal.SIGALRM:
        return Finding("deadlock", "error", "the program is still running after its time limit")
    cause = f"was ended by {signal.Signals(-status).name}" if status < 0 else "ended without a report"
    return Finding("crash", "error", f"the program {cause}")


def _is_programs(file: str) -> bool:
    return (
        file.startswith("/") and "/include/c++/" not in file and not any(map(Path(file).is_relative_to, _NOT_PROGRAMS))
    )


def _is_catlass(folder: Path) -> bool:
    return folder.name == "include" and os.access(folder / "catlass/catlass.hpp", os.F_OK)


def _linked_lines(addresses: set[int], segments: list[Any]) -> Iterator[tuple[int, list[Location]]]:
    for path, base, start, end in segments:
        offsets = {address - base for address in addresses if start <= address < end}
        if offsets and _links_runtime(Path(path)):  # and so is not the C library, or a Python that has loaded ours
            yield from ((base + offset, lines) for offset, lines in _source_lines(offsets, [Path(path)]).items())


def _links_runtime(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        return content.find(b"libcatemu.so") >= 0
    return False


def _source_lines(addresses: set[int], objects: Iterable[Path]) -> dict[int, list[Location]]:
    """For each address its line, then the lines of the calls that were inlined to get there."""
    lines: dict[int, list[Location]] = {}
    for path in objects if addresses else ():
        listing = run_tool("addr2line", "--addresses", "--inlines", "-e", path, *map(hex, addresses))
        for address, places in re.findall(r"^(0x\w+)\n((?:(?!0x).*\n)*)", listing, re.MULTILINE):
            found = re.findall(r"^(.+):([1-9]\d*)", places, re.MULTILINE)
            lines.setdefault(int(address, 16), []).extend(
                Location(os.path.normpath(file), int(line)) for file, line in found
            )
    return lines
