"""Cuts a launch into blocks, and reads the graph's leaves in each."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from catgen.base.integers import cut
from catgen.ir.axes import Axis, M, N, Sizes
from catgen.ir.graph import Graph
from catgen.ir.ops import OPS
from catgen.ir.program import Program
from catgen.ir.tensors import Role, Tensor
from catgen.oracle.bounds import Array, Bounded
from catgen.oracle.operands import operand_values
from catgen.oracle.product import BLOCK, product_blocks

Index = tuple[int | slice, ...]
Arrays = Mapping[str, Any]  # as a kernel takes them


class Place(NamedTuple):
    sizes: Sizes
    rows: slice
    columns: slice  # of N
    number: int = 0  # of the batch or group

    def span(self, axis: Axis) -> slice:
        return self.rows if axis == M else slice(self.columns.start // axis.divisor, self.columns.stop // axis.divisor)

    def along(self, axis: Axis) -> Array:
        span = self.span(axis)
        return np.arange(span.start, span.stop)

    def index_of(self, tensor: Tensor) -> Index:
        return (*([self.number] if tensor.stack else []), *map(self.span, tensor.shape))


class Block(NamedTuple):
    place: Place
    leaves: dict[Tensor, Bounded]
    row_index: Array
    values: tuple[Array, ...] = ()  # attention's v and |v|, with a row for each column


def launch_sizes(program: Program, arrays: Arrays) -> Sizes:
    sizes: dict[str, int] = {}
    for tensor in (*program.operands, *program.graph.inputs):
        for axis, extent in zip(tensor.axes, np.shape(arrays[tensor.name]), strict=True):
            if not axis.fixed:
                sizes.setdefault(axis.name, extent * axis.divisor)
    return sizes


def group_ends(program: Program, arrays: Arrays) -> list[int] | None:
    if not program.groups:
        return None
    given = np.asarray(arrays[program.groups.name])
    ends: list[int] = (np.cumsum(given) if program.groups.role is Role.GROUP_SIZES else given).tolist()
    return ends


def blocks(program: Program, arrays: Arrays, size: int = BLOCK) -> Iterator[Block]:
    """Of about `size` elements, or of one row if the graph needs whole rows and that is more."""
    graph, sizes = program.graph, launch_sizes(program, arrays)
    m, n, whole_rows = M.extent(sizes), N.extent(sizes), _needs_whole_rows(graph)
    ends = group_ends(program, arrays)
    count = program.stack.extent(sizes) if program.stack else 1
    for number, (first, last) in enumerate([(0, m)] * count if ends is None else zip([0, *ends], ends, strict=False)):
        parts: Iterator[tuple[slice, slice, Bounded | None]]
        if program.product:
            (a, b), product = program.factors, program.product
            values = operand_values(a, b, arrays, number, slice(first, last))
            parts = product_blocks(values, not product.dtype.is_float, product.attr, size, whole_rows)
        else:
            across = list(cut(n, n if whole_rows else size))
            parts = ((rows, columns, None) for rows in cut(m, math.ceil(size / n)) for columns in across)
        for rows, columns, acc in parts:
            place = Place(sizes, slice(first + rows.start, first + rows.stop), columns, number)
            leaves = {tensor: _leaf(tensor, arrays[tensor.name], place) for tensor in graph.inputs}
            yield Block(place, leaves | ({graph.acc: acc} if graph.acc and acc else {}), place.along(M)[:, None] * 1.0)


def _needs_whole_rows(graph: Graph) -> bool:
    return any(OPS[node.op].reduces == N or OPS[node.op].moves_columns for node in graph.nodes)


def as_launched(tensor: Tensor, scalar: Any) -> Array:
    return np.float64(np.float32(scalar) if tensor.dtype.is_float else scalar)


def _leaf(tensor: Tensor, array: Any, place: Place) -> Bounded:
    if tensor.is_number:
        return Bounded(as_launched(tensor, array), 0.0)
    index: Any = place.index_of(tensor)
    if tensor.wraps:
        index = (*index[:-2], place.along(M) % array.shape[-2], index[-1])
    if tensor.period and tensor.columns:
        value = array[index[:-1]][..., place.along(tensor.columns) // tensor.hold % tensor.period].astype(np.float64)
    else:
        value = array[index].astype(np.float64)
    return Bounded(value[:, None] if tensor.shape == (M,) else value, 0.0)
