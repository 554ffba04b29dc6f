"""verify's data and bounds pass an online softmax in float32, and fail one with a fault."""

from functools import partial

import numpy as np
import pytest
from plain_attention import MASKS, SCORES, attend, attention_spec

import catgen
from catgen.ir.case import Case
from catgen.oracle.compare import Comparison
from catgen.oracle.evaluate import expected_blocks
from catgen.oracle.inputs.attention import AttentionData

CASES = [
    Case("one query", (1, 1, 700)),
    Case("more queries than keys", (2, 70, 45)),
    Case("rising", (1, 7, 389), rising=True),
    Case("large", (2, 5, 165), large=True),
    Case("short", (4, 3, 263), stops_short=True),
]


def online(scores, v, dtype, fault=""):
    top = np.full((len(scores), 1), -1e4 if fault == "a finite start" else -np.inf, np.float32)
    total, acc = np.zeros_like(top), np.zeros((len(scores), v.shape[1]), np.float32)
    for first in range(0, len(v), 64):
        block = scores[:, first : first + 64]
        before, top = top, np.maximum(top, block.max(1, keepdims=True))
        top = np.zeros_like(top) if fault == "no maximum" else top
        base = np.where(top == -np.inf, 0, top)
        weights, rescale = np.exp(block - base), np.exp(before - base)
        is_missed = fault == "no last rescale" and first + 64 >= len(v)
        total = total * (1 if fault == "no rescale of the sum" else rescale) + weights.sum(1, keepdims=True)
        acc = acc * (1 if is_missed else rescale) + weights.astype(dtype).astype(np.float32) @ v[first : first + 64]
    return acc / np.where((total > 0) | (fault == "0 / 0"), total, 1), top + np.log(total)


def judge(spec, case, score, mask, fault="", change=lambda arrays: arrays):
    dtype = spec.program.attention.dtype.numpy
    arrays = AttentionData(spec.program).arrays(case)
    found = attend(change(arrays), score, mask, partial(online, dtype=dtype, fault=fault), np.float32)
    comparisons = {out: Comparison(out, found[out.name].astype(out.dtype.numpy)) for out in spec.program.graph.outputs}
    for output, index, expected in expected_blocks(spec.program, arrays):
        comparisons[output].add(index, expected)
    return list(comparisons.values())


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize(("score", "mask"), [*zip(SCORES, MASKS, strict=False), ("plain", "band by head")])
def test_a_right_softmax_passes_with_nearly_everything_compared(dtype, score, mask):
    spec = attention_spec(score, mask, dtype=dtype, value_dim=48, page_size=16 * (dtype == "float16"))
    for case in CASES:
        for comparison in judge(spec, case, SCORES[score][1], MASKS[mask][1]):
            assert comparison.worst <= 1, (case, comparison.mismatch((1, 1)))
            assert comparison.checked > (0.5 if case.large else 0.95), case


@pytest.mark.parametrize("shape", [(1, 1, 9000), (1, 40, 300)])
@pytest.mark.parametrize(
    "wrong",
    [
        lambda i, j, x: (j < i) & (i - j < x["window"]),
        lambda i, j, x: (j <= i) & (i - j <= x["window"]),
        lambda i, j, x: (j <= i) & (i - j < x["window"] - 1),
    ],
)
def test_a_mask_that_is_off_by_one_fails_however_long_the_sequence(shape, wrong):
    spec = attention_spec(mask="window", dtype="bfloat16", heads=8)
    o, _ = judge(spec, Case("", shape), SCORES["plain"][1], wrong)
    assert o.worst > 5


@pytest.mark.parametrize(
    ("fault", "case"),
    [("no last rescale", 2), ("no rescale of the sum", 2), ("no maximum", 3), ("a finite start", 3), ("0 / 0", 1)],
)
def test_a_wrong_softmax_fails(fault, case):
    spec = attention_spec(mask="causal", dtype="bfloat16")
    o, _ = judge(spec, CASES[case], SCORES["plain"][1], MASKS["causal"][1], fault)
    assert o.worst > 5


def test_a_read_past_a_sequences_end_meets_nan_and_the_report_names_the_batch():
    def longer(arrays):
        return arrays | {"kv_lengths": arrays["kv_lengths"] + [0, 0, 0, 1]}

    o, _ = judge(attention_spec(page_size=16), CASES[4], SCORES["plain"][1], MASKS["none"][1], change=longer)
    assert "(384 are NaN), in batch 3; every query; every head; every column" in o.mismatch((1, 1))


@pytest.mark.parametrize(
    ("arch", "right", "wrong"),
    [
        ("ascend950", "Reg::MulAddDst(own, earlier, fall, all);", "Reg::Add(own, own, earlier, all);"),
        ("atlas_a2", "FusedMulAdd(rows.sum, rows.decay, rows.part,", "Add(rows.sum, rows.sum, rows.part,"),
    ],
)
def test_verify_fails_a_kernel_that_misses_a_rescale(tmp_path, arch, right, wrong):
    header = catgen.generate(attention_spec(mask="causal", arch=arch), tmp_path / "p") / "catgen/attention/softmax.hpp"
    assert right in header.read_text()
    header.write_text(header.read_text().replace(right, wrong))
    cases = {case.label: case for case in catgen.verify(tmp_path / "p").cases}
    assert cases["one query and one key"].ok
    assert cases["a maximum that arrives last"].worst > 100


def test_verify_fails_a_kernel_whose_window_is_one_key_too_long(tmp_path):
    spec = attention_spec(mask="window", heads=8)
    longer = spec.attention.model_copy(update={"mask": spec.attention.mask.replace("< window", "<= window")})
    wrong = catgen.generate(spec.model_copy(update={"attention": longer}), tmp_path / "wrong")
    project = catgen.generate(spec, tmp_path / "p")
    (project / "attend.hpp").write_text((wrong / "attend.hpp").read_text())
    assert catgen.verify(project, [(1, 1, 3000)]).cases[0].worst > 100
