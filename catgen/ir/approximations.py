"""Composite ops as primitives, in forms that give no NaN for large arguments and stay accurate near zero.

The coefficients are minimax fits, lowest power first. The oracle states the error that each form may have.
"""

import math
from collections.abc import Sequence

from catgen.hardware.dtypes import FLOAT32, INT32
from catgen.ir.graph import Node, const, select

# tanh(x) / x as a polynomial in x * x, for |x| < 0.6
_TANH = (1.0, -0.33332598209381104, 0.13313114643096924, -0.0522117093205452, 0.015612469054758549)
# erf(x) / x as a ratio of polynomials in x * x, for |x| <= 3.92; beyond that erf rounds to 1
_ERF_NUMERATOR = (
    1.128379225730896,
    0.19242504239082336,
    0.055568937212228775,
    0.004191964399069548,
    0.0004052952863276005,
    6.572205620614113e-06,
)
_ERF_DENOMINATOR = (
    1.0,
    0.503865659236908,
    0.11720134317874908,
    0.016206562519073486,
    0.0014064348069950938,
    7.09939849912189e-05,
    2.4806530518617365e-07,
)
# Both GELUs are x / (1 + exp(x * p(x * x))). For the exact one, p is fitted to the normal distribution for |x| <= 6.
_GELU_TANH = (-2 * math.sqrt(2 / math.pi), -2 * math.sqrt(2 / math.pi) * 0.044715)
_GELU_ERF = (
    -1.5957698822021484,
    -0.07266616821289062,
    6.518990994663909e-05,
    0.00011061241093557328,
    -7.929493222036399e-06,
    2.6452715928826365e-07,
    -3.512357960033796e-09,
)


def _polynomial(coefficients: Sequence[float], x: Node) -> Node:
    result = x * coefficients[-1]
    for coefficient in reversed(coefficients[1:-1]):
        result = (result + coefficient) * x
    return result + coefficients[0]


def clamp(x: Node, lo: Node | float, hi: Node | float) -> Node:
    return x.apply("maximum", lo).apply("minimum", hi)


def logistic(numerator: Node | float, exponent: Node) -> Node:
    # Where exp overflows, the quotient is its limit, zero.
    return numerator / (exponent.apply("exp") + 1)


def tanh(x: Node) -> Node:
    square = x * x
    return select("lt", square, const(0.36), _polynomial(_TANH, square) * x, logistic(-2, x * 2) + 1)


def erf(x: Node) -> Node:
    x = clamp(x, -3.92, 3.92)
    square = x * x
    return clamp(_polynomial(_ERF_NUMERATOR, square) * x / _polynomial(_ERF_DENOMINATOR, square), -1, 1)


def power(x: Node, exponent: int) -> Node:
    if exponent == 0:
        return select("eq", x, x, const(1), const(1))  # which keeps the shape of x
    if exponent < 0:
        return 1 / power(x, -exponent)
    if exponent == 1:
        return x
    root = power(x, exponent // 2)
    return root * root * x if exponent % 2 else root * root


def gelu_tanh(x: Node) -> Node:
    return logistic(x, _polynomial(_GELU_TANH, x * x) * x)


def gelu_erf(x: Node) -> Node:
    return logistic(x, _polynomial(_GELU_ERF, (x * x).apply("minimum", 36)) * x)


def leaky_relu(x: Node, slope: Node) -> Node:
    """The instruction takes only a scalar as its slope."""
    return x.apply("leaky_relu", slope) if slope.uniform else select("lt", x, const(0), x * slope, x)


def has_exact_reciprocal(node: Node) -> bool:
    if node.op != "const":
        return False
    fraction, exponent = math.frexp(abs(node.attr))
    return fraction == 0.5 and abs(exponent) < 126


def floor_quotient(x: Node, y: Node) -> Node:
    """The vector unit's quotient may be off in its last place, so the remainder's sign has the last word.

    It is exact for any int32 but a y of 0, and for whole floats with |x| <= 2**23 and |x| + |y| < 2**24.
    """
    if x.dtype.is_float and has_exact_reciprocal(y):
        return (x / y).apply("floor")

    def real(value: Node) -> Node:
        if value.dtype.is_float:
            return value
        return const(value.attr) if value.op == "const" else Node("convert", (value,), dtype=FLOAT32)

    def nearest(value: Node) -> Node:
        ratio = real(value) / real(y)
        return ratio.apply("round") if x.dtype.is_float else Node("convert", (ratio,), dtype=INT32)

    quotient = nearest(x)
    if not x.dtype.is_float:  # float32 has dropped the last bits of a large one
        quotient += nearest(x.apply("sub", quotient * y))
    rest = real(x.apply("sub", quotient * y))
    if y.op == "const":
        return select("lt" if y.attr > 0 else "gt", rest, const(0), quotient + -1, quotient)
    return select("lt", rest / real(y), const(0), quotient + -1, quotient)
