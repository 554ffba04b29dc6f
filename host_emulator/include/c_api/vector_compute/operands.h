// How the C API's vector instructions on UB reach the runtime, and their mask.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

#if !CATEMU_HAS_REGISTERS
inline void asc_set_mask_count() { AscendC::SetMaskCount(); }
inline void asc_set_mask_norm() { AscendC::SetMaskNorm(); }
inline void asc_set_vector_mask(uint64_t mask1, uint64_t mask0) { AscendC::SetVectorMask<half>(mask1, mask0); }
#endif

namespace catemu {

template <class T>
Operand strided(__ubuf__ T* pointer, int64_t block = 1, int64_t repeat = 8) {
    return {inUb(pointer), storedAs<T>, block, repeat};
}

// The blocks of T in a repeat of an instruction that also has elements of U.
template <class T, class U>
constexpr int blocksBeside = std::min<int>(8, 8 * AscendC::SizeOfBits<T>::value / AscendC::SizeOfBits<U>::value);

// The form with a count is the other under the counter mask. As on the device, it leaves that count in the mask.
struct Counting {
    explicit Counting(uint32_t count) {
        AscendC::SetMaskCount();
        AscendC::SetVectorMask<half>(0, count);
    }
    ~Counting() { AscendC::SetMaskNorm(); }
};

} // namespace catemu

// The parameters of the forms with repeats, and the operands that they make.
#define CATEMU_ONE_SOURCE                                                                                              \
    uint8_t repeat, uint16_t dst_block_stride, uint16_t src_block_stride, uint16_t dst_repeat_stride,                  \
        uint16_t src_repeat_stride
#define CATEMU_TWO_SOURCES                                                                                             \
    uint8_t repeat, uint8_t dst_block_stride, uint8_t src0_block_stride, uint8_t src1_block_stride,                    \
        uint8_t dst_repeat_stride, uint8_t src0_repeat_stride, uint8_t src1_repeat_stride
#define CATEMU_OPERAND(name) catemu::strided(name, name##_block_stride, name##_repeat_stride)

CATEMU_END_DEVICE_API
