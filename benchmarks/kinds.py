"""Times a warm, checked call of each kind of kernel beside NumPy on the same work: python -m benchmarks.kinds"""

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import catgen
from catgen.dtypes import DTYPES


class Case(NamedTuple):
    label: str
    shape: tuple[int, int, int]
    fields: dict[str, Any]
    count: int = 1
    dtype: str = "float16"


CUBE = (2048, 2048, 2048)
CASES = [
    Case("basic", CUBE, {}),
    Case("basic, catgen's kernel", CUBE, {"kernel": {"workspace_stages": 2}}),
    Case("basic, Atlas A2", CUBE, {"arch": "atlas_a2"}),
    Case("staggered", (768, 2048, 6144), {"mmad": {"k_stagger": True}, "kernel": {"cores": 24}}),
    Case("batched x 16", (512, 512, 512), {"kernel": {"kind": "batched"}}, count=16),
    Case("grouped x 8", (4096, 1024, 1024), {"kernel": {"kind": "grouped"}}, count=8),
    Case("grouped x 8, int8", (4096, 1024, 1024), {"kernel": {"kind": "grouped"}}, count=8, dtype="int8"),
    Case("split_k", (16, 2048, 14336), {"kernel": {"kind": "split_k"}}),
    Case("stream_k", (1280, 2048, 4096), {"kernel": {"kind": "stream_k"}}),
    Case("tail split", (1280, 2048, 4096), {"kernel": {"tail_split": True}}),
]


def with_numpy(a: Any, b: Any, scale: Any, group_sizes: Any = None) -> Any:
    """The whole job: NumPy has no fast float16 or int8 matmul, so it converts first."""
    a, b = a.astype(np.float32), b.astype(np.float32)
    if group_sizes is None:
        acc = a @ b
    else:
        groups = np.split(a, np.cumsum(group_sizes)[:-1])
        acc = np.concatenate([rows @ weights for rows, weights in zip(groups, b, strict=True)])
    return (acc * scale).astype(np.float16)


def best_time(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))


def main() -> None:
    rng = np.random.default_rng(0)
    print(f"{'d = acc * scale':<24}{'M x N x K':>18}{'catgen':>10}{'NumPy':>10}{'ratio':>7}")
    for case in CASES:
        spec = catgen.Spec(
            name="timed",
            a={"dtype": case.dtype},
            b={"dtype": case.dtype},
            inputs={"scale": {"dtype": "float32", "shape": "n"}},
            outputs={"d": {"dtype": "float16", "expr": "acc * scale"}},
            **case.fields,
        )
        shapes = spec.array_shapes(*case.shape, case.count)
        arrays = {name: rng.integers(-2, 3, shapes[name], np.int8).astype(DTYPES[case.dtype].numpy) for name in "ab"}
        arrays["scale"] = rng.random(shapes["scale"], np.float32)
        if "group_sizes" in shapes:
            arrays["group_sizes"] = rng.multinomial(case.shape[0], rng.dirichlet(np.ones(case.count)))
        with catgen.compile(spec) as kernel:
            np.testing.assert_array_equal(kernel(**arrays)["d"], with_numpy(**arrays))
            ours, theirs = best_time(partial(kernel, **arrays)), best_time(partial(with_numpy, **arrays))
        shape = "x".join(map(str, case.shape))
        print(f"{case.label:<24}{shape:>18}{ours:>9.3f}s{theirs:>9.3f}s{ours / theirs:>7.2f}", flush=True)


if __name__ == "__main__":
    main()
