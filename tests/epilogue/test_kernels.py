"""Generated epilogues, compiled and run."""

import os

import numpy as np
import pytest
from epilogue_helpers import SMALL_TILES, assert_verifies, crowded, make_spec, random_epilogue

import catgen
from catgen.emulator import In, Out, Program, Sources, catlass_headers
from catgen.hardware.arch import ASCEND950
from catgen.ir.ops import OPS
from catgen.kernels import make_plan

LOWERINGS = {
    "stock": {"epilogue": {"vf_fusion": False, "workspace": "gm"}},
    "fused": {"epilogue": {"vf_fusion": True, "workspace": "gm"}},
    "stock-ub": {"epilogue": {"vf_fusion": False, "workspace": "ub"}},
    "fused-ub": {"epilogue": {"vf_fusion": True, "workspace": "ub"}},
    "stock-a2": {"arch": "atlas_a2", "epilogue": {"vf_fusion": False}},
    "fused-a2": {"arch": "atlas_a2", "epilogue": {"vf_fusion": True}},
}


def lowerings(*names):
    return pytest.mark.parametrize("lowering", [LOWERINGS[name] for name in names], ids=names)


EACH_BACK_END = lowerings("stock", "fused", "stock-a2", "fused-a2")
SIMPLE_OPS = [
    "acc + x - (1 - acc) * -x",
    "acc / x + acc ** 3 + x ** -2",
    "abs(acc) + exp(acc) + log(x) + sqrt(x) + rsqrt(x)",
    "maximum(acc, x) + minimum(acc, x) + clamp(acc, -1, 0.5)",
    "relu(acc) + leaky_relu(acc, 0.1) + leaky_relu(acc, x)",
    "sigmoid(acc) + silu(acc) + cast(acc, 'float16')",
]
FUSED_OPS = [
    "round(acc * 3)",
    "floor(acc) + ceil(x)",
    "acc // x + acc % 0.3 + x % 2",
    "where(((acc > 0) | (x > 1)) & ~(acc > 2), acc, -inf)",
]
LONG_OPS = ["tanh(acc)", "erf(acc)", "gelu_tanh(acc)", "gelu_erf(acc)"]
REDUCTIONS = ["row_sum(acc)", "row_max(-x)", "col_sum(acc * x)", "col_max(-x)"]  # -x is below zeroed padding
COMPARISONS = [f"where(cast(acc, 'int8') {symbol} 1, acc, x)" for symbol in ("<", "<=", ">", ">=", "==", "!=")]


def test_the_lists_hold_every_function():
    text = " ".join([*SIMPLE_OPS, *FUSED_OPS, *LONG_OPS, *REDUCTIONS, *COMPARISONS])
    assert [
        op.name
        for op in OPS.values()
        if op.is_function and op.is_elementwise and op.arity and f"{op.name}(" not in text
    ] == []


@EACH_BACK_END
@pytest.mark.parametrize(
    "texts", [SIMPLE_OPS + REDUCTIONS, LONG_OPS + COMPARISONS, FUSED_OPS], ids=["simple", "long", "fused"]
)
def test_every_op(lowering, texts):
    outputs = {f"d{number}": f"float32: {text}" for number, text in enumerate(texts)}
    spec = make_spec(outputs, {"x": "float32"}, mmad=SMALL_TILES, **lowering)
    assert_verifies(spec)


@EACH_BACK_END
def test_every_type_in_every_shape(lowering):
    dtypes = ["float16", "bfloat16", "float32", "int8", "int32"]
    inputs = {f"{dtype}_{shape}": f"{dtype} {shape}" for dtype in dtypes for shape in ("mn", "n", "m", "scalar")}
    outputs = {dtype: f"{dtype}: acc * {dtype}_m + {dtype}_n - {dtype}_mn + {dtype}_scalar" for dtype in dtypes}
    outputs |= {"column": "float16: float16_m", "row": "bfloat16: bfloat16_n"}
    assert_verifies(make_spec(outputs, inputs, mmad=SMALL_TILES, **lowering))


def dag_cases():
    """Twelve by default. CATGEN_DAGS=500 runs that many DAGs in each of the six lowerings."""
    names = list(LOWERINGS)
    if count := int(os.environ.get("CATGEN_DAGS", 0)):
        return [(seed, name) for seed in range(count) for name in names]
    return [(seed, names[seed % len(names)]) for seed in range(12)]


@pytest.mark.parametrize(("seed", "lowering"), dag_cases())
def test_random_dag(seed, lowering):
    assert_verifies(make_spec(*random_epilogue(seed), mmad=SMALL_TILES, **LOWERINGS[lowering]))


@lowerings("stock", "fused-ub")
def test_reused_operands_awkward_names_and_several_outputs(lowering):
    names = ["c", "x1", "x_1", "m", "float", "args", "exp"]
    outputs = {
        "gates": "float32: relu(acc) * x1 + sigmoid(acc) * x_1",
        "square": "float32: c * c",
        "ratio": "float32: (exp(acc) - c) / (exp(acc) + c)",
        "scaled": "float16: alpha * acc + beta * m",
        "same": "float16: alpha * acc + beta * m",
        "n": "float32: float - exp(exp) * args",
        "copied": "float32: x1",
        "product": "float32: acc",
        "uniform": "float32: tanh(alpha) * beta",
    }
    inputs = dict.fromkeys(names, "float32") | {"alpha": "float32 scalar", "beta": "float32 scalar"}
    assert_verifies(make_spec(outputs, inputs, mmad=SMALL_TILES, **lowering), shapes=None)


def test_arrays_of_any_strides_and_scalars_that_change_between_calls():
    random = np.random.default_rng(0)
    a, b = random.integers(-3, 4, (33, 20)).astype(np.float16), random.integers(-3, 4, (20, 47)).astype(np.float16)
    wide = random.integers(-9, 9, (60, 60)).astype(np.float32)
    with catgen.compile(make_spec("alpha * acc + x", {"x": "float32", "alpha": "float32 scalar"})) as kernel:
        for alpha, x in [(0.5, wide[:33, :47]), (-2, wide[:47, :33].T)]:
            np.testing.assert_array_equal(kernel(a=a, b=b, x=x, alpha=alpha)["d"], alpha * (a @ b) + x)


@lowerings("fused", "stock", "fused-a2")
def test_a_chain_of_500_ops(lowering):
    text = "abs(" * 250 + "acc" + " - 0.01)" * 250
    assert_verifies(make_spec(text, **lowering))


def test_a_graph_that_is_split_between_vector_functions():
    outputs = {"e": "float16: acc * bias", "d": f"float32: ({crowded(70)}) * x + acc * bias"}
    spec = make_spec(outputs, {"x": "float16", "bias": "float16 n"})
    assert len(make_plan(spec).epilogue.lowering.fused.program.functions) > 1
    assert_verifies(spec)


@pytest.mark.parametrize("visitor", ["tree", "topological"])
@pytest.mark.parametrize("vf_fusion", [False, True])
def test_a_chosen_visitor_in_a_batched_kernel(visitor, vf_fusion):
    inputs = {"x": "float16", "scale": {"dtype": "float32", "shape": "m", "per_batch": True}, "bias": "float16 n"}
    outputs = {"d": "float16: h * h + x", "rows": "float32: row_sum(h)", "columns": "bfloat16: col_max(h)"}
    options = {"epilogue": {"visitor": visitor, "vf_fusion": vf_fusion}, "kernel": {"kind": "batched"}}
    assert_verifies(make_spec(outputs, inputs, {"h": "acc * scale + bias"}, mmad=SMALL_TILES, **options))


@EACH_BACK_END
def test_dequantisation_by_token_and_by_group(lowering):
    inputs = {"token": "float32 m", "channel": {"dtype": "bfloat16", "shape": "n", "per_group": True}}
    outputs = {
        "d": "float16: h",
        "peak": "float32: row_max(abs(h))",
        "total": "float32: col_sum(h)",
        "by_group": {"dtype": "float32", "expr": "col_max(h)", "per_group": True},
    }
    values = {"h": "acc * token * channel"}
    assert_verifies(
        make_spec(outputs, inputs, values, dtype="int8", mmad=SMALL_TILES, kernel={"kind": "grouped"}, **lowering)
    )


@EACH_BACK_END
def test_int32_stays_exact_beyond_float32s_whole_numbers(lowering):
    outputs = {"d": "int32: acc", "e": "int32: relu(acc - bias) + 1", "f": "float32: acc - bias"}
    a, b = np.full((3, 1201), 127, np.int8), np.full((1201, 40), 127, np.int8)
    bias = np.arange(-20, 20, dtype=np.int32) * 100_000_001 // 3
    with catgen.compile(make_spec(outputs, {"bias": "int32 n"}, dtype="int8", **lowering)) as kernel:
        out = kernel(a=a, b=b, bias=bias)
    acc = a.astype(np.int64) @ b
    np.testing.assert_array_equal(out["d"], acc)
    np.testing.assert_array_equal(out["e"], np.maximum(acc - bias, 0) + 1)
    np.testing.assert_array_equal(out["f"], acc.astype(np.float32) - bias.astype(np.float32))


@lowerings("stock", "fused", "fused-a2")
def test_a_store_rounds_once_to_even_and_int8_saturates(lowering):
    x = np.array([[0.5, 1.5, 2.5, -2.5, 2.5001, 100.50001, 127.5, 300, -1e30, 1 + 2**-11, 1 + 2**-11 + 2**-20]], "f")
    spec = make_spec({"q": "int8: x + acc", "h": "float16: x + acc"}, {"x": "float32"}, **lowering)
    with catgen.compile(spec) as kernel:
        out = kernel(a=np.zeros((1, 1), np.float16), b=np.zeros((1, x.size), np.float16), x=x)
    assert out["q"].tolist() == [[0, 2, 2, -2, 3, 101, 127, 127, -128, 1, 1]]
    assert out["h"][0, -2:].tolist() == [1, 1 + 2**-10]


def test_a_reduction_is_rounded_once_and_the_same_in_every_run():
    random = np.random.default_rng(1)
    a, b = random.random((700, 16)).astype(np.float16), random.random((16, 900)).astype(np.float16)
    outputs = {"rows": "float32: row_sum(acc)", "narrow": "bfloat16: row_sum(acc)", "columns": "float32: col_sum(acc)"}
    with catgen.compile(make_spec(outputs, mmad=SMALL_TILES)) as kernel:
        first, second = kernel(a=a, b=b), kernel(a=a, b=b)
    np.testing.assert_allclose(first["columns"], (a.astype(float) @ b).sum(0), rtol=1e-6)
    np.testing.assert_array_equal(first["narrow"], first["rows"].astype(first["narrow"].dtype))
    assert all(np.array_equal(first[name], second[name]) for name in outputs)


@lowerings("stock-ub", "fused", "fused-a2")
def test_rows_longer_than_a_pass(lowering):
    outputs = {"d": "float16: acc * scale + bias", "rows": "float32: row_max(acc)", "columns": "float32: col_sum(acc)"}
    options = lowering | {"epilogue": lowering["epilogue"] | {"compute_length": 64}}
    assert_verifies(make_spec(outputs, {"scale": "float16 m", "bias": "float16 n"}, **options), [(19, 300, 16)])


def test_fused_bias_and_gelu_moves_a_quarter_of_the_stock_ub_bytes():
    arrays = {"a": np.ones((256, 64), np.float16), "b": np.ones((64, 512), np.float16), "bias": np.ones(512, "f")}
    moved = {}
    for name in ("stock", "fused"):
        spec = make_spec({"d": "float16: gelu_tanh(acc + bias)"}, {"bias": "float32 n"}, **LOWERINGS[name])
        with catgen.compile(spec) as kernel:
            moved[name] = kernel.run(arrays).counters["ub_bytes"]
    assert 256 * 512 * 12 <= moved["fused"] <= moved["stock"] / 4


@pytest.mark.parametrize("fields", [{}, {"arch": "atlas_a2", "kernel": {"kind": "stream_k"}}], ids=["950", "a2"])
def test_a_deep_tree_compiles(fields):
    """It would take hours if a template of the C++ library were given the tree: see fresh_traits.h."""
    assert_verifies(make_spec("abs(" * 16 + "acc" + " - 0.1)" * 16, epilogue={"visitor": "tree"}, **fields))


def test_outputs_with_a_leading_dimension_share_one_array(tmp_path):
    catgen.generate(make_spec({"left": "float32: acc", "right": "float32: 2 * acc + 1"}), tmp_path)
    harness = """
    int catemu_entry(const catemu::Argument* arguments) {
        catgen_case::Arguments args{5, 13, 8, arguments[0].pointer, 0, arguments[1].pointer};
        args.out_left = arguments[2].pointer;
        args.out_right = args.out_left + 13 * sizeof(float);
        args.ld_left = args.ld_right = 26;
        void* workspace = nullptr;
        aclrtMalloc(&workspace, catgen_case::WorkspaceSize(args), ACL_MEM_MALLOC_HUGE_FIRST);
        catgen_case::Launch(args, static_cast<uint8_t*>(workspace), nullptr);
        return aclrtSynchronizeStream(nullptr);
    }"""
    a, b = np.arange(40, dtype=np.float16).reshape(5, 8), np.eye(8, 13, dtype=np.float16)
    with Program(Sources((tmp_path / "case.hpp",), ASCEND950, catlass_headers(None), text=harness)) as program:
        outcome = program.call([In("a", a), In("b", b), Out("both", (5, 26), np.dtype(np.float32))])
    assert not outcome.findings
    np.testing.assert_array_equal(outcome.outputs["both"], np.hstack([a @ b, 2 * (a @ b) + 1]))
