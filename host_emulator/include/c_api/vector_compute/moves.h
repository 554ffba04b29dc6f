// The C API's vector instructions that move elements of UB.
#pragma once

#include "c_api/vector_compute/operands.h"

CATEMU_BEGIN_DEVICE_API

template <class T>
void asc_transpose(__ubuf__ T* dst, __ubuf__ T* src) {
    CATEMU_TAKES(transpose, b16);
    catemu::transposeMatrices(catemu::strided(dst), catemu::inUb(src), 1, 16, 16, true);
}

template <class T>
void asc_bitsort(__ubuf__ T* dst, __ubuf__ T* src0, __ubuf__ uint32_t* src1, int32_t repeat) {
    CATEMU_TAKES(bitsort, real);
    catemu::sortRecords(repeat, catemu::inUb(dst), catemu::strided(src0), catemu::inUb(src1));
}

constexpr uint8_t ASC_C_API_MRGSORT_ELEMENT_LEN = 4;

template <class T>
void asc_mrgsort4(__ubuf__ T* dst, __ubuf__ T** src, uint8_t repeat, uint16_t element_length_0,
                  uint16_t element_length_1, uint16_t element_length_2, uint16_t element_length_3,
                  bool if_exhausted_suspension, uint8_t valid_bit) {
    CATEMU_TAKES(mrgsort4, real);
    catemu::Merge merge{catemu::inUb(dst),
                        {},
                        catemu::typeOf<T>,
                        {element_length_0, element_length_1, element_length_2, element_length_3},
                        if_exhausted_suspension,
                        valid_bit,
                        repeat};
    for (int list = 0; list < 4; ++list) {
        merge.from[list] = valid_bit >> list & 1 ? catemu::inUb(src[list]) : catemu::Address{};
    }
    catemu::mergeRecords(merge);
}
CATEMU_SYNC(transpose)
CATEMU_SYNC(bitsort)
CATEMU_SYNC(mrgsort4)

#if !CATEMU_HAS_REGISTERS
inline void asc_get_vms4_sr(uint16_t sorted_num[4]) {
    AscendC::GetMrgSortResult(sorted_num[0], sorted_num[1], sorted_num[2], sorted_num[3]);
}

template <class T>
void asc_brcb(__ubuf__ T* dst, __ubuf__ T* src, uint16_t dst_block_stride, uint16_t dst_repeat_stride, uint8_t repeat) {
    CATEMU_TAKES(brcb, u16 | u32);
    catemu::broadcastBlocks(repeat, CATEMU_OPERAND(dst), catemu::strided(src));
}

template <class T>
void asc_gather(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* src_offset, uint16_t dst_repeat_stride,
                uint8_t repeat) {
    CATEMU_TAKES(gather, all & ~(b8 | b64));
    catemu::moveIndexed(true, {0, repeat}, catemu::strided(dst, 1, dst_repeat_stride), catemu::inUb(src),
                        catemu::inUb(src_offset), 0);
}
template <class T>
void asc_gather(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* src_offset, uint32_t count) {
    const catemu::Counting counting(count);
    asc_gather(dst, src, src_offset, 8, 1);
}

template <class T>
void asc_gather_datablock(__ubuf__ T* dst, __ubuf__ T* src, __ubuf__ uint32_t* src_offset, uint16_t dst_repeat_stride,
                          uint8_t dst_block_stride, uint8_t repeat) {
    CATEMU_TAKES(gather_datablock, u16 | u32);
    catemu::gatherBlocks(repeat, CATEMU_OPERAND(dst), catemu::inUb(src), catemu::inUb(src_offset));
}

// It keeps the elements that the bits at `src1` pick, or those of a built-in pattern.
template <class T>
void asc_reduce(__ubuf__ T* dst, __ubuf__ T* src0, __ubuf__ T* src1, uint16_t repeat, uint8_t src0_block_stride,
                uint8_t pattern_mode, uint16_t src0_repeat_stride, uint8_t src1_repeat_stride) {
    CATEMU_TAKES(reduce, u16 | u32);
    const catemu::Modes& modes = catemu::modes();
    catemu::cModes().kept = catemu::gatherMasked(
        repeat, modes.countMask ? modes.mask[0] : 256 / sizeof(T), catemu::inUb(dst), CATEMU_OPERAND(src0),
        pattern_mode ? catemu::scalar(pattern_mode) : catemu::strided(src1, 1, src1_repeat_stride));
}
template <class T>
void asc_reduce(__ubuf__ T* dst, __ubuf__ T* src0, __ubuf__ T* src1, uint32_t count) {
    const catemu::Counting counting(count);
    asc_reduce(dst, src0, src1, 1, 1, 0, 8, 8);
}
inline int64_t asc_get_rsvd_count() { return catemu::cModes().kept; }

CATEMU_SYNC(brcb)
CATEMU_SYNC(gather_datablock)
CATEMU_SYNC_OF(gather, 4)
CATEMU_SYNC_OF(reduce, 4)
#endif

CATEMU_END_DEVICE_API
