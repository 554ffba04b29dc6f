"""The score, the mask and the outputs as row programs, over values that the kernel already holds in UB."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from catgen.hardware.arch import Arch
from catgen.hardware.dtypes import FLOAT32, INT32
from catgen.ir.attention import KV_INDEX, LSE, Q_INDEX, Attention, S
from catgen.ir.axes import M, N
from catgen.ir.graph import Graph, Node, const, load, ordered, rewrite
from catgen.ir.passes import lower, lower_for_bounds
from catgen.ir.rules import where
from catgen.ir.tensors import Role, Tensor
from catgen.vector.row_program import RowProgram
from catgen.vector.ub_arrays import Life, UbArray

MOST_TOKENS = 2**23 - 1  # so that float32 holds the difference of any two indices
_DEEPEST_MASK = 32

VALUES = Tensor("values", FLOAT32, role=Role.TEMPORARY)  # Q x K, or the totals of P x V
MAXIMUM = Tensor("maximum", FLOAT32, (M,), Role.TEMPORARY)
SUM = Tensor("sum", FLOAT32, (M,), Role.TEMPORARY)
QUERY = replace(Q_INDEX, role=Role.TEMPORARY, bound=MOST_TOKENS)
KEY = replace(KV_INDEX, role=Role.TEMPORARY, bound=MOST_TOKENS)
REAL_QUERY, REAL_KEY = (replace(index, dtype=FLOAT32, bound=0) for index in (QUERY, KEY))  # as UB holds them


class Formula:
    """The kernel fills what it loads and empties what it stores. It gives the other buffers room as scratch."""

    def __init__(self, outputs: Sequence[Tensor], results: Sequence[Node], arch: Arch) -> None:
        self.program = program = RowProgram(
            _with_real_indices(lower(Graph(None, (), tuple(outputs), tuple(results)))), arch
        )
        phases, places = program.phases, program.places
        self.loads: dict[UbArray, Tensor] = {places[node]: node.attr.whole for phase in phases for node in phase.loads}
        self.stores = {places[node]: piece.whole for phase in phases for piece, node in phase.stores}
        self.scratch = [array for array in program.arrays if array.life not in (Life.LOADED, Life.STORED)]

    @property
    def heads(self) -> list[str]:
        """The inputs with a value for each head that it reads."""
        return [tensor.name for tensor in self.loads.values() if tensor.role is Role.INPUT]


def _with_real_indices(graph: Graph) -> Graph:
    """Most formulas want them as floats, and converting them each time would take a pass of its own."""
    reals = {QUERY: load(REAL_QUERY), KEY: load(REAL_KEY)}

    def held(node: Node) -> Node:
        if node.op == "load" and node.attr in reals:
            return Node("convert", (reals[node.attr],), dtype=INT32)
        if node.op == "convert" and node.args[0].op == "convert" and node.args[0].args[0] in reals.values():
            return node.args[0].args[0]
        return node

    return graph.rewritten(held)


def scale_of(attention: Attention) -> float:
    return 1 / math.sqrt(attention.head_dim)


def has_plain_score(attention: Attention) -> bool:
    """The softmax then applies the scale itself, and a block that is wholly kept needs no formula."""
    return attention.score.op == "load" and attention.score.attr == S


def score_formula(attention: Attention, arch: Arch) -> Formula | None:
    return None if has_plain_score(attention) else Formula([VALUES], _on_scores(attention, attention.score), arch)


def masked_formula(attention: Attention, arch: Arch) -> Formula | None:
    if attention.mask is None:
        return None
    score, mask = _on_scores(attention, attention.score, attention.mask)
    return Formula([VALUES], [_choose(mask, load(VALUES) if has_plain_score(attention) else score)], arch)


def mask_graph(attention: Attention) -> Graph | None:
    """It gives 1 for what is kept and 0 for the rest, by the instructions that mask the scores."""
    if attention.mask is None:
        return None
    (mask,) = _on_scores(attention, attention.mask)
    return lower_for_bounds(Graph(None, (), (VALUES,), (_choose(mask, const(1), const(0)),)))


def output_formula(graph: Graph, arch: Arch, of_rows: bool) -> Formula | None:
    """`of_rows` chooses the outputs with one value a row. They are held as matrices of one column."""
    chosen = {replace(output, shape=(M, N)): result for output, result in graph.stores if output.is_matrix != of_rows}
    if not chosen:
        return None
    assert graph.acc
    # The greatest weight is 1, so only a row that keeps nothing has a smaller sum.
    acc = load(VALUES) * (1 / load(SUM).apply("maximum", 0.5))
    values = {graph.acc: acc, LSE: load(MAXIMUM) + load(SUM).apply("log")}
    return Formula(list(chosen), _substituted(list(chosen.values()), values), arch)


def _on_scores(attention: Attention, *roots: Node) -> tuple[Node, ...]:
    return _substituted(roots, {S: load(VALUES) * scale_of(attention), Q_INDEX: load(QUERY), KV_INDEX: load(KEY)})


def _substituted(roots: Sequence[Node], values: Mapping[Tensor, Node]) -> tuple[Node, ...]:
    def held(node: Node) -> Node:
        if node.op != "load" or node.uniform:
            return node
        if node.attr in values:
            return values[node.attr]
        # The scalar unit widens a head's value as it hands it to the rows.
        dtype = node.attr.dtype
        if dtype.is_float:
            return load(replace(node.attr, dtype=FLOAT32))
        return load(replace(node.attr, dtype=INT32, bound=int(dtype.largest) + 1 if dtype != INT32 else 0))

    return rewrite(roots, held)


def _choose(condition: Node, if_true: Node, if_false: Node | None = None) -> Node:
    """A `where` for each comparison, which takes fewer instructions than joining the conditions first."""
    if_false = if_false or const(-math.inf)
    if condition.op not in ("and", "or", "not") or _paths(condition) > _DEEPEST_MASK:
        return where(condition, if_true, if_false)
    if condition.op == "not":
        return _choose(condition.args[0], if_false, if_true)
    first, second = condition.args
    rest = _choose(second, if_true, if_false)
    return _choose(first, rest, if_false) if condition.op == "and" else _choose(first, if_true, rest)


def _paths(condition: Node) -> int:
    """How many conditions it has when shared ones are written out."""
    counts: dict[Node, int] = {}
    for node in ordered([condition]):
        counts[node] = 1 + (sum(counts[arg] for arg in node.args) if node.op in ("and", "or", "not") else 0)
    return counts[condition]
