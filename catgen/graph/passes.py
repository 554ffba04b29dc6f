"""From the graph that the user wrote to one of vector instructions. Each pass keeps the graph's meaning."""

import math
import struct
from collections.abc import Collection
from dataclasses import replace

from catgen.dtypes import FLOAT16, FLOAT32, INT8, INT16, INT32, DType
from catgen.graph.decompose import clamp, decompose
from catgen.graph.ir import Graph, Node, const, is_exact, rewrite
from catgen.ops import OPS


def lower(graph: Graph, native: Collection[str] = ()) -> Graph:
    return share_subexpressions(use_scalar_forms(fold_constants(decompose(insert_casts(graph), native))))


def insert_casts(graph: Graph) -> Graph:
    """Gives every op float32 operands, or int32 ones in an exact output, and every result its output's type."""

    def in_float32(node: Node) -> Node:
        if node.op == "cast":
            return _widen(_narrow(node.args[0], node.attr))
        return _widen(node)

    results: list[Node] = []
    for output, written, computed in zip(graph.outputs, graph.results, rewrite(graph.results, in_float32), strict=True):
        if is_exact(output, written):
            results += rewrite([written], lambda node: replace(node, dtype=INT32))
        else:
            results.append(computed if output.reduction else _narrow(computed, output.dtype))
    return graph.with_results(results)


def _convert(node: Node, *steps: DType) -> Node:
    for dtype in steps:
        node = node if node.dtype == dtype else Node("convert", (node,), dtype=dtype)
    return node


def _widen(node: Node) -> Node:
    return _convert(node, FLOAT16, FLOAT32) if node.dtype == INT8 else _convert(node, FLOAT32)


def _narrow(node: Node, dtype: DType) -> Node:
    if dtype == INT8:
        # The hardware reaches int8 only from float16. Rounding to a whole number first avoids rounding twice.
        return _convert(clamp(node, -128, 127), INT16, FLOAT16, INT8)
    # A value that was just widened from this type needs no second rounding. An input keeps its way through float32,
    # the type in which it is broadcast.
    if node.op == "convert" and node.args[0].op == "convert" and node.args[0].dtype == dtype and dtype.is_float:
        return node.args[0]
    return _convert(node, dtype)


def fold_constants(graph: Graph) -> Graph:
    """Works out ops on constants as float32 would, and drops multiplications and divisions by one."""

    def fold(node: Node) -> Node:
        if node.op == "const":
            return _rounded(node.attr, node.dtype)
        function = OPS[node.op].fold if node.op in OPS else None
        if function and all(arg.op == "const" for arg in node.args):
            try:
                return _rounded(function(*(arg.attr for arg in node.args)), node.dtype)
            except (ArithmeticError, ValueError):
                return node  # an infinity or a NaN, which C++ has no literal for
        if node.op in ("mul", "div") and node.args[1].op == "const" and node.args[1].attr == 1:
            return node.args[0]
        return node

    return graph.with_results(rewrite(graph.results, fold))


def _rounded(value: float, dtype: DType) -> Node:
    if dtype.is_float:
        return const(struct.unpack("<f", struct.pack("<f", value))[0])
    return const((value + 2**31) % 2**32 - 2**31, dtype)


def use_scalar_forms(graph: Graph) -> Graph:
    """Hands uniform numbers to instructions as scalars (Adds, Muls), or fills a vector where no such form exists."""

    def vector(node: Node) -> Node:
        return Node("fill", (node,), dtype=node.dtype) if node.uniform else node

    def choose_form(node: Node) -> Node:
        if node.uniform:
            return node
        if node.op == "leaky_relu":
            return replace(node, args=(vector(node.args[0]), node.args[1]))
        if len(node.args) == 2 and any(arg.uniform for arg in node.args):
            left, right = node.args
            matrix, scalar = (right, left) if left.uniform else (left, right)
            if form := OPS[node.op].scalar_form:
                return matrix.apply(form, scalar)
            if node.op == "sub" and scalar is right:
                return matrix.apply("adds", const(-right.attr, node.dtype) if right.op == "const" else right * -1)
            if node.op == "sub":
                return matrix.apply("muls", -1).apply("adds", scalar)
            if right.op == "const" and _has_exact_reciprocal(right.attr):
                return matrix.apply("muls", 1 / right.attr)
        return replace(node, args=tuple(map(vector, node.args)))

    return graph.with_results(map(vector, rewrite(graph.results, choose_form)))


def _has_exact_reciprocal(number: float) -> bool:
    fraction, exponent = math.frexp(abs(number))
    return fraction == 0.5 and abs(exponent) < 126


def share_subexpressions(graph: Graph) -> Graph:
    seen: dict[object, Node] = {}

    def intern(node: Node) -> Node:
        operands = frozenset(node.args) if node.op in ("add", "mul") else node.args
        return seen.setdefault((node.op, operands, repr(node.attr), node.dtype), node)  # repr tells -0.0 from 0.0

    return graph.with_results(rewrite(graph.results, intern))
