"""Ranges for test data, chosen so that an epilogue's functions see arguments at which their errors show."""

import math

from catgen.ir.attention import KV_INDEX, Q_INDEX
from catgen.ir.axes import Axis, M, N, Sizes
from catgen.ir.graph import Graph, Node, ordered
from catgen.ir.ops import OPS
from catgen.ir.program import Program
from catgen.ir.tensors import Tensor

TYPICAL = 1.5  # the spread at which activations bend
_QUANTISED = 2.0**15  # the size of an int32 input that scales make floats of


def input_range(graph: Graph, name: str, spread: float, sizes: Sizes) -> tuple[float, float]:
    """A range for an input's elements, given the standard deviation of what `scaled` names."""
    tensor = next(tensor for tensor in graph.inputs if tensor.name == name)
    factors, gain = scales(graph)
    if name in factors:
        # The scales of a dequantisation bring the product back to the typical size between them.
        size = (TYPICAL / (spread * gain)) ** (1 / len(factors)) if spread * gain > 10 else 1.0
        return 0.5 * size, 1.5 * size
    if axis := positions(graph).get(name):
        # A length keeps some of each row, and a window some of most rows.
        size = min(axis.extent(sizes), tensor.dtype.largest)
        return (math.ceil(size / 2) if axis == M else 1), size
    if factors and tensor == scaled(graph):
        size = min(_QUANTISED, tensor.dtype.largest)
    else:
        size = 2.0 if tensor.dtype.is_float else min(max(spread, 100.0), tensor.dtype.largest)
    return (size / 4 if name in kept_positive(graph) else -size), size


def attention_range(program: Program, tensor: Tensor, keys: int) -> tuple[float, float]:
    """The same for attention. A window or a prefix ends inside the sequence, and a slope leaves many keys a weight."""
    assert program.attention
    score, mask = program.attention.score, program.attention.mask
    reads: dict[Node, set[Tensor]] = {}
    for node in program.attention.graph.nodes:
        reads[node] = {node.attr} if node.op == "load" else set().union(*(reads[arg] for arg in node.args))
    if tensor not in reads[score] and not (mask and tensor in reads[mask]):
        return input_range(program.graph, tensor.name, 1.0, {})
    meeting = (
        node.op
        for node, read in reads.items()
        if tensor in read and read & {Q_INDEX, KV_INDEX} and (node.op == "mul" or OPS[node.op].is_condition)
    )
    match next(meeting, None):
        case "mul" if tensor.dtype.is_float and tensor in reads[score]:
            return 2.0**-8, 2.0**-3
        case None:
            return 1, 3
    size = min(keys, tensor.dtype.largest)
    return math.ceil(size / 8), math.ceil(size * 3 / 4)


def scaled(graph: Graph) -> Tensor | None:
    """What a dequantisation would start from: `acc` or, with no matmul, a matrix of integers."""
    return graph.acc or next((item for item in graph.inputs if item.is_matrix and not item.dtype.is_float), None)


def spread_without_matmul(graph: Graph) -> float:
    source = scaled(graph)
    return min(_QUANTISED, source.dtype.largest) / math.sqrt(3) if source and scales(graph)[0] else TYPICAL


def scales(graph: Graph) -> tuple[set[str], float]:
    """The float inputs that multiply `scaled` before anything else is done to it, and the constant that does."""
    if not (source := scaled(graph)):
        return set(), 1.0
    products: dict[Node, tuple[frozenset[str], float]] = {}
    for node in graph.nodes:
        operands = [products[arg] for arg in node.args if arg in products]
        if node.op == "const" and node.attr:
            products[node] = frozenset(), abs(node.attr)
        elif node.op == "load":
            is_scale = node.dtype.is_float and (graph.acc or not node.attr.is_matrix)
            products[node] = frozenset([node.attr.name] if node.attr == source or is_scale else []), 1.0
        elif node.op == "mul" and len(operands) == 2:
            products[node] = operands[0][0] | operands[1][0], operands[0][1] * operands[1][1]
        elif node.op in ("add", "sub", "neg", "relu", "cast", "div") and node.args[0] in products:
            names, gain = operands[0]
            divisor = abs(node.args[1].attr) if node.op == "div" and node.args[1].op == "const" else 1.0
            products[node] = names, gain / (divisor or 1.0)
    of_source = [product for product in products.values() if source.name in product[0]]
    names, gain = max(reversed(of_source), key=lambda product: len(product[0]), default=(frozenset(), 1.0))
    return set(names - {source.name}), min(max(gain, 1e-12), 1e12)


def positions(graph: Graph) -> dict[str, Axis]:
    """The integer inputs that are compared with an index: M if that is the row's, and otherwise N."""
    found: dict[str, Axis] = {}
    made_of: dict[Node, frozenset[str | Axis]] = {}  # for sums of indices, literals and such inputs
    for node in graph.nodes:
        if node.op == "load":
            if not node.attr.dtype.is_float and not node.attr.is_matrix:
                made_of[node] = frozenset([node.attr.name])
        elif node.op in ("row_index", "col_index"):
            made_of[node] = frozenset([M if node.op == "row_index" else N])
        elif all(arg in made_of for arg in node.args):
            parts = frozenset[str | Axis]().union(*(made_of[arg] for arg in node.args))
            if not OPS[node.op].is_condition:
                made_of[node] = parts
            elif parts & {M, N}:
                found |= {name: M if M in parts else N for name in parts if isinstance(name, str)}
    return found


def kept_positive(graph: Graph) -> set[str]:
    """The inputs whose sign reaches a logarithm, a root or a denominator."""
    wanted: set[Node] = set()
    for node in reversed(graph.nodes):
        if OPS[node.op].wants_positive or (node.op == "pow" and node.attr < 0):
            wanted.add(node.args[-1])
        if node in wanted and not _is_never_negative(node):
            wanted.update(node.args)
    return {node.attr.name for node in wanted if node.op == "load"}


def _is_never_negative(node: Node) -> bool:
    if node.op == "mul":
        x, y = ([(part.op, part.attr) for part in ordered([arg])] for arg in node.args)
        return x == y
    return node.op in ("abs", "exp", "sigmoid") or (node.op == "pow" and node.attr % 2 == 0)
