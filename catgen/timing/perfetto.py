"""A profile as a trace for Perfetto: a process for each core, a thread for each pipe."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from catgen.emulator.recording import CORES_PER_BLOCK, PIPES, SPACES
from catgen.timing.profiles import Profile
from catgen.timing.replay import Timeline

MOST_EVENTS = 300_000


def trace_json(profile: Profile) -> str:
    """Past MOST_EVENTS it holds the first blocks only, and of the first block as much as fits."""
    events: list[dict[str, Any]] = []
    offset, total = 0.0, 0
    for launch in profile.launches:
        events += _events(launch.timeline, offset, max(MOST_EVENTS // len(profile.launches), 1))
        offset += launch.time_us
        total += len(launch.timeline.start)
    shown = sum(event["ph"] == "X" for event in events)
    about = {"subject": profile.title, "times": "predicted, not measured", "instructions": f"{shown} of {total}"}
    return json.dumps({"traceEvents": events, "displayTimeUnit": "ns", "otherData": about})


def _events(timeline: Timeline, offset: float, limit: int) -> Iterator[dict[str, Any]]:
    launch, cores = timeline.workload.launch, timeline.cores
    kept = np.lexsort((timeline.start, cores // CORES_PER_BLOCK))[:limit]
    records = launch.records[kept]
    for core, pipe in sorted(set(zip(cores[kept].tolist(), records["pipe"].tolist(), strict=True))):
        place = {"ph": "M", "pid": core + 1, "tid": _thread(core, pipe)}
        yield place | {"name": "process_name", "args": {"name": f"{launch.core_name(core)} (predicted)"}}
        yield place | {"name": "thread_name", "args": {"name": PIPES[pipe]}}
    columns = [records[name].tolist() for name in ("pipe", "name", "target", "rows", "row_bytes", "bytes", "calls")]
    # Perfetto rounds a start and a duration to nanoseconds each by itself, which would make neighbours overlap.
    times = [np.rint((edge[kept] + offset) * 1000).tolist() for edge in (timeline.start, timeline.end)]
    for core, start, end, pipe, name, target, rows, row_bytes, size, calls in zip(
        cores[kept].tolist(), *times, *columns, strict=True
    ):
        details = {"rows in GM": rows, "row bytes": row_bytes} if rows else {"bytes": size, "calls": calls}
        yield {
            "ph": "X",
            "name": launch.names[name],
            "pid": core + 1,
            "tid": _thread(core, pipe),
            "ts": start / 1000,
            "dur": (end - start) / 1000,
            "args": details | ({"to": SPACES[target]} if PIPES[pipe] != "S" else {}),
        }


def _thread(core: int, pipe: int) -> int:
    return 1000 + 10 * core + pipe
