"""What must hold after each pass. A failure here is a fault of catgen's, and never of a spec."""

from collections.abc import Iterator
from enum import IntEnum

from catgen.hardware.dtypes import FLOAT32, INT32
from catgen.ir.axes import ANY_WIDTH, broadcast
from catgen.ir.graph import Graph, Node
from catgen.ir.ops import OPS
from catgen.ir.passes.arithmetic import is_combined_later


class Stage(IntEnum):
    """Each promises all that the ones before it do."""

    PLAIN = 1  # no sugar
    TYPED = 2  # every op has operands of its own type
    EXPANDED = 3  # every element-wise op is an instruction or a functor
    LOWERED = 4  # only instructions that take a scalar are given one


def verified(graph: Graph, stage: Stage) -> Graph:
    for node in graph.nodes:
        for fault in _faults(node, stage):
            raise AssertionError(f"{node.op} {fault}, in a graph that should be {stage.name.lower()}")
    for output, result in graph.stores:
        if not output.reduction and broadcast(output.shape, result.shape) != output.shape:
            raise AssertionError(f"{output.name} is given a value of another shape")
        if stage >= Stage.TYPED and result.dtype != (FLOAT32 if is_combined_later(output, result) else output.dtype):
            raise AssertionError(f"{output.name} is given a value of {result.dtype}")
    return graph


def _faults(node: Node, stage: Stage) -> Iterator[str]:
    op = OPS[node.op]
    if len(node.args) != op.arity:
        yield f"has {len(node.args)} operands"
    if op.sugar or ANY_WIDTH in node.shape:
        yield "is still as it was written"
    if stage >= Stage.TYPED and node.args and node.op != "convert":
        if op.is_condition or node.op in ("where", "cast") or node.dtype not in (FLOAT32, INT32):
            yield "has no type to be computed in"
        groups = (node.args[:2], (node, *node.args[2:])) if node.op == "select" else ((node, *node.args),)
        if any(len({each.dtype for each in group}) > 1 for group in groups):
            yield "mixes types"
    if (
        stage >= Stage.EXPANDED
        and node.args
        and op.is_elementwise
        and not (op.instruction or op.count_form or op.functor or (node.uniform and op.host))
    ):
        yield "is no instruction"
    if stage >= Stage.LOWERED and not node.uniform and node.op != "fill":
        takes_scalar = op.operands.endswith(("scalar", "slope"))
        if [arg.uniform for arg in node.args] != [takes_scalar and at > 0 for at in range(op.arity)]:
            yield "has a scalar where it needs a vector, or the reverse"
