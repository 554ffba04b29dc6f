// The C API's loads into L0A and L0B.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

namespace catemu {

inline void setFeatureMap(int side, const asc_l13d_fmatrix_config& map) {
    cubeModes().featureMaps[side] = {map.l1_height,          map.l1_width,         map.padding_left_size,
                                     map.padding_right_size, map.padding_top_size, map.padding_bottom_size};
}

} // namespace catemu

inline void asc_set_l13d_fmatrix(const asc_l13d_fmatrix_config& config) { catemu::setFeatureMap(0, config); }
inline void asc_set_l13d_fmatrix_b(const asc_l13d_fmatrix_config& config) { catemu::setFeatureMap(1, config); }
inline void asc_set_l13d_rpt(const asc_load3d_v2_config& config) {
    catemu::cubeModes().repeat = {int64_t(config.rpt_stride), int64_t(config.rpt_time), config.rpt_mode != 0,
                                  uint16_t(config.config >> 32)};
}
template <class T>
void asc_set_l13d_padding(T config) {
    CATEMU_TAKES(set_l13d_padding, b16 | f16 | u64);
    catemu::cubeModes().padding = catemu::repeated(config);
}

#define CATEMU_LOAD_3D(l0, Space, to)                                                                                  \
    template <class T>                                                                                                 \
    void asc_copy_l12##l0(Space T* dst, __cbuf__ T* src, uint16_t k_extension, uint16_t m_extension,                   \
                          uint16_t k_start_pt, uint16_t m_start_pt, uint8_t stride_w, uint8_t stride_h,                \
                          uint8_t filter_w, uint8_t filter_h, uint8_t dilation_filter_w, uint8_t dilation_filter_h,    \
                          bool filter_size_w, bool filter_size_h, bool transpose, bool f_matrix_ctrl,                  \
                          uint16_t channel_size) {                                                                     \
        using catemu::exactly;                                                                                         \
        catemu::load3d({catemu::to(dst),                                                                               \
                        catemu::inL1(src),                                                                             \
                        AscendC::SizeOfBits<T>::value,                                                                 \
                        exactly(channel_size),                                                                         \
                        exactly(k_extension),                                                                          \
                        exactly(m_extension),                                                                          \
                        exactly(k_start_pt),                                                                           \
                        exactly(m_start_pt),                                                                           \
                        {stride_w, filter_w + 256 * filter_size_w, dilation_filter_w},                                 \
                        {stride_h, filter_h + 256 * filter_size_h, dilation_filter_h},                                 \
                        transpose,                                                                                     \
                        f_matrix_ctrl});                                                                               \
    }

#if CATEMU_HAS_REGISTERS
#define CATEMU_LOAD_2D(name, Space, load, transposes)                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(Space T* dst, __cbuf__ T* src, uint16_t m_start_position, uint16_t k_start_position,               \
                    uint8_t m_step, uint8_t k_step, int16_t src_stride, uint16_t dst_stride) {                         \
        load(dst, src, m_start_position, k_start_position, m_step, k_step, src_stride, dst_stride, transposes);        \
    }                                                                                                                  \
    CATEMU_SYNC(name)

#define CATEMU_LOADS(l0, Qualifier, to, load)                                                                          \
    CATEMU_LOAD_3D(l0, Qualifier, to)                                                                                  \
    CATEMU_LOAD_2D(copy_l12##l0, Qualifier, load, false)                                                               \
    CATEMU_LOAD_2D(copy_l12##l0##_transpose, Qualifier, load, true)                                                    \
    inline void asc_copy_l12##l0##_mx(uint64_t dst, __cbuf__ fp8_e8m0_t* src, uint16_t x_start_pos,                    \
                                      uint16_t y_start_pos, uint8_t x_step, uint8_t y_step, uint16_t src_stride,       \
                                      uint16_t dst_stride) {                                                           \
        load##_mx(dst, src, x_start_pos, y_start_pos, x_step, y_step, src_stride, dst_stride);                         \
    }                                                                                                                  \
    CATEMU_SYNC(copy_l12##l0##_mx)

template <class T>
void asc_copy_l12l0b_trans(__cb__ T* dst, __cbuf__ T* src, uint16_t index_id, uint8_t repeat, uint16_t src_stride,
                           uint16_t dst_gap, uint16_t dst_frac_gap, uint16_t src_frac_gap) {
    using catemu::exactly;
    catemu::load2d({catemu::inL0b(dst), catemu::inL1(src), AscendC::SizeOfBits<T>::value, exactly(index_id),
                    exactly(repeat), exactly(src_stride), exactly(dst_gap), exactly(dst_frac_gap),
                    exactly(src_frac_gap), true, false, catemu::Load2d::Form::SquaresByFractal});
}
CATEMU_SYNC(copy_l12l0b_trans)
#else
#define CATEMU_LOAD_2D(name, To, to, From, from)                                                                       \
    template <class T>                                                                                                 \
    void asc_##name(To T* dst, From T* src, uint16_t start_index, uint8_t repeat, uint16_t src_stride,                 \
                    uint16_t dst_gap) {                                                                                \
        AscendC::LoadData(AscendC::LocalTensor<T>(catemu::to(dst), AscendC::TPosition::MAX),                           \
                          catemu::Tensor<T>(catemu::from(src)),                                                        \
                          AscendC::LoadData2DParams(start_index, repeat, src_stride, 0, dst_gap, false, 0));           \
    }                                                                                                                  \
    CATEMU_SYNC(name)

#define CATEMU_LOADS(l0, Qualifier, to, load)                                                                          \
    CATEMU_LOAD_3D(l0, Qualifier, to)                                                                                  \
    CATEMU_LOAD_2D(copy_l12##l0, Qualifier, to, __cbuf__, inL1)                                                        \
    CATEMU_LOAD_2D(copy_gm2##l0, Qualifier, to, __gm__, globalAt)                                                      \
    template <class T>                                                                                                 \
    void asc_copy_l12##l0##_trans(Qualifier T* dst, __cbuf__ T* src, uint16_t index_id, uint8_t repeat,                \
                                  uint16_t src_stride, uint16_t dst_gap, bool enable_addr_decrement,                   \
                                  uint16_t dst_frac_gap) {                                                             \
        CATEMU_TAKES(copy_l12##l0##_trans, all & ~(b16 | b64));                                                        \
        using catemu::exactly;                                                                                         \
        catemu::load2d({catemu::to(dst), catemu::inL1(src), 8 * sizeof(T), exactly(index_id), exactly(repeat),         \
                        exactly(src_stride), exactly(dst_gap), exactly(dst_frac_gap), exactly(0), true,                \
                        enable_addr_decrement, catemu::Load2d::Form::Squares});                                        \
    }                                                                                                                  \
    CATEMU_SYNC(copy_l12##l0##_trans)
#endif

CATEMU_LOADS(l0a, __ca__, inL0a, load_cbuf_to_ca)
CATEMU_LOADS(l0b, __cb__, inL0b, load_cbuf_to_cb)
#undef CATEMU_LOADS
#undef CATEMU_LOAD_2D
#undef CATEMU_LOAD_3D

#if !CATEMU_HAS_REGISTERS
inline void asc_copy_l12l0b_sparse(__cb__ int8_t* dst, __cbuf__ int8_t* src, __cbuf__ int8_t* index,
                                   uint16_t start_index, uint8_t repeat) {
    asc_copy_l12l0b(dst, src, start_index, repeat, 1, 0);
    catemu::loadIndices(catemu::inL0b(dst), catemu::inL1(index), start_index, repeat);
}
CATEMU_SYNC(copy_l12l0b_sparse)
#endif

CATEMU_END_DEVICE_API
