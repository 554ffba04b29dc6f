// AscendC::Reg's element-wise arithmetic and comparisons.
#pragma once

#include <string_view>

#include "ascendc/reg.h"
#include "ascendc/vector.h"
#include "ascendc/vector_select.h"

#if CATEMU_HAS_REGISTERS

namespace catemu {

// An instruction's mode is a MaskMergeMode, or the address of a struct that also names an algorithm.
constexpr AscendC::Reg::MaskMergeMode mergeMode(AscendC::Reg::MaskMergeMode mode) { return mode; }
template <class Mode>
constexpr AscendC::Reg::MaskMergeMode mergeMode(const Mode* mode) {
    return mode->mrgMode;
}

// The few instructions that can leave inactive elements as they are.
constexpr bool canMerge(std::string_view name) {
    return name == "Add" || name == "Max" || name == "Min" || name == "Duplicate" || name == "Move";
}

constexpr Formula underMode(Formula formula, AscendC::Reg::MaskMergeMode) { return formula; }
template <class Mode>
constexpr Formula underMode(Formula formula, const Mode* mode) {
    return underAlgorithm(formula.op, mode->algo);
}

} // namespace catemu

namespace AscendC::Reg {

#define CATEMU_MODE(Name, ...)                                                                                         \
    struct Name##SpecificMode {                                                                                        \
        MaskMergeMode mrgMode = MaskMergeMode::ZEROING;                                                                \
        __VA_ARGS__ Name##Algo algo = Name##Algo::INTRINSIC;                                                           \
    };
CATEMU_MODE(Exp)
CATEMU_MODE(Ln)
CATEMU_MODE(Log)
CATEMU_MODE(Log2)
CATEMU_MODE(Log10)
CATEMU_MODE(Div, bool precisionMode = false;)
CATEMU_MODE(Sqrt, bool precisionMode = false;)
#undef CATEMU_MODE

// `Stated` is the type that a call may spell out, and T that of its registers.
#define CATEMU_REG_ACCEPTS(Name, types)                                                                                \
    CATEMU_ACCEPTS(Name, none, types);                                                                                 \
    static_assert(std::is_same_v<Stated, DefaultType> || std::is_same_v<Stated, T>,                                    \
                  #Name " is given another type than that of its registers")

#define CATEMU_REG_COMPUTE(Name, Made, a, b, scalar)                                                                   \
    constexpr catemu::Formula formula = catemu::underMode(Made, mode);                                                 \
    constexpr bool merges = catemu::mergeMode(mode) == MaskMergeMode::MERGING;                                         \
    static_assert(merges ? catemu::canMerge(#Name) : catemu::mergeMode(mode) == MaskMergeMode::ZEROING,                \
                  #Name " does not support this MaskMergeMode");                                                       \
    catemu::computeRegister(formula, catemu::storedAs<T>, dst, a, b, scalar, mask, merges)

#define CATEMU_OP(Name)                                                                                                \
    catemu::Formula { catemu::Op::Name }

#define CATEMU_REG_UNARY(Name, Made, types)                                                                            \
    template <class Stated = DefaultType, auto mode = MaskMergeMode::ZEROING, class T>                                 \
    void Name(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask) {                                                   \
        CATEMU_REG_ACCEPTS(Name, types);                                                                               \
        CATEMU_REG_COMPUTE(Name, Made, &src, &src, 0);                                                                 \
    }                                                                                                                  \
    template <class Stated = DefaultType, auto mode = MaskMergeMode::ZEROING, class T>                                 \
    void Name(RegTensor<T, RegTraitNumTwo>& dst, RegTensor<T, RegTraitNumTwo>& src, MaskReg& mask) {                   \
        catemu::eachHalf(                                                                                              \
            mask, [&](int half, MaskReg& part) { Name<Stated, mode>(dst.halves[half], src.halves[half], part); });     \
    }

#define CATEMU_REG_BINARY(Name, Made, types)                                                                           \
    template <class Stated = DefaultType, auto mode = MaskMergeMode::ZEROING, class T>                                 \
    void Name(RegTensor<T>& dst, RegTensor<T>& a, RegTensor<T>& b, MaskReg& mask) {                                    \
        CATEMU_REG_ACCEPTS(Name, types);                                                                               \
        CATEMU_REG_COMPUTE(Name, Made, &a, &b, 0);                                                                     \
    }                                                                                                                  \
    template <class Stated = DefaultType, auto mode = MaskMergeMode::ZEROING, class T>                                 \
    void Name(RegTensor<T, RegTraitNumTwo>& dst, RegTensor<T, RegTraitNumTwo>& a, RegTensor<T, RegTraitNumTwo>& b,     \
              MaskReg& mask) {                                                                                         \
        catemu::eachHalf(mask, [&](int half, MaskReg& part) {                                                          \
            Name<Stated, mode>(dst.halves[half], a.halves[half], b.halves[half], part);                                \
        });                                                                                                            \
    }

#define CATEMU_REG_SCALAR(Name, Made, types)                                                                           \
    template <class Stated = DefaultType, class Scalar, MaskMergeMode mode = MaskMergeMode::ZEROING, class T>          \
    void Name(RegTensor<T>& dst, RegTensor<T>& src, Scalar scalar, MaskReg& mask) {                                    \
        CATEMU_REG_ACCEPTS(Name, types);                                                                               \
        CATEMU_REG_COMPUTE(Name, Made, &src, nullptr, catemu::bitsOf(static_cast<T>(scalar)));                         \
    }                                                                                                                  \
    template <class Stated = DefaultType, class Scalar, MaskMergeMode mode = MaskMergeMode::ZEROING, class T>          \
    void Name(RegTensor<T, RegTraitNumTwo>& dst, RegTensor<T, RegTraitNumTwo>& src, Scalar scalar, MaskReg& mask) {    \
        catemu::eachHalf(mask, [&](int half, MaskReg& part) {                                                          \
            Name<Stated, Scalar, mode>(dst.halves[half], src.halves[half], scalar, part);                              \
        });                                                                                                            \
    }

CATEMU_REG_UNARY(Abs, CATEMU_OP(Abs), basic | i8 | i64)
CATEMU_REG_UNARY(Neg, CATEMU_OP(Neg), basic | i8 | i64)
CATEMU_REG_UNARY(Relu, CATEMU_OP(Relu), real | i32 | i64)
CATEMU_REG_UNARY(Exp, CATEMU_OP(Exp), real)
CATEMU_REG_UNARY(Ln, CATEMU_OP(Ln), real)
CATEMU_REG_UNARY(Log, CATEMU_OP(Ln), real)
CATEMU_REG_UNARY(Log2, CATEMU_OP(Log2), real)
CATEMU_REG_UNARY(Log10, CATEMU_OP(Log10), real)
CATEMU_REG_UNARY(Sqrt, CATEMU_OP(Sqrt), real)
CATEMU_REG_UNARY(Not, CATEMU_OP(Not), b8 | b16 | b32 | b64)

CATEMU_REG_BINARY(Add, CATEMU_OP(Add), all)
CATEMU_REG_BINARY(Sub, CATEMU_OP(Sub), all)
CATEMU_REG_BINARY(Mul, CATEMU_OP(Mul), all & ~b8)
CATEMU_REG_BINARY(Div, CATEMU_OP(Div), all & ~(b8 | bf16))
CATEMU_REG_BINARY(Max, CATEMU_OP(Max), all)
CATEMU_REG_BINARY(Min, CATEMU_OP(Min), all)
CATEMU_REG_BINARY(Prelu, CATEMU_OP(Prelu), real)
CATEMU_REG_BINARY(And, CATEMU_OP(And), b8 | b16 | b32 | b64)
CATEMU_REG_BINARY(Or, CATEMU_OP(Or), b8 | b16 | b32 | b64)
CATEMU_REG_BINARY(Xor, CATEMU_OP(Xor), b8 | b16 | b32 | b64)
CATEMU_REG_BINARY(AbsSub, (catemu::Formula{catemu::Op::Sub, catemu::Op::Abs}), real | i64)
CATEMU_REG_BINARY(MulAddDst, catemu::addsProduct, all & ~b8)
CATEMU_REG_BINARY(MulDstAdd, catemu::scalesAndAdds(catemu::Op::Copy), real | bf16)

CATEMU_REG_SCALAR(Adds, CATEMU_OP(Add), all)
CATEMU_REG_SCALAR(Muls, CATEMU_OP(Mul), all & ~(b8 | bf16))
CATEMU_REG_SCALAR(Maxs, CATEMU_OP(Max), all)
CATEMU_REG_SCALAR(Mins, CATEMU_OP(Min), all)
CATEMU_REG_SCALAR(LeakyRelu, CATEMU_OP(Prelu), real)
CATEMU_REG_SCALAR(ShiftLefts, CATEMU_OP(ShiftLeft), b8 | b16 | b32 | b64)
CATEMU_REG_SCALAR(ShiftRights, CATEMU_OP(ShiftRight), b8 | b16 | b32 | b64)
CATEMU_REG_SCALAR(Axpy, catemu::addsProduct, real | b64)

#define CATEMU_REG_SHIFT(Name)                                                                                         \
    template <class Stated = DefaultType, class = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class T>   \
    void Name(RegTensor<T>& dst, RegTensor<T>& src, RegTensor<std::make_signed_t<T>>& bits, MaskReg& mask) {           \
        CATEMU_REG_ACCEPTS(Name, b8 | b16 | b32 | b64);                                                                \
        CATEMU_REG_COMPUTE(Name, CATEMU_OP(Name), &src, &bits, 0);                                                     \
    }

CATEMU_REG_SHIFT(ShiftLeft)
CATEMU_REG_SHIFT(ShiftRight)
#undef CATEMU_REG_SHIFT

template <class Stated = DefaultType, class T>
void Mull(RegTensor<T>& low, RegTensor<T>& dst, RegTensor<T> a, RegTensor<T> b, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Mull, b32);
    constexpr auto mode = MaskMergeMode::ZEROING;
    Mul(low, a, b, mask);
    CATEMU_REG_COMPUTE(Mull, CATEMU_OP(MulHigh), &a, &b, 0);
}

#define CATEMU_REG_CARRY(Name, subtracts)                                                                              \
    template <class Stated = DefaultType, class T>                                                                     \
    void Name(MaskReg& carry, RegTensor<T>& dst, RegTensor<T>& a, RegTensor<T>& b, MaskReg& mask) {                    \
        CATEMU_REG_ACCEPTS(Name, b32);                                                                                 \
        catemu::addWithCarry(subtracts, carry, dst, a, b, nullptr, mask);                                              \
    }                                                                                                                  \
    template <class Stated = DefaultType, class T>                                                                     \
    void Name##C(MaskReg& carry, RegTensor<T>& dst, RegTensor<T>& a, RegTensor<T>& b, MaskReg& carryIn,                \
                 MaskReg& mask) {                                                                                      \
        CATEMU_REG_ACCEPTS(Name##C, b32);                                                                              \
        catemu::addWithCarry(subtracts, carry, dst, a, b, &carryIn, mask);                                             \
    }

CATEMU_REG_CARRY(Add, false)
CATEMU_REG_CARRY(Sub, true)
#undef CATEMU_REG_CARRY

template <class Stated = DefaultType, RoundMode rounding = RoundMode::CAST_NONE,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class T>
void Truncate(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Truncate, real | bf16);
    static_assert(rounding >= RoundMode::CAST_RINT && rounding <= RoundMode::CAST_TRUNC,
                  "Truncate does not have this RoundMode");
    CATEMU_REG_COMPUTE(Truncate, (catemu::Formula{catemu::Op::Copy, catemu::Op::Copy, {}, catemu::Rounding(rounding)}),
                       &src, &src, 0);
}

template <class Stated = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, class T>
void Move(RegTensor<T>& dst, RegTensor<T>& src, MaskReg mask = CreateMask<T>()) {
    static_assert(mode == MaskMergeMode::MERGING, "Move supports only MaskMergeMode::MERGING");
    CATEMU_REG_COMPUTE(Move, CATEMU_OP(Copy), &src, &src, 0);
}

template <class Stated = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class Scalar, class T>
std::enable_if_t<!std::is_base_of_v<catemu::Register, Scalar>> Duplicate(RegTensor<T>& dst, Scalar scalar,
                                                                         MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Duplicate, all);
    CATEMU_REG_COMPUTE(Duplicate, CATEMU_OP(Copy), nullptr, nullptr, catemu::bitsOf(static_cast<T>(scalar)));
}

template <class Stated = DefaultType, class Scalar, class T>
void Duplicate(RegTensor<T>& dst, Scalar scalar) {
    MaskReg mask = CreateMask<T>();
    Duplicate<Stated>(dst, scalar, mask);
}

template <class Stated = DefaultType, CMPMODE mode = CMPMODE::EQ, class T>
void Compare(MaskReg& dst, RegTensor<T>& a, RegTensor<T>& b, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Compare, all);
    catemu::compareRegisters(catemu::Comparison(mode), catemu::typeOf<T>, dst, a, &b, 0, mask);
}

template <class Stated = DefaultType, CMPMODE mode = CMPMODE::EQ, class T, class Scalar>
void Compares(MaskReg& dst, RegTensor<T>& a, Scalar scalar, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Compares, all);
    catemu::compareRegisters(catemu::Comparison(mode), catemu::typeOf<T>, dst, a, nullptr,
                             catemu::bitsOf(static_cast<T>(scalar)), mask);
}

template <class Stated = DefaultType, class T>
void Select(RegTensor<T>& dst, RegTensor<T>& a, RegTensor<T>& b, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Select, all);
    catemu::selectRegister(sizeof(T), dst, a, b, mask);
}

} // namespace AscendC::Reg

#undef CATEMU_REG_UNARY
#undef CATEMU_REG_BINARY
#undef CATEMU_REG_SCALAR
#undef CATEMU_OP

#endif
