// Vector instructions that move elements: broadcasts, gathers, scatters, transposes, interleaving and sorting.
#pragma once

#include "ascendc/vector_operands.h"

namespace AscendC {

struct BrcbRepeatParams {
    BrcbRepeatParams() {}
    BrcbRepeatParams(uint16_t block, uint16_t repeat) : dstBlkStride(block), dstRepStride(repeat) {}

    catemu::Field<uint16_t> dstBlkStride = 1, dstRepStride = 8;
};

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats, const BrcbRepeatParams& p) {
    CATEMU_ACCEPTS(Brcb, all & ~(b8 | b64), all);
    catemu::broadcastBlocks(repeats,
                            catemu::operand(dst, p.dstBlkStride.unwrapped("Brcb", "dstBlkStride"),
                                            p.dstRepStride.unwrapped("Brcb", "dstRepStride", repeats > 1)),
                            catemu::operand(src));
}

#define CATEMU_INDEXED(Name, gathers, inOrder, indexed, on2201)                                                        \
    template <class T>                                                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,              \
              uint32_t base, uint32_t count) {                                                                         \
        CATEMU_ACCEPTS(Name, on2201, all);                                                                             \
        catemu::moveIndexed(gathers, catemu::counted(count), catemu::operand(inOrder), indexed.address,                \
                            offsets.address, base);                                                                    \
    }                                                                                                                  \
    template <class T, class Mask>                                                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,              \
              uint32_t base, Mask mask, uint8_t repeats, uint16_t repeatStride) {                                      \
        CATEMU_ACCEPTS(Name, on2201, all & ~b8);                                                                       \
        catemu::moveIndexed(gathers, catemu::repeated<T, true>(mask, repeats),                                         \
                            catemu::operand(inOrder, 1, repeatStride), indexed.address, offsets.address, base);        \
    }
CATEMU_INDEXED(Gather, true, dst, src, all & ~(b8 | b64))
CATEMU_INDEXED(Scatter, false, src, dst, none)
#undef CATEMU_INDEXED

struct GatherRepeatParams {
    GatherRepeatParams() {}
    GatherRepeatParams(uint8_t block, uint8_t repeat) : dstRepStride(repeat), dstBlkStride(block) {}

    uint16_t dstRepStride = 8;
    uint8_t dstBlkStride = 1;
};

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             uint8_t repeats, const GatherRepeatParams& p) {
    CATEMU_ACCEPTS(Gatherb, u16 | u32, all);
    catemu::gatherBlocks(repeats, catemu::operand(dst, p.dstBlkStride, p.dstRepStride), src.address, offsets.address);
}

struct GatherMaskParams {
    GatherMaskParams() {}
    GatherMaskParams(uint8_t block, uint16_t repeats, uint16_t repeat, uint8_t patternRepeat)
        : src0BlockStride(block), repeatTimes(repeats), src0RepeatStride(repeat), src1RepeatStride(patternRepeat) {}

    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0, src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

template <class T, class U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern, bool counts,
                uint32_t mask, const GatherMaskParams& p, uint64_t& kept) {
    CATEMU_ACCEPTS(GatherMask, all & ~(b8 | b64), all & ~b64);
    static_assert(std::is_unsigned_v<U> && sizeof(U) == sizeof(T),
                  "GatherMask's pattern is unsigned, and as wide as its elements");
    kept = catemu::gatherMasked(p.repeatTimes, counts ? mask : 256 / sizeof(T), dst.address,
                                catemu::operand(src, p.src0BlockStride, p.src0RepeatStride),
                                catemu::operand(pattern, 1, p.src1RepeatStride));
}

template <class T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts, uint32_t mask,
                const GatherMaskParams& p, uint64_t& kept) {
    CATEMU_ACCEPTS(GatherMask, all & ~(b8 | b64), all & ~b64);
    kept = catemu::gatherMasked(p.repeatTimes, counts ? mask : 256 / sizeof(T), dst.address,
                                catemu::operand(src, p.src0BlockStride, p.src0RepeatStride), catemu::scalar(pattern));
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
    CATEMU_ACCEPTS(Transpose, b16 | f16, b16 | f16);
    catemu::transposeMatrices(catemu::operand(dst), src.address, 1, 16, 16, true);
}

enum class TransposeType : uint8_t {
    TRANSPOSE_TYPE_NONE,
    TRANSPOSE_NZ2ND_0213,
    TRANSPOSE_NZ2NZ_0213,
    TRANSPOSE_NZ2NZ_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITH_N,
    TRANSPOSE_NZ2ND_012_WITHOUT_N,
    TRANSPOSE_NZ2NZ_012_WITHOUT_N,
    TRANSPOSE_ND2ND_ONLY,
    TRANSPOSE_ND_UB_GM,
    TRANSPOSE_GRAD_ND_UB_GM,
    TRANSPOSE_ND2ND_B16,
    TRANSPOSE_NCHW2NHWC,
    TRANSPOSE_NHWC2NCHW,
    TRANSPOSE_ND2ND_021,
    TRANSPOSE_ND2ND_102,
    TRANSPOSE_ND2ND_210,
    TRANSPOSE_ND2NZ_WITH_INTLV,
};

struct TransposeParamsExt {
    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /*scratch*/,
               const TransposeParamsExt& p) {
    CATEMU_MOVES(Transpose, all & ~(bf16 | b64), all & ~b64);
    const int64_t pixels = p.hSize * p.wSize;
    if (p.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) {
        if (sizeof(T) != 2 || p.hSize != 16 || p.wSize != 16) {
            catemu::brokenRule("TRANSPOSE_ND2ND_B16 takes 16 by 16 elements of 16 bits");
        }
        catemu::transposeMatrices(catemu::operand(dst), src.address, 1, 16, 16, true);
    } else if (p.transposeType != TransposeType::TRANSPOSE_TYPE_NONE) {
        if (p.cSize > 4095 || pixels > 4095 || pixels * sizeof(T) % 32 != 0) {
            catemu::brokenRule(
                "Transpose takes up to 4095 channels and pixels, and a channel fills whole 32-byte blocks");
        }
        const bool channelsFirst = p.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
        catemu::transposeMatrices(catemu::operand(dst), src.address, p.nSize, channelsFirst ? p.cSize : pixels,
                                  channelsFirst ? pixels : p.cSize, false);
    }
}

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;

struct TransDataTo5HDParams {
    constexpr TransDataTo5HDParams() = default;
    constexpr TransDataTo5HDParams(bool toHigh, bool fromHigh, uint8_t repeats, uint16_t toStride, uint16_t fromStride)
        : dstHighHalf(toHigh), srcHighHalf(fromHigh), repeatTimes(repeats), dstRepStride(toStride),
          srcRepStride(fromStride) {}

    bool dstHighHalf = false, srcHighHalf = false;
    catemu::Field<uint8_t> repeatTimes = 1;
    catemu::Field<uint16_t> dstRepStride = 0, srcRepStride = 0;
};

template <class T>
void TransDataTo5HD(const LocalTensor<T> (&dst)[16], const LocalTensor<T> (&src)[16], const TransDataTo5HDParams& p) {
    CATEMU_ACCEPTS(TransDataTo5HD, all & ~(bf16 | b64), all & ~b64);
    catemu::BlockTranspose transpose{{},
                                     {},
                                     sizeof(T),
                                     p.dstHighHalf,
                                     p.srcHighHalf,
                                     p.repeatTimes.unwrapped("TransDataTo5HD", "repeatTimes"),
                                     p.dstRepStride.unwrapped("TransDataTo5HD", "dstRepStride"),
                                     p.srcRepStride.unwrapped("TransDataTo5HD", "srcRepStride")};
    for (int index = 0; index < 16; ++index) {
        transpose.to[index] = dst[index].address;
        transpose.from[index] = src[index].address;
    }
    catemu::transposeBlocks(transpose);
}

template <class T>
void TransDataTo5HD(const uint64_t dst[16], const uint64_t src[16], const TransDataTo5HDParams& p) {
    LocalTensor<T> to[16], from[16];
    for (int index = 0; index < 16; ++index) {
        to[index].address = catemu::addressInUb(dst[index]);
        from[index].address = catemu::addressInUb(src[index]);
    }
    TransDataTo5HD(to, from, p);
}

template <class T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int32_t count) {
    CATEMU_ACCEPTS(Interleave, none, all);
    catemu::interleave(false, sizeof(T), {dst0.address, dst1.address}, {src0.address, src1.address}, count);
}

template <class T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int32_t count) {
    CATEMU_ACCEPTS(DeInterleave, none, all);
    catemu::interleave(true, sizeof(T), {dst0.address, dst1.address}, {src0.address, src1.address}, count);
}

template <class T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, int32_t count) {
    DeInterleave(dst0, dst1, src, {}, count);
}

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
            int32_t repeats) {
    CATEMU_ACCEPTS(Sort32, real, real);
    catemu::sortRecords(repeats, dst.address, catemu::operand(scores), indices.address);
}

struct MrgSort4Info {
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t lengths[4], bool stopsEarly, uint16_t valid, uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]}, ifExhaustedSuspension(stopsEarly),
          validBit(valid), repeatTimes(repeats) {}

    uint16_t elementLengths[4] = {};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0;
    uint8_t repeatTimes = 1;
};

template <class T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c, const LocalTensor<T>& d)
        : src1(a), src2(b), src3(c), src4(d) {}

    LocalTensor<T> src1, src2, src3, src4;
};

template <class T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& p) {
    CATEMU_ACCEPTS(MrgSort, real, real);
    const uint16_t* lengths = p.elementLengths;
    catemu::mergeRecords({dst.address,
                          {src.src1.address, src.src2.address, src.src3.address, src.src4.address},
                          catemu::typeOf<T>,
                          {lengths[0], lengths[1], lengths[2], lengths[3]},
                          p.ifExhaustedSuspension,
                          p.validBit,
                          p.repeatTimes});
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
    first = catemu::mergedRecords(0);
    second = catemu::mergedRecords(1);
    third = catemu::mergedRecords(2);
    fourth = catemu::mergedRecords(3);
}

} // namespace AscendC
