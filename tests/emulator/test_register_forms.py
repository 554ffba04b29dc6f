"""The 3510's masks, shifts, fp4 casts and older names, against NumPy and the API pages' rules."""

import ml_dtypes
import numpy as np
import pytest

from catgen.hardware.arch import ASCEND950
from emulator.device import Kernels, result

# A case has its sources at bytes 0 and 256 of UB, and leaves its result in the zeros at 512.
KERNELS = Kernels(
    ASCEND950,
    """
template <class T> __aicore__ inline LocalTensor<T> A() { return At<T>(0); }
template <class T> __aicore__ inline LocalTensor<T> B() { return At<T>(256); }
template <class T> __aicore__ inline LocalTensor<T> D() { return At<T>(512); }
using Bytes = __ubuf__ uint8_t*;
constexpr ExpConfig EXP_FLUSHES{ExpAlgo::PRECISION_1ULP_FTZ_TRUE}, EXP_KEEPS{ExpAlgo::PRECISION_1ULP_FTZ_FALSE};
constexpr Reg::DivSpecificMode
    DIV_FLUSHES{Reg::MaskMergeMode::ZEROING, false, DivAlgo::PRECISION_0ULP_FTZ_TRUE},
    DIV_KEEPS{Reg::MaskMergeMode::ZEROING, false, DivAlgo::PRECISION_0ULP_FTZ_FALSE};
template <int layout, RoundMode rounding> constexpr Reg::CastTrait FP4{
    Reg::RegLayout(layout), Reg::SatMode::UNKNOWN, Reg::MaskMergeMode::ZEROING, rounding};
""",
)
CPP = {"float32": "float", "float16": "half"}
RANDOM = np.random.default_rng(0)
A, B = np.float32(RANDOM.integers(-40, 40, (2, 64)) / 8)
WORDS, OTHER_WORDS = RANDOM.integers(0, 1 << 32, (2, 64), dtype=np.uint32)
SHORTS = WORDS.view(np.int16)
# The mask registers p, q and m, one bit for each byte of a register.
P, Q, M = MASKS = RANDOM.random((3, 256)) < 0.5
CASES = {}


def packed(bits):
    return np.packbits(bits, bitorder="little")


def unpacked(array):
    return np.unpackbits(array.view(np.uint8), bitorder="little")


def on_tensors(name, body, expected, a=A, b=B, rtol=0):
    run = KERNELS.add(f"""
        DataCopy(A<uint8_t>(), Gm<uint8_t>(x), 512); DataCopy(At<uint8_t>(1024), Gm<uint8_t>(y), 96);
        Duplicate(D<int16_t>(), int16_t(0), 128); Drain();
        {body}
        Drain(); DataCopy(Gm<uint8_t>(out), D<uint8_t>(), 256); Drain();""")
    CASES[name] = run, np.concatenate([a.view(np.uint8), b.view(np.uint8)]), expected.ravel(), rtol


def on_registers(name, body, expected, a=A, b=B, rtol=0, *, before="", after=""):
    """`body` sees the sources in the registers a and b, and `to`, where its result goes."""
    element, function = CPP.get(a.dtype.name, f"{a.dtype.name}_t"), f"Function{KERNELS.count}"
    KERNELS.text += f"""__simd_vf__ inline void {function}(Bytes ub) {{
        using namespace Reg;
        using T = {element};
        RegTensor<T> a, b;
        MaskReg all = CreateMask<uint8_t>(), p, q, m, d, e;
        auto* to = (__ubuf__ T*)(ub + 512);
        LoadAlign(a, (__ubuf__ T*)ub); LoadAlign(b, (__ubuf__ T*)(ub + 256));
        LoadAlign(p, ub + 1024); LoadAlign(q, ub + 1056); LoadAlign(m, ub + 1088);
        {body}
    }}\n"""
    call = f"VF_CALL<{function}>((Bytes)A<uint8_t>().GetPhyAddr());"
    on_tensors(f"Reg {name}", before + call + after, expected, a, b, rtol)


def on_lanes(name, body, *rest):
    on_registers(name, body + "StoreAlign(to, a, all);", *rest)


def on_masks(name, body, bits, *rest, **options):
    on_registers(name, body + "StoreAlign(ub + 512, d);", packed(bits), *rest, **options)


on_tensors("Ands", "Ands(D<int16_t>(), A<int16_t>(), int16_t(-86), 128);", SHORTS & -86, SHORTS)
on_tensors("FusedAbsSub", "FusedAbsSub(D<float>(), A<float>(), B<float>(), 64);", abs(A - B))
on_tensors("FusedExpSub", "FusedExpSub(D<float>(), A<float>(), B<float>(), 64);", np.exp(A - B), rtol=1e-6)
on_tensors("PairReduceSum", "PairReduceSum(D<float>(), A<float>(), 1, 64, 1, 1, 8);", A[::2] + A[1::2])
on_tensors("GetVecLen", "D<uint32_t>().SetValue(0, GetVecLen());", np.uint32([256]))

on_lanes("FusedAbsSub", "FusedAbsSub(a, a, b, m);", abs(A - B) * M[::4])
on_lanes("FusedExpSub", "FusedExpSub(a, a, b, m);", np.exp(A - B) * M[::4], A, B, 1e-6)
on_lanes("Log10", "Log10(a, a, m);", np.log10(A + 7) * M[::4], A + 7, B, 1e-6)
on_lanes("Xor", "Xor(a, a, b, m);", (WORDS ^ OTHER_WORDS) * M[::4], WORDS, OTHER_WORDS)
for kind, reduce, neutral in [("Sum", np.sum, 0), ("Max", np.max, -np.inf), ("Min", np.min, np.inf)]:
    blocks = np.where(np.arange(64) % 3 == 0, A, np.float32(neutral)).reshape(8, 8)
    old_name = f"Reduce{kind}WithDataBlock"
    on_lanes(old_name, f"{old_name}(a, a, CreateMask<T, MaskPattern::M3>());", reduce(blocks, axis=1))
on_registers(
    "GetSpr",
    "UnalignReg u; auto* spare = to + 256; Squeeze<T, GatherMaskMode::STORE_REG>(a, a, m);"
    "StoreUnAlign(spare, a, u); StoreUnAlignPost(spare, u);",
    np.int64([4 * M[::4].sum()]),
    before="ClearSpr<SpecialPurposeReg::AR>();",
    after="Drain(); D<int64_t>().SetValue(0, GetSpr<SpecialPurposeReg::AR>());",
)

# Some of these results are subnormal, and none is near the border.
SMALLEST = np.finfo(np.float32).smallest_normal
POWERS, TINY = np.float32([-90, -80] * 32), np.float32([1, -1, 64, -64] * 16) * SMALLEST
EXPONENTIALS = np.float32(np.exp(np.float64(POWERS)))
for mode, least in [("FLUSHES", SMALLEST), ("KEEPS", 0)]:
    exponentials, quotients = (np.where(abs(exact) < least, 0, exact) for exact in (EXPONENTIALS, TINY / 8))
    on_tensors(f"Exp {mode}", f"Exp<float, EXP_{mode}>(D<float>(), A<float>(), 64);", exponentials, POWERS, rtol=2e-6)
    on_lanes(f"Div {mode}", f"Div<T, &DIV_{mode}>(a, a, b, all);", quotients, TINY, np.full(64, 8, np.float32))

# The counts go past the width, where NumPy too gives 0 or the sign. No signed element overflows to the left.
COUNTS = np.arange(64, dtype=np.int32) % 40
for direction, shift, values, counts in [
    ("Left", np.left_shift, WORDS, COUNTS),
    ("Left", np.left_shift, WORDS.view(np.int32) >> 16, COUNTS % 16),
    ("Right", np.right_shift, WORDS, COUNTS),
    ("Right", np.right_shift, WORDS.view(np.int32), COUNTS),
]:
    op, cpp, each = f"Shift{direction}", f"{values.dtype}_t", shift(values, counts.astype(values.dtype))
    on_tensors(f"{op} {cpp}", f"{op}(D<{cpp}>(), A<{cpp}>(), {cpp}(5), 64);", shift(values, 5), values)
    on_tensors(f"{op} each {cpp}", f"{op}(D<{cpp}>(), A<{cpp}>(), B<int32_t>(), 64);", each, values, counts)
    on_lanes(f"{op}s {cpp}", f"{op}s(a, a, int16_t(5), m);", shift(values, 5) * M[::4], values)
    on_lanes(f"{op} {cpp}", f"{op}(a, a, (RegTensor<int32_t>&)b, m);", each * M[::4], values, counts)

# A signed left shift keeps the sign bit and drops the one below it. The first two rows are the API page's example.
SIGNED, BY, SHIFTED = (
    np.uint16([(0xAAAA, 1, 0xD554), (0xAAAA, 3, 0xD550), (0x5555, 1, 0x2AAA), (0xAAAA, 17, 0)] * 32)
    .T.copy()
    .view(np.int16)
)
on_tensors("ShiftLeft's sign", "ShiftLeft(D<int16_t>(), A<int16_t>(), B<int16_t>(), 128);", SHIFTED, SIGNED, BY)
on_lanes("ShiftLeft's sign", "ShiftLeft(a, a, b, all);", SHIFTED, SIGNED, BY)

# A carry means that nothing was borrowed. Where the sources are equal, the carry that comes in decides.
SUBTRAHENDS = np.where(np.arange(64) % 3 == 0, WORDS, OTHER_WORDS)
DIFFERENCES = np.int64(WORDS) - SUBTRAHENDS - ~P[::4]
on_lanes("SubC", "SubC(d, a, a, b, p, all);", DIFFERENCES.astype(np.uint32), WORDS, SUBTRAHENDS)
on_masks("SubC's carry", "SubC(d, a, a, b, p, all);", np.outer(DIFFERENCES >= 0, [1, 0, 0, 0]), WORDS, SUBTRAHENDS)

on_masks("MaskMov", "MaskMov(e, p); MaskMov(d, e, m);", P & M)
on_masks("MaskAnd", "MaskAnd(d, p, q, m);", P & Q & M)
on_masks("MaskOr", "MaskOr(d, p, q, m);", (P | Q) & M)
on_masks("MaskXor", "MaskXor(d, p, q, m);", (P ^ Q) & M)
on_masks("MaskNot", "MaskNot(d, p, m);", ~P & M)
on_masks("MaskSel", "MaskSel(d, p, q, m);", np.where(M, P, Q))
on_masks("MaskSel in place", "d = q; MaskSel(d, p, d, m);", np.where(M, P, Q))
for part, half, padding in [("LOWEST", P[:128], (0, 128)), ("HIGHEST", P[128:], (128, 0))]:
    for old in ("", "Mask"):
        on_masks(f"{old}Pack {part}", f"{old}Pack<HighLowPart::{part}>(d, p);", np.pad(P[::2], padding))
        on_masks(f"{old}UnPack {part}", f"{old}UnPack<HighLowPart::{part}>(d, p);", np.outer(half, [1, 0]))
for width, prefix in [(1, ""), (2, "Mask"), (4, "")]:
    lanes = np.stack([P, Q]).reshape(2, -1, width)
    for op, bits in [
        (f"{prefix}Interleave", lanes.swapaxes(0, 1)),
        (f"{prefix}DeInterleave", lanes.reshape(-1, 2, width).swapaxes(0, 1)),
    ]:
        on_masks(f"{op} b{8 * width}", f"{op}<uint{8 * width}_t>(d, e, p, q); StoreAlign(ub + 544, e);", bits)
LOW, HIGH = WORDS.view(np.uint64)[:2]
for values, part in [(SHORTS, 15), (WORDS, 5)]:
    width = values.itemsize
    bits = unpacked(values).reshape(-1, len(values)).repeat(width, axis=1)
    on_masks(f"MaskGenWithRegTensor b{8 * width}", f"MaskGenWithRegTensor<T, {part}>(d, a);", bits[part], values)
    set_mask = f"SetMaskNorm(); SetVectorMask<{values.dtype}_t>({HIGH if width == 2 else 0}u, {LOW}u);"
    on_masks(f"MoveMask b{8 * width}", "d = MoveMask<T>();", bits[0], values, before=set_mask, after="ResetMask();")

# A byte holds two fp4 numbers, the first in its low half. The RegLayout picks one byte of every four.
MAGNITUDES = {
    "fp4x2_e2m1_t": np.arange(8, dtype=np.uint8).view(ml_dtypes.float4_e2m1fn).astype(np.float64),
    "fp4x2_e1m2_t": np.arange(8) / 4,
}
ROUNDINGS = {
    "RINT": np.rint,
    "ROUND": lambda steps: np.trunc(steps + np.copysign(0.5, steps)),
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
}
for fp4, magnitudes in MAGNITUDES.items():
    for layout in (0, 3):
        codes = np.stack(np.divmod(WORDS.view(np.uint8)[layout::4], 16)[::-1], axis=1)
        on_lanes(
            f"from {fp4} {layout}",
            f"Cast<T, {fp4}, FP4<{layout}, RoundMode::UNKNOWN>>(a, (RegTensor<{fp4}>&)b, all);",
            np.r_[magnitudes, -magnitudes][codes].astype(ml_dtypes.bfloat16),
            np.zeros(128, ml_dtypes.bfloat16),
            WORDS,
        )
    # Every quarter step between neighbours, then what saturates. A NaN becomes 0.
    quarters = np.interp(np.arange(1, 29) / 4, np.arange(8), magnitudes)
    values = np.resize(np.r_[quarters, -quarters, 7, -100, np.inf, -np.inf, np.nan], 128)
    steps = np.copysign(np.interp(abs(np.nan_to_num(values)), magnitudes, np.arange(8)), values)
    for index, (rounding, to_whole) in enumerate(ROUNDINGS.items()):
        layout, codes = index % 4, np.uint8(abs(to_whole(steps)) + 8 * (values < 0))
        on_lanes(
            f"to {fp4} {rounding}",
            f"Cast<{fp4}, T, FP4<{layout}, RoundMode::CAST_{rounding}>>((RegTensor<{fp4}>&)a, b, all);",
            np.pad((codes[::2] | codes[1::2] << 4)[:, None], ((0, 0), (layout, 3 - layout))),
            np.zeros(128, ml_dtypes.bfloat16),
            values.astype(ml_dtypes.bfloat16),
        )


@pytest.mark.parametrize("name", CASES)
def test_values(name):
    run, sources, expected, rtol = CASES[name]
    out = result(run(sources, packed(MASKS), out=(256, np.uint8)))
    actual = out[: expected.nbytes].view(expected.dtype)
    np.testing.assert_allclose(actual.astype(np.float64), expected.astype(np.float64), rtol=rtol)
    assert not out[expected.nbytes :].any()
