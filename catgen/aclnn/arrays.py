"""The operator for NumPy arrays and torch tensors."""

import warnings
from typing import Any

import numpy as np

from catgen.aclnn.kernels import compute
from catgen.aclnn.rules import Call, Tensor, caveat, choose_variant
from catgen.base.errors import InputError
from catgen.hardware.arch import arch_named
from catgen.runner.tensors import as_array, as_tensor, is_tensor


def fused_matmul(
    x1: Any,
    x2: Any,
    bias: Any = None,
    x3: Any = None,
    op: str = "",
    cube_math_type: int = 0,
    *,
    out: Any = None,
    arch: str = "ascend950",
) -> Any:
    """aclnnFusedMatmul: `op(x1 @ x2 + bias, x3)`, where `op` is "", "add", "mul", "relu", "gelu_erf" or "gelu_tanh".

    The result goes into `out` if that is given, and is a torch tensor if `x1` is one. A call that the operator refuses
    raises OperatorError, whose `code` is aclnn's.
    """
    try:
        arch = arch_named(arch).name
    except ValueError as error:
        raise InputError(str(error)) from None
    given = {"x1": x1, "x2": x2, "bias": bias, "x3": x3, "y": out}
    arrays = {name: as_array(name, value) for name, value in given.items() if value is not None}
    if out is not None and not (is_tensor(out) or (isinstance(out, np.ndarray) and out.flags.writeable)):
        raise InputError("out must be a writeable array or a tensor")
    tensors = {name: Tensor(str(array.dtype), array.shape) for name, array in arrays.items()}
    if out is None and "x1" in tensors and "x2" in tensors:
        tensors["y"] = Tensor(tensors["x1"].dtype, tensors["x1"].shape[:1] + tensors["x2"].shape[-1:])
    call = Call(op=op, cube_math_type=cube_math_type, **{name: tensors.get(name) for name in given})
    variant = choose_variant(call)
    if note := caveat(call):
        warnings.warn(note, stacklevel=2)
    y = compute(variant, arch, arrays)
    if out is None:
        return as_tensor(y) if is_tensor(x1) else y
    arrays["y"][...] = y
    return out
