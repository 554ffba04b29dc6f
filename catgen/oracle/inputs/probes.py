"""Lays the points that the search has found out as the arrays of a few small launches."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from catgen.base.integers import cut
from catgen.ir.axes import Axis, K, M, N
from catgen.ir.program import Program
from catgen.ir.signature import Signature
from catgen.ir.tensors import Tensor
from catgen.oracle.bounds import Array
from catgen.oracle.inputs.products import Products
from catgen.oracle.inputs.steering import Points, Space
from catgen.oracle.inputs.usual import as_groups

_MOST_SCALAR_SETS = 48
_MOST_POINTS = 768  # in a launch, whose size can grow with their square
_MOST_ELEMENTS = 1 << 18  # in the rows that share their scalars
LEAST_WIDTH = 3

Describe = Callable[[Tensor, Sequence[int]], str]  # what the kernel was given at an element of an output


class Probe(NamedTuple):
    shape: tuple[int, ...]
    arrays: dict[str, Any]
    describe: Describe
    points: Points | None = None  # if each element follows from one of these alone


def place_in(output: Tensor, place: Sequence[int], axis: Axis) -> int:
    """For a reduction, that of the first of its terms."""
    return dict(zip(output.shape, place[-len(output.shape) :], strict=True)).get(axis, 0)


def make_probes(program: Program, space: Space, points: Points) -> Iterator[Probe]:
    """A point fills a row, so that a row's sum or maximum shows that point alone. For columns it fills a column."""
    if space.has_rows:
        width = Signature(program).nearest((1, LEAST_WIDTH))[1]
        for some in _launches(program, points, space.per_launch):
            yield _row_probe(program, space, some[: max(_MOST_ELEMENTS // width, 1)], width)
        return
    reduced = {output.shape[0] for output in program.graph.unreduced.outputs if output.reduction}
    for along in sorted(reduced, key=str) or [M]:
        across = np.array([leaf.tensor.shape == (N if along == M else M,) for leaf in space.leaves])
        for some in _launches(program, points, space.scalars | (across & bool(reduced))):
            for span in cut(len(some), _MOST_POINTS):
                yield _probe(program, space, some[span], along, across)


def _launches(program: Program, points: Points, fixed: Array) -> Iterator[Points]:
    needs_long_k = np.zeros(len(points), bool)
    if program.product:
        needs_long_k = np.abs(points[:, 0]) > Products(program.factors).largest(64)
    launches: dict[tuple[bytes, bool], list[int]] = {}
    for number, point in enumerate(points):
        launches.setdefault((point[fixed].tobytes(), needs_long_k[number]), []).append(number)
    return (points[numbers] for numbers in list(launches.values())[:_MOST_SCALAR_SETS])


def launch_of(program: Program, m: int, n: int, values: Mapping[str, Any]) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The shape and the arrays of one batch or group, from values that broadcast to them.

    Where a format needs a larger shape, the rows and columns begin again, and K is filled with zeros.
    """
    signature, least = Signature(program), (m, n, np.shape(values["a"])[-1]) if program.product else (m, n)
    shape = signature.nearest(least)
    sizes, arrays = signature.sizes(shape), {}
    given = {**sizes, **{axis.name: extent for axis, extent in zip(program.axes, least, strict=True)}}
    values = {**values, **Products(program.factors).scales()} if program.product else values
    for tensor in (*program.operands, *program.scales, *program.graph.inputs):
        array = np.broadcast_to(values[tensor.name], tensor.array_shape(given))
        for at, axis in enumerate(tensor.axes):
            if missing := axis.extent(sizes) - array.shape[at]:
                widths = [(0, missing if other == at else 0) for other in range(array.ndim)]
                array = np.pad(array, widths) if axis == K else np.pad(array, widths, "wrap")
        array = array.astype(tensor.dtype.numpy, order="C")
        arrays[tensor.name] = array.item() if tensor.is_number else array
    if program.groups:
        arrays[program.groups.name] = as_groups(program.groups, [shape[0]])
    return shape, arrays


def _probe(program: Program, space: Space, points: Points, along: Axis, across: Array) -> Probe:
    # Every line meets every crossing line, so each is needed only once.
    lines, crossing = (points[np.unique(points * keep, axis=0, return_index=True)[1]] for keep in (~across, across))
    crossing = np.resize(crossing, (max(len(crossing), LEAST_WIDTH), crossing.shape[1]))
    m, n = (len(lines), len(crossing)) if along == M else (len(crossing), len(lines))
    values = {}
    for at, leaf in enumerate(space.leaves):
        line = (crossing if across[at] else lines)[:, at]
        is_upright = leaf.tensor.is_matrix and along == M
        values[leaf.tensor.name] = line[0] if space.scalars[at] else line[:, None] if is_upright else line
    if program.product:
        digits, weights = Products(program.factors).factors(lines[:, 0], in_a=along == M)
        values["a"], values["b"] = (digits, weights[:, None]) if along == M else (weights, digits.T)

    def describe(output: Tensor, place: Sequence[int]) -> str:
        line, crossed = (place_in(output, place, axis) for axis in ((M, N) if along == M else (N, M)))
        point = np.where(across, crossing[crossed % len(crossing)], lines[line % len(lines)])
        return ", ".join(f"{leaf.tensor.name} = {value:.10g}" for leaf, value in zip(space.leaves, point, strict=True))

    return Probe(*launch_of(program, m, n, values), describe, points)


def _row_probe(program: Program, space: Space, points: Points, width: int) -> Probe:
    values = {}
    for tensor in program.graph.inputs:
        rows = space.rows(points, tensor, tensor.axes[-1].extent({"n": width}) if tensor.columns else 1)
        rows = rows if tensor.columns else rows[:, 0]
        values[tensor.name] = rows if M in tensor.shape else rows[0]
    if program.graph.acc:
        both = space.rows(points, program.graph.acc, 2).T
        (own, own_weights), (rest, rest_weights) = map(Products(program.factors).factors, both)
        is_own = np.arange(width) == 0
        values["a"] = np.hstack([own, rest])
        values["b"] = np.vstack([np.outer(own_weights, is_own), np.outer(rest_weights, ~is_own)])

    def describe(output: Tensor, place: Sequence[int]) -> str:
        point = points[place_in(output, place, M) % len(points)]
        return ", ".join(
            f"{leaf.tensor.name} = " + " and then ".join(f"{value:.10g}" for value in point[space.twins[at]])
            for at, leaf in enumerate(space.leaves[: space.tensors])
        )

    return Probe(*launch_of(program, len(points), width, values), describe)
