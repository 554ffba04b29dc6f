// The C API's loads of registers and masks.
#pragma once

#include "c_api/reg_compute/registers.h"

#if CATEMU_HAS_REGISTERS
CATEMU_BEGIN_DEVICE_API

#define CATEMU_OUT catemu::VectorOf<T>&
#define CATEMU_FROM __ubuf__ catemu::StoredFrom<T>*

// The last arguments are those of a catemu::Distribution. An offset counts elements.
#define CATEMU_LOAD(name, set, kind, ...)                                                                              \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_OUT dst, CATEMU_FROM src, int32_t offset = 0) {                                             \
        CATEMU_CARRIES(name, set);                                                                                     \
        catemu::loadRegister(dst, (const void*)(src + offset), {catemu::Distribution::Kind::kind, __VA_ARGS__});       \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_OUT dst, CATEMU_FROM src, addr_reg offset) {                                                \
        asc_##name(dst, offset.after(src));                                                                            \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name##_postupdate(CATEMU_OUT dst, CATEMU_FROM& src, int32_t offset) {                                   \
        asc_##name(dst, src);                                                                                          \
        src += offset;                                                                                                 \
    }
CATEMU_LOAD(loadalign, all, Plain, sizeof(T), 1)
CATEMU_LOAD(loadalign_brc, all & ~b64, Broadcast, sizeof(T), 0)
CATEMU_LOAD(loadalign_brc_elem, all & ~b64, Broadcast, sizeof(T), 0)
CATEMU_LOAD(loadalign_brc_datablock, all & ~b64, Broadcast, 32, 0)
CATEMU_LOAD(loadalign_brc_elem2datablock, all & ~(b8 | b64), Repeat, sizeof(T), 32 / sizeof(T))
CATEMU_LOAD(loadalign_upsample, b8 | b16 | f16 | bf16, Repeat, sizeof(T), 2)
CATEMU_LOAD(loadalign_downsample, b8 | b16 | f16 | bf16, Skip, sizeof(T), 2)
CATEMU_LOAD(loadalign_unpack, all & ~b64, Plain, sizeof(T), 2)
CATEMU_LOAD(loadalign_unpack4, b8, Plain, 1, 4)

template <class T>
void asc_loadalign_deintlv(CATEMU_OUT dst0, CATEMU_OUT dst1, CATEMU_FROM src, int32_t offset = 0) {
    CATEMU_CARRIES(loadalign_deintlv, all & ~b64);
    asc_loadalign(dst0, src, offset);
    asc_loadalign(dst1, src + offset, 256 / sizeof(T));
    catemu::weaveRegisters(true, sizeof(T), dst0, dst1, dst0, dst1);
}
template <class T>
void asc_loadalign_deintlv(CATEMU_OUT dst0, CATEMU_OUT dst1, CATEMU_FROM src, addr_reg offset) {
    asc_loadalign_deintlv(dst0, dst1, offset.after(src));
}
template <class T>
void asc_loadalign_deintlv_postupdate(CATEMU_OUT dst0, CATEMU_OUT dst1, CATEMU_FROM& src, int32_t offset) {
    asc_loadalign_deintlv(dst0, dst1, src);
    src += offset;
}

// Eight blocks. Both strides count blocks.
template <class T>
void asc_loadalign(CATEMU_OUT dst, CATEMU_FROM src, uint16_t block_stride, uint16_t repeat_stride,
                   const vector_bool& mask) {
    catemu::moveBlocks(true, dst, (void*)(src + repeat_stride * 32 / sizeof(T)), sizeof(T), block_stride, mask);
}
template <class T>
void asc_loadalign_postupdate(CATEMU_OUT dst, CATEMU_FROM& src, uint16_t block_stride, uint16_t repeat_stride,
                              const vector_bool& mask) {
    asc_loadalign(dst, src, block_stride, 0, mask);
    src += repeat_stride * 32 / sizeof(T);
}

// For a mask, an offset counts bytes.
#define CATEMU_LOAD_MASK(name, DIST)                                                                                   \
    inline void asc_##name(vector_bool& dst, __ubuf__ uint32_t* src, addr_reg offset) {                                \
        AscendC::Reg::LoadAlign<uint32_t, AscendC::Reg::MaskDist::DIST>(dst, src, offset);                             \
    }                                                                                                                  \
    inline void asc_##name(vector_bool& dst, __ubuf__ uint32_t* src, int32_t offset = 0) {                             \
        asc_##name(dst, src, addr_reg{offset});                                                                        \
    }                                                                                                                  \
    inline void asc_##name##_postupdate(vector_bool& dst, __ubuf__ uint32_t*& src, int32_t offset) {                   \
        asc_##name(dst, catemu::exchange(src, addr_reg{offset}.after(src)));                                           \
    }
CATEMU_LOAD_MASK(loadalign, DIST_NORM)
CATEMU_LOAD_MASK(loadalign_upsample, DIST_US)
CATEMU_LOAD_MASK(loadalign_downsample, DIST_DS)

inline vector_bool asc_get_mask_spr_b16() { return AscendC::Reg::MoveMask<uint16_t>(); }
inline vector_bool asc_get_mask_spr_b32() { return AscendC::Reg::MoveMask<uint32_t>(); }

template <class T>
void asc_load(CATEMU_OUT dst, CATEMU_FROM src) {
    catemu::loadBytes(dst, 0, (const void*)src, 256, sizeof(T));
}

template <class T>
void asc_loadunalign_pre(vector_load_unalign& dst, __ubuf__ T* src, addr_reg offset = {}) {
    AscendC::Reg::LoadUnAlignPre(dst, src, offset);
}
template <class T>
void asc_loadunalign(CATEMU_OUT dst, vector_load_unalign& src0, CATEMU_FROM src1) {
    catemu::loadUnaligned(dst, src0, (const void*)src1, 256);
}
template <class T>
void asc_loadunalign_postupdate(CATEMU_OUT dst, vector_load_unalign& src0, CATEMU_FROM& src1, uint32_t count) {
    catemu::loadUnaligned(dst, src0, (const void*)catemu::exchange(src1, src1 + count), count * sizeof(T));
}
template <class T>
void asc_loadunalign_postupdate(CATEMU_OUT dst, vector_load_unalign& src0, CATEMU_FROM src1, addr_reg& offset,
                                uint32_t inc) {
    asc_loadunalign(dst, src0, offset.after(src1));
    offset.bytes += inc * sizeof(T);
}

// Bytes widen to 16-bit lanes. With 32-bit indices, 16-bit elements fill the even places.
template <class T, class U, class Index>
void asc_gather(CATEMU_OUT dst, __ubuf__ U* src, const catemu::VectorOf<Index>& index, const vector_bool& mask) {
    static_assert(AscendC::Std::is_one_of_v<Index, uint16_t, uint32_t> && sizeof(T) <= sizeof(Index) &&
                      (std::is_same_v<T, U> || (sizeof(U) == 1 && sizeof(T) == 2 && sizeof(Index) == 2)),
                  "asc_gather does not support these types");
    catemu::moveIndexedLanes(true, dst, sizeof(Index), (void*)src, sizeof(U), index, sizeof(Index), mask);
}
template <class T, class Index>
void asc_gather(CATEMU_OUT dst, catemu::VectorOf<T> src, catemu::VectorOf<Index> index) {
    AscendC::Reg::Gather(dst, static_cast<AscendC::Reg::RegTensor<T>&>(src), index);
}
template <class T>
void asc_gather_datablock(CATEMU_OUT dst, CATEMU_FROM src, const vector_uint32_t& index,
                          const vector_bool& mask = AscendC::Reg::patternMask(1, PAT_ALL)) {
    catemu::gatherRegisterBlocks(dst, (const void*)src, index, mask);
}

#undef CATEMU_LOAD_MASK
#undef CATEMU_LOAD
#undef CATEMU_FROM
#undef CATEMU_OUT

CATEMU_END_DEVICE_API
#endif
