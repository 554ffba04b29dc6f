"""Warm calls from Python beside NumPy: python -m benchmarks.calls [WORD...]. Words pick the jobs that have them."""

from dataclasses import replace

import catgen
from benchmarks.families import OTHERS, ROWS, Example
from benchmarks.timing import best_times, picked, print_header, print_row
from benchmarks.workloads import ARCHS, INPUTS, KINDS, Workload, assert_same, product, widened


def measure(job: Workload | Example) -> None:
    arrays = job.arrays()
    wide = widened(arrays)
    with catgen.compile(job.spec()) as kernel:
        assert_same(kernel(**arrays), job.with_numpy(arrays))
        contenders = {
            "checked": lambda: kernel(**arrays),
            "unchecked": lambda: kernel.run(arrays, check=False),
            "whole job": lambda: job.with_numpy(arrays),
        }
        times = best_times(contenders | ({"matmul": lambda: product(wide)} if "a" in arrays else {}), rounds=5)
    ratios = (times["checked"] / times[name] if name in times else "" for name in ("matmul", "whole job", "unchecked"))
    print_row(*job.title, 1000 * times["checked"], *ratios)


def main() -> None:
    print_header("Job", "Chip", "Shape", "ms", "To NumPy's matmul", "To NumPy's whole job", "To unchecked")
    for job in picked([*(replace(each, arch=arch) for each in INPUTS for arch in ARCHS), *KINDS, *OTHERS, *ROWS]):
        measure(job)


if __name__ == "__main__":
    main()
