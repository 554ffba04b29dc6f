"""Random programs with reductions and halves after a matmul of a random kind, against plain NumPy.

`python -m tests.kernels.test_random_rows FIRST END` runs other seeds, with tests/ on the path.
"""

import random
import sys

import numpy as np
import pytest
from row_programs import RandomProgram

import catgen

KERNELS = [
    {},
    {"workspace_stages": 1},
    {"tail_split": True},
    {"kind": "split_k", "splits": 3},
    {"kind": "stream_k"},
    {"kind": "grouped"},
    {"kind": "grouped", "groups": "ends", "tail_split": True},
    {"kind": "batched"},
]


def random_spec(program, chance):
    dtype, arch = chance.choice(["float16", "float32", "int8"]), chance.choice(["ascend950", "atlas_a2"])
    layout, kernel = chance.choice(["row_major", "column_major", "zN"]), chance.choice(KERNELS)
    may_use_ub = arch == "ascend950" and set(kernel.values()) <= {"grouped", "batched"}
    return catgen.Spec(
        name="k",
        arch=arch,
        a={"dtype": dtype},
        b={"dtype": dtype, "layout": layout},
        mmad=chance.choice([{}, {"l1_tile": (32, 128, 32)}, {"l1_tile": (64, 32, 32)}]),
        kernel=kernel | {"cores": chance.choice([3, 8, 24])},
        epilogue={"workspace": chance.choice(["ub", "gm"])} if may_use_ub else {},
        **program.fields(),
    )


def check(seed):
    program, chance = RandomProgram(seed, matmul=True), random.Random(-seed)
    spec, generator = random_spec(program, chance), np.random.default_rng(seed)
    with catgen.compile(spec) as kernel:
        for m, n in program.shapes():
            m, k = min(m, 3 if n > 1000 else 300), 70 if n < 1000 else 5
            # Few of A's elements are not zero, so the product is exact and about as large as the other inputs.
            a = (generator.integers(-1, 2, (m, k)) * (generator.random((m, k)) < 4 / k)).astype(spec.a.dtype)
            b = generator.integers(-1, 2, (3, k, n)).astype(spec.a.dtype)
            products, arrays = a.astype(float) @ b.astype(float), program.arrays(m, n)
            if spec.kernel.kind == "batched":
                matrices = (
                    name for name in arrays if np.ndim(arrays[name]) == 2 and "wraps" not in program.inputs[name]
                )
                stacked = arrays | {name: np.stack([arrays[name]] * 3) for name in matrices}
                outputs = kernel(a=np.stack([a] * 3), b=b, **stacked)
                for batch, acc in enumerate(products):
                    own = {name: output[batch] for name, output in outputs.items()}
                    program.assert_agrees(own, arrays | {"acc": acc}, m, n)
            elif spec.kernel.kind == "grouped":
                sizes = [m // 3, 0, m - m // 3]
                groups = {"group_ends": np.cumsum(sizes)} if spec.kernel.groups == "ends" else {"group_sizes": sizes}
                acc = products[np.repeat(range(3), sizes), range(m)]
                program.assert_agrees(kernel(a=a, b=b, **groups, **arrays), arrays | {"acc": acc}, m, n)
            else:
                program.assert_agrees(kernel(a=a, b=b[0], **arrays), arrays | {"acc": products[0]}, m, n)


@pytest.mark.parametrize("seed", range(10))
def test_a_random_program_agrees_with_numpy(seed):
    check(seed)


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1:])):
        check(seed)
