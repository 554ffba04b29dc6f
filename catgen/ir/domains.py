"""Ranges for test data, chosen so that an epilogue's functions see arguments at which their errors show."""

from catgen.ir.graph import Graph, Node, ordered
from catgen.ir.ops import OPS
from catgen.ir.tensors import ACC

TYPICAL = 1.5  # the spread at which activations bend


def input_range(graph: Graph, name: str, acc_spread: float = TYPICAL) -> tuple[float, float]:
    """A range for an input's elements, given the standard deviation of `acc`."""
    tensor = next(tensor for tensor in graph.inputs if tensor.name == name)
    factors, gain = acc_factors(graph)
    if name in factors:
        # The scales of a dequantisation bring the product back to the typical size between them.
        size = (TYPICAL / (acc_spread * gain)) ** (1 / len(factors)) if acc_spread * gain > 10 else 1.0
        return 0.5 * size, 1.5 * size
    size = 2.0 if tensor.dtype.is_float else min(max(acc_spread, 100.0), tensor.dtype.largest)
    return (size / 4 if name in kept_positive(graph) else -size), size


def acc_factors(graph: Graph) -> tuple[set[str], float]:
    """The float inputs that multiply `acc` before anything else is done to it, and the constant that does."""
    products: dict[Node, tuple[frozenset[str], float]] = {}
    for node in graph.nodes:
        operands = [products[arg] for arg in node.args if arg in products]
        if node.op == "const" and node.attr:
            products[node] = frozenset(), abs(node.attr)
        elif node.op == "load":
            products[node] = frozenset([node.attr.name] if node.attr == graph.acc or node.dtype.is_float else []), 1.0
        elif node.op == "mul" and len(operands) == 2:
            products[node] = operands[0][0] | operands[1][0], operands[0][1] * operands[1][1]
        elif node.op in ("add", "sub", "neg", "relu", "cast", "div") and node.args[0] in products:
            names, gain = operands[0]
            divisor = abs(node.args[1].attr) if node.op == "div" and node.args[1].op == "const" else 1.0
            products[node] = names, gain / (divisor or 1.0)
    scaled = [product for product in products.values() if graph.acc and ACC in product[0]]
    names, gain = max(reversed(scaled), key=lambda product: len(product[0]), default=(frozenset(), 1.0))
    return set(names - {ACC}), min(max(gain, 1e-12), 1e12)


def kept_positive(graph: Graph) -> set[str]:
    """The inputs that reach a logarithm, a root or a denominator."""
    operands = [
        node.args[-1] for node in graph.nodes if OPS[node.op].wants_positive or (node.op == "pow" and node.attr < 0)
    ]
    return {node.attr.name for node in ordered(operands) if node.op == "load"}
