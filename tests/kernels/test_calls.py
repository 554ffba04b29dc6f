"""Calling a kernel from Python."""

import numpy as np
import pytest
from kernel_specs import assert_exact, make_spec, whole_numbers

import catgen

INPUTS = {"bias": {"dtype": "float32", "shape": "n", "per_group": True}, "alpha": {"dtype": "fp32", "shape": "scalar"}}
GROUPED = make_spec("alpha * acc + bias", inputs=INPUTS, kernel={"kind": "grouped"})


@pytest.fixture(scope="module")
def kernel():
    with catgen.compile(GROUPED) as compiled:
        yield compiled


def formula(acc, alpha, bias):
    return alpha * acc + bias


def test_a_call_takes_any_strides_and_returns_outputs_by_name(kernel):
    arrays = whole_numbers(GROUPED, 40, 30, 20, count=3)
    views = arrays | {"a": np.asfortranarray(arrays["a"]), "b": np.repeat(arrays["b"], 2, axis=2)[:, :, ::2]}
    views["group_sizes"] = arrays["group_sizes"].tolist()
    np.testing.assert_array_equal(kernel(**views)["d"], assert_exact(kernel, arrays, formula).outputs["d"])


@pytest.mark.parametrize("sizes", [[0, 0, 300], [300, 0, 0], [1] * 300, [256, 0, 44]], ids=range(4))
def test_groups_may_be_empty_or_many(kernel, sizes):
    arrays = whole_numbers(GROUPED, 300, 33, 17, count=len(sizes)) | {"group_sizes": np.array(sizes)}
    assert_exact(kernel, arrays, formula)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": np.zeros((8, 5), np.float16)}, r"b has shape \(2, 4, 6\); for 8x6x5 it must be \(2, 5, 6\)"),
        ({"a": np.zeros((8, 4))}, "a is float64, and the spec says float16"),
        ({"a": np.zeros((3, 0), np.float16)}, "empty dimension"),
        ({"b": np.zeros((4, 6), np.float16)}, r"it must be \(groups, K, N\)"),
        ({"bias": np.zeros(6, np.float32)}, r"bias has shape \(6,\)"),
        ({"b": np.zeros((2, 4, 0), np.float16)}, r"b has shape \(2, 4, 0\); .* empty dimension"),
        ({"b": np.zeros((0, 4, 6), np.float16), "group_sizes": []}, "empty dimension"),
        ({"a": np.zeros((8, 4), ">f2")}, "a is >f2"),
        ({"a": [[1], [1, 2]]}, "a is not an array"),
        ({"alpha": [1.0, 2.0]}, r"alpha has shape \(2,\)"),
        ({"alpha": 1j}, "alpha must be a number"),
        ({"alpha": 1e39}, "alpha is too large for float32"),
        ({"d": np.zeros((8, 6), np.float32)}, 'not "d"'),
        ({"group_sizes": [8]}, r"group_sizes has shape \(1,\)"),
        ({"group_sizes": np.array([2**63 + 8, 2**63], np.uint64)}, "add up to"),
        ({"bias": None}, "also needs bias"),
        ({"bais": 1}, 'Did you mean "bias"'),
        ({"alpha": "two"}, "alpha must be a number"),
        ({"group_sizes": [3, 6]}, "add up to 9, and a has 8 rows"),
        ({"group_sizes": [9, -1]}, "none below 0"),
        ({"group_sizes": [4.0, 4.0]}, "whole numbers"),
    ],
)
def test_wrong_arrays_are_refused_by_name(kernel, change, message):
    arrays = whole_numbers(GROUPED, 8, 6, 4, count=2) | change
    with pytest.raises(catgen.InputError, match=message):
        kernel(**{name: array for name, array in arrays.items() if array is not None})


def test_a_project_is_built_as_it_stands_and_a_finding_is_raised(tmp_path):
    spec = make_spec()
    loop = catgen.generate(spec, tmp_path / "k") / "catgen/main_loop.hpp"
    loop.write_text(loop.read_text().replace("AscendC::SetFlag<Event::MTE1_M>(l0Stage);", ""))
    with catgen.compile(tmp_path / "k") as edited, pytest.raises(catgen.KernelError, match="deadlock"):
        edited(**whole_numbers(spec, 16, 16, 16))


def test_int8_is_exact_beyond_the_precision_of_float32():
    spec = make_spec(dtype="int8", out="int32", kernel={"kind": "split_k"})
    rng = np.random.default_rng(0)
    arrays = {"a": rng.integers(100, 128, (5, 9001), np.int8), "b": rng.integers(100, 128, (9001, 40), np.int8)}
    with catgen.compile(spec) as exact:
        assert assert_exact(exact, arrays, lambda acc: acc).outputs["d"].min() > 2**24


def test_a_checkout_from_before_evg_is_refused(tmp_path):
    (tmp_path / "include/catlass").mkdir(parents=True)
    (tmp_path / "include/catlass/catlass.hpp").touch()
    with pytest.raises(catgen.SetupError, match=r"too old: .* v1\.6\.0"):
        catgen.compile(GROUPED, catlass=tmp_path)


@pytest.mark.parametrize(("expr", "arch"), [("acc * 2", "ascend950"), ("acc", "atlas_a2")])
def test_hf32_rounds_the_operands(expr, arch):
    a, b = np.array([[1 + 2.0**-14]], np.float32), np.ones((1, 1), np.float32)
    with catgen.compile(make_spec(expr, dtype="float32", arch=arch, mmad={"hf32": True})) as rounding:
        assert rounding(a=a, b=b)["d"].item() in (1, 2)


@pytest.mark.parametrize(("arch", "layout"), [("ascend950", "zN"), ("atlas_a2", "row_major"), ("atlas_a2", "zN")])
def test_strides_may_pass_16_bits(arch, layout):
    spec = make_spec(arch=arch, b={"dtype": "float16", "layout": layout})
    with catgen.compile(spec) as long:
        for shape in ((3, 20, 65792), (3, 65792, 20)):
            assert_exact(long, whole_numbers(spec, *shape), lambda acc: acc)
