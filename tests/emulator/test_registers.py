"""AscendC::Reg, against lane layouts worked out in NumPy."""

import ml_dtypes
import numpy as np
import pytest

from catgen.base.errors import CompileError
from catgen.emulator import In, Out, Program, Sources, catlass_headers
from catgen.hardware.arch import ASCEND950

# Each body is a vector function from the 512 bytes at `in` to the 256 at `out`, which start as 0x77.
SOURCE = """
#include "kernel_operator.h"
using namespace AscendC::Reg;
using AscendC::RoundMode;
constexpr CastTrait Trait(RegLayout layout, SatMode sat, RoundMode round) {
    return {layout, sat, MaskMergeMode::ZEROING, round};
}
constexpr CastTrait WIDEN = Trait(RegLayout::ZERO, SatMode::UNKNOWN, RoundMode::UNKNOWN);
constexpr CastTrait ODD_HALVES = Trait(RegLayout::ONE, SatMode::UNKNOWN, RoundMode::UNKNOWN);
constexpr CastTrait THIRD_BYTES = Trait(RegLayout::TWO, SatMode::UNKNOWN, RoundMode::UNKNOWN);
constexpr CastTrait TO_ODD = Trait(RegLayout::ONE, SatMode::NO_SAT, RoundMode::CAST_RINT);
constexpr CastTrait SATURATE = Trait(RegLayout::ZERO, SatMode::SAT, RoundMode::CAST_RINT);
constexpr CastTrait WRAP = Trait(RegLayout::ZERO, SatMode::NO_SAT, RoundMode::CAST_FLOOR);

template <class T> __simd_callee__ inline __ubuf__ T* As(__ubuf__ uint8_t* bytes) { return (__ubuf__ T*)bytes; }

__simd_vf__ inline void Function(__ubuf__ uint8_t* in, __ubuf__ uint8_t* out, int which) {
    RegTensor<float> x, y;
    RegTensor<half> h;
    RegTensor<bfloat16_t> b;
    RegTensor<int8_t> c;
    RegTensor<int16_t> s;
    RegTensor<int32_t> i;
    MaskReg all = CreateMask<uint8_t>(), some, other;
    uint32_t count = 70;
    LoadAlign(x, As<float>(in));
    switch (which) { CASES }
}

__global__ __vector__ void Kernel(GM_ADDR in, GM_ADDR out, int which) {
    AscendC::TPipe pipe;
    AscendC::TBuf<AscendC::TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 2048);
    auto ub = buffer.Get<uint8_t>();
    AscendC::GlobalTensor<uint8_t> source, result;
    source.SetGlobalBuffer(in);
    result.SetGlobalBuffer(out);
    AscendC::Duplicate(ub[512].ReinterpretCast<uint16_t>(), uint16_t(0x7777), 128);
    AscendC::DataCopy(ub, source, 512);
    if (which >= 0) {
        AscendC::PipeBarrier<PIPE_ALL>();
    }
    auto* base = (__ubuf__ uint8_t*)ub.GetPhyAddr();
    if (RegTensor<float> x; which == 99) {
        LoadAlign(x, (__ubuf__ float*)base);
    }
    __VEC_SCOPE__ {
        RegTensor<float> x;
        Duplicate(x, 1);
    }
    AscendC::SetCtrlSpr<60, 60>(0); // each Cast says whether it saturates
    asc_vf_call<Function>(base, base + 512, which);
    AscendC::ResetCtrlSpr<60, 60>();
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(result, ub[512], 256);
    AscendC::PipeBarrier<PIPE_ALL>();
}

int catemu_entry(const catemu::Argument* arguments) {
    Kernel<<<1, nullptr, nullptr>>>(arguments[0].pointer, arguments[1].pointer, int(arguments[2].integer));
    return 0;
}
"""
X = (np.arange(128, dtype=np.float32) - 30.25) ** 3 * 4
BYTES, SHORTS = X.view(np.int8), X.view(np.int16)
LANE = np.arange(64)
UNTOUCHED = np.full(256, 0x77, np.uint8).view(np.float32)
STORE_X, STORE_H = "StoreAlign(As<float>(out), x, all);", "StoreAlign(As<half>(out), h, all);"
STORE_C, STORE_S = "StoreAlign(As<int8_t>(out), c, all);", "StoreAlign(As<int16_t>(out), s, all);"


def spread(values, ratio, position=0):
    lanes = np.zeros((len(values), ratio), values.dtype)
    lanes[:, position] = values
    return lanes.ravel()


def load_shorts(mode):
    return f"LoadAlign<int16_t, LoadDist::DIST_{mode}>(s, As<int16_t>(in) + 16);" + STORE_S


RIGHT = {
    "unpack": (load_shorts("UNPACK_B16"), spread(SHORTS[16:80], 2)),
    "unpack four": (
        "LoadAlign<int8_t, LoadDist::DIST_UNPACK4_B8>(c, As<int8_t>(in));" + STORE_C,
        spread(BYTES[:64], 4),
    ),
    "upsample": (load_shorts("US_B16"), SHORTS[16:80].repeat(2)),
    "downsample": ("LoadAlign<int16_t, LoadDist::DIST_DS_B16>(s, As<int16_t>(in));" + STORE_S, SHORTS[::2]),
    "element to block": (load_shorts("E2B_B16"), SHORTS[16:24].repeat(16)),
    "block": (load_shorts("BLK"), np.tile(SHORTS[16:32], 8)),
    "broadcast": ("LoadAlign<float, LoadDist::DIST_BRC_B32>(x, As<float>(in) + 3);" + STORE_X, X[3].repeat(64)),
    "pack": (
        "LoadAlign(s, As<int16_t>(in)); StoreAlign<int16_t, StoreDist::DIST_PACK_B32>(As<int16_t>(out), s, all);",
        SHORTS[:128:2],
    ),
    "first element": ("StoreAlign<float, StoreDist::DIST_FIRST_ELEMENT_B32>(As<float>(out), x, all);", X[:1]),
    "post update": (
        "auto* at = As<float>(in); LoadAlign<float, PostLiteral::POST_MODE_UPDATE>(x, at, 64); LoadAlign(x, at);"
        + STORE_X,
        X[64:],
    ),
    "tail mask": (
        "UpdateMask<float>(count); some = UpdateMask<float>(count); StoreAlign(As<float>(out), x, some);",
        X[:6],
    ),
    "scattered store": (
        "some = CreateMask<float, MaskPattern::M3>(); StoreAlign(As<float>(out), x, some);",
        np.where(LANE % 3 == 0, X[:64], UNTOUCHED),
    ),
    "zeroing": (
        "some = CreateMask<float, MaskPattern::Q>(); Adds(x, x, 1, some);" + STORE_X,
        np.where(LANE < 16, X[:64] + 1, 0),
    ),
    "merging": (
        "some = CreateMask<float, MaskPattern::H>(); Add<float, MaskMergeMode::MERGING>(x, x, x, some);" + STORE_X,
        np.where(LANE < 32, 2 * X[:64], X[:64]),
    ),
    "select": (
        "Compares<float, AscendC::CMPMODE::GT>(some, x, 0, all);"
        "Compares<float, AscendC::CMPMODE::LE>(other, x, 999, all);"
        "And(some, some, other, all); Duplicate(y, 5); Select(x, y, x, some);" + STORE_X,
        np.where((X[:64] > 0) & (X[:64] <= 999), 5, X[:64]),
    ),
    "widen odd": (
        "LoadAlign(b, As<bfloat16_t>(in)); Cast<float, bfloat16_t, ODD_HALVES>(x, b, all);" + STORE_X,
        X[:64].view(ml_dtypes.bfloat16)[1::2].astype(np.float32),
    ),
    "widen four": (
        "LoadAlign(c, As<int8_t>(in)); Cast<int32_t, int8_t, THIRD_BYTES>(i, c, all);"
        "StoreAlign(As<int32_t>(out), i, all);",
        BYTES[2:256:4].astype(np.int32),
    ),
    "narrow to odd": (
        "some = CreateMask<float, MaskPattern::H>(); Cast<half, float, TO_ODD>(h, x, some);" + STORE_H,
        spread(np.where(LANE < 32, np.where(X[:64] < -65520, -np.inf, X[:64]), 0).astype(np.float16), 2, 1),
    ),
    "saturate": (
        "Cast<half, float, SATURATE>(h, x, all);" + STORE_H,
        spread(X[:64].clip(-65504, 65504).astype(np.float16), 2),
    ),
    "wrap": (
        "Cast<int16_t, float, WRAP>(s, x, all);" + STORE_S,
        spread(np.floor(X[:64]).astype(np.int64).astype(np.int16), 2),
    ),
    "barrier": (
        STORE_X
        + "LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>(); LoadAlign(y, As<float>(out)); Add(x, x, y, all);"
        "LocalMemBar<MemType::VEC_ALL, MemType::VEC_ALL>();" + STORE_X,
        2 * X[:64],
    ),
    "garbage that is masked out": (
        "LoadAlign(x, As<float>(in) + 120 + 64); some = CreateMask<float, MaskPattern::VL8>(); Abs(x, x, some);"
        + STORE_X,
        np.where(LANE < 8, UNTOUCHED, 0),
    ),
}
WRONG = {
    "misaligned": "LoadAlign(x, As<float>(in) + 1);",
    "out_of_bounds": "LoadAlign(x, As<float>(in + 248 * 1024 - 32));",
    "race": STORE_X + "LoadAlign(y, As<float>(out));",
    "uninitialized": "LoadAlign<half, LoadDist::DIST_UNPACK_B16>(h, As<half>(in + 1024));"
    "Cast<float, half, WIDEN>(y, h, all); Max(x, x, y, all);" + STORE_X,
}
BODIES = [*(body for body, _ in RIGHT.values()), *WRONG.values()]


def build(bodies):
    cases = "\n".join(f"case {number}: {{ {body} break; }}" for number, body in enumerate(bodies))
    return Program(
        Sources(files=(), arch=ASCEND950, headers=catlass_headers(None), text=SOURCE.replace("CASES", cases))
    )


@pytest.fixture(scope="module")
def run():
    with build(BODIES) as program:
        yield lambda which: program.call([In("in", X), Out("out", (256,), np.dtype(np.uint8)), which], strict=True)


@pytest.mark.parametrize("name", RIGHT)
def test_lanes(run, name):
    body, expected = RIGHT[name]
    outcome = run(BODIES.index(body))
    assert not outcome.findings
    out = outcome.outputs["out"]
    np.testing.assert_array_equal(out[: expected.nbytes].view(expected.dtype), expected)
    assert np.all(out[expected.nbytes :] == 0x77)


@pytest.mark.parametrize("kind", WRONG)
def test_faults(run, kind):
    assert [finding.kind for finding in run(BODIES.index(WRONG[kind])).findings] == [kind]


def test_a_vector_function_races_with_a_copy_that_it_does_not_wait_for(run):
    (finding,) = run(-1).findings
    assert finding.kind == "race" and "vector function" in finding.message


def test_registers_exist_only_in_a_vector_function(run):
    (finding,) = run(99).findings
    assert finding.kind == "parameter" and "outside" in finding.message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("Exp(b, b, all);", "does not support"),
        ("Cast<half, float, WIDEN>(h, x, all);", "rounding mode"),
        ("Neg<float, MaskMergeMode::MERGING>(x, x, all);", "Neg does not support this MaskMergeMode"),
    ],
)
def test_what_the_device_lacks_does_not_compile(body, words):
    with pytest.raises(CompileError, match=words), build([body]) as program:
        program.wait()
