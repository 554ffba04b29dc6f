"""A row program's element-wise nodes as vector functions, on a chip that has registers."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from catgen.ir.axes import M, N, Shape
from catgen.ir.graph import Graph, Node
from catgen.ir.tensors import Tensor
from catgen.vector.allocation import RegisterProgram, register_program
from catgen.vector.phases import is_row_total
from catgen.vector.ub_arrays import UbArray


@dataclass(frozen=True, kw_only=True)
class InUb(Tensor):
    """A buffer, as a vector function sees it."""

    array: UbArray


@dataclass
class Fused:
    """Element-wise nodes of one shape, and the sums and maxima of their rows, as vector functions."""

    shape: Shape
    nodes: list[Node]
    program: RegisterProgram = field(init=False)
    spills: list[UbArray] = field(init=False)


def nodes_of(step: Node | Fused) -> list[Node]:
    return step.nodes if isinstance(step, Fused) else [step]


def in_registers(
    fused: Fused, places: Mapping[Node, UbArray], in_one_register: Container[Node], goes_down: bool
) -> RegisterProgram:
    """It loads what other steps have made, and stores those of its own nodes that have `places`."""

    def in_ub(node: Node) -> InUb:
        # Only a matrix meets values of another shape.
        shape = (M, N) if node.shape == fused.shape else (M,) if node.shape == (M,) else (N,)
        shape = (M,) if node in in_one_register else shape
        array = places[node]
        reduction = node.op.partition("_")[2] if node in own and is_row_total(node) else ""
        return InUb(array.name, node.dtype, shape, reduction=reduction, array=array)

    own, new = set(fused.nodes), dict[Node, Node]()
    for node in fused.nodes:
        for arg in node.args:
            if arg not in new:
                new[arg] = arg if arg.uniform else Node("load", attr=in_ub(arg), dtype=arg.dtype)
        args = tuple(new[arg] for arg in node.args)
        is_same = node.op == "copy" or is_row_total(node)
        new[node] = args[0] if is_same else Node(node.op, args, None if node.op == "fill" else node.attr, node.dtype)
    stored = [node for node in fused.nodes if node in places]
    graph = Graph(None, (), tuple(map(in_ub, stored)), tuple(new[node] for node in stored))
    reserved = sum(map(is_row_total, stored)) + 2 * (2 if goes_down else 0)  # for the index of each lane
    return register_program(graph, outer=(M,), reserved=reserved)
