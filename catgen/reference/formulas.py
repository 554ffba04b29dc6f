"""Each op's meaning, with a bound on the error of a float32 implementation whose operands have errors of their own."""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from catgen.dtypes import FLOAT32, DType

Array = Any  # a float64 array or scalar
EPSILON = FLOAT32.epsilon
_UNDERFLOW = 2.0**-118  # vector units may flush subnormal numbers, here after scaling by up to 256


class Bounded(NamedTuple):
    """`error` is NaN where a value left float32's range on the way. Chips differ there, so nothing is expected."""

    value: Array
    error: Array


def rounded(value: Array, error: Array, roundings: float) -> Bounded:
    magnitude = np.abs(value)
    error = error + (magnitude * (roundings * EPSILON) + _UNDERFLOW)
    if not np.max(magnitude) + np.max(error) < FLOAT32.largest:
        error = np.where(magnitude + error < FLOAT32.largest, error, np.nan)
    return Bounded(value, error)


def as_float32(value: Array, error: Array = 0.0) -> Bounded:
    return Bounded(value, error + np.abs(value - np.float32(value)))


def step(value: Array, dtype: DType) -> Array:
    """The distance between neighbours of `dtype` around `value`."""
    if not dtype.is_float:
        return 1.0
    power_of_two = (np.asarray(value, np.float64).view(np.uint64) & np.uint64(0x7FF << 52)).view(np.float64)
    return np.maximum(power_of_two * (2 * dtype.epsilon), dtype.smallest_step)


def _round_to(value: Array, dtype: DType) -> Array:
    spacing = step(value, dtype)
    nearest = np.rint(value / spacing) * spacing
    if not dtype.is_float:
        return np.clip(nearest, -dtype.largest - 1, dtype.largest)
    return np.where(np.abs(nearest) > dtype.largest, np.nan, nearest)


def _monotonic(function: Callable[[Array], Array], roundings: float) -> Callable[[Bounded], Bounded]:
    def apply(x: Bounded) -> Bounded:
        value = function(x.value)
        if np.ndim(x.error) == 0 and x.error == 0:  # an input, whose bound needs no more evaluations
            return rounded(value, 0.0, roundings)
        error = np.maximum(np.abs(function(x.value + x.error) - value), np.abs(function(x.value - x.error) - value))
        return rounded(value, error, roundings)

    return apply


def _gated(gate: Callable[[Array], Array]) -> Callable[[Bounded], Bounded]:
    """x * gate(x), for the activations whose slope stays below 1.13 and whose gate is right to 8 roundings of 1."""
    return lambda x: rounded(x.value * gate(x.value), 1.13 * x.error + 8 * EPSILON * np.abs(x.value), 0)


@cache
def _erf_table() -> tuple[Array, Array]:
    grid = np.arange(6 * 1024 + 1) / 1024
    return np.array([math.erf(x) for x in grid]), 2 / math.sqrt(math.pi) * np.exp(-grid * grid)


def erf(x: Array) -> Array:
    """NumPy has no erf. Taylor's series about the nearest of math.erf's values is good to 1e-13."""
    values, slopes = _erf_table()
    size = np.minimum(np.abs(x), 6.0)
    nearest = np.rint(np.fmin(size, 6.0) * 1024)  # fmin gives a NaN an index too
    index, at = nearest.astype(np.intp), nearest / 1024
    h = size - at
    return np.copysign(values.take(index) + slopes.take(index) * h * (1 - h * (at - h * (2 / 3 * at * at - 1 / 3))), x)


def _logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _add(x: Bounded, y: Bounded) -> Bounded:
    return rounded(x.value + y.value, x.error + y.error, 2)


def _neg(x: Bounded) -> Bounded:
    return Bounded(-x.value, x.error)


def _mul(x: Bounded, y: Bounded) -> Bounded:
    return rounded(x.value * y.value, x.error * (np.abs(y.value) + y.error) + y.error * np.abs(x.value), 2)


def _div(x: Bounded, y: Bounded) -> Bounded:
    value, margin = np.divide(x.value, y.value), np.abs(y.value) - y.error
    return rounded(value, (x.error + np.abs(value) * y.error) / np.where(margin > 0, margin, np.nan), 4)


def _maximum(x: Bounded, y: Bounded) -> Bounded:
    value = np.maximum(x.value, y.value)
    # An operand's error counts only as far as it could lift that operand above the result.
    return Bounded(value, np.maximum(x.error - (value - x.value), y.error - (value - y.value)))


def _minimum(x: Bounded, y: Bounded) -> Bounded:
    return _neg(_maximum(_neg(x), _neg(y)))


def _comparison(holds: Callable[[Array, Array], Array]) -> Callable[[Bounded, Bounded], Bounded]:
    """Its error is 1 where the operands are too close to call, and otherwise 0."""

    def compare(x: Bounded, y: Bounded) -> Bounded:
        doubt = (x.error + y.error) * (x is not y)  # a value equals itself, whatever its error
        return Bounded(holds(x.value, y.value), ((np.abs(x.value - y.value) <= doubt) & (doubt > 0)) + 0 * doubt)

    return compare


def _where(condition: Bounded, p: Bounded, q: Bounded) -> Bounded:
    either = (np.abs(p.value - q.value) + p.error + q.error) * condition.error
    error = np.where(condition.error == 0, np.where(condition.value, p.error, q.error), either)
    return Bounded(np.where(condition.value, p.value, q.value), error)


def _pow(x: Bounded, exponent: int) -> Bounded:
    result = _ONE
    for _ in range(abs(exponent)):
        result = _mul(result, x)
    return _div(_ONE, result) if exponent < 0 else result


def _cast(x: Bounded, dtype: DType) -> Bounded:
    value = _round_to(x.value, dtype)
    error = np.maximum(_round_to(x.value + x.error, dtype) - value, value - _round_to(x.value - x.error, dtype))
    return as_float32(value, error)


_ZERO, _ONE = Bounded(0.0, 0.0), Bounded(1.0, 0.0)
_sqrt = _monotonic(np.sqrt, 4)

FORMULAS: dict[str, Callable[..., Bounded]] = {
    "add": _add,
    "sub": lambda x, y: _add(x, _neg(y)),
    "mul": _mul,
    "div": _div,
    "neg": _neg,
    "pow": _pow,
    "abs": lambda x: Bounded(np.abs(x.value), x.error),
    "exp": _monotonic(np.exp, 4),
    "log": _monotonic(np.log, 4),
    "sqrt": _sqrt,
    "rsqrt": lambda x: _div(_ONE, _sqrt(x)),
    "tanh": _monotonic(np.tanh, 16),
    "erf": _monotonic(erf, 16),
    "maximum": _maximum,
    "minimum": _minimum,
    "clamp": lambda x, lo, hi: _minimum(_maximum(x, lo), hi),
    "relu": lambda x: _maximum(x, _ZERO),
    "leaky_relu": lambda x, slope: _add(_maximum(x, _ZERO), _mul(_minimum(x, _ZERO), slope)),
    "sigmoid": _monotonic(_logistic, 10),
    "silu": _gated(_logistic),
    "gelu_tanh": _gated(lambda x: (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))) / 2),
    "gelu_erf": _gated(lambda x: (1 + erf(x / math.sqrt(2))) / 2),
    "where": _where,
    "cast": _cast,
    **{name: _comparison(getattr(operator, name)) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
}
