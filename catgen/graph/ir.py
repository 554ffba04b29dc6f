"""The graph's nodes. Nothing here recurses, because a graph may be thousands of nodes deep."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self, TypeVar

from catgen.dtypes import FLOAT32, INT32, DType

Shape = Literal["mn", "n", "m", "scalar"]
ACC = "acc"


@dataclass(frozen=True)
class Tensor:
    """The accumulator, an input or an output."""

    name: str
    dtype: DType
    shape: Shape = "mn"
    indexed: bool = False  # has a leading batch or group axis
    reduction: str = ""  # "sum" or "max", for an output of shape "m" or "n"

    def array_shape(self, m: int, n: int, count: int = 1) -> tuple[int, ...]:
        shapes: dict[Shape, tuple[int, ...]] = {"mn": (m, n), "n": (n,), "m": (m,), "scalar": ()}
        return (count, *shapes[self.shape]) if self.indexed else shapes[self.shape]


@dataclass(frozen=True, eq=False)
class Node:
    """An op of `catgen.ops`, or one of these:

    load     the Tensor in `attr`
    const    the number in `attr`
    convert  one hardware conversion, to `dtype`
    fill     a scalar, in every element
    select   `args[2] if compare(args[0], args[1]) else args[3]`, with the comparison's name in `attr`

    `pow` holds its exponent in `attr`, and `cast` its DType. The last three come from the passes.
    """

    op: str
    args: tuple["Node", ...] = field(default=(), repr=False)
    attr: Any = None
    dtype: DType = FLOAT32
    uniform: bool = field(init=False)  # one number for the whole launch, which the host can work out

    def __post_init__(self) -> None:
        source = self.attr.shape == "scalar" if self.op == "load" else self.op != "fill"
        if self.op == "convert":  # the host has no short floats, and its conversion to an integer does not saturate
            source = self.args[0].dtype == INT32
        object.__setattr__(self, "uniform", source and all(arg.uniform for arg in self.args))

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
    return Node("load", attr=tensor, dtype=widened if tensor.shape == "scalar" else tensor.dtype)


@dataclass(frozen=True)
class Graph:
    acc: Tensor
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    results: tuple[Node, ...]  # one for each output; for a reduction, the matrix that is reduced

    @property
    def nodes(self) -> list[Node]:
        return ordered(self.results)

    def with_results(self, results: Iterable[Node]) -> "Graph":
        return replace(self, results=tuple(results))

    def __reduce__(self) -> tuple[Any, ...]:
        # Flat, because pickle and deepcopy would recurse through the nodes.
        numbers = {node: number for number, node in enumerate(self.nodes)}
        rows = [(node.op, [numbers[arg] for arg in node.args], node.attr, node.dtype) for node in numbers]
        return _unflatten, ((self.acc, self.inputs, self.outputs), rows, [numbers[node] for node in self.results])


def _unflatten(tensors: tuple[Any, ...], rows: list[tuple[Any, ...]], results: list[int]) -> Graph:
    nodes: list[Node] = []
    for op, args, attr, dtype in rows:
        nodes.append(Node(op, tuple(nodes[arg] for arg in args), attr, dtype))
    acc, inputs, outputs = tensors
    return Graph(acc, inputs, outputs, tuple(nodes[result] for result in results))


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


def use_counts(roots: Sequence[Node]) -> Counter[Node]:
    return Counter([*roots, *(arg for node in ordered(roots) for arg in node.args)])


def rewrite(roots: Sequence[Node], rule: Callable[[Node], Node]) -> tuple[Node, ...]:
    """Replace each node by `rule(node)`, which sees it with its operands already replaced."""
    new: dict[Node, Node] = {}
    for node in ordered(roots):
        new[node] = rule(replace(node, args=tuple(new[arg] for arg in node.args)))
    return tuple(new[root] for root in roots)
