"""Passes that leave fewer or cheaper instructions."""

import math
import struct
from dataclasses import replace

from catgen.hardware.dtypes import DType
from catgen.ir.approximations import has_exact_reciprocal
from catgen.ir.graph import Graph, Node, const, rewrite
from catgen.ir.ops import OPS


def fold_constants(graph: Graph) -> Graph:
    """Works out ops on constants as float32 would, and drops multiplications and divisions by one."""

    def fold(node: Node) -> Node:
        if node.op == "const":
            return _rounded(node.attr, node.dtype)
        function = OPS[node.op].fold
        if function and all(arg.op == "const" for arg in node.args):
            try:
                numbers = (arg.attr if node.dtype.is_float else int(arg.attr) for arg in node.args)
                folded = _rounded(function(*numbers), node.dtype)
                return node if math.isnan(folded.attr) else folded
            except (ArithmeticError, ValueError):
                return node  # left to the host
        if node.op in ("mul", "div") and node.args[1].op == "const" and node.args[1].attr == 1:
            return node.args[0]
        return node

    return graph.rewritten(fold)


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
                return matrix.apply("adds", _rounded(-right.attr, node.dtype) if right.op == "const" else right * -1)
            if node.op == "sub":
                return matrix.apply("muls", -1).apply("adds", scalar)
            if node.op == "div" and has_exact_reciprocal(right):
                return matrix.apply("muls", 1 / right.attr)
        return replace(node, args=tuple(map(vector, node.args)))

    return graph.with_results(map(vector, rewrite(graph.results, choose_form)))


def share_subexpressions(graph: Graph) -> Graph:
    seen: dict[object, Node] = {}

    def intern(node: Node) -> Node:
        operands = frozenset(node.args) if node.op in ("add", "mul") else node.args
        return seen.setdefault((node.op, operands, repr(node.attr), node.dtype), node)  # repr tells -0.0 from 0.0

    return graph.rewritten(intern)
