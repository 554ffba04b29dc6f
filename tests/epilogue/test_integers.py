"""What is made of integers is exact, against Python's own."""

import numpy as np
import pytest
from epilogue_helpers import SMALL_TILES, assert_verifies, make_spec

import catgen

BACK_ENDS = pytest.mark.parametrize(
    "options",
    [{"arch": arch, "epilogue": {"vf_fusion": fused}} for arch in ("ascend950", "atlas_a2") for fused in (False, True)],
    ids=["stock", "fused", "stock-a2", "fused-a2"],
)
EDGES = np.array([-(2**31), -20000001, -20000000, -46341, -1, 0, 1, 127, 2**24 + 1, 20000000, 20000001, 2**31 - 1])
LANGUAGE = {"where": np.where, "maximum": np.maximum, "minimum": np.minimum, "relu": lambda x: np.maximum(x, 0)}


def run(outputs, options, dtype=np.int64):
    """The kernel's outputs, and the expressions in NumPy's `dtype`, for every pair of edges as p and q."""
    a, b = np.full((len(EDGES), 1201), 127, np.int8), np.full((1201, len(EDGES)), 127, np.int8)
    p, q = np.meshgrid(EDGES, EDGES)
    given = {"p": p, "q": q, "zp": np.arange(len(EDGES)) + 121, "cs": np.full(len(EDGES), 127 * 1201 - 1)}
    inputs = {"p": "int32", "q": "int32", "zp": "int8 m", "cs": "int32 n", "s": "int32 scalar"}
    given["zp"] = given["zp"].clip(max=127)
    arrays = {name: array.astype(inputs[name].split()[0]) for name, array in given.items()}
    with catgen.compile(make_spec(outputs, inputs, dtype="int8", **options)) as kernel:
        actual = kernel(a=a, b=b, s=20000001, **arrays)
    names = given | {"acc": a.astype(np.int64) @ b, "zp": given["zp"][:, None], "s": np.array([20000001])}
    names = LANGUAGE | {name: array.astype(dtype) for name, array in names.items()}
    return actual, {name: eval(text.partition(": ")[2], dict(names)) for name, text in outputs.items()}


@BACK_ENDS
def test_an_int32_output_is_numpys_int32(options):
    texts = ["acc - zp * cs", "acc + s", "p * q - s * s", "abs(p) - relu(q) ** 3", "where(p > 0, q, s) + 20000001"]
    actual, expected = run({f"d{i}": f"int32: {text}" for i, text in enumerate(texts)}, options, np.int32)
    for name in expected:
        np.testing.assert_array_equal(actual[name], expected[name], name)
    assert actual["d0"][-1, 0] == 127


@BACK_ENDS
def test_an_integer_is_compared_exactly_with_any_literal(options):
    conditions = ["p < 2147483648", "p > 16777216.5", "20000000.5 <= p", "p != 20000000.5", "p > -2147483649"]
    conditions += ["p + q >= 4294967294", "p * q == 400000020000000", "zp >= 127.000000001", "p < 1e15", "p <= -0.5"]
    outputs = {f"d{i}": f"float32: where({text}, 1, 0) + 0 * p" for i, text in enumerate(conditions)}
    actual, expected = run(outputs, options)
    for name in expected:
        np.testing.assert_array_equal(actual[name], expected[name], outputs[name])
    if options == {"arch": "ascend950", "epilogue": {"vf_fusion": True}}:  # the reference agrees
        assert_verifies(make_spec(outputs, {"p": "int32", "q": "int32", "zp": "int8 m"}, dtype="int8", **options))


@BACK_ENDS
def test_comparisons_of_integers_are_exact(options):
    conditions = [f"p {symbol} q" for symbol in ("<", "<=", ">", ">=", "==", "!=")]
    conditions += ["p == s", "p < 20000001", "p - q == 1", "p + 1 > q", "p * zp >= q * zp"]
    outputs = {f"d{i}": f"float32: where({text}, 1, 0)" for i, text in enumerate(conditions)}
    actual, expected = run(outputs, options)
    for name in expected:
        np.testing.assert_array_equal(actual[name], expected[name], outputs[name])


@BACK_ENDS
def test_an_int8_output_saturates_the_true_value(options):
    texts = ["acc - zp * cs", "p - q", "p * zp", "minimum(p * 65536, 100)", "abs(p) - s"]
    actual, expected = run({f"d{i}": f"int8: {text}" for i, text in enumerate(texts)}, options)
    for name in expected:
        np.testing.assert_array_equal(actual[name], expected[name].clip(-128, 127), name)


def test_a_cast_to_int32_saturates_exactly():
    p = np.array([[20000001, 715827882, 715827883, -715827883, -(2**31)]], np.int32)
    with catgen.compile(make_spec({"d": "int32: cast(p * 3, 'int32') + acc"}, {"p": "int32"}, dtype="int8")) as kernel:
        d = kernel(a=np.zeros((1, 1), np.int8), b=np.zeros((1, 5), np.int8), p=p)["d"]
    np.testing.assert_array_equal(d, (p.astype(np.int64) * 3).clip(-(2**31), 2**31 - 1))


def test_verify_holds_integers_to_exactness(tmp_path):
    spec = make_spec({"d": "int32: acc * 4099 + x"}, {"x": "int32"}, dtype="int8")
    assert_verifies(spec)
    header = catgen.generate(spec, tmp_path / "case") / "case.hpp"
    header.write_text(header.read_text().replace("Reg::Add(", "Reg::Adds(i0, i0, 1, mask); Reg::Add("))
    report = catgen.verify(header.parent, [(40, 40, 4096)])
    assert "1600 of 1600 elements are wrong" in report.findings[0].message


@pytest.mark.parametrize("arch", ["ascend950", "atlas_a2"])
def test_a_matrix_that_is_not_per_batch_is_shared(arch):
    inputs = {"x": {"dtype": "float32", "per_batch": False}, "y": "float32"}
    spec = make_spec("acc + x - y", inputs, kernel={"kind": "batched"}, mmad=SMALL_TILES, arch=arch)
    x, y = np.arange(35, dtype="f").reshape(5, 7), np.arange(105, dtype="f").reshape(3, 5, 7) * 2
    with catgen.compile(spec) as kernel:
        d = kernel(a=np.ones((3, 5, 2), np.float16), b=np.ones((3, 2, 7), np.float16), x=x, y=y)["d"]
    np.testing.assert_array_equal(d, 2 + x - y)
    assert_verifies(spec)
    assert "per_batch = false" in catgen.dump(spec)
