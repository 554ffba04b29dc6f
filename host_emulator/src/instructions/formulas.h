// Arithmetic that the instructions on UB and those on registers share, under the core's saturation modes.
#pragma once

#include "catemu/vector.h"

namespace catemu {

constexpr bool isFloat(Type type) { return type == Type::F16 || type == Type::BF16 || type == Type::F32; }

// Whether the control register has conversions to this type saturate.
inline bool saturates(const VectorModes& modes, bool toFloat) {
    return !modes.has(toFloat ? VectorModes::keepsInfinityBit : VectorModes::wrapsCastsBit);
}

// Without `saturate`, floats overflow to infinity and integers keep their low bits.
void convertElements(Type toType, void* to, Type fromType, const void* from, int64_t count, Rounding rounding,
                     bool saturate);

// A rounding between equal types rounds to whole numbers. From int32_t to half it scales by `modes.scale`.
void applyFormula(const Formula& formula, const VectorModes& modes, Type toType, void* to, Type fromType, const void* a,
                  const void* b, int64_t count);

// first + from, first + from + 1, ...
void countUp(Type type, void* to, uint64_t first, int64_t from, int64_t count);

// Up to 256 bytes of elements that are combined pairwise, as a tree. Those that are left out count for nothing.
class Reducer {
public:
    Reducer(Op op, Type type, int lanes);
    void put(int lane, Type fromType, const void* elements, int count);
    // For a maximum or a minimum, the index is the first lane that holds it.
    Reduced finish() const;

private:
    Op op;
    Type type;
    int lanes;
    uint64_t present[2] = {};
    alignas(32) uint8_t values[512];
};

} // namespace catemu
