"""The comparison can fail, and says where."""

import json
import re
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from epilogue_helpers import make_spec

import catgen
from catgen.ir.case import Case
from catgen.oracle.bounds import Bounded
from catgen.oracle.compare import Comparison
from catgen.oracle.evaluate import expected_blocks
from catgen.oracle.inputs.usual import make_arrays

BIAS = {"bias": "float32 n"}


def expected_outputs(program, arrays):
    """Whole outputs. An element that no block covers stays NaN."""
    shapes = {
        output: output.array_shape({"m": len(arrays["a"]), "n": arrays["b"].shape[1]})
        for output in program.graph.outputs
    }
    whole = {output.name: Bounded(*np.full((2, *shape), np.nan)) for output, shape in shapes.items()}
    for output, index, block in expected_blocks(program, arrays):
        whole[output.name].value[index], whole[output.name].error[index] = block
    return whole


def compare(spec, arrays, actual):
    comparison = Comparison(spec.program.graph.unreduced.outputs[0], actual)
    for _, index, block in expected_blocks(spec.program, arrays):
        comparison.add(index, block)
    return SimpleNamespace(worst=comparison.worst, mismatch=comparison.mismatch((128, 256)))


def compared(wanted, computed, shape=(257, 300, 1024), change=lambda result: None):
    """Holds one spec's exact result, in its output's type, against another's reference."""
    arrays = make_arrays(wanted.program, Case("", shape))
    (output,) = wanted.program.graph.outputs
    actual = expected_outputs(computed.program, arrays)["d"].value.astype(output.dtype.numpy)
    change(actual)
    return compare(wanted, arrays, actual)


@pytest.mark.parametrize("shape", [(500, 70, 30), (1100, 1030, 1050), (1, 20000, 70), (20000, 1, 70)], ids=str)
def test_the_reference_is_the_formula_across_its_blocks(shape):
    outputs = {"d": "float32: silu(acc + bias) * x * t", "s": "float32: col_sum(acc)", "r": "float32: row_max(acc)"}
    spec = make_spec(outputs | {"p": "float32: acc"}, BIAS | {"x": "float16", "t": "float32 m"})
    arrays = make_arrays(spec.program, Case("", shape))
    a, b = arrays["a"].astype(float), arrays["b"].astype(float)
    acc, expected = a @ b, expected_outputs(spec.program, arrays)
    silu = (h := acc + arrays["bias"]) / (1 + np.exp(-h))
    for name, wanted in {"d": silu * arrays["x"] * arrays["t"][:, None], "s": acc.sum(0), "r": acc.max(1)}.items():
        np.testing.assert_allclose(expected[name].value, wanted, atol=1e-10)
    norms = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=0))
    np.testing.assert_allclose(expected["p"].error, 4 * 2.0**-24 * (norms + np.sqrt(shape[2]) * abs(acc)))


def test_the_worst_element_is_found_in_whichever_block_it_lies():
    def change(actual):
        actual[3, 5] += 1
        actual[1050, 1040] += 100
        actual[1099, 1099] += 1

    spec = make_spec({"d": "float32: acc"})
    mismatch = compared(spec, spec, (1100, 1100, 8), change).mismatch
    assert mismatch.startswith("3 of 1210000") and "d[1050, 1040]" in mismatch


@pytest.mark.parametrize("shape", [(3000, 3000, 8), (1, 3000, 3000)], ids=str)
def test_making_and_comparing_arrays_holds_none_of_them_in_float64(shape):
    spec = make_spec({"d": "float16: 0 * acc"})
    tracemalloc.start()
    try:
        assert not compare(spec, make_arrays(spec.program, Case("", shape)), np.zeros(shape[:2], np.float16)).mismatch
        assert tracemalloc.get_traced_memory()[1] < 3000 * 3000 * 8
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int8"])
@pytest.mark.parametrize("k", [1, 4096])
def test_inputs_bring_the_epilogue_to_where_it_bends(dtype, k):
    spec = make_spec("(acc * token) * channel", {"token": "float32 m", "channel": "float32 n"}, dtype=dtype)
    assert 1 < expected_outputs(spec.program, make_arrays(spec.program, Case("", (99, 99, k))))["d"].value.std() < 2.5


def test_the_right_result_passes_and_the_other_gelu_does_not():
    exact, approximate = (make_spec(f"{name}(acc + bias)", BIAS) for name in ("gelu_erf", "gelu_tanh"))
    assert not compared(exact, exact).mismatch
    assert compared(exact, approximate).worst > 10 and compared(approximate, exact).worst > 10


def test_a_dropped_bias_is_caught_even_in_bfloat16():
    result = compared(make_spec({"d": "bfloat16: acc + bias"}, BIAS), make_spec("acc"))
    assert "every row" in result.mismatch and "every tile" in result.mismatch


def test_one_wrong_tail_row_is_caught_and_located():
    spec = make_spec({"d": "float16: acc"})
    result = compared(spec, spec, change=lambda actual: np.copyto(actual[256], actual[255]))
    assert "row 256 (in the ragged tail)" in result.mismatch and "tile (2, 0), (2, 1)" in result.mismatch


@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_one_element_that_is_not_finite_is_caught(wrong):
    spec = make_spec({"d": "float16: acc"})
    result = compared(spec, spec, (9, 9, 9), lambda actual: actual.put(12, wrong))
    assert result.mismatch.startswith("1 of 81") and "d[1, 3]" in result.mismatch


def test_rounding_twice_is_caught():
    twice = make_spec("cast(acc, 'float16') + bias", BIAS)
    assert compared(make_spec({"d": "float16: acc + bias"}, BIAS), twice).mismatch


def test_hf32_is_allowed_only_when_it_was_asked_for():
    spec = make_spec("acc", dtype="float32")
    arrays = make_arrays(spec.program, Case("", (200, 200, 300)))
    a, b = (arrays[name].astype(np.float16).astype(float) for name in "ab")  # as many significant bits as HF32
    for hf32 in (False, True):
        assert bool(compare(make_spec("acc", dtype="float32", mmad={"hf32": hf32}), arrays, a @ b).mismatch) != hf32


def test_a_tie_must_round_to_even():
    spec = make_spec({"d": "int8: acc * 0.5"}, dtype="int8")
    arrays = {"a": np.int8([[1], [3], [5]]), "b": np.int8([[1]])}
    assert not compare(spec, arrays, np.int8([[0], [2], [2]])).mismatch
    assert compare(spec, arrays, np.int8([[1], [2], [3]])).mismatch.startswith("2 of 3")


@pytest.mark.parametrize("shape", [(0, 1, 1), (1, 2), (10**6, 10**6, 1)])
def test_a_bad_shape_is_refused(shape):
    with pytest.raises(catgen.InputError, match="shape"):
        catgen.verify(make_spec("acc"), [shape])


def test_an_edit_to_a_project_is_what_gets_verified(tmp_path, cli):
    catgen.generate(make_spec({"d": "float16: acc + x"}, {"x": "float16"}), tmp_path / "case")
    status, output = cli("verify", tmp_path / "case")
    assert status == 0 and re.search(r"more tiles than cores .* ok", output)

    header = tmp_path / "case" / "case.hpp"
    header.write_text(header.read_text().replace("Fusion::Add", "Fusion::Sub"))
    status, output = cli("verify", tmp_path / "case", "--shape", "64x64x64", "--json")
    report = json.loads(output)
    assert status == 1 and not report["ok"]
    assert {finding["kind"] for finding in report["findings"]} == {"mismatch"}
    assert [case["ok"] for case in report["kernels"][0]["cases"]] == [False] * 4  # the host sample sees it too
