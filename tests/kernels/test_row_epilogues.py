"""Halves, rotations and row reductions after a matmul, against plain NumPy."""

import itertools
import re

import numpy as np
import pytest
from kernel_specs import OLD_CANN, ROOT, assert_exact, broadcast, make_spec, whole_numbers
from row_programs import NUMPY

import catgen
from catgen.hardware.chips import choose_chip
from catgen.kernels import make_plan, plan_for

ARCHS = ["ascend950", "atlas_a2"]
SMALL_TILES = {"l1_tile": (32, 128, 32)}
GATED = "left(acc) * right(acc)"


def in_numpy(expr):
    return lambda **values: eval(expr, NUMPY | values)


@pytest.mark.parametrize("layout", ["row_major", "column_major", "zN"])
@pytest.mark.parametrize(("arch", "dtype"), [("ascend950", "int8"), ("atlas_a2", "float16")])
def test_partner_columns_meet_in_one_tile(arch, dtype, layout):
    spec = make_spec(GATED, dtype, arch=arch, b={"dtype": dtype, "layout": layout}, mmad=SMALL_TILES)
    with catgen.compile(spec) as kernel:
        assert kernel.plan.loop.route.windows == ((0, 2), (1, 2))
        assert not kernel.plan.loop.route.back
        for n in (2, 256, 2 * 147):
            assert_exact(kernel, whole_numbers(spec, 37, n, 45), in_numpy(GATED), padded=True)


def test_the_product_never_goes_to_gm_whole():
    m, n, k = 300, 2048, 32
    spec = make_spec(GATED, out="bfloat16", kernel={"cores": 2})
    arrays = whole_numbers(spec, m, n, k)
    with catgen.compile(spec) as kernel:
        counters = assert_exact(kernel, arrays, in_numpy(GATED)).counters
    assert counters["gm_write_bytes"] == m * n // 2 * 2
    assert counters["mmad_flops"] == 2 * m * n * k

    # On A2 each tile passes through a ring, which does not grow with the shape.
    spec = make_spec(GATED, out="bfloat16", arch="atlas_a2", kernel={"cores": 2})
    with catgen.compile(spec) as kernel:
        assert assert_exact(kernel, arrays, in_numpy(GATED)).counters["mmad_flops"] == 2 * m * n * k
        assert kernel.plan.workspace_bytes({"m": 4096, "n": 28672, "k": k}) == 2 * 2 * 128 * 256 * 4


def test_only_the_gated_half_waits_for_a_row_reduction():
    m, n, expr = 300, 1024, f"{GATED} - row_max(abs({GATED}))"
    spec = make_spec(expr, out="bfloat16")
    with catgen.compile(spec) as kernel:
        counters = assert_exact(kernel, whole_numbers(spec, m, n, 32), in_numpy(expr)).counters
    assert counters["gm_write_bytes"] == m * n // 2 * (4 + 2)


@pytest.mark.parametrize(
    ("expr", "kept"),
    [
        ("acc - row_max(acc * 2) - row_sum(abs(acc))", ["float32 n"]),
        ("row_max(cast(acc * 3, 'float16')) + 1", ["float16 n"]),
        ("row_sum(even(left(acc))) * odd(right(acc))", ["float32 n/4", "float32 n/4"]),
        ("rotate_half(acc, 128) + rotate_pairs(acc)", []),
    ],
)
def test_the_fewest_bytes_pass_from_the_front_to_the_back(expr, kept):
    temporaries = make_plan(make_spec(expr.replace("'", '"'))).loop.route.cut.temporaries
    assert [f"{tensor.dtype} {tensor.columns}" for tensor in temporaries] == kept


@pytest.mark.parametrize("arch", ARCHS)
def test_a_run_that_fits_no_tile_goes_to_the_back(arch):
    expr = f"rotate_half({GATED}, 1200)"
    spec = make_spec(expr, arch=arch)
    with catgen.compile(spec) as kernel:
        assert [str(tensor.columns) for tensor in kernel.plan.loop.route.cut.temporaries] == ["n/2"]
        assert_exact(kernel, whole_numbers(spec, 5, 9600, 20), in_numpy(expr))


@pytest.mark.parametrize("expr", ["x - row_max(x)", "rotate_pairs(x)"])
def test_an_epilogue_need_not_read_the_product(expr):
    spec = make_spec(expr, inputs={"x": {"dtype": "float32"}})
    with catgen.compile(spec) as kernel:
        assert_exact(kernel, whole_numbers(spec, 5, 34, 20), in_numpy(expr))


@pytest.mark.parametrize("arch", ARCHS)
def test_the_back_follows_groups_that_stop_short(arch):
    inputs = {"gain": {"dtype": "float32", "shape": "n/2", "per_group": True}}
    outputs = {
        "d": {"dtype": "float32", "expr": f"({GATED} - row_max(acc)) * gain"},
        "r": {"dtype": "float32", "expr": "row_min(acc)"},
        "c": {"dtype": "float32", "expr": "col_sum(acc - row_max(acc))", "per_group": True},
    }
    spec = make_spec(arch=arch, inputs=inputs, outputs=outputs, kernel={"kind": "grouped", "cores": 4})
    with catgen.compile(spec) as kernel:
        for m, n, sizes in [(90, 70, [7, 0, 50]), (4, 40000, [1, 0, 2]), (9, 6, [0, 0, 0])]:
            arrays, end = whole_numbers(spec, m, n, 3, count=3) | {"group_sizes": sizes}, sum(sizes)
            values = broadcast(spec, arrays | {"a": arrays["a"][:end]})
            got, acc = kernel(**arrays), values["acc"]
            wanted = in_numpy(outputs["d"]["expr"])(**values)
            np.testing.assert_array_equal(got["d"], np.pad(wanted, ((0, m - end), (0, 0))))
            np.testing.assert_array_equal(got["r"], np.pad(acc.min(1), (0, m - end)))
            parts = np.split(acc - acc.max(1, keepdims=True), np.cumsum(sizes)[:-1])
            np.testing.assert_array_equal(got["c"], [part.sum(0) for part in parts])


@pytest.mark.parametrize("kind", ["basic", "stream_k"])
@pytest.mark.parametrize(("arch", "toolchain"), [("ascend950", ""), ("atlas_a2", OLD_CANN)])
def test_cores_wait_for_each_other_only_in_batch_mode(tmp_path, kind, arch, toolchain):
    expr = "acc - row_max(acc) + row_sum(maximum(acc - row_max(acc), -1))"
    spec = make_spec(expr, arch=arch, mmad=SMALL_TILES, kernel={"kind": kind, "cores": 5})
    catgen.generate(spec, tmp_path)
    for header in tmp_path.rglob("*.hpp"):
        text = re.sub(r"(__schedmode__\(1\)[^{]*\{)", r"\1 inBatchMode = true;", header.read_text())
        text = re.sub(r"(AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES)", r"assert(inBatchMode); \1", text)
        header.write_text(f"{toolchain}\ninline bool inBatchMode;\n{text}" if header.name == "k.hpp" else text)
    with catgen.compile(tmp_path) as kernel:
        for shape in ((60, 60, 200), (3, 30001, 40)):
            assert_exact(kernel, whole_numbers(spec, *shape), in_numpy(expr))


def test_an_output_head_is_one_launch_whose_cores_share_the_rows():
    fields = catgen.load(ROOT / "examples/output_head.toml").model_dump(exclude_unset=True)
    spec, generator = catgen.Spec(**fields | {"arch": "atlas_a2"}), np.random.default_rng(0)
    a, b = (generator.normal(size=shape).astype("bfloat16") for shape in ((2, 16), (16, 150_001)))
    with catgen.compile(spec) as kernel:
        first, again = kernel.run({"a": a, "b": b}, trace=True), kernel(a=a, b=b)
    logits = a.astype(float) @ b.astype(float)
    assert not first.findings
    np.testing.assert_array_equal(first.outputs["word"], logits.argmax(1))
    np.testing.assert_allclose(first.outputs["lse"], np.log(np.exp(logits).sum(1)), 1e-6)
    assert again["lse"].tobytes() == first.outputs["lse"].tobytes()
    assert len({record.core for record in first.trace if record.name == "Exp"}) >= 32
    assert len(catgen.profile(spec, (2, 150_001, 16)).launches) == 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kernel": {"kind": "matmul_api"}}, "kernel.kind"),
        ({"epilogue": {"visitor": "tree"}}, "epilogue.visitor"),
        ({"epilogue": {"vf_fusion": False}}, "epilogue.vf_fusion"),
    ],
)
def test_what_cannot_go_with_halves_is_refused_by_name(fields, message):
    with pytest.raises(catgen.SpecError, match=message):
        make_plan(make_spec(GATED, **fields))


def test_explain_names_the_windows_and_what_is_kept():
    text = catgen.explain(ROOT / "examples/moe_swiglu_quant.toml")
    assert "128 columns of part 1 of 2 | 128 columns of part 2 of 2" in text
    assert "from the front to the back: float32 [m, n/2]" in text


def test_the_tuner_keeps_tiles_whole_in_runs():
    spec = make_spec("rotate_half(left(acc), 48) * right(acc)", arch="atlas_a2")
    plan = make_plan(spec)
    ranked = plan.search([plan.signature.sizes((64, 1920, 256))], choose_chip(plan.arch)).ranked()
    plans = [plan_for(spec.program, schedule) for schedule in itertools.islice(ranked, 20)]
    assert len({each.l1_tile.n for each in plans}) > 1
    assert all(each.l1_tile.n % 96 == 0 and not each.loop.route.back for each in plans)
