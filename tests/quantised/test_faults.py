"""`verify` must fail a kernel that misreads a format. Each misreading is made by handing it the bytes so changed."""

import numpy as np
import pytest
from kernel_specs import ROOT

import catgen
from catgen.ir.case import Case
from catgen.oracle.inputs.data import SteeredData
from catgen.oracle.operands import operand_values
from catgen.runner import arrays


def swapped_nibbles(array):
    return array.reshape(*array.shape[:-1], -1, 2)[..., ::-1].reshape(array.shape)


@pytest.mark.parametrize(
    ("example", "name", "misread"),
    [
        ("w4a16", "b", swapped_nibbles),
        ("w4a16", "b_scale", lambda array: np.roll(array, -1, -2)),
        ("w4a16", "b_offset", np.zeros_like),
        ("block_fp8", "a_scale", lambda array: np.roll(array, -1, -1)),
        ("mx_fp4", "b_scale", lambda array: array[..., ::-1]),
    ],
)
def test_verify_catches_it(monkeypatch, example, name, misread):
    right = arrays.laid_out
    monkeypatch.setattr(
        arrays, "laid_out", lambda tensor, array: (misread if tensor.name == name else np.asarray)(right(tensor, array))
    )
    report = catgen.verify(ROOT / "examples" / f"{example}.toml", [(16, 64, 300)])
    assert [finding.kind for finding in report.cases[0].findings] == ["mismatch"]


def test_steering_leaves_a_product_with_fp8_weights_comparable():
    b = {"dtype": "e5m2", "scale": {"dtype": "bfloat16", "block": [128, 1]}}
    spec = catgen.Spec(name="k", a={"dtype": "bfloat16"}, b=b, outputs={"d": {"dtype": "float32", "expr": "sqrt(acc)"}})
    assert catgen.verify(spec, [(9, 64, 200)]).ok


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ({"dtype": "e5m2"}, {"dtype": "e5m2"}),
        ({"dtype": "e5m2"}, {"dtype": "e4m3"}),
        ({"dtype": "float16"}, {"dtype": "int8", "scale": {"dtype": "float32", "block": [128, 1]}}),
    ],
)
def test_steering_keeps_the_bound_of_a_product_narrow(a, b):
    """The bound is a multiple of the operands' norms."""
    spec = catgen.Spec(name="k", a=a, b=b, outputs={"d": {"dtype": "float32", "expr": "sqrt(acc)"}})
    program, case = spec.signature.program, Case("", (9, 64, 200), 1)
    values = operand_values(*program.factors, SteeredData(program, case).arrays(case), 0, slice(None))
    left, right = values.a.astype(float), values.b.astype(float)
    assert (left @ right > 0).all()
    assert np.linalg.norm(left, axis=1).max() * np.linalg.norm(right, axis=0).max() < 500 * (left @ right).std(1).mean()
