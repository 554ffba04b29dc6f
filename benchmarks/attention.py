"""A warm, checked call of attention beside NumPy doing the same job: python -m benchmarks.attention"""

from functools import partial

import numpy as np

import catgen
from benchmarks.timing import best_times, print_header, print_row

HEADS, LENGTH, DIM = 8, 2048, 128


def with_numpy(**arrays: np.ndarray) -> np.ndarray:
    q, k, v = (arrays[name].astype(np.float32).swapaxes(1, 2) for name in "qkv")
    scores = q @ k.swapaxes(2, 3) * np.float32(DIM**-0.5)
    scores -= scores.max(-1, keepdims=True)
    np.exp(scores, out=scores)
    return (scores @ v / scores.sum(-1, keepdims=True)).swapaxes(1, 2).astype(np.float16)


def main() -> None:
    random = np.random.default_rng(0)
    arrays = {name: random.normal(size=(1, LENGTH, HEADS, DIM)).astype(np.float16) for name in "qkv"}
    table, outputs = {"dtype": "float16", "heads": HEADS, "head_dim": DIM}, {"o": {"dtype": "float16"}}
    print_header("Chip", "ms", "To NumPy's whole job")
    for arch in ("ascend950", "atlas_a2"):
        with catgen.compile(catgen.Spec(name="attention", arch=arch, attention=table, outputs=outputs)) as kernel:
            np.testing.assert_allclose(kernel(**arrays)["o"], with_numpy(**arrays), atol=1e-3)
            ours, theirs = best_times(
                {"ours": partial(kernel, **arrays), "NumPy": partial(with_numpy, **arrays)}, 5
            ).values()
        print_row(arch, 1000 * ours, ours / theirs)


if __name__ == "__main__":
    main()
