"""Nodes back to expression text, which parses to the same graph."""

from collections.abc import Collection, Sequence
from itertools import count

from catgen.base.cpp import comment
from catgen.ir.expr import Written
from catgen.ir.graph import Graph, ordered, use_counts
from catgen.ir.ops import OPS
from catgen.ir.tensors import Tensor

_ATOM = max(op.precedence for op in OPS.values()) + 1
_LONGEST_INLINE = 80


def to_text(roots: Sequence[Written], taken: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Named values for the parts that are shared or long, and the text of each root. No name is one of `taken`."""
    fresh_names = (name for number in count(1) if (name := f"t{number}") not in taken)
    uses = use_counts(roots)
    values: dict[str, str] = {}
    printed: dict[Written, tuple[str, int]] = {}
    for node in ordered(roots):
        text, precedence = _print(node, [printed[arg] for arg in node.args])
        if node.op == "const" and "inf" in taken:  # that name is the user's
            text = text.replace("inf", "(1 / 0)")
        if node.args and (uses[node] > 1 or (len(text) > _LONGEST_INLINE and node not in roots)):
            name = next(fresh_names)
            values[name] = text
            text, precedence = name, _ATOM
        printed[node] = text, precedence
    return values, [printed[root][0] for root in roots]


def _print(node: Written, operands: list[tuple[str, int]]) -> tuple[str, int]:
    def operand(index: int, least_precedence: int) -> str:
        text, precedence = operands[index]
        return text if precedence >= least_precedence else f"({text})"

    if node.op == "load":
        return node.attr.name, _ATOM
    if node.op == "const":
        text = repr(node.attr).removesuffix(".0")
        return text, OPS["neg"].precedence if text.startswith("-") else _ATOM
    op = OPS[node.op]
    if not op.symbol:
        setting = [str(node.attr) if isinstance(node.attr, int) else f"'{node.attr}'"] if op.setting else []
        return f"{node.op}({', '.join([*(text for text, _ in operands), *setting])})", _ATOM
    if op.setting:
        return f"{operand(0, _ATOM)} {op.symbol} {node.attr}", op.precedence
    if op.arity == 1:
        return f"{op.symbol}{operand(0, op.precedence)}", op.precedence
    return f"{operand(0, op.precedence)} {op.symbol} {operand(1, op.precedence + 1)}", op.precedence


def formulas(graph: Graph) -> list[str]:
    """The graph as assignments: its shared values, then its outputs."""
    values, texts = to_text(graph.results, {tensor.name for tensor in (*graph.inputs, *graph.outputs)})
    stores = [(output.name, text) for output, text in zip(graph.outputs, texts, strict=True)]
    return [f"{name} = {text}" for name, text in (*values.items(), *stores)]


def as_comments(*graphs: Graph) -> list[str]:
    """Their formulas, for C++."""
    return [line for graph in graphs for formula in formulas(graph) for line in comment(formula)]


def describe(tensor: Tensor) -> str:
    return f"{tensor.dtype}, {' x '.join(str(axis).upper() for axis in tensor.axes) or 'scalar'}"


def to_dot(graph: Graph) -> str:
    """For Graphviz."""
    numbers = {node: number for number, node in enumerate(graph.nodes)}
    lines = ["rankdir=LR;", "node [ordering=in];"]
    for node, number in numbers.items():
        shape = {"load": "box", "const": "plaintext"}.get(node.op, "ellipse")
        lines.append(f'n{number} [shape={shape}, label="{_label(node)}"];')
        lines += [f"n{numbers[arg]} -> n{number};" for arg in node.args]
    for number, (output, result) in enumerate(graph.stores):
        lines.append(f'out{number} [shape=box, style=bold, label="{output.name}\\n{describe(output)}"];')
        lines.append(f"n{numbers[result]} -> out{number};")
    return "\n    ".join(["digraph epilogue {", *lines]) + "\n}\n"


def _label(node: Written) -> str:
    if node.op == "load":
        return f"{node.attr.name}\\n{describe(node.attr)}"
    if node.op == "const":
        return f"{node.attr:g}"
    op = OPS[node.op]
    return f"{op.symbol or op.name} {node.attr}" if op.setting else op.symbol or op.name
