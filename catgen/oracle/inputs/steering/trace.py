"""What an epilogue does at some points: which side of each boundary it takes, and whether an output shows that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from catgen.dtypes import FLOAT16, DType
from catgen.ir.graph import Graph, Node, ordered
from catgen.ir.ops import OPS
from catgen.ir.printer import to_text
from catgen.oracle.blocks import Block, Place
from catgen.oracle.bounds import Array, Bounded, storable
from catgen.oracle.compare import is_comparable
from catgen.oracle.evaluate import Evaluator
from catgen.oracle.inputs.steering.space import Points, Space
from catgen.oracle.terms import Terms

Signs = tuple[int, ...]
_HOLDS: dict[str, Signs] = {"lt": (-1,), "le": (-1, 0), "gt": (1,), "ge": (0, 1), "eq": (0,), "ne": (-1, 1)}
_SYMBOLS = {signs: OPS[name].symbol for name, signs in _HOLDS.items()}
_ZERO = 0.0


class Boundary(NamedTuple):
    """`node` behaves in one way where `left` is below `right`, and in another where it is above."""

    node: Node
    left: Node
    right: Node | float
    sides: tuple[Signs, ...] = ()  # the signs of left - right on each side of a choice that the user wrote


@dataclass(frozen=True)
class Side:
    number: int  # of its boundary
    boundary: Boundary
    signs: Signs

    @property
    def is_comparison(self) -> bool:
        return self.boundary.node.op in _HOLDS

    @property
    def expression(self) -> str:
        return _sketch(self.boundary.node)

    @property
    def condition(self) -> str:
        _, left, right, _ = self.boundary
        return f"{_sketch(left)} {_SYMBOLS[self.signs]} {_sketch(right) if isinstance(right, Node) else f'{right:g}'}"


def _sketch(node: Node) -> str:
    """A node's expression, with dots for its long parts."""
    values, (text,) = to_text([node], {leaf.attr.name for leaf in ordered([node]) if leaf.op == "load"})
    parts: dict[str, str] = {}
    for name, part in [*values.items(), ("", text)]:
        text = re.sub(r"\w+", lambda word: parts.get(word[0], word[0]), part)
        parts[name] = f"({text})" if len(text) < 60 else "..."
    return text


def _boundaries(graph: Graph) -> Iterator[Boundary]:
    either = ((-1,), (1,))
    varying: set[Node] = set()
    for node in graph.nodes:
        if node.op == "load" or varying.intersection(node.args):
            varying.add(node)
        if node not in varying:
            continue
        if holds := _HOLDS.get(node.op):
            yield Boundary(node, node.args[0], node.args[1], (holds, tuple(s for s in (-1, 0, 1) if s not in holds)))
        elif node.op in ("maximum", "minimum", "clamp"):
            pairs = (limit for limit in node.args[1:] if varying.intersection((node.args[0], limit)))
            yield from (Boundary(node, node.args[0], limit, either) for limit in pairs)
        elif OPS[node.op].at_zero and node.args[0] in varying:
            yield Boundary(node, node.args[0], _ZERO, either if OPS[node.op].at_zero == "kink" else ())
        elif node.op == "cast" and not node.uniform:
            yield from _saturation(node, node.args[0], node.attr)
    for output, result in zip(graph.outputs, graph.results, strict=True):
        yield from _saturation(result, result, output.dtype)


def _saturation(node: Node, value: Node, dtype: DType) -> list[Boundary]:
    narrow = dtype == FLOAT16 or not dtype.is_float
    return [Boundary(node, value, sign * dtype.largest) for sign in (-1, 1) if narrow]


class Tracer:
    def __init__(self, graph: Graph, space: Space) -> None:
        self.graph, self.space, self.nodes = graph, space, graph.nodes
        self.boundaries = list(_boundaries(graph))
        self.sides = [
            Side(n, boundary, signs) for n, boundary in enumerate(self.boundaries) for signs in boundary.sides
        ]
        self.capacity = max(2_000_000 // len(self.nodes), 512)  # points at a time, since every node's values are kept
        self.work = 0  # so far, in elements that an op has computed
        terms = Terms(graph)
        self._values = Evaluator(terms.real | terms.whole)
        # As a comparison sees them.
        literals = (node for node in self.nodes if node.op == "const" and (node.attr % 1 or abs(node.attr) > 2**31))
        self._fractions = {node: Bounded(np.float64(np.float32(node.attr)), 0.0) for node in literals}

    def __call__(self, points: Points) -> "Trace":
        self.work += len(self.nodes) * (len(points) + 1000)  # a call of NumPy costs as much as 1000 elements
        leaves = {leaf.tensor: Bounded(points[:, at], 0.0) for at, leaf in enumerate(self.space.leaves)}
        return Trace(
            self, points, self._values(Block(Place({}, slice(0, len(points)), slice(0, 1)), leaves)) | self._fractions
        )


class Trace:
    """Each array has an element for each point."""

    def __init__(self, tracer: Tracer, points: Points, values: dict[Node, Bounded]) -> None:
        self.tracer, self.points, self.values = tracer, points, values
        self._none = np.zeros(len(points), bool)

    @np.errstate(all="ignore")
    def gap(self, boundary: Boundary) -> Bounded:
        left = self.values[boundary.left]
        right = self.values[boundary.right] if isinstance(boundary.right, Node) else Bounded(boundary.right, 0.0)
        if boundary.node.op in _HOLDS:  # the reference knows best whether it can be called
            doubt = np.where(self.values[boundary.node].error == 0, 0.0, np.inf)
        else:
            doubt = left.error + right.error
        return Bounded(np.subtract(left.value, right.value) + np.zeros(len(self.points)), doubt)

    def shows(self, boundary: Boundary) -> Array:
        """Whether it is certain where a point lies, and an output depends on the boundary's node."""
        gap, doubt = self.gap(boundary)
        return self.live[boundary.node] & ((np.abs(gap) > doubt) | (doubt == 0))

    def takes(self, side: Side) -> Array:
        return self.shows(side.boundary) & np.isin(np.sign(self.gap(side.boundary).value), side.signs)

    @cached_property
    def compared(self) -> Array:
        """A row for each output."""
        return np.array([self._none | is_comparable(self.values[result]) for result in self.tracer.graph.results])

    @cached_property
    def sound(self) -> Array:
        return self.compared.all(0)

    @cached_property
    def defined_nodes(self) -> Array:
        return sum((np.isfinite(value.error) for value in self.values.values()), self._none.astype(int))

    @cached_property
    def felt(self) -> Array:
        """A row for each leaf: whether it has a part in an output, and no output saturates."""
        graph, unsaturated = self.tracer.graph, self.sound
        for output, result in zip(graph.outputs, graph.results, strict=True):
            unsaturated = unsaturated & (np.abs(self.values[result].value) <= output.dtype.largest)
        loads = {node.attr: node for node in self.tracer.nodes if node.op == "load"}
        leaves = self.tracer.space.leaves
        return np.array([unsaturated & (leaf.tensor in loads and self.live[loads[leaf.tensor]]) for leaf in leaves])

    @np.errstate(all="ignore")
    def responds(self, leaf: int, by: Array) -> Array:
        """Whether moving a leaf changes an output by more than its tolerance. A flat tail of a sigmoid does not."""
        points, graph, changed = self.points.copy(), self.tracer.graph, self._none
        points[:, leaf] = self.tracer.space.leaves[leaf].nearest(points[:, leaf] + by)
        moved = self.tracer(points)
        for output, result in zip(graph.outputs, graph.results, strict=True):
            before, after = (storable(trace.values[result], output.dtype) for trace in (self, moved))
            changed = changed | (np.abs(before.value - after.value) > before.error + after.error)
        return changed

    @cached_property
    def live(self) -> dict[Node, Array]:
        """Whether a node's value reaches an output that is compared, and no choice on the way drops it."""
        live = dict.fromkeys(self.tracer.nodes, self._none)
        for result, compared in zip(self.tracer.graph.results, self.compared, strict=True):
            live[result] = compared
        for node in reversed(self.tracer.nodes):
            for arg, passes in zip(node.args, _passes(node.op, [self.values[arg] for arg in node.args]), strict=True):
                live[arg] = live[arg] | (live[node] & passes)
        return live


@np.errstate(all="ignore")
def _passes(op: str, operands: list[Bounded]) -> list[Array]:
    """For each operand, whether the result depends on it."""
    match op, [operand.value for operand in operands]:
        case "where", [condition, p, q]:
            alike = np.less_equal(np.abs(p - q), operands[1].error + operands[2].error)
            return [~alike, np.not_equal(condition, 0), np.equal(condition, 0)]
        case "maximum", [x, y]:
            return [x >= y, y >= x]
        case "minimum", [x, y]:
            return [x <= y, y <= x]
        case "clamp", [x, lo, hi]:
            return [(lo <= x) & (x <= hi), (x <= lo) & (lo <= hi), np.maximum(x, lo) >= hi]
        case "relu", [x]:
            return [x >= 0]
        case "leaky_relu", [x, slope]:
            return [(x >= 0) | (slope != 0), x < 0]
        case "mul", [x, y]:
            return [y != 0, x != 0]
    return [True] * len(operands)
