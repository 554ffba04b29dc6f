"""`verify` passes nothing that it has not compared."""

import json
import math

import numpy as np
import pytest
from epilogue_helpers import SHAPE, SMALL_TILES, assert_verifies, make_spec, verify_as

import catgen
from catgen.ir.case import Case
from catgen.oracle.inputs.data import SteeredData
from catgen.oracle.inputs.products import Products

X = {"x": "float16"}
S = {"s": "float32 scalar"}
INT8 = {"dtype": "int8"}
A2 = {"arch": "atlas_a2"}


@pytest.mark.parametrize(
    ("formula", "right", "wrong", "inputs", "fields"),
    [
        ("where(x == 0, {}, acc)", "-10000", "10000", X, {}),
        ("where(x != 0.1, acc, {})", "1", "2", {"x": "float32 n"}, A2),
        ("where(s {} 7, acc, 1)", ">", ">=", {"s": "int32 scalar"}, {}),
        ("where(acc {} 0.3, 1, 0)", "<", "<=", {}, {"dtype": "bfloat16"}),
        ("where(acc == {}, 1, 0)", "300001", "300002", {}, INT8),
        ("where(2 * acc + x {} 777, 1, 0)", ">=", ">", X, {"kernel": {"kind": "grouped"}}),
        ("where(x > 99, where(s < -300, {}, 1), acc)", "5", "6", X | S, {"kernel": {"kind": "batched"}}),
        ("clamp(acc * s, -1, {})", "5000", "5001", S, {}),
        ("col_max(maximum(acc + x, {}))", "-900", "-901", {"x": "float32 n"}, {}),
        ("row_sum(minimum(x, {}) + acc)", "50", "51", X, {}),
        ("leaky_relu(acc + 700, {})", "0.5", "0.25", {}, {}),
    ],
)
def test_a_fault_on_a_rare_side_is_found(tmp_path, formula, right, wrong, inputs, fields):
    spec, built = (make_spec(formula.format(part), inputs, **fields) for part in (right, wrong))
    assert not assert_verifies(spec).untaken
    assert "mismatch" in {finding.kind for finding in verify_as(spec, built, tmp_path)["boundaries"].findings}


def test_a_mismatch_at_a_boundary_gives_the_values(tmp_path):
    spec, built = (make_spec(f"where(x {sign} 12.5, 1, acc * 0)", X) for sign in (">", ">="))
    assert verify_as(spec, built, tmp_path)["boundaries"].findings[0].message.endswith("x = 12.5")


@pytest.mark.parametrize(
    "formula", ["log({} - 1000)", "where(x == 3, {}, 0)", "clamp({}, 100, 200)", "tanh({} + 50)", "1 + exp({} - 60)"]
)
def test_an_ordinary_case_depends_on_acc_wherever_acc_can_matter(tmp_path, formula):
    spec, built = (make_spec(formula.format(acc), X, mmad=SMALL_TILES) for acc in ("acc", "(acc + 0.25)"))
    assert not verify_as(spec, built, tmp_path)["as asked"].ok


@pytest.mark.parametrize(
    ("formula", "fields"),
    [
        ("log(acc - 1000)", {}),
        ("log(acc - 1000)", INT8),
        ("sqrt(1 - acc ** 2)", {"dtype": "float32", "mmad": {"hf32": True}}),
        ("row_sum(log(acc))", {}),
        ("exp(acc + 100) + log(x - 100) + sqrt(-s - 50)", {}),
    ],
)
def test_data_is_steered_into_a_formulas_domain(formula, fields):
    report = assert_verifies(make_spec(formula, X | S, **fields), [SHAPE, (1, 1, 1)])
    assert [case.compared for case in report.cases[:2]] == [1, 1]


@pytest.mark.parametrize("shape", [(), ("--shape", "40x40x40")])
def test_too_little_compared_is_a_failure(tmp_path, cli, shape):
    (path := tmp_path / "case.toml").write_text(catgen.dump(make_spec("log(-1 - abs(acc))", mmad=SMALL_TILES)))
    status, output = cli("verify", path, *shape)
    assert status == 1 and "only 0% of the elements could be compared" in output


def test_a_value_that_is_lost_in_its_rounding_errors_is_not_compared():
    report = catgen.verify(make_spec("(tanh(acc) + 1e9) - 1e9"), [SHAPE])
    assert not report.ok and report.cases[0].compared == 0


def test_a_sum_that_cancels_is_still_compared():
    assert_verifies(make_spec("row_sum(acc * 100 - acc * 99 - acc)"), [(1, 999, 64)])


def test_an_output_too_coarse_for_the_usual_data_gets_wider_data():
    arrays = SteeredData(make_spec({"d": "int8: acc * 0.01"}).program, Case("", SHAPE)).arrays(Case("", SHAPE))
    assert len(np.unique(np.rint(arrays["a"].astype(float) @ arrays["b"].astype(float) * 0.01))) > 10


def test_a_tanh_that_loses_its_accuracy_near_zero_is_found(tmp_path):
    header = catgen.generate(make_spec({"d": "float16: tanh(acc)"}), tmp_path / "case") / "case.hpp"
    header.write_text(header.read_text().replace("0.36f", "-0.36f"))
    assert "boundaries" in [case.label for case in catgen.verify(header.parent, [SHAPE]).cases if not case.ok]


def test_a_side_that_is_never_taken_is_named(tmp_path, cli):
    spec = make_spec("where(sigmoid(acc) > 2, 0, maximum(abs(x), -1))", X)
    (path := tmp_path / "case.toml").write_text(catgen.dump(spec))
    status, output = cli("verify", path, "--shape", "8x8x8")
    assert status == 0 and "never taken, so not verified: abs(x) < -1, in maximum(abs(x), -1)" in output
    (kernel,) = json.loads(cli("verify", path, "--shape", "8x8x8", "--json")[1])["kernels"]
    assert [side["condition"] for side in kernel["untaken"]] == ["sigmoid(acc) > 2", "abs(x) < -1"]


def test_a_side_that_no_output_shows_is_not_taken():
    data = SteeredData(make_spec("where(acc > 0, where(acc < -1, 1, 2), 3)").program, Case("", SHAPE))
    traces = [data.tracer(probe.points) for probe in data.probes()]
    untaken = [side for side in data.tracer.sides if not any(trace.takes(side).any() for trace in traces)]
    assert [side.condition for side in untaken] == ["acc < -1"]


@pytest.mark.parametrize("in_a", [True, False])
@pytest.mark.parametrize(
    "pair",
    [
        *(f"{name} {name}" for name in ("half", "bf16", "float", "int8", "e5m2", "e2m1")),
        "half int4",
        "bf16 int8",
        "int8 int4",
        "e4m3 e2m1",
    ],
)
def test_operands_give_any_product_exactly(pair, in_a):
    a, b = ({"dtype": name, "scale": "mx" if "e2m1" in pair else None} for name in pair.split())
    program = catgen.Spec(name="k", a=a, b=b, outputs={"d": {"dtype": "float32"}}).program
    products, random = Products(program.factors), np.random.default_rng(0)
    types = [operand.dtype.numpy for operand in program.operands][:: 1 if in_a else -1]
    values = products.leaf(program.graph.acc).nearest(random.normal(size=500) * 2.0 ** random.integers(-40, 40, 500))
    for some in (values, values[:1], np.zeros(2)):
        digits, weights = (
            x.astype(dtype).astype(float) for x, dtype in zip(products.factors(some, in_a), types, strict=True)
        )
        np.testing.assert_array_equal(digits @ weights * math.prod(products.scales().values()), some)
