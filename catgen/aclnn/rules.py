"""What aclnnFusedMatmul accepts and what it computes. The checks are in CANN's order, which decides the code."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from catgen.base.errors import OperatorError

NULL, INVALID, INNER, CANNOT_BUILD = 161001, 161002, 561000, 561103
USE_FP16, USE_HF32, USE_FP32_ADD = 2, 3, 4

_FORMULAS = {
    "": "{}",
    "add": "{} + x3",
    "mul": "{} * x3",
    "relu": "relu({})",
    "gelu_erf": "gelu_erf({})",
    "gelu_tanh": "gelu_tanh({})",
}
_MAX_ELEMENTS = 2**31 - 1


@dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: tuple[int, ...]
    format: str = "ND"


@dataclass(frozen=True)
class Call:
    x1: Tensor | None
    x2: Tensor | None
    bias: Tensor | None
    x3: Tensor | None
    op: str | None
    cube_math_type: int
    y: Tensor | None


@dataclass(frozen=True)
class Variant:
    """The kernel that serves a call."""

    dtype: str
    expression: str


def choose_variant(call: Call) -> Variant:
    """Raises OperatorError for the first rule that the call breaks."""
    for code, cause in _faults(call):
        raise OperatorError(code, cause)
    assert call.x1 and call.op is not None
    dtype = call.x1.dtype
    product = "(acc + bias)" if call.bias else "acc"
    if call.x3 and dtype != "float32" and call.cube_math_type != USE_FP32_ADD:
        product = f'cast({product}, "{dtype}")'
    return Variant(dtype, _FORMULAS[call.op].format(product))


def caveat(call: Call) -> str:
    """CANN accepts these two choices with a warning, and so do we."""
    dtype = call.x1.dtype if call.x1 else ""
    if (call.cube_math_type, dtype) in ((USE_FP16, "bfloat16"), (USE_HF32, "bfloat16"), (USE_HF32, "float16")):
        return f"cubeMathType {call.cube_math_type} has no effect on {dtype}"
    return ""


def _faults(call: Call) -> Iterator[tuple[int, str]]:
    """Each check relies on those before it, so only the first fault may be taken."""
    op, x1, x2, bias, x3, y = call.op, call.x1, call.x2, call.bias, call.x3, call.y
    if not isinstance(op, str) or op not in _FORMULAS:
        yield INVALID, f"fusedOpType is {'null' if op is None else repr(op)}; it must be one of {list(_FORMULAS)}"
        return
    takes_x3, is_gelu = "x3" in _FORMULAS[op], op.startswith("gelu")
    if not x1 or not x2:
        yield NULL, f"{'x2' if x1 else 'x1'} is null"
    if bias and is_gelu:
        yield NULL, f"bias must be null for {op}"
    if takes_x3 and not x3:
        yield NULL, f"x3 is null, and {op} needs it"
    if not y:
        yield NULL, "y is null"
    assert x1 and x2 and y

    tensors = {name: tensor for name in ("x1", "x2", "y", "bias", "x3") if (tensor := getattr(call, name))}
    for name, tensor in tensors.items():
        if name != "bias" and len(tensor.shape) != 2:
            yield INVALID, f"{name} has shape {tensor.shape}; it must have two dimensions"
        if min(tensor.shape, default=0) < 0 or math.prod(tensor.shape) > _MAX_ELEMENTS:
            yield INVALID, f"{name} has shape {tensor.shape}; it must have 0 to {_MAX_ELEMENTS} elements"
    (m, k), (rows, n) = x1.shape, x2.shape
    if x3 and x3.shape != y.shape:
        yield INVALID, f"x3 has shape {x3.shape}; it must have y's, {y.shape}"
    if bias and k == 0:
        yield INVALID, "K is 0, so bias must be null"

    dtypes = ["float16", "bfloat16"] if is_gelu else ["float16", "bfloat16", "float32"]
    if x1.dtype not in dtypes:
        yield INVALID, f"x1 is {x1.dtype}; with fusedOpType {op!r} it must be {' or '.join(dtypes)}"
    for name, tensor in tensors.items():
        if tensor.dtype != x1.dtype and (name, tensor.dtype) != ("bias", "float32"):
            yield (
                INVALID,
                f"{name} is {tensor.dtype}; it must be {'float32 or ' if name == 'bias' else ''}{x1.dtype}, as x1 is",
            )
    for name, tensor in tensors.items():
        if tensor.format != "ND":
            yield INVALID, f"{name} has format {tensor.format}; it must be ND"
    if x1.dtype == "float32" and call.cube_math_type != USE_HF32:
        yield INVALID, f"cubeMathType is {call.cube_math_type!r}; float32 needs 3 (USE_HF32)"
    if call.cube_math_type not in range(USE_FP32_ADD + 1):
        yield INVALID, f"cubeMathType is {call.cube_math_type!r}; it must be 0 to 4"

    if rows != k:
        yield CANNOT_BUILD, f"K differs: x1 has shape {x1.shape}, and x2 {x2.shape}"
    if bias and bias.shape not in ((n,), (1, n)):
        yield CANNOT_BUILD, f"bias has shape {bias.shape}; it must be {(n,)} or {(1, n)}"
    if x3 and not takes_x3:
        yield CANNOT_BUILD, f"x3 must be null for fusedOpType {op!r}"
    if y.shape != (m, n):
        yield CANNOT_BUILD, f"y has shape {y.shape}; the product has {(m, n)}"
