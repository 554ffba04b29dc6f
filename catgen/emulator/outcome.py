"""What a run leaves: its status, its findings with their source lines, its outputs and its counts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from catgen.emulator.tools import run_tool
from catgen.findings import Finding, Location, Severity, has_errors

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from catgen.emulator.recording import Launch

_LIBRARY_FRAMES = 2  # the primitive's caller, and its caller: a tile and the block that drives it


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

    @property
    def ok(self) -> bool:
        return self.status == 0 and not has_errors(self.findings)


def read_findings(
    raw: list[Any], objects: Iterable[Path], program_files: frozenset[str], libraries: tuple[Path, ...], strict: bool
) -> tuple[Finding, ...]:
    """Gives the runtime's findings their source lines, and folds those that then read alike."""
    sites = [site for item in raw for site in (*item["sites"], item["launch"])]
    lines = _source_lines({address for site in sites for address in site["stack"]}, objects)

    def frames(site: Any) -> list[Location]:
        return [line for address in site["stack"] for line in lines.get(address, ()) if line.file in program_files]

    def locate(site: Any, launch: Any) -> list[Location]:
        """The user's own line, then the way from it through a library to the primitive."""
        chain = frames(site) + frames(launch)
        depth = len(list(takewhile(lambda frame: any(map(Path(frame.file).is_relative_to, libraries)), chain)))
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


def _source_lines(addresses: set[int], objects: Iterable[Path]) -> dict[int, list[Location]]:
    """For each address its line, then the lines of the calls that were inlined to get there."""
    lines: dict[int, list[Location]] = {}
    for path in objects if addresses else ():
        listing = run_tool("addr2line", "--addresses", "--inlines", "-e", path, *map(hex, addresses))
        for address, places in re.findall(r"^(0x\w+)\n((?:(?!0x).*\n)*)", listing, re.MULTILINE):
            found = re.findall(r"^(.+):([1-9]\d*)", places, re.MULTILINE)
            lines.setdefault(int(address, 16), []).extend(Location(file, int(line)) for file, line in found)
    return lines
