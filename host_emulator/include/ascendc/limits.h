// NumericLimits, as scalars and as fills of a tensor.
#pragma once

#include <limits>

#include "ascendc/vector.h"

namespace catemu {

// The bits of a floating-point type's limits follow from the width of its fraction.
template <class T, int fraction = std::is_same_v<T, float>  ? 23
                                  : std::is_same_v<T, half> ? 10
                                                            : 7>
struct RealBits {
    using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint16_t>;
    static constexpr Word sign = Word{1} << (8 * sizeof(T) - 1), normal = 1 << fraction, infinity = sign - normal;
    static constexpr T of(Word bits) { return __builtin_bit_cast(T, bits); }
};

} // namespace catemu

#define CATEMU_LIMIT(Name, types, ofIntegers, ofReals)                                                                 \
    static constexpr T Name() {                                                                                        \
        CATEMU_ACCEPTS(NumericLimits::Name, types, (types) | bf16);                                                    \
        if constexpr (std::is_integral_v<T>) {                                                                         \
            return std::numeric_limits<T>::ofIntegers();                                                               \
        } else {                                                                                                       \
            return Bits::of(ofReals);                                                                                  \
        }                                                                                                              \
    }                                                                                                                  \
    static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }

namespace AscendC {

template <class T>
struct NumericLimits {
    CATEMU_LIMIT(Max, real | b8 | b16 | b32, max, Bits::infinity - 1)
    CATEMU_LIMIT(Lowest, real | b8 | b16 | b32, lowest, Bits::sign | (Bits::infinity - 1))
    CATEMU_LIMIT(Min, real | b8 | b16 | b32, min, Bits::normal)
    CATEMU_LIMIT(Infinity, real, max, Bits::infinity)
    CATEMU_LIMIT(NegativeInfinity, real, max, Bits::sign | Bits::infinity)
    CATEMU_LIMIT(QuietNaN, real, max, Bits::infinity | Bits::normal / 2)
    CATEMU_LIMIT(SignalingNaN, real, max, Bits::infinity | Bits::normal / 4)
    CATEMU_LIMIT(DeNormMin, real, max, 1)

private:
    using Bits = catemu::RealBits<T>;
};

} // namespace AscendC

#undef CATEMU_LIMIT
