"""Seeded data of the usual size."""

import math
from typing import Any

import numpy as np

from catgen.dtypes import DType
from catgen.ir.axes import N
from catgen.ir.case import Case
from catgen.ir.domains import TYPICAL, input_range, kept_positive, positions, scales, spread_without_matmul
from catgen.ir.graph import Graph
from catgen.ir.ops import OPS
from catgen.ir.program import Program
from catgen.ir.signature import Signature
from catgen.ir.tensors import Role, Tensor
from catgen.oracle.product import cut

_CHUNK = 1 << 16  # elements drawn at a time, so that no array is held twice
_LARGE = 40  # times the typical size: past where exp overflows float32, and where int8 saturates


def reduces_rows(graph: Graph) -> bool:
    return any(OPS[node.op].reduces == N for node in graph.nodes)


def usual_ranges(program: Program, case: Case) -> tuple[float, dict[str, tuple[float, float]]]:
    """The standard deviation of `acc`, before any boost, and the range of each input."""
    graph, ranges, boost = program.graph, {}, _LARGE if case.large else 1
    sizes, signed = Signature(program).sizes(case.shape, case.count), kept_positive(graph) | set(positions(graph))
    if program.product:
        spread = math.sqrt(case.shape[2]) * _operand_size(program, case) ** 2 / 3 / boost
    else:
        spread = spread_without_matmul(graph) / boost
    for tensor in graph.inputs:
        low, high = input_range(graph, tensor.name, spread, sizes)
        if case.negative and (low > 0 or not tensor.shape) and tensor.name not in signed:
            low, high = -high, -max(low, high / 4)
        if not program.product and tensor.is_matrix and tensor.dtype.is_float:
            low, high = low * boost, high * boost
        ranges[tensor.name] = low, high
    return spread, ranges


def _operand_size(program: Program, case: Case) -> float:
    # Uniform in [-size, size] has a variance of size**2 / 3, so acc's spread is sqrt(k) * size**2 / 3.
    size = math.sqrt(3 * (_LARGE if case.large else 1) * _wanted_spread(program.graph) / math.sqrt(case.shape[2]))
    return min(max(size, 2), 128) if not program.operands[0].dtype.is_float else size


def make_arrays(program: Program, case: Case) -> dict[str, Any]:
    """Seeded arguments, scaled so that `acc` has the spread at which the epilogue bends, whatever K is."""
    random = np.random.default_rng([*case.shape, case.large, case.seed])
    sizes, (_, ranges) = Signature(program).sizes(case.shape, case.count), usual_ranges(program, case)
    arrays = {}
    for operand in program.operands:
        size = _operand_size(program, case)
        arrays[operand.name] = _uniform(random, operand.array_shape(sizes), -size, size, operand.dtype)
    for tensor in program.graph.inputs:
        array = _uniform(random, tensor.array_shape(sizes), *ranges[tensor.name], tensor.dtype)
        if tensor.is_matrix and reduces_rows(program.graph):
            _tell_rows_apart(random, array.reshape(-1, array.shape[-1]), *ranges[tensor.name])
        arrays[tensor.name] = array.item() if tensor.is_number else array
    if program.groups:
        # Uneven groups, of which the second is empty.
        end = case.shape[0] * 2 // 3 if case.stops_short else case.shape[0]
        ends = [*np.sort(random.integers(0, end + 1, case.count - 1)).tolist(), end]
        if case.count > 2:
            ends[1] = ends[0]
        arrays[program.groups.name] = as_groups(program.groups, ends)
    return arrays


def as_groups(groups: Tensor, ends: list[int]) -> Any:
    return np.array(ends) if groups.role is Role.GROUP_ENDS else np.diff(ends, prepend=0)


def _tell_rows_apart(random: np.random.Generator, matrix: Any, low: float, high: float) -> None:
    """Long rows from one range have all but the same statistics. So each gets its own, and two lone extremes."""
    centre, radius, width = (low + high) / 2, (high - low) / 2, matrix.shape[1]
    for rows in cut(len(matrix), max(_CHUNK // width, 1)):
        count = rows.stop - rows.start
        scale, shift, peak = random.uniform([0.25, -0.15, 0.76], [0.6, 0.15, 1], (count, 3)).astype(np.float32).T
        part = (matrix[rows].astype(np.float32) - centre) * scale[:, None] + (centre + radius * shift[:, None])
        for sign in (-1, 1) if width > 2 else ():
            columns = random.integers(0, width, count)
            columns[(np.arange(rows.start, rows.stop) + sign) % 8 == 1] = width - 1
            part[np.arange(count), columns] = centre + sign * radius * peak
        matrix[rows] = part


def _wanted_spread(graph: Graph) -> float:
    if not graph.acc or graph.acc.dtype.is_float:
        return TYPICAL
    # int8 operands use their whole range, unless that would overflow an output and no scale brings it back.
    factors, gain = scales(graph)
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
