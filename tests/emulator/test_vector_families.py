"""The vector instructions beyond plain arithmetic, against NumPy. One program for each architecture holds them all."""

import ml_dtypes
import numpy as np
import pytest

from catgen.hardware.arch import ARCHS
from emulator.device import Kernels

A2, A5 = ARCHS["atlas_a2"], ARCHS["ascend950"]
# UB holds X at byte 0 and `y` at byte 2048. A case leaves its result at byte 4096.
PRELUDE = """
template <class T> __aicore__ inline LocalTensor<T> D(uint32_t bytes = 0) { return At<T>(4096 + bytes); }
template <class T> __aicore__ inline LocalTensor<T> Y(uint32_t bytes = 0) { return At<T>(2048 + bytes); }
template <class T> __aicore__ inline __ubuf__ T* P(uint32_t bytes) { return (__ubuf__ T*)At<T>(bytes).GetPhyAddr(); }
"""
FRAME = """
    auto a = At<float>(0), b = At<float>(1024), d = D<float>(), spare = At<float>(8192);
    uint64_t kept;
    DataCopy(a, Gm<float>(x), 512);
    DataCopy(Y<uint8_t>(), Gm<uint8_t>(y), 2048);
    Duplicate(d, 1.0f, 512);
    Drain();
    switch (option / 4096) {{ {cases} }}
    Drain();
    DataCopyPad(Gm<uint8_t>(out), D<uint8_t>(), DataCopyExtParams(1, option % 4096, 0, 0, 0));
    Drain();
"""
RNG = np.random.default_rng(6)
X = (RNG.permutation(512) - 256).astype(np.float32) / 4
A, B = X[:256], X[256:]
HALVES, SHORTS = X.astype(np.float16), RNG.integers(-999, 999, 256).astype(np.int16)
WORDS, BYTES = RNG.integers(0, 2**32, 128, dtype=np.uint32), RNG.integers(0, 256, 512, dtype=np.uint8)
ORDER = RNG.permutation(64).astype(np.uint32)
BITS = np.unpackbits(BYTES, bitorder="little").astype(bool)
NIBBLES = (np.arange(64) % 16 - 8).astype(np.int8)
PACKED = (NIBBLES[::2] & 15 | NIBBLES[1::2] << 4).astype(np.int8)
PATTERN = "{1, 1, 1, 8, 8, 8}"


def packed(bits):
    return np.packbits(bits, bitorder="little")


def with_index(values, indices):
    return np.stack([np.float32(values).view(np.uint32), np.uint32(indices)], -1)


def ranked(count):
    order = np.argsort(-A[:count])
    return with_index(A[order], ORDER[order])


def woven(first, second):
    return np.stack([first, second], -1).ravel()


# Each is a body, what it must leave, and perhaps the contents of `y`.
BOTH = {
    "Axpy": ("Axpy(d, a, 2.0f, 70);", 2 * A[:70] + 1),
    "Axpy widens": ("Axpy(d, Y<half>(), half(3), 64, 2, {1, 1, 8, 4});", 3 * X[:128] + 1, HALVES),
    "a count widens from its upper half": (
        "DataCopy(D<half>(512), Y<half>(), 256); Drain(); Cast(d, D<half>(512), RoundMode::CAST_NONE, 256);",
        A,
        HALVES,
    ),
    "MulAddDst": ("MulAddDst(d, a, b, 256);", A * B + 1),
    "FusedMulAdd": (f"FusedMulAdd(d, a, b, 64, 4, {PATTERN});", A + B),
    "MulAddRelu": ("MulAddRelu(d, a, b, 256);", np.maximum(A + B, 0)),
    "AddRelu": ("AddRelu(d, a, b, 256);", np.maximum(A + B, 0)),
    "SubRelu": ("SubRelu(d, a, b, 256);", np.maximum(A - B, 0)),
    "AddReluCast": ("AddReluCast(D<half>(), a, b, 256);", np.float16(np.maximum(A + B, 0))),
    "SubReluCast": (
        "SubReluCast(D<int8_t>(), Y<int16_t>(), Y<int16_t>(256), 128);",
        np.int8(np.clip(SHORTS[:128] - SHORTS[128:], 0, 127)),
        SHORTS,
    ),
    "MulCast": (
        "MulCast(D<uint8_t>(), Y<half>(), Y<half>(), 256);",
        np.uint8(np.minimum(np.rint(A * A), 255)),
        HALVES,
    ),
    "AddDeqRelu": (
        "SetDeqScale(half(0.5)); AddDeqRelu(D<half>(), Y<int32_t>(), Y<int32_t>(), 64);",
        np.float16(np.maximum(SHORTS[:64], 0)),
        np.int32(SHORTS),
    ),
    "CastDequant to half": (
        "SetDeqScale(half(0.25)); CastDeq(D<half>(), Y<int32_t>(), 64);",
        np.float16(SHORTS[:64] / 4),
        np.int32(SHORTS),
    ),
    "CastDequant into both halves": (
        "SetDeqScale(0.75f + 0x1p-12f, -20, true);"
        "CastDequant<int8_t, int16_t, true, false, false>(D<int8_t>(), Y<int16_t>(), 128, 1, {1, 2, 8, 8}); Drain();"
        "CastDequant<int8_t, int16_t, true, false, true>(D<int8_t>(), Y<int16_t>(32), 128, 1, {1, 2, 8, 8});",
        np.int8(np.clip(np.clip(np.rint(SHORTS * 0.75), -256, 255) - 20, -128, 127)),
        SHORTS,
    ),
    "CastDequant with a table": (
        "VdeqInfo info; for (int i = 0; i < 16; ++i) info.vdeqScale[i] = i / 32.0f, info.vdeqOffset[i] = 9 * i;"
        "Duplicate(d, 0.0f, 64); SetDeqScale(At<uint64_t>(8192), info); Drain();"
        "CastDequant(D<uint8_t>(), Y<int16_t>(), 128);",
        np.pad(
            np.uint8(np.clip(np.rint(SHORTS[:128].reshape(8, 16) * np.arange(16) / 32) + 9 * np.arange(16), 0, 255)),
            ((0, 0), (16, 0)),
        ),
        SHORTS,
    ),
    "to int4": ("Cast(D<int4b_t>(), Y<half>(), RoundMode::CAST_RINT, 64);", PACKED, np.float16(NIBBLES)),
    "from int4": ("Cast(D<half>(), Y<int4b_t>(), RoundMode::CAST_NONE, 64);", np.float16(NIBBLES), PACKED),
    "saturation": (
        "SetSaturationFlag<SaturationMode::FLOAT>(true); Muls(D<half>(), Y<half>(), half(2048), 256);"
        "SetSaturationFlag<SaturationMode::FLOAT>(false);",
        np.float16(np.clip(A * 2048, -65504, 65504)),
        HALVES,
    ),
    "CreateVecIndex": ("CreateVecIndex(d, 5.0f, 100);", np.arange(5, 105, dtype=np.float32)),
    "Copy counts each repeat": (
        "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(16);"
        "Copy<float, false>(d, a, MASK_PLACEHOLDER, 2, {1, 2, 2, 8}); SetMaskNorm();",
        A.reshape(-1, 8)[[0, 2, 8, 10]],
    ),
    "Compare": (f"Compare(D<uint8_t>(), a, b, CMPMODE::LT, 64, 4, {PATTERN});", packed(A < B)),
    "Compares": ("Compares(D<uint8_t>(), a, 0.0f, CMPMODE::GE, 64, 4, {1, 1, 8, 8});", packed(A >= 0)),
    "GetCmpMask": (f"Compare(a, b, CMPMODE::GT, 64, {PATTERN}); GetCmpMask(d);", packed((A > B)[:64])),
    "SetCmpMask": (
        f"SetCmpMask(Y<uint8_t>()); Select<float, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 2, {PATTERN});",
        np.where(np.tile(BITS[:64], 2), A[:128], B[:128]),
        BYTES,
    ),
    "Select": (
        f"Select(d, Y<uint8_t>(), a, 7.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64, 4, {PATTERN});",
        np.where(BITS[:256], A, 7),
        BYTES,
    ),
    "ReducePairElem": ("ReducePairElem<ReduceType::SUM>(d, a, 64, 4, 1, 1, 8);", A.reshape(-1, 2).sum(1)),
    "ReduceDataBlock": ("ReduceDataBlock<ReduceType::MIN>(d, a, 64, 4, 1, 1, 8);", A.reshape(-1, 8).min(1)),
    "ReduceRepeat": (
        "ReduceRepeat<ReduceType::MAX>(d, a, 50, 4, 1, 1, 8);",
        with_index(A.reshape(4, 64)[:, :50].max(1), A.reshape(4, 64)[:, :50].argmax(1)),
    ),
    "RepeatReduceSum": ("RepeatReduceSum(d, a, 4, 64, 0, 1, 1, 8);", A.reshape(4, 64).sum(1)),
    "ReduceSum": (
        "ReduceSum(d, a, spare, 300); Drain(); d.SetValue(1, GetReduceRepeatSumSpr<float>());",
        np.repeat(X[:300].sum(), 2),
    ),
    "ReduceMin": ("ReduceMin(d, a, spare, 300, true);", with_index(X[:300].min(), X[:300].argmin())),
    "ReduceMax": ("ReduceMax(d, a, spare, 64, 8, 8);", X.max()),
    "Gather": ("Gather(d, a, Y<uint32_t>(), 32, 64);", A[8 + ORDER], ORDER * 4),
    "Gatherb": (
        "Gatherb(D<uint32_t>(), At<uint32_t>(0), Y<uint32_t>(), 1, {1, 8});",
        X.reshape(-1, 8)[ORDER[:8]],
        ORDER * 32,
    ),
    "GatherMask": ("GatherMask(d, a, 4, false, 0, {1, 4, 8, 0}, kept);", A[1::4]),
    "GatherMask by a tensor": (
        "GatherMask(d, a, Y<uint32_t>(), true, 70, {1, 1, 8, 0}, kept); Drain(); d.SetValue(kept, -1);",
        np.float32([*A[:70][BITS[:70]], -1]),
        BYTES,
    ),
    "Transpose": ("Transpose(D<half>(), Y<half>());", HALVES[:256].reshape(16, 16).T, HALVES),
    "NCHW to NHWC": (
        "Transpose(d, a, At<uint8_t>(8192), {2, 3, 2, 4, TransposeType::TRANSPOSE_NCHW2NHWC});",
        A[:48].reshape(2, 3, 8).transpose(0, 2, 1),
    ),
    "TransDataTo5HD": (
        "uint64_t to[16], from[16];"
        "for (int i = 0; i < 16; ++i) { to[i] = d[8 * i].GetPhyAddr(); from[i] = a[16 * i].GetPhyAddr(); }"
        "TransDataTo5HD<float>(to, from, {false, false, 2, 16, 1});",
        A.reshape(16, 16).T,
    ),
    "Sort32 and MrgSort": (
        "Sort32(spare, a, Y<uint32_t>(), 2); Drain(); uint16_t lengths[4] = {32, 32};"
        "MrgSort(d, MrgSortSrcList<float>(spare, spare[64], spare, spare), {lengths, false, 3, 1});",
        ranked(64),
        ORDER,
    ),
    "slices": (
        "SliceInfo to[] = {{0, 15, 0, 1, 16}, {0, 1, 0, 1, 2}}, from[] = {{3, 20, 2, 1, 30}, {1, 3, 1, 1, 4}};"
        "DataCopy(d, Gm<float>(x), to, from, 2);",
        A[:120].reshape(4, 30)[1::2, np.r_[3:11, 13:21]],
    ),
    "ND to NZ": (
        "DataCopy(d, Gm<float>(x), Nd2NzParams(1, 2, 11, 0, 20, 2, 1, 0));",
        np.pad(A[:40].reshape(2, 20)[:, :11], ((0, 0), (0, 5))).reshape(2, 2, 8).transpose(1, 0, 2),
    ),
    "NZ to ND": (
        "DataCopy(Gm<float>(y), a, Nz2NdParamsFull{1, 4, 32, 1, 4, 32, 1}); Drain(); DataCopy(d, Gm<float>(y), 128);",
        A[:128].reshape(2, 4, 16).transpose(1, 0, 2),
    ),
    "SetPadValue": (
        "SetPadValue(9.0f); DataCopyPad(d, Gm<float>(x), DataCopyExtParams(1, 20, 0, 0, 0), {false, 1, 2, 0});",
        np.float32([9, *A[:5], 9, 9]),
    ),
    "scalars": (
        "int i = 0; for (int64_t v : {GetBitCount<1>(0xf1), GetSFFValue<0>(7), CountLeadingZero(256),"
        "CountBitsCntSameAsSignBit(-4), int64_t(Cast<float, int32_t, RoundMode::CAST_FLOOR>(-2.5f))})"
        "D<int64_t>().SetValue(i++, v);",
        np.int64([5, 3, 55, 61, -3]),
    ),
}
ONLY_950 = {
    "scalar first": ("Subs(d, 3, a, 256);", 3 - A),
    "an element as the scalar": ("Muls(d, a, b[3], 256);", A * B[3]),
    "Ors": ("Ors(D<int16_t>(), Y<int16_t>(), 5, 256);", SHORTS | 5, SHORTS),
    "AbsSub": ("AbsSub(d, a, b, 256);", abs(A - B)),
    "ExpSub": ("ExpSub(d, Y<half>(), Y<half>(), 64); Adds(d, d, 1, 64);", np.full(64, 2, np.float32), HALVES),
    "MulsCast": ("MulsCast(D<half>(), a, 2.0f, 256);", np.float16(2 * A)),
    "Truncate": ("Truncate<float, RoundMode::CAST_CEIL>(d, a, 256);", np.ceil(A)),
    "Mull": (
        "Mull(D<uint32_t>(), D<uint32_t>(256), Y<uint32_t>(), Y<uint32_t>(256), 64);",
        (np.uint64(WORDS[:64]) * WORDS[64:]).view(np.uint32).reshape(-1, 2).T,
        WORDS,
    ),
    "Mull in place": (
        "DataCopy(D<uint32_t>(), Y<uint32_t>(), 128); Drain();"
        "Mull(D<uint32_t>(), D<uint32_t>(256), D<uint32_t>(), D<uint32_t>(256), 64);",
        (np.uint64(WORDS[:64]) * WORDS[64:]).view(np.uint32).reshape(-1, 2).T,
        WORDS,
    ),
    "to fp8": ("Cast(D<fp8_e4m3fn_t>(), a, RoundMode::CAST_RINT, 256);", A.astype(ml_dtypes.float8_e4m3fn)),
    "Scatter": ("Scatter(d, a, Y<uint32_t>(), 0, 64);", A[np.argsort(ORDER)], ORDER * 4),
    "Interleave": ("Interleave(d, d[64], a, b, 64);", woven(A[:64], B[:64])),
    "DeInterleave": ("DeInterleave(d, d[64], a, 128);", A[:128].reshape(-1, 2).T),
    "many dimensions": (
        "DataCopy<float, 2>(d, Gm<float>(x), NdDmaParams<float, 2>{{{4, 1}, {1, 8}, {5, 4}, {1, 0}, {2, 0}}, 7});",
        np.pad(A[:20].reshape(5, 4).T, ((0, 0), (1, 2)), constant_values=7),
    ),
    "compact, in a loop": (
        "SetLoopModePara({2, 1, 64, 32}, DataCopyMVType::OUT_TO_UB);"
        "DataCopyPad<float, PaddingMode::Compact>(d, Gm<float>(x), DataCopyExtParams(2, 12, 4, 0, 0), {true, 0, 0, 7});"
        "ResetLoopModePara(DataCopyMVType::OUT_TO_UB);",
        np.pad(A[:32].reshape(2, 16)[:, [0, 1, 2, 4, 5, 6]], ((0, 0), (0, 2)), constant_values=7),
    ),
}
# These see the registers r and s, which hold the first 64 of A and of B, w from `y`, and `some`, the positive r.
R, S = A[:64], B[:64]
STORE_R, STORE_W = "StoreAlign(to, r, all);", "StoreAlign(P<uint32_t>(4096), w, all);"
REGISTERS = {
    "Axpy": ("Axpy(r, s, 2, all);" + STORE_R, R + 2 * S),
    "MulAddDst": ("MulAddDst(r, s, s, some);" + STORE_R, np.where(R > 0, R + S * S, 0)),
    "MulDstAdd": ("MulDstAdd(r, s, s, all);" + STORE_R, R * S + S),
    "AbsSub": ("AbsSub(r, r, s, all);" + STORE_R, abs(R - S)),
    "Log2": ("Duplicate(s, 8); Log2(r, s, some);" + STORE_R, np.float32(np.where(R > 0, 3, 0))),
    "Truncate": ("Truncate<float, RoundMode::CAST_FLOOR>(r, r, all);" + STORE_R, np.floor(R)),
    "Move": ("Move(r, s, some);" + STORE_R, np.where(R > 0, S, R)),
    "ShiftRights": ("ShiftRights(w, w, int16_t(3), all);" + STORE_W, WORDS[:64] >> 3, WORDS),
    "carry": (
        "Add(some, w, w, w, all); AddC(some, w, w, w, some, all);" + STORE_W,
        WORDS[:64] * 4 + (WORDS[:64] >> 31),
        WORDS,
    ),
    "Reduce": ("Reduce<ReduceType::MAX>(r, r, all);" + STORE_R, with_index(R.max(), R.argmax())),
    "ReduceDataBlock": ("ReduceDataBlock(r, r, some);" + STORE_R, np.maximum(R, 0).reshape(8, 8).sum(1)),
    "PairReduceElem": ("PairReduceElem(r, r, all);" + STORE_R, R.reshape(-1, 2).sum(1)),
    "Arange": ("Arange<float, IndexOrder::DECREASE_ORDER>(r, 2);" + STORE_R, np.arange(65, 1, -1, dtype=np.float32)),
    "Duplicate a lane": ("Duplicate<float, HighLowPart::HIGHEST>(r, s, all);" + STORE_R, np.full(64, S[-1])),
    "Gather lanes": ("Gather(r, r, w);" + STORE_R, R[ORDER], ORDER),
    "Gather": ("Gather(r, P<float>(1024), w, all);" + STORE_R, B[ORDER], ORDER),
    "GatherB": ("GatherB(r, P<float>(0), w, all);" + STORE_R, X.reshape(-1, 8)[ORDER[:8]], ORDER * 32),
    "Scatter": ("Scatter(to, r, w, all);", R[np.argsort(ORDER)], ORDER),
    "Unsqueeze": ("Unsqueeze(w, some);" + STORE_W, np.uint32(np.cumsum(R > 0) - (R > 0))),
    "Squeeze": (
        "ClearSpr<SpecialPurposeReg::AR>(); Squeeze<float, GatherMaskMode::STORE_REG>(r, r, some);"
        "StoreUnAlign(to, r, u); StoreUnAlignPost(to, u);",
        R[R > 0],
    ),
    "unaligned": (
        "auto* from = P<float>(12); LoadUnAlignPre(u, from); LoadUnAlign(r, u, from); UnalignReg v;"
        "StoreUnAlign(to, r, v, 3); StoreUnAlign(to, s, v, 10); StoreUnAlignPost(to, v, 0);",
        np.float32([*A[3:6], *S[:10], 1]),
    ),
    "two registers": (
        "DataCopy<float, LoadDist::DIST_DINTLV_B32>(r, s, P<float>(0));"
        "DataCopy<float, StoreDist::DIST_INTLV_B32>(to, s, r, all);",
        woven(A[1:128:2], A[:128:2]),
    ),
    "strided blocks": (
        "LoadAlign<float, DataCopyMode::DATA_BLOCK_COPY>(r, P<float>(0), 2, all);"
        "StoreAlign(to, r, CreateAddrReg<float>(0, 64), all);",
        A[:128].reshape(-1, 8)[::2],
    ),
    "masks in UB": (
        "LoadAlign(some, P<uint8_t>(2048)); Select(r, r, s, some);" + STORE_R,
        np.where(BITS[:256:4], R, S),
        BYTES,
    ),
    "a mask to UB": ("StoreUnAlign(to, some, u); StoreUnAlignPost(to, u, 0);", packed(R > 0)),
    "Pack and UnPack": (
        "RegTensor<uint16_t> h; Pack(h, w); UnPack(w, h);" + STORE_W,
        WORDS[:64] & 0xFFFF,
        WORDS,
    ),
    "Histograms": (
        "RegTensor<uint16_t> h; Duplicate(h, 1);"
        "Histograms<uint8_t, uint16_t, HistogramsBinType::BIN1, HistogramsType::FREQUENCY>("
        "h, (RegTensor<uint8_t>&)w, all); StoreAlign(P<uint16_t>(4096), h, all);",
        np.uint16(np.bincount(BYTES[:256], minlength=256)[128:] + 1),
        BYTES,
    ),
    "64 bits": (
        "RegTensor<int64_t, RegTraitNumTwo> l; LoadAlign(l, P<int64_t>(2048)); Muls(l, l, 3, some);"
        "StoreAlign(P<int64_t>(4096), l, all);",
        np.where(R > 0, WORDS.view(np.int64) * 3, 0),
        WORDS,
    ),
}
IN_A_FUNCTION = """__VEC_SCOPE__ {{ using namespace Reg; RegTensor<float> r, s; RegTensor<uint32_t> w; UnalignReg u;
    MaskReg all = CreateMask<uint8_t>(), some; auto* to = P<float>(4096);
    LoadAlign(r, P<float>(0)); LoadAlign(s, P<float>(1024)); LoadAlign(w, P<uint32_t>(2048));
    Compares<float, CMPMODE::GT>(some, r, 0, all); {} }}"""
ONLY_950 |= {f"Reg {name}": (IN_A_FUNCTION.format(body), *rest) for name, (body, *rest) in REGISTERS.items()}
FAULTS = {
    "an undefined offset": ("Gather(d, a, At<uint32_t>(8192), 0, 8);", "uninitialized"),
    "an offset past UB": ("Gather(d, a, Y<uint32_t>(), 1 << 19, 8);", "out_of_bounds"),
    "an undefined accumulator": ("Axpy(spare, a, 1.0f, 8); Drain(); Adds(d, spare, 0.0f, 8);", "uninitialized"),
    "a repeat reads an earlier one": (f"Add(d[64], d, a, 64, 2, {PATTERN});", "parameter"),
    "widening catches up with its source": ("Cast(d, D<half>(256), RoundMode::CAST_NONE, 256);", "parameter"),
    "narrowing starts ahead of its source": ("Cast(D<half>(256), d, RoundMode::CAST_NONE, 256);", "parameter"),
    "no scale": ("Cast(D<half>(), Y<int32_t>(), RoundMode::CAST_NONE, 8);", "parameter"),
    "no table of scales": ("SetDeqScale(1.0f, 0, true); CastDequant(D<int8_t>(), Y<int16_t>(), 16);", "parameter"),
    "an undefined value to scale": (
        "SetDeqScale(1.0f, 0, true); CastDequant<int8_t, int16_t, false>(D<int8_t>(), At<int16_t>(8192), 16);",
        "uninitialized",
    ),
    "a sort races": ("DataCopy(spare, Gm<float>(x), 64); Sort32(d, spare, Y<uint32_t>(), 1);", "race"),
}
# The pages advise against these. Each gives what it would if its repeat were read first.
WARNED = {
    "a repeat widens in place": (
        "DataCopy(D<half>(), Y<half>(), 64); Drain(); Cast(d, D<half>(), RoundMode::CAST_NONE, 64);",
        X[:64],
        HALVES,
    ),
    "nibbles widen in place": (
        "DataCopy(D<int8_t>(), Y<int8_t>(), 32); Drain(); Cast(D<half>(), D<int4b_t>(), RoundMode::CAST_NONE, 64);",
        np.float16(NIBBLES),
        PACKED,
    ),
    "a repeat spreads its blocks in place": (
        "Adds(d, a, 0.0f, 128); Drain(); Muls(d, d, 2.0f, 64, 1, {2, 1, 8, 8});",
        np.stack([2 * A[:64].reshape(8, 8), A[:128].reshape(16, 8)[1::2]], 1),
    ),
}
CASES = {A2.name: BOTH | WARNED | FAULTS, A5.name: BOTH | ONLY_950 | WARNED | FAULTS}


def build(arch):
    cases = "".join(f"case {number}: {{ {case[0]} }} break;\n" for number, case in enumerate(CASES[arch.name].values()))
    return Kernels(arch, PRELUDE).add(FRAME.format(cases=cases))


KERNELS = {arch.name: build(arch) for arch in (A2, A5)}


def run(arch, name, size, y=()):
    second = np.zeros(2048, np.uint8)
    second[: np.asarray(y).nbytes] = np.asarray(y).view(np.uint8)
    option = 4096 * list(CASES[arch]).index(name) + size
    return KERNELS[arch](X, second, out=(size, np.uint8), option=option, strict=name not in WARNED)


@pytest.mark.parametrize(
    ("arch", "name"), [(arch, name) for arch in CASES for name in CASES[arch] if name not in FAULTS]
)
def test_instruction(arch, name):
    _, expected, *y = CASES[arch][name]
    expected = np.ascontiguousarray(expected).ravel()
    outcome = run(arch, name, expected.nbytes, *y)
    assert [(each.kind, each.severity) for each in outcome.findings] == [("parameter", "warning")] * (name in WARNED)
    assert outcome.ok
    np.testing.assert_array_equal(outcome.outputs["out"].view(expected.dtype), expected)


@pytest.mark.parametrize("arch", CASES)
@pytest.mark.parametrize("name", FAULTS)
def test_fault(arch, name):
    assert {finding.kind for finding in run(arch, name, 32).findings} == {FAULTS[name][1]}
