"""The parts of ops' declarations that are too long for a line: checks of settings, shapes, and sugar."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from catgen.ir.axes import MX_BLOCK, Axis, M, N, Shape, ShapeError, columns_of
from catgen.ir.graph import Node, const

MAX_EXPONENT = 16
MAX_RUN = 1 << 12


def exponent(value: object) -> int:
    if not isinstance(value, Real) or value % 1 or abs(float(value)) > MAX_EXPONENT:
        raise ValueError(
            f"an exponent must be a whole number from -{MAX_EXPONENT} to {MAX_EXPONENT}; "
            "for others use sqrt, rsqrt, or exp and log."
        )
    return int(float(value))


def run_length(value: object) -> int:
    if not isinstance(value, Real) or value % 2 or not 2 <= float(value) <= MAX_RUN:
        raise ValueError(f"a run must be an even number of columns, from 2 to {MAX_RUN}, as in rotate_half(x, 128).")
    return int(float(value))


def width(shape: Shape) -> Axis:
    """The columns that a reduction or an output spans. What is the same in every column is spread over all N."""
    return columns_of(shape) or N


def along_rows(shapes: Sequence[Shape], setting: Any) -> Shape:
    return (M,)


def along_columns(shapes: Sequence[Shape], setting: Any) -> Shape:
    return (width(shapes[0]),)


def same_columns(shapes: Sequence[Shape], setting: Any) -> Shape:
    if not columns_of(shapes[0]):
        raise ShapeError("its operand is the same in every column, so there are no columns to choose from")
    return shapes[0]


def half_the_columns(shapes: Sequence[Shape], setting: Any) -> Shape:
    return tuple(axis if axis == M else axis.halved for axis in same_columns(shapes, setting))


def block_for_each_column(shapes: Sequence[Shape], setting: Any) -> Shape:
    return tuple(axis if axis == M else replace(axis, divisor=axis.divisor // MX_BLOCK) for axis in shapes[0])


def where(condition: Node, if_true: Node | float, if_false: Node | float) -> Node:
    return condition.apply("where", if_true, if_false)


def joined(op: str) -> Callable[[Node, Node], Node]:
    """Two conditions as one, by way of their values as 0 or 1."""
    return lambda p, q: where(p, 1, 0).apply(op, where(q, 1, 0)).apply("gt", 0)


def row_mean(x: Node) -> Node:
    return x.apply("row_sum") / Node("extent", attr=width(x.shape))


def row_argmax(x: Node) -> Node:
    """The least column that holds the maximum or, as in NumPy, a NaN."""
    minus_place = Node("col_index", attr=width(x.shape)) * -1.0
    not_a_number = where(x.apply("eq", x), const(float("-inf")), minus_place)
    return where(x.apply("eq", x.apply("row_max")), minus_place, not_a_number).apply("row_max") * -1.0


def rotate_pairs(x: Node) -> Node:
    return Node("rotate_half", (x,), 2)


def held_columns(shapes: Sequence[Shape], hold: int) -> Shape:
    period = width(shapes[0])
    return (*shapes[0][:-1], replace(period, fixed=period.fixed * hold))
