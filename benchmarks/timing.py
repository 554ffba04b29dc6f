"""What the benchmarks share. Machines are noisy, so contenders take turns and each keeps its best time."""

import time
from collections.abc import Callable, Mapping

# NumPy's BLAS threads spin for a while after a call, and would slow whoever runs next.
_PAUSE_SECONDS = 0.2


def best_times(contenders: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, work in contenders.items():
            time.sleep(_PAUSE_SECONDS)
            start = time.perf_counter()
            work()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def print_beside(baseline: str, times: Mapping[str, float]) -> None:
    for name, seconds in times.items():
        print(f"  {name:<58}{seconds:>9.4f} s{seconds / times[baseline]:>8.2f}")
