#include "instructions/quantise.h"

#include "instructions/arithmetic.h"
#include "instructions/formulas.h"
#include "instructions/narrow_formats.h"

namespace catemu {

void Quantiser::run(uint8_t* to, uint32_t* sums, const uint64_t* scales, int64_t count) const {
    if (relu) {
        compute(Op::Relu, fromType, sums, sums, nullptr, count);
    }
    float* values = reinterpret_cast<float*>(sums);
    for (int64_t index = 0; scales && index < count; ++index) {
        values[index] = QuantWord{scales[index]}.apply(fromType, sums[index]);
    }
    if (toFormat != Narrow::None) {
        encodeNarrow(toFormat, to, Type::F32, values, count, Rounding::Nearest, saturates(modes, true),
                     !saturates(modes, true) || modes.has(VectorModes::keepsNanBit));
    } else if (toType == Type::I8 || toType == Type::U8) {
        std::transform(values, values + count, scales, to,
                       [](float value, uint64_t word) { return QuantWord{word}.toByte(value); });
    } else if ((toType == Type::F16 || toType == Type::BF16) && saturates(modes, true)) {
        convertElements(toType, to, Type::F32, values, count, Rounding::None, true);
    } else {
        convert(toType, to, scales ? Type::F32 : fromType, sums, count, Rounding::None);
    }
}

} // namespace catemu
