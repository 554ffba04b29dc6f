"""Rows that random data never has, and that reductions get wrong. Each is a sum of a few simple lines.

All have few bits, so that sums and products of them are exact, and equal elements stay certainly equal.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from catgen.hardware.dtypes import DType
from catgen.ir.domains import kept_positive
from catgen.ir.graph import Graph
from catgen.ir.tensors import Tensor
from catgen.oracle.bounds import Array
from catgen.oracle.inputs.steering import Leaf


class Pattern(NamedTuple):
    about: str
    # The weight of each line.
    noise: float = 0
    faint: float = 0  # noise that is 2**-10 as large
    level: float = 0
    ramp: float = 0
    first: float = 0
    last: float = 0
    ties: float = 0  # a few columns, in lanes and chunks whose order is not theirs
    masked: bool = False  # minus infinity in the first two thirds of a float input

    @property
    def weights(self) -> Sequence[float]:
        return self.noise, self.faint, self.level, self.ramp, self.first, self.last, self.ties


LINES = len(Pattern("").weights)

# The most telling first, since there is room for only a few long rows.
PATTERNS = (
    Pattern("far below zero, with equal maxima", level=-192, ties=4),
    Pattern("all zeros"),
    Pattern("rising steeply", noise=1, ramp=128),
    Pattern("masked at first", noise=1, masked=True),
    Pattern("the same in every column", level=3),
    Pattern("far above zero, with equal minima", level=192, ties=-4),
    Pattern("small", faint=1),
    Pattern("largest in the last column", noise=1, last=8),
    Pattern("largest by far in the first column", noise=1, first=192),
    Pattern("falling steeply", noise=1, ramp=-128),
    Pattern("zero but for equal maxima", ties=1),
    *(Pattern(f"noise around {level}", noise=1, level=level) for level in (-192, 192, -4, 4, 2048)),
    *(Pattern(f"{level:g} in every column", level=level) for level in (-1, 2.0**-12, 200, -6144)),
    *(Pattern(f"noise of size 2**{power - 10}", faint=2.0**power) for power in (-40, -20, -12, -8, -4, -2, 3, 6)),
    *(Pattern(f"noise of size 2**{power}", noise=2.0**power) for power in (0, 3, 6, 10, 14, 40)),
    Pattern("zero but for the first column", first=-1),
    Pattern("zero but for the last column", last=-1),
)


def _lines(random: np.random.Generator, width: int) -> Array:
    columns, noise = np.arange(width), random.integers(-32, 33, width) / 16
    middle = width // 128 * 64
    ties = np.isin(columns, [min(37, width // 3), 66, middle + 1 if middle else width - 1, width - 1])
    ramp = np.floor(columns * 64 / width) / 32
    return np.array([noise, noise / 1024, np.ones(width), ramp, columns == 0, columns == width - 1, ties])


def pattern_factors(
    random: np.random.Generator, patterns: Sequence[Pattern], width: int, left: DType, right: DType
) -> tuple[Array, Array]:
    """A and B, whose product has a pattern in each row, or the nearest that their types allow."""
    a, b = np.array([pattern.weights for pattern in patterns], float), _lines(random, width)
    if not right.is_float:
        b = np.rint(b * (right.largest // 2))
    if not left.is_float:
        return np.rint(np.clip(a * 16, -left.largest, left.largest)), b
    least_normal = left.smallest_step / (2 * left.epsilon)
    return np.where(np.abs(a) < least_normal, 0, np.clip(a, -left.largest, left.largest)), b


def pattern_rows(
    random: np.random.Generator, patterns: Sequence[Pattern], graph: Graph, tensor: Tensor, width: int, size: float
) -> Any:
    """Of an input whose usual elements are up to `size`."""
    unit = 2.0 ** round(math.log2(size / 2))
    rows = np.array([pattern.weights for pattern in patterns]) @ _lines(random, width) * unit
    rows = Leaf.of_input(tensor).nearest(np.abs(rows) if tensor.name in kept_positive(graph) else rows)
    if tensor.dtype.is_float and any(node.op in ("row_max", "row_argmax") for node in graph.nodes):
        rows[[pattern.masked for pattern in patterns], : width * 2 // 3] = -np.inf
    return rows.astype(tensor.dtype.numpy)


def patterned_inputs(graph: Graph) -> list[tuple[Tensor, ...]]:
    """The sets of inputs that take a pattern together, beside any `acc`. The others, such as masks, stay as usual."""
    matrices = tuple(tensor for tensor in graph.inputs if tensor.is_matrix and not tensor.repeats)
    first = () if graph.acc else matrices[:1]
    data = tuple(tensor for tensor in matrices if tensor.dtype.is_float or tensor in first)
    return list(dict.fromkeys([data, first, matrices]))
