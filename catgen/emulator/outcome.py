"""What a run leaves: its status, its findings with their source lines, its outputs and its counts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from catgen.emulator.toolchain import run_tool
from catgen.findings import Finding, Location, has_errors
from catgen.resources import HOST_EMULATOR

if TYPE_CHECKING:
    from numpy.typing import NDArray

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

    def in_library(frame: Location) -> bool:
        return any(Path(frame.file).is_relative_to(library) for library in (*libraries, HOST_EMULATOR))

    folded: dict[object, Finding] = {}
    for item in sorted(raw, key=lambda item: (item["severity"], item["core"], item["kind"], item["message"])):
        locations: list[Location] = []
        for site in item["sites"] or [item["launch"] | {"note": "launched here"}]:
            chain = frames(site) + frames(item["launch"])
            own = next((index for index, frame in enumerate(chain) if not in_library(frame)), len(chain))
            through = [
                replace(frame, note="by way of this line") for frame in reversed(chain[: min(own, _LIBRARY_FRAMES)])
            ]
            first, *rest = [*chain[own : own + 1], *through] or [None]
            locations += [replace(first, note=site["note"]), *filter(None, rest)] if first else []
        severity = "error" if strict else item["severity"]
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
