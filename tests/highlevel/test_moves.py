"""Sorting, quantisation, and the functions that move, pick or make elements, against NumPy."""

import ml_dtypes
import numpy as np

from highlevel.cases import A2, A5, BF16, E4M3, E5M2, RNG, Cases, integers, uniform, wide

CASES = Cases()
add = CASES.add
F32, F16 = np.float32, np.float16
REGISTERS = {"chips": (A5,)}

# Sorting. Equal values keep their order.
SCORES, LABELS = np.round(uniform(-20, 20, 128)), RNG.permutation(128).astype(np.uint32)
DOWN, UP = np.argsort(-SCORES, kind="stable"), np.argsort(SCORES, kind="stable")
for dtype, kind in ((F32, "float"), (F16, "half")):
    SORT = f"LocalTensor<{kind}> in, sorted = tmp.ReinterpretCast<{kind}>(), spare = sorted[2048];"
    SORT += "Concat(in, a, spare, 8);"
    ranked = [dtype(SCORES[DOWN]), LABELS[DOWN]]
    add(
        SORT + f"Sort<{kind}, true>(sorted, in, b, spare, 4); Extract(y, z, sorted, 4)", [dtype(SCORES), LABELS], ranked
    )
    add(
        SORT + f"Sort<{kind}, false>(spare, in, b, sorted, 4); Drain(); uint16_t lengths[] = {{32, 32, 32, 32}};"
        f"const auto list = [&](int n) {{ return spare[GetSortOffset<{kind}>(32 * n)]; }}; uint32_t taken[4];"
        f"MrgSort<{kind}>(sorted, {{list(0), list(1), list(2), list(3)}}, lengths, taken, 15, 1);"
        "Extract(y, z, sorted, 4)",
        [dtype(SCORES), LABELS],
        ranked,
    )
HUGE = integers(np.int64, 50)
add("Sort(y, a, 50)", [HUGE], [np.sort(HUGE)], **REGISTERS)
add("Sort(y, z, a, tmp, 128)", [SCORES], [SCORES[UP], np.uint32(UP)], **REGISTERS)
add(
    "static constexpr SortConfig down{SortType::MERGE_SORT, true}; Sort<float, uint32_t, false, down>(y, z, a, b, 128)",
    [SCORES, LABELS],
    [SCORES[DOWN], LABELS[DOWN]],
    **REGISTERS,
)
ROWS, NAMES, DONE = SCORES.reshape(2, 64), np.int32(LABELS), np.array([False, True])
TOP = np.argsort(-ROWS, kind="stable")[:, :8]
BEST = np.take_along_axis(ROWS, TOP, 1)
add("TopK(y, z, a, b, c, 8, TopkTiling{}, {2, 64, 64})", [ROWS, NAMES, DONE], [BEST, np.int32(TOP)])
add(
    "TopK<float, true, true>(y, z, a, b, c, tmp, 8, TopkTiling{}, {2, 64, 64})",
    [ROWS, NAMES, DONE],
    [BEST, np.int32([NAMES[TOP[0]], [64] * 8])],
)
LOW = np.argsort(SCORES.reshape(4, 32), kind="stable")[:, :3] + 32 * np.arange(4)[:, None]
add(
    "TopK<float, true, false, false, TopKMode::TOPK_NSMALL>(y, z, a, b, c, 3, TopkTiling{}, {4, 32, 32}, false)",
    [SCORES, NAMES, DONE],
    [SCORES[LOW], NAMES[LOW]],
)
add(
    "static constexpr TopKConfig radix{TopKAlgo::RADIX_SELECT, TopKOrder::SMALLEST};"
    "TopK<int64_t, false, false, false, TopKMode::TOPK_NORMAL, radix>(y, z, a, b, c, 8, TopkTiling{}, {1, 64, 50})",
    [HUGE, NAMES, DONE],
    [np.sort(HUGE)[:8], np.int32(np.argsort(HUGE)[:8])],
    **REGISTERS,
)

# Quantisation
X, SCALES, OFFSETS = uniform(-9, 9, 4, 64), uniform(0.5, 20, 64), uniform(-3, 3, 64)
H, H_SCALES, H_OFFSETS = F16(X), F16(SCALES), F16(OFFSETS)
Q, SUMS = integers(np.int8, 4, 64), integers(np.int32, 4, 64) >> 12


def int8(x, whole=np.rint):
    return np.int8(np.clip(whole(x), -128, 127))


add("AscendQuant(y, a, 20.0f, 0.9f, 256)", [X], [int8(H * F16(20) + F16(0.9))])
add("AscendQuant(y, a, tmp, b, half(2), 64, 256)", [H, H_SCALES], [int8(H * H_SCALES + 2)])
add("AscendQuant(y, a, b, c)", [H, H_SCALES, H_OFFSETS], [int8(H * H_SCALES + H_OFFSETS)])
add("AscendDequant(y, a, b, tmp, DequantParams{4, 64, 64})", [SUMS, SCALES], [F32(SUMS) * SCALES])
add("AscendDequant(y, a, 0.5f, DequantParams{1, 256, 64})", [SUMS], [(SUMS / 2).astype(BF16)])
add(
    "AscendDequant(y, a, b)",
    [SUMS, np.uint64((SCALES / 999).view(np.uint32)) + 2**46],
    [F16(SUMS * wide(SCALES / 999))],
)
add("AscendAntiQuant<int8_t, half, false>(y, a, half(3), half(0.5), 4)", [Q], [(F16(Q) + 3) / 2])
PAIRS = np.stack([H_SCALES, H_SCALES[::-1]])
add(
    "AscendAntiQuant<int8_t, half, false>(y, a, c, b, tmp, 4, {2, 64, 2, 64})",
    [Q, PAIRS, -PAIRS],
    [(Q - PAIRS.repeat(2, 0)) * PAIRS.repeat(2, 0)],
)
HALVES = SCALES[:8].reshape(4, 2)
add(
    "AscendAntiQuant<int8_t, bfloat16_t, true>(y, a, b, tmp, 64, {0, 0, 4, 2})",
    [Q, HALVES.astype(BF16)],
    [(Q * wide(HALVES.astype(BF16)).repeat(32, 1)).astype(BF16)],
)
NIBBLES = Q >> 4
add(
    "auto nibbles = a.ReinterpretCast<int4b_t>();"
    "AscendAntiQuant<int4b_t, half, false>(y, nibbles, half(1), half(2), 4)",
    [NIBBLES[:, ::2] & 15 | NIBBLES[:, 1::2] << 4],
    [F16(NIBBLES + 1) * 2],
    chips=(A2,),
)
TOKENS, GROUPS = SCALES[:4, None], HALVES.repeat(32, 1)
FP4 = (X * GROUPS / 30).astype(ml_dtypes.float4_e2m1fn)
PACKED, POWERS = FP4.view(np.uint8)[:, ::2] | FP4.view(np.uint8)[:, 1::2] << 4, F32(2) ** np.arange(-4, 4).reshape(4, 2)
for config, code, sources, expected in [
    ("", "AscendQuant(y, a, 3.0f, 1.0f, 256)", [X], (X * 3 + 1).astype(E4M3)),
    (
        "QuantizeConfig k{QuantizePolicy::PER_TENSOR, true, RoundMode::CAST_FLOOR}",
        "Quantize<k>(y, a, 3.0f, 1.0f, {4, 64})",
        [X],
        int8(X * 3 + 1, np.floor),
    ),
    (
        "QuantizeConfig k{QuantizePolicy::PER_CHANNEL, true}",
        "Quantize<k>(y, a, tmp, b, c, {4, 64})",
        [X, SCALES, OFFSETS],
        (X * SCALES + OFFSETS).astype(E5M2),
    ),
    (
        "QuantizeConfig k{QuantizePolicy::PER_GROUP, false}",
        "Quantize<k>(y.ReinterpretCast<fp4x2_e2m1_t>(), a, b, 0.0f, {4, 64, 32})",
        [X, HALVES / 30],
        PACKED,
    ),
    (
        "AscendQuantConfig k{true}; static constexpr auto each = AscendQuantPolicy::PER_TOKEN",
        "AscendQuant<int8_t, float, float, false, k, each>(y, a, b, 2.0f, {4, 64, 256})",
        [X, TOKENS],
        int8(X * TOKENS + 2),
    ),
    (
        "DequantizeConfig k{DequantizePolicy::PER_TOKEN}",
        "Dequantize<k>(y, a, b, 0, {4, 64})",
        [SUMS, TOKENS],
        F32(SUMS) * TOKENS,
    ),
    (
        "AscendDeQuantConfig k{false, 0}; static constexpr auto each = AscendDeQuantPolicy::PER_GROUP",
        "AscendDequant<float, int32_t, float, k, each>(y, a, b, b, {4, 64, 256, 32})",
        [SUMS, SCALES],
        F32(SUMS) * SCALES,
    ),
    (
        "AntiQuantizeConfig k{AntiQuantizePolicy::PER_GROUP, true}",
        "AntiQuantize<k>(y, a, b, b, {4, 64, 32})",
        [X.astype(E4M3), HALVES],
        (F32(X.astype(E4M3)) + GROUPS) * GROUPS,
    ),
    (
        "AscendAntiQuantConfig k{false, false}; static constexpr auto each = AscendAntiQuantPolicy::PER_TOKEN",
        "AscendAntiQuant<float, int8_t, float, k, each>(y, a, b, b, {4, 64, 256})",
        [Q, TOKENS],
        Q * TOKENS,
    ),
    (
        "",
        "AscendAntiQuant<fp4x2_e2m1_t, half, true>(y, a.ReinterpretCast<fp4x2_e2m1_t>(), b, 64)",
        [PACKED, POWERS.astype(ml_dtypes.float8_e8m0fnu)],
        F16(F32(FP4) * POWERS.repeat(32, 1)),
    ),
]:
    add(f"static constexpr {config}; {code}" if config else code, sources, [expected], **REGISTERS)

# Moves
add(
    "uint32_t to[] = {8, 13}, from[] = {8, 1}; Broadcast<float, 2, 1>(y, a, to, from)",
    [HALVES],
    [HALVES.reshape(8, 1).repeat(13, 1)],
)
add("uint32_t to[] = {3, 64}, from[] = {1, 64}; BroadCast<int8_t, 2, 0>(y, a, to, from, tmp)", [Q[0]], [Q[[0, 0, 0]]])
add(
    "uint32_t to[] = {2, 3, 5, 2}, from[] = {2, 1, 5, 1}; BroadcastTiling t;"
    "GetBroadcastTilingInfo<int64_t>(4, to, from, false, t); Broadcast(y, a, to, from, &t)",
    [HUGE[:10]],
    [np.broadcast_to(HUGE[:10].reshape(2, 1, 5, 1), (2, 3, 5, 2))],
    **REGISTERS,
)
PAD = "PadTiling t; PadTilingFunc(Dims({{4, {}}}), Dims({{4, 61}}), 4096, 4, t); PadParams p({}, 7); Pad(y, a, p, t)"
add(PAD.format(61, "1, 2"), [X[:, :61]], [np.pad(X[:, :61], [(0, 0), (1, 2)], constant_values=7)])
add(PAD.format(64, "0, 3"), [X], [np.pad(X[:, :61], [(0, 0), (0, 3)], constant_values=7)])
add("UnPadTiling t; UnPadTilingFunc(Dims({4, 64}), 0, 4, t); UnPadParams p(0, 3); UnPad(y, a, p, t)", [X], [X[:, :61]])


def nz(x):
    return x.reshape(*x.shape[:-1], -1, 16).swapaxes(-2, -3).copy()


HEADS = integers(np.int16, 2, 3, 32, 32)  # [B, N, S, H / N]
SWAPPED = HEADS.swapaxes(1, 2)
JOINED, CUBE = SWAPPED.reshape(2, 32, 96), HEADS[0, :, :5, :7]
for form, shape, source, expected in [
    ("NZ2ND_0213", HEADS.shape, nz(HEADS), SWAPPED),
    ("NZ2NZ_0213", HEADS.shape, nz(HEADS), nz(SWAPPED)),
    ("NZ2NZ_012_WITH_N", HEADS.shape, nz(JOINED), nz(HEADS)),
    ("NZ2ND_012_WITH_N", HEADS.shape, nz(JOINED), HEADS),
    ("NZ2ND_012_WITHOUT_N", HEADS.shape, nz(HEADS), JOINED),
    ("NZ2NZ_012_WITHOUT_N", HEADS.shape, nz(HEADS), nz(JOINED)),
    ("ND2ND_ONLY", (32, 96), JOINED[0], JOINED[0].T),
    ("ND2ND_021", CUBE.shape, CUBE, CUBE.transpose(0, 2, 1)),
    ("ND2ND_102", CUBE.shape, CUBE, CUBE.transpose(1, 0, 2)),
    ("ND2ND_210", CUBE.shape, CUBE, CUBE.T),
]:
    add(
        f"ConfusionTransposeTiling t; const auto form = TransposeType::TRANSPOSE_{form};"
        f"GetTransposeTilingInfo(Dims({{{str(shape)[1:-1]}}}), 4096, 2, int(form), t); Transpose(y, a, form, t)",
        [source],
        [expected],
        chips=(A5,) if source is CUBE else (A2, A5),
    )

VOLUME = integers(np.int16, 3, 20, 1, 16)  # N, C, D and 2 by 8 pixels
PADDED = np.pad(VOLUME, [(0, 13), (0, 12), (0, 0), (0, 0)]).reshape(16, 2, 16, 1, 16)
for name, tiled in {
    "NDC1HWC0": PADDED[:3].transpose(0, 3, 1, 4, 2),
    "FRACTAL_Z_3D": PADDED.transpose(3, 1, 4, 0, 2),
}.items():
    sides = [("NCDHW", "plain", VOLUME), (name, "tiled", tiled)]
    for (source, first, before), (target, second, after) in (sides, sides[::-1]):
        add(
            "auto plain = MakeLayout(MakeShape(3, 20, 1, 2, 8), MakeStride());"
            "auto tiled = MakeLayout(MakeShape(1), MakeStride());"
            f"TransDataParams<decltype({first}), decltype({second})> p{{{first}, {second}}};"
            "auto room = Slot<uint8_t>(1, 65536);"
            f"static constexpr TransDataConfig k{{DataFormat::{source}, DataFormat::{target}}};"
            "TransData<k>(y, a, room, p)",
            [before],
            [after],
        )

MASK = uniform(0, 1, 4, 96) < 0.5
KEPT = MASK[:, :64]
INFO = "ShapeInfo info; info.firstAxis = 4; info.srcLastAxis = 64; info.maskLastAxis = {};"
add(f"SelectWithBytesMask{INFO.format(96)} Select(y, a, 5.0f, b, tmp, info)", [X, MASK], [np.where(KEPT, F32(5), X)])
add(
    f"SelectWithBytesMask{INFO.format(64)} SelectWithBytesMask(y, 5.0f, a, b, tmp, info)",
    [X, KEPT],
    [np.where(KEPT, X, F32(5))],
)
BITS = np.packbits(MASK, 1, bitorder="little")
for mask in (np.uint8(MASK), np.uint8(KEPT), BITS[:, :8], BITS):
    add(
        f"DropOut{INFO.format(mask.shape[1])} DropOut(y, a, b, 0.8f, info)",
        [X, mask],
        [np.where(KEPT, X / F32(0.8), 0)],
    )

add(
    "Arange(y, 2.0f, 0.5f, 104); ArithProgression(z, 7, 3, 5)",
    [],
    [2 + np.arange(104, dtype=F32) / 2, np.int32([7, 10, 13, 16, 19])],
)
# Random123's known answer for a counter and a key of 0.
KNOWN = np.uint32([0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8])
add("PhiloxRandom<10>(y, {0, 0}, {0, 0, 0, 0}, 4)", [], [KNOWN], **REGISTERS)
add("PhiloxRandom<10>(y, {0, 0}, {0, 0, 0, 0}, 4)", [], [F32(KNOWN % 2**23 / 2**23)], **REGISTERS)
add(
    "auto rows = tmp.ReinterpretCast<uint32_t>();"
    "PhiloxRandom<10>(rows, {0, 0}, {~1u, ~0u, ~0u, ~0u}, {8, 2, 4}); Drain();"
    "for (int n = 0; n < 4; ++n) y.SetValue(n, rows.GetValue(4 + n))",
    [],
    [KNOWN],
    **REGISTERS,
)


@CASES.each()
def test_against_numpy(case, chip):
    case.check(CASES.run(case, chip))
