"""What the vector cores' copies can address."""

from collections.abc import Iterator

from catgen.hardware.dtypes import FLOAT32
from catgen.ir.axes import M
from catgen.ir.graph import Graph
from catgen.ir.limits import UINT32_MAX, Rule, at_most, extent, pitch
from catgen.ir.ops import OPS
from catgen.ir.rules import width
from catgen.ir.signature import Argument, Signature
from catgen.ir.tensors import Role, Tensor

IN_BYTES = "the vector cores' copies take a pitch as 32 bits of bytes"


def pitch_in_bytes(argument: Argument) -> Rule:
    return at_most((pitch(argument),), argument.tensor.dtype.count(UINT32_MAX), IN_BYTES)


def of_partials(output: Tensor) -> Rule:
    return at_most(tuple(map(extent, reversed(output.axes))), FLOAT32.count(UINT32_MAX), IN_BYTES)


def of_row_program(graph: Graph, signature: Signature) -> Iterator[Rule]:
    totals = [output for output, result in graph.stores if OPS[result.op].reduces == M]
    for argument in signature.of(Role.INPUT, Role.OUTPUT):
        if argument.tensor in totals:
            yield of_partials(argument.tensor)
        elif argument.pitch:
            yield pitch_in_bytes(argument)
    for result in graph.results:
        if result.op == "row_argmax":
            yield at_most((extent(width(result.args[0].shape)),), 2**24, "row_argmax finds its column as a float32")
