// Element-wise arithmetic and conversion on plain arrays, for every instruction that needs them.
#pragma once

#include <cstring>

#include "catemu/vector.h"
#include "instructions/host_vectors.h"

namespace catemu {

// `to` may be `a` or `b`. 16-bit floats are computed in float and rounded to nearest even.
void compute(Op op, Type type, void* to, const void* a, const void* b, int64_t count);

// The same for a register's 64 floats, where finding the type and the count would take longer than the arithmetic.
void computeFloats64(Op op, void* to, const void* a, const void* b);
// What a Reducer gives for a whole register of floats.
Reduced reduceFloats64(Op op, const void* from);

// Integers saturate, and NaN becomes 0. Rounding::None is to nearest even.
void convert(Type toType, void* to, Type fromType, const void* from, int64_t count, Rounding rounding);

void roundToWhole(float* to, const float* from, int64_t count, Rounding rounding);

// One bit for each of up to 64 elements.
uint64_t compareLanes(Comparison comparison, Type type, const void* a, const void* b, int count);

// Stops the core unless the architecture's Cast has this conversion.
void requireCast(Type to, Type from, Rounding rounding);

// Up to 64 elements of `width` bytes: a's where the bit is set, b's elsewhere.
void blend(int width, void* to, const void* a, const void* b, uint64_t picks, int count);

// Combines neighbours pairwise, as the device does, until `results` are left at the start.
void reduceTree(Op op, Type type, uint8_t* values, int64_t count, int64_t results = 1);

void fill(Type type, void* to, uint64_t bits, int64_t count);

// A float's bits, rounded to nearest even.
inline uint32_t bfloatOf(uint32_t word) {
    return (word & 0x7fffffff) > 0x7f800000 ? word >> 16 | 0x40 : (word + 0x7fff + (word >> 16 & 1)) >> 16;
}

// Exact, and inline for the loop that feeds Mmad. Bytes become 16-bit integers, two to a float.
template <Type type>
inline void widen(float* to, const uint8_t* from, int64_t count) {
    if constexpr (type == Type::F16) {
        int64_t index = 0;
        for (; index + hostLanes <= count; index += hostLanes) {
            floatsAt(to + index) = loadHalves(from + 2 * index);
        }
        for (; index < count; ++index) {
            to[index] = _cvtsh_ss(reinterpret_cast<const uint16_t*>(from)[index]);
        }
    } else if constexpr (type == Type::BF16) {
#pragma GCC ivdep
        for (int64_t index = 0; index < count; ++index) {
            reinterpret_cast<uint32_t*>(to)[index] = uint32_t{reinterpret_cast<const uint16_t*>(from)[index]} << 16;
        }
    } else if constexpr (type == Type::I8) {
#pragma GCC ivdep
        for (int64_t index = 0; index < count; ++index) {
            reinterpret_cast<int16_t*>(to)[index] = static_cast<int8_t>(from[index]);
        }
    } else {
        std::memcpy(to, from, 4 * count);
    }
}

} // namespace catemu
