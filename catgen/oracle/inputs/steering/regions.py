"""Where to draw whole arrays from, so that their elements can be compared and each of them matters.

Faults in tiles and offsets show only in the cases with many tiles, and only if the output there depends on the data.
"""

import copy
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from catgen.ir.ops import OPS
from catgen.oracle.bounds import Array
from catgen.oracle.inputs.steering.space import Points, Region
from catgen.oracle.inputs.steering.trace import Side, Trace, Tracer

Goal = Callable[[Trace], Array]
_SAMPLES = 256
_WORK = 10_000_000  # of the tracer, after which no region is added
_RARE = 0.03
_MOST_REGIONS = 5
_MOST_MOVED = 8  # leaves whose effect is measured, at an evaluation each; that of the rest is inferred
_GROWTHS = (1, 16, 256)  # of a leaf's range, for an output too coarse to show the usual one
_SHRINKS = np.array([1, 1 / 4, 1 / 16, 1 / 256, 1 / 4096])


class _Attempt(NamedTuple):
    goal: Goal
    widest: Region


class _Unreachable(Exception):
    pass


def choose_regions(tracer: Tracer, usual: Region, anchors: Points) -> list[Region]:
    """The main region, which is `usual` if that will do, and then regions for what is rare in it.

    All have the same scalars. `anchors` are the points that a region may be built around, the most usual first.
    """
    tracer = copy.copy(tracer)  # which counts the work of this call alone, whatever other threads do
    space, home, work_limit = tracer.space, usual, tracer.work + _WORK
    # Then one bad element spoils a line.
    reduces = any(output.reduction for output in tracer.graph.outputs) or any(OPS[x.op].reduces for x in tracer.nodes)

    def soundness(points: Points) -> float:
        return _soundness(tracer, points)

    trace = tracer(space.sample(usual, _SAMPLES))
    sound = soundness(space.sample(usual, _SAMPLES, tails=True)) == 1 if reduces else trace.sound.mean() > 1 - _RARE
    if not len(anchors) or (sound and not _rare_goals(trace, usual)):
        return [usual]

    if space.has_rows:  # a region is one range for a whole array
        both = np.stack([space.levelled(anchors), space.levelled(anchors, -1)], 1)
        anchors = both.reshape(-1, len(space.leaves))
    anchors = anchors[:: len(anchors) // tracer.capacity + 1]
    as_found, moved = tracer(anchors), tracer(np.where(space.scalars, usual.centre, anchors))
    # The scalars that were drawn stay, unless with them an array, or every output, has no part to play.
    found_ranks, moved_ranks = (each.sound + each.felt[~space.scalars].sum(0) for each in (as_found, moved))
    if found_ranks.max() > moved_ranks.max():
        home = usual = Region(np.where(space.scalars, anchors[found_ranks.argmax()], usual.centre), usual.radius)
        moved = tracer(np.where(space.scalars, usual.centre, anchors))
        sound = soundness(space.sample(usual, _SAMPLES, reduces)) == 1
    if not sound:
        with suppress(_Unreachable):
            home = _region_for(lambda trace: trace.sound, moved, usual)

    regions, before = [home], soundness(space.sample(home, _SAMPLES, reduces))
    for attempts in _rare_goals(tracer(space.sample(home, _SAMPLES)), home)[: 2 * _MOST_REGIONS]:
        if len(regions) == _MOST_REGIONS or tracer.work > work_limit:
            break
        if attempts[0].goal(tracer(_mixed(tracer, regions, False))).mean() >= _RARE:
            continue
        for goal, start in attempts:
            with suppress(_Unreachable):
                region = _region_for(goal, moved, start)
                if soundness(_mixed(tracer, [*regions, region], reduces)) >= before * (1 if reduces else 0.8):
                    regions.append(region)
                    break
    return regions


def _soundness(tracer: Tracer, points: Points) -> float:
    """A point's row is short. What spoils a row only by filling it, as a mask does, will not spoil a real one."""
    space, share = tracer.space, float(tracer(points).sound.mean())
    if share == 1 or not space.has_rows:
        return share
    level = space.levelled(points)
    if not len(good := level[tracer(level).sound]):
        return share
    has_twin, is_first = np.array([len(twins) > 1 for twins in space.twins]), np.arange(level.shape[1]) < space.tensors
    first, others = (tracer(np.where(has_twin & part, good[0], level)).sound for part in (is_first, ~is_first))
    return max(share, float((first & others).mean()))


def pick_regions(random: np.random.Generator, count: int, shape: tuple[int, ...]) -> Array:
    """The region of each element. Half are of the main one."""
    return np.maximum(random.integers(2 - count, count, shape, np.int8), 0) if count > 1 else np.zeros(shape, np.int8)


def _mixed(tracer: Tracer, regions: list[Region], tails: bool) -> Points:
    samples = np.array([tracer.space.sample(region, _SAMPLES, tails) for region in regions])
    picks = pick_regions(np.random.default_rng(0), len(regions), samples.shape[1:])
    return np.take_along_axis(samples, picks[None], 0)[0]


def _rare_goals(trace: Trace, home: Region) -> list[list[_Attempt]]:
    """For each thing that hardly happens in `home`, the ways to ask for it, the best first."""

    tracer, space = trace.tracer, trace.tracer.space

    def feels(leaf: int, growth: float) -> _Attempt:
        radius = home.radius * np.where(np.isin(np.arange(len(home.radius)), space.twins[leaf]), growth, 1)
        return _Attempt(
            lambda trace: trace.felt[leaf] & (leaf >= _MOST_MOVED or trace.responds(leaf, radius[leaf])),
            Region(home.centre, radius),
        )

    def takes(side: Side) -> _Attempt:
        return _Attempt(lambda trace: trace.takes(side) & (space.has_rows or trace.sound), home)

    read = {node.attr for node in tracer.nodes if node.op == "load" and node.shape}
    leaves = [at for at, leaf in enumerate(space.leaves[: space.tensors]) if leaf.tensor in read]
    goals = [[feels(leaf, growth) for growth in _GROWTHS] for leaf in leaves]
    goals += [[takes(side)] for side in tracer.sides if side.is_comparison]
    return [attempts for attempts in goals if attempts[0].goal(trace).mean() < _RARE]


def _region_for(goal: Goal, anchors: Trace, usual: Region) -> Region:
    """Starts from the anchor with the most room, and gives each leaf in turn as much of its usual range as it can."""
    tracer, space = anchors.tracer, anchors.tracer.space
    assert anchors.points is not None
    centres = anchors.points[goal(anchors)]
    if not len(centres):
        raise _Unreachable

    def shares(centres: Points, radii: Points, count: int) -> Array:
        points = space.nearest(centres[:, None] + radii[:, None] * space.offsets(count, tails=True))
        return goal(tracer(points.reshape(-1, len(space.leaves)))).reshape(-1, count).mean(1)

    centres = centres[:: len(centres) * 16 // tracer.capacity + 1]
    room = sum((shares(centres, shrink * usual.radius[None], 16) for shrink in _SHRINKS[:4]), np.zeros(len(centres)))
    centre = centres[room.argmax()]
    radius = np.zeros(len(centre))
    for leaf in np.flatnonzero(usual.radius[: space.tensors]).tolist():
        # An input can be one exact value. A sum has rounding errors, so it needs room.
        shrinks = np.array([1, *_SHRINKS] if space.leaves[leaf].is_sum else [1, *_SHRINKS, 0])
        centres, radii = np.tile(centre, (len(shrinks), 1)), np.tile(radius, (len(shrinks), 1))
        twins = space.twins[leaf]
        centres[0, twins], radii[:, twins] = usual.centre[leaf], usual.radius[leaf] * shrinks[:, None]
        best = (met := shares(centres, radii, 64)).argmax()
        if met[best] < 0.5:
            raise _Unreachable
        centre, radius = centres[best], radii[best]
    return Region(centre, radius)
