"""Runs a formula on symbols, which gives its C++. So a host sample holds its kernel to the bounds of `verify`."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from catgen.ir.graph import ordered

_LONGEST_INLINE = 60


@dataclass(frozen=True, eq=False)
class _Expression:
    form: str
    args: tuple["_Expression", ...] = ()


def _operator(symbol: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    form = f"({{}} {symbol} {{}})"
    return lambda x, y: Symbol(form, x, y), lambda x, y: Symbol(form, y, x)


class Symbol:
    """Stands in for an array of doubles."""

    __array_ufunc__ = None  # makes NumPy's numbers defer to the operators below

    def __init__(self, form: str, *operands: Any) -> None:
        self.expression = _Expression(form, tuple(map(_expression, operands)))

    (__add__, __radd__), (__sub__, __rsub__) = _operator("+"), _operator("-")
    (__mul__, __rmul__), (__truediv__, __rtruediv__) = _operator("*"), _operator("/")
    (__and__, __rand__), (__or__, __ror__) = _operator("&&"), _operator("||")
    (__lt__, __gt__), (__le__, __ge__) = _operator("<"), _operator("<=")
    __eq__, __ne__ = _operator("==")[0], _operator("!=")[0]

    def __neg__(self) -> "Symbol":
        return Symbol("(-{})", self)


def _expression(operand: Any) -> _Expression:
    return operand.expression if isinstance(operand, Symbol) else _Expression(double(operand))


def double(number: float) -> str:
    """A C++ literal."""
    if math.isnan(number):
        return "NAN"
    if abs(math.frexp(number)[0]) == 0.5 and not 2**-10 < abs(number) < 2**10:
        text = float(abs(number)).hex().replace(".0000000000000", "")
    else:
        text = "INFINITY" if math.isinf(number) else repr(float(abs(number)))
    return f"(-{text})" if math.copysign(1, number) < 0 else text


def spelled(form: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Gives a function of arrays its C++."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*operands: Any) -> Any:
            return Symbol(form, *operands) if Symbol in map(type, operands) else function(*operands)

        return call

    return decorate


def statements(results: Sequence[Any]) -> tuple[list[str], list[str]]:
    """The C++ statements that the results need, and the expression for each."""
    roots = [_expression(result) for result in results]
    distinct: dict[tuple[str, tuple[_Expression, ...]], _Expression] = {}
    shared: dict[_Expression, _Expression] = {}
    for part in ordered(roots):
        args = tuple(shared[arg] for arg in part.args)
        shared[part] = distinct.setdefault((part.form, args), _Expression(part.form, args))
    uses = [*(shared[root] for root in roots), *(arg for part in distinct.values() for arg in part.args)]
    lines: list[str] = []
    texts: dict[_Expression, str] = {}
    for part in distinct.values():
        texts[part] = text = part.form.format(*(texts[arg] for arg in part.args))
        if part.args and (uses.count(part) > 1 or len(text) > _LONGEST_INLINE):
            texts[part] = f"t{len(lines)}"
            lines.append(f"double {texts[part]} = {_bare(text)};")
    return lines, [_bare(texts[shared[root]]) for root in roots]


def _bare(text: str) -> str:
    return text[1:-1] if text.startswith("(") else text
