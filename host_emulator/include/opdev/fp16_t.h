// The host's float16.
#pragma once

#include <cstdint>

#include "opdev/short_float.h"

namespace op {

struct fp16_t {
    uint16_t val = 0;

    fp16_t() = default;
    fp16_t(float value) : val(__builtin_bit_cast(uint16_t, static_cast<_Float16>(value))) {}
    operator float() const { return __builtin_bit_cast(_Float16, val); }
};
template <>
inline constexpr bool isShortFloat<fp16_t> = true;

} // namespace op
