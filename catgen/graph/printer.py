"""Nodes back to expression text, which parses to the same graph."""

from collections.abc import Collection, Sequence
from itertools import count

from catgen.graph.ir import Graph, Node, ordered, use_counts
from catgen.graph.parser import PRECEDENCE
from catgen.ops import OPS

_ATOM = max(PRECEDENCE.values()) + 1
_LONGEST_INLINE = 80


def to_text(roots: Sequence[Node], taken: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Named values for the parts that are shared or long, and the text of each root. No name is one of `taken`."""
    fresh_names = (name for number in count(1) if (name := f"t{number}") not in taken)
    uses = use_counts(roots)
    values: dict[str, str] = {}
    printed: dict[Node, tuple[str, int]] = {}
    for node in ordered(roots):
        text, precedence = _print(node, [printed[arg] for arg in node.args])
        if node.args and (uses[node] > 1 or (len(text) > _LONGEST_INLINE and node not in roots)):
            name = next(fresh_names)
            values[name] = text
            text, precedence = name, _ATOM
        printed[node] = text, precedence
    return values, [printed[root][0] for root in roots]


def _print(node: Node, operands: list[tuple[str, int]]) -> tuple[str, int]:
    def operand(index: int, least_precedence: int) -> str:
        text, precedence = operands[index]
        return text if precedence >= least_precedence else f"({text})"

    if node.op == "load":
        return node.attr.name, _ATOM
    if node.op == "const":
        text = repr(node.attr).removesuffix(".0")
        return text, PRECEDENCE["neg"] if text.startswith("-") else _ATOM
    if node.op == "cast":
        return f"cast({operands[0][0]}, '{node.attr}')", _ATOM
    if node.op not in PRECEDENCE:
        return f"{node.op}({', '.join(text for text, _ in operands)})", _ATOM
    own = PRECEDENCE[node.op]
    if node.op == "neg":
        return f"-{operand(0, own)}", own
    if node.op == "pow":
        return f"{operand(0, _ATOM)} ** {node.attr}", own
    return f"{operand(0, own)} {OPS[node.op].symbol} {operand(1, own + 1)}", own


def formulas(graph: Graph) -> list[str]:
    """The graph as assignments: its shared values, then its outputs."""
    values, texts = to_text(graph.results, {tensor.name for tensor in (*graph.inputs, *graph.outputs)})
    lines = [f"{name} = {text}" for name, text in values.items()]
    for output, text in zip(graph.outputs, texts, strict=True):
        reduction = f"{'row' if output.shape == 'm' else 'col'}_{output.reduction}"
        lines.append(f"{output.name} = {f'{reduction}({text})' if output.reduction else text}")
    return lines
