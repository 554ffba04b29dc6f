"""Symbols, for an epilogue that is written as a Python function.

catgen calls such a function once, with symbols in place of `acc` and the inputs, and records what it does.
"""

import contextlib
import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from catgen.base.errors import SpecError


@dataclass(frozen=True, eq=False)
class Written:
    """An op on its operands, with no type or shape yet. It is enough to print an expression."""

    op: str
    args: tuple["Written", ...] = field(default=(), repr=False)
    attr: Any = None


class _Name(NamedTuple):
    name: str


def _method(op: str, reflected: bool = False) -> Callable[..., "Expr"]:
    return lambda *operands: call(op, *(operands[::-1] if reflected else operands))


class Expr:
    """A symbol that stands for every element of a matrix."""

    __array_ufunc__ = None  # makes NumPy's numbers defer to the operators below

    def __init__(self, written: Written) -> None:
        self.written = written

    __add__, __radd__ = _method("add"), _method("add", reflected=True)
    __sub__, __rsub__ = _method("sub"), _method("sub", reflected=True)
    __mul__, __rmul__ = _method("mul"), _method("mul", reflected=True)
    __truediv__, __rtruediv__ = _method("div"), _method("div", reflected=True)
    __floordiv__, __rfloordiv__ = _method("floordiv"), _method("floordiv", reflected=True)
    __mod__, __rmod__ = _method("mod"), _method("mod", reflected=True)
    __floor__, __ceil__ = _method("floor"), _method("ceil")
    __neg__, __abs__ = _method("neg"), _method("abs")
    __lt__, __le__, __gt__, __ge__ = _method("lt"), _method("le"), _method("gt"), _method("ge")
    __eq__, __ne__ = _method("eq"), _method("ne")  # type: ignore[assignment]
    __and__, __or__, __invert__ = _method("and"), _method("or"), _method("not")

    def __pos__(self) -> "Expr":
        return self

    def __round__(self) -> "Expr":
        return call("round", self)

    def __pow__(self, exponent: int) -> "Expr":
        if not isinstance(exponent, numbers.Real):
            raise SpecError("epilogue: an exponent must be a whole number")
        return call("pow", self, setting=exponent)

    def __bool__(self) -> NoReturn:
        raise SpecError(
            "epilogue: if, and, or, max() and min() cannot look at a matrix; "
            "use catgen.where, & and |, catgen.maximum or catgen.minimum"
        )


def written(operand: object) -> Written:
    if isinstance(operand, Expr):
        return operand.written
    with contextlib.suppress(OverflowError):
        if isinstance(operand, numbers.Real) and not math.isnan(operand):
            return Written("const", attr=float(operand))
    raise SpecError(f"epilogue: expected an expression or a number, not {operand!r:.60}")


def symbol(name: str) -> Expr:
    """A reference to `acc`, an input or a value."""
    return Expr(Written("load", attr=_Name(name)))


def call(op: str, *operands: object, setting: object = None) -> Expr:
    return Expr(Written(op, tuple(map(written, operands)), setting))
