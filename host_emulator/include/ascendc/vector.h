// Element-wise vector instructions, each in the count form and in the mask, repeat and stride form.
#pragma once

#include "ascendc/system.h"

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0;

struct UnaryRepeatParams {
    UnaryRepeatParams() {}
    UnaryRepeatParams(uint16_t toBlock, uint16_t fromBlock, uint8_t toRepeat, uint8_t fromRepeat)
        : dstBlkStride(toBlock), srcBlkStride(fromBlock), dstRepStride(toRepeat), srcRepStride(fromRepeat) {}

    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
};

struct BinaryRepeatParams {
    BinaryRepeatParams() {}
    BinaryRepeatParams(uint8_t toBlock, uint8_t aBlock, uint8_t bBlock, uint8_t toRepeat, uint8_t aRepeat,
                       uint8_t bRepeat)
        : dstBlkStride(toBlock), src0BlkStride(aBlock), src1BlkStride(bBlock), dstRepStride(toRepeat),
          src0RepStride(aRepeat), src1RepStride(bRepeat) {}

    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

} // namespace AscendC

namespace catemu {

template <class T>
Operand operand(const Tensor<T>& tensor, int64_t blockStride = 1, int64_t repeatStride = 8) {
    return {tensor.address, typeOf<T>, blockStride, repeatStride};
}

template <class T>
Operand scalar(T value) {
    return {{}, typeOf<T>, 0, 0, true, bitsOf(value)};
}

constexpr Extent counted(int64_t count) { return {count, -1}; }

// A mask argument: a count of leading elements, or two words of bits.
struct Mask {
    uint64_t count = 0;
    const uint64_t* bits = nullptr;

    template <class N, class = std::enable_if_t<std::is_convertible_v<N, uint64_t>>>
    Mask(N count) : count(count) {}
    Mask(const uint64_t* bits) : bits(bits) {}
};

template <class T, bool setsMask>
Extent repeated(Mask mask, int64_t repeats) {
    if (setsMask && mask.bits) {
        AscendC::SetVectorMask<T>(mask.bits[1], mask.bits[0]);
    } else if (setsMask && modes().countMask) {
        AscendC::SetVectorMask<T, AscendC::MaskMode::COUNTER>(mask.count);
    } else if (setsMask) {
        if (mask.count > 256 / sizeof(T)) {
            brokenRule("the mask is at most the elements of one repeat, 256 bytes");
        }
        AscendC::SetVectorMask<T>(mask.count);
    }
    return {0, repeats};
}

} // namespace catemu

#define CATEMU_ACCEPTS(Name, on2201, on3510)                                                                           \
    using namespace catemu::types;                                                                                     \
    static_assert(accepts<T>(on2201, on3510), #Name " does not support this type on this architecture")

#define CATEMU_UNARY(Name, on2201, on3510)                                                                             \
    template <class T>                                                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count) {                                   \
        CATEMU_ACCEPTS(Name, on2201, on3510);                                                                          \
        catemu::elementwise(#Name, catemu::Op::Name, catemu::counted(count), catemu::operand(dst),                     \
                            catemu::operand(src), {});                                                                 \
    }                                                                                                                  \
    template <class T, bool setsMask = true>                                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, catemu::Mask mask, uint8_t repeats,                \
              const UnaryRepeatParams& p) {                                                                            \
        CATEMU_ACCEPTS(Name, on2201, (on3510) & ~(b8 | b64));                                                          \
        catemu::elementwise(#Name, catemu::Op::Name, catemu::repeated<T, setsMask>(mask, repeats),                     \
                            catemu::operand(dst, p.dstBlkStride, p.dstRepStride),                                      \
                            catemu::operand(src, p.srcBlkStride, p.srcRepStride), {});                                 \
    }

#define CATEMU_BINARY(Name, on2201, on3510)                                                                            \
    template <class T>                                                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, int32_t count) {            \
        CATEMU_ACCEPTS(Name, on2201, on3510);                                                                          \
        catemu::elementwise(#Name, catemu::Op::Name, catemu::counted(count), catemu::operand(dst), catemu::operand(a), \
                            catemu::operand(b));                                                                       \
    }                                                                                                                  \
    template <class T, bool setsMask = true>                                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, catemu::Mask mask,          \
              uint8_t repeats, const BinaryRepeatParams& p) {                                                          \
        CATEMU_ACCEPTS(Name, on2201, (on3510) & ~(b8 | b64));                                                          \
        catemu::elementwise(#Name, catemu::Op::Name, catemu::repeated<T, setsMask>(mask, repeats),                     \
                            catemu::operand(dst, p.dstBlkStride, p.dstRepStride),                                      \
                            catemu::operand(a, p.src0BlkStride, p.src0RepStride),                                      \
                            catemu::operand(b, p.src1BlkStride, p.src1RepStride));                                     \
    }

#define CATEMU_WITH_SCALAR(Name, OpName, on2201, on3510)                                                               \
    template <class T, bool = true>                                                                                    \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const catemu::Scalar<T>& value, int32_t count) {   \
        CATEMU_ACCEPTS(Name, on2201, on3510);                                                                          \
        catemu::elementwise(#Name, catemu::Op::OpName, catemu::counted(count), catemu::operand(dst),                   \
                            catemu::operand(src), catemu::scalar(value));                                              \
    }                                                                                                                  \
    template <class T, bool setsMask = true>                                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const catemu::Scalar<T>& value, catemu::Mask mask, \
              uint8_t repeats, const UnaryRepeatParams& p) {                                                           \
        CATEMU_ACCEPTS(Name, on2201, (on3510) & ~(b8 | b64));                                                          \
        catemu::elementwise(#Name, catemu::Op::OpName, catemu::repeated<T, setsMask>(mask, repeats),                   \
                            catemu::operand(dst, p.dstBlkStride, p.dstRepStride),                                      \
                            catemu::operand(src, p.srcBlkStride, p.srcRepStride), catemu::scalar(value));              \
    }

#define CATEMU_SCALAR_FIRST(Name, OpName, on3510)                                                                      \
    template <class T>                                                                                                 \
    void Name(const LocalTensor<T>& dst, const catemu::Same<T>& value, const LocalTensor<T>& src, int32_t count) {     \
        CATEMU_ACCEPTS(Name, none, on3510);                                                                            \
        catemu::elementwise(#Name, catemu::Op::OpName, catemu::counted(count), catemu::operand(dst),                   \
                            catemu::scalar(value), catemu::operand(src));                                              \
    }

namespace catemu {
// On the 2201 the scalar takes part in deduction, so Adds(halves, halves, 1.0f, n) does not compile.
#if __NPU_ARCH__ == 3510
template <class T>
using Scalar = Same<T>;
#else
template <class T>
using Scalar = T;
#endif
} // namespace catemu

namespace AscendC {

CATEMU_UNARY(Abs, real, basic | i8 | i64)
CATEMU_UNARY(Neg, none, basic | i8 | i64)
CATEMU_UNARY(Relu, real | i32, real | i32 | i64)
CATEMU_UNARY(Exp, real, real)
CATEMU_UNARY(Ln, real, real)
CATEMU_UNARY(Sqrt, real, real)
CATEMU_UNARY(Rsqrt, real, real)
CATEMU_UNARY(Reciprocal, real, real)
CATEMU_UNARY(Not, b16, b8 | b16 | b32 | b64)

CATEMU_BINARY(Add, basic, all)
CATEMU_BINARY(Sub, basic, all)
CATEMU_BINARY(Mul, basic, all & ~b8)
CATEMU_BINARY(Div, real, all & ~(b8 | bf16))
CATEMU_BINARY(Max, basic, all)
CATEMU_BINARY(Min, basic, all)
CATEMU_BINARY(Prelu, none, real)
CATEMU_BINARY(And, b16, b8 | b16 | b32 | b64)
CATEMU_BINARY(Or, b16, b8 | b16 | b32 | b64)

CATEMU_WITH_SCALAR(Adds, Add, basic, basic | bf16 | b8 | b64)
CATEMU_WITH_SCALAR(Muls, Mul, basic, basic | bf16 | b64)
CATEMU_WITH_SCALAR(Maxs, Max, basic, basic | bf16 | b8 | b64)
CATEMU_WITH_SCALAR(Mins, Min, basic, basic | bf16 | b8 | b64)
CATEMU_WITH_SCALAR(Subs, Sub, none, basic | bf16 | b64)
CATEMU_WITH_SCALAR(Divs, Div, none, real | b64)
CATEMU_WITH_SCALAR(LeakyRelu, Prelu, real, real)
CATEMU_WITH_SCALAR(ShiftLeft, ShiftLeft, b16 | b32, b8 | b16 | b32 | b64)
CATEMU_WITH_SCALAR(ShiftRight, ShiftRight, b16 | b32, b8 | b16 | b32 | b64)

CATEMU_SCALAR_FIRST(Adds, Add, basic | bf16 | b64)
CATEMU_SCALAR_FIRST(Muls, Mul, basic | bf16 | b64)
CATEMU_SCALAR_FIRST(Maxs, Max, basic | bf16 | b64)
CATEMU_SCALAR_FIRST(Mins, Min, basic | bf16 | b64)
CATEMU_SCALAR_FIRST(Subs, Sub, basic | bf16 | b64)
CATEMU_SCALAR_FIRST(Divs, Div, real | b64)

template <class T, bool reuseSource = false>
void Silu(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    CATEMU_ACCEPTS(Silu, real, real);
    catemu::elementwise("Silu", catemu::Op::Silu, catemu::counted(count), catemu::operand(dst), catemu::operand(src),
                        {});
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, const T& value, int32_t count) {
    CATEMU_ACCEPTS(Duplicate, all & ~(b8 | b64), all);
    catemu::elementwise("Duplicate", catemu::Op::Copy, catemu::counted(count), catemu::operand(dst),
                        catemu::scalar(value), {});
}

template <class T, bool setsMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& value, catemu::Mask mask, uint8_t repeats, uint16_t blockStride,
               uint8_t repeatStride) {
    CATEMU_ACCEPTS(Duplicate, all & ~(b8 | b64), all & ~(b8 | b64));
    catemu::elementwise("Duplicate", catemu::Op::Copy, catemu::repeated<T, setsMask>(mask, repeats),
                        catemu::operand(dst, blockStride, repeatStride), catemu::scalar(value), {});
}

struct CopyRepeatParams {
    CopyRepeatParams() {}
    CopyRepeatParams(uint16_t toBlock, uint16_t fromBlock, uint16_t toRepeat, uint16_t fromRepeat)
        : dstStride(toBlock), srcStride(fromBlock), dstRepeatSize(toRepeat), srcRepeatSize(fromRepeat) {}

    uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

template <class T, bool setsMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, catemu::Mask mask, uint8_t repeats,
          const CopyRepeatParams& p) {
    CATEMU_ACCEPTS(Copy, all & ~(b8 | b64), all);
    catemu::elementwise("Copy", catemu::Op::Copy, catemu::repeated<T, setsMask>(mask, repeats),
                        catemu::operand(dst, p.dstStride, p.dstRepeatSize),
                        catemu::operand(src, p.srcStride, p.srcRepeatSize), {});
}

template <class T, bool = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    CATEMU_ACCEPTS(Copy, none, all);
    catemu::elementwise("Copy", catemu::Op::Copy, catemu::counted(count), catemu::operand(dst), catemu::operand(src),
                        {});
}

} // namespace AscendC

#undef CATEMU_UNARY
#undef CATEMU_BINARY
#undef CATEMU_WITH_SCALAR
#undef CATEMU_SCALAR_FIRST
