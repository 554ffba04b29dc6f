"""The data that a host sample runs its kernel on."""

import math
from typing import Any, NamedTuple

from catgen.hardware.dtypes import DType
from catgen.ir.axes import Axis
from catgen.ir.domains import attention_range, input_range, spread_without_matmul
from catgen.ir.factors import Operand
from catgen.ir.tensors import Role, Tensor
from catgen.kernels import Plan
from catgen.oracle.tracing import double
from catgen.targets.golden import golden_code

_SAMPLE_K = 1024  # the K at which the sample's inputs have their best range
_SAMPLE_SIZES = {"m": 32, "n": 32}  # and for those that are compared with an index


class _Grid(NamedTuple):
    """The values that the sample fills an operand with."""

    largest: float
    step: float


def _grid(dtype: DType) -> _Grid:
    if dtype.is_float:
        return _Grid(1, 0.125) if dtype.bits > 4 else _Grid(2, 0.5)
    return _Grid(min(dtype.largest, 16), 1)


def _middle_scale(operand: Operand) -> int:
    """The exponent that brings its values to about 1."""
    return -round(math.log2(_grid(operand.stored.dtype).largest)) if operand.scale else 0


def sample_context(plan: Plan) -> dict[str, Any]:
    graph = plan.program.graph
    sizes = [_grid(operand.stored.dtype).largest * 2.0 ** _middle_scale(operand) for operand in plan.program.factors]
    acc_spread = math.sqrt(_SAMPLE_K) * math.prod(sizes) / 3 if graph.acc else spread_without_matmul(graph)
    example = (2, 128, 256) if plan.program.attention else (256, 512, _SAMPLE_K)
    return {
        "golden": golden_code(plan.program),
        "grid_of": _grid,
        "middle_scale": _middle_scale,
        "ranges": {
            tensor.name: attention_range(plan.program, tensor, _SAMPLE_SIZES["n"])
            if plan.program.attention
            else input_range(graph, tensor.name, acc_spread, _SAMPLE_SIZES)
            for tensor in graph.inputs
        },
        "buffer_of": _buffer_of,
        "length_of": lambda tensor: " * ".join(axis.cpp() for axis in tensor.axes) or "1",
        "type_of": lambda tensor: tensor.dtype.name.upper(),
        "types": [*dict.fromkeys(_type_record(argument.tensor.dtype) for argument in plan.signature.arguments)],
        "extents_of": lambda argument: [axis.cpp() for axis in argument.axes],
        "checked_extents": lambda argument: ", ".join(map(_checked_extent, argument.axes)),
        "layout_of": lambda argument: argument.layout.upper() if argument.pitch or argument.layout == "zN" else "DENSE",
        "takes_ends": bool(plan.signature.of(Role.GROUP_ENDS)),
        "example_shape": " ".join(map(str, plan.signature.nearest(example[: len(plan.program.axes)]))),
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
