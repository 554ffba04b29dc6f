// The C API's products on the cube core, and their modes.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

namespace catemu {

// `flag` is the 2201's k_direction_align, and the 3510's disable_gemv.
template <Mmad::Form form, class C, class A, class B>
void multiplyAt(__cc__ C* c, __ca__ A* a, __cb__ B* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unitFlag, bool flag,
                bool fromBias, bool zero) {
    AscendC::MmadParams p(m, n, k, unitFlag, fromBias, zero);
#if CATEMU_HAS_REGISTERS
    p.disableGemv = flag;
#else
    p.kDirectionAlign = flag;
#endif
    issueMmad<form>(Tensor<C>(inL0c(c)), Tensor<A>(inL0a(a)), Tensor<B>(inL0b(b)), p);
}

} // namespace catemu

#define CATEMU_MMAD(name, form, types)                                                                                 \
    template <class C, class A, class B>                                                                               \
    void asc_##name(__cc__ C* c, __ca__ A* a, __cb__ B* b, uint16_t left_height, uint16_t n_dim, uint16_t right_width, \
                    uint8_t unit_flag, bool flag, bool c_matrix_source, bool c_matrix_init_val) {                      \
        static_assert(types, "asc_" #name " does not support these types");                                            \
        catemu::multiplyAt<catemu::Mmad::Form::form>(c, a, b, left_height, n_dim, right_width, unit_flag, flag,        \
                                                     c_matrix_source, c_matrix_init_val);                              \
    }                                                                                                                  \
    CATEMU_SYNC(name)
CATEMU_MMAD(mmad, Plain, AscendC::SizeOfBits<A>::value >= 8)

#if CATEMU_HAS_REGISTERS
CATEMU_MMAD(mmad_mx, Scaled, sizeof(A) == 1)

inline void asc_set_l0c2gm_nz2nd(uint64_t nd_num, uint64_t src_nd_stride, uint64_t dst_nd_stride) {
    AscendC::SetFixpipeNz2ndFlag(nd_num, src_nd_stride, dst_nd_stride);
}
#else
CATEMU_MMAD(mmad_s4, Plain, (std::is_same_v<A, int4b_t>))

inline void asc_mmad_sparse(__cc__ int32_t* c, __ca__ int8_t* a, __cb__ int8_t* b, uint16_t m, uint16_t k, uint16_t n,
                            uint8_t unit_flag, bool c_matrix_source, bool c_matrix_init_val) {
    catemu::multiplyAt<catemu::Mmad::Form::Sparse>(c, a, b, m, k, n, unit_flag, false, c_matrix_source,
                                                   c_matrix_init_val);
}
CATEMU_SYNC(mmad_sparse)

inline uint64_t asc_get_l0c2gm_relu() { return catemu::cModes().fixpipe & 0xff; }
inline uint64_t asc_get_l0c2gm_prequant() { return catemu::cModes().fixpipe >> 8 & 0xff; }
inline uint64_t asc_get_l0c2gm_unitflag() { return catemu::cModes().fixpipe >> 63; }
#endif
#undef CATEMU_MMAD

// The addresses count 128 bytes of the Fixpipe buffer.
inline void asc_set_l0c2gm_config(uint64_t relu_pre, uint64_t quant_pre, bool enable_unit_flag) {
    const catemu::Address scales = catemu::addressAt(catemu::Space::Fixpipe, quant_pre * 128);
    catemu::cubeModes().scales = scales;
    catemu::cModes().fixpipe = (relu_pre & 0xff) | scales.offset / 128 << 8 | uint64_t{enable_unit_flag} << 63;
    if (enable_unit_flag) {
        catemu::clearUnitFlags();
    }
}

inline void asc_enable_hf32() { AscendC::SetHF32Mode(true); }
inline void asc_set_fp32_mode() { AscendC::SetHF32Mode(false); }
inline void asc_enable_hf32_trans(uint32_t mode) { AscendC::SetHF32TransMode(mode != 0); }
inline void asc_set_mmad_direction_m() { AscendC::SetMMColumnMajor(); }
inline void asc_set_mmad_direction_n() { AscendC::SetMMRowMajor(); }

CATEMU_END_DEVICE_API
