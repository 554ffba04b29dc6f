"""Narrow weights that the vector cores convert, against NumPy and ml_dtypes. `--sweep N` lengthens the sweep."""

import random

import ml_dtypes
import numpy as np
import pytest
from kernel_specs import assert_workspace_is_the_plans, make_spec

import catgen
from catgen.base.errors import InputError, SpecError
from catgen.kernels import make_plan

ARCHS = ("ascend950", "atlas_a2")
SCHEDULES = ({}, {"kind": "grouped"}, {"kind": "split_k"}, {"kind": "batched"}, {"kind": "stream_k"})
STORED = ("int4", "int8", "float8_e4m3fn", "int4", "float8_e5m2", "int8", "int4")


def halves(acc):
    left, right = np.split(acc, 2, axis=-1)
    return left - 2 * right


EPILOGUES = {
    "acc": lambda acc: acc,
    "abs(acc) + 1": lambda acc: abs(acc) + 1,
    "left(acc) - 2 * right(acc)": halves,
    "acc - row_max(acc)": lambda acc: acc - acc.max(-1, keepdims=True),
}


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("sweep")))


def numpy_type(name):
    return getattr(ml_dtypes, name, None) or getattr(np, name)


def weights_spec(a="float16", stored="int4", block=(128, 1), scale=None, offset=False, layout="row_major", **fields):
    scaled = {"scale": {"dtype": scale or a, "block": list(block)}, "offset": offset} if block else {}
    return make_spec(a={"dtype": a}, b={"dtype": stored, "layout": layout, **scaled}, **fields)


def exact_arrays(spec, shape, count, rng):
    """Whole numbers, and scales that are powers of two, so that nothing rounds."""
    shapes, most = spec.signature.given_shapes(shape, count), {"int8": 124, "int4": 8}.get(spec.b.dtype, 7)
    arrays = {
        "a": rng.integers(-3, 4, shapes["a"]).astype(numpy_type(spec.a.dtype)),
        "b": rng.integers(-most, most, shapes["b"]).astype(np.float32).astype(numpy_type(spec.b.dtype)),
    }
    if spec.b.scale:
        entry = numpy_type(spec.b.scale.dtype)
        arrays["b_scale"] = rng.choice([-1, 0.5, 1, 2, 4], shapes["b_scale"]).astype(entry)
        if spec.b.offset:
            arrays["b_offset"] = rng.integers(-3, 4, shapes["b_offset"]).astype(entry)
    if "group_sizes" in shapes:
        arrays["group_sizes"] = np.diff([0, *np.sort(rng.integers(0, shape[0] + 1, count - 1)), shape[0]])
    return arrays


def product(spec, arrays):
    a, b = arrays["a"].astype(float), arrays["b"].astype(np.float32).astype(float)
    if spec.b.scale:
        rows, columns = (
            np.arange(size) // (edge or size) for size, edge in zip(b.shape[-2:], spec.b.scale.block, strict=True)
        )
        if spec.b.offset:
            b = b + arrays["b_offset"].astype(float)[..., rows[:, None], columns]
        b = b * arrays["b_scale"].astype(float)[..., rows[:, None], columns]
    if "group_sizes" in arrays:
        parts = np.split(a, np.cumsum(arrays["group_sizes"])[:-1])
        return np.concatenate([part @ weights for part, weights in zip(parts, b, strict=True)])
    return a @ b


def assert_agrees(target, *shapes, count=3):
    kernel, rng = catgen.compile(target), np.random.default_rng(0)
    spec = kernel.spec
    for shape in shapes:
        arrays = exact_arrays(spec, spec.signature.nearest(shape), count, rng)
        outcome = kernel.run(arrays)
        assert not outcome.findings, "\n".join(map(str, outcome.findings))
        wanted = EPILOGUES[spec.outputs["d"].expr](product(spec, arrays))
        np.testing.assert_array_equal(outcome.outputs["d"].astype(float), wanted, strict=True)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize(
    "fields",
    [
        {"stored": "int8", "block": (0, 1)},
        {"stored": "int4", "block": (128, 1), "offset": True},
        {"a": "int8", "block": (0, 1), "scale": "float32"},
    ],
    ids=["w8a16", "w4a16", "w4a8"],
)
def test_the_usual_formats(arch, fields):
    assert_agrees(weights_spec(arch=arch, kernel={"cores": 2}, **fields), (1, 2, 1), (37, 602, 777))


@pytest.mark.parametrize(
    ("arch", "a", "scale", "width"),
    [
        ("ascend950", "float16", "float16", 16),
        ("ascend950", "bfloat16", "float32", 16),
        ("ascend950", "int8", "float32", 32),
        ("atlas_a2", "float16", "float16", 64),
    ],
)
def test_int4_in_zn_has_the_strips_of_cann(arch, a, scale, width):
    spec = weights_spec(a, block=(32 * (a != "int8"), 1), scale=scale, layout="zN", arch=arch, kernel={"cores": 2})
    b = np.zeros((16, 128), ml_dtypes.int4)
    b[1, 0], b[0, width + 1] = 1, -1
    packed = catgen.pack(spec, "b", b)
    assert {int(at): packed[at] for at in np.flatnonzero(packed)} == {width // 2: 0x01, 16 * width // 2: 0xF0}
    with pytest.raises(InputError, match=r"use pack\(spec"):
        catgen.pack_zn(b)
    assert_agrees(spec, (5, 301, 275))


@pytest.mark.parametrize("arch", ARCHS)
def test_the_scales_of_column_major_weights_lie_as_they_do(arch):
    spec = weights_spec(block=(96, 1), offset=True, layout="column_major", arch=arch, kernel={"cores": 2})
    scales = np.arange(6, dtype=np.float16).reshape(2, 3)
    assert catgen.pack(spec, "b_scale", scales).view(np.float16).tolist() == [0, 3, 1, 4, 2, 5]
    assert_agrees(spec, (5, 301, 700))


def test_sweep(seed):
    chance = random.Random(seed)
    stored, kernel = STORED[seed % len(STORED)], SCHEDULES[seed % len(SCHEDULES)]
    a = chance.choice(["float16", "bfloat16", *["int8"] * (stored == "int4")])
    block = chance.choice([None, (0, 0), (0, 1), (32, 1), (96, 1), (128, 1), (64, 0), (128, 128)])
    scale = chance.choice([a, a, "float16", "bfloat16", "float32"])
    if a == "int8":
        block, scale = (0, 1), "float32"
    spec = weights_spec(
        a,
        stored,
        block,
        scale,
        offset=a != "int8" and chance.random() < 0.5,
        layout=chance.choice(["row_major", "column_major", "zN"]),
        arch=ARCHS[seed % 2],
        expr=chance.choice(list(EPILOGUES)),
        kernel={**kernel, "cores": chance.choice([2, 3])},
        mmad={
            "k_stagger": chance.random() < 0.3,
            "l1_stages": chance.choice([1, 2, 2, 3]),
            **chance.choice([{}, {"l1_tile": [32, 256, 160]}, {"l1_tile": [64, 64, 640]}][: 2 + (a == "int8")]),
        },
    )
    assert_agrees(spec, *((chance.randint(1, 70), chance.randint(1, 600), chance.randint(1, 700)) for _ in range(2)))


@pytest.mark.parametrize(("arch", "expr"), [("ascend950", "acc - row_max(acc)"), ("atlas_a2", "abs(acc) + 1")])
def test_without_batch_mode_the_parts_convert_in_their_own_launch(arch, expr, tmp_path):
    spec = weights_spec(arch=arch, expr=expr, offset=True, kernel={"kind": "stream_k", "cores": 3})
    header = catgen.generate(spec, tmp_path) / "k.hpp"
    header.write_text("#define CATGEN_HAS_BATCH_MODE 0\n" + header.read_text())
    assert_agrees(tmp_path, (9, 1000, 600))


def test_batches_may_share_the_weights_and_their_scales():
    b = {"dtype": "int4", "shared": True, "scale": {"dtype": "float16", "block": [32, 1]}, "offset": True}
    assert_agrees(make_spec(b=b, kernel={"kind": "batched", "cores": 2}), (5, 70, 100))


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize("stored", ["float8_e4m3fn", "float8_e5m2"])
def test_every_fp8_number_is_converted_exactly(arch, stored):
    b = np.arange(256, dtype=np.uint8).view(numpy_type(stored))[None]
    outcome = catgen.compile(weights_spec(stored=stored, block=None, arch=arch)).run(
        {"a": np.ones((1, 1), "f2"), "b": b}
    )
    np.testing.assert_array_equal(outcome.outputs["d"], b.astype(np.float32))


@pytest.mark.parametrize("expr", ["acc", "acc - row_max(acc)"])
def test_the_workspace_of_a2_holds_only_a_ring_of_the_weights(expr, tmp_path):
    spec = weights_spec(arch="atlas_a2", expr=expr)
    assert_workspace_is_the_plans(spec, tmp_path)
    sizes = [make_plan(spec).workspace_bytes({"m": 8, "n": 8192, "k": k}) for k in (512, 65536)]
    assert sizes[0] == sizes[1]


def test_a_scale_by_channel_goes_where_it_costs_least():
    def place(**fields):
        return [choice for choice in make_plan(weights_spec(**fields)).choices if choice.startswith("b_scale")]

    assert place(block=(0, 1), expr="silu(acc)") == ["b_scale in the epilogue"]
    assert place(block=(0, 1)) == place(block=(128, 1), expr="silu(acc)") == ["b_scale in the load"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"block": (128, 24)}, r"b.scale.block: .* as in \[128, 32\]"),
        ({"a": "int8", "scale": "float32", "block": (0, 8)}, r"b.scale.block: .* takes \[0, 1\]"),
        ({"stored": "int8", "layout": "zN", "mmad": {"l1_tile": [16, 48, 64]}}, r"whole strips .* \[16, 32, 64\]"),
        ({"kernel": {"kind": "matmul_api"}}, '"basic" takes these'),
    ],
)
def test_what_cannot_work_is_refused_with_what_can(fields, message):
    with pytest.raises(SpecError, match=message):
        make_plan(weights_spec(**fields))
