"""The epilogue and the reductions, a block at a time, so that no whole output is ever held in float64."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from catgen.dtypes import INT32
from catgen.graph.ir import Graph, Node, Tensor, is_exact, ordered
from catgen.reference.formulas import EPSILON, FORMULAS, Bounded, as_float32
from catgen.reference.product import product_blocks

Index = tuple[int | slice, ...]


def expected_blocks(
    graph: Graph, arrays: Mapping[str, Any], hf32: bool = False
) -> Iterator[tuple[Tensor, Index, Bounded]]:
    """Blocks that cover each output, before it is rounded to its type, from arrays as a kernel takes them."""
    a, b = arrays["a"], arrays["b"]
    m, n = a.shape[-2], b.shape[-1]
    segments = _segments(arrays)
    totals = {output: _start(output, m, n, len(segments)) for output in graph.outputs if output.reduction}
    results: dict[bool, dict[Tensor, Node]] = {}
    for output, result in zip(graph.outputs, graph.results, strict=True):
        results.setdefault(is_exact(output, result), {})[output] = result
    programs = [_Program(roots, exact) for exact, roots in results.items()]

    for number, (first, last) in enumerate(segments):
        left, right = (operand[number] if operand.ndim == 3 else operand for operand in (a, b))
        for part, columns, acc in product_blocks(left[first:last], right, hf32):
            rows = slice(first + part.start, first + part.stop)
            leaves = {item: _leaf(item, arrays[item.name], number, rows, columns) for item in graph.inputs}
            for program in programs:
                for output, block in program.run(leaves | {graph.acc: acc}).items():
                    index = _index(output, number, rows, columns)
                    whole = Bounded(*(np.broadcast_to(array, acc.value.shape) for array in block))
                    if output.reduction:
                        _reduce(output, whole, totals[output], index, n if output.shape == "m" else m)
                    else:
                        yield output, index, whole
    for output, total in totals.items():
        yield output, (slice(0, None),) * total.value.ndim, total


def _segments(arrays: Mapping[str, Any]) -> Sequence[tuple[int, int]]:
    """The first row and the end of each batch or group."""
    a, b = arrays["a"], arrays["b"]
    if "group_sizes" in arrays:
        ends = np.cumsum(arrays["group_sizes"]).tolist()
        return list(zip([0, *ends], ends, strict=False))
    return [(0, a.shape[-2])] * max(math.prod(a.shape[:-2]), math.prod(b.shape[:-2]))


def _index(tensor: Tensor, number: int, rows: slice, columns: slice) -> Index:
    return (*[number] * tensor.indexed, *({"m": rows, "n": columns}[axis] for axis in tensor.shape))


def _leaf(tensor: Tensor, array: Any, number: int, rows: slice, columns: slice) -> Bounded:
    if tensor.shape == "scalar":
        return Bounded(np.float64(np.float32(array)), 0.0)
    value = array[_index(tensor, number, rows, columns)].astype(np.float64)
    return Bounded(value[:, None] if tensor.shape == "m" else value, 0.0)


class _Program:
    """The nodes of some outputs. With `exact`, they are computed in int32, and so without error."""

    def __init__(self, roots: Mapping[Tensor, Node], exact: bool) -> None:
        self.roots, self.exact = roots, exact
        self.nodes = ordered(list(roots.values()))
        self.last_reader = {arg: node for node in self.nodes for arg in node.args if arg not in roots.values()}

    @np.errstate(all="ignore")
    def run(self, leaves: Mapping[Tensor, Bounded]) -> dict[Tensor, Bounded]:
        values: dict[Node, Bounded] = {}
        for node in self.nodes:
            if node.op == "const":
                value = as_float32(np.float64(node.attr))
            elif node.op == "load":
                value = as_float32(*leaves[node.attr]) if node.dtype == INT32 else leaves[node.attr]
            else:
                value = FORMULAS[node.op](*(values[arg] for arg in node.args), *[node.attr] * (node.attr is not None))
            values[node] = Bounded(value.value, 0.0) if self.exact else value
            for arg in node.args:
                if self.last_reader.get(arg) is node:
                    values.pop(arg, None)
        return {output: values[root] for output, root in self.roots.items()}


def _start(output: Tensor, m: int, n: int, count: int) -> Bounded:
    shape = output.array_shape(m, n, count)
    return Bounded(np.full(shape, -np.inf if output.reduction == "max" else 0.0), np.zeros(shape))


@np.errstate(all="ignore")
def _reduce(output: Tensor, block: Bounded, total: Bounded, index: Index, terms: int) -> None:
    (value, error), axis = block, int(output.shape == "m")
    if output.reduction == "max":
        total.value[index] = np.maximum(total.value[index], value.max(axis))
        total.error[index] = np.maximum(total.error[index], error.max(axis))
    else:
        total.value[index] += value.sum(axis)
        total.error[index] += error.sum(axis) + (4 + math.sqrt(terms)) * EPSILON * np.abs(value).sum(axis)
