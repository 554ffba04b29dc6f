"""The row kernels of examples/: bytes moved and predicted time, and a checked call beside NumPy doing the same job.

python -m benchmarks.rows [MxN]
"""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil

import catgen
from benchmarks.timing import best_times, print_header, print_row
from catgen.resources import EXAMPLES
from catgen.spec import parse_shape

Array = Any


def _quantised(y: Array) -> tuple[Array, Array]:
    scale = np.maximum(np.abs(y).max(1, keepdims=True), np.float32(1e-12)) / 127
    return np.rint(y / scale).astype(np.int8), scale


def _normed(x: Array, eps: float) -> Array:
    return x / np.sqrt((x * x).mean(1, keepdims=True) + eps)


def _swiglu(h: Array) -> Array:
    gate, up = np.split(h, 2, 1)
    return gate / (1 + np.exp(-gate)) * up


def _softmax(x: Array) -> tuple[Array]:
    e = np.exp(x - x.max(1, keepdims=True))
    return (e / e.sum(1, keepdims=True),)


def _rope(x: Array, cos: Array, sin: Array) -> tuple[Array]:
    heads = x.reshape(len(x), -1, 128)
    rotated = np.concatenate([-heads[..., 64:], heads[..., :64]], -1)
    return (heads * np.tile(cos, 2)[:, None] + rotated * np.tile(sin, 2)[:, None],)


JOBS: dict[str, Callable[..., tuple[Array, ...]]] = {
    "rms_norm": lambda x, gamma, eps: (_normed(x, eps) * gamma,),
    "layer_norm": lambda x, gamma, beta, eps: (_normed(x - x.mean(1, keepdims=True), eps) * gamma + beta,),
    "softmax": _softmax,
    "swiglu": lambda x: (_swiglu(x),),
    "dynamic_quant": lambda x: _quantised(x),
    "add_rms_norm_quant": lambda x, residual, gamma, eps: (h := x + residual, *_quantised(_normed(h, eps) * gamma)),
    "dequant_swiglu_quant": lambda x, weight_scale, token_scale: _quantised(
        _swiglu(x * weight_scale * token_scale[:, None])
    ),
    "rope": _rope,
}


def cpu_seconds(job: Callable[[], object]) -> float:
    """Of seven calls, in this process and all below it. A busy machine moves this less than it does the clock."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    for _ in range(7):
        job()
    return float(sum(sum(process.cpu_times()[:2]) for process in processes) - before)


def measure(name: str, arch: str, shape: tuple[int, ...]) -> None:
    spec = catgen.load(EXAMPLES / f"{name}.toml").model_copy(update={"arch": arch})
    signature, random = spec.signature, np.random.default_rng(0)
    sizes, outputs = signature.sizes(shape), spec.program.graph.outputs
    arrays = {
        tensor.name: 1e-6
        if tensor.is_number
        else random.uniform(-3, 3, tensor.array_shape(sizes)).astype(tensor.dtype.numpy)
        for tensor in signature.given
    }
    held = sum(item.tensor.dtype.bytes(math.prod(item.tensor.array_shape(sizes))) for item in signature.arguments)

    def with_numpy() -> object:
        wide = {key: x.astype(np.float32, copy=False) if isinstance(x, np.ndarray) else x for key, x in arrays.items()}
        return [x.astype(output.dtype.numpy, copy=False) for x, output in zip(JOBS[name](**wide), outputs, strict=True)]

    with catgen.compile(spec) as kernel:
        counters = kernel.run(arrays).counters
        times = best_times({"call": lambda: kernel(**arrays), "numpy": with_numpy})
        cpu = cpu_seconds(lambda: kernel(**arrays)) / cpu_seconds(with_numpy)
    profile = catgen.profile(spec, shape)
    moved, floor = counters["gm_read_bytes"] + counters["gm_write_bytes"], 1e6 * held / profile.chip.hbm_bandwidth
    device = (f"{moved / held:.3f}", profile.time_us, profile.time_us / floor)
    print_row(name, arch, *device, 1e3 * times["call"], times["call"] / times["numpy"], cpu)


if __name__ == "__main__":
    print_header("Example", "Chip", "Bytes", "Predicted µs", "To roofline", "Call, ms", "To NumPy", "In CPU time")
    for arch in ("ascend950", "atlas_a2"):
        for name in JOBS:
            measure(name, arch, parse_shape(sys.argv[1] if len(sys.argv) > 1 else "4096x4096"))
