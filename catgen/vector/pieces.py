"""Readies a lowered graph for a core that sees only a strip of its columns.

`left` and `right` are pushed down to the loads, so that partner columns come in side by side. Every other move of
columns stays within a strip. Each node also gets the shape that it is held in.
"""

from collections import defaultdict
from dataclasses import dataclass, fields, replace
from functools import reduce
from typing import Any

from catgen.ir.axes import MX_BLOCK, Axis, M, N, Shape, columns_of
from catgen.ir.graph import Graph, Node, const, ordered, rewrite
from catgen.ir.ops import OPS
from catgen.ir.rules import width
from catgen.ir.tensors import Tensor

BROADCASTING = ("add", "sub", "mul", "div", "maximum", "minimum")  # they can read a row or a column where it lies
_HALVES = ("left", "right")
_Part = tuple[int, int]  # which piece, of how many
_WHOLE = (0, 1)


@dataclass(frozen=True, kw_only=True)
class Piece(Tensor):
    """Number `index` of the `count` equal ranges of a tensor's columns."""

    whole: Tensor
    index: int
    count: int

    @classmethod
    def of(cls, tensor: Tensor, part: _Part, shape: Shape) -> "Piece":
        own: dict[str, Any] = {field.name: getattr(tensor, field.name) for field in fields(Tensor)} | {"shape": shape}
        return cls(**own, whole=tensor, index=part[0], count=part[1])


def in_pieces(graph: Graph) -> Graph:
    """Its outputs, and what its loads read, are Pieces. An output may have several."""
    graph = _with_shapes(graph)
    nodes = graph.nodes
    counts = _piece_counts(graph, nodes)
    wanted: defaultdict[Node, dict[_Part, None]] = defaultdict(dict)
    for result in graph.results:
        wanted[result] |= dict.fromkeys(_parts(counts[result]))
    for node in reversed(nodes):
        for part in wanted[node]:
            for arg in node.args:
                wanted[arg] |= dict.fromkeys(_parts_of_operand(node, part, arg, counts))

    made: dict[tuple[Node, _Part], Node] = {}
    for node in nodes:
        for part in wanted[node]:
            operands = [made[arg, each] for arg in node.args for each in _parts_of_operand(node, part, arg, counts)]
            made[node, part] = _piece(node, part, operands)
    stores = [
        (Piece.of(output, part, _narrowed(output.shape, part)), made[result, part])
        for output, result in graph.stores
        for part in _parts(counts[result])
    ]
    return replace(graph, outputs=tuple(output for output, _ in stores), results=tuple(node for _, node in stores))


def with_block_peaks(graph: Graph) -> Graph:
    """The halvings that find the largest magnitude in each block of MX become one step."""

    def unhalved(node: Node) -> Node | None:
        if node.op == "maximum" and [arg.op for arg in node.args] == ["even", "odd"]:
            even, odd = (arg.args[0] for arg in node.args)
            return even if even is odd else None
        return None

    def peak(node: Node) -> Node:
        source: Node | None = node
        for _ in range(MX_BLOCK.bit_length() - 1):
            source = source and unhalved(source)
        return Node("block_peak", source.args, node.shape, node.dtype) if source and source.op == "abs" else node

    return graph.rewritten(peak)


def spread(node: Node, shape: Shape) -> Node:
    """The same value, held for every element of `shape`."""
    if node.op == "fill":
        return replace(node, attr=shape)
    if node.shape == shape:
        return node
    if node.dtype.bits < 32:  # which only a conversion can have made
        return replace(node, args=(spread(node.args[0], shape),))
    return Node("copy", (node,), shape, node.dtype)


def _with_shapes(graph: Graph) -> Graph:
    """A scalar that the host does not know counts as a value for each row. A period's columns are repeated."""

    def shaped(node: Node) -> Node:
        op = OPS[node.op]
        if node.uniform or node.op == "fill":
            return node
        if node.op == "load" and node.attr.on_device:
            return Node("load", attr=Piece.of(node.attr, _WHOLE, (M,)), dtype=node.dtype)
        if node.op == "load" and node.attr.period:
            narrow = Piece.of(node.attr, _WHOLE, (*node.shape[:-1], node.attr.axes[-1]))
            return _repeated(Node("load", attr=narrow, dtype=node.dtype))
        if node.op == "convert" and (columns := columns_of(node.shape)) and columns.fixed:
            return _repeated(node)
        shape = (M, width(node.args[0].shape)) if op.reduces else node.shape or (M,)
        needs_whole = op.reduces or (op.is_elementwise and node.op not in BROADCASTING)
        args = (spread(x, shape) if not x.uniform and (needs_whole or x.op == "fill") else x for x in node.args)
        return replace(node, args=tuple(args))

    results = zip(graph.outputs, rewrite(graph.results, shaped), strict=True)
    return graph.with_results(spread(result, output.shape) for output, result in results)


def _repeated(node: Node) -> Node:
    """Waits until the narrow array has been widened to 32 bits."""
    if node.dtype.bits < 32:
        return node
    if (hold := ordered([node])[0].attr.hold) > 1:
        node = Node("stretch", (node,), hold, node.dtype)
    return Node("repeat", (node,), replace(width(node.shape), fixed=0), node.dtype)


def _piece_counts(graph: Graph, nodes: list[Node]) -> dict[Node, int]:
    """Into how many pieces a value is cut to be stored or reduced: so that it shares loads with the halves."""
    halvings: dict[Node, int] = {}
    has_runs: set[Node] = set()
    for node in nodes:
        below = [arg for arg in node.args if columns_of(arg.shape)] if columns_of(node.shape) else []
        halvings[node] = max((halvings[arg] for arg in below), default=0) + (node.op in _HALVES)
        if node.op in ("rotate_half", "repeat", "over_block") or has_runs.intersection(below):
            has_runs.add(node)
    most, finest = max(halvings.values()), max(width(node.shape).divisor for node in nodes)
    return {
        node: min(2 ** (most - halvings[node]), finest // columns.divisor) if columns and node not in has_runs else 1
        for node in nodes
        for columns in [columns_of(node.shape)]
    }


def _parts(count: int) -> list[_Part]:
    return [(index, count) for index in range(count)]


def _parts_of_operand(node: Node, part: _Part, arg: Node, counts: dict[Node, int]) -> list[_Part]:
    index, count = part
    if not columns_of(arg.shape) or node.op == "repeat":
        return [_WHOLE]
    if OPS[node.op].reduces == N:
        return _parts(counts[arg])
    return [(index + count * _HALVES.index(node.op), 2 * count) if node.op in _HALVES else part]


def _narrowed(shape: Shape, part: _Part) -> Shape:
    return tuple(axis if axis == M else replace(axis, divisor=axis.divisor * part[1]) for axis in shape)


def _piece(node: Node, part: _Part, operands: list[Node]) -> Node:
    shape = _narrowed(node.shape, part)
    if node.uniform or node.op in _HALVES:
        return node if node.uniform else operands[0]
    if OPS[node.op].reduces == N:
        combine = "add" if node.op == "row_sum" else "maximum"
        return reduce(lambda x, y: x.apply(combine, y), (operand.apply(node.op) for operand in operands))
    if node.op == "load":
        return node if isinstance(node.attr, Piece) else replace(node, attr=Piece.of(node.attr, part, shape))
    if node.op == "col_index":
        place, length = replace(node, attr=shape[0]), Node("extent", attr=shape[0], dtype=node.dtype)
        return place.apply("adds", length * const(part[0], node.dtype)) if part[0] else place
    settings: dict[str, Shape | Axis] = {"fill": shape, "copy": shape, "repeat": width(shape)}
    return replace(node, args=tuple(operands), attr=settings.get(node.op, node.attr))


def loaded_pieces(graph: Graph) -> list[Piece]:
    return list(dict.fromkeys(node.attr for node in ordered(graph.results) if node.op == "load" and not node.uniform))
