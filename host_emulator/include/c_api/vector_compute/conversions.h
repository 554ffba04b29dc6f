// The C API's conversions on UB.
#pragma once

#include "c_api/vector_compute/operands.h"

#if !CATEMU_HAS_REGISTERS
CATEMU_BEGIN_DEVICE_API

// They are templates only so that a program compiles none that it does not call.
#define CATEMU_CAST(name, To, From, mode)                                                                              \
    template <class T = To>                                                                                            \
    void asc_##name(__ubuf__ To* dst, __ubuf__ From* src, CATEMU_ONE_SOURCE) {                                         \
        catemu::castTensor<T, From>(AscendC::RoundMode::CAST_##mode, {0, repeat}, CATEMU_OPERAND(dst),                 \
                                    CATEMU_OPERAND(src));                                                              \
    }                                                                                                                  \
    template <class T = To>                                                                                            \
    void asc_##name(__ubuf__ To* dst, __ubuf__ From* src, uint32_t count) {                                            \
        const catemu::Counting counting(count);                                                                        \
        asc_##name<T>(dst, src, 1, 1, 1, catemu::blocksBeside<T, From>, catemu::blocksBeside<From, T>);                \
    }                                                                                                                  \
    CATEMU_SYNC_OF(name, 3)
#define CATEMU_ROUNDED(name, To, From)                                                                                 \
    CATEMU_CAST(name##_rn, To, From, RINT)                                                                             \
    CATEMU_CAST(name##_rd, To, From, FLOOR)                                                                            \
    CATEMU_CAST(name##_ru, To, From, CEIL)                                                                             \
    CATEMU_CAST(name##_rna, To, From, ROUND)                                                                           \
    CATEMU_CAST(name##_rz, To, From, TRUNC)
#define CATEMU_PLAIN(name, To, From) CATEMU_CAST(name, To, From, NONE)
#define CATEMU_EITHER(name, To, From) CATEMU_PLAIN(name, To, From) CATEMU_ROUNDED(name, To, From)

CATEMU_PLAIN(bfloat162float, float, bfloat16_t)
CATEMU_ROUNDED(bfloat162int32, int32_t, bfloat16_t)
CATEMU_ROUNDED(float2bfloat16, bfloat16_t, float)
CATEMU_ROUNDED(float2float, float, float)
CATEMU_EITHER(float2half, half, float)
CATEMU_CAST(float2half_ro, half, float, ODD)
CATEMU_ROUNDED(float2int16, int16_t, float)
CATEMU_ROUNDED(float2int32, int32_t, float)
CATEMU_ROUNDED(float2int64, int64_t, float)
CATEMU_PLAIN(half2float, float, half)
CATEMU_EITHER(half2int4, int4b_t, half)
CATEMU_EITHER(half2int8, int8_t, half)
CATEMU_EITHER(half2uint8, uint8_t, half)
CATEMU_ROUNDED(half2int16, int16_t, half)
CATEMU_ROUNDED(half2int32, int32_t, half)
CATEMU_PLAIN(int42half, half, int4b_t)
CATEMU_PLAIN(int82half, half, int8_t)
CATEMU_PLAIN(uint82half, half, uint8_t)
CATEMU_EITHER(int162half, half, int16_t)
CATEMU_PLAIN(int162float, float, int16_t)
CATEMU_PLAIN(deq_int322half, half, int32_t)
CATEMU_EITHER(int322float, float, int32_t)
CATEMU_PLAIN(int322int16, int16_t, int32_t)
CATEMU_PLAIN(int322int64, int64_t, int32_t)
CATEMU_ROUNDED(int642float, float, int64_t)
CATEMU_PLAIN(int642int32, int32_t, int64_t)

#undef CATEMU_EITHER
#undef CATEMU_PLAIN
#undef CATEMU_ROUNDED
#undef CATEMU_CAST

inline void asc_set_deq_scale(half scale) { AscendC::SetDeqScale(scale); }

CATEMU_END_DEVICE_API
#endif
