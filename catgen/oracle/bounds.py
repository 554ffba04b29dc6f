"""Values with a bound on their error, and what rounding adds to it."""

import math
from typing import Any, NamedTuple

from catgen.hardware.dtypes import FLOAT32, DType
from catgen.oracle import elementwise as ew

Array = Any  # a float64 array or scalar, or a symbol for one
EPSILON = FLOAT32.epsilon
_UNDERFLOW = 2.0**-118  # vector units may flush subnormal numbers, here after scaling by up to 256


class Bounded(NamedTuple):
    """`error` is NaN where a value left float32's range on the way. Chips differ there, so nothing is expected."""

    value: Array
    error: Array


def rounded(value: Array, error: Array, roundings: float) -> Bounded:
    magnitude = ew.fabs(value)
    total = error + (magnitude * (roundings * EPSILON) + _UNDERFLOW)
    inside = magnitude + total < FLOAT32.largest
    if ew.somewhere(ew.logical_not(inside)):
        # An infinity that came from an infinity, as a mask's does, is exact.
        total = ew.where(inside, total, ew.where(ew.isinf(value) & (error < math.inf), 0, math.nan))
    return Bounded(value, total)


def correctly_rounded(x: Bounded) -> Bounded:
    """A sum or a product. If its operands are exact and float32 holds it, so is it."""
    error = rounded(*x, 2).error
    if ew.somewhere(x.error == 0):
        held = (x.value == ew.float32(x.value)) & ((x.value == 0) | (ew.fabs(x.value) > _UNDERFLOW))
        error = ew.where((x.error == 0) & held, 0 * error, error)
    return Bounded(x.value, error)


def distance(x: Array, y: Array) -> Array:
    """Zero between equal infinities too."""
    gap = ew.fabs(x - y)
    return ew.where(x == y, 0, gap) if ew.somewhere(ew.isnan(gap)) else gap


def as_float32(x: Bounded) -> Bounded:
    return Bounded(x.value, x.error + distance(x.value, ew.float32(x.value)))


def step(value: Array, dtype: DType) -> Array:
    """The distance between neighbours of `dtype` around `value`."""
    return ew.maximum(ew.binade(value) * (2 * dtype.epsilon), dtype.smallest_step) if dtype.is_float else 1.0


def round_to(x: Bounded, dtype: DType) -> Bounded:
    """Either neighbour is right where the value is too close to a tie to call."""

    def nearest(value: Array) -> Array:
        if not dtype.is_float:
            return _saturated(ew.rint(value), dtype)
        if dtype.is_exponent:
            return ew.where(
                ew.isnan(value), value, _saturated(ew.maximum(ew.binade(value), dtype.smallest_step), dtype)
            )
        value = _saturated(value, dtype) if dtype.saturates else value
        spacing = step(value, dtype)
        result = ew.rint(value / spacing) * spacing
        return ew.where(ew.fabs(result) <= dtype.largest, result, ew.where(ew.isinf(value), value, math.nan))

    value = nearest(x.value)
    return Bounded(
        value, ew.maximum(distance(nearest(x.value + x.error), value), distance(nearest(x.value - x.error), value))
    )


def _saturated(value: Array, dtype: DType) -> Array:
    return ew.minimum(ew.maximum(value, -dtype.largest - (not dtype.is_float)), dtype.largest)


def storable(expected: Bounded, dtype: DType) -> Bounded:
    """What a store as `dtype` should hold, and its tolerance: the bound, and half a step."""
    value = _saturated(expected.value, dtype) if dtype.saturates else expected.value
    if dtype.is_exponent:  # it has been rounded already, and the step below a power of two is half its size
        return Bounded(value, expected.error + value / 4)
    return Bounded(value, expected.error + step(ew.fabs(value) + expected.error, dtype) / 2)


def share_of_tolerance(actual: Bounded, expected: Bounded, dtype: DType) -> Array:
    """Above 1 where a stored element is wrong, and 0 where nothing is expected. A NaN is never within its tolerance."""
    value, tolerance = storable(expected, dtype)
    share = ew.fabs(actual.value - value) / tolerance
    if ew.somewhere(ew.logical_not(share <= 1)):
        overflowed = (ew.fabs(value) + expected.error > (math.inf if dtype.saturates else dtype.largest)) & (
            actual.value == ew.copysign(math.inf, value)
        )
        share = ew.where(ew.isnan(expected.error) | overflowed, 0, ew.where(ew.isnan(share), math.inf, share))
    return share
