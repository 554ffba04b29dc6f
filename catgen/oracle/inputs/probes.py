"""Lays the points that the search has found out as the arrays of a few small launches."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from catgen.ir.axes import Axis, M, N
from catgen.ir.program import Program
from catgen.ir.signature import Signature
from catgen.ir.tensors import ACC, Tensor
from catgen.oracle.inputs.products import factors, largest_product
from catgen.oracle.inputs.steering import Points, Space

_MOST_SCALAR_SETS = 48
_MOST_POINTS = 768  # in a launch, whose size can grow with their square
_LEAST_WIDTH = 3


class Probe(NamedTuple):
    shape: tuple[int, ...]
    arrays: dict[str, Any]
    points: Points  # each is at some element
    inputs: tuple[Tensor, ...]

    def values_at(self, output: Tensor, place: Sequence[int]) -> str:
        """The leaves at an element of an output. For a reduction, at the first of its terms."""
        at = {M: 0, N: 0} | dict(zip(output.shape, place[-len(output.shape) :], strict=True))
        a, b = (self.arrays[name].reshape(self.arrays[name].shape[-2:]).astype(float) for name in "ab")
        values = {ACC: a[at[M]] @ b[:, at[N]]}
        for tensor in self.inputs:
            index = (*([0] if tensor.stack else []), *(at[axis] for axis in tensor.shape))
            values[tensor.name] = np.asarray(self.arrays[tensor.name])[index]
        return ", ".join(f"{name} = {float(value):.10g}" for name, value in values.items())


def make_probes(program: Program, space: Space, points: Points) -> Iterator[Probe]:
    """A point fills a row, so that a row's sum or maximum shows that point alone. For columns it fills a column."""
    reduced = {output.shape[0] for output in program.graph.unreduced.outputs if output.reduction}
    short_sum = largest_product(program.operands[0].dtype, 64)  # larger ones have a launch, and a long K, of their own
    for along in sorted(reduced, key=str) or [M]:
        across = np.array([leaf.tensor.shape == (N if along == M else M,) for leaf in space.leaves])
        fixed = space.scalars | (across & bool(reduced))
        launches: dict[tuple[bytes, bool], list[int]] = {}
        for number, point in enumerate(points):
            launches.setdefault((point[fixed].tobytes(), abs(point[0]) > short_sum), []).append(number)
        for numbers in list(launches.values())[:_MOST_SCALAR_SETS]:
            for first in range(0, len(numbers), _MOST_POINTS):
                yield _probe(program, space, points[numbers[first : first + _MOST_POINTS]], along, across)


def _probe(program: Program, space: Space, points: Points, along: Axis, across: Any) -> Probe:
    # Every line meets every crossing line, so each is needed only once.
    lines, crossing = (points[np.unique(points * keep, axis=0, return_index=True)[1]] for keep in (~across, across))
    crossing = np.resize(crossing, (max(len(crossing), _LEAST_WIDTH), crossing.shape[1]))
    operand = program.operands[0].dtype
    digits, weights = factors(lines[:, 0], operand)
    m, n = (len(lines), len(crossing)) if along == M else (len(crossing), len(lines))
    shapes = Signature(program).given_shapes((m, n, len(weights)))
    a, b = (digits, weights[:, None]) if along == M else (weights, digits.T)
    arrays: dict[str, Any] = {
        name: np.broadcast_to(array, shapes[name]).astype(operand.numpy, order="C")
        for name, array in (("a", a), ("b", b))
    }
    for at, leaf in enumerate(space.leaves[1:], 1):
        tensor, values = leaf.tensor, (crossing if across[at] else lines)[:, at]
        if tensor.is_number:
            arrays[tensor.name] = values[:1].astype(tensor.dtype.numpy).item()
        else:
            values = values[:, None] if tensor.is_matrix and along == M else values
            arrays[tensor.name] = np.broadcast_to(values, shapes[tensor.name]).astype(tensor.dtype.numpy, order="C")
    if program.groups:
        arrays[program.groups.name] = np.array([m])
    return Probe((m, n, len(weights)), arrays, points, program.graph.inputs)
