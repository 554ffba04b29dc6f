// The device's bfloat16. Host code that g++ compiles uses its rounding too.
#pragma once

#include <cstdint>

struct bfloat16_t {
    uint16_t bits;

    bfloat16_t() = default;
    constexpr bfloat16_t(float value) : bits(round(__builtin_bit_cast(uint32_t, value))) {}
    constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

private:
    static constexpr uint16_t round(uint32_t word) {
        const bool isNan = (word & 0x7fffffff) > 0x7f800000;
        return isNan ? word >> 16 | 0x40 : (word + 0x7fff + (word >> 16 & 1)) >> 16;
    }
};
