"""The matmul, the epilogue and the reductions over whole arrays."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from catgen.dtypes import INT32
from catgen.graph.ir import Graph, Node, Tensor, is_exact, ordered, use_counts
from catgen.reference.formulas import EPSILON, FORMULAS, Array, Bounded, as_float32

_BLOCK = 1 << 14  # elements of the epilogue at a time, so that its temporaries stay in the cache
_HF32_EPSILON = 2.0**-11


def expected_outputs(graph: Graph, arrays: Mapping[str, Any], hf32: bool = False) -> dict[str, Bounded]:
    """Each output before it is rounded to its type, from arrays as a kernel takes them."""
    a, b = arrays["a"], arrays["b"]
    m, n = a.shape[-2], b.shape[-1]
    segments = list(_segments(arrays))
    outputs = {}
    for output in graph.outputs:
        shape = output.array_shape(m, n, len(segments))
        outputs[output.name] = Bounded(np.full(shape, -np.inf if output.reduction == "max" else 0.0), np.zeros(shape))

    exact = [is_exact(output, result) for output, result in zip(graph.outputs, graph.results, strict=True)]
    with np.errstate(all="ignore"):
        for index, (first, last) in enumerate(segments):
            right = _indexed(b, index, b.ndim == 3).astype(np.float64)
            left = _indexed(a, index, a.ndim == 3)[first:last].astype(np.float64)
            product = _Product(left, right, graph.acc.dtype == INT32, hf32)
            for start in range(first, last, height := max(_BLOCK // n, 1)):
                rows = slice(start, min(start + height, last))
                leaves = {tensor: _part(tensor, arrays[tensor.name], index, rows) for tensor in graph.inputs}
                leaves[graph.acc] = product.rows(slice(rows.start - first, rows.stop - first))
                for mode in set(exact):
                    chosen = [number for number, is_whole in enumerate(exact) if is_whole == mode]
                    results = _evaluate([graph.results[number] for number in chosen], leaves, mode)
                    for number, result in zip(chosen, results, strict=True):
                        output = graph.outputs[number]
                        total = Bounded(*(_indexed(part, index, output.indexed) for part in outputs[output.name]))
                        _store(output, result, total, rows, m, n)
    return outputs


def _segments(arrays: Mapping[str, Any]) -> Iterator[tuple[int, int]]:
    """The first row and the end of each batch or group."""
    a, b = arrays["a"], arrays["b"]
    if "group_sizes" in arrays:
        ends = np.cumsum(arrays["group_sizes"]).tolist()
        return zip([0, *ends], ends, strict=False)
    return iter([(0, a.shape[-2])] * max(math.prod(a.shape[:-2]), math.prod(b.shape[:-2])))


def _indexed(array: Array, index: int, has_axis: bool) -> Array:
    return array[index] if has_axis else array


class _Product:
    """A x B, with the error of adding K products in float32 in any order.

    Worst-case bounds grow with K squared, and would hide real faults. For operands of random sign the roundings
    add up like a random walk, and this bound is about eight of its standard deviations.
    """

    def __init__(self, a: Array, b: Array, exact: bool, hf32: bool) -> None:
        self.value, k = a @ b, len(b)
        self.relative = 0.0 if exact else 4 * EPSILON * math.sqrt(k)
        scale = 0.0 if exact else 4 * EPSILON + hf32 * 5 * _HF32_EPSILON / math.sqrt(k)
        self.row_norms = scale * np.sqrt(np.einsum("ij,ij->i", a, a))
        self.column_norms = np.sqrt(np.einsum("ij,ij->j", b, b))

    def rows(self, rows: slice) -> Bounded:
        value = self.value[rows]
        return Bounded(value, np.outer(self.row_norms[rows], self.column_norms) + self.relative * np.abs(value))


def _part(tensor: Tensor, array: Any, index: int, rows: slice) -> Bounded:
    array = _indexed(array, index, tensor.indexed)
    if tensor.shape in ("mn", "m"):
        array = array[rows] if tensor.shape == "mn" else array[rows, None]
    return Bounded(np.asarray(np.float32(array) if tensor.shape == "scalar" else array, np.float64), 0.0)


def _evaluate(roots: Sequence[Node], leaves: Mapping[Tensor, Bounded], exact: bool) -> list[Bounded]:
    values: dict[Node, Bounded] = {}
    uses = use_counts(roots)
    for node in ordered(roots):
        if node.op == "const":
            value = as_float32(np.float64(node.attr))
        elif node.op == "load":
            value = as_float32(*leaves[node.attr]) if node.dtype == INT32 else leaves[node.attr]
        else:
            value = FORMULAS[node.op](*(values[arg] for arg in node.args), *[node.attr] * (node.attr is not None))
        values[node] = Bounded(value.value, 0.0) if exact else value
        for arg in node.args:
            uses[arg] -= 1
            if not uses[arg]:
                del values[arg]
    return [values[root] for root in roots]


def _store(output: Tensor, result: Bounded, total: Bounded, rows: slice, m: int, n: int) -> None:
    value, error = (np.broadcast_to(part, (rows.stop - rows.start, n)) for part in result)
    if not output.reduction:
        total.value[rows], total.error[rows] = value, error
        return
    axis, terms, target = (1, n, rows) if output.shape == "m" else (0, m, slice(None))
    if output.reduction == "max":
        total.value[target] = np.maximum(total.value[target], value.max(axis))
        total.error[target] = np.maximum(total.error[target], error.max(axis))
    else:
        total.value[target] += value.sum(axis)
        total.error[target] += error.sum(axis) + (4 + math.sqrt(terms)) * EPSILON * np.abs(value).sum(axis)
