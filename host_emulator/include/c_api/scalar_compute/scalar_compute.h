// The C API's scalar instructions.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

inline int64_t asc_sflbits(int64_t value) { return AscendC::CountBitsCntSameAsSignBit(value); }
inline int64_t asc_clz(uint64_t value) { return AscendC::CountLeadingZero(value); }
inline int64_t asc_ffz(uint64_t value) { return AscendC::GetSFFValue<0>(value); }
inline int64_t asc_ffs(uint64_t value) { return AscendC::GetSFFValue<1>(value); }
inline int64_t asc_zero_bits_cnt(uint64_t value) { return AscendC::GetBitCount<0>(value); }
inline int64_t asc_popc(uint64_t value) { return AscendC::GetBitCount<1>(value); }
inline uint64_t asc_set_nthbit(uint64_t bits, int64_t idx) { return bits | uint64_t{1} << (idx & 63); }
inline uint64_t asc_clear_nthbit(uint64_t bits, int64_t idx) { return bits & ~(uint64_t{1} << (idx & 63)); }

#define CATEMU_TO_INT(suffix, rounding)                                                                                \
    inline int32_t asc_float2int32_##suffix(float value) {                                                             \
        int32_t result;                                                                                                \
        catemu::convertScalar(catemu::Type::I32, &result, value, catemu::Rounding::rounding);                          \
        return result;                                                                                                 \
    }
CATEMU_TO_INT(rn, Nearest)
CATEMU_TO_INT(rd, Floor)
CATEMU_TO_INT(ru, Ceil)
CATEMU_TO_INT(rna, Away)
#undef CATEMU_TO_INT

#if CATEMU_HAS_REGISTERS
template <class T>
void asc_store_dev(__gm__ T* addr, catemu::Same<T> value) {
    AscendC::WriteGmByPassDCache(addr, value);
}

namespace catemu {

template <class T>
T atomically(const char* name, Update update, __gm__ T* address, T value, T expected = {}) {
    return fromBits<T>(updateAtomically(name, update, typeOf<T>, globalAt(address), bitsOf(value), bitsOf(expected)));
}

} // namespace catemu

#define CATEMU_ATOMIC(name, Kind, operand)                                                                             \
    template <class T>                                                                                                 \
    T asc_atomic_##name(__gm__ T* address, catemu::Same<T> val) {                                                      \
        CATEMU_TAKES(atomic_##name, b32 | b64 | f32);                                                                  \
        return catemu::atomically<T>("asc_atomic_" #name, catemu::Update::Kind, address, operand);                     \
    }
CATEMU_ATOMIC(add, Add, val)
CATEMU_ATOMIC(sub, Add, T(0) - val)
CATEMU_ATOMIC(max, Max, val)
CATEMU_ATOMIC(min, Min, val)
CATEMU_ATOMIC(exch, Exchange, val)
#undef CATEMU_ATOMIC

template <class T>
T asc_atomic_cas(__gm__ T* address, catemu::Same<T> compare, catemu::Same<T> val) {
    CATEMU_TAKES(atomic_cas, b32 | b64 | f32);
    return catemu::atomically<T>("asc_atomic_cas", catemu::Update::ExchangeIfEqual, address, val, compare);
}

// Each tries a compare-and-swap until it has guessed the `old` value.
#define CATEMU_ATOMIC(name, set, result)                                                                               \
    template <class T>                                                                                                 \
    T asc_atomic_##name(__gm__ T* address, catemu::Same<T> val) {                                                      \
        CATEMU_TAKES(atomic_##name, set);                                                                              \
        for (T old = 0, seen;; old = seen) {                                                                           \
            seen = catemu::atomically<T>("asc_atomic_" #name, catemu::Update::ExchangeIfEqual, address, result, old);  \
            if (seen == old) {                                                                                         \
                return old;                                                                                            \
            }                                                                                                          \
        }                                                                                                              \
    }
CATEMU_ATOMIC(and, b32 | b64, old& val)
CATEMU_ATOMIC(or, b32 | b64, old | val)
CATEMU_ATOMIC(xor, b32 | b64, old ^ val)
CATEMU_ATOMIC(inc, u32 | u64, old >= val ? 0 : old + 1)
CATEMU_ATOMIC(dec, u32 | u64, old == 0 || old > val ? val : old - 1)
#undef CATEMU_ATOMIC
#endif

CATEMU_END_DEVICE_API
