// Conversions between element types, on UB and on scalars.
#pragma once

#include "ascendc/vector_operands.h"

namespace catemu {

// The types that a narrow format converts to, or from.
constexpr unsigned partnersOf(Narrow narrow, bool widens) {
    using namespace types;
    if (narrow == Narrow::Int4) {
        return !hasMoreTypes ? f16 : widens ? f16 | i16 | bf16 : f16 | i16;
    }
    return narrow == Narrow::HiF8 ? real : narrow == Narrow::E4M3 || narrow == Narrow::E5M2 ? f32 : bf16;
}

template <class T, class U>
void castTensor(AscendC::RoundMode mode, const Extent& extent, Operand to, Operand from) {
    if constexpr (constexpr bool widens = narrowOf<U> != Narrow::None; widens || narrowOf<T> != Narrow::None) {
        constexpr Narrow narrow = widens ? narrowOf<U> : narrowOf<T>;
        static_assert(narrow != Narrow::E8M0 && partnersOf(narrow, widens) & types::bit(widens ? typeOf<T> : typeOf<U>),
                      "Cast does not support these types on this architecture");
        castNarrow(narrow, Rounding(mode), extent, to, from);
    } else {
        to.type = typeOf<T>;
        from.type = typeOf<U>;
        cast(Rounding(mode), extent, to, from);
    }
}

} // namespace catemu

namespace AscendC {

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, uint32_t count) {
    catemu::castTensor<T, U>(mode, catemu::counted(count), catemu::operand(dst), catemu::operand(src));
}

template <class T, class U, bool setsMask = true, class Mask>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, Mask mask, uint8_t repeats,
          const UnaryRepeatParams& p) {
    catemu::castTensor<T, U>(mode, catemu::repeated<catemu::Wider<T, U>, setsMask>(mask, repeats),
                             catemu::operand(dst, p.dstBlkStride, p.dstRepStride),
                             catemu::operand(src, p.srcBlkStride, p.srcRepStride));
}

template <class T, RoundMode mode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    CATEMU_ACCEPTS(Truncate, none, real | bf16);
    static_assert(mode >= RoundMode::CAST_RINT && mode <= RoundMode::CAST_TRUNC,
                  "Truncate does not have this RoundMode");
    catemu::elementwise("Truncate", {catemu::Op::Copy, catemu::Op::Copy, {}, catemu::Rounding(mode)},
                        catemu::counted(count), catemu::operand(dst), catemu::operand(src), {});
}

template <class T, class U, RoundMode mode>
U Cast(T value) {
    static_assert(std::is_same_v<T, float> &&
                      (std::is_same_v<U, half> ? mode == RoundMode::CAST_ODD
                                               : std::is_same_v<U, int32_t> && mode >= RoundMode::CAST_RINT &&
                                                     mode <= RoundMode::CAST_ROUND),
                  "the scalar Cast does not have this conversion");
    U result;
    catemu::convertScalar(catemu::typeOf<U>, &result, value, catemu::Rounding(mode));
    return result;
}

template <class T, class U, RoundMode mode>
U ScalarCast(T value) {
    return Cast<T, U, mode>(value);
}

inline bfloat16_t Cast(const float& value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }
inline bfloat16_t ToBfloat16(const float& value) { return value; }
inline float ToFloat(const bfloat16_t& value) { return value; }

} // namespace AscendC
