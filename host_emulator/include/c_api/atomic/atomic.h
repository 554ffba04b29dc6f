// The C API's atomic modes of stores to GM.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

#define CATEMU_ATOMICS(suffix, T)                                                                                      \
    inline void asc_set_atomic_add_##suffix() { AscendC::SetAtomicAdd<T>(); }                                          \
    inline void asc_set_atomic_max_##suffix() { AscendC::SetAtomicMax<T>(); }                                          \
    inline void asc_set_atomic_min_##suffix() { AscendC::SetAtomicMin<T>(); }
CATEMU_ATOMICS(float, float)
CATEMU_ATOMICS(float16, half)
CATEMU_ATOMICS(bfloat, bfloat16_t)
CATEMU_ATOMICS(int, int32_t)
CATEMU_ATOMICS(int16, int16_t)
CATEMU_ATOMICS(int8, int8_t)
#undef CATEMU_ATOMICS

inline void asc_set_atomic_none() { AscendC::DisableDmaAtomic(); }

CATEMU_END_DEVICE_API
