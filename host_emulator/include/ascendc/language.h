// What the NPU compiler builds in: number types and a few global names.
#pragma once

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "ascendc/bfloat16.h"
#include "ascendc/qualifiers.h"
#include "ascendc/std.h"
#include "catemu/features.h"
#include "catemu/probes.h"
#include "catemu/runtime.h"
#include "version/asc_devkit_version.h"

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

// Each pass over a program declares g_coreType. One that cppyy compiles just once redefines this instead.
#ifdef ASCENDC_CPU_DEBUG
#define CATEMU_CORE_IS(test) (g_coreType test)
#else
#define CATEMU_CORE_IS(test) constexpr(g_coreType test)
#endif
#define ASCEND_IS_AIC CATEMU_CORE_IS(== ::AscendC::AIC)
#define ASCEND_IS_AIV CATEMU_CORE_IS(== ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC CATEMU_CORE_IS(!= ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV CATEMU_CORE_IS(!= ::AscendC::AIV)

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum QuantMode_t {
    NoQuant,
    F322F16,
    F322BF16,
    DEQF16,
    VDEQF16,
    QF322B8_PRE,
    VQF322B8_PRE,
    REQ8,
    VREQ8,
    QS322BF16_PRE,
    VQS322BF16_PRE,
    QF322F16_PRE,
    VQF322F16_PRE,
    QF322BF16_PRE,
    VQF322BF16_PRE,
    QF322F32_PRE,
    VQF322F32_PRE,
    QF322FP8_PRE,
    VQF322FP8_PRE,
    QF322HIF8_PRE,
    VQF322HIF8_PRE,
    QF322HIF8_PRE_HYBRID,
    VQF322HIF8_PRE_HYBRID,
};

using half = _Float16;
using float16_t = half;
using float32_t = float;

#if CATEMU_HAS_SMALL_FLOATS
// Only instructions compute with these; the scalar unit can just store and copy them.
// clang-format off
struct float8_e4m3_t { uint8_t bits; };
struct float8_e5m2_t { uint8_t bits; };
struct float8_e8m0_t { uint8_t bits; };
struct hifloat8_t { uint8_t bits; };
struct int4x2_t { uint8_t bits; };
struct float4_e2m1x2_t { uint8_t bits; };
struct float4_e1m2x2_t { uint8_t bits; };
// clang-format on
using fp8_e4m3fn_t = float8_e4m3_t;
using fp8_e5m2_t = float8_e5m2_t;
using fp8_e8m0_t = float8_e8m0_t;
using fp4x2_e2m1_t = float4_e2m1x2_t;
using fp4x2_e1m2_t = float4_e1m2x2_t;
#endif

// Overloads, as the compiler's are: a template would be ambiguous with tla::min and tla::max.
#ifdef ASCENDC_CPU_DEBUG // where a test may define its own, which then wins
#define CATEMU_BUILT_IN template <class = void>
#else
#define CATEMU_BUILT_IN
#endif
#define CATEMU_MIN_MAX(T)                                                                                              \
    CATEMU_BUILT_IN constexpr T min(T a, T b) { return b < a ? b : a; }                                                \
    CATEMU_BUILT_IN constexpr T max(T a, T b) { return a < b ? b : a; }
CATEMU_MIN_MAX(int32_t)
CATEMU_MIN_MAX(uint32_t)
CATEMU_MIN_MAX(int64_t)
CATEMU_MIN_MAX(uint64_t)
CATEMU_MIN_MAX(float)
#undef CATEMU_MIN_MAX
#undef CATEMU_BUILT_IN

namespace AscendC {

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

#if CATEMU_HAS_SMALL_FLOATS
using ::fp8_e4m3fn_t, ::fp8_e5m2_t, ::fp8_e8m0_t, ::fp4x2_e2m1_t, ::fp4x2_e1m2_t;
#endif

struct int4b_t {
    uint8_t bits;

    int4b_t() = default;
    constexpr int4b_t(int32_t value) : bits(value & 0xf) {}
    constexpr operator int8_t() const { return (bits & 0xf ^ 8) - 8; }
};

// clang-format off
struct mx_fp8_e4m3_t { uint8_t bits; };
struct mx_fp8_e5m2_t { uint8_t bits; };
// clang-format on

template <class T>
struct SizeOfBits {
    static constexpr uint32_t value = std::is_same_v<T, int4b_t> ? 4 : sizeof(T) * 8;
};
#if CATEMU_HAS_SMALL_FLOATS
// clang-format off
template <> struct SizeOfBits<fp4x2_e2m1_t> : SizeOfBits<int4b_t> {};
template <> struct SizeOfBits<fp4x2_e1m2_t> : SizeOfBits<int4b_t> {};
// clang-format on
#endif

} // namespace AscendC

namespace catemu {

template <Feature feature>
constexpr bool targetHas = architectureHas(CATEMU_ARCH, feature);
constexpr bool hasMoreTypes = targetHas<Feature::MoreTypes>;

template <class T>
constexpr Type typeOf = Type::Other;
// clang-format off
template <> inline constexpr Type typeOf<int8_t> = Type::I8;
template <> inline constexpr Type typeOf<uint8_t> = Type::U8;
template <> inline constexpr Type typeOf<int16_t> = Type::I16;
template <> inline constexpr Type typeOf<uint16_t> = Type::U16;
template <> inline constexpr Type typeOf<int32_t> = Type::I32;
template <> inline constexpr Type typeOf<uint32_t> = Type::U32;
template <> inline constexpr Type typeOf<int64_t> = Type::I64;
template <> inline constexpr Type typeOf<uint64_t> = Type::U64;
template <> inline constexpr Type typeOf<half> = Type::F16;
template <> inline constexpr Type typeOf<bfloat16_t> = Type::BF16;
template <> inline constexpr Type typeOf<float> = Type::F32;
// clang-format on

template <class T>
constexpr Narrow narrowOf = Narrow::None;
// clang-format off
template <> inline constexpr Narrow narrowOf<AscendC::int4b_t> = Narrow::Int4;
#if CATEMU_HAS_SMALL_FLOATS
template <> inline constexpr Narrow narrowOf<fp8_e4m3fn_t> = Narrow::E4M3;
template <> inline constexpr Narrow narrowOf<fp8_e5m2_t> = Narrow::E5M2;
template <> inline constexpr Narrow narrowOf<AscendC::mx_fp8_e4m3_t> = Narrow::E4M3;
template <> inline constexpr Narrow narrowOf<AscendC::mx_fp8_e5m2_t> = Narrow::E5M2;
template <> inline constexpr Narrow narrowOf<hifloat8_t> = Narrow::HiF8;
template <> inline constexpr Narrow narrowOf<fp8_e8m0_t> = Narrow::E8M0;
template <> inline constexpr Narrow narrowOf<int4x2_t> = Narrow::Int4;
template <> inline constexpr Narrow narrowOf<fp4x2_e2m1_t> = Narrow::E2M1;
template <> inline constexpr Narrow narrowOf<fp4x2_e1m2_t> = Narrow::E1M2;
#endif
// clang-format on

// Sets of element types, to say what a primitive accepts on each architecture.
namespace types {
constexpr unsigned bit(Type type) { return 1U << static_cast<int>(type); }
constexpr unsigned none = 0, i8 = bit(Type::I8), u8 = bit(Type::U8), i16 = bit(Type::I16), u16 = bit(Type::U16),
                   i32 = bit(Type::I32), u32 = bit(Type::U32), i64 = bit(Type::I64), u64 = bit(Type::U64),
                   f16 = bit(Type::F16), bf16 = bit(Type::BF16), f32 = bit(Type::F32);
constexpr unsigned b8 = i8 | u8, b16 = i16 | u16, b32 = i32 | u32, b64 = i64 | u64;
constexpr unsigned real = f16 | f32, basic = real | i16 | i32, all = b8 | b16 | b32 | b64 | real | bf16;

template <class T>
constexpr bool accepts(unsigned on2201, unsigned on3510) {
    return (hasMoreTypes ? on3510 : on2201) & bit(typeOf<T>);
}
} // namespace types

// Stands for an integer field of type T, and remembers what was assigned so that a wrapped value can be reported.
template <class T>
struct Field : Parameter {
    Field() = default;
    template <class U, class = std::enable_if_t<std::is_convertible_v<U, int64_t>>>
    constexpr Field(const U& assigned)
        : Parameter{static_cast<int64_t>(assigned), static_cast<int64_t>(static_cast<T>(int64_t(assigned)))} {
#if defined(CATEMU_CLANG) && defined(__NPU_ARCH__)
        // It may have wrapped already: in a cast, a narrow variable or a constructor's parameter.
        if (sizeof(U) == sizeof(T) && sizeof(T) < 8 && !__builtin_is_constant_evaluated()) {
            value = takeGiven(value, 8 * sizeof(T));
        }
#endif
    }
    constexpr operator T() const { return static_cast<T>(stored); }
    // For an instruction that takes the bare value.
    T unwrapped(const char* instruction, const char* field, bool matters = true) const {
        if (matters && value != stored) {
            requireUnwrapped(instruction, field, *this);
        }
        return *this;
    }
    constexpr Field& operator+=(int64_t other) { return *this = value + other; }
    constexpr Field& operator-=(int64_t other) { return *this = value - other; }
    constexpr Field& operator*=(int64_t other) { return *this = value * other; }
    constexpr Field& operator/=(int64_t other) { return *this = value / other; }
};

template <class T>
uint64_t bitsOf(const T& value) {
    // Reading 64 bits where fewer were just stored would stall.
    std::conditional_t<sizeof(T) == 4, uint32_t, std::conditional_t<sizeof(T) == 2, uint16_t, uint64_t>> bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    return bits;
}

// As many copies of the value as fill 32 bits.
template <class T>
uint32_t repeated(const T& value) {
    return bitsOf(value) * (sizeof(T) == 1 ? 0x01010101 : sizeof(T) == 2 ? 0x00010001 : 1);
}

template <class T>
T fromBits(uint64_t bits) {
    T value;
    __builtin_memcpy(&value, &bits, sizeof(T));
    return value;
}

// std::exchange is the host's.
template <class T>
T exchange(T& variable, T value) {
    const T earlier = variable;
    variable = value;
    return earlier;
}

// Keeps an argument out of template deduction.
template <class T>
using Same = typename std::enable_if<true, T>::type;

} // namespace catemu
