"""Warm calls from Python beside NumPy: python -m benchmarks.calls [WORD]. A word picks the jobs that have it."""

import sys
from dataclasses import replace

import catgen
from benchmarks.timing import best_times, print_header, print_row
from benchmarks.workloads import ARCHS, INPUTS, KINDS, Workload, assert_same, product, widened


def measure(workload: Workload) -> None:
    arrays = workload.arrays()
    wide = widened(arrays)
    with catgen.compile(workload.spec()) as kernel:
        assert_same(kernel(**arrays)["d"], workload.with_numpy(arrays))
        contenders = {
            "checked": lambda: kernel(**arrays),
            "unchecked": lambda: kernel.run(arrays, check=False),
            "matmul": lambda: product(wide),
            "whole job": lambda: workload.with_numpy(arrays),
        }
        ours, unchecked, matmul, whole = best_times(contenders, rounds=3).values()
    print_row(*workload.title, 1000 * ours, ours / matmul, ours / whole, ours / unchecked)


def main() -> None:
    print_header("Job", "Chip", "M x N x K", "ms", "To NumPy's matmul", "To NumPy's whole job", "To unchecked")
    for workload in [*(replace(each, arch=arch) for each in INPUTS for arch in ARCHS), *KINDS]:
        if all(word in " ".join(workload.title) for word in sys.argv[1:]):
            measure(workload)


if __name__ == "__main__":
    main()
