"""When each node of a graph in pieces is computed.

Phase 0 has what is the same for every row. Then each level of reductions has two phases: one for the values that are
one number a row, and a pass over the columns. A matrix is computed in the first pass that needs it.
"""

from collections import defaultdict
from collections.abc import Callable

from catgen.ir.axes import M, N, columns_of
from catgen.ir.graph import Graph, Node, rewrite
from catgen.ir.ops import OPS

COLUMNS = 0


def is_row_total(node: Node) -> bool:
    return OPS[node.op].reduces == N


def is_copied_in(node: Node) -> bool:
    return node.op == "load" and not node.uniform and not node.attr.on_device


def is_call(node: Node) -> bool:
    """Whether it takes whole buffers in UB, even where the chip has registers."""
    return not node.args or OPS[node.op].moves_columns or OPS[node.op].reduces == M


def with_copies(graph: Graph) -> Graph:
    """A load's and a store's buffers last for one phase. A copy takes a value that lives longer out of or into one."""

    def copy(node: Node) -> Node:
        return Node("copy", (node,), node.shape, node.dtype)

    results = rewrite(graph.results, lambda node: copy(node) if is_copied_in(node) else node)
    # A column's total has its store's buffer for itself.
    return graph.with_results(
        Node(result.op, result.args) if OPS[result.op].reduces == M else copy(result) for result in results
    )


class Phasing:
    def __init__(self, graph: Graph) -> None:
        self.nodes = [node for node in graph.nodes if not node.uniform]
        self.readers: defaultdict[Node, list[Node]] = defaultdict(list)
        for node in self.nodes:
            for arg in node.args:
                self.readers[arg].append(node)

        levels: dict[Node, int] = {}
        for node in self.nodes:
            levels[node] = max((levels.get(arg, 0) + is_row_total(arg) for arg in node.args), default=0)
        self.phase = {node: _earliest_phase(node, level) for node, level in levels.items()}
        self._delay(
            self.phase, lambda node: len(node.shape) == 2 or node.op == "fill", lambda node, reader: self.phase[reader]
        )
        self.levels = (max(self.phase.values()) + 1) // 2

        # Within a phase, calls part the element-wise nodes into groups.
        self.depth: dict[Node, int] = {}
        for node in self.nodes:
            operands = (self.depth[arg] for arg in node.args if self.phase.get(arg) == self.phase[node])
            self.depth[node] = max(operands, default=0) + (is_call(node) and bool(node.args))
        self._delay(self.depth, lambda node: not is_call(node) and not self.outlives_phase(node), self._depth_for)

    def outlives_phase(self, node: Node) -> bool:
        return any(self.phase[reader] != self.phase[node] for reader in self.readers[node])

    def _depth_for(self, node: Node, reader: Node) -> int:
        return self.depth[reader] - is_call(reader)

    def _delay(
        self, times: dict[Node, int], may_wait: Callable[[Node], bool], needed: Callable[[Node, Node], int]
    ) -> None:
        for node in reversed(self.nodes):
            if self.readers[node] and may_wait(node):
                times[node] = min(needed(node, reader) for reader in self.readers[node])


def _earliest_phase(node: Node, level: int) -> int:
    if OPS[node.op].reduces or len(node.shape) == 2:
        return 2 + 2 * level
    return COLUMNS if columns_of(node.shape) else 1 + 2 * level
