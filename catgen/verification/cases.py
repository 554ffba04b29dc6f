"""The shapes that a kernel is tried on, and their data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from catgen.dtypes import DTYPES, INT8, DType
from catgen.errors import InputError
from catgen.graph.domains import TYPICAL, acc_factors, input_range, kept_positive
from catgen.graph.ir import Graph
from catgen.plan import Plan
from catgen.plan.steps import ceil_div
from catgen.spec import Spec

Shape = tuple[int, int, int]
MAX_ELEMENTS = 1 << 29  # in A, B and one output together
SMALL: Shape = (37, 45, 29)
_CHUNK = 1 << 16  # elements drawn at a time, so that no array is held twice
_LARGE = 40  # times the typical size: past where exp overflows float32, and where int8 saturates


@dataclass(frozen=True)
class Case:
    label: str
    shape: Shape
    count: int = 1  # batches or groups
    large: bool = False
    padded: bool = False  # with gaps between rows and between matrices
    negative: bool = False  # scalars and scales are below zero, where the expression allows it


def choose_cases(plan: Plan, shapes: Sequence[Shape] | None) -> list[Case]:
    count = {"batched": 3, "grouped": 5}.get(plan.spec.kernel.kind, 1)
    large = Case("large values", (67, 93, 64), count, large=True, negative=True)
    if shapes:
        return [*(Case("as asked", _checked(shape, count), count) for shape in shapes), large]
    m, n, k = plan.l1_tile.m, plan.l1_tile.n, plan.l1_tile.k
    stack = count if plan.graph.acc.indexed else 1
    # After a wave of whole tiles, so many are left that the cores' shares of K cross from one tile into the next.
    wave_and_a_third = ceil_div(plan.cores + plan.cores // 3 + 1, stack)
    split = Case("whole and split tiles", (wave_and_a_third * m - 5, 9, 4 * k + 19), count)
    return [
        Case("one row", (1, n + 21, 45), count),
        Case("whole tiles", (m, n, 2 * k), count),
        Case("ragged edges", (3 * m + 37, n + 45, k + 13), count, negative=True),
        Case("many tile columns", (m + 5, 4 * n + 21, 24), count),
        Case("padded rows", (m + 1, n + 3, k + 7), count, padded=True),
        Case("several K tiles", (49, 83, 9 * k + 19), count),
        # Three tiles for some core, so that it comes back to a buffer that it has used.
        Case("more tiles than cores", (ceil_div(2 * plan.cores, stack) * m + 3, 9, 24), count),
        *[split] * plan.spec.kernel.splits_k,
        large,
    ]


def _checked(shape: Shape, count: int) -> Shape:
    if (
        not isinstance(shape, Sequence | np.ndarray)
        or len(shape) != 3
        or not all(isinstance(x, Integral) and x > 0 for x in shape)
    ):
        raise InputError(f"a shape is three whole numbers above zero, M, N and K, not {shape!r:.60}")
    m, n, k = map(int, shape)
    if (elements := count * (m * k + k * n + m * n)) > MAX_ELEMENTS:
        raise InputError(f"the shape {m}x{n}x{k} has {elements} elements in its matrices; the limit is {MAX_ELEMENTS}")
    return m, n, k


def usual_ranges(spec: Spec, case: Case) -> tuple[float, dict[str, tuple[float, float]]]:
    """The standard deviation of `acc`, before any boost, and the range of each input."""
    graph, ranges = spec.graph, {}
    spread = math.sqrt(case.shape[2]) * _operand_size(spec, case) ** 2 / 3 / (_LARGE if case.large else 1)
    for tensor in graph.inputs:
        low, high = input_range(graph, tensor.name, spread)
        if case.negative and (low > 0 or tensor.shape == "scalar") and tensor.name not in kept_positive(graph):
            low, high = -high, -max(low, high / 4)
        ranges[tensor.name] = low, high
    return spread, ranges


def _operand_size(spec: Spec, case: Case) -> float:
    # Uniform in [-size, size] has a variance of size**2 / 3, so acc's spread is sqrt(k) * size**2 / 3.
    size = math.sqrt(3 * (_LARGE if case.large else 1) * _wanted_spread(spec.graph) / math.sqrt(case.shape[2]))
    return min(max(size, 2), 128) if DTYPES[spec.a.dtype] == INT8 else size


def make_arrays(spec: Spec, case: Case) -> dict[str, Any]:
    """Seeded arguments, scaled so that `acc` has the spread at which the epilogue bends, whatever K is."""
    random = np.random.default_rng([*case.shape, case.large])
    m, shapes = case.shape[0], spec.array_shapes(*case.shape, case.count)
    size, (_, ranges) = _operand_size(spec, case), usual_ranges(spec, case)
    arrays = {name: _uniform(random, shapes[name], -size, size, DTYPES[spec.a.dtype]) for name in "ab"}
    for tensor in spec.graph.inputs:
        array = _uniform(random, shapes[tensor.name], *ranges[tensor.name], tensor.dtype)
        arrays[tensor.name] = array.item() if tensor.shape == "scalar" else array
    if "group_sizes" in shapes:
        # Uneven groups, of which the second is empty.
        ends = np.sort(random.integers(0, m + 1, case.count - 2))
        arrays["group_sizes"] = np.diff([0, ends[0], *ends, m])
    return arrays


def _wanted_spread(graph: Graph) -> float:
    if graph.acc.dtype.is_float:
        return TYPICAL
    # int8 operands use their whole range, unless that would overflow an output and no scale brings it back.
    factors, gain = acc_factors(graph)
    return math.inf if factors else min(output.dtype.largest for output in graph.outputs) / (8 * gain)


def _uniform(random: np.random.Generator, shape: tuple[int, ...], low: float, high: float, dtype: DType) -> Any:
    if not dtype.is_float:
        bounds = math.ceil(max(low, -dtype.largest - 1)), math.floor(min(high, dtype.largest))
        return random.integers(*bounds, size=shape, dtype=dtype.numpy, endpoint=True)
    array = np.empty(math.prod(shape), dtype.numpy)
    for start in range(0, array.size, _CHUNK):
        part = array[start : start + _CHUNK]
        part[:] = random.random(part.size, np.float32) * np.float32(high - low) + np.float32(low)
    return array.reshape(shape)
