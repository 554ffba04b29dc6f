// The C API's conversions of registers.
#pragma once

#include "c_api/reg_compute/registers.h"

#if CATEMU_HAS_REGISTERS
CATEMU_BEGIN_DEVICE_API

// A name is the pair of types, then a rounding, then _sat, then for the narrower type's place in a lane _v2 to _v4.
#define CATEMU_CAST(name, To, From, rounding, saturates, place)                                                        \
    inline void asc_##name(vector_##To& dst, const vector_##From& src, const vector_bool& mask) {                      \
        catemu::convertRegister({catemu::storedAs<To>, catemu::storedAs<From>, catemu::Rounding::rounding, place,      \
                                 saturates, std::max(catemu::narrowOf<To>, catemu::narrowOf<From>)},                   \
                                dst, src, mask);                                                                       \
    }
#define CATEMU_PLACES_1(name, ...) CATEMU_CAST(name, __VA_ARGS__, 0)
#define CATEMU_PLACES_2(name, ...) CATEMU_PLACES_1(name, __VA_ARGS__) CATEMU_CAST(name##_v2, __VA_ARGS__, 1)
#define CATEMU_PLACES_4(name, ...)                                                                                     \
    CATEMU_PLACES_2(name, __VA_ARGS__) CATEMU_CAST(name##_v3, __VA_ARGS__, 2) CATEMU_CAST(name##_v4, __VA_ARGS__, 3)
#define CATEMU_FITS(name, To, From, places, rounding)                                                                  \
    CATEMU_PLACES_##places(name, To, From, rounding, std::is_integral_v<To>)
#define CATEMU_OVERFLOWS(name, To, From, places, rounding)                                                             \
    CATEMU_PLACES_##places(name, To, From, rounding, false) CATEMU_PLACES_##places(name##_sat, To, From, rounding, true)
#define CATEMU_EXACT(KIND, name, ...) CATEMU_##KIND(name, __VA_ARGS__, None)
#define CATEMU_ROUNDED(KIND, name, ...)                                                                                \
    CATEMU_##KIND(name##_rn, __VA_ARGS__, Nearest) CATEMU_##KIND(name##_rd, __VA_ARGS__, Floor)                        \
        CATEMU_##KIND(name##_ru, __VA_ARGS__, Ceil) CATEMU_##KIND(name##_rna, __VA_ARGS__, Away)                       \
            CATEMU_##KIND(name##_rz, __VA_ARGS__, Truncate)

CATEMU_ROUNDED(OVERFLOWS, float2half, half, float, 2)
CATEMU_OVERFLOWS(float2half_ro, half, float, 2, Odd)
CATEMU_ROUNDED(OVERFLOWS, float2bfloat16, bfloat16_t, float, 2)
CATEMU_ROUNDED(OVERFLOWS, float2int16, int16_t, float, 2)
CATEMU_ROUNDED(OVERFLOWS, float2int32, int32_t, float, 1)
CATEMU_ROUNDED(OVERFLOWS, float2int64, int64_t, float, 2)
CATEMU_OVERFLOWS(float2e4m3_rn, fp8_e4m3fn_t, float, 4, Nearest)
CATEMU_OVERFLOWS(float2e5m2_rn, fp8_e5m2_t, float, 4, Nearest)
CATEMU_OVERFLOWS(float2hif8_rna, hifloat8_t, float, 4, Away)

CATEMU_EXACT(FITS, half2float, float, half, 2)
CATEMU_ROUNDED(FITS, half2bfloat16, bfloat16_t, half, 1)
CATEMU_ROUNDED(OVERFLOWS, half2int4x2, int4x2_t, half, 4)
CATEMU_ROUNDED(OVERFLOWS, half2int8, int8_t, half, 2)
CATEMU_ROUNDED(OVERFLOWS, half2uint8, uint8_t, half, 2)
CATEMU_ROUNDED(OVERFLOWS, half2int16, int16_t, half, 1)
CATEMU_ROUNDED(FITS, half2int32, int32_t, half, 2)
CATEMU_OVERFLOWS(half2hif8_rna, hifloat8_t, half, 2, Away)

CATEMU_EXACT(FITS, bfloat162float, float, bfloat16_t, 2)
CATEMU_ROUNDED(OVERFLOWS, bfloat162half, half, bfloat16_t, 1)
CATEMU_ROUNDED(OVERFLOWS, bfloat162int32, int32_t, bfloat16_t, 2)
CATEMU_ROUNDED(FITS, bfloat162e2m1x2, fp4x2_e2m1_t, bfloat16_t, 4)
CATEMU_ROUNDED(FITS, bfloat162e1m2x2, fp4x2_e1m2_t, bfloat16_t, 4)

CATEMU_EXACT(FITS, e4m32float, float, fp8_e4m3fn_t, 4)
CATEMU_EXACT(FITS, e5m22float, float, fp8_e5m2_t, 4)
CATEMU_EXACT(FITS, hif82float, float, hifloat8_t, 4)
CATEMU_EXACT(FITS, hif82half, half, hifloat8_t, 2)
CATEMU_EXACT(FITS, e2m1x22bfloat16, bfloat16_t, fp4x2_e2m1_t, 4)
CATEMU_EXACT(FITS, e1m2x22bfloat16, bfloat16_t, fp4x2_e1m2_t, 4)
CATEMU_EXACT(FITS, int4x22bfloat16, bfloat16_t, int4x2_t, 4)
CATEMU_EXACT(FITS, int4x22half, half, int4x2_t, 4)
CATEMU_EXACT(FITS, int4x22int16, int16_t, int4x2_t, 4)

CATEMU_EXACT(FITS, int82half, half, int8_t, 2)
CATEMU_EXACT(FITS, int82int16, int16_t, int8_t, 2)
CATEMU_EXACT(FITS, int82int32, int32_t, int8_t, 4)
CATEMU_EXACT(FITS, uint82half, half, uint8_t, 2)
CATEMU_EXACT(FITS, uint82uint16, uint16_t, uint8_t, 2)
CATEMU_EXACT(FITS, uint82uint32, uint32_t, uint8_t, 4)

CATEMU_ROUNDED(FITS, int162half, half, int16_t, 1)
CATEMU_EXACT(FITS, int162float, float, int16_t, 2)
CATEMU_EXACT(OVERFLOWS, int162uint8, uint8_t, int16_t, 2)
CATEMU_EXACT(FITS, int162int32, int32_t, int16_t, 2)
CATEMU_EXACT(FITS, int162uint32, uint32_t, int16_t, 2)
CATEMU_EXACT(OVERFLOWS, uint162uint8, uint8_t, uint16_t, 2)
CATEMU_EXACT(FITS, uint162uint32, uint32_t, uint16_t, 2)

CATEMU_ROUNDED(FITS, int322float, float, int32_t, 1)
CATEMU_EXACT(OVERFLOWS, int322uint8, uint8_t, int32_t, 4)
CATEMU_EXACT(OVERFLOWS, int322int16, int16_t, int32_t, 2)
CATEMU_EXACT(OVERFLOWS, int322uint16, uint16_t, int32_t, 2)
CATEMU_EXACT(FITS, int322int64, int64_t, int32_t, 2)
CATEMU_EXACT(OVERFLOWS, uint322uint8, uint8_t, uint32_t, 4)
CATEMU_EXACT(OVERFLOWS, uint322int16, int16_t, uint32_t, 2)
CATEMU_EXACT(OVERFLOWS, uint322uint16, uint16_t, uint32_t, 2)
CATEMU_ROUNDED(FITS, int642float, float, int64_t, 2)
CATEMU_EXACT(OVERFLOWS, int642int32, int32_t, int64_t, 2)

#undef CATEMU_ROUNDED
#undef CATEMU_EXACT
#undef CATEMU_OVERFLOWS
#undef CATEMU_FITS
#undef CATEMU_PLACES_4
#undef CATEMU_PLACES_2
#undef CATEMU_PLACES_1
#undef CATEMU_CAST

CATEMU_END_DEVICE_API
#endif
