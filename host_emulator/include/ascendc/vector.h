// Element-wise vector instructions, each in the count form and in the mask, repeat and stride form.
#pragma once

#include "ascendc/vector_operands.h"

// In these, `Formula` is the arguments of a catemu::Formula in parentheses, and the rest are more template parameters.
#define CATEMU_BRACED(...) {__VA_ARGS__}

#define CATEMU_UNARY(Name, Formula, on2201, on3510, ...)                                                               \
    template <class T, ##__VA_ARGS__>                                                                                  \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {                            \
        CATEMU_ACCEPTS(Name, on2201, on3510);                                                                          \
        catemu::elementwise(#Name, CATEMU_BRACED Formula, catemu::counted(count), catemu::operand(dst),                \
                            catemu::operand(src), {});                                                                 \
    }                                                                                                                  \
    template <class T, bool setsMask = true, ##__VA_ARGS__, class Mask>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, uint8_t repeats,                        \
              const UnaryRepeatParams& p) {                                                                            \
        CATEMU_ACCEPTS(Name, on2201, (on3510) & ~(b8 | b64));                                                          \
        catemu::elementwise(#Name, CATEMU_BRACED Formula, catemu::repeated<T, setsMask>(mask, repeats),                \
                            catemu::operand(dst, p.dstBlkStride, p.dstRepStride),                                      \
                            catemu::operand(src, p.srcBlkStride, p.srcRepStride), {});                                 \
    }

#define CATEMU_COUNTED(Name, Count, Formula, on2201, on3510, ...)                                                      \
    template <class T, ##__VA_ARGS__>                                                                                  \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, Count count) {              \
        CATEMU_ACCEPTS(Name, on2201, on3510);                                                                          \
        catemu::elementwise(#Name, CATEMU_BRACED Formula, catemu::counted(count), catemu::operand(dst),                \
                            catemu::operand(a), catemu::operand(b));                                                   \
    }

#define CATEMU_STRIDED(Name, Formula, Widest)                                                                          \
    catemu::elementwise(#Name, CATEMU_BRACED Formula, catemu::repeated<Widest, setsMask>(mask, repeats),               \
                        catemu::operand(dst, p.dstBlkStride, p.dstRepStride),                                          \
                        catemu::operand(a, p.src0BlkStride, p.src0RepStride),                                          \
                        catemu::operand(b, p.src1BlkStride, p.src1RepStride))

#define CATEMU_BINARY(Name, Formula, on2201, on3510, ...)                                                              \
    CATEMU_COUNTED(Name, const int32_t&, Formula, on2201, on3510, ##__VA_ARGS__)                                       \
    template <class T, bool setsMask = true, ##__VA_ARGS__, class Mask>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, Mask mask, uint8_t repeats, \
              const BinaryRepeatParams& p) {                                                                           \
        CATEMU_ACCEPTS(Name, on2201, (on3510) & ~(b8 | b64));                                                          \
        CATEMU_STRIDED(Name, Formula, T);                                                                              \
    }

// The sources have type U. `pairs` is a condition on T and U.
#define CATEMU_MIXED_COUNTED(Name, Count, Formula, pairs)                                                              \
    template <class T, class U>                                                                                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<U>& b, Count count) {              \
        CATEMU_PAIRS(Name, pairs);                                                                                     \
        catemu::elementwise(#Name, CATEMU_BRACED Formula, catemu::counted(count), catemu::operand(dst),                \
                            catemu::operand(a), catemu::operand(b));                                                   \
    }

#define CATEMU_MIXED(Name, Count, Formula, pairs)                                                                      \
    CATEMU_MIXED_COUNTED(Name, Count, Formula, pairs)                                                                  \
    template <class T, class U, bool setsMask = true, class Mask>                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& a, const LocalTensor<U>& b, Mask mask, uint8_t repeats, \
              const BinaryRepeatParams& p) {                                                                           \
        CATEMU_PAIRS(Name, pairs);                                                                                     \
        using Widest = catemu::Wider<T, U>;                                                                            \
        CATEMU_STRIDED(Name, Formula, Widest);                                                                         \
    }

#define CATEMU_WITH_SCALAR(Name, OpName, on2201, on3510)                                                               \
    template <class Stated = BinaryDefaultType, bool setsMask = true,                                                  \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class A, class B>                           \
    void Name(const LocalTensor<T>& dst, const A& a, const B& b, const int32_t& count) {                               \
        CATEMU_ACCEPTS(Name, on2201, on3510);                                                                          \
        static_assert(catemu::scalarFits<Stated, T, B>, #Name " needs a scalar of its tensors' type");                 \
        catemu::elementwise(#Name, {catemu::Op::OpName},                                                               \
                            {count, setsMask || catemu::targetHas<catemu::Feature::StatelessMasks> ? -1 : 1},          \
                            catemu::operand(dst), catemu::side<T, 0, config, B>(a), catemu::side<T, 1, config, A>(b)); \
    }                                                                                                                  \
    template <class Stated = BinaryDefaultType, bool setsMask = true,                                                  \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class A, class B, class Mask>               \
    void Name(const LocalTensor<T>& dst, const A& a, const B& b, Mask mask, uint8_t repeats,                           \
              const UnaryRepeatParams& p) {                                                                            \
        CATEMU_ACCEPTS(Name, on2201, (on3510) & ~(b8 | b64));                                                          \
        static_assert(catemu::scalarFits<Stated, T, B>, #Name " needs a scalar of its tensors' type");                 \
        catemu::elementwise(#Name, {catemu::Op::OpName}, catemu::repeated<T, setsMask>(mask, repeats),                 \
                            catemu::operand(dst, p.dstBlkStride, p.dstRepStride),                                      \
                            catemu::side<T, 0, config, B>(a, p.srcBlkStride, p.srcRepStride),                          \
                            catemu::side<T, 1, config, A>(b, p.srcBlkStride, p.srcRepStride));                         \
    }

#define CATEMU_PLAIN(Name) (catemu::Op::Name)
#define CATEMU_THEN(Name, Then) (catemu::Op::Name, catemu::Op::Then)
#define CATEMU_TUNED(KIND, Name, NAME, on2201, on3510)                                                                 \
    KIND(Name, (catemu::underAlgorithm(catemu::Op::Name, config.algo)), on2201, on3510,                                \
         const Name##Config& config = DEFAULT_##NAME##_CONFIG)

namespace AscendC {

CATEMU_UNARY(Abs, CATEMU_PLAIN(Abs), real, basic | i8 | i64)
CATEMU_UNARY(Relu, CATEMU_PLAIN(Relu), real | i32, real | i32 | i64)
CATEMU_UNARY(Not, CATEMU_PLAIN(Not), b16, b8 | b16 | b32 | b64)
CATEMU_TUNED(CATEMU_UNARY, Exp, EXP, real, real)
CATEMU_TUNED(CATEMU_UNARY, Ln, LN, real, real)
CATEMU_TUNED(CATEMU_UNARY, Sqrt, SQRT, real, real)
CATEMU_TUNED(CATEMU_UNARY, Rsqrt, RSQRT, real, real)
CATEMU_TUNED(CATEMU_UNARY, Reciprocal, RECIPROCAL, real, real)

CATEMU_BINARY(Add, CATEMU_PLAIN(Add), basic, all)
CATEMU_BINARY(Sub, CATEMU_PLAIN(Sub), basic, all)
CATEMU_BINARY(Mul, CATEMU_PLAIN(Mul), basic, all & ~b8)
CATEMU_BINARY(Max, CATEMU_PLAIN(Max), basic, all)
CATEMU_BINARY(Min, CATEMU_PLAIN(Min), basic, all)
CATEMU_BINARY(And, CATEMU_PLAIN(And), b16, b8 | b16 | b32 | b64)
CATEMU_BINARY(Or, CATEMU_PLAIN(Or), b16, b8 | b16 | b32 | b64)
CATEMU_TUNED(CATEMU_BINARY, Div, DIV, real, all & ~(b8 | bf16))
CATEMU_BINARY(AddRelu, CATEMU_THEN(Add, Relu), real | i16, real | i16 | b64)
CATEMU_BINARY(SubRelu, CATEMU_THEN(Sub, Relu), real | i16, real | i16 | b64)
CATEMU_BINARY(FusedMulAdd, (catemu::scalesAndAdds(catemu::Op::Copy)), real, real | bf16 | b64)
CATEMU_BINARY(MulAddRelu, (catemu::scalesAndAdds(catemu::Op::Relu)), real, real | b64)
CATEMU_BINARY(FusedMulAddRelu, (catemu::scalesAndAdds(catemu::Op::Relu)), real, real | b64)
CATEMU_COUNTED(Prelu, uint32_t, CATEMU_PLAIN(Prelu), none, real)
CATEMU_COUNTED(AbsSub, uint32_t, CATEMU_THEN(Sub, Abs), none, real)
CATEMU_COUNTED(FusedAbsSub, uint32_t, CATEMU_THEN(Sub, Abs), none, real)

#define CATEMU_NARROWS (is(f16 | i16, i8) || is(f32, f16) || (catemu::hasMoreTypes && is(i64, f32 | i32)))
#define CATEMU_ACCUMULATES (is(f16, real) || is(f32, f32) || (catemu::hasMoreTypes && is.same && is(b64, b64)))
CATEMU_MIXED(MulAddDst, const int32_t&, (catemu::addsProduct), CATEMU_ACCUMULATES)
CATEMU_MIXED(AddReluCast, uint32_t, CATEMU_THEN(Add, Relu), CATEMU_NARROWS)
CATEMU_MIXED(SubReluCast, uint32_t, CATEMU_THEN(Sub, Relu), CATEMU_NARROWS)
CATEMU_MIXED(MulCast, uint32_t, CATEMU_PLAIN(Mul), is(f16, b8) || (catemu::hasMoreTypes && is(i64, f32 | i32)))
CATEMU_MIXED(AddDeqRelu, const int32_t&, CATEMU_THEN(Add, Relu), is(i32, f16))
CATEMU_MIXED_COUNTED(ExpSub, uint32_t, CATEMU_THEN(Sub, Exp), catemu::hasMoreTypes&& is(real, f32))
CATEMU_MIXED_COUNTED(FusedExpSub, uint32_t, CATEMU_THEN(Sub, Exp), catemu::hasMoreTypes&& is(real, f32))

CATEMU_WITH_SCALAR(Adds, Add, basic, basic | bf16 | b8 | b64)
CATEMU_WITH_SCALAR(Muls, Mul, basic, basic | bf16 | b64)
CATEMU_WITH_SCALAR(Maxs, Max, basic, basic | bf16 | b8 | b64)
CATEMU_WITH_SCALAR(Mins, Min, basic, basic | bf16 | b8 | b64)
CATEMU_WITH_SCALAR(Subs, Sub, none, basic | bf16 | b64)
CATEMU_WITH_SCALAR(Divs, Div, none, real | b64)
CATEMU_WITH_SCALAR(LeakyRelu, Prelu, real, real)
CATEMU_WITH_SCALAR(ShiftLeft, ShiftLeft, b16 | b32, b8 | b16 | b32 | b64)
CATEMU_WITH_SCALAR(ShiftRight, ShiftRight, b16 | b32, b8 | b16 | b32 | b64)
CATEMU_WITH_SCALAR(Ands, And, none, b16 | b64)
CATEMU_WITH_SCALAR(Ors, Or, none, b16 | b64)

template <class T, bool setsMask = true, class Mask>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& bits, Mask mask, uint8_t repeats,
                const UnaryRepeatParams& p, bool rounds) {
    CATEMU_ACCEPTS(ShiftRight, b16 | b32, b16 | b32);
    if (rounds && catemu::targetHas<catemu::Feature::RoundedShifts>) {
        catemu::brokenRule("the 3510's ShiftRight does not round");
    }
    catemu::elementwise(
        "ShiftRight", {rounds && std::is_signed_v<T> ? catemu::Op::ShiftRightRounded : catemu::Op::ShiftRight},
        catemu::repeated<T, setsMask>(mask, repeats), catemu::operand(dst, p.dstBlkStride, p.dstRepStride),
        catemu::operand(src, p.srcBlkStride, p.srcRepStride), catemu::scalar(bits));
}

#define CATEMU_SHIFT_EACH(Name)                                                                                        \
    template <class T, class U>                                                                                        \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits,                        \
              const int32_t& count) {                                                                                  \
        CATEMU_ACCEPTS(Name, none, b8 | b16 | b32 | b64);                                                              \
        static_assert(std::is_same_v<U, std::make_signed_t<T>>, #Name " needs signed shifts as wide as its elements"); \
        catemu::elementwise(#Name, {catemu::Op::Name}, catemu::counted(count), catemu::operand(dst),                   \
                            catemu::operand(src), catemu::operand(bits));                                              \
    }

CATEMU_SHIFT_EACH(ShiftLeft)
CATEMU_SHIFT_EACH(ShiftRight)

template <class T, class U>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& factor, const int32_t& count) {
    CATEMU_PAIRS(Axpy, CATEMU_ACCUMULATES || (catemu::hasMoreTypes && is(bf16, bf16)));
    catemu::elementwise("Axpy", catemu::addsProduct, catemu::counted(count), catemu::operand(dst), catemu::operand(src),
                        catemu::scalar(factor));
}

template <class T, class U, bool setsMask = true, class Mask>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& factor, Mask mask, uint8_t repeats,
          const UnaryRepeatParams& p) {
    CATEMU_PAIRS(Axpy, is(f16, real) || is(f32, f32) || (catemu::hasMoreTypes && is(bf16, bf16)));
    catemu::elementwise("Axpy", catemu::addsProduct, catemu::repeated<T, setsMask>(mask, repeats),
                        catemu::operand(dst, p.dstBlkStride, p.dstRepStride),
                        catemu::operand(src, p.srcBlkStride, p.srcRepStride), catemu::scalar(factor));
}

template <class = BinaryDefaultType, class = BinaryDefaultType, const BinaryConfig& config = DEFAULT_BINARY_CONFIG,
          class A, class B>
void MulsCast(const LocalTensor<half>& dst, const A& a, const B& b, uint32_t count) {
    static_assert(catemu::hasMoreTypes && sizeof(A), "MulsCast needs the 3510");
    catemu::elementwise("MulsCast", {catemu::Op::Mul, catemu::Op::Copy, {}, catemu::Rounding::Away},
                        catemu::counted(count), catemu::operand(dst), catemu::side<float, 0, config, B>(a),
                        catemu::side<float, 1, config, A>(b));
}

template <class T>
void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    CATEMU_ACCEPTS(Neg, none, basic | i8 | i64);
    catemu::elementwise("Neg", {catemu::Op::Neg}, catemu::counted(count), catemu::operand(dst), catemu::operand(src),
                        {});
}

template <class T>
void Mull(const LocalTensor<T>& low, const LocalTensor<T>& high, const LocalTensor<T>& a, const LocalTensor<T>& b,
          uint32_t count) {
    CATEMU_ACCEPTS(Mull, none, b32);
    catemu::multiplyWide(count, catemu::operand(low), high.address, catemu::operand(a), catemu::operand(b));
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, const T& value, const int32_t& count) {
    CATEMU_MOVES(Duplicate, all & ~(b8 | b64), all);
    catemu::elementwise("Duplicate", {catemu::Op::Copy}, catemu::counted(count), catemu::operand(dst),
                        catemu::scalar(value), {});
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, const catemu::Element<T>& value, const int32_t& count) {
    Duplicate(dst, T(value), count);
}

template <class T, bool setsMask = true, class Mask>
void Duplicate(const LocalTensor<T>& dst, const T& value, Mask mask, uint8_t repeats, uint16_t blockStride,
               uint8_t repeatStride) {
    CATEMU_MOVES(Duplicate, all & ~(b8 | b64), all & ~(b8 | b64));
    catemu::elementwise(
        "Duplicate", {catemu::Op::Copy}, catemu::repeated<T, setsMask>(mask, repeats),
        catemu::operand(dst, catemu::Field<uint16_t>(blockStride), catemu::Field<uint8_t>(repeatStride)),
        catemu::scalar(value), {});
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {
    CATEMU_MOVES(Duplicate, none, all);
    catemu::elementwise("Duplicate", {catemu::Op::Copy}, catemu::counted(count), catemu::operand(dst),
                        {src.address, catemu::storedAs<T>, 0, 0, true}, {});
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, uint32_t count) {
    CATEMU_ACCEPTS(CreateVecIndex, basic, basic | i8 | i64);
    catemu::createIndices(catemu::counted(count), catemu::operand(dst), catemu::bitsOf(first));
}

template <class T, class Mask>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, Mask mask, uint8_t repeats, uint16_t blockStride,
                    uint8_t repeatStride) {
    CATEMU_ACCEPTS(CreateVecIndex, basic, basic);
    catemu::createIndices(
        catemu::repeated<T, true>(mask, repeats),
        catemu::operand(dst, catemu::Field<uint16_t>(blockStride), catemu::Field<uint8_t>(repeatStride)),
        catemu::bitsOf(first));
}

struct CopyRepeatParams {
    CopyRepeatParams() {}
    CopyRepeatParams(uint16_t toBlock, uint16_t fromBlock, uint16_t toRepeat, uint16_t fromRepeat)
        : dstStride(toBlock), srcStride(fromBlock), dstRepeatSize(toRepeat), srcRepeatSize(fromRepeat) {}

    catemu::Field<uint16_t> dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8;
};

template <class T, bool setsMask = true, class Mask>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, uint8_t repeats, const CopyRepeatParams& p) {
    CATEMU_MOVES(Copy, all & ~(b8 | b64), all);
    catemu::Extent extent = catemu::repeated<T, setsMask>(mask, repeats);
    extent.countsEachRepeat = true;
    catemu::elementwise("Copy", {catemu::Op::Copy}, extent, catemu::operand(dst, p.dstStride, p.dstRepeatSize),
                        catemu::operand(src, p.srcStride, p.srcRepeatSize), {});
}

template <class T, bool = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    CATEMU_MOVES(Copy, none, all);
    catemu::elementwise("Copy", {catemu::Op::Copy}, catemu::counted(count), catemu::operand(dst), catemu::operand(src),
                        {});
}

} // namespace AscendC

#undef CATEMU_BRACED
#undef CATEMU_UNARY
#undef CATEMU_COUNTED
#undef CATEMU_STRIDED
#undef CATEMU_BINARY
#undef CATEMU_MIXED_COUNTED
#undef CATEMU_MIXED
#undef CATEMU_WITH_SCALAR
#undef CATEMU_PLAIN
#undef CATEMU_THEN
#undef CATEMU_TUNED
#undef CATEMU_NARROWS
#undef CATEMU_ACCUMULATES
#undef CATEMU_SHIFT_EACH
