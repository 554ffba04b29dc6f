"""The arrays of a spec's cases, steered to where its epilogue can be judged."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from catgen.base.integers import cut
from catgen.ir.axes import M, columns_of
from catgen.ir.case import Case
from catgen.ir.program import Program
from catgen.ir.signature import Signature
from catgen.ir.tensors import Tensor
from catgen.oracle.blocks import Arrays, blocks
from catgen.oracle.bounds import Array
from catgen.oracle.inputs.patterns import LINES, PATTERNS, pattern_factors, pattern_rows, patterned_inputs
from catgen.oracle.inputs.probes import LEAST_WIDTH, Probe, launch_of, make_probes, place_in
from catgen.oracle.inputs.products import Products
from catgen.oracle.inputs.steering import Leaf, Region, Search, Side, Space, Tracer, choose_regions, pick_regions
from catgen.oracle.inputs.usual import make_arrays, reduces_rows, usual_ranges
from catgen.oracle.operands import CHUNK

_WIDEST_POINT = 16
_LEAST_PATTERNS = 5  # in a launch, however long its rows
_MOST_TRACED = 1 << 22  # elements of all nodes together, in a block of a launch


class SteeredData:
    def __init__(self, program: Program, small: Case) -> None:
        graph = program.graph.unreduced
        self.program, self._signature, self._small = program, Signature(program), small
        product = [Products(program.factors).leaf(graph.acc)] if graph.acc else []
        self.space = Space([*product, *map(Leaf.of_input, graph.inputs)], has_rows=not graph.is_elementwise)
        self.tracer = Tracer(graph, self.space, self._point_width())
        search = Search(self.tracer, self._usual(small))
        self._points = search.points()
        self._anchors = self._points[np.argsort(search.cost(self._points))]

    def _point_width(self) -> int:
        """That of the probes if they are narrow. Otherwise just enough for every half to have two columns."""
        if not self.space.has_rows:
            return 1
        if (width := self._signature.nearest((1, LEAST_WIDTH))[1]) <= _WIDEST_POINT:
            return width
        return 2 * max(axis.divisor for node in self.program.graph.nodes if (axis := columns_of(node.shape)))

    def probes(self, widths: Sequence[int] = ()) -> Iterator[Probe]:
        """Patterns are run in short rows, and in rows of each of the `widths`."""
        yield from make_probes(self.program, self.space, self._points)
        if reduces_rows(self.program.graph):
            choices, small = patterned_inputs(self.program.graph), self._small.shape[1]
            yield from (self._patterns(small, inputs) for inputs in choices)
            others = {self._signature.nearest((1, 1))[1], *widths} - {small}
            yield from (self._patterns(width, choices[0]) for width in sorted(others))

    def untaken(self, sides: list[Side], arrays: Arrays, points: Array = None) -> list[Side]:
        """Those of `sides` that no compared element of a launch depends on."""
        if points is not None:
            trace = self.tracer(points)
            return [side for side in sides if not trace.takes(side).any()]
        by_columns = any(M not in output.shape for output in self.program.graph.outputs)
        for block in blocks(self.program, arrays, _MOST_TRACED // len(self.tracer.nodes)) if sides else ():
            if by_columns and len(block.place.along(M)) < M.extent(block.place.sizes):
                break  # what a column's maximum depends on cannot be told from some of its rows
            trace = self.tracer.of_block(block)
            if not (sides := [side for side in sides if not trace.takes(side).any()]):
                break
        return sides

    def arrays(self, case: Case) -> dict[str, Any]:
        arrays = make_arrays(self.program, case)
        if not case.large:
            self._steer(case, arrays)
            self._mix_in_patterns(case, arrays)
        return arrays

    def _steer(self, case: Case, arrays: dict[str, Any]) -> None:
        usual, leaves, anchors = self._usual(case), self.space.leaves, self._anchors
        for at in np.flatnonzero(self.space.scalars):
            usual.centre[at], usual.radius[at] = np.asarray(arrays[leaves[at].tensor.name]).item(), 0
        if self.program.product and not self.program.scales:
            reach = Products(self.program.factors).largest(_steered_terms(case.shape[2]))
            anchors = anchors[np.abs(anchors[:, self.space.twins[0]]).max(1) <= reach]
        centres, radii = map(np.array, zip(*choose_regions(self.tracer, usual, anchors), strict=True))
        random = np.random.default_rng([*case.shape, case.seed])
        for at in np.flatnonzero(((centres != usual.centre) | (radii != usual.radius)).any(0)[: self.space.tensors]):
            tensor = leaves[at].tensor
            if tensor == self.program.graph.acc:
                self._shift_product(random, arrays, centres[:, 0], radii[:, 0] / usual.radius[0])
            elif self.space.scalars[at]:
                scalar = centres[:1, at].astype(tensor.dtype.numpy)
                arrays[tensor.name] = scalar.item() if tensor.is_number else scalar
            else:
                _redraw(random, arrays[tensor.name].reshape(-1), leaves[at], centres[:, at], radii[:, at])

    def _usual(self, case: Case) -> Region:
        spread, ranges = usual_ranges(self.program, case)
        of_acc = -math.sqrt(3) * spread, math.sqrt(3) * spread
        low, high = np.array([ranges.get(leaf.tensor.name, of_acc) for leaf in self.space.leaves], float).T
        return Region((low + high) / 2, (high - low) / 2)

    def _mix_in_patterns(self, case: Case, arrays: dict[str, Any]) -> None:
        """In every other row at first, so that each way in which a kernel shares rows out meets some."""
        graph = self.program.graph
        if graph.acc or not reduces_rows(graph) or any(M not in output.shape for output in graph.outputs):
            return  # one row that is undefined would spoil every column
        patterns, (_, ranges) = PATTERNS[: case.shape[0] // 4], usual_ranges(self.program, case)
        random = np.random.default_rng(case.shape)
        for tensor in patterned_inputs(graph)[0] if patterns else ():
            rows, size = arrays[tensor.name][1 : 2 * len(patterns) : 2], max(map(abs, ranges[tensor.name]))
            rows[:] = pattern_rows(random, patterns, graph, tensor, rows.shape[1], size)

    def _patterns(self, width: int, inputs: tuple[Tensor, ...]) -> Probe:
        program, patterns = self.program, PATTERNS[: max(CHUNK // width, _LEAST_PATTERNS)]
        case = Case("", (len(patterns), width, LINES)[: len(program.axes)], self._small.count)
        case = replace(case, shape=self._signature.nearest(case.shape))
        values, random = make_arrays(program, case), np.random.default_rng(width)
        self._steer(case, values)
        _, ranges = usual_ranges(program, case)
        for tensor in program.graph.inputs:
            array = np.asarray(values[tensor.name][0] if tensor.stack else values[tensor.name])
            if tensor in inputs:
                size = max(map(abs, ranges[tensor.name]))
                array = pattern_rows(random, patterns, program.graph, tensor, array.shape[-1], size)
            elif not tensor.is_matrix and tensor.dtype.is_float:  # one number of few bits, which keeps a pattern
                fraction, exponent = math.frexp(array.flat[0])
                array = np.array(math.ldexp(round(fraction * 8), exponent - 3))
            if M in tensor.shape and array.ndim:
                array = array.take(range(len(patterns)), 0, mode="wrap")
            values[tensor.name] = array
        if program.product:
            values["a"], values["b"] = pattern_factors(random, patterns, width, *(x.dtype for x in program.operands))

        def describe(output: Tensor, place: Sequence[int]) -> str:
            return (
                f"a row that is {patterns[place_in(output, place, M) % len(patterns)].about}"
                if M in output.shape
                else "rows of many sizes"
            )

        return Probe(*launch_of(program, len(patterns), width, values), describe)

    def _shift_product(
        self, random: np.random.Generator, arrays: dict[str, Any], centres: Array, scales: Array
    ) -> None:
        """Gives each row of `acc` a region: the first terms of its sum are the centre, and the rest are scaled."""
        a, b, products = arrays["a"], arrays["b"], Products(self.program.factors)
        unit = 1.0
        if self.program.scales:
            least = np.abs(centres).max() / products.largest(_steered_terms(a.shape[-1])) * products.unit
            unit, growth = _level_scales(self.program, arrays, least)
            scales = scales / growth
        digits, weights = products.factors(centres, unit=unit)
        terms = min(len(weights), a.shape[-1])
        picks, largest = pick_regions(random, len(centres), a.shape[:-1]), self.program.operands[0].dtype.largest
        for region, scale in enumerate(scales):
            if scale != 1:
                a[picks == region] = np.clip(a[picks == region].astype(np.float32) * scale, -largest, largest)
        a[..., :terms], b[..., :terms, :] = digits[picks, :terms], weights[:terms, None]


def _steered_terms(k: int) -> int:
    """Half of K is left for the random part of `acc`."""
    return max(k // 2, 1)


def _level_scales(program: Program, arrays: dict[str, Any], least: float) -> tuple[float, float]:
    """Makes each array of scales one power of two. Gives their product, and how it has grown to reach `least`."""
    names = [operand.scale.name for operand in program.factors if operand.scale]
    levels = [2.0 ** round(math.log2(np.abs(arrays[name].astype(np.float64)).mean())) for name in names]
    growth = 2.0 ** math.ceil(math.log2(max(least / math.prod(levels), 1)))
    levels[-1] *= growth
    for tensor in program.scales:
        arrays[tensor.name][...] = dict(zip(names, levels, strict=True)).get(tensor.name, 0.0)
    return math.prod(levels), growth


def _redraw(random: np.random.Generator, array: Any, leaf: Leaf, centres: Array, radii: Array) -> None:
    for part in (array[span] for span in cut(array.size, CHUNK)):
        picks = pick_regions(random, len(centres), part.shape)
        part[:] = leaf.nearest(centres[picks] + radii[picks] * random.uniform(-1, 1, part.size))
