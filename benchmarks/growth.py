"""Peak memory, and how it and the time grow with ten times the work: python -m benchmarks.growth [WORD...]"""

import contextlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import psutil

import catgen
from benchmarks.families import Example
from benchmarks.timing import best_times, picked, print_header, print_row
from benchmarks.workloads import GELU, GROUPS, LONG_K, ONE_ROW, RAGGED, TINY_K, Workload

MIB = 1 << 20
# A job, and the same with ten times the work.
PAIRS = [
    (GELU, {"shape": (4412, 4412, 4412)}),
    (replace(RAGGED, arch="atlas_a2"), {"shape": (19990, 2311, 1777)}),
    (ONE_ROW, {"shape": (1, 40960, 4096)}),
    (LONG_K, {"shape": (200, 312, 500210)}),
    (replace(TINY_K, shape=(2048, 2048, 64)), {"shape": (20480, 2048, 64)}),
    (replace(GROUPS, shape=(1200, 512, 768), count=60), {"shape": (12000, 512, 768), "count": 600}),
    (Example("w4a16", (500, 4096, 3072)), {"shape": (500, 40960, 3072)}),
    (Example("w8a16", (3, 7168, 4096), "atlas_a2"), {"shape": (3, 7168, 40960)}),
    (Example("block_fp8", (1500, 3072, 2048)), {"shape": (15000, 3072, 2048)}),
    (Example("add_rms_norm_quant", (1100, 5120)), {"shape": (11000, 5120)}),
    (Example("softmax", (400, 32000), "atlas_a2"), {"shape": (400, 320000)}),
    (Example("causal_gqa", (1, 3000, 3000), "atlas_a2"), {"shape": (1, 9487, 9487)}),
    (Example("causal_gqa", (16, 1, 2500)), {"shape": (16, 1, 25000)}),
]


class Cost(NamedTuple):
    seconds: float
    operands: int  # bytes of the arguments and the results
    peak: int  # bytes above those in use after one tiny call, the caller's arrays included


def memory_in_use() -> int:
    """Of this process and all below it. A page that n of them share counts 1/n in each."""
    total = 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.Error):  # it has just ended
            total += process.memory_full_info().pss
    return total


def peak_during(work: Callable[[], object]) -> int:
    with ThreadPoolExecutor(1) as pool:
        running, peak = pool.submit(work), 0
        while not running.done():
            peak = max(peak, memory_in_use())
        running.result()
        return max(peak, memory_in_use())


def tiny(job: Workload | Example) -> Workload | Example:
    job = replace(job, shape=tuple(min(extent, 16) for extent in job.shape))
    return replace(job, count=min(job.count, 4)) if isinstance(job, Workload) else job


def measure(workload: Workload | Example) -> Cost:
    with catgen.compile(workload.spec()) as kernel:
        kernel(**tiny(workload).arrays())
        base = memory_in_use()
        arrays = workload.arrays()
        operands = sum(np.asarray(array).nbytes for array in (*arrays.values(), *kernel(**arrays).values()))
        peak = peak_during(lambda: kernel(**arrays))
        seconds = best_times({"call": lambda: kernel(**arrays)}, rounds=3)["call"]
        return Cost(seconds, operands, peak - base)


def main() -> None:
    titles = ("Operands, MiB", "Peak to operands", "Growth of operands", "of memory", "of time")
    print_header("Job", "Chip", "Shape", *titles)
    for workload, change in (pair for pair in PAIRS if picked(pair[:1])):
        larger = replace(workload, **change)
        # A process of its own for each, whose heap holds nothing that an earlier job freed.
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            small, large = pool.map(measure, (workload, larger))
        growth = (large.operands / small.operands, large.peak / small.peak, large.seconds / small.seconds)
        for title, cost, more in ((workload.title, small, ("", "", "")), (("", "", larger.title[-1]), large, growth)):
            print_row(*title, cost.operands // MIB, cost.peak / cost.operands, *more)


if __name__ == "__main__":
    main()
