"""The ops that look beyond one element, as element-wise formulas around two plain steps.

A fold adds up, or takes the largest of, the values and the errors of a line, each apart from the other.
A gather gives each column the element of another.
"""

import math
from collections.abc import Callable

from catgen.hardware.dtypes import FLOAT32
from catgen.oracle import elementwise as ew
from catgen.oracle.bounds import EPSILON, Array, Bounded, distance

_LANES = 64


def _summand(x: Bounded, count: Bounded, roundings: Array) -> Bounded:
    size = ew.fabs(x.value)
    error, may_overflow = x.error + (4 + roundings) * EPSILON * size, size * count.value > FLOAT32.largest
    if ew.somewhere(may_overflow):
        error = ew.where(may_overflow, ew.where(ew.isinf(size), x.error, math.nan), error)
    return Bounded(x.value, error)


def column_summand(x: Bounded, count: Bounded) -> Bounded:
    """One of `count` terms, with its share of the roundings of their sum."""
    return _summand(x, count, ew.sqrt(count.value))


def row_summand(x: Bounded, count: Bounded) -> Bounded:
    """Each lane adds its terms one by one. If they are alike, the roundings all lean one way."""
    return _summand(x, count, ew.maximum(ew.sqrt(count.value), count.value / (2 * _LANES)))


def to_reach(x: Bounded) -> Bounded:
    """In place of its error, the most that an element may be. So one that is far below the maximum has no say."""
    return Bounded(x.value, x.value + x.error)


def from_reach(x: Bounded) -> Bounded:
    """The maximum can fall no further than its own element does, and that is within this error too."""
    return Bounded(x.value, distance(x.error, x.value))


def starts_run(column: Bounded, run: int) -> Bounded:
    """Whether a column is in the first half of its run, where a rotation negates."""
    return Bounded((column.value - ew.floor(column.value / run) * run < run / 2) * 1.0, 0.0)


def partner(column: Bounded, run: int) -> Bounded:
    return Bounded(column.value + (starts_run(column, run).value - 0.5) * run, 0.0)


# The column that each of the `width` columns of a half, or of a row of whole blocks, comes from.
SOURCES: dict[str, Callable[[Bounded, Bounded], Bounded]] = {
    "left": lambda column, width: column,
    "right": lambda column, width: Bounded(column.value + width.value, 0.0),
    "even": lambda column, width: Bounded(2 * column.value, 0.0),
    "odd": lambda column, width: Bounded(2 * column.value + 1, 0.0),
    "over_block": lambda column, width: Bounded(ew.floor(column.value / 32), 0.0),
}
