from dataclasses import replace

import pytest
from kernel_specs import make_spec

from catgen.arch import ASCEND950, ATLAS_A2
from catgen.dtypes import BFLOAT16, INT8, INT32
from catgen.errors import SpecError
from catgen.plan import make_plan
from catgen.plan.steps import Extent, Work, validate_steps

BIAS = {"bias": {"dtype": "float32", "shape": "n"}}
LOOP = make_plan(make_spec("relu(acc + bias)", out="float16", inputs=BIAS)).main_loop


def test_steps_print_themselves():
    assert list(map(str, LOOP.steps)) == [
        "fill L0C[256x256] float32 = bias (float32)",
        "load L0A[256x64] float16 zN = a (row_major)",
        "load L0B[64x256] float16 nZ = b (row_major)",
        "mma L0C += L0A x L0B [256x256x64] float16 -> float32, unit flag",
        "store d[256x256] float16 = relu(L0C)",
    ]


def test_steps_count_useful_and_padded_work():
    problem = Extent(257, 20, 70)
    mma = LOOP.mma.work(problem)
    assert (mma.calls, mma.useful_flops, mma.padded_flops) == (2 * 2, 2 * 257 * 20 * 70, 2 * 272 * 32 * 80)
    assert LOOP.load_b.work(problem) == Work(4, 2 * 70 * 20 * 2, 2 * 70 * 20 * 2)
    assert LOOP.store.work(problem) == Work(2, 257 * 20 * 4, 257 * 20 * 2)


@pytest.mark.parametrize(
    ("step", "arch", "message"),
    [
        (replace(LOOP.mma, accumulator=INT32), ASCEND950, "cannot pair float16"),
        (replace(LOOP.mma, block=Extent(256, 256, 24)), ASCEND950, "whole fractals"),
        (replace(LOOP.mma, b="L0A"), ASCEND950, "aliased"),
        (replace(LOOP.load_a, layout="strided"), ASCEND950, "one unit stride"),
        (LOOP.load_a, ATLAS_A2, "L0A is zZ"),
        (replace(LOOP.fill, dtype=BFLOAT16), ATLAS_A2, "cannot pair bfloat16"),
        (replace(LOOP.fill, block=Extent(16, 512, 16)), ATLAS_A2, "bias table has 1024"),
        (replace(LOOP.store, dtype=INT8), ASCEND950, "cannot pair int8"),
    ],
)
def test_a_step_validates_itself(step, arch, message):
    with pytest.raises(SpecError, match=message):
        step.validate(arch)


def test_an_mma_needs_a_fill_before_it():
    with pytest.raises(SpecError, match="L0C is not initialised"):
        validate_steps(LOOP.steps[1:], ASCEND950)
