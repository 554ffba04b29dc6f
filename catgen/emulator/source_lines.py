"""Turns the return addresses in the runtime's findings into lines of the user's source."""

import mmap
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from catgen.base.findings import Finding, Location, Severity
from catgen.emulator.tools import run_tool
from catgen.resources import HOST_EMULATOR, TEMPLATES

_LIBRARY_FRAMES = 2  # the primitive's caller, and its caller: a tile and the block that drives it
_NOT_PROGRAMS = (HOST_EMULATOR, Path("/usr/include"))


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
