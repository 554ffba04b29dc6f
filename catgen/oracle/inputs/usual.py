"""Seeded data of the usual size."""

import math
from typing import Any

import numpy as np

from catgen.dtypes import DType
from catgen.ir.case import Case
from catgen.ir.domains import TYPICAL, acc_factors, input_range, kept_positive
from catgen.ir.graph import Graph
from catgen.ir.program import Program
from catgen.ir.signature import Signature
from catgen.ir.tensors import Role

_CHUNK = 1 << 16  # elements drawn at a time, so that no array is held twice
_LARGE = 40  # times the typical size: past where exp overflows float32, and where int8 saturates


def usual_ranges(program: Program, case: Case) -> tuple[float, dict[str, tuple[float, float]]]:
    """The standard deviation of `acc`, before any boost, and the range of each input."""
    graph, ranges = program.graph, {}
    spread = TYPICAL
    if program.product:
        spread = math.sqrt(case.shape[2]) * _operand_size(program, case) ** 2 / 3 / (_LARGE if case.large else 1)
    for tensor in graph.inputs:
        low, high = input_range(graph, tensor.name, spread)
        if case.negative and (low > 0 or not tensor.shape) and tensor.name not in kept_positive(graph):
            low, high = -high, -max(low, high / 4)
        ranges[tensor.name] = low, high
    return spread, ranges


def _operand_size(program: Program, case: Case) -> float:
    # Uniform in [-size, size] has a variance of size**2 / 3, so acc's spread is sqrt(k) * size**2 / 3.
    size = math.sqrt(3 * (_LARGE if case.large else 1) * _wanted_spread(program.graph) / math.sqrt(case.shape[2]))
    return min(max(size, 2), 128) if not program.operands[0].dtype.is_float else size


def make_arrays(program: Program, case: Case) -> dict[str, Any]:
    """Seeded arguments, scaled so that `acc` has the spread at which the epilogue bends, whatever K is."""
    random = np.random.default_rng([*case.shape, case.large])
    m, sizes = case.shape[0], Signature(program).sizes(case.shape, case.count)
    _, ranges = usual_ranges(program, case)
    arrays = {}
    for operand in program.operands:
        size = _operand_size(program, case)
        arrays[operand.name] = _uniform(random, operand.array_shape(sizes), -size, size, operand.dtype)
    for tensor in program.graph.inputs:
        array = _uniform(random, tensor.array_shape(sizes), *ranges[tensor.name], tensor.dtype)
        arrays[tensor.name] = array.item() if tensor.is_number else array
    if program.groups:
        # Uneven groups, of which the second is empty.
        ends = np.sort(random.integers(0, m + 1, case.count - 2))
        ends = np.array([ends[0], *ends, m])
        arrays[program.groups.name] = ends if program.groups.role is Role.GROUP_ENDS else np.diff(ends, prepend=0)
    return arrays


def _wanted_spread(graph: Graph) -> float:
    if not graph.acc or graph.acc.dtype.is_float:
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
