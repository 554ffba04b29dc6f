import subprocess
from dataclasses import replace

import pytest
from kernel_specs import ROOT, make_spec

from catgen.hardware.dtypes import BFLOAT16
from catgen.kernels import make_plan
from catgen.kernels.gemm.steps import Extent, Load, Work
from catgen.kinds import KINDS
from catgen.targets.templates import render

BIAS = {"bias": {"dtype": "float32", "shape": "n"}}
SPEC = make_spec("relu(acc + bias)", out="float16", inputs=BIAS)
PLAN = make_plan(SPEC)
LOOP = PLAN.loop


def test_steps_print_themselves():
    assert [step.text(PLAN.tiling, PLAN.arch) for step in LOOP.steps] == [
        "fill L0C[256x256] float32 = bias (float32)",
        "load L0A[256x64] float16 zN = a (row_major)",
        "load L0B[64x256] float16 nZ = b (row_major)",
        "mma L0C += L0A x L0B [256x256x64] float16 -> float32, unit flag",
        "store d[256x256] float16 = relu(L0C)",
    ]


def test_steps_count_useful_and_padded_work():
    problem = Extent(257, 20, 70)
    mma = LOOP.mma.work(PLAN.tiling, problem)
    assert (mma.calls, mma.useful_flops, mma.padded_flops) == (2 * 2, 2 * 257 * 20 * 70, 2 * 272 * 32 * 80)
    assert LOOP.load_b.work(PLAN.tiling, problem) == Work(4, 2 * 70 * 20 * 2, 2 * 70 * 20 * 2)
    assert LOOP.store.work(PLAN.tiling, problem) == Work(2, 257 * 20 * 4, 257 * 20 * 2)


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"fill": replace(LOOP.fill, bias=None)}, "Catgen::FillZero"),
        ({"mma": replace(LOOP.mma, a=Load(replace(LOOP.load_a.tensor, dtype=BFLOAT16)))}, "ElementA = bfloat16_t"),
        ({"mma": replace(LOOP.mma, b=Load(replace(LOOP.load_b.tensor, layout="zN")))}, "LayoutTagB = layout::zN"),
        ({"mma": replace(LOOP.mma, unit_flag=False)}, "/*unit flag*/ false"),
        ({"store": replace(LOOP.store, relu=False)}, "/*relu*/ false"),
    ],
)
def test_the_steps_are_what_the_code_is_made_from(change, line):
    def header(loop):
        plan = make_plan(SPEC)
        plan.loop = loop
        common = {"plan": plan, "name": "k", "namespace": "k", "count": "", "program": plan.program}
        common["variant"] = None
        code, parts = plan.code(), {name: getattr(plan, name) for name in ("arch", "schedule", "signature")}
        return render(code.template, common | parts | code.context)

    assert line in header(replace(LOOP, **change)) and line not in header(LOOP)


def test_no_kind_is_compared_as_a_string():
    pattern = rf"""(==|!=| in) *[(\[{{]?["']({"|".join(KINDS)})["']"""
    found = subprocess.run(["grep", "-rnE", "-I", pattern, "catgen", "templates"], cwd=ROOT, capture_output=True)
    assert (found.returncode, found.stdout) == (1, b"")
