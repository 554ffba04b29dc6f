"""What one process holds over a thousand calls and two hundred compiles: python -m benchmarks.leaks"""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import catgen
from benchmarks.growth import MIB, memory_in_use
from benchmarks.timing import print_header, print_row
from benchmarks.unseen import unseen_specs

RANDOM = np.random.default_rng(0)


def call(kernel: catgen.CompiledKernel, m: int, n: int, k: int) -> None:
    shapes = kernel.spec.signature.given_shapes((m, n, k))
    kernel(**{name: RANDOM.random(shape, np.float32).astype(np.float16) for name, shape in shapes.items()})


def print_holdings(moment: str) -> None:
    time.sleep(0.5)  # a closed kernel's processes end on their own
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    threads, descriptors = sum(each.num_threads() for each in family), sum(each.num_fds() for each in family)
    files = len(list(Path(tempfile.gettempdir()).rglob("*")))
    print_row(moment, f"{memory_in_use() / MIB:.1f}", len(family), threads, descriptors, files)


def main() -> None:
    print_header("After", "Memory, MiB", "Processes", "Threads", "Descriptors", "Temporary files")
    specs = unseen_specs()
    with catgen.compile(next(specs)) as kernel:
        call(kernel, 600, 600, 600)  # the largest
        for count in range(1, 1001):
            call(kernel, *RANDOM.integers(1, 601, 3).tolist())
            if count in (100, 500, 1000):
                print_holdings(f"{count} calls")
    for count in range(1, 201):
        call(catgen.compile(next(specs)), 40, 50, 60)  # dropped, and never closed
        if count in (20, 100, 200):
            print_holdings(f"{count} compiles")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        main()
