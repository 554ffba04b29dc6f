// The C API's copies to and from UB.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

template <class T>
void asc_set_copy_pad_val(T pad_value) {
    CATEMU_TAKES(set_copy_pad_val, all & ~b64);
    AscendC::SetPadValue(pad_value);
}

inline void asc_copy_ub2ub(__ubuf__ void* dst, __ubuf__ void* src, uint16_t n_burst, uint16_t len_burst,
                           uint16_t src_gap, uint16_t dst_gap) {
    catemu::copyBursts(catemu::inUb(dst), catemu::inUb(src), n_burst, len_burst, src_gap, dst_gap);
}
inline void asc_copy_ub2ub(__ubuf__ void* dst, __ubuf__ void* src, uint32_t size) {
    catemu::copyElements(catemu::inUb(dst), catemu::inUb(src), catemu::Type::U8, 1, size);
}

namespace catemu {

inline PaddedCopy bursts(const Address& to, const Address& from, int width, int64_t count, int64_t length,
                         int64_t fromStep, int64_t toStep, int left = 0, int right = 0, bool padsWithValue = false) {
    return {to,
            from,
            width,
            exactly(count),
            exactly(length),
            exactly(fromStep),
            exactly(toStep),
            padsWithValue,
            left,
            right,
            modes().padValue};
}

} // namespace catemu

template <class T>
void asc_copy_gm2ub_align(__ubuf__ T* dst, __gm__ T* src, uint32_t size) {
    CATEMU_CARRIES(copy_gm2ub_align, all & ~b64);
    catemu::copyPadded(catemu::bursts(catemu::inUb(dst), catemu::globalAt(src), sizeof(T), 1, size, 0, 0));
}
template <class T>
void asc_copy_ub2gm_align(__gm__ T* dst, __ubuf__ T* src, uint32_t size) {
    catemu::copyPadded(catemu::bursts(catemu::globalAt(dst), catemu::inUb(src), sizeof(T), 1, size, 0, 0));
}

#if CATEMU_HAS_REGISTERS
// Here lengths and strides count bytes, and a stride runs from start to start.
inline void asc_copy_gm2ub(__ubuf__ void* dst, __gm__ void* src, uint16_t n_burst, uint16_t len_burst,
                           uint16_t src_stride, uint16_t dst_stride) {
    catemu::copyByStrides(
        catemu::bursts(catemu::inUb(dst), catemu::globalAt(src), 1, n_burst, len_burst, src_stride, dst_stride));
}
inline void asc_copy_ub2gm(__gm__ void* dst, __ubuf__ void* src, uint16_t n_burst, uint16_t len_burst,
                           uint16_t dst_stride, uint16_t src_stride) {
    catemu::copyByStrides(
        catemu::bursts(catemu::globalAt(dst), catemu::inUb(src), 1, n_burst, len_burst, src_stride, dst_stride));
}

// The size passes through the other form's 16-bit length.
#define CATEMU_WHOLE(name, To, From, to, from)                                                                         \
    inline void asc_copy_##name(To void* dst, From void* src, uint32_t size) {                                         \
        catemu::PaddedCopy copy = catemu::bursts(catemu::to(dst), catemu::from(src), 1, 1, size, 0, 0);                \
        copy.length.stored = uint16_t(size);                                                                           \
        catemu::copyPadded(copy);                                                                                      \
    }

template <class T, class CacheMode>
void asc_copy_gm2ub_align(__ubuf__ T* dst, __gm__ T* src, uint16_t n_burst, uint32_t len_burst,
                          uint8_t left_padding_num, uint8_t right_padding_num, bool enable_constant_pad, CacheMode,
                          uint64_t src_stride, uint32_t dst_stride) {
    CATEMU_CARRIES(copy_gm2ub_align, all & ~b64);
    static_assert(std::is_integral_v<CacheMode> || std::is_same_v<CacheMode, asc_load_l2_cache_mode>);
    catemu::copyByStrides(catemu::bursts(catemu::inUb(dst), catemu::globalAt(src), sizeof(T), n_burst, len_burst,
                                         src_stride, dst_stride, left_padding_num, right_padding_num,
                                         enable_constant_pad));
}
template <class T, class CacheMode>
void asc_copy_ub2gm_align(__gm__ T* dst, __ubuf__ T* src, uint16_t n_burst, uint32_t len_burst, CacheMode,
                          uint64_t dst_stride, uint32_t src_stride) {
    CATEMU_CARRIES(copy_ub2gm_align, all & ~b64);
    static_assert(std::is_integral_v<CacheMode> || std::is_same_v<CacheMode, asc_store_l2_cache_mode>);
    catemu::copyByStrides(catemu::bursts(catemu::globalAt(dst), catemu::inUb(src), sizeof(T), n_burst, len_burst,
                                         src_stride, dst_stride));
}

inline void asc_copy_ub2l1(__cbuf__ void* dst, __ubuf__ void* src, uint16_t n_burst, uint16_t len_burst,
                           uint16_t src_gap, uint16_t dst_gap) {
    catemu::copyBursts(catemu::inL1(dst), catemu::inUb(src), n_burst, len_burst, src_gap, dst_gap);
}
inline void asc_copy_ub2l1(__cbuf__ void* dst, __ubuf__ void* src, uint32_t size) {
    catemu::copyElements(catemu::inL1(dst), catemu::inUb(src), catemu::Type::U8, 1, size);
}
CATEMU_SYNC_OF(copy_ub2l1, 3)

#define CATEMU_LOOP_STRIDE(path, loads, loop)                                                                          \
    inline void asc_set_##path##_loop##loop##_stride(uint64_t src_stride, uint64_t dst_stride) {                       \
        catemu::modes().copyLoops[loads][loop - 1].fromStride = src_stride;                                            \
        catemu::modes().copyLoops[loads][loop - 1].toStride = dst_stride;                                              \
    }
#define CATEMU_LOOPS(path, loads)                                                                                      \
    inline void asc_set_##path##_loop_size(uint64_t loop1_size, uint64_t loop2_size) {                                 \
        catemu::modes().copyLoops[loads][0].size = loop1_size;                                                         \
        catemu::modes().copyLoops[loads][1].size = loop2_size;                                                         \
    }                                                                                                                  \
    CATEMU_LOOP_STRIDE(path, loads, 1)                                                                                 \
    CATEMU_LOOP_STRIDE(path, loads, 2)
CATEMU_LOOPS(gm2ub, true)
CATEMU_LOOPS(ub2gm, false)
#undef CATEMU_LOOPS
#undef CATEMU_LOOP_STRIDE

#define CATEMU_AXIS(axis)                                                                                              \
    inline void asc_set_ndim_loop##axis##_stride(uint64_t dst_stride, uint64_t src_stride) {                           \
        catemu::cModes().manyAxes.axes[axis].toStride = dst_stride;                                                    \
        catemu::cModes().manyAxes.axes[axis].fromStride = src_stride;                                                  \
    }
CATEMU_AXIS(0)
CATEMU_AXIS(1)
CATEMU_AXIS(2)
CATEMU_AXIS(3)
CATEMU_AXIS(4)
#undef CATEMU_AXIS

inline void asc_set_ndim_pad_count(const asc_ndim_pad_count_config& config) {
    for (int axis = 1; axis < 5; ++axis) {
        catemu::cModes().manyAxes.axes[axis].left = uint8_t(config.config >> (16 * axis - 16));
        catemu::cModes().manyAxes.axes[axis].right = uint8_t(config.config >> (16 * axis - 8));
    }
}
template <class T>
void asc_set_ndim_pad_value(T pad_value) {
    CATEMU_TAKES(set_ndim_pad_value, all & ~b64);
    catemu::cModes().manyAxes.padValue = catemu::bitsOf(pad_value);
}
template <class T>
void asc_ndim_copy_gm2ub(__ubuf__ T* dst, __gm__ T* src, uint32_t loop0_size, uint32_t loop1_size, uint32_t loop2_size,
                         uint32_t loop3_size, uint32_t loop4_size, uint8_t loop0_lp_count, uint8_t loop0_rp_count,
                         bool padding_mode, uint8_t /*cache_mode*/) {
    CATEMU_CARRIES(ndim_copy_gm2ub, all & ~b64);
    const catemu::StridedCopy& set = catemu::cModes().manyAxes;
    catemu::StridedCopy copy{catemu::inUb(dst), catemu::globalAt(src), sizeof(T), 5, {}, !padding_mode, set.padValue};
    const uint32_t sizes[] = {loop0_size, loop1_size, loop2_size, loop3_size, loop4_size};
    for (int axis = 0; axis < 5; ++axis) {
        copy.axes[axis] = set.axes[axis];
        copy.axes[axis].size = sizes[axis];
    }
    copy.axes[0].left = loop0_lp_count;
    copy.axes[0].right = loop0_rp_count;
    catemu::copyStrided(copy);
}
inline void asc_ndim_copy_dci() { AscendC::NdDmaDci(); }
#else
inline void asc_copy_gm2ub(__ubuf__ void* dst, __gm__ void* src, uint16_t n_burst, uint16_t len_burst, uint16_t src_gap,
                           uint16_t dst_gap) {
    catemu::copyBursts(catemu::inUb(dst), catemu::globalAt(src), n_burst, len_burst, src_gap, dst_gap);
}
inline void asc_copy_ub2gm(__gm__ void* dst, __ubuf__ void* src, uint16_t n_burst, uint16_t len_burst, uint16_t src_gap,
                           uint16_t dst_gap) {
    catemu::copyBursts(catemu::globalAt(dst), catemu::inUb(src), n_burst, len_burst, src_gap, dst_gap);
}

#define CATEMU_WHOLE(name, To, From, to, from)                                                                         \
    inline void asc_copy_##name(To void* dst, From void* src, uint32_t size) {                                         \
        catemu::copyElements(catemu::to(dst), catemu::from(src), catemu::Type::U8, 1, size);                           \
    }

// As with DataCopyPad, a gap counts bytes in GM and 32-byte blocks in UB.
template <class T>
void asc_copy_gm2ub_align(__ubuf__ T* dst, __gm__ T* src, uint16_t n_burst, uint32_t len_burst,
                          uint8_t left_padding_num, uint8_t right_padding_num, uint32_t src_gap, uint32_t dst_gap) {
    CATEMU_TAKES(copy_gm2ub_align, all & ~b64);
    catemu::copyPadded(catemu::bursts(catemu::inUb(dst), catemu::globalAt(src), sizeof(T), n_burst, len_burst, src_gap,
                                      dst_gap, left_padding_num, right_padding_num));
}
template <class T>
void asc_copy_ub2gm_align(__gm__ T* dst, __ubuf__ T* src, uint16_t n_burst, uint32_t len_burst, uint8_t, uint8_t,
                          uint32_t src_gap, uint32_t dst_gap) {
    catemu::copyPadded(
        catemu::bursts(catemu::globalAt(dst), catemu::inUb(src), sizeof(T), n_burst, len_burst, src_gap, dst_gap));
}
#endif

CATEMU_WHOLE(gm2ub, __ubuf__, __gm__, inUb, globalAt)
CATEMU_WHOLE(ub2gm, __gm__, __ubuf__, globalAt, inUb)
#undef CATEMU_WHOLE

CATEMU_SYNC_OF(copy_ub2ub, 3)
CATEMU_SYNC_OF(copy_gm2ub, 3)
CATEMU_SYNC_OF(copy_ub2gm, 3)
CATEMU_SYNC_OF(copy_gm2ub_align, 3)
CATEMU_SYNC_OF(copy_ub2gm_align, 3)

CATEMU_END_DEVICE_API
