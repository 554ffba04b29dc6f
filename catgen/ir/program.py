"""The whole meaning of an operator."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from catgen.ir.axes import Axis, K, M, N, Shape, columns_of
from catgen.ir.graph import Graph, Node, load, ordered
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
        nodes = self.graph.nodes
        # A kernel takes `left` and `right` as it loads, so no run or period may lie across the middle.
        halves = dict.fromkeys(nodes, 1)
        for node in reversed(nodes):
            for arg in node.args if columns_of(node.shape) else ():
                halves[arg] = max(halves[arg], halves[node] * (2 if node.op in ("left", "right") else 1))
        found: dict[int, str] = {}
        for node in nodes:
            if columns := columns_of(node.shape):
                run, why = _run_of(node)
                part = replace(columns, divisor=columns.divisor * halves[node]) if run > 1 else columns
                found.setdefault(part.divisor * run, why if part == N or run == 1 else f"{why}, within {part}")
        for tensor in self.graph.inputs:  # even one that nothing reads has its shape
            if tensor.columns:
                found.setdefault(tensor.columns.divisor * (tensor.period or 1), _run_of(load(tensor))[1])
        return tuple(Multiple(of, why) for of, why in sorted(found.items()) if of > 1)


def _run_of(node: Node) -> tuple[int, str]:
    """How many of its columns belong together, and what it asks of N."""
    if node.op == "load" and node.attr.period:
        return node.attr.period, f"{node.attr.name} has a period of {node.attr.period}"
    if node.op == "load":
        return 1, f"{node.attr.name} is {node.attr.columns} wide"
    if run := {"rotate_half": node.attr, "rotate_pairs": 2}.get(node.op):
        return run, f"{node.op} works on runs of {run} columns"
    return 1, f"{node.op if OPS[node.op].moves_columns else 'a value'} takes half of the columns"
