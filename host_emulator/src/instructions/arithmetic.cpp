#include "instructions/arithmetic.h"

#include <cmath>
#include <limits>

#include "checker/report.h"
#include "machine/memory.h"

// glibc has vector forms of these, which it declares only under -ffast-math.
extern "C" __attribute__((simd("notinbranch"))) float expf(float) noexcept;
extern "C" __attribute__((simd("notinbranch"))) float logf(float) noexcept;

namespace catemu {

namespace {

constexpr int64_t chunk = 256;

bool isShortFloat(Type type) { return type == Type::F16 || type == Type::BF16; }

// Calls `visit` with a value of the C++ type.
template <class Visit>
void withType(Type type, Visit visit) {
    // clang-format off
    switch (type) {
    case Type::I8: return visit(int8_t{});
    case Type::U8: return visit(uint8_t{});
    case Type::I16: return visit(int16_t{});
    case Type::U16: return visit(uint16_t{});
    case Type::I32: return visit(int32_t{});
    case Type::U32: return visit(uint32_t{});
    case Type::I64: return visit(int64_t{});
    case Type::U64: return visit(uint64_t{});
    case Type::F32: return visit(float{});
    default: unsupported(format("this arithmetic on %s", nameOf(type)).c_str());
    }
    // clang-format on
}

template <class Visit>
void withWidth(int width, Visit visit) {
    width == 1 ? visit(uint8_t{}) : width == 2 ? visit(uint16_t{}) : width == 4 ? visit(uint32_t{}) : visit(uint64_t{});
}

void widenAny(Type type, float* to, const void* from, int64_t count) {
    (type == Type::F16 ? widen<Type::F16> : widen<Type::BF16>)(to, static_cast<const uint8_t*>(from), count);
}

void narrow(Type type, void* destination, const float* from, int64_t count) {
    auto* to = static_cast<uint16_t*>(destination);
    int64_t index = 0;
    if (type == Type::F16) {
        for (; index + hostLanes <= count; index += hostLanes) {
            storeHalves(to + index, floatsAt(from + index));
        }
        for (; index < count; ++index) {
            to[index] = _cvtss_sh(from[index], 0);
        }
        return;
    }
#pragma GCC ivdep
    for (index = 0; index < count; ++index) {
        to[index] = bfloatOf(reinterpret_cast<const uint32_t*>(from)[index]);
    }
}

#define UNARY(Name, expression)                                                                                        \
    case Op::Name:                                                                                                     \
        _Pragma("GCC ivdep") for (int64_t index = 0; index < count; ++index) {                                         \
            const T x = a[index];                                                                                      \
            to[index] = (expression);                                                                                  \
        }                                                                                                              \
        return
#define BINARY(Name, expression)                                                                                       \
    UNARY(Name, ({                                                                                                     \
              const T y = b[index];                                                                                    \
              (expression);                                                                                            \
          }))

template <class T, class Count>
void computeAs(Op op, T* to, const T* a, const T* b, Count given) {
    const int64_t count = given; // g++ heeds `ivdep` only where the bound is a plain variable
    if constexpr (std::is_same_v<T, float>) {
        switch (op) {
            UNARY(Abs, std::fabs(x));
            UNARY(Exp, expf(x));
            UNARY(Ln, logf(x));
            UNARY(Log2, std::log2(x));
            UNARY(Log10, std::log10(x));
            UNARY(Sqrt, std::sqrt(x));
            UNARY(Rsqrt, 1 / std::sqrt(x));
            UNARY(Reciprocal, 1 / x);
            UNARY(Silu, x / (1 + expf(-x)));
            BINARY(Div, x / y);
            BINARY(Prelu, x < 0 ? x * y : x);
        default:
            break;
        }
    } else {
        constexpr T bits = 8 * sizeof(T);
        constexpr uint64_t signBit = uint64_t(std::is_signed_v<T>) << (bits - 1);
        switch (op) {
            UNARY(Abs, x < 0 ? -x : x);
            UNARY(Not, ~x);
            BINARY(Div, y == 0 ? T(-1) : std::is_signed_v<T> && y == T(-1) ? T(-x) : T(x / y));
            BINARY(And, x & y);
            BINARY(Or, x | y);
            BINARY(Xor, x ^ y);
            // A signed element keeps its sign bit, unless the count exceeds its width.
            BINARY(ShiftLeft, uint64_t(y) > bits ? 0 : (x & signBit) | (y == bits ? 0 : uint64_t(x) << y & ~signBit));
            BINARY(ShiftRight, uint64_t(y) >= bits ? (x < 0 ? T(-1) : 0) : x >> y);
            BINARY(ShiftRightRounded, y <= 0 ? x : y >= bits ? 0 : (x >> y) + (x >> (y - 1) & 1));
            BINARY(MulHigh, __int128(x) * y >> bits);
        default:
            break;
        }
    }
    switch (op) {
        UNARY(Neg, -x);
        UNARY(Relu, x <= 0 ? 0 : x);
        BINARY(Add, x + y);
        BINARY(Sub, x - y);
        BINARY(Mul, x * y);
        BINARY(Max, (x > y) | (x != x) ? x : y); // a NaN on either side wins
        BINARY(Min, (x < y) | (x != x) ? x : y);
    default:
        unsupported("this operation on this type");
    }
}

#undef BINARY
#undef UNARY

// The C library's vector and scalar functions differ in their last bits, and an element's result must not depend on its
// place. So these take whole registers.
void computeFloats(Op op, float* to, const float* a, const float* b, int64_t count) {
    if (op != Op::Exp && op != Op::Ln && op != Op::Silu) {
        return computeAs(op, to, a, b, count);
    }
    for (; count >= 64; count -= 64, to += 64, a += 64) {
        computeFloats64(op, to, a, nullptr);
    }
    if (count > 0) {
        float rest[64];
        std::fill(std::copy_n(a, count, rest), rest + 64, 1);
        computeFloats64(op, rest, rest, nullptr);
        std::copy_n(rest, count, to);
    }
}

// The usual arithmetic on halves, in one pass. It returns how many it has done.
int64_t computeHalves(Op op, uint16_t* to, const uint16_t* a, const uint16_t* b, int64_t count) {
    const auto apply = [=](auto formula) {
        for (int64_t index = 0; index + hostLanes <= count; index += hostLanes) {
            storeHalves(to + index, formula(loadHalves(a + index), loadHalves(b + index)));
        }
        return count / hostLanes * hostLanes;
    };
    return op == Op::Add   ? apply(std::plus())
           : op == Op::Sub ? apply(std::minus())
           : op == Op::Mul ? apply(std::multiplies())
                           : 0;
}

template <class Real>
Real roundToInteger(Real value, Rounding rounding) {
    switch (rounding) {
    case Rounding::Floor:
        return std::floor(value);
    case Rounding::Ceil:
        return std::ceil(value);
    case Rounding::Away:
        return std::round(value);
    case Rounding::Truncate:
        return std::trunc(value);
    case Rounding::Odd:
        return value == std::floor(value) ? value : 2 * std::floor(value / 2) + 1;
    default:
        return std::nearbyint(value);
    }
}

// To the nearest value of a float type in that direction. The result is exact as a float.
float roundToFormat(long double value, Type type, Rounding rounding) {
    if (value == 0 || !std::isfinite(value)) {
        return value;
    }
    const int mantissa = type == Type::F16 ? 10 : type == Type::BF16 ? 7 : 23, top = type == Type::F16 ? 15 : 127;
    const long double step = std::ldexp(1.0L, std::max(std::ilogb(value), 1 - top) - mantissa);
    const long double rounded = roundToInteger(value / step, rounding) * step;
    const long double largest = std::ldexp(2 - std::ldexp(1.0L, -mantissa), top);
    const bool towardsZero = rounding == Rounding::Truncate || rounding == Rounding::Odd ||
                             rounding == (value > 0 ? Rounding::Floor : Rounding::Ceil);
    return std::fabs(rounded) <= largest ? rounded : std::copysign(towardsZero ? largest : INFINITY, value);
}

// `from` holds whole numbers.
template <class To, class From>
void saturate(To* to, const From* from, int64_t count) {
    using Wide = std::conditional_t<sizeof(To) == 8 || sizeof(From) == 8, long double, double>;
    using Real = std::conditional_t<sizeof(To) <= 2, float, Wide>; // holds both limits exactly
    constexpr Real lowest = std::numeric_limits<To>::min(), highest = std::numeric_limits<To>::max();
    using Whole = std::conditional_t<sizeof(To) <= 2, int32_t, To>; // which the processor converts many at a time
    for (int64_t index = 0; index < count; ++index) {
        const Real value = from[index], number = value == value ? value : 0;
        const Real raised = number > lowest ? number : lowest;
        to[index] = Whole(raised < highest ? raised : highest);
    }
}

} // namespace

void fill(Type type, void* to, uint64_t bits, int64_t count) {
    withWidth(widthOf(type), [&](auto zero) {
        std::fill_n(static_cast<decltype(zero)*>(to), count, static_cast<decltype(zero)>(bits));
    });
}

void blend(int width, void* to, const void* a, const void* b, uint64_t picks, int count) {
    if (width == 4 && count == 64) { // most are
        const __m256i bitOfLane = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
        for (int first = 0; first < count; first += 8) {
            const __m256i fromA = _mm256_cmpeq_epi32(_mm256_set1_epi32(picks >> first) & bitOfLane, bitOfLane);
            const auto load = [=](const void* from) {
                return _mm256_loadu_ps(static_cast<const float*>(from) + first);
            };
            _mm256_storeu_ps(static_cast<float*>(to) + first, _mm256_blendv_ps(load(b), load(a), __m256(fromA)));
        }
        return;
    }
    withWidth(width, [&](auto zero) {
        using T = decltype(zero);
        for (int first = 0; first < count; first += 32) { // 32-bit shifts vectorise
            const uint32_t bits = picks >> first;
            const int lanes = std::min(32, count - first);
#pragma GCC ivdep
            for (int lane = 0; lane < lanes; ++lane) {
                const T x = static_cast<const T*>(a)[first + lane], y = static_cast<const T*>(b)[first + lane];
                static_cast<T*>(to)[first + lane] = bits >> lane & 1 ? x : y;
            }
        }
    });
}

void compute(Op op, Type type, void* to, const void* a, const void* b, int64_t count) {
    if (op == Op::Copy) {
        std::memmove(to, a, count * widthOf(type));
    } else if (type == Type::F32) {
        computeFloats(op, static_cast<float*>(to), static_cast<const float*>(a), static_cast<const float*>(b), count);
    } else if (!isShortFloat(type)) {
        withType(type, [&](auto zero) {
            using T = decltype(zero);
            computeAs(op, static_cast<T*>(to), static_cast<const T*>(a), static_cast<const T*>(b), count);
        });
    } else {
        int64_t done =
            type == Type::F16 ? computeHalves(op, (uint16_t*)to, (const uint16_t*)a, (const uint16_t*)b, count) : 0;
        for (; done < count; done += chunk) {
            float x[chunk], y[chunk];
            const int64_t here = std::min(chunk, count - done);
            widenAny(type, x, static_cast<const uint16_t*>(a) + done, here);
            if (b) {
                widenAny(type, y, static_cast<const uint16_t*>(b) + done, here);
            }
            computeFloats(op, x, x, y, here);
            narrow(type, static_cast<uint16_t*>(to) + done, x, here);
        }
    }
}

namespace {

template <class Visit>
auto withCombiner(Op op, Visit visit) {
    return op == Op::Add   ? visit(std::plus())
           : op == Op::Max ? visit([](__m256 x, __m256 y) { return (x > y) | (x != x) ? x : y; })
                           : visit([](__m256 x, __m256 y) { return (x < y) | (x != x) ? x : y; });
}

// A shuffle of two vectors gives each pair's left, or its right, within each half.
template <class Combine>
__m256 reducePairs(__m256 a, __m256 b, Combine combine) {
    return combine(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xdd));
}

// The tree of reduceTree, for each block of a register of floats.
template <class Combine>
__m256 reduceBlocks(const float* values, Combine combine) {
    const auto fours = [=](const float* from) {
        return reducePairs(reducePairs(_mm256_loadu_ps(from), _mm256_loadu_ps(from + 8), combine),
                           reducePairs(_mm256_loadu_ps(from + 16), _mm256_loadu_ps(from + 24), combine), combine);
    };
    const __m256 low = fours(values), high = fours(values + 32);
    return combine(_mm256_permute2f128_ps(low, high, 0x20), _mm256_permute2f128_ps(low, high, 0x31));
}

} // namespace

void reduceTree(Op op, Type type, uint8_t* values, int64_t count, int64_t results) {
    if (type == Type::F32 && count == 64 && results == 8) {
        float* floats = reinterpret_cast<float*>(values);
        return withCombiner(op, [=](auto combine) { _mm256_storeu_ps(floats, reduceBlocks(floats, combine)); });
    }
    withWidth(widthOf(type), [&](auto zero) {
        auto* left = reinterpret_cast<decltype(zero)*>(values);
        for (decltype(zero) right[128]; count > results; count = ceilDiv(count, 2)) {
            for (int64_t pair = 0; pair < count / 2; ++pair) {
                right[pair] = left[2 * pair + 1];
                left[pair] = left[2 * pair];
            }
            left[count / 2] = left[count - 1]; // an odd one out goes on to the next round
            compute(op, type, left, left, right, count / 2);
        }
    });
}

Reduced reduceFloats64(Op op, const void* from) {
    const auto* values = static_cast<const float*>(from);
    const float best = withCombiner(op, [=](auto combine) {
        __m256 rest = reduceBlocks(values, combine);
        rest = reducePairs(rest, rest, combine);
        rest = reducePairs(rest, rest, combine);
        return combine(rest, _mm256_permute2f128_ps(rest, rest, 0x11))[0];
    });
    uint64_t holds = op == Op::Add;
    for (int lane = 0; op != Op::Add && lane < 64; lane += 8) {
        const __m256 some = _mm256_loadu_ps(values + lane);
        holds |= uint64_t(_mm256_movemask_ps(__m256((some == best) | (some != some)))) << lane;
    }
    return {__builtin_bit_cast(uint32_t, best), uint32_t(__builtin_ctzll(holds))};
}

void computeFloats64(Op op, void* to, const void* a, const void* b) {
    computeAs(op, static_cast<float*>(to), static_cast<const float*>(a), static_cast<const float*>(b),
              std::integral_constant<int64_t, 64>());
}

void convert(Type toType, void* to, Type fromType, const void* from, int64_t count, Rounding rounding) {
    const bool nearest = rounding == Rounding::None || rounding == Rounding::Nearest;
    if (toType == fromType) {
        std::memmove(to, from, count * widthOf(toType));
    } else if (isShortFloat(fromType) && toType == Type::F32) {
        widenAny(fromType, static_cast<float*>(to), from, count);
    } else if (fromType == Type::F32 && isShortFloat(toType) && nearest) {
        narrow(toType, to, static_cast<const float*>(from), count);
    } else if (toType == Type::F32 && (widthOf(fromType) <= 2 || (fromType == Type::I32 && nearest))) {
        withType(fromType, [&](auto zero) {
            std::copy_n(static_cast<const decltype(zero)*>(from), count, static_cast<float*>(to));
        });
    } else if (fromType == Type::F32 && !isShortFloat(toType)) {
        withType(toType, [&](auto zero) {
            for (int64_t done = 0; done < count; done += chunk) {
                float whole[chunk];
                const int64_t here = std::min(chunk, count - done);
                roundToWhole(whole, static_cast<const float*>(from) + done, here, rounding);
                saturate(static_cast<decltype(zero)*>(to) + done, whole, here);
            }
        });
    } else if (isShortFloat(fromType) || (widthOf(fromType) <= 2 && isShortFloat(toType))) { // exactly, by way of float
        for (int64_t done = 0; done < count; done += chunk) {
            float wide[chunk];
            const int64_t here = std::min(chunk, count - done);
            convert(Type::F32, wide, fromType, static_cast<const uint8_t*>(from) + done * widthOf(fromType), here,
                    rounding);
            convert(toType, static_cast<uint8_t*>(to) + done * widthOf(toType), Type::F32, wide, here, rounding);
        }
    } else {
        withType(fromType, [&](auto zero) {
            const auto* source = static_cast<const decltype(zero)*>(from);
            if (toType != Type::F32 && !isShortFloat(toType)) {
                withType(toType, [&](auto target) { saturate(static_cast<decltype(target)*>(to), source, count); });
                return;
            }
            for (int64_t index = 0; index < count; ++index) {
                const float value = roundToFormat(source[index], toType, rounding);
                convert(toType, static_cast<uint8_t*>(to) + index * widthOf(toType), Type::F32, &value, 1,
                        Rounding::None);
            }
        });
    }
}

void roundToWhole(float* to, const float* from, int64_t count, Rounding rounding) {
    if (rounding == Rounding::None || rounding == Rounding::Nearest) { // a loop of its own is vectorised
        std::transform(from, from + count, to, [](float value) { return std::nearbyint(value); });
        return;
    }
    std::transform(from, from + count, to, [=](float value) { return roundToInteger(value, rounding); });
}

uint64_t compareLanes(Comparison comparison, Type type, const void* a, const void* b, int count) {
    float wideA[64], wideB[64];
    if (isShortFloat(type)) {
        widenAny(type, wideA, a, count);
        widenAny(type, wideB, b, count);
        return compareLanes(comparison, Type::F32, wideA, wideB, count);
    }
    const auto compareAll = [&](auto zero, auto holdsFor) {
        const auto *x = static_cast<const decltype(zero)*>(a), *y = static_cast<const decltype(zero)*>(b);
        alignas(32) int32_t holds[64];
        std::transform(x, x + count, y, holds, [&](auto left, auto right) { return -int32_t(holdsFor(left, right)); });
        std::fill(holds + count, holds + roundUp(count, 8), 0);
        uint64_t bits = 0;
        for (int index = 0; index < count; index += 8) {
            bits |= uint64_t(_mm256_movemask_ps(_mm256_load_ps(reinterpret_cast<float*>(holds + index)))) << index;
        }
        return bits;
    };
    if (comparison == Comparison::GT || comparison == Comparison::GE) {
        std::swap(a, b);
    }
    uint64_t bits = 0;
    withType(type, [&](auto zero) {
        bits = comparison == Comparison::LT || comparison == Comparison::GT   ? compareAll(zero, std::less())
               : comparison == Comparison::LE || comparison == Comparison::GE ? compareAll(zero, std::less_equal())
                                                                              : compareAll(zero, std::equal_to());
    });
    return comparison == Comparison::NE ? ~bits & lowBits(count) : bits;
}

} // namespace catemu
