"""Epilogues that the cube core can run by itself, with its bias table and Fixpipe."""

from dataclasses import dataclass

from catgen.ir.axes import N
from catgen.ir.graph import Graph, Node
from catgen.ir.tensors import Tensor


@dataclass(frozen=True)
class CubeEpilogue:
    output: Tensor
    bias: Tensor | None
    relu: bool


def cube_epilogue(graph: Graph) -> CubeEpilogue | None:
    """The parts of an epilogue of the form [cast] [relu] (acc [+ bias]), or None for any other."""
    if len(graph.outputs) != 1:
        return None
    output, node = graph.outputs[0], graph.results[0]
    if node.op == "cast" and node.attr == output.dtype and output.dtype.is_float:
        node = node.args[0]
    relu = node.op == "relu"
    if relu:
        node = node.args[0]
    terms: tuple[Node, ...] = node.args if node.op == "add" else (node,)
    tensors = [term.attr for term in terms if term.op == "load"]
    if len(tensors) != len(terms) or graph.acc not in tensors:
        return None
    tensors.remove(graph.acc)
    if tensors and (tensors[0].shape != (N,) or tensors[0].repeats):
        return None
    return CubeEpilogue(output, tensors[0] if tensors else None, relu)
