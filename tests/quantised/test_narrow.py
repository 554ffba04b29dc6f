"""FP8 and FP4 on both sides. The data make every sum exact in float32, so the results must equal NumPy's."""

import ml_dtypes
import numpy as np
import pytest

import catgen
from catgen import SpecError
from tests.kernel_specs import assert_workspace_is_the_plans

E4, E5, F4 = "float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"
ROWS, COLUMNS = "row_major", "column_major"
SMALL = {"l1_tile": [64, 128, 128]}
# For each: the expression, and NumPy's.
EPILOGUES = {
    "plain": ("acc", lambda acc, bias: acc),
    "bias": ("relu(acc + bias)", lambda acc, bias: np.maximum(acc + bias, 0)),
    "vector": ("abs(acc) - bias", lambda acc, bias: abs(acc) - bias),
    "halves": ("left(acc) - 2 * right(acc)", lambda acc, bias: np.split(acc, 2, -1)[0] - 2 * np.split(acc, 2, -1)[1]),
    "rows": ("acc - row_max(acc)", lambda acc, bias: acc - acc.max(-1, keepdims=True)),
}
BASIC, BATCHED, GROUPED = ({"kind": kind, "cores": 2} for kind in ("basic", "batched", "grouped"))
SPLIT = {"kind": "split_k", "splits": 3, "cores": 2}


def plain(dtype, layout=ROWS, **more):
    return {"dtype": dtype, "layout": layout, **more}


def mx(dtype, layout=ROWS, **more):
    return plain(dtype, layout, scale="mx", **more)


def blocks(dtype, block, layout=ROWS, scale="float32", **more):
    return plain(dtype, layout, scale={"dtype": scale, "block": block}, **more)


def draw(rng, name, matrix, shape):
    """The arrays of an operand, and its value."""
    value = rng.choice([0, 0.5, 1, 1.5, 2, 3, 4, 6], shape) * rng.choice([-1, 1], shape)
    arrays = {name: value.astype(getattr(ml_dtypes, matrix["dtype"]))}
    if scale := matrix.get("scale"):
        block = {"a": (1, 32), "b": (32, 1)}[name] if scale == "mx" else scale["block"]
        rows, columns = (np.arange(size) // (edge or size) for size, edge in zip(shape[-2:], block, strict=True))
        scales = 2.0 ** rng.integers(-1, 2, (*shape[:-2], rows[-1] + 1, columns[-1] + 1))
        arrays[f"{name}_scale"] = scales.astype("float8_e8m0fnu" if scale == "mx" else scale["dtype"])
        value = value * scales[..., rows, :][..., columns]
    return arrays, value


def check(a, b, epilogue, kernel, mmad, shapes):
    (expr, reference), rng, kind = EPILOGUES[epilogue], np.random.default_rng(0), kernel["kind"]
    inputs = {"bias": {"dtype": "float32", "shape": "n"}} if "bias" in expr else {}
    outputs = {"d": {"dtype": "float32", "expr": expr}}
    spec = catgen.Spec(name="k", a=a, b=b, inputs=inputs, outputs=outputs, kernel=kernel, mmad=mmad)
    with catgen.compile(spec) as compiled:
        for m, n, k in shapes:
            of_a, left = draw(rng, "a", a, (3, m, k) if kind == "batched" and not a.get("shared") else (m, k))
            is_stacked = kind in ("batched", "grouped") and not b.get("shared")
            of_b, right = draw(rng, "b", b, (3, k, n) if is_stacked else (k, n))
            acc, others = left @ right, {name: rng.integers(-9, 9, n).astype(np.float32) for name in inputs}
            if kind == "grouped":
                others["group_sizes"] = sizes = np.array([m // 3, 0, m - m // 3])
                acc = acc[np.repeat(range(3), sizes), range(m)]
            result = compiled(**of_a, **of_b, **others)["d"]
            np.testing.assert_array_equal(result, reference(acc, others.get("bias")), err_msg=f"{m}x{n}x{k}")


# One row; ragged edges and a last partial block; an edge that ends within a square; several spans of scales.
SHAPES = [(1, 34, 30), (139, 302, 419), (48, 80, 96), (18, 22, 4300)]
EVEN = [(m + m % 2, n, k + k % 2) for m, n, k in SHAPES]


@pytest.mark.parametrize(
    ("a", "b", "epilogue", "kernel", "mmad"),
    [
        (plain(E4), plain(E5), "bias", BASIC, {}),
        (plain(E5, COLUMNS), plain(E4, "zN"), "halves", SPLIT, SMALL),
        (blocks(E4, [1, 0]), blocks(E4, [0, 1], COLUMNS), "vector", GROUPED, SMALL),
        (blocks(E4, [0, 0]), blocks(E4, [0, 1], scale="bfloat16"), "halves", BASIC, SMALL),
        (blocks(E4, [0, 0]), blocks(E4, [0, 0], scale="float16"), "plain", GROUPED, SMALL),
    ],
)
def test_fp8_with_no_scales_in_the_loop(a, b, epilogue, kernel, mmad):
    check(a, b, epilogue, kernel, mmad, SHAPES)


@pytest.mark.parametrize(
    ("a", "b", "epilogue", "kernel", "mmad"),
    [
        (mx(E4), mx(E4, COLUMNS), "bias", BASIC, {}),
        (mx(E5, COLUMNS), mx(E4, shared=True), "vector", BATCHED, SMALL | {"k_stagger": True, "l1_stages": 3}),
        (mx(E4), mx(E5, "zN"), "halves", GROUPED, SMALL),
        (mx(F4), mx(F4, COLUMNS), "rows", SPLIT, SMALL),
        (mx(F4, COLUMNS), mx(F4), "halves", BATCHED, {}),
        (mx(F4), mx(F4, "zN"), "plain", GROUPED, SMALL | {"l1_stages": 1}),
        (mx(E4), mx(F4, COLUMNS), "bias", BASIC, {"k_stagger": True}),
        (mx(E5, COLUMNS), mx(F4), "halves", GROUPED, {"l1_tile": [64, 256, 128]}),
        (mx(E4), mx(F4, "zN"), "rows", SPLIT, SMALL),
    ],
)
def test_mx(a, b, epilogue, kernel, mmad):
    check(a, b, epilogue, kernel, mmad, EVEN if b["dtype"] == F4 else SHAPES)


@pytest.mark.parametrize(
    ("a", "b", "epilogue", "kernel", "mmad"),
    [
        (blocks(E4, [1, 128]), blocks(E4, [128, 128], COLUMNS), "bias", BASIC, {"k_stagger": True}),
        (blocks(E4, [1, 128]), blocks(E5, [128, 128]), "halves", GROUPED, {}),
        (blocks(E5, [24, 96], COLUMNS, "float16"), blocks(E4, [64, 1], "zN", "bfloat16"), "halves", SPLIT, SMALL),
        (plain(E4, shared=True), blocks(E4, [0, 48], COLUMNS), "rows", BATCHED, SMALL),
        (blocks(E4, [1, 0]), blocks(E4, [256, 7], COLUMNS), "vector", {"kind": "stream_k", "cores": 4}, SMALL),
    ],
)
def test_scales_by_blocks(a, b, epilogue, kernel, mmad):
    check(a, b, epilogue, kernel, mmad, SHAPES)


@pytest.mark.parametrize("dtype", [E4, E5])
def test_every_fp8_number_passes_the_cube(dtype):
    numbers = np.arange(256, dtype=np.uint8).view(dtype).reshape(-1, 1)
    with catgen.compile(
        catgen.Spec(name="k", a=plain(dtype), b=plain(E4), outputs={"d": {"dtype": "float32"}})
    ) as kernel:
        np.testing.assert_array_equal(kernel(a=numbers, b=np.ones((1, 1), E4))["d"], numbers.astype(np.float32))


def test_a_split_k_sums_its_blocks_in_two_launches_without_batch_mode(tmp_path):
    operands = {"a": blocks(E4, [1, 128]), "b": blocks(E4, [128, 128])}
    spec = catgen.Spec(name="k", **operands, outputs={"d": {"dtype": "float32"}}, kernel=SPLIT)
    header = catgen.generate(spec, tmp_path / "k") / "k.hpp"
    header.write_text("#define CATGEN_HAS_BATCH_MODE 0\n" + header.read_text())
    assert catgen.verify(header.parent, shapes=[(139, 150, 419)]).ok
    assert len(catgen.profile(header.parent, (139, 150, 419)).launches) == 2
    assert_workspace_is_the_plans(spec, tmp_path / "again")


@pytest.mark.parametrize(("layout", "expected"), [(ROWS, [0, 1, 2, 3, 4, 5]), (COLUMNS, [0, 3, 1, 4, 2, 5])])
def test_scales_by_blocks_lie_as_their_operand_does(layout, expected):
    spec = catgen.Spec(name="k", a=plain(E4), b=blocks(E4, [128, 128], layout), outputs={"d": {"dtype": "float32"}})
    packed = catgen.pack(spec, "b_scale", np.arange(6, dtype=np.float32).reshape(2, 3))
    assert packed.view(np.float32).tolist() == expected


@pytest.mark.parametrize(
    ("a", "b", "more", "message"),
    [
        (plain(E4), plain(E4), {"arch": "atlas_a2"}, 'cannot multiply float8_e4m3fn. Use arch = "ascend950"'),
        (mx(F4), mx(F4), {"arch": "atlas_a2"}, "cannot multiply float4_e2m1fn"),
        (mx(E4), mx(E4), {"mmad": {"l1_tile": [128, 128, 96]}}, r"The nearest is \[128, 128, 64\]"),
        (blocks(E4, [1, 128]), plain(E4), {"epilogue": {"workspace": "gm"}}, "sum each tile in UB; remove it"),
        (blocks(E4, [1, 128]), plain(E4), {"mmad": {"l1_tile": [256, 256, 128]}}, r"UB workspace.*\[128, 128, 128\]"),
        (mx(E4), mx(E4), {"kernel": {"kind": "matmul_api"}}, "matmul_api"),
        (plain(E4), plain(E4), {"kernel": {"kind": "matmul_api"}}, 'does not take FP8; "basic" does'),
    ],
)
def test_refusals_name_what_works(tmp_path, a, b, more, message):
    with pytest.raises(SpecError, match=message):
        catgen.generate(catgen.Spec(name="k", a=a, b=b, outputs={"d": {"dtype": "float32"}}, **more), tmp_path / "k")


def test_an_expert_with_an_mx_output_verifies_when_its_groups_stop_short():
    outputs = {"h": {"dtype": E4, "scale": "mx", "expr": "left(acc) * right(acc)"}}
    spec = catgen.Spec(name="k", a=mx(E4), b=mx(F4, "zN"), outputs=outputs, kernel=GROUPED, mmad=SMALL)
    report = catgen.verify(spec)
    assert report.ok, "\n".join(map(str, report.findings))
