"""The numbers that are the same for a whole launch. The host works them out."""

import math
import struct

from catgen.ir.graph import Graph, Node
from catgen.ir.ops import OPS


def literal(node: Node) -> str:
    if not node.dtype.is_float:
        return "INT32_MIN" if node.attr == -(2**31) else str(int(node.attr))  # 2147483648 is no int32_t
    if math.isinf(node.attr):
        return "__builtin_inff()" if node.attr > 0 else "-__builtin_inff()"
    shortened = (float(f"{node.attr:.{digits}g}") for digits in range(1, 10))
    wanted = struct.pack("<f", node.attr)
    return f"{next(x for x in shortened if abs(x) < 3.4028235e38 * (1 + 1e-8) and struct.pack('<f', x) == wanted)!r}f"


class Scalars:
    """Names for a graph's uniform numbers, and the host statements that work them out from `args`."""

    def __init__(self, graph: Graph) -> None:
        self._names: dict[Node, str] = {}
        self.statements: list[str] = []
        operands = (arg for node in graph.nodes if not node.uniform for arg in node.args)
        # Those that the device reads, and that are no literals.
        self.passed = list(dict.fromkeys(arg for arg in operands if arg.uniform and arg.op != "const"))
        for node in graph.nodes:
            if node.op == "const":
                self._names[node] = literal(node)
            elif node.uniform and _is_argument(node):
                self._names[node] = node.attr.identifier
            elif node.uniform:
                self._names[node] = f"scalar{len(self.statements)}"
                value = _host_form(node).format(*map(self.on_host, node.args))
                self.statements.append(f"const {node.dtype.cpp} {self._names[node]} = {value};")

    @property
    def fields(self) -> dict[str, str]:
        """For a struct of parameters: the declaration of each that is passed, and its value."""
        return {f"{node.dtype.cpp} {self.on_device(node)}": self.on_host(node) for node in self.passed}

    def in_params(self, node: Node) -> str:
        """As a kernel reads it, where `params` has those fields."""
        return self._names[node] if node.op == "const" else f"params.{self._names[node]}"

    def on_device(self, node: Node) -> str:
        return self._names[node]

    def on_host(self, node: Node) -> str:
        return f"args.{self._names[node]}" if _is_argument(node) else self._names[node]


def _is_argument(node: Node) -> bool:
    return node.op == "load" and node.dtype.is_float


def _host_form(node: Node) -> str:
    if node.op == "load":
        largest, argument = node.attr.dtype.largest, f"args.{node.attr.identifier}"
        return f"int32_t(std::fmin(std::fmax(std::nearbyint({argument}), {-largest - 1}.0), {largest}.0))"
    if node.op == "extent":
        return f"{node.dtype.cpp}({node.attr.cpp('args.')})"
    if node.op == "select":
        return f"{{}} {OPS[node.attr].symbol} {{}} ? {{}} : {{}}"
    if node.op == "convert":
        return "float({})"
    op = OPS[node.op]
    if node.op == "floordiv" and not node.dtype.is_float:
        return f"int32_t(int64_t({op.host}))"
    # Unlike the device's, the host's int32 arithmetic must not overflow.
    return f"int32_t(int64_t({{}}) {op.symbol} {{}})" if op.symbol and not node.dtype.is_float else op.host
