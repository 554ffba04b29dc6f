"""Rewrites ops as others, in the way that their declarations give."""

from collections.abc import Collection

from catgen.ir.graph import Graph, Node
from catgen.ir.ops import OPS


def remove_sugar(graph: Graph) -> Graph:
    def plain(node: Node) -> Node:
        sugar = OPS[node.op].sugar
        return sugar(*node.args) if sugar else node

    return graph.rewritten(plain)


def expand(graph: Graph, with_functors: bool = False, but: Collection[str] = ()) -> Graph:
    def expanded(node: Node) -> Node:
        op = OPS[node.op]
        if not op.expansion or op.name in but or (node.uniform and op.host and not op.instruction):
            return node
        if with_functors and op.functor and not op.instruction and not node.uniform:
            return node
        result: Node = op.expansion(*node.args, *([node.attr] if op.setting else []))
        return result

    return graph.rewritten(expanded)
