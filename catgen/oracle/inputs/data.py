"""The arrays of a spec's cases, steered to where its epilogue can be judged."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from catgen.ir.case import Case
from catgen.ir.program import Program
from catgen.oracle.bounds import Array
from catgen.oracle.inputs.probes import Probe, make_probes
from catgen.oracle.inputs.products import acc_leaf, factors, largest_product
from catgen.oracle.inputs.steering import Leaf, Region, Search, Space, Tracer, choose_regions, pick_regions
from catgen.oracle.inputs.usual import make_arrays, usual_ranges

_CHUNK = 1 << 16


class SteeredData:
    def __init__(self, program: Program, small: Case) -> None:
        graph = program.graph.unreduced
        assert graph.acc
        self.program, self._operand = program, program.operands[0].dtype
        self.space = Space([acc_leaf(graph.acc, self._operand), *map(Leaf.of_input, graph.inputs)])
        self.tracer = Tracer(graph, self.space)
        search = Search(self.tracer, self._usual(small))
        self._points = search.points()
        self._anchors = self._points[np.argsort(search.cost(self._points))]

    def probes(self) -> Iterator[Probe]:
        return make_probes(self.program, self.space, self._points)

    def arrays(self, case: Case) -> dict[str, Any]:
        arrays = make_arrays(self.program, case)
        if case.large:
            return arrays
        usual, leaves = self._usual(case), self.space.leaves
        for at in np.flatnonzero(self.space.scalars):
            usual.centre[at], usual.radius[at] = arrays[leaves[at].tensor.name], 0
        # Half of K is left for the random part of `acc`.
        within_reach = np.abs(self._anchors[:, 0]) <= largest_product(self._operand, max(case.shape[2] // 2, 1))
        centres, radii = map(
            np.array, zip(*choose_regions(self.tracer, usual, self._anchors[within_reach]), strict=True)
        )
        random = np.random.default_rng(case.shape)
        for at in np.flatnonzero(((centres != usual.centre) | (radii != usual.radius)).any(0)):
            name = leaves[at].tensor.name
            if at == 0:
                self._shift_product(random, arrays, centres[:, 0], radii[:, 0] / usual.radius[0])
            elif self.space.scalars[at]:
                arrays[name] = centres[:1, at].astype(leaves[at].tensor.dtype.numpy).item()
            else:
                _redraw(random, arrays[name].reshape(-1), leaves[at], centres[:, at], radii[:, at])
        return arrays

    def _usual(self, case: Case) -> Region:
        spread, ranges = usual_ranges(self.program, case)
        low, high = np.array([(-math.sqrt(3) * spread, math.sqrt(3) * spread), *ranges.values()]).T
        return Region((low + high) / 2, (high - low) / 2)

    def _shift_product(
        self, random: np.random.Generator, arrays: dict[str, Any], centres: Array, scales: Array
    ) -> None:
        """Gives each row of `acc` a region: the first terms of its sum are the centre, and the rest are scaled."""
        a, b = arrays["a"], arrays["b"]
        digits, weights = factors(centres, self._operand)
        terms = min(len(weights), a.shape[-1])
        picks = pick_regions(random, len(centres), a.shape[:-1])
        for region, scale in enumerate(scales):
            if scale != 1:
                largest = self._operand.largest
                a[picks == region] = np.clip(a[picks == region] * np.float32(scale), -largest, largest)
        a[..., :terms], b[..., :terms, :] = digits[picks, :terms], weights[:terms, None]


def _redraw(random: np.random.Generator, array: Any, leaf: Leaf, centres: Array, radii: Array) -> None:
    for start in range(0, array.size, _CHUNK):
        part = array[start : start + _CHUNK]
        picks = pick_regions(random, len(centres), part.shape)
        part[:] = leaf.nearest(centres[picks] + radii[picks] * random.uniform(-1, 1, part.size))
