"""A plan for each typical shape of a spec, and the rule by which a launch picks one."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from catgen.base.errors import SpecError
from catgen.base.integers import round_up
from catgen.hardware.arch import FRACTAL_ROWS
from catgen.ir.axes import Sizes
from catgen.ir.case import Case
from catgen.ir.signature import shape_text
from catgen.kernels import Plan, plan_for
from catgen.spec import Schedule, Spec

_STEPS = 16  # sizes between two typical ones, at which their plans are compared


class Fork(NamedTuple):
    """Launches whose extent along `axis` is at most `most` go one way, and the rest the other."""

    axis: int
    most: int
    small: "Fork | int"  # or the number of a variant
    large: "Fork | int"


class _Box(NamedTuple):
    """The launches that reach a fork or a variant: bounds on their extents, by axis."""

    above: Mapping[int, int]
    most: Mapping[int, int]


class Variants:
    """They are numbered as the spec lists its typical shapes. A spec with one, or with none, has one variant."""

    def __init__(self, spec: Spec) -> None:
        self.signature = spec.signature
        self.plans = tuple(_plan(spec, schedule) for schedule in spec.schedules)
        self.shapes = [schedule.shape or () for schedule in spec.schedules]
        self._count = spec.count or 1
        if spec.batch_invariant:
            _require_one_order(self.plans)

    @cached_property
    def rule(self) -> Fork | int:
        return self._fork(range(len(self.plans)))

    def pick(self, sizes: Sizes) -> int:
        way, shape = self.rule, self.signature.shape(sizes)
        while isinstance(way, Fork):
            way = way.small if shape[way.axis] <= way.most else way.large
        return way

    def ranges(self) -> dict[int, str]:
        """What each variant serves, in words."""
        return {way: self._words(box) for way, box in _walk(self.rule, _Box({}, {})) if not isinstance(way, Fork)}

    def boundaries(self) -> Iterator[Case]:
        """Small launches on both sides of each fork."""
        plan, nearest = self.plans[0], self.signature.nearest
        grains = nearest([1] * len(plan.small_shape))
        for fork, (above, most) in _walk(self.rule, _Box({}, {})):
            if isinstance(fork, Fork):
                shape = [
                    max(above.get(axis, 0) + 1, min(it, most.get(axis, it))) for axis, it in enumerate(plan.small_shape)
                ]
                for extent in (fork.most - fork.most % grains[fork.axis], fork.most + 1):
                    shape[fork.axis] = max(extent, 1)
                    label = f"{self.signature.program.axes[fork.axis]} = {nearest(shape)[fork.axis]}"
                    yield Case(label, nearest(shape), plan.schedule.kind.trial_count, may_be_undefined=True)

    def _fork(self, numbers: Sequence[int]) -> Fork | int:
        """At the widest gap between typical extents, since that is where a wrong variant would cost most."""
        if len(numbers) == 1:
            return numbers[0]
        gaps = (
            (high / low, -axis, low, high)
            for axis, extents in enumerate(zip(*(self.shapes[number] for number in numbers), strict=True))
            for low, high in itertools.pairwise(sorted(set(extents)))
        )
        _, negated, low, high = max(gaps)
        axis = -negated
        small = [number for number in numbers if self.shapes[number][axis] <= low]
        large = [number for number in numbers if self.shapes[number][axis] >= high]
        lower = [number for number in small if self.shapes[number][axis] == low]
        upper = [number for number in large if self.shapes[number][axis] == high]
        nearest = min(itertools.product(lower, upper), key=lambda pair: _distance(*(self.shapes[it] for it in pair)))
        return Fork(axis, self._crossing(axis, *nearest), self._fork(small), self._fork(large))

    def _crossing(self, axis: int, small: int, large: int) -> int:
        """Where the plans' own estimates lose least, on the way from one typical shape to the other."""
        low, high = self.shapes[small][axis], self.shapes[large][axis]
        middle = min(round_up(math.isqrt(low * high), FRACTAL_ROWS), high - 1)
        gains, gain = {low: 0.0}, 0.0  # of the small variant, if it serves up to that extent
        for share in (step / _STEPS for step in range(1, _STEPS)):
            between = [
                round(one ** (1 - share) * other**share)
                for one, other in zip(self.shapes[small], self.shapes[large], strict=True)
            ]
            between[axis] = round_up(between[axis], FRACTAL_ROWS)  # a plan's time changes only at these
            if between[axis] < high and between[axis] not in gains:
                sizes = self.signature.sizes(self.signature.nearest(between), self._count)
                of_small, of_large = (self.plans[number].estimate_us(sizes) for number in (small, large))
                if not of_small or not of_large:
                    return middle
                gains[between[axis]] = gain = gain + math.log(of_large / of_small)
        return max(gains, key=lambda extent: (gains[extent], -abs(extent - middle)))

    def _words(self, box: _Box) -> str:
        axes = self.signature.program.axes
        above = (f"{axes[axis]} > {extent}" for axis, extent in box.above.items())
        return " and ".join([*above, *(f"{axes[axis]} <= {extent}" for axis, extent in box.most.items())])


def _walk(way: Fork | int, box: _Box) -> Iterator[tuple[Fork | int, _Box]]:
    yield way, box
    if isinstance(way, Fork):
        yield from _walk(way.small, box._replace(most={**box.most, way.axis: way.most}))
        yield from _walk(way.large, box._replace(above={**box.above, way.axis: way.most}))


def _plan(spec: Spec, schedule: Schedule) -> Plan:
    try:
        return plan_for(spec.program, schedule)
    except SpecError as error:
        if len(spec.schedules) == 1:
            raise
        raise SpecError(f"for the shape {shape_text(schedule.shape or ())}, {error}") from None


def _require_one_order(plans: Sequence[Plan]) -> None:
    for pair in itertools.pairwise(plans):
        one, other = (plan.order_of_sums for plan in pair)
        if cause := next((name for name in one | other if one.get(name) != other.get(name)), None):
            shapes = " and ".join(shape_text(plan.given.shape or ()) for plan in pair)
            raise SpecError(
                f"variants: batch_invariant is set, and those for {shapes} would give different bits. "
                f"They differ in {cause}"
            )


def _distance(one: Sequence[int], other: Sequence[int]) -> float:
    return math.dist([math.log(extent) for extent in one], [math.log(extent) for extent in other])
