"""What the benchmarks share. Machines are noisy, so contenders take turns and each keeps its best time."""

import sys
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

_GLANCE_SECONDS = 0.01


def wait_until_idle() -> None:
    """NumPy's BLAS threads spin for a while after a call, and would slow whoever runs next."""
    while True:
        start = time.process_time()
        time.sleep(_GLANCE_SECONDS)
        if time.process_time() - start < _GLANCE_SECONDS / 10:
            return


def best_times(contenders: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, work in contenders.items():
            wait_until_idle()
            start = time.perf_counter()
            work()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def picked(jobs: Iterable[Any]) -> list[Any]:
    """Those whose title has every word of the command line."""
    return [job for job in jobs if all(word in " ".join(job.title) for word in sys.argv[1:])]


def print_header(*titles: str) -> None:
    """Starts a Markdown table, as docs/benchmarks.md has them."""
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells: object) -> None:
    texts = (f"{cell:.{2 if cell < 10 else 0}f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)
