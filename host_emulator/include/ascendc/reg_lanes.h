// AscendC::Reg's instructions that work across lanes, on registers and on masks.
#pragma once

#include "ascendc/reg_arithmetic.h"
#include "ascendc/vector_reduce.h"

#if CATEMU_HAS_REGISTERS

namespace AscendC {

enum class SpecialPurposeReg { AR };

template <SpecialPurposeReg>
int64_t GetSpr() {
    return catemu::vectorModes().squeezedBytes;
}

template <SpecialPurposeReg>
void ClearSpr() {
    catemu::vectorModes().squeezedBytes = 0;
}

} // namespace AscendC

namespace AscendC::Reg {

using AscendC::ClearSpr, AscendC::ReduceType;

enum class HighLowPart { LOWEST, HIGHEST };
enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class PairReduce { SUM };

inline void Move(MaskReg& dst, MaskReg& src) { dst = src; }
inline void Move(MaskReg& dst, MaskReg& src, MaskReg& mask) { And(dst, src, src, mask); }

inline void Select(MaskReg& dst, MaskReg& a, MaskReg& b, MaskReg& mask) {
    MaskReg all = CreateMask<uint8_t>(), rest;
    Not(rest, mask, all);
    And(rest, b, b, rest);
    And(dst, a, a, mask);
    Or(dst, dst, rest, all);
}

template <HighLowPart part = HighLowPart::LOWEST>
void Pack(MaskReg& dst, MaskReg& src) {
    catemu::movePredicateBits(dst, src, {0, 2, 1, part == HighLowPart::LOWEST ? 0 : 128, 128});
}

template <HighLowPart part = HighLowPart::LOWEST>
void UnPack(MaskReg& dst, MaskReg& src) {
    catemu::movePredicateBits(dst, src, {part == HighLowPart::LOWEST ? 0 : 128, 1, 2, 0, 256, true});
}

template <class Stated = DefaultType, int16_t part, class T>
void MaskGenWithRegTensor(MaskReg& dst, RegTensor<T>& src) {
    static_assert((sizeof(T) == 2 || sizeof(T) == 4) && part >= 0 && part < 8 * sizeof(T),
                  "MaskGenWithRegTensor takes one of 16 parts for 16-bit elements, or of 32 for 32-bit ones");
    catemu::predicateFromBytes(dst, src, part * 32 / sizeof(T));
    catemu::movePredicateBits(dst, dst, {0, 1, sizeof(T), 0, 256});
}

template <class T>
MaskReg MoveMask() {
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "MoveMask is for elements of 16 or 32 bits");
    MaskReg mask{{{{catemu::modes().mask[0], catemu::modes().mask[1]}}, {}}};
    catemu::movePredicateBits(mask, mask, {0, 1, sizeof(T), 0, 256});
    return mask;
}

#define CATEMU_WEAVE(Name, apart)                                                                                      \
    template <class T>                                                                                                 \
    void Name(MaskReg& low, MaskReg& high, MaskReg& a, MaskReg& b) {                                                   \
        catemu::weavePredicates(apart, sizeof(T), low, high, a, b);                                                    \
    }                                                                                                                  \
    template <class Stated = DefaultType, class T>                                                                     \
    void Name(RegTensor<T>& low, RegTensor<T>& high, RegTensor<T>& a, RegTensor<T>& b) {                               \
        static_assert(sizeof(T) <= 4, #Name " takes elements of up to 32 bits");                                       \
        catemu::weaveRegisters(apart, sizeof(T), low, high, a, b);                                                     \
    }

CATEMU_WEAVE(Interleave, false)
CATEMU_WEAVE(DeInterleave, true)
#undef CATEMU_WEAVE

template <class Stated = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class T>
void Duplicate(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask) {
    RegTensor<T> spread;
    catemu::spreadElements(spread, src, sizeof(T), part == HighLowPart::LOWEST ? 0 : 256 - int{sizeof(T)}, 0, 0,
                           256 / sizeof(T));
    CATEMU_REG_COMPUTE(Duplicate, catemu::Formula{catemu::Op::Copy}, &spread, &spread, 0);
}

template <class Stated = DefaultType, class = DefaultType, HighLowPart part = HighLowPart::LOWEST, class T, class U>
void Pack(RegTensor<T>& dst, RegTensor<U>& src) {
    static_assert(std::is_unsigned_v<T> && std::is_integral_v<U> && sizeof(U) == 2 * sizeof(T),
                  "Pack makes unsigned integers of half the width");
    constexpr int count = 256 / sizeof(U);
    catemu::spreadElements(dst, src, sizeof(T), 0, sizeof(U), part == HighLowPart::LOWEST ? 0 : count, count);
}

template <class Stated = DefaultType, class = DefaultType, HighLowPart part = HighLowPart::LOWEST, class T, class U>
void UnPack(RegTensor<T>& dst, RegTensor<U>& src) {
    static_assert(std::is_integral_v<U> && std::is_signed_v<T> == std::is_signed_v<U> && sizeof(T) == 2 * sizeof(U),
                  "UnPack makes integers of twice the width");
    catemu::unpackRegister(catemu::typeOf<U>, dst, src, part == HighLowPart::HIGHEST);
}

template <class Stated = DefaultType, class = DefaultType, class T, class U>
void Gather(RegTensor<T>& dst, RegTensor<T>& src, RegTensor<U>& indices) {
    static_assert(std::is_unsigned_v<U> && sizeof(U) == sizeof(T) && sizeof(T) <= 4,
                  "Gather's indices are unsigned, and as wide as its elements");
    catemu::permuteRegister(sizeof(T), dst, src, indices);
}

template <class Stated = DefaultType, GatherMaskMode mode = GatherMaskMode::NO_STORE_REG, class T>
void Squeeze(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Squeeze, all & ~(bf16 | b64));
    const int bytes = catemu::squeezeRegister(sizeof(T), dst, src, mask);
    if (mode == GatherMaskMode::STORE_REG) {
        catemu::vectorModes().lastSqueezed = bytes;
    }
}

template <class Stated = DefaultType, class T>
void Unsqueeze(RegTensor<T>& dst, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Unsqueeze, b8 | b16 | b32);
    catemu::countActiveLanes(sizeof(T), dst, mask);
}

template <class Stated = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class Scalar, class T>
void Arange(RegTensor<T>& dst, Scalar first) {
    CATEMU_REG_ACCEPTS(Arange, basic | i8 | i64);
    catemu::countUpRegister(catemu::typeOf<T>, dst, catemu::bitsOf(static_cast<T>(first)),
                            order == IndexOrder::DECREASE_ORDER);
}

template <class = DefaultType, class = DefaultType, HistogramsBinType bin, HistogramsType type>
void Histograms(RegTensor<uint16_t>& dst, RegTensor<uint8_t>& src, MaskReg& mask) {
    catemu::countValues(dst, src, mask, bin == HistogramsBinType::BIN0 ? 0 : 128, type == HistogramsType::ACCUMULATE);
}

#define CATEMU_REG_REDUCE(Name, groupBytes)                                                                            \
    template <ReduceType type = ReduceType::SUM, class Stated = DefaultType, class = DefaultType,                      \
              MaskMergeMode mode = MaskMergeMode::ZEROING, class T, class U>                                           \
    void Name(RegTensor<T>& dst, const RegTensor<U>& src, MaskReg mask) {                                              \
        CATEMU_PAIRS(Name, (is.same && (is(real, real) || (groupBytes == 256 && is(b64, b64)))) ||                     \
                               (catemu::reducesIntegers<type, T, U>));                                                 \
        static_assert(mode == MaskMergeMode::ZEROING, #Name " supports only MaskMergeMode::ZEROING");                  \
        catemu::reduceRegister(catemu::opOf(type), catemu::typeOf<T>, catemu::typeOf<U>, groupBytes, dst, src, mask);  \
    }

CATEMU_REG_REDUCE(Reduce, 256)
CATEMU_REG_REDUCE(ReduceDataBlock, 32)
#undef CATEMU_REG_REDUCE

template <PairReduce = PairReduce::SUM, class Stated = DefaultType, MaskMergeMode = MaskMergeMode::ZEROING, class T>
void PairReduceElem(RegTensor<T>& dst, const RegTensor<T>& src, MaskReg mask) {
    CATEMU_REG_ACCEPTS(PairReduceElem, real);
    catemu::reduceRegister(catemu::Op::Add, catemu::typeOf<T>, catemu::typeOf<T>, 2 * sizeof(T), dst, src, mask);
}

} // namespace AscendC::Reg

#endif
