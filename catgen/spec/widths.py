"""col_index() has no width of its own, and takes that of whatever it meets."""

from collections.abc import Sequence
from dataclasses import replace

from catgen.ir.axes import ANY_WIDTH, Axis, N, ShapeError, broadcast, columns_of
from catgen.ir.graph import Node, ordered
from catgen.ir.ops import OPS

MAX_DIVISOR = 16


def at_width(node: Node, width: Axis) -> Node:
    if ANY_WIDTH not in node.shape:
        return node
    new: dict[Node, Node] = {}
    for part in ordered([node]):
        if ANY_WIDTH in part.shape:
            args = tuple(new.get(arg, arg) for arg in part.args)
            new[part] = replace(part, args=args) if args else replace(part, attr=width)
    return new[node]


def applied(op: str, operands: Sequence[Node], setting: object = None) -> Node:
    """Raises ShapeError."""
    width = columns_of(broadcast(*(operand.shape for operand in operands)))
    if width == ANY_WIDTH and not OPS[op].is_elementwise:
        width = N
    if width and width != ANY_WIDTH:
        operands = [at_width(operand, width) for operand in operands]
    node = Node(op, tuple(operands), setting)
    if (columns := columns_of(node.shape)) and columns.divisor > MAX_DIVISOR:
        raise ShapeError(f"its result would be {str(columns).upper()} wide, and the narrowest is N/{MAX_DIVISOR}")
    return node
