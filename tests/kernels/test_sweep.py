"""A seeded sweep over kind, architecture, type, layout, staggering and epilogue. `--sweep N` lengthens it."""

import itertools
import random

import numpy as np
from kernel_specs import assert_exact, make_spec, whole_numbers

import catgen

SCHEDULES = [
    {"kind": "basic"},
    {"kind": "batched"},
    {"kind": "grouped"},
    {"kind": "split_k"},
    {"kind": "stream_k"},
    {"tail_split": True},
    {"tail_cut": True},
    {"tail_split": "stream"},
]
# Any 64 in a row have every schedule with every architecture and type, and any 16 with every architecture.
GRID = [
    (schedule, arch, ("float16", "int8", "float32", "bfloat16")[(lap + place + place // 4) % 4])
    for lap in range(4)
    for place, (schedule, arch) in enumerate(itertools.product(SCHEDULES, ("ascend950", "atlas_a2")))
]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("sweep")))


def random_epilogue(rng, dtype, kind):
    """Spec fields, and the same epilogue in NumPy."""
    acc = "int32" if dtype == "int8" else "float32"
    out = acc if dtype == "int8" else rng.choice(["float16", "bfloat16", "float32"])
    varies = {"grouped": {"per_group": rng.random() < 0.7}, "batched": {"per_batch": rng.random() < 0.5}}.get(kind, {})
    bias = {"dtype": acc if dtype == "int8" else rng.choice([acc, dtype]), "shape": "n", **varies}
    scales = {
        "token": {"dtype": "float32", "shape": "m"},
        "channel": {"dtype": "float32", "shape": "n", **varies},
        "alpha": {"dtype": "float32", "shape": "scalar"},
    }
    with_sums = {"d": {"dtype": out, "expr": "acc"}, "s": {"dtype": "float32", "expr": "row_sum(acc)"}}
    return rng.choice(
        [
            ({"out": out}, lambda acc: acc),
            ({"out": out, "expr": "acc + bias", "inputs": {"bias": bias}}, lambda acc, bias: acc + bias),
            (
                {"out": out, "expr": "relu(acc + bias)", "inputs": {"bias": bias}},
                lambda acc, bias: np.maximum(acc + bias, 0),
            ),
            ({"out": "float16", "expr": "acc - x", "inputs": {"x": {"dtype": "float16"}}}, lambda acc, x: acc - x),
            (
                {"out": "bfloat16", "expr": "alpha * acc * channel * token", "inputs": scales},
                lambda acc, token, channel, alpha: alpha * acc * channel * token,
            ),
            ({"outputs": with_sums}, lambda acc: {"d": acc, "s": acc.sum(-1)}),
        ]
    )


def random_spec(seed):
    rng = random.Random(seed)
    schedule, arch, dtype = GRID[seed % len(GRID)]
    kernel = schedule | {"cores": rng.choice([2, 3, 5, None]), "swizzle_direction": rng.randrange(2)}
    kind = kernel.setdefault("kind", rng.choice(["basic", "batched", "grouped"]))
    if kind == "split_k":
        kernel["splits"] = rng.choice([None, 2, 5])
    fields, formula = random_epilogue(rng, dtype, kind)
    shared = rng.choice(["a", "b", None]) if kind == "batched" else None
    mmad = {"k_stagger": rng.random() < 0.5, "hf32": dtype == "float32" and rng.random() < 0.5}
    if rng.random() < 0.75:
        m, n = rng.choice([32, 64, 96]), rng.choice([32, 64, 96])
        mmad |= {"l1_tile": (m, n, rng.choice([64, 96])), "l0_tile": (m, n, rng.choice([32, 64]))}
        mmad |= {"l1_stages": rng.randint(1, 3), "l0_stages": rng.randint(1, 2), "l0c_stages": rng.randint(1, 2)}
    epilogue = {}
    if arch == "ascend950" and not (kernel.get("tail_split") or kind in ("split_k", "stream_k")) and rng.random() < 0.3:
        epilogue["workspace"] = "ub"
    elif rng.random() < 0.3:
        kernel["workspace_stages"] = rng.randint(1, 3)
    a = {"dtype": dtype, "layout": rng.choice(["row_major", "column_major"]), "shared": shared == "a"}
    b = {"dtype": dtype, "layout": rng.choice(["row_major", "column_major", "zN"]), "shared": shared == "b"}
    repacks = ["none", *["a"] * (kind != "grouped" or a["layout"] == "row_major"), *["b"] * (b["layout"] != "zN")]
    mmad |= {"repack": rng.choice(repacks + ["both"] * (len(repacks) == 3)), "resident": rng.choice(["none", "a", "b"])}
    mmad |= {"preload": rng.choice([None, None, False]), "stagger_step": rng.choice([1, 3]) if mmad["k_stagger"] else 1}
    mmad["half_stores"] = dtype == "int8" and mmad.get("l0c_stages", 1) == 1 and rng.random() < 0.8
    return make_spec(arch=arch, a=a, b=b, mmad=mmad, kernel=kernel, epilogue=epilogue, **fields), formula


def test_every_combination_is_exact_and_clean(seed):
    spec, formula = random_spec(seed)
    print(catgen.dump(spec))
    rng = random.Random(seed)
    with catgen.compile(spec) as kernel:
        m, n, k = kernel.plan.l1_tile
        waves = 7 if m * n < 128 * 128 else 2
        shapes = [
            (1, rng.randint(1, 2 * n), rng.randint(1, 5 * k)),
            (rng.randint(m, 2 * m), rng.randint(1, n), rng.randint(3 * k, 9 * k)),
            (rng.randint(waves * m, (waves + 1) * m), rng.randint(2 * n, 3 * n), rng.randint(k + 1, 3 * k)),
            (rng.randint(waves * m, (waves + 1) * m), 2 * n, rng.randint(1, 20)),
        ]
        for shape in shapes:
            print(shape)
            arrays = whole_numbers(spec, *shape, count=rng.randint(1, 5), seed=seed)
            assert_exact(kernel, arrays, formula, padded=rng.choice([False, True]))
