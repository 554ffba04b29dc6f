// The host's bfloat16.
#pragma once

#include "ascendc/bfloat16.h"
#include "opdev/short_float.h"

namespace op {

struct bfloat16 {
    uint16_t value = 0;

    bfloat16() = default;
    bfloat16(float number) : value(bfloat16_t(number).bits) {}
    operator float() const { return __builtin_bit_cast(bfloat16_t, value); }
};
template <>
inline constexpr bool isShortFloat<bfloat16> = true;

} // namespace op
