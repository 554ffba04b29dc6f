"""Specs that no process has compiled before."""

import itertools
from collections.abc import Iterator

from catgen import Spec

KINDS = {
    "`acc + x`": ("acc + x", {}),
    "`gelu_tanh(acc / c) * x`": ("gelu_tanh(acc / {number}) * x", {}),
    "The same on Atlas A2": ("gelu_tanh(acc / {number}) * x", {"arch": "atlas_a2"}),
    "The same with split K": ("gelu_tanh(acc / {number}) * x", {"kernel": {"kind": "split_k"}}),
}
_numbers = itertools.count(2)


def unseen_spec(kind: str) -> Spec:
    number, (expression, fields), half = next(_numbers), KINDS[kind], {"dtype": "float16"}
    outputs = {"d": half | {"expr": expression.format(number=number)}}
    return Spec(name=f"unseen_{number}", a=half, b=half, inputs={"x": half}, outputs=outputs, **fields)


def unseen_specs() -> Iterator[Spec]:
    return map(unseen_spec, itertools.cycle(KINDS))
