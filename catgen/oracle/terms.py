"""A graph as the formulas that the reference applies. What is an integer is found from the operands, as in NumPy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from catgen.hardware.dtypes import FLOAT32, INT32
from catgen.ir.axes import Axis, M
from catgen.ir.graph import Graph, Node
from catgen.ir.ops import OPS
from catgen.ir.rules import width
from catgen.ir.tensors import Tensor
from catgen.oracle import rows
from catgen.oracle.bounds import Bounded, as_float32, round_to
from catgen.oracle.formulas import COMPARISONS, FORMULAS, LOGIC, WHOLE, WRAPPING, Formula, from_whole


@dataclass(frozen=True, eq=False)
class Term:
    """`formula(*args, *settings)`, element by element. Those without a formula are:

    load(tensor), const(number), extent(axis), row_index, and col_index(width);
    fold(x, "sum" or "max", width) and gather(x, sources, width), along a row of x that is so wide;
    and, only as a result, argmax(x, width) and total(x, "sum" or "max"), which folds down the columns.
    """

    name: str
    formula: Formula | None = None
    args: tuple["Term", ...] = field(default=(), repr=False)
    settings: tuple[Any, ...] = ()


def applied(formula: Formula, *args: Term, settings: tuple[Any, ...] = ()) -> Term:
    return Term(formula.__name__, formula, args, settings)


class _Domain(dict[Node, Term]):
    """The terms of the nodes that have a value in one kind of arithmetic."""

    def __init__(self, prefix: str, formulas: dict[str, Formula]) -> None:
        self.prefix, self.formulas = prefix, formulas

    def op(self, name: str, *args: Term, settings: tuple[Any, ...] = ()) -> Term:
        return Term(self.prefix + name, self.formulas[name], args, settings)


class Terms:
    def __init__(self, graph: Graph, known: Mapping[Tensor, Term] | None = None) -> None:
        self._known = known or {}  # leaves that are terms themselves
        self.real = _Domain("", FORMULAS)  # in float32
        self.whole = _Domain("whole_", WHOLE)  # the integers among them, exactly
        self._wrapping = _Domain("wrapping_", WRAPPING)  # and in int32
        self.compared: dict[Node, tuple[Term, Term]] = {}  # a comparison's operands, as it sees them
        for node in graph.nodes:
            self._add(node)
        self.results = []
        for output, result in zip(graph.outputs, graph.results, strict=True):
            exact = self.real if output.dtype.is_float else self._wrapping if output.dtype == INT32 else self.whole
            self.results.append(exact.get(result, self.real[result]))

    def _add(self, node: Node) -> None:
        settings = () if node.attr is None else (node.attr,)
        if node.op == "const":
            is_integer = node.attr.is_integer() and -(2**31) <= node.attr < 2**31
            self._add_leaf(node, Term("const", settings=settings), is_integer)
        elif node.op == "load":
            term, dtype = Term("load", settings=settings), node.attr.dtype
            if dtype.is_float:
                self.real[node] = self._known.get(node.attr, term)
            else:
                self._add_leaf(node, applied(round_to, term, settings=(dtype,)) if node.attr.is_number else term)
        elif node.op in ("row_index", "col_index"):
            self._add_leaf(node, Term(node.op, settings=settings))
        elif node.op == "cast" and not node.attr.is_float:
            self._add_leaf(node, applied(round_to, self._exactly(node.args[0]), settings=settings))
        elif node.op in LOGIC:
            self._add_exact(node, Term(node.op, LOGIC[node.op], tuple(self.real[arg] for arg in node.args)))
        elif node.op in COMPARISONS:
            self._add_comparison(node)
        elif OPS[node.op].reduces:
            self._add_reduction(node, node.args[0], width(node.args[0].shape))
        elif OPS[node.op].moves_columns:
            for domain in self._domains(node):
                domain[node] = _moved(node, domain)
        elif node.op == "div" and _is_power_of_two(node.args[1]):  # exact, so that kv_index / 2 can be compared
            reciprocal = Term("const", settings=(1 / node.args[1].attr,))
            self.real[node] = self.real.op("mul", self.real[node.args[0]], reciprocal)
        else:
            is_closed = node.op in WHOLE and not (node.op == "pow" and node.attr < 0)
            for domain in self._domains(node) if is_closed else [self.real]:
                domain[node] = domain.op(node.op, *(domain[arg] for arg in node.args), settings=settings)
            if node.op in ("floordiv", "mod") and node in self.whole:
                self.real[node] = applied(from_whole, self.whole[node])

    def _domains(self, node: Node) -> list[_Domain]:
        return [self.real, self.whole, self._wrapping] if all(arg in self.whole for arg in node.args) else [self.real]

    def _exactly(self, node: Node) -> Term:
        return self.whole.get(node, self.real[node])

    def _add_leaf(self, node: Node, term: Term, is_integer: bool = True) -> None:
        self.real[node] = applied(as_float32, term)
        if is_integer:
            self.whole[node] = self._wrapping[node] = term

    def _add_exact(self, node: Node, term: Term) -> None:
        self.real[node] = self.whole[node] = self._wrapping[node] = term

    def _add_comparison(self, node: Node) -> None:
        is_exact = all(arg in self.whole or arg.op == "const" for arg in node.args) and any(
            arg in self.whole and arg.op != "const" for arg in node.args
        )

        def operand(arg: Node) -> Term:
            if is_exact or all(arg in self.whole for arg in node.args):
                return Term("const", settings=(arg.attr,)) if arg.op == "const" else self.whole[arg]
            # Beside a float, a literal is its nearest float32, so that an input can equal 0.1.
            term = self.real[arg]
            return applied(round_to, *term.args, settings=(FLOAT32,)) if arg.op == "const" else term

        x, y = map(operand, node.args)
        if x is y:  # a value equals itself, whatever its error
            x = y = Term("certain", lambda x: Bounded(x.value, 0 * x.error), (x,))
        self.compared[node] = x, y
        self._add_exact(node, Term(node.op, COMPARISONS[node.op], (x, y)))

    def _add_reduction(self, node: Node, x: Node, columns: Axis) -> None:
        def extreme(term: Term) -> Term:
            if node.op == "row_min":
                return self.real.op("neg", _row_maximum(self.real.op("neg", term), columns))
            return _row_maximum(term, columns)

        if node.op == "col_sum":
            summand = applied(rows.column_summand, self.real[x], Term("extent", settings=(M,)))
            self.real[node] = Term("total", args=(summand,), settings=("sum",))
        elif node.op == "col_max":
            self.real[node] = Term("total", args=(applied(rows.to_reach, self.real[x]),), settings=("max",))
        elif node.op in ("row_sum", "row_mean"):
            count = Term("extent", settings=(columns,))
            total = Term("fold", args=(applied(rows.row_summand, self.real[x], count),), settings=("sum", columns))
            is_mean = node.op == "row_mean"
            self.real[node] = self.real.op("div", total, applied(as_float32, count)) if is_mean else total
        elif node.op == "row_argmax":
            self._add_exact(node, Term("argmax", args=(self._exactly(x),), settings=(columns,)))
        else:
            for domain in self._domains(node):
                domain[node] = extreme(domain[x])


def _is_power_of_two(node: Node) -> bool:
    return node.op == "const" and 2.0**-126 < abs(node.attr) < 2.0**125 and abs(math.frexp(node.attr)[0]) == 0.5


def _row_maximum(x: Term, columns: Axis) -> Term:
    return applied(rows.from_reach, Term("fold", args=(applied(rows.to_reach, x),), settings=("max", columns)))


def sources(node: Node) -> Term:
    """For each column of an op that moves columns, the column of its operand that it comes from."""
    column = Term("col_index", settings=(width(node.shape),))
    if node.op in rows.SOURCES:
        return Term(f"{node.op}_source", rows.SOURCES[node.op], (column, Term("extent", settings=column.settings)))
    return applied(rows.partner, column, settings=(2 if node.op == "rotate_pairs" else node.attr,))


def _moved(node: Node, domain: _Domain) -> Term:
    (x,), source = node.args, sources(node)
    moved = Term("gather", args=(domain[x], source), settings=(width(x.shape),))
    if node.op in rows.SOURCES:
        return moved
    negates = applied(rows.starts_run, *source.args, settings=source.settings)
    return domain.op("where", negates, domain.op("neg", moved), moved)
