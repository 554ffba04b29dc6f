// Vector instructions whose results differ from their sources in width or in number.
#pragma once

#include "ascendc/vector.h"

namespace AscendC {

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
    UNKNOWN = 0xff
};
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count) {
    catemu::cast(catemu::Rounding(mode), catemu::counted(count), catemu::operand(dst), catemu::operand(src));
}

template <class T, class U, bool setsMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, catemu::Mask mask, uint8_t repeats,
          const UnaryRepeatParams& p) {
    using Wider = std::conditional_t<(sizeof(T) > sizeof(U)), T, U>;
    catemu::cast(catemu::Rounding(mode), catemu::repeated<Wider, setsMask>(mask, repeats),
                 catemu::operand(dst, p.dstBlkStride, p.dstRepStride),
                 catemu::operand(src, p.srcBlkStride, p.srcRepStride));
}

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode,
             uint32_t count) {
    CATEMU_ACCEPTS(Compare, real | i32, all);
    catemu::compare(catemu::Comparison(mode), catemu::counted(count), dst.address, catemu::operand(a),
                    catemu::operand(b));
}

template <class T, class U>
void Compares(const LocalTensor<U>& dst, const LocalTensor<T>& a, catemu::Scalar<T> b, CMPMODE mode, uint32_t count) {
    CATEMU_ACCEPTS(Compares, real | i32, all);
    catemu::compare(catemu::Comparison(mode), catemu::counted(count), dst.address, catemu::operand(a),
                    catemu::scalar(b));
}

template <class T, class U>
void CompareScalar(const LocalTensor<U>& dst, const LocalTensor<T>& a, T b, CMPMODE mode, uint32_t count) {
    Compares(dst, a, b, mode, count);
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a, const LocalTensor<T>& b,
            SELMODE mode, uint32_t count) {
    CATEMU_ACCEPTS(Select, real, all);
    if (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) {
        catemu::brokenRule("Select's VSEL_TENSOR_SCALAR_MODE takes a scalar");
    }
    catemu::select(catemu::counted(count), catemu::operand(dst), bits.address, mode == SELMODE::VSEL_CMPMASK_SPR,
                   catemu::operand(a), catemu::operand(b));
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a, catemu::Scalar<T> b,
            SELMODE mode, uint32_t count) {
    CATEMU_ACCEPTS(Select, real, all);
    if (mode != SELMODE::VSEL_TENSOR_SCALAR_MODE) {
        catemu::brokenRule("Select with a scalar needs VSEL_TENSOR_SCALAR_MODE");
    }
    catemu::select(catemu::counted(count), catemu::operand(dst), bits.address, false, catemu::operand(a),
                   catemu::scalar(b));
}

struct BrcbRepeatParams {
    BrcbRepeatParams() {}
    BrcbRepeatParams(uint16_t block, uint16_t repeat) : dstBlkStride(block), dstRepStride(repeat) {}

    uint16_t dstBlkStride = 1, dstRepStride = 8;
};

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats, const BrcbRepeatParams& p) {
    CATEMU_ACCEPTS(Brcb, all & ~(b8 | b64), all);
    catemu::broadcastBlocks(repeats, catemu::operand(dst, p.dstBlkStride, p.dstRepStride), catemu::operand(src));
}

#define CATEMU_REDUCE(Name, OpName, perBlock)                                                                          \
    CATEMU_ACCEPTS(Name, real, real | b16 | b32);                                                                      \
    catemu::reduce(#Name, catemu::Op::OpName, perBlock, catemu::repeated<T, setsMask>(mask, repeats),                  \
                   catemu::operand(dst, 1, toRepeat), catemu::operand(src, fromBlock, fromRepeat))

#define CATEMU_BLOCK_REDUCE(Name, OpName)                                                                              \
    template <class T, bool setsMask = true>                                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, catemu::Mask mask,                \
              int32_t toRepeat, int32_t fromBlock, int32_t fromRepeat) {                                               \
        CATEMU_REDUCE(Name, OpName, true);                                                                             \
    }
CATEMU_BLOCK_REDUCE(BlockReduceSum, Add)
CATEMU_BLOCK_REDUCE(BlockReduceMax, Max)
CATEMU_BLOCK_REDUCE(BlockReduceMin, Min)

template <class T, bool setsMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, catemu::Mask mask, int32_t repeats,
                    int32_t toRepeat, int32_t fromBlock, int32_t fromRepeat) {
    CATEMU_REDUCE(WholeReduceSum, Add, false);
}

#define CATEMU_WHOLE_REDUCE(Name, OpName)                                                                              \
    template <class T, bool setsMask = true>                                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, catemu::Mask mask, int32_t repeats,                \
              int32_t toRepeat, int32_t fromBlock, int32_t fromRepeat,                                                 \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                                                    \
        if (order != ReduceOrder::ORDER_ONLY_VALUE) {                                                                  \
            catemu::unsupported(#Name " with indices");                                                                \
        }                                                                                                              \
        CATEMU_REDUCE(Name, OpName, false);                                                                            \
    }
CATEMU_WHOLE_REDUCE(WholeReduceMax, Max)
CATEMU_WHOLE_REDUCE(WholeReduceMin, Min)

#undef CATEMU_WHOLE_REDUCE
#undef CATEMU_BLOCK_REDUCE
#undef CATEMU_REDUCE

} // namespace AscendC
