"""The same fused matmul in Triton's interpreter and in Pallas's interpret modes: python -m benchmarks.interpreters

It needs the `interpreters` extra. All have float16 operands and a float32 accumulator.
"""

import functools
import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

os.environ |= {"TRITON_INTERPRET": "1", "JAX_PLATFORMS": "cpu"}  # both are read on import

import jax
import numpy as np
import torch
import triton
import triton.language as tl
from jax.experimental import pallas
from jax.experimental.pallas import tpu

import catgen
from benchmarks.timing import best_times, print_header, print_row
from benchmarks.workloads import GELU, assert_same, product, widened

# An interpreter pays for each step, so these get large blocks. catgen keeps the tiles that fit the chip.
TILE_M = TILE_N = TILE_K = 512
WORKLOAD = replace(GELU, expr="gelu_tanh(acc + bias)")
Call = Callable[..., Any]


@triton.jit
def triton_kernel(a, b, bias, d, n, k, tile_m: tl.constexpr, tile_n: tl.constexpr, tile_k: tl.constexpr):
    rows = tl.program_id(0) * tile_m + tl.arange(0, tile_m)
    columns = tl.program_id(1) * tile_n + tl.arange(0, tile_n)
    a += rows[:, None] * k + tl.arange(0, tile_k)[None, :]
    b += tl.arange(0, tile_k)[:, None] * n + columns[None, :]
    acc = tl.zeros((tile_m, tile_n), tl.float32)
    for _ in range(0, k, tile_k):
        acc = tl.dot(tl.load(a), tl.load(b), acc)
        a += tile_k
        b += tile_k * n
    x = acc + tl.load(bias + columns)[None, :]
    gelu = x / (1 + tl.exp(-1.5957691216 * (x + 0.044715 * x * x * x)))
    tl.store(d + rows[:, None] * n + columns[None, :], gelu.to(tl.float16))


def with_triton(a: Any, b: Any, bias: Any) -> Any:
    (m, k), n = a.shape, b.shape[1]
    d = torch.empty((m, n), dtype=torch.float16)
    triton_kernel[m // TILE_M, n // TILE_N](*map(torch.from_numpy, (a, b, bias)), d, n, k, TILE_M, TILE_N, TILE_K)
    return d.numpy()


def pallas_kernel(a: Any, b: Any, bias: Any, d: Any, acc: Any) -> None:
    @pallas.when(pallas.program_id(2) == 0)
    def start() -> None:
        acc[...] = jax.numpy.zeros_like(acc)

    acc[...] += jax.numpy.dot(a[...], b[...], preferred_element_type=np.float32)

    @pallas.when(pallas.program_id(2) == pallas.num_programs(2) - 1)
    def finish() -> None:
        d[...] = jax.nn.gelu(acc[...] + bias[...]).astype(np.float16)


def build_pallas(shape: tuple[int, int, int], interpret: object) -> Call:
    m, n, k = shape
    call = pallas.pallas_call(
        pallas_kernel,
        jax.ShapeDtypeStruct((m, n), np.float16),
        grid=(m // TILE_M, n // TILE_N, k // TILE_K),
        in_specs=[
            pallas.BlockSpec((TILE_M, TILE_K), lambda row, column, step: (row, step)),
            pallas.BlockSpec((TILE_K, TILE_N), lambda row, column, step: (step, column)),
            pallas.BlockSpec((1, TILE_N), lambda row, column, step: (0, column)),
        ],
        out_specs=pallas.BlockSpec((TILE_M, TILE_N), lambda row, column, step: (row, column)),
        scratch_shapes=[tpu.VMEM((TILE_M, TILE_N), np.float32)],
        interpret=interpret,
    )
    compiled = jax.jit(call)
    return lambda a, b, bias: np.asarray(compiled(a, b, bias[None]))


def build_catgen() -> Call:
    kernel = catgen.compile(WORKLOAD.spec())
    return lambda **arrays: kernel(**arrays)["d"]


def measure(shape: tuple[int, int, int]) -> None:
    workload = replace(WORKLOAD, shape=shape)
    arrays = workload.arrays()
    wanted, wide = workload.with_numpy(arrays), widened(arrays)
    builders = {
        "catgen, checked": build_catgen,
        f"Triton {triton.__version__}": lambda: with_triton,
        f"Pallas {jax.__version__}, `interpret=True`": lambda: build_pallas(shape, True),
        "Pallas, TPU mode with race detection": lambda: build_pallas(shape, tpu.InterpretParams(detect_races=True)),
    }
    for name, build in builders.items():
        start = time.perf_counter()
        call = functools.partial(build(), **arrays)
        result, first = call(), time.perf_counter() - start
        assert_same({"d": result}, wanted)
        warm, matmul = best_times({name: call, "NumPy": lambda: product(wide)}, rounds=2).values()
        print_row(name, workload.title[-1], first, 1000 * warm, warm / matmul)


def main() -> None:
    print_header("Tool", "M x N x K", "Build and first call, s", "Warm call, ms", "To NumPy's matmul")
    for shape in ((512, 512, 1024), (2048, 2048, 2048)):
        measure(shape)


if __name__ == "__main__":
    main()
