"""The data that a host sample runs its kernel on."""

import math
from typing import Any, NamedTuple

from catgen.dtypes import DType
from catgen.ir.axes import Axis
from catgen.ir.domains import input_range, spread_without_matmul
from catgen.ir.tensors import Role, Tensor
from catgen.kernels import Plan
from catgen.oracle.tracing import double
from catgen.targets.golden import golden_code

_SAMPLE_K = 1024  # the K at which the sample's inputs have their best range
_SAMPLE_SIZES = {"m": 32, "n": 32}  # and for those that are compared with an index


class _Grid(NamedTuple):
    """The values that the sample fills A and B with."""

    largest: int
    step: float


def sample_context(plan: Plan) -> dict[str, Any]:
    graph = plan.program.graph
    grid = _Grid(16, 1) if graph.acc and not graph.acc.dtype.is_float else _Grid(1, 0.125)
    acc_spread = math.sqrt(_SAMPLE_K) * grid.largest**2 / 3 if graph.acc else spread_without_matmul(graph)
    return {
        "golden": golden_code(plan.program),
        "grid": grid,
        "ranges": {tensor.name: input_range(graph, tensor.name, acc_spread, _SAMPLE_SIZES) for tensor in graph.inputs},
        "buffer_of": _buffer_of,
        "length_of": lambda tensor: " * ".join(axis.cpp() for axis in tensor.axes) or "1",
        "type_of": lambda tensor: tensor.dtype.name.upper(),
        "types": [*dict.fromkeys(_type_record(argument.tensor.dtype) for argument in plan.signature.arguments)],
        "extents_of": lambda tensor: [axis.cpp() for axis in tensor.axes],
        "checked_extents": lambda tensor: ", ".join(map(_checked_extent, tensor.axes)),
        "takes_ends": bool(plan.signature.of(Role.GROUP_ENDS)),
        "example_shape": " ".join(map(str, plan.signature.nearest((256, 512, _SAMPLE_K)[: len(plan.program.axes)]))),
    }


def _type_record(dtype: DType) -> str:
    of_float = [dtype.precision, double(dtype.smallest_step), double(dtype.largest)] if dtype.is_float else []
    return f"constexpr Sample::Type {dtype.name.upper()}{{{', '.join(map(str, [dtype.bits, *of_float]))}}};"


def _checked_extent(axis: Axis) -> str:
    if axis.fixed:
        return f"Extent::Fixed({axis.fixed})"
    return f"&args.{axis.name}" if axis.divisor == 1 else f"Extent::Part(&args.{axis.name}, {axis.divisor})"


def _buffer_of(tensor: Tensor) -> str:
    if tensor.role in (Role.INPUT, Role.OUTPUT):
        return f"device_{tensor.name}"
    return f"device{tensor.identifier[0].upper()}{tensor.identifier[1:]}"
