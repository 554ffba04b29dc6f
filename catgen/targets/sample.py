"""The data that a host sample runs its kernel on."""

import math
from typing import Any, NamedTuple

from catgen.ir.domains import TYPICAL, input_range
from catgen.ir.tensors import Role, Tensor
from catgen.kernels import Plan
from catgen.targets.golden import golden_code

_SAMPLE_K = 1024  # the K at which the sample's inputs have their best range


class _Grid(NamedTuple):
    """The values that the sample fills A and B with."""

    largest: int
    step: float


def sample_context(plan: Plan) -> dict[str, Any]:
    graph = plan.program.graph
    grid = _Grid(16, 1) if graph.acc and not graph.acc.dtype.is_float else _Grid(1, 0.125)
    acc_spread = math.sqrt(_SAMPLE_K) * grid.largest**2 / 3 if graph.acc else TYPICAL
    return {
        "golden": golden_code(plan.program),
        "grid": grid,
        "ranges": {tensor.name: input_range(graph, tensor.name, acc_spread) for tensor in graph.inputs},
        "buffer_of": _buffer_of,
        "length_of": lambda tensor: " * ".join(axis.cpp() for axis in tensor.axes) or "1",
        "type_of": lambda tensor: f"Type::{tensor.dtype.name.upper()}",
    }


def _buffer_of(tensor: Tensor) -> str:
    if tensor.role in (Role.INPUT, Role.OUTPUT):
        return f"device_{tensor.name}"
    return f"device{tensor.identifier[0].upper()}{tensor.identifier[1:]}"
