import math
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

import catgen
from catgen import AccLoad, AuxLoad, AuxStore, Cast, Compute, Input, Output, RowBroadcast, Spec, SpecError, TreeVisitor
from catgen.ir.ops import OPS
from catgen.ir.printer import formulas

INPUTS = {"bias": Input(dtype="float32", shape="n"), "x": Input(dtype="float16")}
OUTPUTS = {"pre": Output(dtype="float16"), "d": Output(dtype="float16")}
WANTED = ["t1 = acc + bias", "pre = t1", "d = cast(gelu_tanh(t1), 'float16') * x * 0.5"]


def spec(**fields):
    return Spec(name="case", a={"dtype": "float16"}, b={"dtype": "float16"}, **fields)


def function(acc, bias, x):
    h = acc + bias
    return {"d": catgen.cast(catgen.gelu_tanh(h), np.float16) * x * np.float32(0.5), "pre": h}


def tree():
    h = TreeVisitor(AuxStore("pre", "float16"), TreeVisitor(Compute("Add"), AccLoad(), RowBroadcast("bias", "fp32")))
    activated = TreeVisitor(Cast("half"), TreeVisitor(Compute("GeluTanh"), h))
    product = TreeVisitor(Compute("mul", 0.5), activated, AuxLoad("x", "float16"))
    return TreeVisitor(AuxStore("d", "float16"), product)


@pytest.mark.parametrize(
    "fields",
    [
        {"inputs": INPUTS, "outputs": OUTPUTS, "epilogue": function},
        {"inputs": INPUTS, "outputs": OUTPUTS, "epilogue": lambda **named: tuple(function(**named).values())[::-1]},
        {"inputs": INPUTS, "outputs": OUTPUTS, "evg": tree(), "epilogue": {"vf_fusion": False}},
        {"epilogue": tree()},
        {
            "inputs": INPUTS,
            "values": {"h": "acc + bias"},
            "outputs": {
                "pre": Output(dtype="float16", expr="h"),
                "d": Output(dtype="float16", expr=lambda h, x: catgen.cast(catgen.gelu_tanh(h), "fp16") * x * 0.5),
            },
        },
    ],
    ids=["function", "tuple", "tree with options", "tree alone", "one output's function"],
)
def test_every_form_gives_one_graph_and_can_be_saved(fields):
    built = spec(**fields)
    assert formulas(built.program.graph) == WANTED
    assert built.inputs == INPUTS
    assert formulas(Spec.model_validate_json(built.model_dump_json()).program.graph) == WANTED


def test_python_has_every_function_of_the_language():
    assert all(getattr(catgen, op.name) is op and op.name in dir(catgen) for op in OPS.values() if op.is_function)


def test_a_function_that_reuses_its_values_stays_small():
    def doubling(acc):
        for _ in range(600):
            acc = 1 - acc * acc
        return acc

    assert len(spec(outputs={"d": {"dtype": "float32"}}, epilogue=doubling).program.graph.nodes) == 1 + 3 * 600


@pytest.mark.parametrize(
    ("epilogue", "words"),
    [
        (lambda acc, bais: acc, 'Did you mean "bias"'),
        (lambda acc: max(acc, 0), "catgen.maximum"),
        (lambda acc: math.exp(acc), "catgen's functions"),
        (lambda acc: np.exp(acc), "catgen's functions"),
        (lambda acc: acc**0.5, "whole number"),
        (lambda acc: acc * math.nan, "or a number"),
        (lambda acc: None, "not None"),
        (lambda acc: (acc, acc), "2 values for 1 outputs"),
        (lambda acc: {"e": acc}, "not an output"),
        (TreeVisitor(AuxStore("d"), AuxLoad("bias")), "another type or shape"),
        (TreeVisitor(AuxStore("d"), AuxLoad("y")), "give this AuxLoad a dtype"),
        (TreeVisitor(AuxStore("e", "float16"), AccLoad()), "does not compute this output"),
        (TreeVisitor(Compute("relu"), TreeVisitor(AuxStore("d"), AccLoad())), "never stored"),
    ],
)
def test_a_wrong_epilogue_is_explained(epilogue, words):
    with pytest.raises(SpecError, match=words):
        spec(inputs=INPUTS, outputs={"d": {"dtype": "float16"}}, epilogue=epilogue)


def test_a_wrong_node_is_explained():
    with pytest.raises(SpecError, match='Did you mean "sigmoid"'):
        Compute("Sigmod")
    with pytest.raises(SpecError, match="takes 2 children or scalars, not 1"):
        TreeVisitor(Compute("add"), AccLoad())
    with pytest.raises(SpecError, match="two different values"):
        TreeVisitor(AuxStore("d"), TreeVisitor(Compute("relu"), TreeVisitor(AuxStore("d"), AccLoad())))


def test_the_manuals_examples_are_specs():
    page = (Path(__file__).parents[2] / "docs" / "expressions.md").read_text()
    names = []
    for language, code in re.findall(r"```(toml|python)\n(.*?)```", page, re.DOTALL):
        scope = {"spec": Spec(**tomllib.loads(code))} if language == "toml" else {}
        if language == "python":
            exec(code, scope)
        names.append(formulas(scope["spec"].program.graph)[-1])
    assert names == ["d = gelu_tanh(t1) + residual", "d = silu(acc) * up", "d = acc + x"]
