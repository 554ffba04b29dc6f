"""The epilogue and the reductions, a block at a time, so that no whole output is ever held in float64."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from catgen.ir.axes import M, Sizes
from catgen.ir.graph import Graph, Node, ordered
from catgen.ir.program import Program
from catgen.ir.tensors import Tensor
from catgen.oracle.bounds import Bounded
from catgen.oracle.product import product_blocks
from catgen.oracle.terms import Term, Terms

Index = tuple[int | slice, ...]


def expected_blocks(program: Program, arrays: Mapping[str, Any]) -> Iterator[tuple[Tensor, Index, Bounded]]:
    """Blocks that cover each output, before it is rounded to its type, from arrays as a kernel takes them."""
    graph = program.graph.unreduced
    assert program.product and graph.acc
    a, b, hf32 = arrays["a"], arrays["b"], program.product.attr
    m, n = a.shape[-2], b.shape[-1]
    segments = _segments(arrays)
    sizes = {"m": m, "n": n} | ({program.stack.name: len(segments)} if program.stack else {})
    totals = {output: _start(output, sizes) for output in graph.outputs if output.reduction}
    formulas = _Formulas(dict(zip(graph.outputs, Terms(graph).results, strict=True)), sizes)

    for number, (first, last) in enumerate(segments):
        left, right = (operand[number] if operand.ndim == 3 else operand for operand in (a, b))
        for part, columns, acc in product_blocks(left[first:last], right, hf32):
            rows = slice(first + part.start, first + part.stop)
            leaves = {item: _leaf(item, arrays[item.name], number, rows, columns) for item in graph.inputs}
            for output, block in formulas.run(leaves | {graph.acc: acc}).items():
                index = _index(output, number, rows, columns)
                whole = Bounded(*(np.broadcast_to(array, acc.value.shape) for array in block))
                if output.reduction:
                    _reduce(output, whole, totals[output], index)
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
    return (*([number] if tensor.stack else []), *(rows if axis == M else columns for axis in tensor.shape))


def _leaf(tensor: Tensor, array: Any, number: int, rows: slice, columns: slice) -> Bounded:
    if tensor.is_number:
        return Bounded(np.float64(np.float32(array) if tensor.dtype.is_float else array), 0.0)
    value = array[_index(tensor, number, rows, columns)].astype(np.float64)
    return Bounded(value[:, None] if tensor.shape == (M,) else value, 0.0)


class NodeValues:
    """Every node's value, from those of the leaves. Integers are exact."""

    def __init__(self, graph: Graph) -> None:
        terms = Terms(graph)
        self._formulas = _Formulas(terms.real | terms.whole, {})

    def __call__(self, leaves: Mapping[Tensor, Bounded]) -> dict[Node, Bounded]:
        return self._formulas.run(leaves)


class _Formulas:
    def __init__(self, roots: Mapping[Any, Term], extents: Mapping[str, int]) -> None:
        self.roots, self.extents = roots, extents
        self.terms = ordered(list(roots.values()))
        kept = set(roots.values())
        self.last_reader = {arg: term for term in self.terms for arg in term.args if arg not in kept}

    @np.errstate(all="ignore")
    def run(self, leaves: Mapping[Tensor, Bounded]) -> dict[Any, Bounded]:
        values: dict[Term, Bounded] = {}
        for term in self.terms:
            if term.formula:
                values[term] = term.formula(*(values[arg] for arg in term.args), *term.settings)
            elif term.name == "load":
                values[term] = leaves[term.settings[0]]
            else:
                number = term.settings[0] if term.name == "const" else self.extents[term.settings[0]]
                values[term] = Bounded(np.float64(number), 0.0)
            for arg in term.args:
                if self.last_reader.get(arg) is term:
                    values.pop(arg, None)
        return {output: values[root] for output, root in self.roots.items()}


def _start(output: Tensor, sizes: Sizes) -> Bounded:
    shape = output.array_shape(sizes)
    return Bounded(np.full(shape, -np.inf if output.reduction == "max" else 0.0), np.zeros(shape))


@np.errstate(all="ignore")
def _reduce(output: Tensor, block: Bounded, total: Bounded, index: Index) -> None:
    combine = np.maximum if output.reduction == "max" else np.add
    for so_far, part in zip(total, block, strict=True):
        so_far[index] = combine(so_far[index], combine.reduce(part, int(output.shape == (M,))))
