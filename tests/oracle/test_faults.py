"""`verify` passes ordinary formulas along rows, and fails kernels that are subtly wrong."""

import pytest
from epilogue_helpers import assert_verifies, make_spec, verify_as
from row_formulas import FORMULAS, SOFTMAX, X, row_spec

import catgen
from catgen.ir.signature import Signature

SHAPES = [(1, 1), (9, 77), (3, 20001)]
PQ = {"p": "int32", "q": "int32"}
S = {"s": "int32 scalar"}


def kinds_at_boundaries(*arguments):
    return {finding.kind for finding in verify_as(*arguments)["boundaries"].findings}


@pytest.mark.parametrize("name", FORMULAS)
def test_an_ordinary_formula_verifies_with_every_side_taken(name):
    spec = row_spec(*FORMULAS[name], arch="atlas_a2" if len(name) % 2 else "ascend950")
    shapes = [Signature(spec.program).nearest(shape) for shape in SHAPES]
    assert not assert_verifies(spec, shapes).untaken


@pytest.mark.parametrize(
    ("dtype", "right", "wrong"),
    [
        ("float16", "v * rsqrt(row_mean(v * v) + 1e-6)", "v * rsqrt(row_mean(v * v))"),
        ("float16", "v * rsqrt(row_mean(v * v) + 1e-6)", "v * rsqrt(row_mean(v * v) + 1e-5)"),
        ("float16", "v * rsqrt(row_mean(v * v) + 1e-6)", "v / (sqrt(row_mean(v * v)) + 1e-6)"),
        ("float16", "c * rsqrt(row_mean(c * c) + 1e-12)", "c * rsqrt(row_mean(c * c))"),
        ("float16", "c * rsqrt(row_mean(c * c) + 1e-5)", "c * rsqrt(row_mean(v * v) - row_mean(v) ** 2 + 1e-5)"),
        ("float16", "e / row_sum(e)", "exp(v) / row_sum(exp(v))"),
        ("float16", "e / row_sum(e)", "exp(v - relu(row_max(v))) / row_sum(exp(v - relu(row_max(v))))"),
        ("float16", "silu(left(v)) * right(v)", "silu(right(v)) * left(v)"),
        ("float32", "v - row_max(v)", "v - relu(row_max(v))"),
        ("float32", "v - row_min(v)", "v - minimum(row_min(v), 0)"),
        ("float32", "row_max(v) + 0", "row_max(where(col_index() == 77, -inf, v)) + 0"),
        ("float32", "where(left(v) > right(v), 1, 0)", "where(left(v) >= right(v), 1, 0)"),
        ("int32", "row_argmax(v)", "round(row_max(where(v == row_max(v), col_index(), 0)))"),
        ("int8", "v / maximum(row_max(abs(v)), 1e-4) * 127", "v / row_max(abs(v)) * 127"),
    ],
)
def test_a_fault_along_rows_is_found(tmp_path, dtype, right, wrong):
    values = {"v": "x", "s": "v", "c": "v - row_mean(v)"} | SOFTMAX
    spec, built = (row_spec({"d": f"{dtype}: {text}"}, X, values) for text in (right, wrong))
    assert kinds_at_boundaries(spec, built, tmp_path, [(2, 78)]) == {"mismatch"}


@pytest.mark.parametrize(
    ("right", "wrong", "inputs", "operands"),
    [
        ("where(p == q, 1, 0)", "where(p * 0.5 == q * 0.5, 1, 0)", PQ, "int8"),
        ("where(p > q, 1, 0)", "where(p * 0.5 > q * 0.5, 1, 0)", PQ, "int8"),
        ("where(p > q, 1, 0)", "where(abs(p - q) > 2147483648, where(p < q, 1, 0), where(p > q, 1, 0))", PQ, "int8"),
        ("where(acc != p, 1, 0)", "where(acc * 0.5 != p * 0.5, 1, 0)", PQ, "int8"),
        ("where(p == q, 1, 0)", "where(p * 0.5 == q * 0.5, 1, 0)", {"p": "int32 m", "q": "int32 n"}, "float16"),
        ("where(p > s, acc, 0)", "where(p > cast(cast(s, 'float32'), 'int32'), acc, 0)", PQ | S, "int8"),
        ("acc * s", "acc * cast(cast(s, 'float32'), 'int32')", S, "int8"),
        ("where(acc + y > 0.1, 1, 0)", "where(acc + y >= 0.1, 1, 0)", {"y": "float32 n"}, "float16"),
        (
            "where(acc * z + y > 0.1, 1, 0)",
            "where(acc * z + y >= 0.1, 1, 0)",
            {"y": "float32 n", "z": "float32 n"},
            "float16",
        ),
    ],
)
def test_a_fault_where_two_variables_meet_is_found(tmp_path, right, wrong, inputs, operands):
    spec, built = (make_spec({"d": f"int32: {text}"}, inputs, dtype=operands) for text in (right, wrong))
    assert kinds_at_boundaries(spec, built, tmp_path) == {"mismatch"}


@pytest.mark.parametrize("formula", ["row_max(where(k != 0, acc, -1e30))", "col_max(acc + where(k != 0, 0, -1e9))"])
def test_a_masked_maximum_is_compared(formula):
    assert assert_verifies(make_spec(formula, {"k": "int8"})).cases[0].compared > 0.9


def test_a_formula_may_be_undefined_for_one_column_unless_that_shape_is_asked_for():
    spec = row_spec("(x - row_min(x)) / (row_max(x) - row_min(x))", X)
    assert assert_verifies(spec, None).cases[0].compared == 0
    assert not catgen.verify(spec, [(1, 1)]).ok


@pytest.mark.parametrize(
    ("formula", "untaken"),
    [
        ("where(x > row_max(x), 1, x)", ["x > row_max(x)"]),
        ("left(where(col_index() < 100, x, 1))", ["col_index() >= 100"]),
        ("right(where(col_index() < 100, x, 1))", []),
        ("row_max(where(col_index() <= row_index(), x, -inf))", []),
        ("where(row_index() < 2000, x, 1)", []),
        ("x + row_max(where(col_index() == 1, -6 - relu(x), 0))", ["col_index() == 1", "x < 0", "x > 0"]),
    ],
)
def test_a_side_is_taken_only_where_an_output_depends_on_it(formula, untaken):
    report = assert_verifies(row_spec(formula, X), [(2001, 2), (1, 200)])
    assert [side.condition for side in report.untaken] == untaken
