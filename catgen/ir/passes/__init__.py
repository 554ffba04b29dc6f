"""From the graph that the user wrote to one of vector instructions. Each pass keeps the graph's meaning."""

from catgen.ir.graph import Graph
from catgen.ir.passes.arithmetic import choose_types
from catgen.ir.passes.expand import expand, remove_sugar
from catgen.ir.passes.simplify import fold_constants, share_subexpressions, use_scalar_forms
from catgen.ir.passes.verifier import Stage, verified


def lower(graph: Graph, with_functors: bool = False) -> Graph:
    """Reductions, moves of columns and indices stay as they are. `with_functors` also keeps the ops that have one."""
    graph = verified(remove_sugar(graph), Stage.PLAIN)
    graph = verified(choose_types(graph), Stage.TYPED)
    graph = verified(fold_constants(expand(graph, with_functors)), Stage.EXPANDED)
    return verified(share_subexpressions(use_scalar_forms(graph)), Stage.LOWERED)


def lower_for_bounds(graph: Graph) -> Graph:
    """`//` stays whole, since bounds on the steps that mend its rounding would be much wider than its own."""
    graph = fold_constants(expand(choose_types(remove_sugar(graph)), but=["floordiv"]))
    return share_subexpressions(use_scalar_forms(graph))
