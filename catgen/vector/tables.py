"""The tables of offsets by which a row program gathers, where a move of columns is not one of whole blocks."""

import math
from typing import NamedTuple

from catgen.base.integers import round_up
from catgen.ir.graph import Node
from catgen.ir.rules import width
from catgen.vector.instructions import BLOCK

_LEAST_LENGTH = 512  # so that each instruction has enough to do


class Table(NamedTuple):
    name: str  # moves that are alike share one
    length: int


def table_of(node: Node, alignment: int) -> Table | None:
    """`alignment` is what the pitch of a period is a multiple of."""
    if node.op == "stretch":
        period = width(node.args[0].shape).fixed
        pitch = round_up(period * node.attr, alignment)
        return Table(f"period{period}by{node.attr}", _doubled(pitch, 2 * _LEAST_LENGTH))
    if node.op == "rotate_half" and node.attr % (2 * BLOCK):
        return Table(f"run{node.attr}", _doubled(math.lcm(node.attr, BLOCK), _LEAST_LENGTH))
    if node.op == "repeat" and (period := width(node.args[0].shape).fixed) % BLOCK:
        return Table(f"period{period}", _doubled(math.lcm(period, BLOCK), _LEAST_LENGTH))
    return None


def _doubled(length: int, least: int) -> int:
    return length if length >= least else _doubled(2 * length, least)
