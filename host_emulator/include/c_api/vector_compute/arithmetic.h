// The C API's element-wise instructions and comparisons on UB.
#pragma once

#include "c_api/vector_compute/operands.h"

#if !CATEMU_HAS_REGISTERS
CATEMU_BEGIN_DEVICE_API

// In these, T is the destination's type and U the sources', and the last arguments are those of a catemu::Formula.
#define CATEMU_SAME(set) (is.same && is(set, set))

#define CATEMU_UNARY(name, set, op)                                                                                    \
    template <class T>                                                                                                 \
    void asc_##name(__ubuf__ T* dst, __ubuf__ T* src, CATEMU_ONE_SOURCE) {                                             \
        CATEMU_TAKES(name, set);                                                                                       \
        catemu::elementwise("asc_" #name, {catemu::Op::op}, {0, repeat}, CATEMU_OPERAND(dst), CATEMU_OPERAND(src),     \
                            {});                                                                                       \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(__ubuf__ T* dst, __ubuf__ T* src, uint32_t count) {                                                \
        const catemu::Counting counting(count);                                                                        \
        asc_##name(dst, src, 1, 1, 1, 8, 8);                                                                           \
    }                                                                                                                  \
    CATEMU_SYNC_OF(name, 3)

#define CATEMU_COUNTED(name)                                                                                           \
    template <class T, class U>                                                                                        \
    void asc_##name(__ubuf__ T* dst, __ubuf__ U* src0, __ubuf__ U* src1, uint32_t count) {                             \
        const catemu::Counting counting(count);                                                                        \
        constexpr uint8_t from = catemu::blocksBeside<U, T>;                                                           \
        asc_##name(dst, src0, src1, 1, 1, 1, 1, catemu::blocksBeside<T, U>, from, from);                               \
    }                                                                                                                  \
    CATEMU_SYNC_OF(name, 4)

#define CATEMU_BINARY(name, pairs, ...)                                                                                \
    template <class T, class U>                                                                                        \
    void asc_##name(__ubuf__ T* dst, __ubuf__ U* src0, __ubuf__ U* src1, CATEMU_TWO_SOURCES) {                         \
        CATEMU_PAIRS(asc_##name, pairs);                                                                               \
        using catemu::Op;                                                                                              \
        catemu::elementwise("asc_" #name, {__VA_ARGS__}, {0, repeat}, CATEMU_OPERAND(dst), CATEMU_OPERAND(src0),       \
                            CATEMU_OPERAND(src1));                                                                     \
    }                                                                                                                  \
    CATEMU_COUNTED(name)

#define CATEMU_WITH_SCALAR(name, pairs, ...)                                                                           \
    template <class T, class U>                                                                                        \
    void asc_##name(__ubuf__ T* dst, __ubuf__ U* src, catemu::Same<U> value, CATEMU_ONE_SOURCE) {                      \
        CATEMU_PAIRS(asc_##name, pairs);                                                                               \
        using catemu::Op;                                                                                              \
        catemu::elementwise("asc_" #name, {__VA_ARGS__}, {0, repeat}, CATEMU_OPERAND(dst), CATEMU_OPERAND(src),        \
                            catemu::scalar(value));                                                                    \
    }                                                                                                                  \
    template <class T, class U>                                                                                        \
    void asc_##name(__ubuf__ T* dst, __ubuf__ U* src, catemu::Same<U> value, uint32_t count) {                         \
        const catemu::Counting counting(count);                                                                        \
        asc_##name(dst, src, value, 1, 1, 1, 8, catemu::blocksBeside<U, T>);                                           \
    }                                                                                                                  \
    CATEMU_SYNC_OF(name, 4)

CATEMU_UNARY(abs, real, Abs)
CATEMU_UNARY(exp, real, Exp)
CATEMU_UNARY(log, real, Ln)
CATEMU_UNARY(rcp, real, Reciprocal)
CATEMU_UNARY(sqrt, real, Sqrt)
CATEMU_UNARY(rsqrt, real, Rsqrt)
CATEMU_UNARY(relu, real | i32, Relu)
CATEMU_UNARY(not, b16, Not)
CATEMU_UNARY(copy, b16 | b32, Copy)

CATEMU_BINARY(add, CATEMU_SAME(basic), Op::Add)
CATEMU_BINARY(sub, CATEMU_SAME(basic), Op::Sub)
CATEMU_BINARY(mul, CATEMU_SAME(basic), Op::Mul)
CATEMU_BINARY(max, CATEMU_SAME(basic), Op::Max)
CATEMU_BINARY(min, CATEMU_SAME(basic), Op::Min)
CATEMU_BINARY(div, CATEMU_SAME(real), Op::Div)
CATEMU_BINARY(and, CATEMU_SAME(b16), Op::And)
CATEMU_BINARY(or, CATEMU_SAME(b16), Op::Or)
CATEMU_BINARY(add_relu, CATEMU_SAME(real | i16) || is(f16 | i16, i8) || is(f32, f16), Op::Add, Op::Relu)
CATEMU_BINARY(sub_relu, CATEMU_SAME(real | i16) || is(f16 | i16, i8) || is(f32, f16), Op::Sub, Op::Relu)
CATEMU_BINARY(fma, CATEMU_SAME(real) || is(f16, f32), catemu::addsProduct)
CATEMU_BINARY(mul_add, CATEMU_SAME(real), catemu::scalesAndAdds(Op::Copy))
CATEMU_BINARY(mul_add_relu, CATEMU_SAME(real), catemu::scalesAndAdds(Op::Relu))
CATEMU_BINARY(mul_cast_half2int8, is(f16, i8), Op::Mul)
CATEMU_BINARY(mul_cast_half2uint8, is(f16, u8), Op::Mul)

CATEMU_WITH_SCALAR(add_scalar, CATEMU_SAME(basic), Op::Add)
CATEMU_WITH_SCALAR(sub_scalar, CATEMU_SAME(basic), Op::Sub)
CATEMU_WITH_SCALAR(mul_scalar, CATEMU_SAME(basic), Op::Mul)
CATEMU_WITH_SCALAR(max_scalar, CATEMU_SAME(basic), Op::Max)
CATEMU_WITH_SCALAR(min_scalar, CATEMU_SAME(basic), Op::Min)
CATEMU_WITH_SCALAR(leakyrelu, CATEMU_SAME(real), Op::Prelu)
CATEMU_WITH_SCALAR(axpy, CATEMU_SAME(real) || is(f16, f32), catemu::addsProduct)
CATEMU_WITH_SCALAR(shiftleft, CATEMU_SAME(b16 | b32), Op::ShiftLeft)
CATEMU_WITH_SCALAR(shiftright, CATEMU_SAME(b16 | b32), Op::ShiftRight)
CATEMU_WITH_SCALAR(shiftright_round, CATEMU_SAME(i16 | i32), Op::ShiftRightRounded)

template <class T>
void asc_duplicate(__ubuf__ T* dst, catemu::Same<T> src, uint8_t repeat, uint16_t dst_block_stride,
                   uint16_t dst_repeat_stride) {
    CATEMU_TAKES(duplicate, all & ~(b8 | b64));
    catemu::elementwise("asc_duplicate", {catemu::Op::Copy}, {0, repeat}, CATEMU_OPERAND(dst), catemu::scalar(src), {});
}
template <class T>
void asc_duplicate(__ubuf__ T* dst, catemu::Same<T> src, uint32_t count) {
    const catemu::Counting counting(count);
    asc_duplicate(dst, src, 1, 1, 8);
}
CATEMU_SYNC_OF(duplicate, 3)

namespace catemu {

template <class T>
void compareInto(__ubuf__ uint8_t* bits, Comparison comparison, int repeats, const Operand& a, const Operand& b) {
    underComparisonMask<T, false>(0, repeats,
                                  [&](const Extent& extent) { compare(comparison, extent, inUb(bits), a, b); });
}

} // namespace catemu

// Without a destination, the bits go to the comparison register.
#define CATEMU_COMPARE(name, MODE, set)                                                                                \
    template <class T>                                                                                                 \
    void asc_##name(__ubuf__ uint8_t* dst, __ubuf__ T* src0, __ubuf__ T* src1, CATEMU_TWO_SOURCES) {                   \
        CATEMU_TAKES(name, set);                                                                                       \
        catemu::compareInto<T>(dst, catemu::Comparison::MODE, repeat, CATEMU_OPERAND(src0), CATEMU_OPERAND(src1));     \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(__ubuf__ T* src0, __ubuf__ T* src1, CATEMU_TWO_SOURCES) {                                          \
        CATEMU_TAKES(name, real);                                                                                      \
        catemu::compare(catemu::Comparison::MODE, {0, repeat, 1}, {}, CATEMU_OPERAND(src0), CATEMU_OPERAND(src1));     \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name##_scalar(__ubuf__ uint8_t* dst, __ubuf__ T* src, catemu::Same<T> value, CATEMU_ONE_SOURCE) {       \
        CATEMU_TAKES(name##_scalar, set);                                                                              \
        catemu::compareInto<T>(dst, catemu::Comparison::MODE, repeat, CATEMU_OPERAND(src), catemu::scalar(value));     \
    }                                                                                                                  \
    CATEMU_SYNC(name)                                                                                                  \
    CATEMU_SYNC(name##_scalar)
CATEMU_COMPARE(eq, EQ, real | i32)
CATEMU_COMPARE(ne, NE, real)
CATEMU_COMPARE(lt, LT, real)
CATEMU_COMPARE(le, LE, real)
CATEMU_COMPARE(gt, GT, real)
CATEMU_COMPARE(ge, GE, real)

inline void asc_get_cmp_mask(__ubuf__ void* dst) { catemu::moveComparisonRegister(catemu::inUb(dst), true); }
inline void asc_set_cmp_mask(__ubuf__ void* sel_mask) { catemu::moveComparisonRegister(catemu::inUb(sel_mask), false); }

template <class T>
void asc_select(__ubuf__ T* dst, __ubuf__ T* src0, __ubuf__ T* src1, CATEMU_TWO_SOURCES) {
    CATEMU_TAKES(select, real);
    catemu::select({0, repeat}, CATEMU_OPERAND(dst), {}, true, CATEMU_OPERAND(src0), CATEMU_OPERAND(src1));
}
CATEMU_COUNTED(select)

#undef CATEMU_COMPARE
#undef CATEMU_WITH_SCALAR
#undef CATEMU_BINARY
#undef CATEMU_COUNTED
#undef CATEMU_UNARY
#undef CATEMU_SAME

CATEMU_END_DEVICE_API
#endif
