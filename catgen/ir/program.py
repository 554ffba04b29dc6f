"""The whole meaning of an operator."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from catgen.ir.axes import Axis, K, M, N, Shape, columns_of
from catgen.ir.graph import Graph, Node, ordered
from catgen.ir.ops import OPS
from catgen.ir.tensors import Tensor


class Multiple(NamedTuple):
    """N must be a multiple of `of`."""

    of: int
    why: str


@dataclass(frozen=True)
class Program:
    name: str
    graph: Graph
    product: Node | None = None  # the matmul whose result `graph` reads as `acc`; its setting says whether it is HF32
    stack: Axis | None = None  # of batches or groups
    groups: Tensor | None = None  # says which rows each group has

    @property
    def axes(self) -> Shape:
        """Those of a launch's shape, as users give it."""
        return (M, N, K) if self.product else (M, N)

    @cached_property
    def operands(self) -> tuple[Tensor, ...]:
        return tuple(node.attr for node in ordered([self.product] if self.product else []) if node.op == "load")

    @cached_property
    def multiples(self) -> tuple[Multiple, ...]:
        found: dict[int, str] = {}
        for node in self.graph.nodes:
            if OPS[node.op].moves_columns and (columns := columns_of(node.shape)):
                run = {"rotate_half": node.attr, "rotate_pairs": 2}.get(node.op)
                why = f"{node.op} works on runs of {run} columns" if run else f"{node.op} takes half of the columns"
                found.setdefault(columns.divisor * (run or 1), why + _within(columns if run else N))
        for tensor in self.graph.inputs:
            if columns := tensor.columns:
                why = f"{tensor.name} has a period of {tensor.period}{_within(columns)}"
                found.setdefault(
                    columns.divisor * (tensor.period or 1), why if tensor.period else f"{tensor.name} is {columns} wide"
                )
        return tuple(Multiple(of, why) for of, why in sorted(found.items()) if of > 1)


def _within(columns: Axis) -> str:
    return "" if columns == N else f", within {columns}"
