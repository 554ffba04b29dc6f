"""The jobs that the benchmarks time: each is a spec, its arrays, and the same job in NumPy."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import catgen
from catgen.hardware.dtypes import DTYPES
from catgen.ir.case import Case
from catgen.oracle.inputs.usual import make_arrays

ARCHS = {"ascend950": "950", "atlas_a2": "A2"}
_INPUT_SHAPES = {"bias": "n", "channel": "n", "token": "m", "x": "mn"}


def _erf(x: Any) -> Any:
    """NumPy has none. This is formula 7.1.26 of Abramowitz and Stegun."""
    t = 1 / (1 + 0.3275911 * np.abs(x))
    series = ((((1.061405429 * t - 1.453152027) * t + 1.421413741) * t - 0.284496736) * t + 0.254829592) * t
    return np.copysign(1 - series * np.exp(-x * x), x)


_FUNCTIONS = {
    "gelu_tanh": lambda x: 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))),
    "gelu_erf": lambda x: 0.5 * x * (1 + _erf(x * 0.7071067812)),
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "tanh": np.tanh,
    "row_sum": lambda x: x.sum(-1),
}


@dataclass(frozen=True)
class Workload:
    label: str
    shape: tuple[int, int, int]
    expr: str
    dtype: str = "float16"
    output: str = ""  # its type, if not that of the operands
    b_layout: str = "row_major"
    count: int = 1  # batches or groups
    arch: str = "ascend950"
    fields: dict[str, Any] = field(default_factory=dict)
    fused_op: str = ""  # aclnnFusedMatmul's name for this job, if it has one

    @property
    def title(self) -> tuple[str, str, str]:
        return self.label, ARCHS[self.arch], "x".join(map(str, self.shape))

    def spec(self, **more: Any) -> catgen.Spec:
        inputs = {
            name: {"dtype": self.dtype if shape == "mn" else "float32", "shape": shape}
            for name, shape in _INPUT_SHAPES.items()
            if name in re.findall(r"\w+", self.expr)
        }
        return catgen.Spec(
            name="timed",
            arch=self.arch,
            a={"dtype": self.dtype},
            b={"dtype": self.dtype, "layout": self.b_layout},
            inputs=inputs,
            outputs={"d": {"dtype": self.output or self.dtype, "expr": self.expr}},
            **self.fields | more,
        )

    def arrays(self) -> dict[str, Any]:
        arrays = make_arrays(self.spec().program, Case(self.label, self.shape, self.count))
        if self.b_layout == "column_major":
            arrays["b"] = np.asfortranarray(arrays["b"])
        return arrays

    def with_numpy(self, arrays: dict[str, Any]) -> dict[str, Any]:
        """The whole job. NumPy has no fast matmul for narrow types, so it converts to float32 first."""
        values = widened(arrays)
        if "token" in values:
            values["token"] = values["token"][:, None]
        result = eval(self.expr, _FUNCTIONS | values | {"acc": product(values)})
        return {"d": result.astype(DTYPES[self.output or self.dtype].numpy, copy=False)}


def widened(arrays: dict[str, Any]) -> dict[str, Any]:
    return {
        name: x if name == "group_sizes" or np.isscalar(x) else x.astype(np.float32, copy=False)
        for name, x in arrays.items()
    }


def product(arrays: dict[str, Any]) -> Any:
    a, b = arrays["a"], arrays["b"]
    if "group_sizes" not in arrays:
        return a @ b
    groups = np.split(a, np.cumsum(arrays["group_sizes"])[:-1])
    return np.concatenate([rows @ weights for rows, weights in zip(groups, b, strict=True)])


def assert_same(found: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Shows that both did the same job, to within a few roundings. `catgen verify` is the tight check."""
    for name, array in wanted.items():
        step = {"float32": 2**-16, "float16": 2**-9, "bfloat16": 2**-6, "int8": 0}[array.dtype.name]
        ours, theirs = found[name].astype(np.float32), array.astype(np.float32)
        atol = step * np.abs(theirs).mean() * 8 if step else 1
        np.testing.assert_allclose(ours, theirs, rtol=step, atol=atol, equal_nan=False)


_DEQUANTISED = {"expr": "acc * channel * token", "dtype": "int8", "output": "bfloat16"}
_GROUPED = {"kernel": {"kind": "grouped"}}

GELU = Workload("GELU", (2048, 2048, 2048), "gelu_tanh(acc)", fused_op="gelu_tanh")
RAGGED = Workload("Ragged, bias and GELU", (1999, 2311, 1777), "gelu_tanh(acc + bias)", b_layout="column_major")
ONE_ROW = Workload("One row", (1, 4096, 4096), "acc + x", fused_op="add")
LONG_K = Workload("Long K", (200, 312, 50021), "relu(acc)", fused_op="relu")
TINY_K = Workload("Tiny K, heavy epilogue", (4096, 4096, 64), "gelu_tanh(acc + bias) * sigmoid(x) + tanh(acc)")
GROUPS = Workload("300 groups", (6000, 512, 768), "acc + bias", count=300, fields=_GROUPED)

# These run on both architectures.
INPUTS = [
    GELU,
    RAGGED,
    Workload("Ragged, erf GELU, bfloat16", (1531, 2689, 2203), "gelu_erf(acc)", "bfloat16", fused_op="gelu_erf"),
    ONE_ROW,
    LONG_K,
    TINY_K,
    GROUPS,
    Workload("int8", (1900, 2200, 2100), **_DEQUANTISED),
    Workload("Small", (37, 45, 29), "acc + x", fused_op="add"),
]
KINDS = [
    Workload("float32", (1500, 1700, 1300), "acc + x", "float32"),
    Workload("Row sums", (3000, 2500, 500), "row_sum(acc * acc)", output="float32"),
    Workload("Stock epilogue", (2100, 1900, 700), "gelu_tanh(acc + bias)", fields={"epilogue": {"vf_fusion": False}}),
    Workload("200 batches", (130, 190, 250), "acc + bias", count=200, fields={"kernel": {"kind": "batched"}}),
    Workload("4096 batches", (8, 8, 8), "acc + bias", count=4096, fields={"kernel": {"kind": "batched"}}),
    Workload("8 groups, int8", (4096, 1024, 1024), **_DEQUANTISED, count=8, fields=_GROUPED),
    Workload("Staggered", (768, 2048, 6144), "acc + bias", fields={"mmad": {"k_stagger": True}}),
    Workload("Split K", (16, 2048, 14336), "acc + bias", fields={"kernel": {"kind": "split_k"}}),
    Workload("Stream K", (1280, 2048, 4096), "acc + bias", fields={"kernel": {"kind": "stream_k"}}),
    Workload("Tail split", (1280, 2048, 4096), "acc + bias", fields={"kernel": {"tail_split": True}}),
]
