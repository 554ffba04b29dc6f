"""Values at the edges of their types, and input at the edge of sense."""

import numpy as np
import pytest
from kernel_specs import make_spec

import catgen

ZEROS = {"a": np.zeros((1, 1), np.int8), "b": np.zeros((1, 1), np.int8)}


@pytest.mark.parametrize("fused", [False, True])
def test_a_clamp_to_the_range_of_int32_stays_exact(fused):
    fields = {"inputs": {"x": {"dtype": "int32"}}, "epilogue": {"vf_fusion": fused}}
    with catgen.compile(make_spec("clamp(acc + x, -2147483648, 2147483647)", "int8", "int32", **fields)) as kernel:
        assert kernel(**ZEROS, x=np.full((1, 1), 2**24 + 1, np.int32))["d"] == 2**24 + 1


def test_a_scalar_maximum_keeps_a_nan_as_the_vector_form_does():
    inputs = {"s": {"dtype": "float32", "shape": "scalar"}}
    with catgen.compile(make_spec("acc + maximum(s, log(s))", "int8", inputs=inputs)) as kernel:
        assert np.isnan(kernel(**ZEROS, s=-2)["d"])
        with pytest.raises(catgen.InputError, match="too large"):
            kernel(**ZEROS, s=10**400)


def test_a_spec_that_exits_verifies_nothing(cli, tmp_path):
    (tmp_path / "spec.py").write_text("raise SystemExit(0)")
    status, output = cli("verify", tmp_path / "spec.py")
    assert status == 2
    assert "SystemExit" in output


def test_a_path_that_is_too_long_is_bad_input(cli):
    assert cli("explain", "x" * 300 + ".toml")[0] == 2


def test_cmakes_own_targets_cannot_be_names():
    with pytest.raises(catgen.SpecError, match="CMake keeps"):
        make_spec(name="all")
