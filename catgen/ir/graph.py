"""The graph's nodes. Nothing here recurses, because a graph may be thousands of nodes deep."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, Self, TypeVar

from catgen.hardware.dtypes import FLOAT8_TYPES, FLOAT32, INT32, DType
from catgen.ir.axes import N, Shape
from catgen.ir.expr import Written
from catgen.ir.ops import OPS
from catgen.ir.tensors import Tensor


@dataclass(frozen=True, eq=False)
class Node(Written):
    """An op of `catgen.ir.functions`, with its setting in `attr`. Raises ShapeError."""

    args: tuple["Node", ...] = field(default=(), repr=False)
    dtype: DType = FLOAT32
    shape: Shape = field(init=False)
    uniform: bool = field(init=False)  # one number for the whole launch, which the host can work out

    def __post_init__(self) -> None:
        shape = OPS[self.op].shape([arg.shape for arg in self.args], self.attr)
        on_host = self.attr.is_number if self.op == "load" else not shape and self.op != "fill"
        if self.op == "convert":  # the host has no short floats, and its conversion to an integer does not saturate
            on_host = self.args[0].dtype == INT32
        object.__setattr__(self, "shape", shape)
        object.__setattr__(self, "uniform", on_host and all(arg.uniform for arg in self.args))

    def apply(self, op: str, *others: "Node | float") -> "Node":
        operands = (other if isinstance(other, Node) else const(other, self.dtype) for other in others)
        return Node(op, (self, *operands), dtype=self.dtype)

    def __add__(self, other: "Node | float") -> "Node":
        return self.apply("add", other)

    def __mul__(self, other: "Node | float") -> "Node":
        return self.apply("mul", other)

    def __truediv__(self, other: "Node | float") -> "Node":
        return self.apply("div", other)

    def __rtruediv__(self, other: float) -> "Node":
        return const(other) / self


def const(value: float, dtype: DType = FLOAT32) -> Node:
    return Node("const", attr=float(value), dtype=dtype)


def load(tensor: Tensor) -> Node:
    widened = FLOAT32 if tensor.dtype.is_float else INT32  # as the host hands a scalar on
    return Node("load", attr=tensor, dtype=widened if tensor.is_number else tensor.dtype)


def select(comparison: str, *operands: Node) -> Node:
    return Node("select", operands, comparison, operands[-1].dtype)


@dataclass(frozen=True)
class Graph:
    """What the vector cores compute: everything but the matmul, whose result it reads as `acc`."""

    acc: Tensor | None
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    results: tuple[Node, ...]  # one for each output
    derived: tuple[Tensor, ...] = ()  # what else the kernel works out for it, as it does `acc`

    @property
    def nodes(self) -> list[Node]:
        return ordered(self.results)

    @property
    def stores(self) -> list[tuple[Tensor, Node]]:
        """Each output, with its result."""
        return list(zip(self.outputs, self.results, strict=True))

    @property
    def leaves(self) -> tuple[Tensor, ...]:
        return (self.acc, *self.derived, *self.inputs) if self.acc else self.inputs

    @property
    def is_elementwise(self) -> bool:
        """Whether each element of a result follows from the same element of inputs that CATLASS's loads take."""
        is_plain = not any(
            tensor.repeats or tensor.on_device or tensor.columns not in (N, None) or tensor.dtype in FLOAT8_TYPES
            for tensor in self.inputs
        )
        ops = (OPS[node.op] for node in self.nodes)
        return is_plain and all(op.is_elementwise and (op.arity or op.is_internal) for op in ops)

    @cached_property
    def unreduced(self) -> "Graph":
        """With each outermost sum or maximum left to its output, which names it as its `reduction`."""
        outputs, results = [], []
        for output, result in self.stores:
            op = OPS[result.op]
            is_total = op.reduces and not (op.sugar or op.expansion) and not output.dtype.saturates
            outputs.append(replace(output, reduction=result.op.partition("_")[2]) if is_total else output)
            results.append(result.args[0] if is_total else result)
        return replace(self, outputs=tuple(outputs), results=tuple(results))

    def with_results(self, results: Iterable[Node]) -> "Graph":
        return replace(self, results=tuple(results))

    def rewritten(self, rule: Callable[[Node], Node]) -> "Graph":
        return self.with_results(rewrite(self.results, rule))

    def __reduce__(self) -> tuple[Any, ...]:
        # Flat, because pickle and deepcopy would recurse through the nodes.
        numbers = {node: number for number, node in enumerate(self.nodes)}
        rows = [(node.op, [numbers[arg] for arg in node.args], node.attr, node.dtype) for node in numbers]
        tensors = self.acc, self.inputs, self.outputs, self.derived
        return _unflatten, (tensors, rows, [numbers[node] for node in self.results])


def _unflatten(tensors: tuple[Any, ...], rows: list[tuple[Any, ...]], results: list[int]) -> Graph:
    nodes: list[Node] = []
    for op, args, attr, dtype in rows:
        nodes.append(Node(op, tuple(nodes[arg] for arg in args), attr, dtype))
    acc, inputs, outputs, derived = tensors
    return Graph(acc, inputs, outputs, tuple(nodes[result] for result in results), derived)


class _HasArgs(Protocol):
    @property
    def args(self) -> Sequence[Self]: ...


_Vertex = TypeVar("_Vertex", bound=_HasArgs)


def ordered(roots: Sequence[_Vertex], priority: Callable[[_Vertex], int] = lambda node: 0) -> list[_Vertex]:
    """Every node that the roots need, once, each after its operands. Operands of higher `priority` come first."""
    done: dict[_Vertex, None] = {}
    stack = list(reversed(roots))
    while stack:
        waiting = sorted((arg for arg in stack[-1].args if arg not in done), key=priority, reverse=True)
        if waiting:
            stack.extend(reversed(waiting))
        else:
            done[stack.pop()] = None
    return list(done)


def use_counts(roots: Sequence[_Vertex]) -> Counter[_Vertex]:
    return Counter([*roots, *(arg for node in ordered(roots) for arg in node.args)])


def downstream(nodes: Sequence[Node], starts: Callable[[Node], object]) -> set[Node]:
    """Of nodes in order, those that `starts` picks, and all that follow from them."""
    found: set[Node] = set()
    for node in nodes:
        if starts(node) or found.intersection(node.args):
            found.add(node)
    return found


def rewrite(roots: Sequence[Node], rule: Callable[[Node], Node]) -> tuple[Node, ...]:
    """Replace each node by `rule(node)`, which sees it with its operands already replaced."""
    new: dict[Node, Node] = {}
    for node in ordered(roots):
        new[node] = rule(Node(node.op, tuple(new[arg] for arg in node.args), node.attr, node.dtype))
    return tuple(new[root] for root in roots)
