"""What the pages ask of a call: each fault gives its finding, and the mended call gives none."""

import numpy as np
import pytest

from highlevel.cases import A2, A5, Cases

CASES = Cases()
ONES = np.ones(512, np.float32)
SHAPE = "uint32_t shape[] = {4, 128};"
AR = "ReduceSum<float, Pattern::Reduce::AR"
EAT_UB = "TBuf<> rest; LocalTensor<uint8_t> left; PopStackBuffer<uint8_t, TPosition::LCM>(left);"
FILL = "auto gm = Gm<float>(x)[4096]; Fill(gm, 64, 1.0f); auto more = gm[64];"
BARRIER = "PipeBarrier<PIPE_V>();"
PAD = "PadTiling t{8, 61, 61}; PadParams p"
# The fault, the mended code, what is reported, and on which chips. `y` has 512 floats, and is stored in the end.
FAULTS = [
    ("Tanh(y, a[1], 512)", "Tanh(y, a, 512)", "error[misaligned]: the source of Tanh", (A2, A5)),
    ("Tanh(y, a, 520)", "Tanh(y, a, 512)", "error[out_of_bounds]: Tanh", (A2, A5)),
    (
        "Tanh(y, a); Tanh(y[8], y, 64)",
        "Tanh(y, a); Tanh(y[64], y, 64)",
        "error[parameter]: the destination of Tanh partly",
        (A2, A5),
    ),
    (
        "Gelu(y, a, 512); Tanh(y, y)",
        "Gelu(y, a, 512); Gelu(y, y, 512)",
        "warning[parameter]: the destination of Tanh overlaps",
        (A2, A5),
    ),
    (
        "Tanh(y, a); Swish(y, y, 512, 1.0f)",
        "Swish(y, a, 512, 1.0f)",
        "error[parameter]: the destination of Swish",
        (A2,),
    ),
    ("Tanh(y, a); Sign(y, y)", "Sign(y, a)", "error[parameter]: the destination of Sign", (A2,)),
    ("Tanh(y, a); Fmod(y, a, y)", "Fmod(y, a, b)", "error[parameter]: the destination of Fmod", (A2,)),
    ("Abs(b, a, 512); Erf(y, b)", f"Abs(b, a, 512); {BARRIER} Erf(y, b)", "warning[race]: Erf on V", (A2,)),
    ("Abs(b, a, 512); GeGLU(y, a, b)", "Abs(b, a, 512); GeGLU(y, b, a)", "warning[race]: GeGLU on V", (A2,)),
    ("Log(b, a); Abs(y, b, 512)", "Silu(b, a, 512); Abs(y, b, 512)", "warning[race]: Abs on V", (A2,)),
    ("Acos(b, a); Abs(y, b, 512)", "Acos(b, a); Abs(a, c, 512); Abs(y, c, 512)", "which Acos on V", (A2,)),
    (
        "Abs(b, a, 512); ClampMax(c, a, 1.0f, 512); Abs(y, b, 512)",
        "Abs(b, a, 512); Erf(c, a); Abs(y, b, 512)",
        "warning[race]: Abs on V",
        (A2,),
    ),
    (
        f"Duplicate(b, 1e5f, 512); {BARRIER} Sin(y, b)",
        f"Duplicate(b, 65504.0f, 512); {BARRIER} Sin(y, b)",
        "outside the range that its page allows",
        (A2, A5),
    ),
    ("Tanh(y, a); Silu(y, y, 512)", "Silu(y, a, 512)", "error[parameter]: the destination of Silu", (A2,)),
    (
        "Erf(y, a, a.ReinterpretCast<uint8_t>())",
        "Erf(y, a, tmp)",
        "error[parameter]: the temporary buffer of Erf overlaps its source",
        (A2,),
    ),
    (
        "tmp.SetSize(64); Erf(y, a, tmp)",
        "GetErfMaxMinTmpSize(Dims({512}), 4, false, most, least); tmp.SetSize(least); Erf(y, a, tmp)",
        "error[capacity]: Erf asks for 768 bytes",
        (A2,),
    ),
    (
        "tmp.SetSize(736); Erf(y, a, tmp)",
        "tmp.SetSize(768); Erf(y, a, tmp)",
        "warning[capacity]: Erf asks for 768",
        (A2,),
    ),
    (
        f"{SHAPE} Tanh(y, a); tmp.SetSize(992); {AR}>(y, a, tmp, shape, true)",
        "GetReduceSumMaxMinTmpSize(Dims({4, 128}), ge::DT_FLOAT, ReducePattern::AR, true, false, most, least);"
        f"{SHAPE} Tanh(y, a); tmp.SetSize(least); {AR}>(y, a, tmp, shape, true)",
        "error[capacity]: ReduceSum asks for 1024",
        (A2,),
    ),
    (
        "tmp.SetSize(64); SoftMax<float>(y, a, tmp, ROWS)",
        "tmp.SetSize(GetSoftMaxMinTmpSize(Dims({4, 128}), 4, false)); SoftMax<float>(y, a, tmp, ROWS)",
        "warning[capacity]: SoftMax asks for",
        (A5,),
    ),
    (
        f"{EAT_UB} pipe.InitBuffer(rest, left.GetSize()); Tanh(y, a)",
        f"{EAT_UB} pipe.InitBuffer(rest, left.GetSize() - 256); Tanh(y, a)",
        "error[capacity]: Tanh asks for 256 bytes of temporary space, and TPipe has left only 0",
        (A2,),
    ),
    ("pipe.Destroy(); Tanh(y, a)", "pipe.Destroy(); Tanh(y, a, tmp)", "error[lifetime]: the stack buffer", (A2,)),
    (
        "c.SetSize(80); Tanh(b, a, c[8].ReinterpretCast<uint8_t>()); Abs(y, c[72], 432); Abs(y[432], b, 80)",
        "c.SetSize(80); Tanh(b, a, c[8].ReinterpretCast<uint8_t>()); Abs(y, c[80], 432); Abs(y[432], b, 80)",
        "error[uninitialized]",
        (A2,),
    ),
    (
        "Tanh(b, a, c.ReinterpretCast<uint8_t>()); Add(y, b, c, 512)",
        "Tanh(b, a, tmp); Add(y, b, c, 512)",
        "error[uninitialized]",
        (A2,),
    ),
    (
        f"{SHAPE} {AR}, true>(b, a, tmp, shape, true); Adds(y, a, 0.0f, 512)",
        f"{SHAPE} {AR}, false>(b, a, tmp, shape, true); Adds(y, a, 0.0f, 512)",
        "error[uninitialized]",
        (A2, A5),
    ),
    (
        "auto unset = tmp.ReinterpretCast<float>(); Tanh(unset, a, 511); SoftMax<float>(y, unset, ROWS)",
        "auto unset = tmp.ReinterpretCast<float>(); Tanh(unset, a, 512); SoftMax<float>(y, unset, ROWS)",
        "error[uninitialized]",
        (A2, A5),
    ),
    (
        "DataCopy(a, Gm<float>(x), 512); Sigmoid(y, a)",
        "DataCopy(a, Gm<float>(x), 512); Sync<HardEvent::MTE2_V>(); Sigmoid(y, a)",
        "error[race]: Sigmoid on V",
        (A2, A5),
    ),
    (
        "DataCopy(y, Gm<float>(x), 512); Sync<HardEvent::MTE2_V>(); Arange(y, 0.0f, 1.0f, 512)",
        "DataCopy(y, Gm<float>(x), 512); Sync<HardEvent::MTE2_S>(); Arange(y, 0.0f, 1.0f, 512)",
        "warning[race]: Arange on S",
        (A2,),
    ),
    (f"Tanh(y, a); {FILL} Fill(more, 64, 2.0f)", f"Tanh(y, a); {FILL} Fill(more, 99, 1.0f)", "error[race]", (A2, A5)),
    (
        "SoftMax<float>(y, a, SoftMaxTiling{})",
        "SoftMax<float>(y, a, SoftMaxTiling{}, {4, 128, 4, 100})",
        "SoftMax: it has no shape",
        (A2, A5),
    ),
    (
        "SoftMax<float>(y, a, SoftMaxTiling{}, {4, 127, 4, 127})",
        "SoftMax<float>(y, a, SoftMaxTiling{}, {4, 128, 4, 127})",
        "not a multiple of 32",
        (A2, A5),
    ),
    (
        f"{PAD}(2, 2, 0); Pad(y, a, p, t)",
        f"{PAD}(1, 2, 0); Pad(y, a, p, t)",
        "error[parameter]: Pad: a padded row ends",
        (A2, A5),
    ),
    (
        "uint32_t to[] = {128, 4}, from[] = {1, 4}; Broadcast<float, 2, 0>(y, a, to, from)",
        "uint32_t to[] = {64, 8}, from[] = {1, 8}; Broadcast<float, 2, 0>(y, a, to, from)",
        "error[parameter]: Broadcast: with axis 0, a row takes 16 bytes",
        (A2,),
    ),
]
PAIRS = []
for faulty, mended, message, chips in FAULTS:
    pair = [
        CASES.add(code.replace("ROWS", "SoftMaxTiling{}, {4, 128, 4, 128}"), [ONES] * 3, [ONES], chips=chips)
        for code in (faulty, mended)
    ]
    PAIRS += [pytest.param(*pair, message, chip, id=f"{chip} {faulty[-50:]}") for chip in chips]


@pytest.mark.parametrize(("faulty", "mended", "message", "chip"), PAIRS)
def test_a_fault_is_found_and_its_mending_is_clean(faulty, mended, message, chip):
    findings = CASES.run(faulty, chip).findings
    assert any(message in str(finding) for finding in findings), "\n".join(map(str, findings))
    assert not CASES.run(mended, chip).findings
