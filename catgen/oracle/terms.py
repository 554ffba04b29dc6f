"""A graph as the formulas that the reference applies. What is an integer is found from the operands, as in NumPy."""

from dataclasses import dataclass, field
from typing import Any

from catgen.dtypes import FLOAT32, INT32
from catgen.ir.axes import M
from catgen.ir.graph import Graph, Node
from catgen.oracle.bounds import Bounded, as_float32, round_to
from catgen.oracle.formulas import COMPARISONS, FORMULAS, LOGIC, WHOLE, WRAPPING, Formula, summand


@dataclass(frozen=True, eq=False)
class Term:
    """`formula(*args, *settings)`. One without a formula is a "load", a "const" or an "extent" of its setting."""

    name: str
    formula: Formula | None = None
    args: tuple["Term", ...] = field(default=(), repr=False)
    settings: tuple[Any, ...] = ()


class Terms:
    def __init__(self, graph: Graph) -> None:
        self.real: dict[Node, Term] = {}  # in float32
        self.whole: dict[Node, Term] = {}  # the integers among them, exactly
        self._wrapping: dict[Node, Term] = {}  # and in int32
        for node in graph.nodes:
            self._add(node)
        self.results = []
        for output, result in zip(graph.outputs, graph.results, strict=True):
            exact = {} if output.dtype.is_float else self._wrapping if output.dtype == INT32 else self.whole
            term = exact.get(result, self.real[result])
            if output.reduction == "sum":
                count = Term("extent", settings=("n" if output.shape == (M,) else "m",))
                term = Term("summand", summand, (term, count))
            self.results.append(term)

    def _add(self, node: Node) -> None:
        settings = () if node.attr is None else (node.attr,)
        if node.op == "const":
            is_integer = node.attr.is_integer() and -(2**31) <= node.attr < 2**31
            self._add_leaf(node, Term("const", settings=settings), is_integer)
        elif node.op == "load":
            term, dtype = Term("load", settings=settings), node.attr.dtype
            if dtype.is_float:
                self.real[node] = term
            else:
                is_scalar = node.attr.is_number
                self._add_leaf(node, Term("round_to", round_to, (term,), (dtype,)) if is_scalar else term, True)
        elif node.op == "cast" and not node.attr.is_float:
            (arg,) = node.args
            self._add_leaf(node, Term("round_to", round_to, (self.whole.get(arg, self.real[arg]),), settings), True)
        elif node.op in LOGIC:
            term = Term(node.op, LOGIC[node.op], tuple(self.real[arg] for arg in node.args))
            self.real[node] = self.whole[node] = self._wrapping[node] = term
        elif node.op in COMPARISONS:
            values = self.whole if all(arg in self.whole for arg in node.args) else self.real
            x, y = (values[arg] for arg in node.args)
            if values is self.real:  # a literal is its nearest float32, so that an input can equal 0.1
                x, y = (
                    Term("round_to", round_to, term.args, (FLOAT32,)) if arg.op == "const" else term
                    for arg, term in zip(node.args, (x, y), strict=True)
                )
            if x is y:  # a value equals itself, whatever its error
                x = y = Term("certain", lambda x: Bounded(x.value, 0 * x.error), (x,))
            self.real[node] = self.whole[node] = self._wrapping[node] = Term(node.op, COMPARISONS[node.op], (x, y))
        else:
            domains = [("", FORMULAS, self.real)]
            is_fraction = node.op == "pow" and node.attr < 0
            if node.op in WHOLE and not is_fraction and all(arg in self.whole for arg in node.args):
                domains += [("whole_", WHOLE, self.whole), ("wrapping_", WRAPPING, self._wrapping)]
            for prefix, formulas, values in domains:
                values[node] = Term(prefix + node.op, formulas[node.op], tuple(values[x] for x in node.args), settings)

    def _add_leaf(self, node: Node, term: Term, is_integer: bool) -> None:
        self.real[node] = Term("as_float32", as_float32, (term,))
        if is_integer:
            self.whole[node] = self._wrapping[node] = term
