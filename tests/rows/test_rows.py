"""Kernels with no matmul, against NumPy."""

import math

import numpy as np
import pytest
from epilogue_helpers import assert_verifies
from kernel_specs import ROOT, assert_workspace_is_the_plans

import catgen

CHIPS = pytest.mark.parametrize("arch", ["ascend950", "atlas_a2"])
EXAMPLES = [
    "rms_norm",
    "layer_norm",
    "softmax",
    "swiglu",
    "dynamic_quant",
    "add_rms_norm_quant",
    "dequant_swiglu_quant",
    "rope",
]
SOFTMAX = "exp(x - row_max(x)) / row_sum(exp(x - row_max(x)))"
RANDOM = np.random.default_rng(0)


def rows_spec(outputs, inputs=None, **fields):
    """An output is a float32 expression, or a type and an expression."""
    pairs = {name: text if isinstance(text, tuple) else ("float32", text) for name, text in outputs.items()}
    outputs = {name: {"dtype": dtype, "expr": text} for name, (dtype, text) in pairs.items()}
    return catgen.Spec(name="rows", inputs={"x": {"dtype": "float32"}} | (inputs or {}), outputs=outputs, **fields)


def example(name, arch):
    return catgen.load(ROOT / "examples" / f"{name}.toml").model_copy(update={"arch": arch})


def softmax(x):
    with np.errstate(invalid="ignore"):
        e = np.exp(x.astype(float) - x.max(1, keepdims=True))
    return e / e.sum(1, keepdims=True)


@pytest.mark.parametrize(("name", "arch"), [*zip(EXAMPLES, ["ascend950", "atlas_a2"] * 4, strict=True)])
def test_an_example_verifies(name, arch):
    assert_verifies(example(name, arch), None)


@CHIPS
@pytest.mark.parametrize("n", [1024, 8192])
def test_a_row_that_fits_is_read_once(arch, n):
    spec = example("add_rms_norm_quant", arch).model_copy(update={"kernel": {"cores": 2}})
    sizes = spec.signature.sizes((64, n))
    arrays = {t.name: RANDOM.random(t.array_shape(sizes)).astype(t.dtype.numpy) for t in spec.signature.given}
    with catgen.compile(spec) as kernel:
        counters = kernel.run(arrays).counters
    held = sum(item.tensor.dtype.bytes(math.prod(item.tensor.array_shape(sizes))) for item in spec.signature.arguments)
    assert held * 0.999 <= counters["gm_read_bytes"] + counters["gm_write_bytes"] <= held * 1.05


@CHIPS
def test_a_long_softmax_is_read_twice_or_shared_and_read_once(arch):
    x = RANDOM.normal(0, 3, (3, 150_001)).astype(np.float32)
    x[0] = np.linspace(-50, 50, x.shape[1])  # its maximum rises with every chunk
    x[1, :100_000] = -np.inf
    for cores, reads in ((1, 2), (None, 1)):
        spec = rows_spec(
            {"y": SOFTMAX, "top": "row_max(x) + 0 * row_sum(exp(x - row_max(x)))"}, arch=arch, kernel={"cores": cores}
        )
        with catgen.compile(spec) as kernel:
            first, second = kernel.run({"x": x}), kernel.run({"x": x})
        assert not first.findings
        np.testing.assert_allclose(first.outputs["y"], softmax(x), rtol=2e-5, atol=1e-37)
        np.testing.assert_array_equal(first.outputs["top"], x.max(1))
        np.testing.assert_array_equal(first.outputs["y"], second.outputs["y"])
        assert first.counters["gm_read_bytes"] == pytest.approx(reads * x.nbytes, rel=0.01)


@CHIPS
def test_shared_rows_take_a_launch_for_each_level_without_batch_mode(arch, tmp_path):
    project = catgen.generate(example("layer_norm", arch), tmp_path / "p")
    header = project / "layer_norm.hpp"
    header.write_text("#define CATGEN_HAS_BATCH_MODE 0\n" + header.read_text())
    assert_verifies(project, [(3, 70_001)])
    assert len(catgen.profile(project, (3, 70_001)).launches) == 3


@CHIPS
def test_masks_constant_rows_and_edges_behave_as_in_numpy(arch):
    outputs = {"y": SOFTMAX, "at": ("int32", "row_argmax(x)"), "low": "row_min(x)", "total": "col_sum(maximum(x, 0))"}
    x = np.array([[2, 2, 2, 2], [-np.inf, 1, -np.inf, 1], [-np.inf] * 4, [1e30, -1e30, 0, 1e30]], np.float32)
    with catgen.compile(rows_spec(outputs, arch=arch)) as kernel:
        for part in (x, x[:, :1], x[:0]):
            out = kernel(x=part)
            np.testing.assert_allclose(out["y"], softmax(part), rtol=1e-6, strict=False)
            np.testing.assert_array_equal(out["at"], part.argmax(1))
            np.testing.assert_array_equal(out["low"], part.min(1))
            np.testing.assert_allclose(out["total"], np.maximum(part, 0).sum(0))
        assert kernel(x=np.array([[1, np.nan, 5, np.nan]], np.float32))["at"] == [1]


@CHIPS
def test_integers_stay_exact_through_moves_and_maxima(arch):
    texts = {
        "d": "left(p) - odd(p)",
        "r": "rotate_pairs(p) + col_index()",
        "top": "row_max(p)",
        "low": "row_min(p)",
        "at": "row_argmax(p)",
    }
    p = (2**30 + RANDOM.integers(-9, 9, (50, 78))).astype(np.int32)
    p[0], p[1, 5], p[2, 7] = -(2**31), 2**31 - 1, -(2**31)
    spec = rows_spec({name: ("int32", text) for name, text in texts.items()}, {"p": {"dtype": "int32"}}, arch=arch)
    with catgen.compile(spec) as kernel:
        out = kernel(x=np.zeros(p.shape, np.float32), p=p)
    rotated = np.stack([-p[:, 1::2], p[:, ::2]], -1).reshape(p.shape) + np.arange(78, dtype=np.int32)
    wanted = {"d": p[:, :39] - p[:, 1::2], "r": rotated, "top": p.max(1), "low": p.min(1), "at": p.argmax(1)}
    for name in wanted:
        np.testing.assert_array_equal(out[name], wanted[name], name)


@CHIPS
def test_extremes_of_integers_that_leave_int32_wrap_when_stored_and_are_exact_when_compared(arch):
    texts = {
        "top": "row_max(p * q)",
        "above": "p - row_min(p * q)",
        "at": "row_argmax(p * q)",
        "is_least": "where(p * q == row_min(p * q), 1, 0)",
        "range": "cast(row_max(p * q) - row_min(p * q), 'int32')",
    }
    p = (RANDOM.integers(-(2**31) + 9, 2**31 - 9, (60, 1)) + RANDOM.integers(-9, 9, (60, 70))).astype(np.int32)
    q = np.broadcast_to(RANDOM.integers(-(2**18), 2**18, (60, 1), np.int32), p.shape).copy()
    p[:20] = RANDOM.integers(-(2**31), 2**31, (20, 70))
    p[0, 3], q[0] = -(2**31), 1
    p[1], q[1], p[1, 0], q[1, 0] = 16777221, 39, -23330813, 64  # a range of 2**31 + 3, which float32 finds too small
    inputs = {"p": {"dtype": "int32"}, "q": {"dtype": "int32"}}
    spec = rows_spec({name: ("int32", text) for name, text in texts.items()}, inputs, arch=arch)
    with catgen.compile(spec) as kernel:
        out = kernel(x=np.zeros(p.shape, np.float32), p=p, q=q)
    true = p.astype(np.int64) * q
    wanted = {
        "top": (p * q).max(1),
        "above": p - (p * q).min(1, keepdims=True),
        "at": true.argmax(1),
        "is_least": true == true.min(1, keepdims=True),
        "range": np.minimum(np.ptp(true, 1), 2**31 - 1),
    }
    for name in wanted:
        np.testing.assert_array_equal(out[name], wanted[name], name)
    assert_verifies(spec, [(5, 70)])


@CHIPS
def test_rope_reads_its_tables_as_they_are(arch):
    table = {"dtype": "float32", "period": 10, "hold": 2, "wraps": True}
    spec = rows_spec({"y": "x * c + rotate_pairs(x) * s"}, {"c": table, "s": table}, arch=arch, kernel={"cores": 1})
    with catgen.compile(spec) as kernel:
        for sequences, length, positions in [(50, 7, 7), (1, 5, 9), (3, 1, 1)]:
            x, angle = RANDOM.random((sequences, length, 3, 20), np.float32), RANDOM.random((positions, 10), np.float32)
            y = kernel(x=x.reshape(-1, 60), c=np.cos(angle), s=np.sin(angle))["y"]
            turned = x.view(np.complex64) * np.exp(1j * angle[:length, None])
            np.testing.assert_allclose(y.reshape(x.shape), turned.view(np.float32), atol=1e-6)
        with pytest.raises(catgen.InputError, match=r"s has shape \(2, 10\).*must be \(1, 10\)"):
            kernel(x=x.reshape(-1, 60), c=angle, s=np.zeros((2, 10), np.float32))


def test_a_batched_matmul_takes_inputs_that_wrap():
    table = {"dtype": "float16", "wraps": True}
    spec = rows_spec(
        {"d": "acc * x + own"},
        {"x": table | {"period": 4, "hold": 3}, "own": table | {"per_batch": True}},
        **{name: {"dtype": "float16"} for name in "ab"},
        kernel={"kind": "batched"},
        library=True,
    )
    assert_verifies(spec, [(41, 24, 16)])


def test_short_rows_go_many_at_a_time():
    profile = catgen.profile(example("rms_norm", "ascend950"), (100_000, 4))
    assert len(profile.longest.timeline.workload.launch.records) < 100_000 / 20


@pytest.mark.parametrize("name", ["add_rms_norm_quant", "dequant_swiglu_quant"])
def test_very_short_rows_are_packed(name):
    usual = example(name, "ascend950")
    packed = usual.model_copy(update={"shape": (100_000, 6)})
    assert_verifies(packed, [(3, 2), (9001, 6), (700, 14), (70, 18)])
    assert 3 * catgen.profile(packed).longest.pipes["aiv_vec"].time_us < (
        catgen.profile(usual, packed.shape).longest.pipes["aiv_vec"].time_us
    )


@CHIPS
@pytest.mark.parametrize("matmul", [False, True])
def test_with_batch_invariant_a_rows_bits_depend_on_nothing_else(arch, matmul):
    operands = {name: {"dtype": "float16"} for name in "ab" if matmul}
    outputs = {"total": "row_mean(acc * x)"} if matmul else {"y": SOFTMAX, "total": "row_sum(x)"}
    keys = {"arch": arch, "batch_invariant": True, **operands}
    other = {"shape": (9, 7, 16)[: 2 + matmul], "epilogue": {"compute_length": 1024}, "kernel": {"cores": 3}}
    with catgen.compile(rows_spec(outputs, **keys)) as one, catgen.compile(rows_spec(outputs, **keys, **other)) as two:
        for m, n in [(200, 7), (200, 3001), (40, 70_001)]:
            arrays = {"x": RANDOM.normal(0, 3, (m, n)).astype(np.float32)}
            arrays |= {"a": RANDOM.integers(-9, 9, (m, 16)).astype(np.float16)} if matmul else {}
            b = {"b": RANDOM.integers(-9, 9, (16, n)).astype(np.float16)} if matmul else {}
            whole = one(**arrays, **b)
            for kernel, rows in [(one, slice(5, 6)), (two, slice(3, 24))]:
                for name, part in kernel(**{key: x[rows] for key, x in arrays.items()}, **b).items():
                    assert part.tobytes() == whole[name][rows].tobytes(), (name, m, n)


def test_users_names_win_over_built_in_ones():
    inputs = {
        "inf": {"dtype": "float32", "shape": "m"},
        "left": {"dtype": "float32", "shape": "n/2"},
        "a": {"dtype": "float32"},
    }
    x = RANDOM.random((3, 4), np.float32)
    with catgen.compile(rows_spec({"acc": "left(x + a) * left + inf"}, inputs)) as kernel:
        out = kernel(x=x, a=x, inf=x[:, 0], left=x[0, :2])
    np.testing.assert_allclose(out["acc"], 2 * x[:, :2] * x[0, :2] + x[:, :1], rtol=1e-6)


def test_a_python_function_says_the_same():
    def formula(x, up):
        y = catgen.silu(catgen.left(catgen.rotate_half(x, 4))) * up
        return catgen.where((catgen.col_index() < 3) & ~(y > 1), y / catgen.row_max(y), -math.inf)

    inputs = {"x": {"dtype": "float32"}, "up": {"dtype": "float32", "shape": "mn/2"}}
    spec = catgen.Spec(name="f", inputs=inputs, outputs={"d": {"dtype": "float32"}}, epilogue=formula)
    assert spec.outputs["d"].expr == "where((col_index() < 3) & ~(t1 > 1), t1 / row_max(t1), -inf)"
    assert "d: float32, M x N/2" in catgen.explain(spec)


@pytest.mark.parametrize(
    ("text", "fields", "message"),
    [
        ("swiglu(x)", {}, r"silu\(left\(x\)\) \* right\(x\)"),
        ("cumsum(x)", {}, "cannot do that"),
        ("row_var(x)", {}, r"row_mean\(\(x - row_mean\(x\)\) \*\* 2\)"),
        ("row_argmin(x)", {}, r"row_argmax\(-x\)"),
        ("col_min(x)", {}, r"col_max\(-x\)"),
        ("row_sum(x, axis=-1)", {}, "takes no axis"),
        ("x[:, ::2]", {}, r"even\(x\)"),
        ("x * col_index", {}, r"as col_index\(\)"),
        ("left(x) + x", {}, "N columns wide, and another N/2"),
        ("left(row_max(x))", {}, "same in every column"),
        ("rotate_half(x, 7)", {}, "even number"),
        ("row_argmax(x) + 1", {}, "outermost"),
        ("row_argmax(x)", {}, "gives int32"),
        ("where(x > 0 & x < 1, 1, 0)", {}, "each in brackets"),
        ("acc + x", {}, "no a and b"),
        ("x", {"shape": "1x2x3"}, "MxN, and not 1x2x3"),
        ("x", {"a": {"dtype": "float16"}}, "b: this is required"),
        ("x", {"mmad": {"hf32": True}}, "mmad.hf32: .* no a and b"),
        ("x", {"kernel": {"kind": "batched"}}, "kernel.kind: .* no a and b"),
        ("x", {"inputs": {"x": {"dtype": "float32", "shape": "n"}}}, '"mn" input'),
        ("x", {"inputs": {"s": {"dtype": "float32", "shape": "m", "period": 4}}}, "s.period"),
        ("x", {"inputs": {"s": {"dtype": "float32", "hold": 2}}}, "s.hold: it needs a period"),
        ("x", {"inputs": {"s": {"dtype": "float32", "shape": "n", "wraps": True}}}, "s.wraps"),
        ("x", {"inputs": {"x": {"dtype": "float32", "wraps": True}}}, "does not repeat"),
        ("x", {"inputs": {"s": {"dtype": "float32", "on_device": True}}}, "s.on_device"),
    ],
)
def test_what_cannot_be_done_says_so(text, fields, message):
    with pytest.raises(catgen.SpecError, match=message):
        catgen.explain(rows_spec({"d": text}, **fields))


def test_shapes_that_do_not_agree_are_refused_by_name():
    with catgen.compile(
        rows_spec({"d": "col_index() + left(x * c)"}, {"c": {"dtype": "float32", "period": 3}})
    ) as kernel:
        for x, c, message in [
            ((2, 7), (2, 3), "n is 7, and must be a multiple of 2: left"),
            ((2, 8), (2, 3), "multiple of 3: c has a period of 3"),
            ((2, 6), (2, 6), r"c has shape \(2, 6\); for 2x6 it must be \(2, 3\)"),
            ((6,), (2, 3), r"x has shape \(6,\); it must be \(M, N\)"),
        ]:
            with pytest.raises(catgen.InputError, match=message):
                kernel(x=np.zeros(x, np.float32), c=np.zeros(c, np.float32))


def test_the_workspace_is_the_plans(tmp_path):
    assert_workspace_is_the_plans(rows_spec({"d": SOFTMAX, "c": "col_max(left(x))"}), tmp_path)


def test_tuning_gives_a_verified_spec_that_is_no_slower():
    tuned = catgen.tune(example("swiglu", "atlas_a2"), ["96x4096"], candidates=2, jobs=1)
    assert len(*tuned.rankings.values()) == 3 and tuned.gain >= 1 and tuned.report.ok


def test_the_operator_library_verifies():
    report = assert_verifies(example("rope", "ascend950").model_copy(update={"library": True}), [(5, 256)])
    assert report.cases[-1].label == "operator library"


def test_int8_that_is_only_spread_can_be_stored_as_float16():
    inputs = {
        "p": {"dtype": "int8", "period": 6},
        "c": {"dtype": "int8", "shape": "n"},
        "r": {"dtype": "int8", "shape": "m"},
    }
    arrays = {
        name: RANDOM.integers(-128, 128, shape, np.int8) for name, shape in {"p": (5, 6), "c": 18, "r": 5}.items()
    }
    with catgen.compile(rows_spec({f"{name}_out": ("float16", name) for name in inputs}, inputs)) as kernel:
        got = kernel(x=np.zeros((5, 18), np.float32), **arrays)
    for name, expected in {"p": np.tile(arrays["p"], 3), "c": arrays["c"], "r": arrays["r"][:, None]}.items():
        np.testing.assert_array_equal(got[f"{name}_out"], np.broadcast_to(expected, (5, 18)))
