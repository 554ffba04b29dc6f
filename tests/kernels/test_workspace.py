"""The plan states a workspace's size in Python, and the project in C++."""

import random

import numpy as np
import pytest
from kernel_specs import make_spec

import catgen
from catgen.emulator import Program, Sources, catlass_headers
from catgen.kernels import make_plan

TOTALS = {"r": {"dtype": "float32", "expr": "row_sum(acc)"}, "c": {"dtype": "float16", "expr": "col_max(acc)"}}
HALVES = {"d": {"dtype": "int8", "expr": "left(acc) * right(acc)"}}
SPECS = {
    "bounded": {"kernel": {"workspace_stages": 3}},
    "batched": {"kernel": {"kind": "batched", "tail_split": True}, "outputs": TOTALS},
    "grouped": {"kernel": {"kind": "grouped"}, "outputs": TOTALS, "arch": "atlas_a2"},
    "split_k": {"kernel": {"kind": "split_k", "splits": 5, "cores": 7}},
    "stream_k": {"kernel": {"kind": "stream_k"}, "dtype": "int8"},
    "halves": {"b": {"dtype": "float16", "layout": "zN"}, "outputs": HALVES, "kernel": {"kind": "stream_k"}},
    "back": {"outputs": HALVES | TOTALS, "kernel": {"kind": "batched"}, "arch": "atlas_a2"},
    "ub": {"kernel": {"kind": "batched"}, "epilogue": {"workspace": "ub"}, "outputs": TOTALS},
}


def assert_workspace_is_the_plans(spec, folder):
    plan, chance = make_plan(spec), random.Random(0)
    fields = [field for field in plan.signature.fields if field.cpp in ("uint32_t", "GM_ADDR")]
    values = ("arguments[{}].integer", "reinterpret_cast<uint8_t*>(512)")
    statements = (
        f"args.{field.name} = {values[field.cpp == 'GM_ADDR'].format(at)};" for at, field in enumerate(fields)
    )
    harness = f"""int catemu_entry(const catemu::Argument* arguments) {{
        catgen_{spec.name}::Arguments args; {" ".join(statements)}
        return catgen_{spec.name}::WorkspaceSize(args) != size_t(arguments[{len(plan.signature.axes)}].integer);
    }}"""
    header = catgen.generate(spec, folder) / f"{spec.name}.hpp"
    with Program(Sources((header,), plan.arch, catlass_headers(None), text=harness)) as program:
        for _ in range(40):
            shape = plan.signature.nearest([int(np.exp(chance.uniform(0, 10))) for _ in plan.program.axes])
            sizes = plan.signature.sizes(shape, chance.randint(1, 9))
            assert program.call([*sizes.values(), plan.workspace_bytes(sizes)]).status == 0, sizes
        assert program.call([*sizes.values(), plan.workspace_bytes(sizes) + 1]).status == 1


@pytest.mark.parametrize("fields", SPECS.values(), ids=SPECS)
def test_the_two_sizes_are_equal(fields, tmp_path):
    assert_workspace_is_the_plans(make_spec("exp(acc)", **fields), tmp_path)
