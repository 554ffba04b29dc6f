"""The whole meaning of an operator."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from catgen.ir.attention import KEYS, QUERIES, Attention
from catgen.ir.axes import BATCHES, Axis, K, M, N, Shape, columns_of
from catgen.ir.factors import Operand
from catgen.ir.graph import Graph, Node, load
from catgen.ir.ops import OPS
from catgen.ir.tensors import Tensor


class Multiple(NamedTuple):
    """An extent must be a multiple of `of`."""

    of: int
    why: str
    axis: Axis = N


@dataclass(frozen=True)
class Program:
    name: str
    graph: Graph
    product: Node | None = None  # the matmul whose result `graph` reads as `acc`; its setting says whether it is HF32
    stack: Axis | None = None  # of batches or groups
    groups: Tensor | None = None  # says which rows each group has
    attention: Attention | None = None  # in place of `product`

    @property
    def axes(self) -> Shape:
        """Those of a launch's shape, as users give it."""
        if self.attention:
            return (BATCHES, QUERIES, KEYS)
        return (M, N, K) if self.product else (M, N)

    @property
    def written(self) -> Graph:
        """Every formula of the spec, to be shown."""
        if not (attention := self.attention):
            return self.graph
        formulas = (attention.score, *([attention.mask] if attention.mask else []), *self.graph.results)
        return replace(self.graph, outputs=(*attention.graph.outputs, *self.graph.outputs), results=formulas)

    @property
    def wraps(self) -> bool:
        return any(tensor.wraps for tensor in self.graph.inputs)

    @cached_property
    def factors(self) -> tuple[Operand, ...]:
        """A and B."""
        return tuple(map(Operand.of, self.product.args if self.product else ()))

    @property
    def operands(self) -> tuple[Tensor, ...]:
        """A and B as they are stored, or q, k and v."""
        return self.attention.operands if self.attention else tuple(operand.stored for operand in self.factors)

    @property
    def tables(self) -> tuple[Tensor, ...]:
        """The arrays that say where the operands' rows are."""
        return self.attention.tables if self.attention else (self.groups,) if self.groups else ()

    @property
    def scales(self) -> tuple[Tensor, ...]:
        """And offsets."""
        return tuple(tensor for operand in self.factors for tensor in operand.tensors[1:])

    @cached_property
    def multiples(self) -> tuple[Multiple, ...]:
        nodes = self.graph.nodes
        # A kernel takes `left` and `right` as it loads, so no run or period may lie across the middle.
        halves = dict.fromkeys(nodes, 1)
        for node in reversed(nodes):
            for arg in node.args if columns_of(node.shape) else ():
                halves[arg] = max(halves[arg], halves[node] * (2 if node.op in ("left", "right") else 1))
        found: dict[int, str] = {}
        # Loads and moves come first, since they are what an error should blame.
        for node in sorted(nodes, key=lambda node: node.op != "load" and not OPS[node.op].moves_columns):
            if columns := columns_of(node.shape):
                run, why = _run_of(node)
                part = replace(columns, divisor=columns.divisor * halves[node]) if run > 1 else columns
                found.setdefault(part.divisor * run, why if part == N or run == 1 else f"{why}, within {part}")
        for tensor in self.graph.inputs:  # even one that nothing reads has its shape
            if tensor.columns:
                found.setdefault(tensor.columns.divisor * (tensor.cycle or 1), _run_of(load(tensor))[1])
        for tensor in self.graph.outputs:
            if tensor.dtype.is_exponent and tensor.columns:
                pair = 2 * tensor.columns.divisor  # this rule stands for the halvings that find a block's largest
                found = {of: why for of, why in found.items() if pair % of}
                found[pair] = f"the MX scales of {tensor.name} lie in pairs"
        in_pairs = (
            Multiple(2, f"a byte of {tensor.name} holds two neighbours", tensor.shape[tensor.layout == "row_major"])
            for tensor in self.operands
            if tensor.dtype.bits < 8 and tensor.layout != "zN"
        )
        return (*(Multiple(of, why) for of, why in sorted(found.items()) if of > 1), *in_pairs)


def _run_of(node: Node) -> tuple[int, str]:
    """How many of its columns belong together, and what it asks of N."""
    if node.op == "load" and node.attr.period:
        held = f", each held for {node.attr.hold} columns" if node.attr.hold > 1 else ""
        return node.attr.cycle, f"{node.attr.name} has a period of {node.attr.period}{held}"
    if node.op == "load":
        return 1, f"{node.attr.name} is {node.attr.columns} wide"
    if run := {"rotate_half": node.attr, "rotate_pairs": 2}.get(node.op):
        return run, f"{node.op} works on runs of {run} columns"
    return 1, f"{node.op if OPS[node.op].moves_columns else 'a value'} takes half of the columns"
