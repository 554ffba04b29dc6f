"""Seeded types, blocks, kinds and layouts, on data of each format's whole range. CATGEN_QUANTISED=N runs N of them."""

import os
import random

import ml_dtypes
import numpy as np
import pytest

import catgen

FP8 = ["float8_e4m3fn", "float8_e5m2"]
FP4 = "float4_e2m1fn"
WIDE = ["float16", "bfloat16"]
EPILOGUES = {
    "acc": lambda acc: acc,
    "abs(acc) * 0.5 - acc": lambda acc: abs(acc) * 0.5 - acc,
    "left(acc) - right(acc)": lambda acc: np.subtract(*np.split(acc, 2, -1)),
    "acc - row_max(acc)": lambda acc: acc - acc.max(-1, keepdims=True),
}


def scale(chance, blocks, dtypes=(*WIDE, "float32")):
    return {"scale": {"dtype": chance.choice(dtypes), "block": chance.choice(blocks)}}


def weight_only(chance):
    a, b = chance.choice(WIDE), chance.choice(["int8", "int4", *FP8])
    scaled = scale(chance, [[0, 0], [0, 1], [32, 1], [64, 1], [96, 1], [128, 1], [128, 128]], [a, a, "float32"])
    return {"dtype": a}, {"dtype": b, **scaled, "offset": chance.random() < 0.5}


def int8_by_int4(chance):
    return {"dtype": "int8", **scale(chance, [[1, 0]])}, {"dtype": "int4", **scale(chance, [[0, 1]])}


def fp8_by_blocks(chance):
    a, b = scale(chance, [[1, 128], [1, 0], [0, 0], [1, 32]]), scale(chance, [[128, 128], [0, 1], [0, 0], [64, 1]])
    return {"dtype": chance.choice(FP8), **a}, {"dtype": chance.choice(FP8), **b}


def mx(chance):
    a = chance.choice([*FP8, FP4])
    return {"dtype": a, "scale": "mx"}, {"dtype": FP4 if a == FP4 else chance.choice([*FP8, FP4]), "scale": "mx"}


FAMILIES = [weight_only, fp8_by_blocks, weight_only, mx, int8_by_int4]


def drawn(rng, name, matrix, shape):
    """An operand's arrays, and its value."""
    dtype = np.dtype(matrix["dtype"])
    if "int" in dtype.name:
        largest = ml_dtypes.iinfo(dtype).max
        stored = rng.integers(-largest - 1, largest + 1, shape).astype(dtype)
    else:
        largest = 1 if dtype.name in WIDE else min(float(ml_dtypes.finfo(dtype).max), 448)
        stored = (rng.uniform(-1, 1, shape) * largest).astype(dtype)
    arrays, value = {name: stored}, stored.astype(float)
    if given := matrix.get("scale"):
        block = {"a": (1, 32), "b": (32, 1)}[name] if given == "mx" else given["block"]
        rows, columns = (np.arange(size) // (edge or size) for size, edge in zip(shape[-2:], block, strict=True))
        entries, kind = (
            (*shape[:-2], rows[-1] + 1, columns[-1] + 1),
            "float8_e8m0fnu" if given == "mx" else given["dtype"],
        )
        if matrix.get("offset"):
            arrays[f"{name}_offset"] = offsets = (rng.uniform(-0.5, 0.5, entries) * largest).astype(kind)
            value += offsets.astype(float)[..., rows, :][..., columns]
        arrays[f"{name}_scale"] = scales = (rng.uniform(0.2, 2, entries) / largest).astype(kind)
        value *= scales.astype(float)[..., rows, :][..., columns]
    return arrays, value


@pytest.mark.parametrize("seed", range(int(os.environ.get("CATGEN_QUANTISED", 5))))
def test_a_random_kernel_agrees_with_numpy(seed):
    chance, rng, family = random.Random(seed), np.random.default_rng(seed), FAMILIES[seed % len(FAMILIES)]
    (a, b), expr = family(chance), chance.choice(list(EPILOGUES))
    a["layout"] = chance.choice(["row_major", "row_major", "column_major"])
    b["layout"] = chance.choice(["row_major", "column_major", "zN"])
    kind = chance.choice(["basic", "batched", "grouped", "split_k"])
    arch = chance.choice(["ascend950", "atlas_a2"]) if family in (weight_only, int8_by_int4) else "ascend950"
    outputs = {"d": {"dtype": "float32", "expr": expr}}
    spec = catgen.Spec(name="k", arch=arch, a=a, b=b, outputs=outputs, kernel={"kind": kind, "cores": 3})
    with catgen.compile(spec) as kernel:
        for longest in (40, 700):
            m, n, k = spec.signature.nearest([chance.randint(1, longest) for _ in "mnk"])
            of_a, left = drawn(rng, "a", a, (3, m, k) if kind == "batched" else (m, k))
            of_b, right = drawn(rng, "b", b, (3, k, n) if kind in ("batched", "grouped") else (k, n))
            acc, others = left @ right, {}
            if kind == "grouped":
                others["group_sizes"] = sizes = rng.multinomial(m, [0.5, 0.1, 0.4])
                acc = acc[np.repeat(range(3), sizes), range(m)]
            # Weights are rounded to A's type. Their roundings add up like the terms themselves, which are below 3.
            rounding = float(ml_dtypes.finfo(a["dtype"] if family is weight_only else "float32").eps)
            tolerance = 3 * np.sqrt(k) * (rounding if family is weight_only else 32 * rounding)
            got = kernel(**of_a, **of_b, **others)["d"]
            np.testing.assert_allclose(got, EPILOGUES[expr](acc), 0, tolerance, err_msg=f"{a} {b} {kind} {m}x{n}x{k}")
