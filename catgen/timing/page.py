"""A profile as one HTML page that needs no script or network. This lays the charts out; the template prints them."""

import itertools
import math
from typing import Any

import jinja2
import numpy as np
from numpy.typing import NDArray

from catgen.emulator.recording import CORES_PER_BLOCK, PIPES
from catgen.resources import TEMPLATES
from catgen.timing.profiles import Profile
from catgen.timing.replay import Timeline
from catgen.timing.summary import COLUMNS, Summary

WIDTH = 900
ROOF_WIDTH, ROOF_HEIGHT = 400, 240
_BINS = 300
_SHADES = 4
_CLOSE_UP_RECORDS = 500


def render_page(profile: Profile) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    launch = profile.longest
    return environment.get_template("profile.html.j2").render(
        profile=profile,
        launch=launch,
        columns=COLUMNS,
        width=WIDTH,
        roof=_roof(launch),
        cores=_all_cores(launch.timeline),
        ticks=_ticks(0, launch.time_us),
        launch_width=WIDTH * launch.timeline.launch_us / launch.time_us,
        close_up=_close_up(launch.timeline),
    )


def _ticks(first: float, last: float) -> list[tuple[float, str]]:
    span = max(last - first, 1e-3)
    step = next(step for step in np.array([1, 2, 5, 10]) * 10 ** math.floor(math.log10(span / 8)) if step >= span / 8)
    return [(WIDTH * (at - first) / span, f"{at:.6g}") for at in np.arange(math.ceil(first / step) * step, last, step)]


def _all_cores(timeline: Timeline) -> list[dict[str, Any]]:
    """For each core, each pipe's busy share of each stretch of time, as runs of one shade."""
    launch, lanes = timeline.workload.launch, timeline.cores * len(PIPES) + timeline.workload.launch.records["pipe"]
    order = np.lexsort((timeline.start, lanes))
    found, firsts = np.unique(lanes[order], return_index=True)
    edges = np.linspace(0, timeline.time_us, _BINS + 1)
    cores: dict[int, list[tuple[str, list[tuple[float, str]]]]] = {}
    for lane, members in zip(found.tolist(), np.split(order, firsts[1:]), strict=False):
        start, end = timeline.start[members], timeline.end[members]
        done = np.cumsum(end - start)
        busy = np.interp(edges, np.stack([start, end], 1).ravel(), np.stack([done - (end - start), done], 1).ravel())
        shades = np.ceil(np.diff(busy) / edges[1] * _SHADES - 0.05).astype(int)
        core, pipe = divmod(lane, len(PIPES))
        cores.setdefault(core, []).append((PIPES[pipe], _paths(shades)))
    return [{"name": launch.core_name(core), "pipes": pipes} for core, pipes in cores.items()]


def _paths(shades: NDArray[Any]) -> list[tuple[float, str]]:
    paths, x = dict.fromkeys(range(_SHADES + 1), ""), 0
    for shade, run in itertools.groupby(shades.tolist()):
        length = len(list(run)) * WIDTH // _BINS
        paths[shade] += f"M{x} 0h{length}"
        x += length
    return [(shade / _SHADES, path) for shade, path in paths.items() if shade and path]


def _close_up(timeline: Timeline) -> dict[str, Any]:
    """The first instructions of the first block, one by one."""
    launch, cores = timeline.workload.launch, timeline.cores
    block = np.flatnonzero(cores < CORES_PER_BLOCK)
    block = block[np.argsort(timeline.start[block], kind="stable")][:_CLOSE_UP_RECORDS]
    first, last = timeline.launch_us, timeline.end[block].max(initial=timeline.launch_us + 1e-3)
    lanes: dict[tuple[int, int], list[tuple[float, float, str]]] = {}
    for index in block:
        record, start, end = launch.records[index], timeline.start[index], timeline.end[index]
        size = f"{record['rows']} x {record['row_bytes']}" if record["rows"] else record["bytes"]
        label = f"{launch.names[record['name']]}, {size} bytes: predicted {start:.2f} to {end:.2f} µs"
        box = WIDTH * (start - first) / (last - first), WIDTH * (end - start) / (last - first), label
        lanes.setdefault((int(cores[index]), int(record["pipe"])), []).append(box)
    rows = [(launch.core_name(core), PIPES[pipe], boxes) for (core, pipe), boxes in sorted(lanes.items())]
    return {"rows": rows, "ticks": _ticks(first, last)}


def _roof(launch: Summary) -> dict[str, Any] | None:
    roof = launch.roofline
    if not roof.operations or not roof.hbm_bytes:
        return None
    ridge, intensity = roof.peak_operations / roof.peak_bytes, roof.operations / roof.hbm_bytes
    peak, reached = roof.peak_operations / 1e12, roof.operations / launch.time_us / 1e6
    left, right = math.floor(math.log10(min(intensity, ridge) / 3)), math.ceil(math.log10(max(intensity, ridge) * 3))
    lowest = peak * 10**left / ridge
    bottom, top = math.floor(math.log10(min(reached, lowest))), math.log10(peak * 2)

    def x(value: float) -> float:
        return round(ROOF_WIDTH * (math.log10(value) - left) / (right - left), 1)

    def y(value: float) -> float:
        return round(ROOF_HEIGHT * (top - math.log10(value)) / (top - bottom), 1)

    return {
        "width": ROOF_WIDTH,
        "height": ROOF_HEIGHT,
        "line": f"0,{y(lowest)} {x(ridge)},{y(peak)} {ROOF_WIDTH},{y(peak)}",
        "peak": (y(peak), peak),
        "point": (x(intensity), y(reached), reached),
        "x_ticks": [(x(10**power), f"{10**power:g}") for power in range(left, right + 1)],
        "y_ticks": [(y(10**power), f"{10**power:g}") for power in range(bottom, math.floor(top) + 1)],
    }
