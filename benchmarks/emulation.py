"""A warm call from Python beside NumPy's float32 matmul on the same threads: python -m benchmarks.emulation"""

from functools import partial
from pathlib import Path

import numpy as np

import catgen
from benchmarks.timing import best_times, print_beside
from catgen.verification.cases import Case, make_arrays

EXAMPLES = Path(__file__).parent.parent / "examples"
SHAPES = [(2048, 2048, 2048), (1999, 2311, 1777), (4096, 4096, 64), (1, 4096, 4096), (16, 16, 16)]
BASELINE = "NumPy, float32 a @ b"


def main() -> None:
    kernels = [catgen.compile(EXAMPLES / f"{name}.toml") for name in ("matmul_add", "bias_gelu_tanh", "a2_bias_gelu")]
    for m, n, k in SHAPES:
        random = np.random.default_rng(0)
        a, b = random.standard_normal((m, k), np.float32), random.standard_normal((k, n), np.float32)
        calls = {
            f"{kernel.spec.name}, checked": partial(kernel, **make_arrays(kernel.spec, Case("", (m, n, k), 1)))
            for kernel in kernels
        }
        print(f"{m}x{n}x{k}")
        print_beside(BASELINE, best_times({BASELINE: partial(np.matmul, a, b)} | calls))


if __name__ == "__main__":
    main()
