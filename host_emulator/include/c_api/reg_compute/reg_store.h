// The C API's stores of registers and masks.
#pragma once

#include "c_api/reg_compute/registers.h"

#if CATEMU_HAS_REGISTERS
CATEMU_BEGIN_DEVICE_API

#define CATEMU_IN const catemu::VectorOf<T>&
#define CATEMU_TO __ubuf__ catemu::StoredFrom<T>*

// An offset counts elements. `spread` is the bytes of a lane for each that is stored.
#define CATEMU_STORE(name, set, spread)                                                                                \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_TO dst, CATEMU_IN src, const vector_bool& mask) {                                           \
        CATEMU_CARRIES(name, set);                                                                                     \
        catemu::storeRegister((void*)dst, src, {catemu::Distribution::Kind::Plain, sizeof(T) / spread, spread}, mask); \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_TO dst, CATEMU_IN src, int32_t offset, const vector_bool& mask) {                           \
        asc_##name(dst + offset, src, mask);                                                                           \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_TO dst, CATEMU_IN src, addr_reg offset, const vector_bool& mask) {                          \
        asc_##name(offset.after(dst), src, mask);                                                                      \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name##_postupdate(CATEMU_TO& dst, CATEMU_IN src, int32_t offset, const vector_bool& mask) {             \
        asc_##name(catemu::exchange(dst, dst + offset), src, mask);                                                    \
    }
CATEMU_STORE(storealign, all & ~b64, 1)
CATEMU_STORE(storealign_pack, all & ~b8, 2)
CATEMU_STORE(storealign_pack_quarter, b32 | f32, 4)

template <class T>
void asc_storealign_1st(CATEMU_TO dst, CATEMU_IN src, int32_t offset = 0) {
    CATEMU_CARRIES(storealign_1st, all & ~b64);
    catemu::storeRegister((void*)(dst + offset), src, {catemu::Distribution::Kind::FirstElement, sizeof(T), 1},
                          AscendC::Reg::patternMask(1, PAT_ALL));
}
template <class T>
void asc_storealign_1st(CATEMU_TO dst, CATEMU_IN src, addr_reg offset) {
    asc_storealign_1st(offset.after(dst), src);
}
template <class T>
void asc_storealign_1st_postupdate(CATEMU_TO& dst, CATEMU_IN src, int32_t offset) {
    asc_storealign_1st(catemu::exchange(dst, dst + offset), src);
}

template <class T>
void asc_storealign_intlv(CATEMU_TO dst, CATEMU_IN src0, CATEMU_IN src1, int32_t offset = 0) {
    catemu::VectorOf<T> low, high;
    catemu::weaveRegisters(false, sizeof(T), low, high, src0, src1);
    asc_storealign(dst + offset, low, AscendC::Reg::patternMask(1, PAT_ALL));
    asc_storealign(dst + offset + 256 / sizeof(T), high, AscendC::Reg::patternMask(1, PAT_ALL));
}
template <class T>
void asc_storealign_intlv(CATEMU_TO dst, CATEMU_IN src0, CATEMU_IN src1, addr_reg offset) {
    asc_storealign_intlv(offset.after(dst), src0, src1);
}

// Eight blocks. Both strides count blocks.
template <class T>
void asc_storealign(CATEMU_TO dst, catemu::VectorOf<T> src, uint16_t block_stride, uint16_t repeat_stride,
                    const vector_bool& mask) {
    catemu::moveBlocks(false, src, (void*)(dst + repeat_stride * 32 / sizeof(T)), sizeof(T), block_stride, mask);
}
template <class T>
void asc_storealign_postupdate(CATEMU_TO& dst, CATEMU_IN src, uint16_t block_stride, uint16_t repeat_stride,
                               const vector_bool& mask) {
    asc_storealign(dst, src, block_stride, 0, mask);
    dst += repeat_stride * 32 / sizeof(T);
}

// For a mask, an offset counts bytes.
#define CATEMU_STORE_MASK(name, DIST)                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(__ubuf__ T* dst, vector_bool src, addr_reg offset) {                                               \
        CATEMU_TAKES(name, u8 | u16 | u32);                                                                            \
        AscendC::Reg::StoreAlign<T, AscendC::Reg::MaskDist::DIST>(dst, src, offset);                                   \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(__ubuf__ T* dst, const vector_bool& src, int32_t offset = 0) {                                     \
        asc_##name(dst, src, addr_reg{offset});                                                                        \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name##_postupdate(__ubuf__ T*& dst, const vector_bool& src, int32_t offset) {                           \
        asc_##name(catemu::exchange(dst, addr_reg{offset}.after(dst)), src);                                           \
    }
CATEMU_STORE_MASK(storealign, DIST_NORM)
CATEMU_STORE_MASK(storealign_pack, DIST_PACK)

template <class T>
void asc_store(CATEMU_TO dst, CATEMU_IN src, uint32_t count = 256 / sizeof(T)) {
    catemu::storeBytes((void*)dst, src, 0, count * sizeof(T), sizeof(T));
}

template <class T>
void asc_storeunalign(CATEMU_TO dst, vector_store_unalign& src0, CATEMU_IN src1, uint32_t count) {
    catemu::storeUnaligned((void*)dst, src1, src0, count * sizeof(T));
}
template <class T>
void asc_storeunalign_postupdate(CATEMU_TO& dst, vector_store_unalign& src0, CATEMU_IN src1, uint32_t count) {
    asc_storeunalign(catemu::exchange(dst, dst + count), src0, src1, count);
}
// After asc_squeeze_with_status, this appends what that has kept.
template <class T>
void asc_storeunalign_postupdate(CATEMU_TO dst, vector_store_unalign& src0, catemu::VectorOf<T> src1) {
    AscendC::Reg::StoreUnAlign<T>((__ubuf__ T*)dst, src1, src0);
}
template <class T>
void asc_storeunalign_postupdate(__ubuf__ T*& dst, vector_store_unalign& src0, vector_bool src1) {
    AscendC::Reg::StoreUnAlign<T>(dst, src1, src0);
}

// The register knows where the rest of its bytes belong.
template <class T>
void asc_storeunalign_post(__ubuf__ T*, vector_store_unalign src, int32_t /*offset*/ = 0) {
    catemu::finishUnalignedStore(src);
}
template <class T>
void asc_storeunalign_post_postupdate(__ubuf__ T*& dst, const vector_store_unalign& src, int32_t offset) {
    asc_storeunalign_post(catemu::exchange(dst, dst + offset), src);
}

template <class T, class Index>
void asc_scatter(__ubuf__ T* dst, catemu::VectorOf<T> src, catemu::VectorOf<Index> index, vector_bool mask) {
    CATEMU_TAKES(scatter, all & ~b64);
    AscendC::Reg::Scatter(dst, src, index, mask);
}

#undef CATEMU_STORE_MASK
#undef CATEMU_STORE
#undef CATEMU_TO
#undef CATEMU_IN

CATEMU_END_DEVICE_API
#endif
