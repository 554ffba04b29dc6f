// AscendC::Reg's conversions.
#pragma once

#include "ascendc/reg_arithmetic.h"
#include "ascendc/vector_cast.h"

#if CATEMU_HAS_REGISTERS

namespace catemu {

// The types that Reg::Cast can make of a type.
constexpr unsigned registerCasts(Type from) {
    using namespace types;
    // clang-format off
    switch (from) {
    case Type::I8: return i16 | f16 | i32;
    case Type::U8: return u16 | f16 | u32;
    case Type::I16: return u8 | f16 | b32 | f32;
    case Type::U16: return u8 | u32;
    case Type::F16: return b8 | i16 | bf16 | i32 | f32;
    case Type::BF16: return f16 | i32 | f32;
    case Type::I32: return u8 | b16 | f32 | i64;
    case Type::I64: return i32 | f32;
    case Type::U32: return u8 | b16;
    case Type::F32: return i16 | f16 | bf16 | i32 | i64;
    default: return none;
    }
    // clang-format on
}

} // namespace catemu

namespace AscendC::Reg {

template <class Stated, class StatedSource, const CastTrait& trait, class T, class U>
void Cast(RegTensor<T>& dst, RegTensor<U>& src, MaskReg& mask) {
    constexpr bool widens = catemu::narrowOf<U> != catemu::Narrow::None;
    constexpr catemu::Narrow narrow = widens ? catemu::narrowOf<U> : catemu::narrowOf<T>;
    constexpr bool isNarrow = narrow != catemu::Narrow::None;
    static_assert((isNarrow ? catemu::partnersOf(narrow, widens) : catemu::registerCasts(catemu::typeOf<U>)) &
                      catemu::types::bit(isNarrow && !widens ? catemu::typeOf<U> : catemu::typeOf<T>),
                  "Cast does not support this type on this architecture");
    static_assert(std::is_same_v<Stated, DefaultType> || std::is_same_v<Stated, T>,
                  "Cast is given another type than that of its registers");
    static_assert(std::is_same_v<StatedSource, DefaultType> || std::is_same_v<StatedSource, U>,
                  "Cast is given another source type than that of its register");
    constexpr int ratio = narrow >= catemu::Narrow::Int4 ? 4
                          : sizeof(T) > sizeof(U)        ? sizeof(T) / sizeof(U)
                                                         : sizeof(U) / sizeof(T);
    constexpr int position = ratio == 1 ? 0 : static_cast<int>(trait.layoutMode);
    constexpr bool fromFloat = !std::is_integral_v<U>, toFloat = !std::is_integral_v<T>;
    constexpr bool rounds = !widens && narrow != catemu::Narrow::E8M0 &&
                            (fromFloat ? !std::is_same_v<T, float> : !isNarrow && toFloat && sizeof(T) <= sizeof(U));
    constexpr bool overflows =
        sizeof(T) < sizeof(U) || (fromFloat && !toFloat && (ratio == 1 || !std::is_same_v<U, half>));
    constexpr bool hasUsualMode = std::is_same_v<U, float>  ? std::is_same_v<T, half>
                                  : std::is_same_v<U, half> ? Std::is_one_of_v<T, int8_t, uint8_t>
                                                            : toFloat && ratio == 1 && !fromFloat;
    constexpr RoundMode mode =
        hasUsualMode && trait.roundMode == RoundMode::CAST_NONE ? RoundMode::CAST_RINT : trait.roundMode;
    static_assert(0 <= position && position < ratio, "this Cast needs a RegLayout within the wider type's lane");
    static_assert(!rounds || (mode > RoundMode::CAST_NONE && mode <= RoundMode::CAST_TRUNC) ||
                      (mode == RoundMode::CAST_ODD && std::is_same_v<T, half> && std::is_same_v<U, float>),
                  "this Cast needs a rounding mode that it supports");
    static_assert(!overflows || widens || narrow >= catemu::Narrow::E8M0 || (!fromFloat && toFloat) ||
                      trait.satMode != SatMode::UNKNOWN,
                  "this Cast needs a SatMode");
    constexpr bool merges = trait.mrgMode == MaskMergeMode::MERGING;
    static_assert(merges ? position == 0 && narrow < catemu::Narrow::Int4 : trait.mrgMode == MaskMergeMode::ZEROING,
                  "Cast takes MaskMergeMode::ZEROING, or MERGING with RegLayout::ZERO and no 4-bit type");
    constexpr auto rounding = rounds ? catemu::Rounding(mode) : catemu::Rounding::None;
    constexpr bool saturate = trait.satMode == SatMode::SAT || (!toFloat && !overflows);
    constexpr catemu::Conversion conversion{
        catemu::storedAs<T>, catemu::storedAs<U>, rounding, position, saturate, narrow};
    if constexpr (merges) {
        RegTensor<T> converted;
        catemu::convertRegister(conversion, converted, src, mask);
        catemu::selectRegister(sizeof(T), dst, converted, dst, mask);
    } else {
        catemu::convertRegister(conversion, dst, src, mask);
    }
}

// Generic code has these in branches that it does not take. The devkit compiles them to nothing.
template <class Stated, class StatedSource, const CastTrait& trait, class T>
void Cast(RegTensor<T>&, RegTensor<T>&, MaskReg&) {
    catemu::brokenRule("Cast on registers needs two different types");
}

template <class Stated = DefaultType, class = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class T, class U>
void ExpSub(RegTensor<T>& dst, RegTensor<U>& a, RegTensor<U>& b, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(ExpSub, f32);
    if constexpr (std::is_same_v<U, half>) {
        RegTensor<float> wideA, wideB;
        MaskReg active;
        constexpr catemu::Conversion widen{
            catemu::Type::F32, catemu::Type::F16, {}, static_cast<uint8_t>(layout), false};
        catemu::convertRegister(widen, wideA, a, mask);
        catemu::convertRegister(widen, wideB, b, mask);
        catemu::movePredicateBits(active, mask, {2 * widen.position, 4, 4, 0, catemu::registerBytes, true});
        ExpSub<Stated, DefaultType, layout, mode>(dst, wideA, wideB, active);
    } else {
        static_assert(std::is_same_v<U, float>, "ExpSub takes half or float");
        CATEMU_REG_COMPUTE(ExpSub, (catemu::Formula{catemu::Op::Sub, catemu::Op::Exp}), &a, &b, 0);
    }
}

template <class = DefaultType, class = DefaultType, class Scalar, RegLayout layout = RegLayout::ZERO>
void MulsCast(RegTensor<half>& dst, RegTensor<float>& src, Scalar scalar, MaskReg& mask) {
    RegTensor<float> product;
    Muls(product, src, scalar, mask);
    catemu::convertRegister(
        {catemu::Type::F16, catemu::Type::F32, catemu::Rounding::Away, static_cast<uint8_t>(layout), false}, dst,
        product, mask);
}

} // namespace AscendC::Reg

#endif
