"""Jobs from examples/ for row kernels, quantised operands and attention, each with the same job in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import catgen
from benchmarks.workloads import ARCHS, widened
from catgen.ir.case import Case
from catgen.oracle.inputs.usual import make_arrays
from catgen.resources import EXAMPLES

Array = Any
Formula = Callable[..., tuple[Array, ...]]


def _quantised(y: Array) -> tuple[Array, Array]:
    scale = np.maximum(np.abs(y).max(1), np.float32(1e-12)) / 127
    return np.rint(y / scale[:, None]), scale


def _normed(x: Array, eps: float) -> Array:
    return x / np.sqrt((x * x).mean(1, keepdims=True) + eps)


def _swiglu(h: Array) -> Array:
    gate, up = np.split(h, 2, 1)
    return gate / (1 + np.exp(-gate)) * up


def _softmax(x: Array) -> Array:
    x = x - x.max(-1, keepdims=True)
    np.exp(x, out=x)
    x /= x.sum(-1, keepdims=True)
    return x


def _rope(x: Array, cos: Array, sin: Array) -> tuple[Array]:
    heads = x.reshape(len(x), -1, 128)
    rotated = np.concatenate([-heads[..., 64:], heads[..., :64]], -1)
    return ((heads * np.tile(cos, 2)[:, None] + rotated * np.tile(sin, 2)[:, None]).reshape(x.shape),)


def _dequantised(stored: Array, scale: Array | None, offset: Array | None = None) -> Array:
    """In place. The blocks must be whole."""
    if scale is not None:
        blocks = stored.reshape(len(scale), -1, scale.shape[1], stored.shape[1] // scale.shape[1])
        if offset is not None:
            blocks += offset[:, None, :, None]
        blocks *= scale[:, None, :, None]
        return blocks.reshape(stored.shape)
    return stored


def _scaled_product(a: Array, b: Array, b_scale: Array, a_scale: Array = None, b_offset: Array = None) -> tuple[Array]:
    return (_dequantised(a, a_scale) @ _dequantised(b, b_scale, b_offset),)


def _causal_attention(q: Array, k: Array, v: Array) -> tuple[Array]:
    batches, queries, _, dim = q.shape
    keys, kv_heads = k.shape[1:3]
    by_kv_head = q.reshape(batches, queries, kv_heads, -1, dim).transpose(0, 2, 3, 1, 4) * np.float32(dim**-0.5)
    scores = by_kv_head @ k.transpose(0, 2, 3, 1)[:, :, None]
    scores += np.triu(np.full((queries, keys), -np.inf, np.float32), keys - queries + 1)
    return ((_softmax(scores) @ v.swapaxes(1, 2)[:, :, None]).transpose(0, 3, 1, 2, 4).reshape(q.shape),)


ROW_FORMULAS: dict[str, Formula] = {
    "rms_norm": lambda x, gamma, eps: (_normed(x, eps) * gamma,),
    "layer_norm": lambda x, gamma, beta, eps: (_normed(x - x.mean(1, keepdims=True), eps) * gamma + beta,),
    "softmax": lambda x: (_softmax(x),),
    "swiglu": lambda x: (_swiglu(x),),
    "dynamic_quant": lambda x: _quantised(x),
    "add_rms_norm_quant": lambda x, residual, gamma, eps: (h := x + residual, *_quantised(_normed(h, eps) * gamma)),
    "dequant_swiglu_quant": lambda x, weight_scale, token_scale: _quantised(
        _swiglu(x * weight_scale * token_scale[:, None])
    ),
    "rope": _rope,
}
_FORMULAS: dict[str, Formula] = {
    **ROW_FORMULAS,
    **dict.fromkeys(("w8a16", "w4a16", "w4a8", "block_fp8", "mx_fp8"), _scaled_product),
    "gate_up_swiglu": lambda a, b: (_swiglu(a @ b),),
    "causal_gqa": _causal_attention,
}


@dataclass(frozen=True)
class Example:
    """It has the methods of a Workload."""

    name: str
    shape: tuple[int, ...]
    arch: str = "ascend950"

    @property
    def title(self) -> tuple[str, str, str]:
        return self.name, ARCHS[self.arch], "x".join(map(str, self.shape))

    def spec(self, **more: Any) -> catgen.Spec:
        return catgen.load(EXAMPLES / f"{self.name}.toml").model_copy(
            update={"name": "timed", "arch": self.arch} | more
        )

    def arrays(self) -> dict[str, Any]:
        spec, random = self.spec(), np.random.default_rng(0)
        if spec.attention:
            sizes = spec.signature.sizes(self.shape)
            return {
                it.name: random.standard_normal(it.array_shape(sizes), np.float32).astype(it.dtype.numpy)
                for it in spec.signature.given
            }
        arrays = make_arrays(spec.program, Case(self.name, self.shape))
        if spec.b and spec.b.layout == "column_major":
            arrays["b"] = np.asfortranarray(arrays["b"])
        return arrays

    def with_numpy(self, arrays: dict[str, Any]) -> dict[str, Any]:
        results = _FORMULAS[self.name](**widened(arrays))
        return {it.name: x.astype(it.dtype.numpy, copy=False) for it, x in zip(self._outputs, results, strict=True)}

    @cached_property
    def _outputs(self) -> Any:
        return self.spec().program.graph.outputs


ROWS = [Example(name, (3000, 5120), arch) for name in ROW_FORMULAS for arch in ARCHS]
OTHERS = [
    *(
        Example(name, shape, arch)
        for name, shape in (
            ("w8a16", (1100, 2304, 2560)),
            ("w4a16", (1100, 2304, 2560)),
            ("w4a16", (4, 5120, 3584)),
            ("w4a8", (1100, 2304, 2560)),
            ("gate_up_swiglu", (900, 5632, 2048)),
            ("causal_gqa", (1, 1900, 1900)),
            ("causal_gqa", (24, 1, 3000)),
        )
        for arch in ARCHS
    ),
    Example("block_fp8", (1100, 2304, 2560)),
    Example("mx_fp8", (1100, 2304, 2560)),
]
