"""Small pieces of C++ text."""

import struct
import textwrap
from collections.abc import Iterable, Sequence

from catgen.graph.ir import Graph, Node, Tensor
from catgen.ops import OPS

WIDTH = 116


def indent(lines: Iterable[str]) -> list[str]:
    return textwrap.indent("\n".join(lines), "    ").split("\n")


def block(head: str, body: Iterable[str], tail: str = "}") -> list[str]:
    return [f"{head} {{", *indent(body), tail]


def listed(opening: str, items: Sequence[str], closing: str) -> str:
    """A bracketed list on one line if it is short, and otherwise with one item on each."""
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= WIDTH - 16 and "\n" not in line:
        return line
    return "\n".join([opening, *indent([",\n".join(items) + closing])])


def comment(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent="// ", subsequent_indent="//     ")


def identifier(tensor: Tensor, graph: Graph) -> str:
    """Prefixes keep users' names apart from ours and from C++'s."""
    if tensor == graph.acc:
        return tensor.name
    return f"{'out' if tensor in graph.outputs else 'in'}_{tensor.name}"


def literal(node: Node) -> str:
    if not node.dtype.is_float:
        return "INT32_MIN" if node.attr == -(2**31) else str(int(node.attr))  # 2147483648 is no int32_t
    shortened = (float(f"{node.attr:.{digits}g}") for digits in range(1, 10))
    wanted = struct.pack("<f", node.attr)
    return f"{next(x for x in shortened if abs(x) < 3.4028235e38 * (1 + 1e-8) and struct.pack('<f', x) == wanted)!r}f"


class Scalars:
    """Names for a graph's uniform numbers, and the host statements that work them out."""

    def __init__(self, graph: Graph) -> None:
        self._names: dict[Node, str] = {}
        self.statements: list[str] = []
        for node in graph.nodes:
            if node.op == "const":
                self._names[node] = literal(node)
            elif node.uniform and node.op == "load" and node.dtype.is_float:
                self._names[node] = identifier(node.attr, graph)
            elif node.uniform:
                self._names[node] = f"scalar{len(self.statements)}"
                operands = (
                    [f"args.{identifier(node.attr, graph)}"] if node.op == "load" else map(self.on_host, node.args)
                )
                value = _host_form(node).format(*operands)
                self.statements.append(f"const {node.dtype.cpp} {self._names[node]} = {value};")

    def on_device(self, node: Node) -> str:
        return self._names[node]

    def on_host(self, node: Node) -> str:
        return f"args.{self._names[node]}" if node.op == "load" and node.dtype.is_float else self._names[node]


def _host_form(node: Node) -> str:
    if node.op == "load":
        largest = node.attr.dtype.largest
        return f"int32_t(std::fmin(std::fmax(std::nearbyint({{}}), {-largest - 1}.0), {largest}.0))"
    if node.op == "select":
        return f"{{}} {OPS[node.attr].symbol} {{}} ? {{}} : {{}}"
    if node.op == "convert":
        return "float({})"
    op = OPS[node.op]
    # Unlike the device's, the host's int32 arithmetic must not overflow.
    return f"int32_t(int64_t({{}}) {op.symbol} {{}})" if op.symbol and not node.dtype.is_float else op.host
