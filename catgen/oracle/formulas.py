"""Each op's meaning, with a bound on the error of a float32 implementation whose operands have errors of their own.

A formula is made of `elementwise`'s functions and does not branch on data, so that `tracing` can print it as C++.
"""

import math
import operator
from collections.abc import Callable

from catgen.hardware.dtypes import FLOAT32
from catgen.oracle import elementwise as ew
from catgen.oracle.bounds import EPSILON, Array, Bounded, as_float32, correctly_rounded, distance, round_to, rounded

Formula = Callable[..., Bounded]
_ZERO, _ONE = Bounded(0.0, 0.0), Bounded(1.0, 0.0)


def _monotonic(function: Callable[[Array], Array], roundings: float) -> Formula:
    def apply(x: Bounded) -> Bounded:
        value = function(x.value)
        if not ew.somewhere(x.error != 0):  # an input, whose bound needs no more evaluations
            return rounded(value, 0.0, roundings)
        error = ew.maximum(distance(function(x.value + x.error), value), distance(function(x.value - x.error), value))
        return rounded(value, error, roundings)

    return apply


def _gated(gate: Callable[[Array], Array]) -> Formula:
    """x * gate(x), for the activations whose slope stays below 1.13 and whose gate is right to 8 roundings of 1."""
    return lambda x: rounded(x.value * gate(x.value), 1.13 * x.error + 8 * EPSILON * ew.fabs(x.value), 0)


def _logistic(x: Array) -> Array:
    return 1 / (1 + ew.exp(-x))


def _size(value: Array) -> Array:
    """Finite even for an infinity, so that it may multiply an error of zero."""
    return ew.minimum(ew.fabs(value), FLOAT32.largest)


def _neg(x: Bounded) -> Bounded:
    return Bounded(-x.value, x.error)


def _add(x: Bounded, y: Bounded) -> Bounded:
    return Bounded(x.value + y.value, x.error + y.error)


def _mul(x: Bounded, y: Bounded) -> Bounded:
    value, error = x.value * y.value, x.error * (_size(y.value) + y.error) + y.error * _size(x.value)
    if ew.somewhere(ew.isinf(value)):  # then each factor's sign must be certain
        error = ew.where(
            ew.isinf(value) & ((ew.fabs(x.value) <= x.error) | (ew.fabs(y.value) <= y.error)), math.nan, error
        )
    return Bounded(value, error)


def _div(x: Bounded, y: Bounded) -> Bounded:
    value, margin = ew.divide(x.value, y.value), ew.fabs(y.value) - y.error
    return rounded(value, (x.error + _size(value) * y.error) / ew.where(margin > 0, margin, math.nan), 4)


def _maximum(x: Bounded, y: Bounded) -> Bounded:
    value = ew.maximum(x.value, y.value)
    # An operand's error counts only as far as it could lift that operand above the result.
    return Bounded(value, ew.maximum(x.error - distance(value, x.value), y.error - distance(value, y.value)))


def _minimum(x: Bounded, y: Bounded) -> Bounded:
    return _neg(_maximum(_neg(x), _neg(y)))


def _comparison(holds: Callable[[Array, Array], Array]) -> Formula:
    """Its error is 1 where the operands are too close to call, and otherwise 0."""

    def compare(x: Bounded, y: Bounded) -> Bounded:
        doubt = x.error + y.error
        too_close = (ew.fabs(x.value - y.value) <= doubt) & (doubt > 0)
        return Bounded(holds(x.value, y.value) * 1.0, too_close + 0 * doubt)

    return compare


def _where(condition: Bounded, p: Bounded, q: Bounded) -> Bounded:
    either = (distance(p.value, q.value) + p.error + q.error) * condition.error
    either = ew.where(either < math.inf, either, math.nan)
    holds = condition.value != 0
    return Bounded(
        ew.where(holds, p.value, q.value), ew.where(condition.error == 0, ew.where(holds, p.error, q.error), either)
    )


def _stepped(step: Callable[[Array], Array]) -> Formula:
    def apply(x: Bounded) -> Bounded:
        value, low, high = step(x.value), step(x.value - x.error), step(x.value + x.error)
        return Bounded(value, ew.maximum(distance(high, value), distance(low, value)))

    return apply


_floor = _stepped(ew.floor)


def _floordiv(x: Bounded, y: Bounded) -> Bounded:
    """Small whole numbers are divided exactly, whatever their type."""
    value, error = _floor(rounded(*_div(x, y), 4))
    x_is, y_is = ((z.error == 0) & (z.value == ew.floor(z.value)) & (ew.fabs(z.value) < 2.0**23) for z in (x, y))
    return Bounded(value, ew.where(x_is & y_is, 0 * error, error))


def _mod(x: Bounded, y: Bounded) -> Bounded:
    return FORMULAS["sub"](x, FORMULAS["mul"](_floordiv(x, y), y))


def _whole_floordiv(x: Bounded, y: Bounded) -> Bounded:
    """Zero for a divisor of zero, as in NumPy."""
    is_promised = (x.error + y.error == 0) & (y.value >= -(2.0**31)) & (y.value < 2.0**31)
    value = ew.where(y.value == 0, 0, ew.floor(ew.divide(x.value, y.value)))
    return Bounded(value, ew.where(is_promised, 0, math.nan))


def _whole_mod(x: Bounded, y: Bounded) -> Bounded:
    quotient, error = _whole_floordiv(x, y)
    return Bounded(ew.where(y.value == 0, 0, x.value - quotient * y.value), error)


def from_whole(x: Bounded) -> Bounded:
    """A quotient or a remainder of integers, in float32."""
    value, error = as_float32(x)
    return Bounded(value, ew.where(ew.fabs(value) < 2.0**31, error, rounded(value, error, 16).error))


def _joined(pick: Formula) -> Formula:
    """Two conditions. One that is too close to call matters only if the other leaves the result open."""

    def join(p: Bounded, q: Bounded) -> Bounded:
        halves = (Bounded(ew.where(x.error == 0, x.value, 0.5), 0.0) for x in (p, q))
        return Bounded(pick(p, q).value, (pick(*halves).value == 0.5) + 0 * (p.error + q.error))

    return join


def _closed_on_integers(add: Formula, mul: Formula, neg: Formula) -> dict[str, Formula]:
    """The ops that make integers of integers, given how sums, products and signs are kept."""

    def power(x: Bounded, exponent: int) -> Bounded:
        result = _ONE
        for _ in range(abs(exponent)):
            result = mul(result, x)
        return _div(_ONE, result) if exponent < 0 else result

    return {
        "add": add,
        "sub": lambda x, y: add(x, _neg(y)),
        "mul": mul,
        "neg": neg,
        "pow": power,
        "abs": lambda x: Bounded(ew.maximum(x.value, neg(x).value), x.error),
        "maximum": _maximum,
        "minimum": _minimum,
        "clamp": lambda x, lo, hi: _minimum(_maximum(x, lo), hi),
        "relu": lambda x: _maximum(x, _ZERO),
        "leaky_relu": lambda x, slope: add(_maximum(x, _ZERO), mul(_minimum(x, _ZERO), slope)),
        "where": _where,
        "round": _stepped(ew.rint),
        "floor": _floor,
        "ceil": lambda x: _neg(_floor(_neg(x))),
    }


def _kept_whole(x: Bounded) -> Bounded:
    """An integer is exact up to 2**50, and past that as good as a float32."""
    return Bounded(x.value, ew.where(ew.fabs(x.value) <= 2.0**50, x.error, rounded(*x, 16).error))


def _wrap(value: Array) -> Array:
    return value - ew.floor(value / 2.0**32 + 0.5) * 2.0**32


def _kept_in_int32(value: Array, true: Bounded) -> Bounded:
    is_certain = (true.error == 0) | (ew.fabs(true.value) + true.error < 2.0**31)
    return Bounded(_wrap(value), ew.where(is_certain, true.error, math.nan))


def _wrapping_mul(x: Bounded, y: Bounded) -> Bounded:
    high = ew.floor(x.value / 2.0**16)  # in two parts, since a double does not hold the whole product
    return _kept_in_int32(_wrap(high * y.value) * 2.0**16 + (x.value - high * 2.0**16) * y.value, _mul(x, y))


_sqrt = _monotonic(ew.sqrt, 4)

FORMULAS: dict[str, Formula] = {
    **_closed_on_integers(lambda x, y: correctly_rounded(_add(x, y)), lambda x, y: correctly_rounded(_mul(x, y)), _neg),
    "div": _div,
    "floordiv": _floordiv,
    "mod": _mod,
    "exp": _monotonic(ew.exp, 4),
    "log": _monotonic(ew.log, 4),
    "sqrt": _sqrt,
    "rsqrt": lambda x: _div(_ONE, _sqrt(x)),
    "tanh": _monotonic(ew.tanh, 16),
    "erf": _monotonic(ew.erf, 16),
    "sigmoid": _monotonic(_logistic, 10),
    "silu": _gated(_logistic),
    "gelu_tanh": _gated(lambda x: (1 + ew.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))) / 2),
    "gelu_erf": _gated(lambda x: (1 + ew.erf(x / math.sqrt(2))) / 2),
    "cast": lambda x, dtype: as_float32(round_to(x, dtype)),
}
COMPARISONS = {name: _comparison(getattr(operator, name)) for name in ("lt", "le", "gt", "ge", "eq", "ne")}
LOGIC: dict[str, Formula] = {
    "and": _joined(_minimum),
    "or": _joined(_maximum),
    "not": lambda p: Bounded(1 - p.value, p.error),
}
# As Python's integers do it, and as NumPy's int32 does.
WHOLE = _closed_on_integers(lambda x, y: _kept_whole(_add(x, y)), lambda x, y: _kept_whole(_mul(x, y)), _neg)
WHOLE |= {"floordiv": _whole_floordiv, "mod": _whole_mod}
WRAPPING = _closed_on_integers(
    lambda x, y: _kept_in_int32(x.value + y.value, _add(x, y)), _wrapping_mul, lambda x: _kept_in_int32(-x.value, x)
)
WRAPPING |= {"floordiv": lambda x, y: _kept_in_int32((z := _whole_floordiv(x, y)).value, z), "mod": _whole_mod}
