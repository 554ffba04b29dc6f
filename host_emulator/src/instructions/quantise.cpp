#include "instructions/quantise.h"

#include <cmath>

#include "instructions/arithmetic.h"
#include "instructions/formulas.h"
#include "instructions/narrow_formats.h"
#include "machine/settings.h"

namespace catemu {

namespace {

struct Scale {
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

} // namespace

void Quantiser::run(uint8_t* to, uint32_t* sums, const uint64_t* scales, int64_t count) const {
    if (relu) {
        compute(Op::Relu, fromType, sums, sums, nullptr, count);
    }
    float* values = reinterpret_cast<float*>(sums);
    for (int64_t index = 0; scales && index < count; ++index) {
        values[index] = Scale{scales[index]}.apply(fromType, sums[index]);
    }
    if (toFormat != Narrow::None) {
        encodeNarrow(toFormat, to, Type::F32, values, count, Rounding::Nearest, saturates(modes, true),
                     !saturates(modes, true) || modes.has(VectorModes::keepsNanBit));
    } else if (toType == Type::I8 || toType == Type::U8) {
        std::transform(values, values + count, scales, to,
                       [](float value, uint64_t word) { return Scale{word}.toByte(value); });
    } else if ((toType == Type::F16 || toType == Type::BF16) && saturates(modes, true)) {
        convertElements(toType, to, Type::F32, values, count, Rounding::None, true);
    } else {
        convert(toType, to, scales ? Type::F32 : fromType, sums, count, Rounding::None);
    }
}

} // namespace catemu
