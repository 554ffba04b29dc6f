"""The reference along rows, against NumPy, and what its bounds let through."""

import numpy as np
import pytest
from epilogue_helpers import make_spec
from row_formulas import FORMULAS, row_spec

from catgen.ir.case import Case
from catgen.oracle.blocks import launch_sizes
from catgen.oracle.bounds import Bounded
from catgen.oracle.compare import Comparison
from catgen.oracle.evaluate import expected_blocks
from catgen.oracle.inputs.usual import make_arrays


def expected(spec, arrays):
    sizes = launch_sizes(spec.program, arrays)
    whole = {item.name: Bounded(*np.full((2, *item.array_shape(sizes)), np.nan)) for item in spec.program.graph.outputs}
    for output, index, block in expected_blocks(spec.program, arrays):
        whole[output.name].value[index], whole[output.name].error[index] = block
    return whole


def judged(spec, arrays, actual):
    comparison = Comparison(spec.program.graph.unreduced.outputs[0], actual)
    for _, index, block in expected_blocks(spec.program, arrays):
        comparison.add(index, block)
    return comparison


@pytest.mark.parametrize("shape", [(700, 48), (3, 40000), (1100, 2096, 5)], ids=str)
def test_moves_periods_and_indices_are_numpys_across_blocks(shape):
    source = "acc" if len(shape) == 3 else "x"
    outputs = {
        "halves": "float32: left(v) - 2 * right(v) + 3 * even(v) * h + odd(v) * col_index()",
        "turned": "float32: rotate_half(v, 8) * c + rotate_pairs(v) + row_index()",
        "reduced": "float32: row_mean(left(v)) + row_min(v) * row_sum(t) + s",
        "best": "int32: row_argmax(odd(v))",
        "down": "float32: col_max(even(v) - row_max(v))",
    }
    inputs = {"x": "float32", "h": "float16 n/2", "c": {"dtype": "float16", "period": 4}, "t": "float32 m"}
    inputs["s"] = {"dtype": "bfloat16", "shape": "scalar", "on_device": True}
    spec = make_spec(outputs, inputs, {"v": source}, dtype="float16" if source == "acc" else None)
    arrays = make_arrays(spec.program, Case("", shape))
    given, (m, n) = {name: array.astype(float) for name, array in arrays.items()}, shape[:2]
    v = given["a"] @ given["b"] if source == "acc" else given["x"]

    def turned(run):
        p, q = np.split(v.reshape(m, -1, run), 2, axis=2)
        return np.concatenate([-q, p], 2).reshape(m, n)

    left, right = np.hsplit(v, 2)
    wanted = {
        "halves": left - 2 * right + 3 * v[:, ::2] * given["h"] + v[:, 1::2] * np.arange(n // 2),
        "turned": turned(8) * np.tile(given["c"], n // 4) + turned(2) + np.arange(m)[:, None],
        "reduced": left.mean(1) + v.min(1) * n * given["t"] + given["s"],
        "best": v[:, 1::2].argmax(1),
        "down": (v[:, ::2] - v.max(1, keepdims=True)).max(0),
    }
    for name, found in expected(spec, arrays).items():
        np.testing.assert_allclose(found.value, wanted[name], atol=1e-7, err_msg=name)


@pytest.mark.parametrize("form", ["sizes", "ends"])
def test_rows_past_the_last_group_are_zeros_and_in_no_total(form):
    outputs = {"d": "float32: acc + row_index()", "r": "float32: row_max(acc)", "c": "float32: col_sum(acc)"}
    spec = make_spec(outputs, kernel={"kind": "grouped", "groups": form})
    arrays = {"a": np.ones((5, 1)), "b": np.float16([[[1, 2]], [[3, 4]]])}
    found = expected(spec, arrays | {f"group_{form}": np.array([1, 2 if form == "sizes" else 3])})
    assert found["d"].value.tolist() == [[1, 2], [4, 5], [5, 6], [0, 0], [0, 0]]
    assert found["r"].value.tolist() == [2, 4, 4, 0, 0] and found["c"].value.tolist() == [7, 10]


@pytest.mark.parametrize(("expression", "allowed"), [("x", [1]), ("exp(x)", [1, 3]), ("x * 0", [0])])
def test_argmax_may_choose_only_where_it_is_too_close_to_call(expression, allowed):
    spec = row_spec({"i": f"int32: row_argmax({expression})"}, {"x": "float32"})
    arrays = {"x": np.float32([[0, 5, 4.999, 5, 1]])}
    assert [at for at in range(-1, 6) if judged(spec, arrays, np.int32([at])).worst <= 1] == allowed


def test_an_int8_may_differ_only_at_a_tie():
    spec = row_spec({"q": "int8: x / (row_max(x) / 127)"}, {"x": "float32"})
    arrays = {"x": np.float32([[254, 21, 21.001]])}
    rows = [[127, 10, 11], [127, 11, 11], [127, 11, 10], [126, 10, 11]]
    assert [judged(spec, arrays, np.int8([row])).worst <= 1 for row in rows] == [True, True, False, False]


def test_extremes_of_integers_and_infinities_are_exact():
    outputs = {"i": "int32: row_max(p) - row_min(p)", "y": "float32: where(p > 0, -inf, 1) - row_max(x)"}
    spec = row_spec(outputs, {"p": "int32", "x": "float32"})
    found = expected(spec, {"p": np.int32([[2**30 + 1, 2**30, -3]]), "x": np.float32([[-np.inf, 2, 1]])})
    assert found["i"].value.tolist() == [2**30 + 4] and found["y"].value.tolist() == [[-np.inf, -np.inf, -1]]
    assert not found["i"].error.any() and not found["y"].error.any()


@pytest.mark.parametrize("reduction", ["row_max", "col_max"])
def test_an_element_far_below_a_maximum_adds_nothing_to_its_bound(reduction):
    spec = row_spec(f"{reduction}(where(x != 0, x * 0.1, -1e30))", {"x": "float32"})
    assert 0 < expected(spec, {"x": np.float32([[0, 3], [3, 0]])})["d"].error.max() < 1e-7


@pytest.mark.parametrize("n", [64, 4096, 150016])
def test_a_constant_row_summed_in_64_lanes_is_within_its_bound(n):
    x = np.repeat(np.random.default_rng(0).uniform(1, 2, (24, 1)).astype(np.float32), n, 1)
    in_lanes = np.add.accumulate(x.reshape(24, -1, 64), 1)[:, -1].sum(1)
    assert judged(row_spec("row_sum(x)", {"x": "float32"}), {"x": x}, in_lanes).worst <= 1


@pytest.mark.parametrize("name", ["rms_norm", "layer_norm", "softmax", "quantise"])
def test_rows_have_both_signs_and_statistics_of_their_own(name):
    x = make_arrays(row_spec(*FORMULAS[name]).program, Case("", (20, 5000)))["x"].astype(float)
    assert (x.min(1) < 0).all() and x.std(1).std() > 0.05 and len(set(x.max(1))) > 15
