import math

import numpy as np
import pytest
from epilogue_helpers import make_spec

from catgen.hardware.dtypes import FLOAT32, INT32
from catgen.ir import passes
from catgen.ir.ops import OPS
from catgen.oracle.bounds import Bounded
from catgen.oracle.elementwise import erf
from catgen.oracle.formulas import FORMULAS

INPUTS = {"x": "float16", "alpha": "float32 scalar"}


def ops(graph):
    return [node.op for node in graph.nodes if node.args and not node.uniform]


def constants(graph):
    return [node.attr for node in graph.nodes if node.op == "const"]


def test_common_subexpressions_are_shared():
    graph = make_spec("exp(acc * x) - exp(x * acc) + (acc - x) / (x - acc)", INPUTS).program.graph
    assert ops(passes.share_subexpressions(graph)) == ["mul", "exp", "sub", "sub", "sub", "div", "add"]


def test_constants_fold_in_float32():
    graph = passes.fold_constants(
        make_spec("(acc * (3 - 2) + sqrt(4) * 3) - ((16777216 + 1) - 16777216)").program.graph
    )
    assert ops(graph) == ["add", "sub"] and constants(graph) == [6, 0]


def test_an_infinite_constant_is_left_to_the_host():
    graph = passes.lower(make_spec("minimum(acc, exp(100))").program.graph)
    assert ops(graph) == ["mins"] and constants(graph) == [100]


@pytest.mark.parametrize(
    ("text", "instructions", "scalars"),
    [
        ("2 * acc + 1", ["muls", "adds"], [2, 1]),
        ("acc - 3", ["adds"], [-3]),
        ("3 - acc", ["muls", "adds"], [-1, 3]),
        ("acc / 4", ["muls"], [0.25]),
        ("acc / 3", ["fill", "div"], [3]),
        ("maximum(exp(alpha) * 2, acc)", ["maxs"], [2]),
        ("alpha", ["fill"], []),
    ],
)
def test_scalars_take_scalar_forms(text, instructions, scalars):
    graph = passes.use_scalar_forms(make_spec(text, INPUTS).program.graph)
    assert (ops(graph), constants(graph)) == (instructions, scalars)


def test_casts_surround_float32_arithmetic():
    graph = passes.choose_types(make_spec({"d": "bfloat16: acc + x"}, INPUTS).program.graph)
    assert [(node.op, node.dtype.name) for node in graph.nodes if node.args] == [
        ("convert", "float32"),
        ("add", "float32"),
        ("convert", "bfloat16"),
    ]


def test_only_whole_number_ops_stay_in_int32():
    outputs = {"exact": "int32: relu(acc + bias) - 1", "scaled": "int32: acc * 0.5"}
    exact, scaled = passes.lower(make_spec(outputs, {"bias": "int32 n"}, dtype="int8").program.graph).results
    assert (exact.op, exact.dtype) == ("adds", INT32)
    assert (scaled.op, scaled.args[0].dtype) == ("convert", FLOAT32)


def in_float32(graph, acc):
    """A decomposed graph, in NumPy's float32."""
    names = {"sub": "subtract", "mul": "multiply", "div": "divide", "lt": "less"}
    values = {}
    for node in graph.nodes:
        args = [values[arg] for arg in node.args]
        if node.op == "select":
            values[node] = np.where(getattr(np, names[node.attr])(*args[:2]), *args[2:])
        elif args:
            assert OPS[node.op].instruction
            values[node] = getattr(np, names.get(node.op, node.op))(*args)
        else:
            values[node] = acc if node.op == "load" else np.float32(node.attr)
    return values[graph.results[0]]


@pytest.mark.parametrize("name", ["tanh", "erf", "sigmoid", "silu", "gelu_tanh", "gelu_erf"])
def test_a_decomposition_holds_over_the_whole_float_range(name):
    sizes = np.concatenate([[0], np.geomspace(1e-30, 3e38, 20_000), np.linspace(0, 12, 100_000)])
    x = np.concatenate([sizes, -sizes]).astype(np.float32)
    with np.errstate(all="ignore"):
        actual = in_float32(passes.expand(make_spec(f"{name}(acc)").program.graph), x)
        expected = FORMULAS[name](Bounded(x.astype(np.float64), 0.0))
    assert np.all(np.abs(actual - expected.value) <= expected.error)
    near_zero = np.abs(x) < 0.1
    np.testing.assert_allclose(actual[near_zero], expected.value[near_zero], rtol=5e-7)


def test_the_references_erf_is_the_standard_librarys():
    x = np.concatenate([np.linspace(-7, 7, 5001), np.geomspace(1e-20, 1, 200)])
    np.testing.assert_allclose(erf(x), [math.erf(value) for value in x], rtol=1e-11)
