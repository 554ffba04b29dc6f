"""What an epilogue does at some points: which side of each boundary it takes, and whether an output shows that."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from catgen.hardware.dtypes import FLOAT16, DType
from catgen.ir.axes import M, N, columns_of
from catgen.ir.graph import Graph, Node, ordered
from catgen.ir.ops import OPS
from catgen.ir.printer import to_text
from catgen.oracle.blocks import Block, Place
from catgen.oracle.bounds import Array, Bounded, storable
from catgen.oracle.compare import is_comparable
from catgen.oracle.evaluate import Evaluator
from catgen.oracle.inputs.steering.space import Points, Space
from catgen.oracle.terms import Term, Terms, sources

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


def _written(graph: Graph) -> set[Node]:
    """The nodes but those that only make an output's MX scales."""
    found = {node for output, node in zip(graph.outputs, graph.results, strict=True) if not output.dtype.is_exponent}
    for node in reversed(graph.nodes):
        if node in found and node.op != "over_block":
            found.update(node.args)
    return found


def _boundaries(graph: Graph) -> Iterator[Boundary]:
    written = _written(graph)
    varying: set[Node] = set()
    for node in graph.nodes:
        either = ((-1,), (1,)) if node in written else ()
        if node.op in ("load", "row_index", "col_index") or varying.intersection(node.args):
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
    """`width` is that of a point's row."""

    def __init__(self, graph: Graph, space: Space, width: int) -> None:
        self.graph, self.space, self.nodes, self.width = graph, space, graph.nodes, width
        self.boundaries = list(_boundaries(graph))
        self.sides = [
            Side(n, boundary, signs) for n, boundary in enumerate(self.boundaries) for signs in boundary.sides
        ]
        # Points at a time, since every node's values are kept.
        self.capacity = max(2_000_000 // (len(self.nodes) * width), 512)
        self.work = 0  # so far, in elements that an op has computed
        terms = Terms(graph)
        self.integers = set(terms.whole)
        roots: dict[Any, Term] = {**terms.real, **terms.whole}
        roots |= {(node, side): term for node, pair in terms.compared.items() for side, term in enumerate(pair)}
        roots |= {(node, "sources"): sources(node) for node in self.nodes if OPS[node.op].moves_columns}
        self._values = Evaluator(roots)

    def __call__(self, points: Points) -> "Trace":
        """Each point stands in the last row of a square, which a causal mask keeps whole."""
        self.work += len(self.nodes) * (len(points) * self.width + 1000)  # a call of NumPy costs as much as 1000
        sizes, leaves = {"m": self.width, "n": self.width}, {}
        for tensor in self.graph.leaves:
            width = tensor.columns.extent(sizes) if tensor.columns else 1
            leaves[tensor] = Bounded(self.space.rows(points, tensor, width), 0.0)
        place = Place(sizes, slice(0, len(points)), slice(0, self.width))
        return Trace(self, place, self._values(Block(place, leaves, np.float64(self.width - 1))), points)

    def of_block(self, block: Block) -> "Trace":
        """What happens in rows of a launch."""
        return Trace(self, block.place, self._values(block), None)


class Trace:
    """Each array has an element for each point, or row. What is told of a boundary is of the first column."""

    def __init__(self, tracer: Tracer, place: Place, values: dict[Any, Bounded], points: Points | None) -> None:
        self.tracer, self.place, self.values, self.points = tracer, place, values, points
        self._count = place.rows.stop - place.rows.start

    def _spread(self, array: Array, node: Node) -> Array:
        columns = columns_of(node.shape)
        return np.broadcast_to(array, (self._count, len(self.place.along(columns)) if columns else 1))

    def _first(self, array: Array) -> Array:
        return np.broadcast_to(np.atleast_2d(array)[:, 0], self._count)

    def _operands(self, boundary: Boundary) -> tuple[Bounded, Bounded]:
        node, left, right, _ = boundary
        if node.op in _HOLDS:
            return self.values[node, 0], self.values[node, 1]
        return self.values[left], self.values[right] if isinstance(right, Node) else Bounded(right, 0.0)

    def operands(self, boundary: Boundary) -> list[Array]:
        return [self._first(operand.value) for operand in self._operands(boundary)]

    @np.errstate(all="ignore")
    def gap(self, boundary: Boundary) -> Array:
        return np.subtract(*self.operands(boundary))

    @np.errstate(all="ignore")
    def _shown(self, boundary: Boundary) -> Array:
        """Whether it is certain where an element lies, and an output depends on the boundary's node there."""
        left, right = self._operands(boundary)
        if boundary.node.op in _HOLDS:  # the reference knows best whether it can be called
            return self.live[boundary.node] & (self.values[boundary.node].error == 0)
        doubt = left.error + right.error
        return self.live[boundary.node] & ((np.abs(left.value - right.value) > doubt) | (doubt == 0))

    def shows(self, boundary: Boundary) -> Array:
        return self._first(self._shown(boundary))

    @np.errstate(all="ignore")
    def takes(self, side: Side) -> Array:
        """In any column."""
        left, right = (operand.value for operand in self._operands(side.boundary))
        signs = np.where(left == right, 0, np.sign(left - right))
        return (self._shown(side.boundary) & np.isin(signs, side.signs)).any(1)

    @cached_property
    def _comparable(self) -> list[Array]:
        return [self._spread(is_comparable(self.values[result]), result) for result in self.tracer.graph.results]

    @cached_property
    def compared(self) -> Array:
        """A row for each output."""
        return np.array([elements.all(1) for elements in self._comparable])

    @cached_property
    def sound(self) -> Array:
        return self.compared.all(0)

    @cached_property
    def defined_nodes(self) -> Array:
        return sum(self._first(np.isfinite(self.values[node].error)) for node in self.tracer.nodes)

    @cached_property
    def felt(self) -> Array:
        """A row for each leaf: whether its tensor has a part in an output, and no output saturates."""
        graph, unsaturated = self.tracer.graph, self.sound
        for output, result in zip(graph.outputs, graph.results, strict=True):
            unsaturated = unsaturated & (np.abs(self._first(self.values[result].value)) < output.dtype.largest + 0.5)
        live = {node.attr: self.live[node].any(1) for node in self.tracer.nodes if node.op == "load"}
        return np.array([unsaturated & live.get(leaf.tensor, False) for leaf in self.tracer.space.leaves])

    @np.errstate(all="ignore")
    def responds(self, leaf: int, by: Array) -> Array:
        """Whether moving a tensor changes an output by more than its tolerance. A flat tail of a sigmoid does not."""
        assert self.points is not None
        space, graph, changed = self.tracer.space, self.tracer.graph, np.zeros(self._count, bool)
        for twin in space.twins[leaf]:
            points = self.points.copy()
            points[:, twin] = space.leaves[twin].nearest(points[:, twin] + by)
            moved = self.tracer(points)
            for output, result in zip(graph.outputs, graph.results, strict=True):
                before, after = (storable(trace.values[result], output.dtype) for trace in (self, moved))
                differs = np.abs(before.value - after.value) > before.error + after.error
                changed = changed | self._spread(differs, result).any(1)
        return changed

    @cached_property
    def live(self) -> dict[Node, Array]:
        """Whether each of a node's elements reaches an output that is compared, and nothing on the way drops it."""
        graph = self.tracer.graph
        live = {node: self._spread(False, node) for node in self.tracer.nodes}
        for output, result, shown in zip(graph.outputs, graph.results, self._comparable, strict=True):
            axis = int(M in output.shape)
            if output.reduction and (axis or self.points is None):  # points have launches' columns to themselves
                shown = self._spread(shown.all(axis, keepdims=True), result)
                shown = self._at_extreme(live, result, shown, 1, axis) if output.reduction == "max" else shown
            live[result] = live[result] | shown
        for node in reversed(self.tracer.nodes):
            for arg, reached in zip(node.args, self._reached(node, live), strict=True):
                _mark(live, arg, reached)
        return live

    @np.errstate(all="ignore")
    def _at_extreme(self, live: dict[Node, Array], node: Node, lines: Array, sign: int, axis: int) -> Array:
        """The elements that give the maximum of sign * node. A mask is live too where it keeps a larger one out."""
        values = sign * self._spread(self.values[node].value, node)
        extreme = values.max(axis, keepdims=True)
        if node.op == "where":
            condition, p, q = (self.values[arg].value for arg in node.args)
            _mark(live, node.args[0], lines & (sign * np.where(condition, q, p) > extreme))
        return lines & (values == extreme)

    def _reached(self, node: Node, so_far: dict[Node, Array]) -> list[Array]:
        """The elements of each operand that the node's live ones depend on."""
        live = so_far[node]
        if OPS[node.op].moves_columns:
            reached = self._spread(False, node.args[0]).copy()
            columns = self.values[node, "sources"].value.astype(np.intp)
            reached[:, np.minimum(columns, reached.shape[1] - 1)] = live
            return [reached]
        if OPS[node.op].reduces == N:
            sign = {"row_max": 1, "row_argmax": 1, "row_min": -1}.get(node.op)
            return [self._at_extreme(so_far, node.args[0], live, sign, 1) if sign else live]
        return [live & passes for passes in _passes(node.op, [self.values[arg] for arg in node.args])]


def _mark(live: dict[Node, Array], node: Node, elements: Array) -> None:
    live[node] = live[node] | (elements if columns_of(node.shape) else elements.any(1, keepdims=True))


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
        case "add" | "sub", [x, y]:
            return [np.isfinite(y), np.isfinite(x)]
        case "mul", [x, y]:
            return [y != 0, x != 0]
    return [True] * len(operands)
