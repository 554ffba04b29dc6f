// The C API's copies into L1, and from there to the small buffers and to other memories.
#pragma once

#include "c_api/vector_datamove/vector_datamove.h"

CATEMU_BEGIN_DEVICE_API

#define CATEMU_FILL(name, Space, to)                                                                                   \
    template <class T, class Value>                                                                                    \
    void asc_fill_##name(Space T* dst, Value value, const asc_fill_value_config& config) {                             \
        CATEMU_TAKES(fill_##name, all & ~(b8 | b64));                                                                  \
        static_assert(AscendC::Std::is_one_of_v<Value, half, bfloat16_t, uint32_t, int32_t>,                           \
                      "asc_fill_" #name " takes a value of half, bfloat16_t or uint32_t");                             \
        catemu::fillBlocks({catemu::to(dst), catemu::exactly(config.repeat), catemu::exactly(config.blk_num),          \
                            catemu::exactly(config.dst_gap), catemu::repeated(value)});                                \
    }                                                                                                                  \
    CATEMU_SYNC(fill_##name)
CATEMU_FILL(l1, __cbuf__, inL1)
#if !CATEMU_HAS_REGISTERS
CATEMU_FILL(l0a, __ca__, inL0a)
CATEMU_FILL(l0b, __cb__, inL0b)
#endif
#undef CATEMU_FILL

namespace catemu {

// What a length counts on the way to the bias table, and to the Fixpipe buffer.
constexpr int biasBurst = targetHas<Feature::ShortBiasBursts> ? 32 : 64, scaleBurst = 2 * biasBurst;

} // namespace catemu

template <class T>
void asc_copy_l12bt(uint64_t dst, __cbuf__ T* src, uint16_t conv_control, uint16_t n_burst, uint16_t len_burst,
                    uint16_t source_gap, uint16_t dst_gap) {
    using catemu::exactly;
    using Element = std::conditional_t<std::is_void_v<T>, half, T>;
    static_assert(AscendC::Std::is_one_of_v<Element, half, bfloat16_t, float, int32_t>,
                  "asc_copy_l12bt does not support this type");
    const bool widens = conv_control && sizeof(Element) == 2;
    catemu::copyBlocks({catemu::addressAt(catemu::Space::Bias, dst), catemu::inL1(src), catemu::Type::F32,
                        widens ? catemu::typeOf<Element> : catemu::Type::F32, 4, exactly(n_burst), exactly(len_burst),
                        exactly(source_gap), exactly(dst_gap)});
}
template <class T>
void asc_copy_l12bt(uint64_t dst, __cbuf__ T* src, uint32_t size) {
    asc_copy_l12bt(dst, src, 0, 1, size / catemu::biasBurst, 0, 0);
}

inline void asc_copy_l12fb(__fbuf__ void* dst, __cbuf__ void* src, uint16_t n_burst, uint16_t len_burst,
                           uint16_t src_gap_size, uint16_t dst_gap_size) {
    catemu::Address to = catemu::inFixpipe(dst), from = catemu::inL1(src);
    for (int64_t burst = 0, bytes = len_burst * catemu::scaleBurst; burst < n_burst; ++burst) {
        catemu::copyBursts(to, from, 1, (bytes + 127) / 128, 0, 0);
        to.offset += bytes + dst_gap_size * catemu::scaleBurst;
        from.offset += bytes + src_gap_size * 32;
    }
}
inline void asc_copy_l12fb(__fbuf__ void* dst, __cbuf__ void* src, uint32_t size) {
    asc_copy_l12fb(dst, src, 1, size / catemu::scaleBurst, 0, 0);
}
CATEMU_SYNC_OF(copy_l12bt, 3)
CATEMU_SYNC_OF(copy_l12fb, 3)

#if CATEMU_HAS_REGISTERS
// The length and the strides count 32-byte blocks.
inline void asc_copy_gm2l1(__cbuf__ void* dst, __gm__ void* src, uint32_t n_burst, uint32_t len_burst,
                           uint8_t pad_func_mode, uint64_t src_stride, uint32_t dst_stride) {
    if (pad_func_mode) {
        catemu::unsupported("asc_copy_gm2l1 with a pad_func_mode");
    }
    catemu::copyBursts(catemu::inL1(dst), catemu::globalAt(src), n_burst, len_burst, src_stride - len_burst,
                       int64_t{dst_stride} - len_burst);
}

template <class T>
void asc_copy_gm2l1_align(__cbuf__ T* dst, __gm__ T* src, uint32_t n_burst, uint32_t len_burst,
                          uint8_t left_padding_count, uint8_t right_padding_count, bool data_select_bit,
                          uint8_t /*l2_cache_ctl*/, uint64_t burst_src_stride, uint32_t burst_dst_stride) {
    CATEMU_CARRIES(copy_gm2l1_align, all & ~b64);
    catemu::copyByStrides(catemu::bursts(catemu::inL1(dst), catemu::globalAt(src), sizeof(T), n_burst, len_burst,
                                         burst_src_stride, burst_dst_stride, left_padding_count, right_padding_count,
                                         data_select_bit));
}
inline void asc_set_gm2l1_pad(uint32_t pad_val) { AscendC::SetPadValue(pad_val); }

// Four 16-bit fields: the matrices, and in 32-byte blocks the strides of rows, of strips and of matrices.
inline void asc_set_gm2l1_nz_para(uint64_t config) { catemu::cModes().nzCopy = config; }

#define CATEMU_TO_NZ(name, columnMajor)                                                                                \
    template <class T>                                                                                                 \
    void asc_copy_gm2l1_##name(__cbuf__ T* dst, __gm__ T* src, uint64_t loop1_src_stride, uint8_t /*l2_cache_ctl*/,    \
                               uint16_t n_value, uint32_t d_value, uint64_t loop4_src_stride, bool smallc0_en) {       \
        CATEMU_CARRIES(copy_gm2l1_##name, all & ~b64);                                                                 \
        using catemu::exactly;                                                                                         \
        const uint64_t set = catemu::cModes().nzCopy;                                                                  \
        catemu::copyNdToNz({catemu::inL1(dst), catemu::globalAt(src), sizeof(T), exactly(uint16_t(set)),               \
                            exactly(n_value), exactly(d_value), exactly(loop4_src_stride / sizeof(T)),                 \
                            exactly(loop1_src_stride / sizeof(T)), exactly(uint16_t(set >> 32)),                       \
                            exactly(uint16_t(set >> 16)), exactly((set >> 48) * 32 / sizeof(T)), columnMajor,          \
                            smallc0_en});                                                                              \
    }
CATEMU_TO_NZ(nd2nz, false)
CATEMU_TO_NZ(dn2nz, true)
#undef CATEMU_TO_NZ

inline void asc_copy_l12ub(__ubuf__ void* dst_addr, __cbuf__ void* src_addr, bool sub_blockid, uint16_t n_burst,
                           uint16_t len_burst, uint16_t src_gap, uint16_t dst_gap) {
    catemu::copyBursts(catemu::inUb(dst_addr), catemu::inL1(src_addr), n_burst, len_burst, src_gap, dst_gap,
                       sub_blockid);
}
CATEMU_SYNC(copy_gm2l1_align)
CATEMU_SYNC(copy_gm2l1_dn2nz)
CATEMU_SYNC(copy_l12ub)
#else
inline void asc_copy_gm2l1(__cbuf__ void* dst, __gm__ void* src, uint16_t n_burst, uint16_t len_burst, uint16_t src_gap,
                           uint16_t dst_gap) {
    catemu::copyBursts(catemu::inL1(dst), catemu::globalAt(src), n_burst, len_burst, src_gap, dst_gap);
}
inline void asc_copy_gm2l1(__cbuf__ void* dst, __gm__ void* src, uint32_t size) {
    catemu::copyElements(catemu::inL1(dst), catemu::globalAt(src), catemu::Type::U8, 1, size);
}
// With typed pointers, the same name loads fractals.
template <class T, class = std::enable_if_t<!AscendC::Std::is_one_of_v<T, void, int16_t, uint16_t>>>
void asc_copy_gm2l1(__cbuf__ T* dst, __gm__ T* src, uint16_t base_idx, uint8_t repeat, uint16_t src_stride,
                    uint16_t dst_gap) {
    AscendC::LoadData(AscendC::LocalTensor<T>(catemu::inL1(dst), AscendC::TPosition::A1),
                      catemu::Tensor<T>(catemu::globalAt(src)),
                      AscendC::LoadData2DParams(base_idx, repeat, src_stride, 0, dst_gap, false, 0));
}

template <class T>
void asc_copy_gm2l1_nd2nz(__cbuf__ T* dst, __gm__ T* src, uint16_t nd_num, uint16_t n_value, uint16_t d_value,
                          uint16_t src_nd_matrix_stride, uint16_t src_d_value, uint16_t dst_nz_c0_stride,
                          uint16_t dst_nz_n_stride, uint16_t dst_nz_matrix_stride) {
    CATEMU_TAKES(copy_gm2l1_nd2nz, all & ~(u16 | b64));
    using catemu::exactly;
    catemu::copyNdToNz({catemu::inL1(dst), catemu::globalAt(src), sizeof(T), exactly(nd_num), exactly(n_value),
                        exactly(d_value), exactly(src_nd_matrix_stride), exactly(src_d_value),
                        exactly(dst_nz_c0_stride), exactly(dst_nz_n_stride), exactly(dst_nz_matrix_stride), false,
                        false});
}

inline void asc_copy_l12gm(__gm__ void* dst, __cbuf__ void* src, uint16_t n_burst, uint16_t len_burst, uint16_t src_gap,
                           uint16_t dst_gap) {
    catemu::copyBursts(catemu::globalAt(dst), catemu::inL1(src), n_burst, len_burst, src_gap, dst_gap);
}
CATEMU_SYNC(copy_l12gm)
#endif
CATEMU_SYNC(copy_gm2l1)
CATEMU_SYNC(copy_gm2l1_nd2nz)

CATEMU_END_DEVICE_API
