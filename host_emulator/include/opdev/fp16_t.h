// The host's float16.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opdev/short_float.h"

namespace op {

struct fp16_t {
    uint16_t val = 0;

    fp16_t() = default;
    fp16_t(float value) : val(__builtin_bit_cast(uint16_t, static_cast<_Float16>(value))) {}
    // An integer saturates. CATLASS divides rand() by RAND_MAX in this type, which would otherwise be NaN.
    template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
    fp16_t(T value) : fp16_t(std::clamp(float(value), -65504.0f, 65504.0f)) {}
    operator float() const { return __builtin_bit_cast(_Float16, val); }
};
template <>
inline constexpr bool isShortFloat<fp16_t> = true;

} // namespace op
