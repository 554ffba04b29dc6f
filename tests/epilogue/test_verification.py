"""The comparison can fail, and says where."""

import json
import re

import numpy as np
import pytest
from epilogue_helpers import make_spec

import catgen
from catgen.reference import expected_outputs
from catgen.verification.cases import Case, make_arrays
from catgen.verification.compare import compare

BIAS = {"bias": "float32 n"}


def compared(wanted, computed, shape=(257, 300, 1024), change=lambda result: None):
    """Holds one spec's exact result, in its output's type, against another's reference."""
    arrays = make_arrays(wanted, Case("", shape))
    (output,) = wanted.graph.outputs
    actual = expected_outputs(computed.graph, arrays)["d"].value.astype(output.dtype.numpy)
    change(actual)
    return compare(output, actual, expected_outputs(wanted.graph, arrays)["d"], (128, 256))


def test_the_reference_is_the_formula():
    spec = make_spec({"d": "float32: silu(acc + bias) * 2", "s": "float32: col_sum(acc)"}, BIAS)
    arrays = make_arrays(spec, Case("", (500, 70, 30)))
    acc = arrays["a"].astype(float) @ arrays["b"].astype(float)
    expected = expected_outputs(spec.graph, arrays)
    np.testing.assert_allclose(expected["d"].value, 2 * (h := acc + arrays["bias"]) / (1 + np.exp(-h)))
    np.testing.assert_allclose(expected["s"].value, acc.sum(0))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int8"])
@pytest.mark.parametrize("k", [1, 4096])
def test_inputs_bring_the_epilogue_to_where_it_bends(dtype, k):
    spec = make_spec("(acc * token) * channel", {"token": "float32 m", "channel": "float32 n"}, dtype=dtype)
    assert 1 < expected_outputs(spec.graph, make_arrays(spec, Case("", (99, 99, k))))["d"].value.std() < 2.5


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
    arrays = make_arrays(spec, Case("", (200, 200, 300)))
    a, b = (arrays[name].astype(np.float16).astype(float) for name in "ab")  # as many significant bits as HF32
    for hf32 in (False, True):
        expected = expected_outputs(spec.graph, arrays, hf32)["d"]
        assert bool(compare(spec.graph.outputs[0], a @ b, expected, (256, 256)).mismatch) != hf32


def test_an_expression_that_can_hardly_be_compared_is_a_warning():
    report = catgen.verify(make_spec("log(acc - 5)"), [(40, 40, 40)])
    assert report.ok and "could be compared" in report.findings[0].message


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
    assert [case["ok"] for case in report["kernels"][0]["cases"]] == [False] * 3  # the host sample sees it too
