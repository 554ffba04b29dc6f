"""Seeded data of the usual size."""

import math
from typing import Any

import numpy as np

from catgen.base.integers import cut
from catgen.ir.axes import N
from catgen.ir.case import Case
from catgen.ir.domains import TYPICAL, input_range, kept_positive, positions, scales, spread_without_matmul
from catgen.ir.graph import Graph
from catgen.ir.ops import OPS
from catgen.ir.program import Program
from catgen.ir.signature import Signature
from catgen.ir.tensors import Role, Tensor
from catgen.oracle.inputs.operands import draw_operand, operand_sizes, uniform
from catgen.oracle.operands import CHUNK

_LARGE = 40  # times the typical size: past where exp overflows float32, and where int8 saturates


def reduces_rows(graph: Graph) -> bool:
    return any(OPS[node.op].reduces == N for node in graph.nodes)


def usual_ranges(program: Program, case: Case) -> tuple[float, dict[str, tuple[float, float]]]:
    """The standard deviation of `acc`, before any boost, and the range of each input."""
    graph, ranges, boost = program.graph, {}, _LARGE if case.large else 1
    sizes, signed = Signature(program).sizes(case.shape, case.count), kept_positive(graph) | set(positions(graph))
    if program.product:
        spread = math.sqrt(case.shape[2]) * math.prod(_operand_sizes(program, case)) / 3 / boost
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


def _operand_sizes(program: Program, case: Case) -> tuple[float, float]:
    # Uniform in [-size, size] has a variance of size**2 / 3, so acc's spread is sqrt(k) * size**2 / 3.
    spread = (_LARGE if case.large else 1) * _wanted_spread(program.graph)
    return operand_sizes(program, 3 * spread / math.sqrt(case.shape[2]))


def make_arrays(program: Program, case: Case) -> dict[str, Any]:
    """Seeded arguments, scaled so that `acc` has the spread at which the epilogue bends, whatever K is."""
    random = np.random.default_rng([*case.shape, case.large, case.seed])
    sizes, (_, ranges) = Signature(program).sizes(case.shape, case.count), usual_ranges(program, case)
    arrays: dict[str, Any] = {}
    for operand, size in zip(program.factors, _operand_sizes(program, case) if program.product else (), strict=True):
        arrays |= draw_operand(random, operand, sizes, size, rough=case.negative)
    for tensor in program.graph.inputs:
        array = uniform(random, tensor.array_shape(sizes), *ranges[tensor.name], tensor.dtype)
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
    for rows in cut(len(matrix), max(CHUNK // width, 1)):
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
