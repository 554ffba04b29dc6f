// What Fixpipe does to each sum on its way out.
#pragma once

#include <algorithm>
#include <cmath>

#include "catemu/cube.h"
#include "catemu/vector.h"
#include "machine/settings.h"

namespace catemu {

// A scale and an offset, as the hardware packs them.
struct QuantWord {
    uint64_t word;

    float factor() const { return __builtin_bit_cast(float, uint32_t(word & 0xffffe000)); } // 10 mantissa bits
    int shift() const { return chipHas(Feature::QuantShift) && word >> 36 & 1 ? (word >> 32 & 0xf) + 1 : 0; }
    int offset() const { return int64_t(word << 18) >> 55; }
    bool isSigned() const { return word >> 46 & 1; }

    float apply(Type type, uint32_t sum) const {
        const int32_t whole = shift() ? std::clamp(int32_t(sum) >> shift(), -32768, 32767) : sum;
        return (type == Type::F32 ? __builtin_bit_cast(float, sum) : whole) * factor();
    }

    uint8_t toByte(float value) const {
        const int whole = (std::isnan(value) ? 0 : std::nearbyint(std::clamp(value, -256.0f, 255.0f))) + offset();
        return isSigned() ? std::clamp(whole, -128, 127) : std::clamp(whole, 0, 255);
    }
};

struct Quantiser {
    Type toType, fromType;
    Narrow toFormat;
    bool relu;
    VectorModes modes;

    // `sums` is used up. `scales` has one parameter word for each sum, or is null.
    void run(uint8_t* to, uint32_t* sums, const uint64_t* scales, int64_t count) const;
};

} // namespace catemu
