"""Looks for points at, beside and well away from each boundary of an epilogue.

From a few bases it moves one leaf at a time over all its magnitudes, and closes in wherever a boundary is crossed.
A point that reaches something new is a base in the next round, which is how conditions within conditions are met.
"""

from typing import Any, NamedTuple

import numpy as np

from catgen.dtypes import BFLOAT16, FLOAT16
from catgen.oracle.bounds import Array
from catgen.oracle.inputs.steering.space import Points, Region
from catgen.oracle.inputs.steering.trace import Side, Trace, Tracer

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
        self._explore(np.where(self.space.scalars, self.origin, bases))

    def points(self) -> Points:
        """All that is worth running, the most telling first."""
        finds = sorted(self._finds.items(), key=lambda item: item[0][0] != "side")
        points = np.array([self.origin, *(find.point for _, find in finds), *self._sweep])
        return points[np.sort(np.unique(points, axis=0, return_index=True)[1])]

    def cost(self, points: Points) -> Array:
        """How unusual each point is."""
        distance = np.arcsinh(np.abs(points - self.origin) / self._unit).sum(1)
        return distance + _NEW_LAUNCH * (points != self.origin)[:, self.space.scalars].any(1)

    def _has(self, side: Side) -> bool:
        return any((side.number, sign, True) in self._reached for sign in side.signs)

    def _explore(self, bases: Points) -> None:
        tried: set[bytes] = set()
        for _ in range(_ROUNDS):
            tried.update(base.tobytes() for base in bases)
            if brackets := self._scan(bases):
                self._note(self.tracer(self._around(self._narrowed(brackets))))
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
        assert self._healthiest
        self._sweep = self._swept(self._healthiest.point)

    def _lines(self, bases: Points, leaves: Array, values: Array) -> Points:
        """For each base, its leaf at each of the values. The result has an axis for the lines."""
        lines = np.repeat(bases[:, None], values.shape[-1], 1)
        lines[np.arange(len(bases)), :, leaves] = values
        return self.space.nearest(lines)

    def _swept(self, base: Array) -> Points:
        """Each array over its magnitudes, for what a lowering does that the expression does not show."""
        values = np.concatenate([-_SWEEP, [0], _SWEEP])
        leaves = np.flatnonzero(~self.space.scalars)
        points = self._lines(np.tile(base, (len(leaves), 1)), leaves, values).reshape(-1, len(base))
        points = np.vstack([base, points[:: len(points) // self.tracer.capacity + 1]])
        return points[self.tracer(points).compared.any(0)]

    def _scan(self, bases: Points) -> list[_Bracket]:
        width, length = len(self.origin), len(self._ladder)
        chosen = np.random.default_rng(self.tracer.work).permutation(len(bases) * width)
        base_of, leaf_of = np.divmod(np.sort(chosen[: self.tracer.capacity // length]), width)
        lines = self._lines(bases[base_of], leaf_of, self._ladder)
        trace = self.tracer(np.vstack([lines.reshape(-1, width), bases]))
        self._note(trace)

        def by_line(array: Array) -> Array:
            return array[: -len(bases)].reshape(-1, length)

        costs, brackets = by_line(self.cost(trace.points)), []
        for number, boundary in enumerate(self.tracer.boundaries):
            signs, live = by_line(_signs(trace.gap(boundary).value)), by_line(trace.live[boundary.node])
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
                gaps = trace.gap(self.tracer.boundaries[number]).value.reshape(cuts.shape)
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
            gap, shows = trace.gap(boundary).value, trace.shows(boundary)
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
            among = by_cost[(shows & ~launches & (size > 0))[by_cost]]
            bands = signs[among] * (np.clip(np.floor(np.log2(size[among])), _NEAR, _FAR) - _NEAR + 1)
            for band, first in zip(*np.unique(bands, return_index=True), strict=True):
                keep(self._finds, ("band", number, band), _Find((costs[among[first]],), points[among[first]]))


def _signs(gaps: Array) -> Array:
    """An undefined gap has a sign of its own, 2, so that the edge of a domain is a crossing too."""
    return np.where(np.isnan(gaps), 2, np.sign(gaps))
