"""Lays the points that the search has found out as the arrays of a few small launches."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from catgen.dtypes import DTYPES
from catgen.graph.ir import ACC, Tensor
from catgen.spec import Spec
from catgen.verification.products import factors, largest_product
from catgen.verification.steering import Points, Space

_MOST_SCALAR_SETS = 48
_MOST_POINTS = 768  # in a launch, whose size can grow with their square
_LEAST_WIDTH = 3


class Probe(NamedTuple):
    shape: tuple[int, int, int]
    arrays: dict[str, Any]
    points: Points  # each is at some element
    inputs: tuple[Tensor, ...]

    def values_at(self, output: Tensor, place: Sequence[int]) -> str:
        """The leaves at an element of an output. For a reduction, at the first of its terms."""
        at = {"m": 0, "n": 0} | dict(zip(output.shape, place[output.indexed :], strict=True))
        a, b = (self.arrays[name].reshape(self.arrays[name].shape[-2:]).astype(float) for name in "ab")
        values = {ACC: a[at["m"]] @ b[:, at["n"]]}
        for tensor in self.inputs:
            index = (*[0] * tensor.indexed, *(at[axis] for axis in tensor.shape if tensor.shape != "scalar"))
            values[tensor.name] = np.asarray(self.arrays[tensor.name])[index]
        return ", ".join(f"{name} = {float(value):.10g}" for name, value in values.items())


def make_probes(spec: Spec, space: Space, points: Points) -> Iterator[Probe]:
    """A point fills a row, so that a row's sum or maximum shows that point alone. For columns it fills a column."""
    reduced = {output.shape for output in spec.graph.outputs if output.reduction}
    shapes = np.array([leaf.tensor.shape for leaf in space.leaves])
    short_sum = largest_product(DTYPES[spec.a.dtype], 64)  # larger ones have a launch, and a long K, of their own
    for along in sorted(reduced) or ["m"]:
        across = shapes == ("n" if along == "m" else "m")
        fixed = space.scalars | (across & bool(reduced))
        launches: dict[tuple[bytes, bool], list[int]] = {}
        for number, point in enumerate(points):
            launches.setdefault((point[fixed].tobytes(), abs(point[0]) > short_sum), []).append(number)
        for numbers in list(launches.values())[:_MOST_SCALAR_SETS]:
            for first in range(0, len(numbers), _MOST_POINTS):
                yield _probe(spec, space, points[numbers[first : first + _MOST_POINTS]], along, across)


def _probe(spec: Spec, space: Space, points: Points, along: str, across: Any) -> Probe:
    # Every line meets every crossing line, so each is needed only once.
    lines, crossing = (points[np.unique(points * keep, axis=0, return_index=True)[1]] for keep in (~across, across))
    crossing = np.resize(crossing, (max(len(crossing), _LEAST_WIDTH), crossing.shape[1]))
    operand = DTYPES[spec.a.dtype]
    digits, weights = factors(lines[:, 0], operand)
    m, n = (len(lines), len(crossing)) if along == "m" else (len(crossing), len(lines))
    shapes = spec.array_shapes(m, n, len(weights))
    a, b = (digits, weights[:, None]) if along == "m" else (weights, digits.T)
    arrays: dict[str, Any] = {
        name: np.broadcast_to(array, shapes[name]).astype(operand.numpy, order="C")
        for name, array in (("a", a), ("b", b))
    }
    for at, leaf in enumerate(space.leaves[1:], 1):
        tensor, values = leaf.tensor, (crossing if across[at] else lines)[:, at]
        if tensor.shape == "scalar":
            arrays[tensor.name] = values[:1].astype(tensor.dtype.numpy).item()
        else:
            values = values[:, None] if tensor.shape == "mn" and along == "m" else values
            arrays[tensor.name] = np.broadcast_to(values, shapes[tensor.name]).astype(tensor.dtype.numpy, order="C")
    if "group_sizes" in shapes:
        arrays["group_sizes"] = np.array([m])
    return Probe((m, n, len(weights)), arrays, points, spec.graph.inputs)
