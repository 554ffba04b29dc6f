"""Cuts a lowered graph into a front, which runs on each tile, and a back, which runs on whole rows after all tiles."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from catgen.hardware.dtypes import VALUE_TYPES
from catgen.ir.graph import Graph, Node, downstream, load, ordered
from catgen.ir.rules import width
from catgen.ir.tensors import Role, Tensor

_End = tuple[Node, bool]  # a node's entrance, or its exit


class Cut(NamedTuple):
    front: Graph
    back: Graph | None
    temporaries: tuple[Tensor, ...]  # outputs of the front, and inputs of the back


def cut(graph: Graph, needs_rows: Callable[[Node], bool]) -> Cut:
    """What `needs_rows`, and all that follows from it, goes to the back. As few bytes as can be pass between them."""
    assert graph.acc
    nodes = graph.nodes
    acc = next((node for node in nodes if node.op == "load" and node.attr == graph.acc), load(graph.acc))
    late, from_acc = downstream(nodes, needs_rows), downstream(nodes, lambda node: node is acc)
    if from_acc and not late:
        return Cut(graph, None, ())
    early = {output: result for output, result in graph.stores if result in from_acc - late}
    later = {output: result for output, result in graph.stores if output not in early}
    crossing = _narrowest(acc, [node for node in ordered([*later.values()]) if node in from_acc], late)
    if not early and not crossing:  # a front cannot be empty
        crossing = [acc]
    # No user's name starts with a digit.
    kept = {
        node: Tensor(f"{number}_kept", node.dtype, node.shape, Role.TEMPORARY, graph.acc.stack)
        for number, node in enumerate(crossing)
    }
    new: dict[Node, Node] = {}
    for node in nodes:
        new[node] = load(kept[node]) if node in kept else replace(node, args=tuple(new[arg] for arg in node.args))
    temporaries = tuple(kept.values())
    front = Graph(graph.acc, graph.inputs, (*early, *temporaries), (*early.values(), *kept))
    back = Graph(None, (*temporaries, *graph.inputs), tuple(later), tuple(new[result] for result in later.values()))
    return Cut(_without_unread(front), _without_unread(back), temporaries)


def _without_unread(graph: Graph) -> Graph:
    read = {node.attr for node in graph.nodes if node.op == "load"}
    return replace(graph, inputs=tuple(tensor for tensor in graph.inputs if tensor in read))


def _narrowest(acc: Node, nodes: Sequence[Node], late: set[Node]) -> list[Node]:
    """The values of fewest bytes that part `acc` from the late nodes: a minimum cut, by augmenting paths.

    The flow runs backwards, so that of equal cuts it finds the last. The front's work hides behind the cube's.
    """
    room: dict[_End, dict[_End, float]] = defaultdict(lambda: defaultdict(float))
    for node in nodes:
        is_storable = node not in late and node.dtype in VALUE_TYPES
        room[node, True][node, False] = node.dtype.size / width(node.shape).divisor if is_storable else math.inf
        for arg in node.args:
            room[node, False][arg, True] = math.inf
    while True:
        came_from: dict[_End, _End | None] = {(node, True): None for node in nodes if node in late}
        queue = deque(came_from)
        while queue:
            here = queue.popleft()
            for there, left in room[here].items():
                if left and there not in came_from:
                    came_from[there] = here
                    queue.append(there)
        if (here := (acc, False)) not in came_from:
            return [node for node in nodes if (node, True) in came_from and (node, False) not in came_from]
        path = []
        while before := came_from[here]:
            path.append((before, here))
            here = before
        flow = min(room[start][end] for start, end in path)
        for start, end in path:
            room[start][end] -= flow
            room[end][start] += flow
