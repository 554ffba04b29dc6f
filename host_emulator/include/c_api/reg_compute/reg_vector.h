// The C API's arithmetic on registers and masks.
#pragma once

#include "c_api/reg_compute/registers.h"

#if CATEMU_HAS_REGISTERS
CATEMU_BEGIN_DEVICE_API

#define CATEMU_IN const catemu::VectorOf<T>&
#define CATEMU_OUT catemu::VectorOf<T>&

// The last arguments of these are those of a catemu::Formula.
#define CATEMU_COMPUTE(name, set, a, b, scalar, ...)                                                                   \
    CATEMU_TAKES(name, set);                                                                                           \
    using catemu::Op, catemu::Rounding;                                                                                \
    catemu::computeRegister({__VA_ARGS__}, catemu::typeOf<T>, dst, a, b, scalar, mask, false)
#define CATEMU_UNARY(name, set, ...)                                                                                   \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_OUT dst, CATEMU_IN src, const vector_bool& mask) {                                          \
        CATEMU_COMPUTE(name, set, &src, &src, 0, __VA_ARGS__);                                                         \
    }
#define CATEMU_BINARY(name, set, ...)                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_OUT dst, CATEMU_IN src0, CATEMU_IN src1, const vector_bool& mask) {                         \
        CATEMU_COMPUTE(name, set, &src0, &src1, 0, __VA_ARGS__);                                                       \
    }
#define CATEMU_WITH_SCALAR(name, set, ...)                                                                             \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_OUT dst, CATEMU_IN src, catemu::Same<T> value, const vector_bool& mask) {                   \
        CATEMU_COMPUTE(name, set, &src, nullptr, catemu::bitsOf(value), __VA_ARGS__);                                  \
    }

CATEMU_UNARY(abs, basic | i8, Op::Abs)
CATEMU_UNARY(neg, basic | i8, Op::Neg)
CATEMU_UNARY(relu, real | i32, Op::Relu)
CATEMU_UNARY(exp, real, Op::Exp)
CATEMU_UNARY(ln, real, Op::Ln)
CATEMU_UNARY(sqrt, real, Op::Sqrt)
CATEMU_UNARY(rint, real | bf16, Op::Copy, Op::Copy, {}, Rounding::Nearest)
CATEMU_UNARY(floor, real | bf16, Op::Copy, Op::Copy, {}, Rounding::Floor)
CATEMU_UNARY(ceil, real | bf16, Op::Copy, Op::Copy, {}, Rounding::Ceil)
CATEMU_UNARY(round, real | bf16, Op::Copy, Op::Copy, {}, Rounding::Away)
CATEMU_UNARY(trunc, real | bf16, Op::Copy, Op::Copy, {}, Rounding::Truncate)

CATEMU_BINARY(add, all & ~b64, Op::Add)
CATEMU_BINARY(sub, all & ~b64, Op::Sub)
CATEMU_BINARY(mul, all & ~(b8 | b64), Op::Mul)
CATEMU_BINARY(div, real | b16 | b32, Op::Div)
CATEMU_BINARY(max, all & ~b64, Op::Max)
CATEMU_BINARY(min, all & ~b64, Op::Min)
CATEMU_BINARY(prelu, real, Op::Prelu)
CATEMU_BINARY(abs_sub, real, Op::Sub, Op::Abs)
CATEMU_BINARY(exp_sub, f32, Op::Sub, Op::Exp)
CATEMU_BINARY(madd, real, catemu::scalesAndAdds(Op::Copy))

CATEMU_WITH_SCALAR(add_scalar, all & ~b64, Op::Add)
CATEMU_WITH_SCALAR(mul_scalar, real | b16 | b32, Op::Mul)
CATEMU_WITH_SCALAR(max_scalar, all & ~b64, Op::Max)
CATEMU_WITH_SCALAR(min_scalar, all & ~(bf16 | b64), Op::Min)
CATEMU_WITH_SCALAR(leakyrelu, real, Op::Prelu)
CATEMU_WITH_SCALAR(axpy, real, catemu::addsProduct)

#define CATEMU_SHIFT(name, op)                                                                                         \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_OUT dst, CATEMU_IN src0, const catemu::VectorOf<std::make_signed_t<T>>& src1,               \
                    const vector_bool& mask) {                                                                         \
        CATEMU_COMPUTE(name, b8 | b16 | b32, &src0, &src1, 0, Op::op);                                                 \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name##_scalar(CATEMU_OUT dst, CATEMU_IN src, int16_t value, const vector_bool& mask) {                  \
        CATEMU_COMPUTE(name##_scalar, b8 | b16 | b32, &src, nullptr, catemu::bitsOf(T(value)), Op::op);                \
    }
CATEMU_SHIFT(shiftleft, ShiftLeft)
CATEMU_SHIFT(shiftright, ShiftRight)

namespace catemu {

// Bitwise instructions and moves take elements of any type as unsigned integers.
template <class T>
void computeBits(Op op, Register& to, const Register* a, const Register* b, uint64_t scalar, const Predicate& mask,
                 bool merges = false) {
    computeRegister({op},
                    sizeof(T) == 1   ? Type::U8
                    : sizeof(T) == 2 ? Type::U16
                                     : Type::U32,
                    to, a, b, scalar, mask, merges);
}

} // namespace catemu

#define CATEMU_BITWISE(name, set, op)                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_OUT dst, CATEMU_IN src0, CATEMU_IN src1, const vector_bool& mask) {                         \
        CATEMU_CARRIES(name, set);                                                                                     \
        catemu::computeBits<T>(catemu::Op::op, dst, &src0, &src1, 0, mask);                                            \
    }                                                                                                                  \
    inline void asc_##name(vector_bool& dst, vector_bool src0, vector_bool src1, vector_bool mask) {                   \
        AscendC::Reg::op(dst, src0, src1, mask);                                                                       \
    }
CATEMU_BITWISE(and, all & ~b64, And)
CATEMU_BITWISE(or, all & ~(bf16 | b64), Or)
CATEMU_BITWISE(xor, b8 | b16 | b32, Xor)

template <class T>
void asc_not(CATEMU_OUT dst, CATEMU_IN src, const vector_bool& mask) {
    CATEMU_TAKES(not, all & ~(bf16 | b64));
    catemu::computeBits<T>(catemu::Op::Not, dst, &src, &src, 0, mask);
}
inline void asc_not(vector_bool& dst, vector_bool src, vector_bool mask) { AscendC::Reg::Not(dst, src, mask); }

template <class T>
void asc_copy(CATEMU_OUT dst, CATEMU_IN src, const vector_bool& mask) {
    CATEMU_TAKES(copy, all & ~b64);
    catemu::computeBits<T>(catemu::Op::Copy, dst, &src, &src, 0, mask, true);
}
inline void asc_copy(vector_bool& dst, vector_bool src) { dst = src; }
inline void asc_copy(vector_bool& dst, vector_bool src, vector_bool mask) { AscendC::Reg::Move(dst, src, mask); }
template <class T>
void asc_copy(vector_bool& dst, CATEMU_IN src, int16_t part) {
    CATEMU_TAKES(copy, u16 | u32);
    if (part < 0 || part >= int{8 * sizeof(T)}) {
        catemu::brokenRule("asc_copy takes one of 16 parts for 16-bit elements, or of 32 for 32-bit ones");
    }
    catemu::predicateFromBytes(dst, src, part * 32 / sizeof(T));
    catemu::movePredicateBits(dst, dst, {0, 1, sizeof(T), 0, 256});
}

template <class T>
void asc_duplicate_scalar(CATEMU_OUT dst, catemu::Same<T> value,
                          const vector_bool& mask = AscendC::Reg::patternMask(sizeof(T), PAT_ALL)) {
    CATEMU_CARRIES(duplicate_scalar, all & ~b64);
    catemu::computeBits<T>(catemu::Op::Copy, dst, nullptr, nullptr, catemu::bitsOf(value), mask);
}
template <class T>
void asc_duplicate(CATEMU_OUT dst, catemu::VectorOf<T> src, vector_bool mask) {
    CATEMU_CARRIES(duplicate, all & ~b64);
    AscendC::Reg::Duplicate(dst, src, mask);
}

#define CATEMU_ARANGE(name, descends)                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_OUT dst, catemu::Same<T> value) {                                                           \
        CATEMU_TAKES(name, basic | i8);                                                                                \
        catemu::countUpRegister(catemu::typeOf<T>, dst, catemu::bitsOf(value), descends);                              \
    }
CATEMU_ARANGE(arange, false)
CATEMU_ARANGE(arange_descend, true)

#define CATEMU_CARRY(name, subtracts)                                                                                  \
    inline void asc_##name(vector_bool& carry, vector_uint32_t& dst, vector_uint32_t src0, vector_uint32_t src1,       \
                           vector_bool mask) {                                                                         \
        catemu::addWithCarry(subtracts, carry, dst, src0, src1, nullptr, mask);                                        \
    }                                                                                                                  \
    inline void asc_##name##c(vector_bool& carry, vector_uint32_t& dst, vector_uint32_t src0, vector_uint32_t src1,    \
                              vector_bool carry_src, vector_bool mask) {                                               \
        catemu::addWithCarry(subtracts, carry, dst, src0, src1, &carry_src, mask);                                     \
    }
CATEMU_CARRY(add, false)
CATEMU_CARRY(sub, true)

template <class T>
void asc_mull(CATEMU_OUT dst0, CATEMU_OUT dst1, CATEMU_IN src0, CATEMU_IN src1, vector_bool mask) {
    AscendC::Reg::Mull<T, T>(dst0, dst1, src0, src1, mask);
}

// A name with _v2 takes the odd halves, and one without it the even ones.
#define CATEMU_MIXED(suffix, layout)                                                                                   \
    template <class T = half>                                                                                          \
    void asc_exp_sub##suffix(vector_float& dst, vector_half src0, vector_half src1, vector_bool mask) {                \
        AscendC::Reg::ExpSub<float, T, AscendC::Reg::RegLayout::layout>(dst, src0, src1, mask);                        \
    }                                                                                                                  \
    template <class T = half>                                                                                          \
    void asc_muls##suffix(vector_half& dst, vector_float src, float value, vector_bool mask) {                         \
        AscendC::Reg::MulsCast<T, float, float, AscendC::Reg::RegLayout::layout>(dst, src, value, mask);               \
    }
CATEMU_MIXED(, ZERO)
CATEMU_MIXED(_v2, ONE)

#define CATEMU_COMPARE(name, MODE)                                                                                     \
    template <class T>                                                                                                 \
    void asc_##name(vector_bool& dst, CATEMU_IN src0, CATEMU_IN src1, vector_bool mask) {                              \
        CATEMU_TAKES(name, all & ~b64);                                                                                \
        catemu::compareRegisters(catemu::Comparison::MODE, catemu::typeOf<T>, dst, src0, &src1, 0, mask);              \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void asc_##name##_scalar(vector_bool& dst, CATEMU_IN src, catemu::Same<T> value, vector_bool mask) {               \
        CATEMU_TAKES(name##_scalar, all & ~b64);                                                                       \
        catemu::compareRegisters(catemu::Comparison::MODE, catemu::typeOf<T>, dst, src, nullptr,                       \
                                 catemu::bitsOf(value), mask);                                                         \
    }
CATEMU_COMPARE(eq, EQ)
CATEMU_COMPARE(ne, NE)
CATEMU_COMPARE(lt, LT)
CATEMU_COMPARE(le, LE)
CATEMU_COMPARE(gt, GT)
CATEMU_COMPARE(ge, GE)

template <class T>
void asc_select(CATEMU_OUT dst, CATEMU_IN src0, CATEMU_IN src1, const vector_bool& mask) {
    CATEMU_CARRIES(select, all & ~b64);
    catemu::selectRegister(sizeof(T), dst, src0, src1, mask);
}
inline void asc_select(vector_bool& dst, vector_bool src0, vector_bool src1, vector_bool mask) {
    AscendC::Reg::Select(dst, src0, src1, mask);
}

#define CATEMU_REDUCE(name, type, groupBytes, integers)                                                                \
    template <class T, class U>                                                                                        \
    void asc_##name(CATEMU_OUT dst, catemu::VectorOf<U> src, const vector_bool& mask) {                                \
        CATEMU_PAIRS(asc_##name, (is.same && is(real, real)) ||                                                        \
                                     (integers && catemu::reducesIntegers<AscendC::ReduceType::type, T, U>));          \
        catemu::reduceRegister(catemu::opOf(AscendC::ReduceType::type), catemu::typeOf<T>, catemu::typeOf<U>,          \
                               groupBytes, dst, src, mask);                                                            \
    }
#define CATEMU_REDUCTIONS(name, type)                                                                                  \
    CATEMU_REDUCE(reduce_##name, type, 256, true) CATEMU_REDUCE(reduce_##name##_datablock, type, 32, true)
CATEMU_REDUCTIONS(sum, SUM)
CATEMU_REDUCTIONS(max, MAX)
CATEMU_REDUCTIONS(min, MIN)
CATEMU_REDUCE(pair_reduce_sum, SUM, 2 * sizeof(T), false)

#define CATEMU_HISTOGRAM(name, first, accumulates)                                                                     \
    inline void asc_##name(vector_uint16_t& dst, const vector_uint8_t& src, const vector_bool& mask) {                 \
        catemu::countValues(dst, src, mask, first, accumulates);                                                       \
    }
CATEMU_HISTOGRAM(frequency_histogram_bin0, 0, false)
CATEMU_HISTOGRAM(frequency_histogram_bin1, 128, false)
CATEMU_HISTOGRAM(cumulative_histogram_bin0, 0, true)
CATEMU_HISTOGRAM(cumulative_histogram_bin1, 128, true)

template <class T>
void asc_squeeze(CATEMU_OUT dst, catemu::VectorOf<T> src, const vector_bool& mask) {
    CATEMU_CARRIES(squeeze, all & ~b64);
    catemu::squeezeRegister(sizeof(T), dst, src, mask);
}
template <class T>
void asc_squeeze_with_status(CATEMU_OUT dst, catemu::VectorOf<T> src, const vector_bool& mask) {
    CATEMU_CARRIES(squeeze_with_status, all & ~b64);
    catemu::vectorModes().lastSqueezed = catemu::squeezeRegister(sizeof(T), dst, src, mask);
}
inline void asc_clear_ar_spr() { catemu::vectorModes().squeezedBytes = 0; }
template <class T>
void asc_unsqueeze(CATEMU_OUT dst, vector_bool mask) {
    AscendC::Reg::Unsqueeze(dst, mask);
}

#define CATEMU_WEAVE(name, apart)                                                                                      \
    template <class T>                                                                                                 \
    void asc_##name(CATEMU_OUT dst0, CATEMU_OUT dst1, CATEMU_IN src0, CATEMU_IN src1) {                                \
        CATEMU_CARRIES(name, all & ~b64);                                                                              \
        catemu::weaveRegisters(apart, sizeof(T), dst0, dst1, src0, src1);                                              \
    }
CATEMU_WEAVE(intlv, false)
CATEMU_WEAVE(deintlv, true)

#define CATEMU_PACK(name, Call, part)                                                                                  \
    template <class T, class U>                                                                                        \
    void asc_##name(CATEMU_OUT dst, catemu::VectorOf<U> src) {                                                         \
        AscendC::Reg::Call<T, U, AscendC::Reg::HighLowPart::part>(dst, src);                                           \
    }                                                                                                                  \
    inline void asc_##name(vector_bool& dst, vector_bool src) {                                                        \
        AscendC::Reg::Call<AscendC::Reg::HighLowPart::part>(dst, src);                                                 \
    }
CATEMU_PACK(pack_to_low, Pack, LOWEST)
CATEMU_PACK(pack_to_high, Pack, HIGHEST)
CATEMU_PACK(unpack_lower, UnPack, LOWEST)
CATEMU_PACK(unpack_upper, UnPack, HIGHEST)

#undef CATEMU_PACK
#undef CATEMU_WEAVE
#undef CATEMU_HISTOGRAM
#undef CATEMU_REDUCTIONS
#undef CATEMU_REDUCE
#undef CATEMU_COMPARE
#undef CATEMU_MIXED
#undef CATEMU_CARRY
#undef CATEMU_ARANGE
#undef CATEMU_BITWISE
#undef CATEMU_SHIFT
#undef CATEMU_WITH_SCALAR
#undef CATEMU_BINARY
#undef CATEMU_UNARY
#undef CATEMU_COMPUTE
#undef CATEMU_OUT
#undef CATEMU_IN

CATEMU_END_DEVICE_API
#endif
