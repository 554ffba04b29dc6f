"""The operator's kernels. Each is generated and built on first use, and kept while the process lives."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from catgen import runner
from catgen.aclnn.rules import Variant
from catgen.runner.tensors import Array
from catgen.spec import Spec

_KEPT_KERNELS = 32  # each holds a process


def compute(variant: Variant, arch: str, inputs: Mapping[str, Array]) -> Array:
    """y, for inputs that the rules have accepted."""
    x1, x2 = inputs["x1"], inputs["x2"]
    (m, k), n = x1.shape, x2.shape[1]
    if m * n == 0:
        return np.empty((m, n), x1.dtype)
    if k == 0:  # the product is zero, and the epilogue still applies
        x1, x2 = np.zeros((m, 1), x1.dtype), np.zeros((1, n), x1.dtype)
    arrays = {"a": x1, "b": x2}
    if "x3" in inputs:
        arrays["x3"] = inputs["x3"]
    if "bias" in inputs:
        arrays["bias"] = inputs["bias"].reshape(n).astype(np.float32)  # exact, and one kernel serves both types
    y: Array = _kernel(variant, arch)(**arrays)["y"]
    return y


@lru_cache(_KEPT_KERNELS)
def _kernel(variant: Variant, arch: str) -> runner.CompiledKernel:
    return runner.compile(operator_spec(variant, arch))


def operator_spec(variant: Variant, arch: str, bias_dtype: str = "float32") -> Spec:
    typed = {"dtype": variant.dtype}
    inputs = {"bias": {"dtype": bias_dtype, "shape": "n"}, "x3": typed}
    fields = {
        "name": "fused_matmul",
        "arch": arch,
        "a": typed,
        "b": typed,
        "inputs": {name: tensor for name, tensor in inputs.items() if name in variant.expression},
        "outputs": {"y": typed | {"expr": variant.expression}},
        "mmad": {"hf32": variant.dtype == "float32"},
    }
    return Spec.model_validate(fields)
