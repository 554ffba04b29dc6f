"""The EVG nodes that a plan is made of, upstream's and ours, with the UB that each takes."""

from dataclasses import dataclass, replace

from catgen.base.integers import round_up
from catgen.hardware.arch import Arch
from catgen.hardware.dtypes import FLOAT32
from catgen.ir.axes import M, Shape
from catgen.ir.graph import Graph, Node
from catgen.ir.ops import OPS
from catgen.ir.tensors import Tensor
from catgen.vector.instructions import LANES, comparison, rounding
from catgen.vector.partials import reducer

ROW_ALIGNMENT = 32  # BlockEpilogue pads rows in UB to this many elements


@dataclass(frozen=True)
class Target:
    arch: Arch
    tile_m: int
    tile_n: int
    ub_workspace: bool

    def longest(self, tensor: Tensor) -> int:
        """The most elements of a vector that one pass can need, in whole registers."""
        return round_up(self.tile_m if tensor.shape == (M,) else self.tile_n, LANES)


@dataclass(frozen=True, eq=False)
class Visitor:
    template: str
    parameters: tuple[object, ...]
    label: str
    children: tuple["Visitor", ...] = ()
    tensor: Tensor | None = None  # the input or output whose address it is given
    scalar: Node | None = None  # the uniform number that it is given
    element_bytes: float = 0  # UB in one stage: this much for each element of computeLength,
    fixed_bytes: int = 0  # and this much besides
    header: str = ""  # ours, under catgen/evg/; none for upstream's nodes


def widen_vectors_early(graph: Graph, shapes: tuple[Shape, ...]) -> Graph:
    """Has the inputs of these shapes converted by their broadcast node, while they are still one row or column."""

    def merge(node: Node) -> Node:
        source = node.args[0] if node.op == "convert" else None
        if source and source.op == "load" and source.attr.shape in shapes and source.dtype != FLOAT32:
            return replace(source, dtype=node.dtype)
        return node

    return graph.rewritten(merge)


def matrix_load(node: Node, graph: Graph, target: Target) -> Visitor:
    """A node that gives `acc` or an input as a whole tile."""
    tensor, size = node.attr, node.dtype.size
    if tensor == graph.acc:
        if target.ub_workspace:
            return Visitor("Fusion::VisitorAccLoad", (node.dtype.cpp, "true"), tensor.name)
        return Visitor("Fusion::VisitorAccLoad", (node.dtype.cpp,), tensor.name, element_bytes=size)
    if tensor.is_matrix:
        parameters = (node.dtype.cpp, "EvgLayout")
        return Visitor("Fusion::VisitorAuxLoad", parameters, tensor.name, tensor=tensor, element_bytes=size)
    longest, column = target.longest(tensor), tensor.shape == (M,)
    return Visitor(
        f"Catgen::Visitor{'Column' if column else 'Row'}Broadcast",
        (node.dtype.cpp, tensor.dtype.cpp, longest),
        tensor.name,
        tensor=tensor,
        element_bytes=size + column,
        fixed_bytes=longest * (tensor.dtype.size + 6) + 256 * column,
        header="broadcast.hpp",
    )


def upstream_row_broadcast(tensor: Tensor) -> Visitor:
    parameters = (tensor.dtype.cpp, "EvgLayout")
    return Visitor(
        "Fusion::VisitorRowBroadcast", parameters, tensor.name, tensor=tensor, element_bytes=tensor.dtype.size
    )


def vector_load(tensor: Tensor, target: Target) -> Visitor:
    """A node that gives the tile's part of a vector, for a vector function to broadcast in its registers."""
    longest = target.longest(tensor)
    return Visitor(
        "Catgen::VisitorVectorLoad",
        (tensor.dtype.cpp, _axis(tensor), longest),
        tensor.name,
        tensor=tensor,
        fixed_bytes=longest * tensor.dtype.size,
        header="broadcast.hpp",
    )


def scalar_load(node: Node) -> Visitor:
    label = node.attr.name if node.op == "load" else "a scalar"
    return Visitor("Catgen::VisitorScalar", (node.dtype.cpp,), label, scalar=node, header="fused.hpp")


def compute(node: Node, children: tuple[Visitor, ...]) -> Visitor:
    element = node.dtype.cpp
    scalar = next((arg for arg in node.args if arg.uniform), None)
    visitor = Visitor("", (), node.op, children, scalar=scalar, element_bytes=node.dtype.size)
    if node.op == "convert":
        source = node.args[0].dtype
        parameters = (element, source.cpp, rounding(source, node.dtype))
        return replace(visitor, template="Fusion::VisitorCast", parameters=parameters, label=f"to {node.dtype}")
    if node.op == "select":
        return replace(
            visitor,
            template="Catgen::VisitorSelect",
            parameters=(comparison(node), element),
            element_bytes=4 + 1 / 8,
            fixed_bytes=32,
            header="compute.hpp",
        )
    if node.op == "fill":
        return replace(visitor, template="Catgen::VisitorFill", parameters=(element,), header="compute.hpp")
    functor = OPS[node.op].functor
    return replace(
        visitor,
        template="Fusion::VisitorCompute",
        parameters=(functor, element, element) if scalar else (functor, element),
        header="compute.hpp" if functor.startswith("Catgen") else "",
    )


def sink(output: Tensor, target: Target, children: tuple[Visitor, ...] = ()) -> Visitor:
    """The node that stores an output, or reduces it."""
    if not output.reduction:
        return Visitor("Fusion::VisitorAuxStore", (output.dtype.cpp, "EvgLayout"), output.name, children, output)
    by_row, longest = output.shape == (M,), target.longest(output)
    return Visitor(
        "Catgen::VisitorReduce",
        (reducer(output.reduction), _axis(output), longest),
        output.name,
        children,
        output,
        element_bytes=0 if by_row else 2,
        fixed_bytes=longest * (8 if by_row else 4),
        header="reduce.hpp",
    )


def _axis(tensor: Tensor) -> str:
    return f"Catgen::Axis::{tensor.shape[0].name.upper()}"
