// The C API's copies out of L0C.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

inline void asc_set_l0c_copy_prequant(uint64_t config) { AscendC::SetFixpipePreQuantFlag(config); }

namespace catemu {

template <class To, class From>
Fixpipe describeDrain(const Address& to, __cc__ From* from, const FixpipeFields& fields, uint8_t relu, bool splits,
                      AscendC::CO2Layout layout) {
    if (relu > 1) {
        unsupported("a copy out of L0C with a leaky ReLU");
    }
    Fixpipe store = describeFixpipe(Tensor<To>(to), Tensor<From>(inL0c(from)), fields, layout, relu, splits,
                                    targetHas<Feature::Registers> ? sizeof(To) : 32);
    store.matrices = cubeModes().matrices;
    store.fromMatrixStride = cubeModes().sourceMatrixStride;
    store.toMatrixStride = cubeModes().destinationMatrixStride;
    store.fromRowStride = layout == AscendC::CO2Layout::COLUMN_MAJOR ? cModes().channels >> 48 : 1;
    return store;
}

} // namespace catemu

#if CATEMU_HAS_REGISTERS
enum QuantMode_post { NoConv };

inline void asc_set_l0c2gm_channel_para(uint64_t config) { catemu::cModes().channels = config; }

// The arguments after `src_stride` differ by destination, and come last here.
#define CATEMU_DRAIN(name, Space, to, dual, vectorCore, ...)                                                           \
    template <class T, class U>                                                                                        \
    void asc_copy_l0c2##name(Space T* dst, __cc__ U* src, uint16_t n_size, uint16_t m_size, uint32_t dst_stride,       \
                             uint16_t src_stride, __VA_ARGS__, uint8_t clip_relu_pre, uint8_t unit_flag,               \
                             uint64_t quant_pre, uint8_t relu_pre, bool split_en, bool nz2nd_en, uint64_t quant_post,  \
                             uint8_t relu_post, bool clip_relu_post, uint8_t eltwise_op, bool eltwise_antq_en,         \
                             bool c0_pad_en, bool broadcast_en, bool nz2dn_en) {                                       \
        if (clip_relu_pre || quant_post || relu_post || clip_relu_post || eltwise_op || eltwise_antq_en ||             \
            c0_pad_en || broadcast_en) {                                                                               \
            catemu::unsupported("asc_copy_l0c2" #name " with clipping, padding or a second stage");                    \
        }                                                                                                              \
        using Layout = AscendC::CO2Layout;                                                                             \
        catemu::Fixpipe store = catemu::describeDrain<T>(                                                              \
            catemu::to(dst), src, {n_size, m_size, src_stride, dst_stride, QuantMode_t(quant_pre), unit_flag},         \
            relu_pre, split_en,                                                                                        \
            nz2dn_en   ? Layout::COLUMN_MAJOR                                                                          \
            : nz2nd_en ? Layout::ROW_MAJOR                                                                             \
                       : Layout::NZ);                                                                                  \
        store.dualDestination = dual;                                                                                  \
        store.subBlock = vectorCore;                                                                                   \
        catemu::fixpipe(store);                                                                                        \
    }                                                                                                                  \
    CATEMU_SYNC(copy_l0c2##name)
CATEMU_DRAIN(gm, __gm__, globalAt, 0, 0, uint8_t /*l2_cache_ctl*/)
CATEMU_DRAIN(l1, __cbuf__, inL1, 0, 0, uint8_t /*l2_cache_ctl*/)
CATEMU_DRAIN(ub, __ubuf__, inUb, dual_dst_ctl, sub_blockid, uint8_t dual_dst_ctl, bool sub_blockid)
#else
inline void asc_set_l0c_copy_params(uint16_t nd_num, uint16_t src_nd_stride, uint16_t dst_nd_stride) {
    AscendC::SetFixpipeNz2ndFlag(nd_num, src_nd_stride, dst_nd_stride);
}

#define CATEMU_DRAIN(name, Space, to)                                                                                  \
    template <class T, class U>                                                                                        \
    void asc_copy_l0c2##name(Space T* dst, __cc__ U* src, uint16_t n_size, uint16_t m_size, uint32_t dst_stride,       \
                             uint16_t src_stride, uint8_t unit_flag_mode, uint64_t quant_pre, uint8_t relu_pre,        \
                             bool channel_split, bool nz2nd_en) {                                                      \
        catemu::fixpipe(catemu::describeDrain<T>(                                                                      \
            catemu::to(dst), src, {n_size, m_size, src_stride, dst_stride, QuantMode_t(quant_pre), unit_flag_mode},    \
            relu_pre, channel_split, nz2nd_en ? AscendC::CO2Layout::ROW_MAJOR : AscendC::CO2Layout::NZ));              \
    }                                                                                                                  \
    CATEMU_SYNC(copy_l0c2##name)
CATEMU_DRAIN(gm, __gm__, globalAt)
CATEMU_DRAIN(l1, __cbuf__, inL1)
#endif
#undef CATEMU_DRAIN

CATEMU_END_DEVICE_API
