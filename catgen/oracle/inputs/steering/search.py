"""Looks for points at, beside and well away from each boundary of an epilogue.

From a few bases it moves one leaf at a time over all its magnitudes, and closes in wherever a boundary is crossed.
A point that reaches something new is a base in the next round, which is how conditions within conditions are met.
"""

from typing import Any, NamedTuple

import numpy as np

from catgen.hardware.dtypes import BFLOAT16, FLOAT16
from catgen.ir.graph import Node, ordered
from catgen.oracle.bounds import Array
from catgen.oracle.formulas import COMPARISONS
from catgen.oracle.inputs.steering.space import Points, Region
from catgen.oracle.inputs.steering.trace import Boundary, Side, Trace, Tracer

_ROUNDS = 12
_WORK = 40_000_000  # of the tracer, after which no round starts: about a second
_BASES = 3
_SECTIONS = 32  # that a bracket is cut into at a time
_NEW_LAUNCH = 1e4  # the cost of other scalars, beside a distance of about 1 for each doubling of a value
_NEAR, _FAR = -20, 6  # gaps are told apart by their power of two, between these
_MAGNITUDES = np.array([*2.0 ** np.arange(-14, 23), *(2.0 ** np.array([24, 27, 30]) + 1), 2.0**40, 2.0**64, np.inf])
# Four steps to a doubling, and values halfway between two neighbours of each output type, which must round to even.
_TIES = [1 + odd * dtype.epsilon for dtype in (FLOAT16, BFLOAT16) for odd in (1, 3)]
_SWEEP = np.array(
    [
        *2.0 ** np.arange(_NEAR, 10.1, 0.25),
        *np.outer(2.0 ** np.arange(-1, 12, 2), _TIES).flat,
        *np.arange(0.5, 4),
        *(2.0 ** np.arange(12, 31, 3) + 1),
    ]
)
# For what takes a launch to change: zero, and values that need every bit of their type.
_FEW_FLOATS = np.array([0, 1, -(2.0**-12), 2.0**12]) * (1.2 + 2.0**-23)
_FEW_INTEGERS = np.array([0, 2**24 + 1, 2**31 - 1, -(2**31)])
_BLURRED = 2**24 + 5  # float32 takes this for each of the two integers below it
_MOST_MOVED = 6  # leaves of one boundary that are given a base of their own


class _Find(NamedTuple):
    cost: tuple[float, ...]
    point: Array


class _Bracket(NamedTuple):
    """Moving one leaf of `point` up to `end` crosses a boundary."""

    boundary: int
    leaf: int
    point: Array
    end: float


class Search:
    def __init__(self, tracer: Tracer, home: Region) -> None:
        self.tracer, self.space = tracer, tracer.space
        self._unit = np.maximum(home.radius, np.abs(home.centre) / 4) + 1e-30
        self._finds: dict[tuple[object, ...], _Find] = {}
        self._reached: dict[tuple[int, int, bool], _Find] = {}  # by boundary, sign, and whether an output shows it
        self._healthiest: _Find | None = None
        constants = sorted({abs(node.attr) for node in tracer.nodes if node.op == "const"})
        magnitudes = np.append(_MAGNITUDES, constants[:: len(constants) // 16 + 1])
        self._ladder = np.sort(np.concatenate([-magnitudes, [0], magnitudes]))

        # Round numbers, so that sums and products are exact and a boundary can be met exactly.
        grain = 2.0 ** np.floor(np.log2(self._unit / 4))
        bases = np.rint(self.space.sample(home, _BASES) / grain)
        bases = self.space.nearest(np.where(bases == 0, 1, bases) * grain)
        self.origin = bases[0]
        self._explore(np.where(self.space.per_launch, self.origin, bases))

    def points(self) -> Points:
        """All that is worth running, the most telling first."""
        finds = sorted(self._finds.items(), key=lambda item: item[0][0] != "side")
        points = np.array([self.origin, *(find.point for _, find in finds), *self._sweep])
        return points[np.sort(np.unique(points, axis=0, return_index=True)[1])]

    def cost(self, points: Points) -> Array:
        """How unusual each point is."""
        distance = np.arcsinh(np.abs(points - self.origin) / self._unit).sum(1)
        return distance + _NEW_LAUNCH * (points != self.origin)[:, self.space.per_launch].any(1)

    def _has(self, side: Side) -> bool:
        return any((side.number, sign, True) in self._reached for sign in side.signs)

    def _explore(self, bases: Points) -> None:
        tried: set[bytes] = set()
        for _ in range(_ROUNDS):
            tried.update(base.tobytes() for base in bases)
            self._close_in(bases)
            assert self._healthiest
            done = self._healthiest.cost[0] == -len(self.tracer.graph.outputs) and all(
                map(self._has, self.tracer.sides)
            )
            finds = [self._healthiest, *reversed(self._reached.values())]
            fresh = {key: find.point for find in finds if (key := find.point.tobytes()) not in tried}
            if done or not fresh or self.tracer.work > _WORK:
                break
            room = self.tracer.capacity // (len(self._ladder) * len(self.origin))
            bases = np.array([*fresh.values()][: min(max(room, 1), 24)])
        for number, boundary in enumerate(self.tracer.boundaries):
            shown = [find for (at, _, shows), find in self._reached.items() if at == number and shows]
            if boundary.sides and shown and self.tracer.work < _WORK:
                base = min(shown, key=lambda find: find.cost).point
                self._land_on(number, base)
                self._meet_far_out(boundary, base)
        assert self._healthiest
        self._sweep = self._swept(self._healthiest.point)

    def _close_in(self, bases: Points) -> None:
        if brackets := self._scan(bases):
            self._note(self.tracer(self._around(self._narrowed(brackets))))

    def _leaves_under(self, boundary: Boundary) -> list[int]:
        roots = [root for root in (boundary.left, boundary.right) if isinstance(root, Node)]
        read = {node.attr for node in ordered(roots) if node.op == "load"}
        return [at for at, leaf in enumerate(self.space.leaves) if leaf.tensor in read]

    def _moved(self, base: Array, leaves: list[int], value: float) -> Points:
        return self.space.nearest(np.where(np.isin(np.arange(len(base)), leaves), value, base)[None])

    def _land_on(self, number: int, base: Array) -> None:
        """A sum may equal a number such as 0.1 only if its other terms are zero."""
        boundary = self.tracer.boundaries[number]
        leaves = self._leaves_under(boundary)
        if boundary.node.op in COMPARISONS and len(leaves) > 1:
            for zeros in [leaves, *([leaf] for leaf in leaves[:_MOST_MOVED])]:
                if (number, 0, True) not in self._reached:
                    self._close_in(self._moved(base, zeros, 0))

    def _is_of_integers(self, boundary: Boundary) -> bool:
        return bool(boundary.sides) and {boundary.left, boundary.right} <= self.tracer.integers

    def _meet_far_out(self, boundary: Boundary, base: Array) -> None:
        """Integers must also meet where float32 confuses them, and lie so far apart that their difference wraps."""
        wide = [leaf for leaf in self._leaves_under(boundary) if self.space.leaves[leaf].largest > _BLURRED]
        if self._is_of_integers(boundary) and len(wide) > 1:
            for leaf in wide[:_MOST_MOVED]:
                self._close_in(self._moved(base, [leaf], _BLURRED))
                self._scan(np.vstack([self._moved(base, [leaf], end) for end in (-np.inf, np.inf)]))

    def _lines(self, bases: Points, leaves: Array, values: Array) -> Points:
        """For each base, its leaf at each of the values. The result has an axis for the lines."""
        lines = np.repeat(bases[:, None], values.shape[-1], 1)
        lines[np.arange(len(bases)), :, leaves] = values
        return self.space.nearest(lines)

    def _swept(self, base: Array) -> Points:
        """Each leaf over its magnitudes, for what a lowering does that the expression does not show."""
        values = np.concatenate([-_SWEEP, [0], _SWEEP])
        leaves = np.flatnonzero(~self.space.per_launch)
        points = self._lines(np.tile(base, (len(leaves), 1)), leaves, values).reshape(-1, len(base))
        few = [
            self._moved(base, [at], value)
            for at, leaf in enumerate(self.space.leaves[: self.space.tensors])
            if self.space.per_launch[at]
            for value in (_FEW_FLOATS if leaf.tensor.dtype.is_float else _FEW_INTEGERS)
        ]
        points = np.vstack([base, *few, points[:: len(points) // self.tracer.capacity + 1]])
        return points[self.tracer(points).compared.any(0)]

    def _scan(self, bases: Points) -> list[_Bracket]:
        width, length = len(self.origin), len(self._ladder)
        chosen = np.random.default_rng(self.tracer.work).permutation(len(bases) * width)
        base_of, leaf_of = np.divmod(np.sort(chosen[: self.tracer.capacity // length]), width)
        lines = self._lines(bases[base_of], leaf_of, self._ladder)
        points = np.vstack([lines.reshape(-1, width), bases])
        trace = self.tracer(points)
        self._note(trace)

        def by_line(array: Array) -> Array:
            return array[: -len(bases)].reshape(-1, length)

        costs, brackets = by_line(self.cost(points)), []
        for number, boundary in enumerate(self.tracer.boundaries):
            signs, live = by_line(_signs(trace.gap(boundary))), by_line(trace.live[boundary.node][:, 0])
            line, at = np.nonzero(signs[:, 1:] != signs[:, :-1])
            undefined = np.maximum(signs[line, at], signs[line, at + 1]) > 1
            order = np.lexsort((costs[line, at], undefined, ~(live[line, at] | live[line, at + 1])))
            # The best two crossings along each leaf: one may have no value that is exactly on the boundary.
            for leaf in np.unique(leaf_of[line]):
                for rank, i in enumerate(order[leaf_of[line[order]] == leaf][:2]):
                    bracket = _Bracket(number, leaf, lines[line[i], at[i]], lines[line[i], at[i] + 1, leaf])
                    brackets.append(((self._is_met(number), rank), bracket))
        brackets.sort(key=lambda item: item[0])
        return [bracket for _, bracket in brackets[: self.tracer.capacity // (2 * _SECTIONS + 16)]]

    def _is_met(self, boundary: int) -> bool:
        return all((boundary, sign, True) in self._reached for sign in (-1, 0, 1))

    def _narrowed(self, brackets: list[_Bracket]) -> list[_Bracket]:
        """Until each bracket's ends are neighbours. Cuts are even in the logarithm, and near zero in the value."""
        numbers, leaves, points, high = map(np.array, zip(*brackets, strict=True))
        rows = np.arange(len(brackets))
        finest = np.array([leaf.finest for leaf in self.space.leaves])[leaves]
        for _ in range(8):
            low = points[rows, leaves]
            cuts = np.sinh(np.linspace(np.arcsinh(low / finest), np.arcsinh(high / finest), _SECTIONS + 1, axis=1))
            lines = self._lines(points, leaves, cuts * finest[:, None])
            trace = self.tracer(lines.reshape(-1, points.shape[1]))
            signs = np.empty(cuts.shape)
            for number in np.unique(numbers):
                gaps = trace.gap(self.tracer.boundaries[number]).reshape(cuts.shape)
                signs[numbers == number] = _signs(gaps[numbers == number])
            crossed = np.maximum((signs != signs[:, :1]).argmax(1), 1)
            points, before, high = lines[rows, crossed - 1], high, lines[rows, crossed, leaves]
            if np.array_equal(before, high) and np.array_equal(low, points[rows, leaves]):
                break
        return [_Bracket(*fields) for fields in zip(numbers, leaves, points, high, strict=True)]

    def _around(self, brackets: list[_Bracket]) -> Points:
        """Each bracket's ends, and values on both sides at distances that double."""
        _, leaves, points, ends = map(np.array, zip(*brackets, strict=True))
        spacings = np.array([self.space.leaves[leaf].spacing(end) for leaf, end in zip(leaves, ends, strict=True)])
        distances = 2.0 ** np.arange(_SECTIONS)
        values = ends[:, None] + spacings[:, None] * np.concatenate([-distances, [0], distances])
        return np.vstack([points, self._lines(points, leaves, values).reshape(-1, points.shape[1])])

    @np.errstate(all="ignore")
    def _note(self, trace: Trace) -> None:
        """Keeps the cheapest point of each kind."""
        assert trace.points is not None
        points, costs = trace.points, self.cost(trace.points)
        by_cost, launches = np.argsort(costs), costs >= _NEW_LAUNCH

        def best(among: Array, *keys: Array) -> _Find:
            at = among[np.lexsort([key[among] for key in reversed(keys)])[0]]
            return _Find(tuple(float(key[at]) for key in keys), points[at])

        def keep(finds: dict[Any, _Find], key: object, find: _Find) -> None:
            if key not in finds or find.cost < finds[key].cost:
                finds[key] = find

        health = best(by_cost, -trace.compared.sum(0), -trace.defined_nodes, -trace.felt.sum(0), costs)
        self._healthiest = min(self._healthiest or health, health, key=lambda find: find.cost)
        for number, compared in enumerate(trace.compared):
            if compared.any():
                keep(self._finds, ("side", "output", number), best(np.flatnonzero(compared), costs))
        for number, boundary in enumerate(self.tracer.boundaries):
            gap, shows = trace.gap(boundary), trace.shows(boundary)
            size, signs = np.abs(gap), np.sign(gap)
            cramped = size < 0.25  # farther out, a wrong choice is plainer, and other leaves have room to move
            for sign in (-1, 0, 1):
                if len(among := np.flatnonzero(signs == sign)) and (number, sign, False) not in self._reached:
                    self._reached[number, sign, False] = best(among, launches, cramped, costs)
                if len(among := among[shows[among]]):
                    keep(self._reached, (number, sign, True), find := best(among, launches, cramped, costs))
                    if boundary.sides or not find.cost[0]:
                        keep(self._finds, ("side", number, sign), find)
                        keep(self._finds, ("nearest", number, sign), best(among, launches, size, costs))
            if self._is_of_integers(boundary):
                kinds = _integer_kinds(*trace.operands(boundary))
                for kind in np.unique(kinds[shows & (kinds > 0)]):
                    keep(self._finds, ("integers", number, kind), best(np.flatnonzero(shows & (kinds == kind)), costs))
            among = by_cost[(shows & ~launches & (size > 0))[by_cost]]
            bands = signs[among] * (np.clip(np.floor(np.log2(size[among])), _NEAR, _FAR) - _NEAR + 1)
            for band, first in zip(*np.unique(bands, return_index=True), strict=True):
                keep(self._finds, ("band", number, band), _Find((costs[among[first]],), points[among[first]]))


def _integer_kinds(left: Array, right: Array) -> Array:
    """A number above zero for each way in which float32, or a difference in int32, can misjudge two integers."""
    x, y = left.astype(np.float32), right.astype(np.float32)
    way = (x == y) * ((x != left) + 2 * (y != right)) + 4 * (np.abs(left - right) > 2**31)
    return np.where(way > 0, 3 * way + np.sign(left - right), 0)


def _signs(gaps: Array) -> Array:
    """An undefined gap has a sign of its own, 2, so that the edge of a domain is a crossing too."""
    return np.where(np.isnan(gaps), 2, np.sign(gaps))
