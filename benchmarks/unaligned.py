"""The predicted time of unaligned matmuls beside that of their aligned neighbours, with only `shape` set.

python -m benchmarks.unaligned [--shapes N] [--seed S]

A neighbour has M rounded up to 16, and N and K to 256. The status is 1 if any shape takes over 1.5 times as long.
"""

import argparse
import random
import statistics
import sys
from collections.abc import Iterator

import catgen
from benchmarks.timing import print_header, print_row
from catgen.base.integers import round_up
from catgen.hardware.arch import ARCHS
from catgen.ir.signature import shape_text

Shape = tuple[int, ...]
_MOST = 1.5
_GRAINS = (16, 256, 256)
_JOBS = (("float16", "row_major"), ("bfloat16", "column_major"), ("int8", "row_major"), ("float32", "row_major"))


def _shapes(count: int, seed: int) -> Iterator[Shape]:
    """Each falls short of its neighbour by 1, 8 or 16 elements, so that pitches are aligned in different degrees."""
    chance = random.Random(seed)
    yield 1023, 2047, 1023
    for _ in range(count - 1):
        extents = (2 ** chance.uniform(low, high) for low, high in ((3, 12), (8, 13), (8, 12.5)))
        m, n, k = (round_up(int(extent), grain) for extent, grain in zip(extents, _GRAINS, strict=True))
        short = chance.choice((1, 1, 8, 16))
        yield m - 1, n - short, k - short


def _time_us(arch: str, dtype: str, layout: str, shape: Shape) -> float:
    output = {"dtype": "int32" if dtype == "int8" else dtype, "expr": "acc"}
    operands = {"a": {"dtype": dtype}, "b": {"dtype": dtype, "layout": layout}}
    return catgen.profile(catgen.Spec(name="k", arch=arch, shape=shape, outputs={"d": output}, **operands)).time_us


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=16)
    parser.add_argument("--seed", type=int, default=0)
    options, worst = parser.parse_args(), 0.0
    print_header("Arch", "Shape", "Type", "B", "Unaligned, us", "Aligned, us", "Ratio")
    for arch in ARCHS:
        ratios = []
        for number, shape in enumerate(_shapes(options.shapes, options.seed)):
            job = _JOBS[number % len(_JOBS)]
            own, aligned = (_time_us(arch, *job, it) for it in (shape, tuple(map(round_up, shape, _GRAINS))))
            ratios.append(own / aligned)
            print_row(arch, shape_text(shape), *job, f"{own:.1f}", f"{aligned:.1f}", ratios[-1])
        print_row(arch, "geometric mean, and the worst", "", "", "", statistics.geometric_mean(ratios), max(ratios))
        worst = max(worst, *ratios)
    sys.exit(worst > _MOST)


if __name__ == "__main__":
    main()
