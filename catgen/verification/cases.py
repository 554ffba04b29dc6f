"""The shapes that a kernel is tried on."""

import math
from collections.abc import Sequence
from dataclasses import replace

from catgen.base.errors import InputError
from catgen.ir.axes import Axis
from catgen.ir.case import Case
from catgen.ir.signature import shape_text
from catgen.kernels import Plan

MAX_ELEMENTS = 1 << 29  # in A, B and one output together
_QUICK_ELEMENTS, _QUICK_VOLUME = 1 << 24, 1 << 26  # the same, and the product of a shape's extents
_LONGEST_BLOCK = 2048
_TURNS = 3  # of the inputs that wrap
_LARGE_VALUES = (67, 93, 64)


def choose_cases(plan: Plan, shapes: Sequence[Sequence[int]] | None) -> list[Case]:
    if plan.program.attention:
        return _of_attention(plan, plan.program.attention.page_size, shapes)
    count, nearest = plan.schedule.kind.trial_count, plan.signature.nearest
    if plan.program.wraps and not plan.program.stack:
        count = _TURNS
    large = Case("large values", nearest(_LARGE_VALUES[: len(plan.program.axes)]), count, large=True, negative=True)
    if shapes:
        return [*(Case("as asked", _checked(plan, shape, count), count) for shape in shapes), large]
    cases = plan.cases()
    if plan.program.wraps and not plan.program.stack:
        many = Case("few positions", (997, *plan.small_shape[1:]), 200)
        cases = [*(replace(case, count=count) for case in cases), many]
    if plan.program.groups:
        shape = (3 * plan.tile[0] + 5, *plan.small_shape[1:])
        cases = [*cases, Case("groups that stop short", shape, count, stops_short=True)]
    if plan.program.scales:  # data that is steered has one scale for all blocks, and large values never are
        shape = tuple(
            _two_blocks(plan, axis, least) for axis, least in zip(plan.program.axes, (*plan.tile, 256), strict=True)
        )
        cases = [*cases, Case("blocks of scales", shape, count, large=True)]
    return [*(_fitted(plan, case) for case in cases), large]


def _of_attention(plan: Plan, page_size: int, shapes: Sequence[Sequence[int]] | None) -> list[Case]:
    block = plan.tile[1]
    large = Case("large scores", (2, 5, block + 37), large=True)
    if shapes:
        return [*(Case("as asked", _checked(plan, shape, 1)) for shape in shapes), large]
    # Where there are few tiles, cores share the keys, and none of them need meet a second block.
    busiest = max((case.shape for case in plan.cases() if case.shape[2] > block), key=math.prod)
    rising = Case("a maximum that arrives last", busiest, rising=True)
    # Whole pages are allocated and filled, so a very long page is not crossed.
    paged = Case("shuffled pages", (4, 3, 2 * max(block, min(page_size, _LONGEST_BLOCK)) + 7), stops_short=True)
    # A score that drops keys by a huge number, and not by a mask, leaves nothing to compare where it drops them all.
    own = (replace(case, may_be_undefined=case.shape[1] >= case.shape[2]) for case in plan.cases())
    return [*own, rising, *([paged] if page_size else []), large]


def _two_blocks(plan: Plan, axis: Axis, least: int) -> int:
    """An extent with a whole block of every scale and a part of the next, and likewise of `least`."""
    edges = (own.divisor for scale in plan.program.scales for own in scale.shape if own.name == axis.name)
    return min(max(least, *edges, 0), _LONGEST_BLOCK) + 38


def _fitted(plan: Plan, case: Case) -> Case:
    """A row of one element has no spread to divide by, and a strict causal mask keeps nothing of the first row."""
    shape = plan.signature.nearest(case.shape)
    is_least = shape[0] == 1 or shape[1] == plan.signature.nearest((1, 1))[1]
    return replace(case, shape=shape, may_be_undefined=is_least and not plan.program.graph.unreduced.is_elementwise)


def is_quick(plan: Plan, case: Case) -> bool:
    return math.prod(case.shape) <= _QUICK_VOLUME and _elements(plan, case.shape, case.count) <= _QUICK_ELEMENTS


def _elements(plan: Plan, shape: Sequence[int], count: int) -> int:
    sizes = plan.signature.sizes(shape, count)
    matrices = (*plan.program.operands, plan.program.graph.outputs[0])
    return sum(math.prod(matrix.array_shape(sizes)) for matrix in matrices)


def _checked(plan: Plan, shape: Sequence[int], count: int) -> tuple[int, ...]:
    if min(shape) < 1:
        raise InputError(f"the shape {shape_text(shape)} has no element to compare")
    if (elements := _elements(plan, shape, count)) > MAX_ELEMENTS:
        raise InputError(
            f"the shape {shape_text(shape)} has {elements} elements in its matrices; the limit is {MAX_ELEMENTS}"
        )
    return tuple(shape)
