"""The epilogue's part of `catgen explain`."""

from catgen.graph.ir import Graph, Node, Tensor
from catgen.graph.printer import formulas
from catgen.ops import OPS
from catgen.plan.epilogue import EpiloguePlan
from catgen.plan.epilogue.budget import ub_end


def describe_epilogue(plan: EpiloguePlan) -> str:
    """The graph, how it was lowered and why, and UB by buffer."""
    graph, length = plan.graph, plan.compute_length
    tensors = [f"{tensor.name}: {_describe(tensor)}" for tensor in (graph.acc, *graph.inputs, *graph.outputs)]
    sizes = [
        (buffer.label, f" in {buffer.copies} buffers" * (buffer.copies > 1), buffer.bytes(length))
        for buffer in plan.buffers
    ]
    sizes += [("used", "", sum(size for _, _, size in sizes)), ("available", "", ub_end(plan.target))]
    width = max(len(label) for label, _, _ in sizes)
    sections = {
        "Tensors": tensors,
        "Graph": formulas(graph),
        "Lowering": plan.notes,
        f"UB, with computeLength {length}": [
            f"{label:<{width}}  {size:>7} bytes{copies}" for label, copies, size in sizes
        ],
    }
    return "\n\n".join("\n  ".join([title, *lines]) for title, lines in sections.items())


def graph_dot(graph: Graph) -> str:
    """The graph as the user wrote it, for Graphviz."""
    numbers = {node: number for number, node in enumerate(graph.nodes)}
    lines = ["rankdir=LR;", "node [ordering=in];"]
    for node, number in numbers.items():
        shape = {"load": "box", "const": "plaintext"}.get(node.op, "ellipse")
        lines.append(f'n{number} [shape={shape}, label="{_label(node)}"];')
        lines += [f"n{numbers[arg]} -> n{number};" for arg in node.args]
    for number, (output, result) in enumerate(zip(graph.outputs, graph.results, strict=True)):
        lines.append(f'out{number} [shape=box, style=bold, label="{output.name}\\n{_describe(output)}"];')
        lines.append(f"n{numbers[result]} -> out{number};")
    return "\n    ".join(["digraph epilogue {", *lines]) + "\n}\n"


def _describe(tensor: Tensor) -> str:
    shape = " x ".join(["count"] * tensor.indexed + list(tensor.shape.upper()))
    reduction = f", a {tensor.reduction}" * bool(tensor.reduction)
    return f"{tensor.dtype}, {'scalar' if tensor.shape == 'scalar' else shape}{reduction}"


def _label(node: Node) -> str:
    if node.op == "load":
        return f"{node.attr.name}\\n{_describe(node.attr)}"
    if node.op == "const":
        return f"{node.attr:g}"
    name = OPS[node.op].symbol or node.op
    return name if node.attr is None else f"{name} {node.attr}"
