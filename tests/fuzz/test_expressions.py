"""Seeded property tests that take odd expressions as far as they go. CATGEN_FUZZ multiplies their length."""

import os
import random
import re

import pytest
from epilogue_helpers import make_spec

import catgen
from catgen.ir.ops import OPS
from catgen.targets.project import render_project

ROUNDS = int(os.environ.get("CATGEN_FUZZ", 1))
TYPES = ["float16", "bfloat16", "float32", "int8", "int32"]
NUMBERS = [
    *("0", "-0.0", "1", "-1", "2", ".5", "89", "65520", "16777217", "2147483647", "-2147483648"),
    *("1e-400", "1e-46", "1e-45", "1e-38", "3.4028235e38", "-3e38"),
]
FORMS = [
    *(f"({{}} {symbol} {{}})" for symbol in "++--**//"),
    *(f"({{}}) ** {exponent}" for exponent in (0, 1, -1, 2, 16, -16)),
    *(f"where({{}} {symbol} {{}}, {{}}, {{}})" for symbol in ("<", ">=", "==", "!=")),
    *(f"cast({{}}, '{name}')" for name in TYPES),
    *(
        f"{op.name}({', '.join(['{}'] * op.arity)})"
        for op in OPS.values()
        if op.is_function and op.is_elementwise and op.arity and op.name not in ("where", "cast")
    ),
    "-{}",
]
NOISE = [*"()+-*/,'\"<=.e_\\\n\0;#{}%é²（", "**", "row_sum(", "*/", "9" * 400]  # noqa: RUF001


def expression(chance, depth):
    if depth == 0 or chance.random() < 0.15:
        return chance.choice([*["acc", "x", "y"] * 6, *NUMBERS])
    form = chance.choice(FORMS)
    return form.format(*(expression(chance, depth - 1) for _ in range(form.count("{}"))))


def odd_spec(chance):
    outputs = {}
    for name in "def"[: chance.randint(1, 3)]:
        text, dtype = expression(chance, chance.randint(0, 4)), chance.choice(TYPES)
        if chance.random() < 0.2 and "float" in dtype:
            text = f"{chance.choice(['row_sum', 'row_max', 'col_sum', 'col_max'])}({text})"
        if chance.random() < 0.1:
            at = chance.randint(0, len(text))
            text = text[:at] + chance.choice(NOISE) + text[at + chance.randint(0, 2) :]
        outputs[name] = {"dtype": dtype, "expr": text}
    return make_spec(
        outputs,
        {name: f"{chance.choice(TYPES)} {chance.choice(['mn', 'm', 'n', 'scalar'])}" for name in "xy"},
        dtype=chance.choice(TYPES[:4]),
        arch=chance.choice(["950", "a2"]),
        kernel={"kind": chance.choice(["basic", "basic", "batched", "grouped", "stream_k"])},
        epilogue=chance.choice([{}, {}, {"vf_fusion": False}, {"vf_fusion": True}, {"visitor": "tree"}]),
    )


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_expression_gives_a_project_or_a_spec_error(seed, tmp_path):
    chance, accepted = random.Random(seed), 0
    for _ in range(200):
        try:
            spec = odd_spec(chance)
            files = render_project(spec)
        except catgen.SpecError as error:
            assert re.match(r"(outputs|epilogue)\b", str(error))
            continue
        accepted += 1
        (tmp_path / "spec.toml").write_text(files["spec.toml"])
        assert catgen.load(tmp_path / "spec.toml") == spec
        code = files["case.hpp"] + files["case.cpp"]
        assert code.isascii() and not re.search(r"\b(inf|nan)f?\b", code)
    assert accepted > 100
