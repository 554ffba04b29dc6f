"""The expression language for epilogues that are written as Python functions.

catgen calls such a function once, with symbols in place of `acc` and the inputs, and records what it does.
"""

import contextlib
import math
import numbers
from collections.abc import Callable
from typing import NoReturn

from catgen.dtypes import FLOAT32, dtype_named
from catgen.errors import SpecError
from catgen.graph.ir import Node, Tensor, const, load

__all__ = [
    "abs",
    "cast",
    "clamp",
    "col_max",
    "col_sum",
    "erf",
    "exp",
    "gelu_erf",
    "gelu_tanh",
    "leaky_relu",
    "log",
    "maximum",
    "minimum",
    "relu",
    "row_max",
    "row_sum",
    "rsqrt",
    "sigmoid",
    "silu",
    "sqrt",
    "tanh",
    "where",
]


def _method(op: str, reflected: bool = False) -> Callable[..., "Expr"]:
    return lambda *operands: call(op, *(operands[::-1] if reflected else operands))


class Expr:
    """A symbol that stands for every element of a matrix."""

    __array_ufunc__ = None  # makes NumPy's numbers defer to the operators below

    def __init__(self, node: Node) -> None:
        self.node = node

    __add__, __radd__ = _method("add"), _method("add", reflected=True)
    __sub__, __rsub__ = _method("sub"), _method("sub", reflected=True)
    __mul__, __rmul__ = _method("mul"), _method("mul", reflected=True)
    __truediv__, __rtruediv__ = _method("div"), _method("div", reflected=True)
    __neg__, __abs__ = _method("neg"), _method("abs")
    __lt__, __le__, __gt__, __ge__ = _method("lt"), _method("le"), _method("gt"), _method("ge")
    __eq__, __ne__ = _method("eq"), _method("ne")  # type: ignore[assignment]

    def __pos__(self) -> "Expr":
        return self

    def __pow__(self, exponent: int) -> "Expr":
        if not isinstance(exponent, numbers.Real):
            raise SpecError("epilogue: an exponent must be a whole number")
        return Expr(Node("pow", (self.node,), exponent))

    def __bool__(self) -> NoReturn:
        raise SpecError(
            "epilogue: if, and, or, max() and min() cannot look at a matrix; "
            "use catgen.where, catgen.maximum or catgen.minimum"
        )


Operand = Expr | float


def node_of(operand: object) -> Node:
    if isinstance(operand, Expr):
        return operand.node
    with contextlib.suppress(OverflowError):
        if isinstance(operand, numbers.Real) and math.isfinite(operand):
            return const(float(operand))
    raise SpecError(f"epilogue: expected an expression or a finite number, not {operand!r:.60}")


def symbol(name: str) -> Expr:
    """A reference to `acc`, an input or a value. Its type is looked up when the graph is built."""
    return Expr(load(Tensor(name, FLOAT32)))


def call(op: str, *operands: object) -> Expr:
    return Expr(Node(op, tuple(map(node_of, operands))))


def _unary(op: str) -> Callable[[Operand], Expr]:
    return lambda x: call(op, x)


abs, exp, log, sqrt, rsqrt, tanh, erf = map(_unary, ("abs", "exp", "log", "sqrt", "rsqrt", "tanh", "erf"))
relu, sigmoid, silu, gelu_tanh, gelu_erf = map(_unary, ("relu", "sigmoid", "silu", "gelu_tanh", "gelu_erf"))
row_sum, row_max, col_sum, col_max = map(_unary, ("row_sum", "row_max", "col_sum", "col_max"))


def maximum(x: Operand, y: Operand) -> Expr:
    return call("maximum", x, y)


def minimum(x: Operand, y: Operand) -> Expr:
    return call("minimum", x, y)


def clamp(x: Operand, lo: Operand, hi: Operand) -> Expr:
    return call("clamp", x, lo, hi)


def leaky_relu(x: Operand, slope: Operand) -> Expr:
    return call("leaky_relu", x, slope)


def where(condition: Expr, if_true: Operand, if_false: Operand) -> Expr:
    return call("where", condition, if_true, if_false)


def cast(x: Operand, dtype: object) -> Expr:
    """Round to `dtype` at this point, and go on in float32."""
    try:
        return Expr(Node("cast", (node_of(x),), dtype_named(dtype)))
    except ValueError as error:
        raise SpecError(f"epilogue: cast: {error}") from None
