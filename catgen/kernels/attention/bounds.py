"""A lowered mask as interval arithmetic, in the functions of attention/bounds.hpp."""

from collections.abc import Mapping

from catgen.hardware.dtypes import FLOAT32, INT32, DType
from catgen.ir.graph import Graph, Node
from catgen.kernels.attention.formulas import KEY, QUERY
from catgen.vector.scalars import Scalars

_FUNCTIONS = {
    **{op: op.capitalize() for op in ("add", "sub", "mul", "div", "maximum", "minimum", "abs", "relu", "round")},
    **{"floor": "Floor", "floordiv": "FloorDiv"},
    **{"adds": "Add", "muls": "Mul", "maxs": "Maximum", "mins": "Minimum"},
}
_CONVERSIONS = {(INT32, FLOAT32): "ToReals", (FLOAT32, INT32): "ToWholes"}
_INDICES = {QUERY: "region.qIndex", KEY: "region.kvIndex"}


def statements(graph: Graph, scalars: Scalars, heads: Mapping[str, DType]) -> list[str]:
    """They use `params` and `region`, and return whether the result is above 0. `heads` are the inputs' types."""
    names: dict[Node, str] = {}
    lines = []

    def operand(node: Node) -> str:
        if not node.uniform:
            return names[node]
        return f"Bounds::Exactly({scalars.in_params(node)})"

    for node in graph.nodes:
        if not node.uniform:
            names[node] = f"x{len(names)}"
            lines.append(
                f"[[maybe_unused]] auto {names[node]} = {_bounds(node, list(map(operand, node.args)), heads)};"
            )
    return [*lines, f"return Bounds::Gt({operand(graph.results[0])}, Bounds::Exactly(0.0f));"]


def unbounded(graph: Graph) -> list[str]:
    """The names of what has no bounds. A block is masked wherever that decides."""
    found = (node.attr.name if node.op == "load" else node.op for node in graph.nodes if not _has_bounds(node))
    return sorted({{"values": "s", "convert": "cast"}.get(name, name) for name in found})


def _has_bounds(node: Node) -> bool:
    if node.op == "convert":
        return (node.args[0].dtype, node.dtype) in _CONVERSIONS
    if node.op == "load":
        return not node.attr.is_matrix
    return node.uniform or node.op in (*_FUNCTIONS, "fill", "select")


def _bounds(node: Node, operands: list[str], heads: Mapping[str, DType]) -> str:
    if not _has_bounds(node):
        return f"Bounds::Unknown<{'float' if node.dtype.is_float else 'int64_t'}>()"
    if node.op == "load":
        tensor = node.attr
        return _INDICES.get(tensor) or (
            f"Attention::OverHeads<{heads[tensor.name].cpp}>(params.{tensor.identifier}, region)"
        )
    if node.op == "fill":
        return operands[0]
    if node.op == "select":
        holds = f"Bounds::{node.attr.capitalize()}({', '.join(operands[:2])})"
        return f"Bounds::Select({holds}, {', '.join(operands[2:])})"
    function = _CONVERSIONS[node.args[0].dtype, node.dtype] if node.op == "convert" else _FUNCTIONS[node.op]
    return f"Bounds::{function}({', '.join(operands)})"
