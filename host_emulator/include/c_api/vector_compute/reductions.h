// The C API's reductions on UB.
#pragma once

#include "c_api/vector_compute/operands.h"

#if !CATEMU_HAS_REGISTERS
CATEMU_BEGIN_DEVICE_API

#define CATEMU_REDUCE(name, op, group, order)                                                                          \
    template <class T>                                                                                                 \
    void asc_##name(__ubuf__ T* dst, __ubuf__ T* src, uint8_t repeat, uint16_t dst_repeat_stride,                      \
                    uint16_t src_block_stride, uint16_t src_repeat_stride) {                                           \
        CATEMU_TAKES(name, real);                                                                                      \
        catemu::reduce({"asc_" #name,                                                                                  \
                        catemu::Op::op,                                                                                \
                        catemu::Reduction::Group::group,                                                               \
                        catemu::Reduction::Order::order,                                                               \
                        {0, repeat},                                                                                   \
                        catemu::strided(dst, 1, dst_repeat_stride),                                                    \
                        CATEMU_OPERAND(src)});                                                                         \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(__ubuf__ T* dst, __ubuf__ T* src, uint32_t count) {                                                \
        const catemu::Counting counting(count);                                                                        \
        asc_##name(dst, src, 1, 1, 1, 8);                                                                              \
    }                                                                                                                  \
    CATEMU_SYNC_OF(name, 3)

#define CATEMU_EXTREME(name, op)                                                                                       \
    CATEMU_REDUCE(datablock_reduce_##name, op, Block, Value)                                                           \
    CATEMU_REDUCE(repeat_reduce_##name##_value_index, op, Repeat, ValueIndex)                                          \
    CATEMU_REDUCE(repeat_reduce_##name##_index_value, op, Repeat, IndexValue)                                          \
    CATEMU_REDUCE(repeat_reduce_##name##_only_value, op, Repeat, Value)                                                \
    CATEMU_REDUCE(repeat_reduce_##name##_only_index, op, Repeat, Index)                                                \
    template <class T>                                                                                                 \
    void asc_get_reduce_##name##_cnt(T& val, uint32_t& index) {                                                        \
        CATEMU_TAKES(get_reduce_##name##_cnt, real);                                                                   \
        const catemu::Reduced last = catemu::lastReduction(false);                                                     \
        val = catemu::fromBits<T>(last.bits);                                                                          \
        index = last.index;                                                                                            \
    }

CATEMU_REDUCE(pair_reduce_sum, Add, Pair, Value)
CATEMU_REDUCE(datablock_reduce_sum, Add, Block, Value)
CATEMU_REDUCE(repeat_reduce_sum, Add, Repeat, Value)
CATEMU_EXTREME(max, Max)
CATEMU_EXTREME(min, Min)
#undef CATEMU_EXTREME
#undef CATEMU_REDUCE

CATEMU_END_DEVICE_API
#endif
