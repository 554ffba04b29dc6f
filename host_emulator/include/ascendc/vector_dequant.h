// Conversions of integers that scale them on the way.
#pragma once

#include "ascendc/vector_cast.h"
#include "catemu/dequant.h"

namespace catemu {

inline uint64_t dequantWord(float scale, int16_t offset, bool isSigned) {
    return bitsOf(scale) | uint64_t(offset & 0x1ff) << 37 | uint64_t{isSigned} << 46;
}

template <class T, class U, bool usesTable, bool toHighHalf>
void dequantTensor(const Extent& extent, const Operand& to, const Operand& from) {
    CATEMU_PAIRS(CastDequant, is(i32, f16) || is(i16, i8 | u8));
    if constexpr (sizeof(U) == 4) {
        elementwise("CastDequant", {Op::Copy}, extent, to, from, {});
    } else {
        castDequant(extent, to, from, usesTable, toHighHalf);
    }
}

} // namespace catemu

namespace AscendC {

constexpr uint8_t VDEQ_TENSOR_SIZE = 16;

struct VdeqInfo {
    VdeqInfo() {}
    VdeqInfo(const float* scales, const int16_t* offsets, const bool* areSigned) {
        for (int index = 0; index < VDEQ_TENSOR_SIZE; ++index) {
            vdeqScale[index] = scales[index];
            vdeqOffset[index] = offsets[index];
            vdeqSignMode[index] = areSigned[index];
        }
    }

    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

inline void SetDeqScale(half scale) {
    catemu::vectorModes().hasScale = true;
    catemu::vectorModes().scale = scale;
}

inline void SetDeqScale(float scale, int16_t offset, bool signMode) {
    catemu::setDequantWord(catemu::dequantWord(scale, offset, signMode));
}

template <class T>
void SetDeqScale(const LocalTensor<T>& vdeq, const VdeqInfo& info) {
    static_assert(sizeof(T) == 8, "SetDeqScale takes a tensor of uint64_t");
    for (int index = 0; index < VDEQ_TENSOR_SIZE; ++index) {
        const uint64_t word =
            catemu::dequantWord(info.vdeqScale[index], info.vdeqOffset[index], info.vdeqSignMode[index]);
        vdeq.SetValue(index, T(word));
    }
    catemu::setDequantTable(vdeq.address);
}

#define CATEMU_DEQUANT(Name)                                                                                           \
    template <class T, class U, bool isVecDeq = true, bool halfBlock = true>                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count) {                                  \
        catemu::dequantTensor<T, U, isVecDeq, halfBlock>(catemu::counted(count), catemu::operand(dst),                 \
                                                         catemu::operand(src));                                        \
    }                                                                                                                  \
    template <class T, class U, bool setsMask = true, bool isVecDeq = true, bool halfBlock = true, class Mask>         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask, uint8_t repeats,                        \
              const UnaryRepeatParams& p) {                                                                            \
        catemu::dequantTensor<T, U, isVecDeq, halfBlock>(catemu::repeated<U, setsMask>(mask, repeats),                 \
                                                         catemu::operand(dst, p.dstBlkStride, p.dstRepStride),         \
                                                         catemu::operand(src, p.srcBlkStride, p.srcRepStride));        \
    }
CATEMU_DEQUANT(CastDequant)
CATEMU_DEQUANT(CastDeq)
#undef CATEMU_DEQUANT

} // namespace AscendC
