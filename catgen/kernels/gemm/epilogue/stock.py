"""The stock lowering: one EVG node for each instruction, upstream's wherever upstream has one."""

from dataclasses import dataclass

from catgen.ir.axes import M, N
from catgen.ir.graph import Graph, Node
from catgen.ir.passes import lower
from catgen.ir.passes.simplify import share_subexpressions
from catgen.kernels.gemm.epilogue import visitors
from catgen.kernels.gemm.epilogue.visitors import Target, Visitor

# Past these, C++ compilers run out of template depth, or take minutes. TopologicalVisitor runs a shared node once,
# but its code is inlined once for every path that leads to it.
MAX_NODES = 100
MAX_PATHS = 1000


@dataclass(frozen=True)
class StockGraph:
    graph: Graph
    nodes: tuple[Visitor, ...]  # each after its children; the last is the root
    paths: int  # the number of nodes once it is unfolded into a tree, counted until it passes MAX_PATHS


def stock_graph(written: Graph, target: Target) -> StockGraph:
    # Upstream has these functors, and a RowBroadcast without vector barriers, for the 950 alone.
    graph = lower(written, with_functors=target.arch.has_registers)
    upstream_rows = target.arch.has_registers and not any(item.stack and item.shape == (N,) for item in graph.inputs)
    graph = visitors.widen_vectors_early(graph, ((M,),) if upstream_rows else ((M,), (N,)))
    graph = share_subexpressions(graph.with_results(map(_apart_from_load, graph.results)))

    made: dict[Node, Visitor] = {}
    for node in graph.nodes:
        if node.uniform:
            continue
        if node.op != "load":
            made[node] = visitors.compute(node, tuple(made[arg] for arg in node.args if not arg.uniform))
        elif node.attr.shape == (N,) and upstream_rows:
            made[node] = visitors.upstream_row_broadcast(node.attr)
        else:
            made[node] = visitors.matrix_load(node, graph, target)
    sinks = tuple(visitors.sink(output, target, (made[result],)) for output, result in graph.stores)
    nodes = [*made.values(), *sinks]
    if len(sinks) > 1:
        element = graph.results[0].dtype.cpp
        nodes.append(Visitor("Catgen::VisitorJoin", (element,), "every output", sinks, header="compute.hpp"))

    paths: dict[Visitor, int] = {}
    for visitor in nodes:
        paths[visitor] = min(1 + sum(paths[child] for child in visitor.children), MAX_PATHS + 1)
    return StockGraph(graph, tuple(nodes), paths[nodes[-1]])


def _apart_from_load(result: Node) -> Node:
    """BlockEpilogue starts the next load before it stores, so a load's buffer must never be stored directly."""
    return result.apply("muls", 1) if result.op == "load" else result


def unfolded(root: Visitor) -> list[Visitor]:
    """The nodes of the tree under `root`, with a shared subtree once for each use."""
    return [*(node for child in root.children for node in unfolded(child)), root]
