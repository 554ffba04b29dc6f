// The C API's registers, masks and address registers.
#pragma once

#include "c_api/utils_intf.h"

#if CATEMU_HAS_REGISTERS
CATEMU_BEGIN_DEVICE_API

namespace catemu {

// A cast between two of these keeps the bits.
template <class T>
struct VectorOf : AscendC::Reg::RegTensor<T> {
    VectorOf() {}
    template <class U>
    explicit VectorOf(const VectorOf<U>& other) {
        static_cast<Register&>(*this) = other;
    }
};

// A register of T goes to and from memory of T, but pairs of 4-bit integers are int4b_t there.
template <class T>
using StoredFrom = std::conditional_t<std::is_same_v<T, int4x2_t>, int4b_t, T>;

// The counters of the loops around a call, from the innermost. catgen/emulator/native/c_api.py supplies them.
struct LoopCounters {
    int64_t counters[4];
};

} // namespace catemu

#define CATEMU_VECTOR(T) using vector_##T = catemu::VectorOf<T>;
// clang-format off
CATEMU_VECTOR(int8_t) CATEMU_VECTOR(uint8_t) CATEMU_VECTOR(int16_t) CATEMU_VECTOR(uint16_t) CATEMU_VECTOR(int32_t)
CATEMU_VECTOR(uint32_t) CATEMU_VECTOR(int64_t) CATEMU_VECTOR(uint64_t) CATEMU_VECTOR(half) CATEMU_VECTOR(bfloat16_t)
CATEMU_VECTOR(float) CATEMU_VECTOR(hifloat8_t) CATEMU_VECTOR(fp8_e4m3fn_t) CATEMU_VECTOR(fp8_e5m2_t)
CATEMU_VECTOR(fp8_e8m0_t) CATEMU_VECTOR(int4x2_t) CATEMU_VECTOR(fp4x2_e2m1_t) CATEMU_VECTOR(fp4x2_e1m2_t)
#undef CATEMU_VECTOR
    // clang-format on

    using MEM_TYPE = mem_bar_t;
using vector_load_unalign = AscendC::Reg::UnalignReg;
using vector_store_unalign = AscendC::Reg::UnalignReg;
using addr_reg = AscendC::Reg::AddrReg;

inline void asc_mem_bar(MEM_TYPE mem_type) { mem_bar(mem_type); }

#define CATEMU_OF_WIDTH(bits)                                                                                          \
    inline vector_bool asc_create_mask_b##bits(AscendC::Reg::MaskPattern pat_mode) {                                   \
        return AscendC::Reg::patternMask(bits / 8, pat_mode);                                                          \
    }                                                                                                                  \
    inline vector_bool asc_update_mask_b##bits(uint32_t& value) {                                                      \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(value);                                                        \
    }                                                                                                                  \
    inline addr_reg asc_update_addr_reg_b##bits(const catemu::LoopCounters& loops, uint32_t offset0,                   \
                                                uint32_t offset1 = 0, uint32_t offset2 = 0, uint32_t offset3 = 0) {    \
        const int64_t* at = loops.counters;                                                                            \
        return {(at[0] * offset0 + at[1] * offset1 + at[2] * offset2 + at[3] * offset3) * (bits / 8)};                 \
    }                                                                                                                  \
    inline void asc_intlv_b##bits(vector_bool& dst0, vector_bool& dst1, vector_bool src0, vector_bool src1) {          \
        catemu::weavePredicates(false, bits / 8, dst0, dst1, src0, src1);                                              \
    }                                                                                                                  \
    inline void asc_deintlv_b##bits(vector_bool& dst0, vector_bool& dst1, vector_bool src0, vector_bool src1) {        \
        catemu::weavePredicates(true, bits / 8, dst0, dst1, src0, src1);                                               \
    }
CATEMU_OF_WIDTH(8)
CATEMU_OF_WIDTH(16)
CATEMU_OF_WIDTH(32)
#undef CATEMU_OF_WIDTH

CATEMU_END_DEVICE_API
#endif
