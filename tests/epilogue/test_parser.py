import pytest
from epilogue_helpers import make_spec, random_epilogue
from hypothesis import given, settings
from hypothesis import strategies as st

from catgen.base.errors import SpecError
from catgen.hardware.dtypes import FLOAT32, dtype_named
from catgen.ir.graph import load
from catgen.ir.printer import formulas, to_text
from catgen.ir.tensors import Tensor
from catgen.spec.parser import parse

NAMES = {name: load(Tensor(name, FLOAT32)) for name in ("acc", "x", "bias")}


def nested(node):
    if not node.args:
        return node.attr.name if node.op == "load" else node.attr
    return (node.op, *map(nested, node.args), *[node.attr] * (node.attr is not None))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("acc + x * 2", ("add", "acc", ("mul", "x", 2))),
        ("acc - x - 1", ("sub", ("sub", "acc", "x"), 1)),
        ("acc / (x / .5e1)", ("div", "acc", ("div", "x", 5))),
        ("-x ** 2", ("neg", ("pow", "x", 2))),
        ("(-x) ** -2 * +3.", ("mul", ("pow", ("neg", "x"), -2), 3)),
        ("2 - -x", ("sub", 2, ("neg", "x"))),
        ("where(x + 1 >= acc,\r\n\t-1, relu (x))", ("where", ("ge", ("add", "x", 1), "acc"), -1, ("relu", "x"))),
        ("cast(x, 'FP32')", ("cast", "x", FLOAT32)),
    ],
)
def test_operators_group_as_in_python_and_print_back(text, tree):
    node = parse(text, NAMES, "e")
    assert nested(node) == tree
    assert nested(parse(to_text([node], NAMES)[1][0], NAMES, "e")) == tree


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("acc + bais", 7, 'Did you mean "bias"'),
        ("1 + sigmod(acc)", 5, 'Did you mean "sigmoid"'),
        ("gelu(acc)", 1, "two forms"),
        ("acc +", 6, "ends where a value"),
        ("", 1, "ends where a value"),
        ("relu(acc", 1, "never closed"),
        ("acc)", 4, "closes nothing"),
        ("acc x", 5, "expected an operator"),
        ("acc ^ 2", 5, "x ** 2"),
        ("(acc, x)", 5, "comma"),
        ("clamp(acc, 1)", 1, "takes 3 arguments, not 2"),
        ("acc ** 0.5", 8, "whole number"),
        ("acc ** 100", 8, "whole number"),
        ("acc * 1e39", 7, "too large"),
        ("where(acc, 1, 2)", 7, "must be a comparison"),
        ("(acc > 0) * x", 6, "where's first argument"),
        ("col_sum(acc) + 1", 1, "outermost"),
        ("cast(acc, 'float61')", 11, 'Did you mean "float16"'),
        ("acc + 'x'", 7, "quoted text"),
        ("__import__('os')", 1, "unknown function"),
        ("acc.T", 4, "expected an operator"),
    ],
)
def test_an_error_points_at_its_place(text, column, words):
    with pytest.raises(SpecError) as error:
        parse(text, NAMES, "outputs.d.expr")
    first, _, marker = str(error.value).split("\n")
    assert first.startswith(f"outputs.d.expr, column {column}:") and words in first
    assert marker.index("^") == column + 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(" * 5000 + "acc" + ")" * 5000, "nest more than 1000"),
        ("acc" + "+1" * 2001, "2001 ops; the limit is 2000"),
        ("-" * 50_000 + "acc", "the limit is 2000"),
        ("acc" + "+1" * 100_000, "characters; the limit is 100000"),
    ],
    ids=["nesting", "ops", "signs", "length"],
)
def test_past_a_limit_there_is_a_refusal(text, words):
    with pytest.raises(SpecError, match=words):
        make_spec(text)


PIECES = [
    "acc",
    "x",
    "2",
    "1e",
    "-",
    "+",
    "**",
    "/",
    ">",
    "(",
    ")",
    ",",
    "where(",
    "cast(",
    "row_max(",
    "'int8'",
    "'",
    "é",
]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=10).map("".join))
def test_any_text_gives_a_node_or_a_spec_error(text):
    try:
        node = parse(text, NAMES, "e")
    except SpecError as error:
        assert str(error).startswith("e, column")
    else:
        assert nested(parse(to_text([node], NAMES)[1][0], NAMES, "e")) == nested(node)


@pytest.mark.parametrize("seed", range(20))
def test_a_graph_survives_printing(seed):
    outputs, inputs, values = random_epilogue(seed)
    graph = make_spec(outputs, inputs, values).program.graph
    lines = dict(line.split(" = ", 1) for line in formulas(graph))
    printed = {name: f"{text.split(':')[0]}: {lines.pop(name)}" for name, text in outputs.items()}
    as_floats = {
        name: text.replace("bfloat16", "float32").replace("float16", "float32") for name, text in inputs.items()
    }
    again = make_spec(printed, as_floats, lines).program.graph
    assert again.outputs == graph.outputs
    assert list(map(nested, again.results)) == list(map(nested, graph.results))


@pytest.mark.parametrize("name", ["fp16", "half", "FLOAT16", " f16 ", "torch.float16"])
def test_types_have_their_usual_names(name):
    assert dtype_named(name).name == "float16"


@pytest.mark.parametrize(
    ("outputs", "inputs", "fields", "words"),
    [
        ("acc", {"a": "float16"}, {}, "inputs.a: .* already an argument"),
        ("acc", {"acc": "float16"}, {}, "already the product"),
        ("acc", {"d": "float16"}, {}, "outputs.d: .* already an input"),
        ("acc", {"x; int y": "float16"}, {}, "is not a name"),
        ("acc > 0", {}, {}, "comparison cannot be stored"),
        ({"s": "int32: row_sum(acc)"}, {}, {}, "cannot be stored as int32"),
        ("x", {"x": {"dtype": "float16", "layout": "column_major"}}, {}, "unknown key 'layout'"),
        ("x", {"x": {"dtype": "float16", "shape": "n", "per_group": True}}, {}, "per_group"),
        (
            "x",
            {"x": {"dtype": "float16", "shape": "n", "per_batch": True}},
            {"kernel": {"kind": "grouped"}},
            "per_batch",
        ),
        ({"s": {"dtype": "float32", "per_group": True}}, {}, {"kernel": {"kind": "grouped"}}, "per_group"),
        ("h", {}, {"values": {"h": "g", "g": "acc"}}, 'values.h, column 1: unknown name "g"'),
    ],
)
def test_what_cannot_work_is_refused_by_name(outputs, inputs, fields, words):
    with pytest.raises(SpecError, match=words):
        make_spec(outputs, inputs, **fields)
