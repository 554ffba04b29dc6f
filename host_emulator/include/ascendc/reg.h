// AscendC::Reg, the 3510's register API: masks, arithmetic and casts.
#pragma once

#include "ascendc/vector_cast.h"
#include "ascendc/vector_reduce.h"
#include "ascendc/vector_select.h"
#include "catemu/registers.h"

// The source rewriter puts this at the top of each __simd_vf__ function.
#define CATEMU_VECTOR_FUNCTION const catemu::VectorScope catemuVectorScope

#if __NPU_ARCH__ == 3510

#define __VEC_SCOPE__ if (CATEMU_VECTOR_FUNCTION; true)

template <auto function, class... Arguments>
void asc_vf_call(Arguments&&... arguments) {
    static_assert(
        ((std::is_scalar_v<std::decay_t<Arguments>> || std::is_same_v<std::decay_t<Arguments>, bfloat16_t>) && ...),
        "a vector function takes only pointers and numbers");
    function(arguments...);
}

namespace AscendC {

template <auto function, class... Arguments>
void VF_CALL(Arguments&&... arguments) {
    asc_vf_call<function>(arguments...);
}

namespace Reg {

enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };
enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };
enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };

struct DefaultType {};

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

struct RegTrait {
    int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

template <class T, const RegTrait& trait = RegTraitNumOne>
struct RegTensor : catemu::Register {
    using ActualT = T;
    RegTensor() {}
};

// 64 elements of 64 bits, under a mask for 32-bit ones. Only loads, stores and plain arithmetic take it.
template <class T>
struct RegTensor<T, RegTraitNumTwo> {
    static_assert(sizeof(T) == 8, "RegTraitNumTwo is for 64-bit elements");
    using ActualT = T;
    RegTensor<T> halves[2];
};

struct MaskReg : catemu::Predicate {};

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

} // namespace Reg
} // namespace AscendC

namespace catemu {

// An instruction's mode is a MaskMergeMode, or the address of a struct that also names an algorithm.
constexpr bool merges(AscendC::Reg::MaskMergeMode mode) { return mode == AscendC::Reg::MaskMergeMode::MERGING; }
template <class Mode>
constexpr bool merges(const Mode* mode) {
    return merges(mode->mrgMode);
}

constexpr Formula underMode(Formula formula, AscendC::Reg::MaskMergeMode) { return formula; }
template <class Mode>
constexpr Formula underMode(Formula formula, const Mode* mode) {
    return underAlgorithm(formula.op, mode->algo);
}

template <class Visit>
void eachHalf(const Predicate& mask, Visit visit) {
    for (int half = 0; half < 2; ++half) {
        AscendC::Reg::MaskReg part;
        movePredicateBits(part, mask, {half * registerBytes / 2, 4, 8, 0, registerBytes, true});
        visit(half, part);
    }
}

} // namespace catemu

namespace AscendC {
namespace Reg {

template <class T, const RegTrait& trait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& remaining) {
    constexpr uint32_t width = sizeof(T) / trait.REG_NUM, lanes = catemu::registerBytes / width;
    MaskReg mask;
    catemu::makePredicate(mask, width, remaining, 1);
    remaining -= remaining < lanes ? remaining : lanes;
    return mask;
}

template <class T, MaskPattern pattern = MaskPattern::ALL, const RegTrait& trait = RegTraitNumOne>
MaskReg CreateMask() {
    constexpr uint32_t width = sizeof(T) / trait.REG_NUM, lanes = catemu::registerBytes / width;
    constexpr uint32_t counts[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, lanes, lanes, lanes / 2, lanes / 4, 0, 0};
    MaskReg mask;
    catemu::makePredicate(mask, width, counts[static_cast<int>(pattern)],
                          pattern == MaskPattern::M3   ? 3
                          : pattern == MaskPattern::M4 ? 4
                                                       : 1);
    return mask;
}

inline void Not(MaskReg& dst, MaskReg& src, MaskReg& mask) {
    catemu::combinePredicates(catemu::Op::Not, dst, src, src, mask);
}

#define CATEMU_MASK_BINARY(Name)                                                                                       \
    inline void Name(MaskReg& dst, MaskReg& a, MaskReg& b, MaskReg& mask) {                                            \
        catemu::combinePredicates(catemu::Op::Name, dst, a, b, mask);                                                  \
    }
CATEMU_MASK_BINARY(And)
CATEMU_MASK_BINARY(Or)
CATEMU_MASK_BINARY(Xor)

// `Stated` is the type that a call may spell out, and T that of its registers.
#define CATEMU_REG_ACCEPTS(Name, types)                                                                                \
    CATEMU_ACCEPTS(Name, none, types);                                                                                 \
    static_assert(std::is_same_v<Stated, DefaultType> || std::is_same_v<Stated, T>,                                    \
                  #Name " is given another type than that of its registers")

#define CATEMU_REG_COMPUTE(Made, a, b, scalar)                                                                         \
    constexpr catemu::Formula formula = catemu::underMode(Made, mode);                                                 \
    constexpr bool merges = catemu::merges(mode);                                                                      \
    catemu::computeRegister(formula, catemu::storedAs<T>, dst, a, b, scalar, mask, merges)

#define CATEMU_OP(Name)                                                                                                \
    catemu::Formula { catemu::Op::Name }

#define CATEMU_REG_UNARY(Name, Made, types)                                                                            \
    template <class Stated = DefaultType, auto mode = MaskMergeMode::ZEROING, class T>                                 \
    void Name(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask) {                                                   \
        CATEMU_REG_ACCEPTS(Name, types);                                                                               \
        CATEMU_REG_COMPUTE(Made, &src, &src, 0);                                                                       \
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
        CATEMU_REG_COMPUTE(Made, &a, &b, 0);                                                                           \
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
        CATEMU_REG_COMPUTE(Made, &src, nullptr, catemu::bitsOf(static_cast<T>(scalar)));                               \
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
        CATEMU_REG_COMPUTE(CATEMU_OP(Name), &src, &bits, 0);                                                           \
    }

CATEMU_REG_SHIFT(ShiftLeft)
CATEMU_REG_SHIFT(ShiftRight)
#undef CATEMU_REG_SHIFT

template <class Stated = DefaultType, class T>
void Mull(RegTensor<T>& low, RegTensor<T>& dst, RegTensor<T> a, RegTensor<T> b, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Mull, b32);
    constexpr auto mode = MaskMergeMode::ZEROING;
    Mul(low, a, b, mask);
    CATEMU_REG_COMPUTE(CATEMU_OP(MulHigh), &a, &b, 0);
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
    CATEMU_REG_COMPUTE((catemu::Formula{catemu::Op::Copy, catemu::Op::Copy, {}, catemu::Rounding(rounding)}), &src,
                       &src, 0);
}

template <class Stated = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, class T>
void Move(RegTensor<T>& dst, RegTensor<T>& src, MaskReg mask = CreateMask<T>()) {
    static_assert(mode == MaskMergeMode::MERGING, "Move supports only MaskMergeMode::MERGING");
    CATEMU_REG_COMPUTE(CATEMU_OP(Copy), &src, &src, 0);
}

template <class Stated = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class Scalar, class T>
std::enable_if_t<!std::is_base_of_v<catemu::Register, Scalar>> Duplicate(RegTensor<T>& dst, Scalar scalar,
                                                                         MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Duplicate, all);
    CATEMU_REG_COMPUTE(CATEMU_OP(Copy), nullptr, nullptr, catemu::bitsOf(static_cast<T>(scalar)));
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

} // namespace Reg

namespace MicroAPI = Reg;

} // namespace AscendC

namespace catemu {

// The types that Reg::Cast can make of a type.
constexpr unsigned registerCasts(Type from) {
    using namespace types;
    // clang-format off
    switch (from) {
    case Type::I8: return i16 | f16 | i32;
    case Type::U8: return u16 | f16 | u32;
    case Type::I16: return u8 | f16 | b32 | f32;
    case Type::U16: return u8 | u32;
    case Type::F16: return b8 | i16 | bf16 | i32 | f32;
    case Type::BF16: return f16 | i32 | f32;
    case Type::I32: return u8 | b16 | f32 | i64;
    case Type::I64: return i32 | f32;
    case Type::U32: return u8 | b16;
    case Type::F32: return i16 | f16 | bf16 | i32 | i64;
    default: return none;
    }
    // clang-format on
}

} // namespace catemu

namespace AscendC::Reg {

template <class Stated, class StatedSource, const CastTrait& trait, class T, class U>
void Cast(RegTensor<T>& dst, RegTensor<U>& src, MaskReg& mask) {
    constexpr bool widens = catemu::narrowOf<U> != catemu::Narrow::None;
    constexpr catemu::Narrow narrow = widens ? catemu::narrowOf<U> : catemu::narrowOf<T>;
    constexpr bool isNarrow = narrow != catemu::Narrow::None;
    static_assert((isNarrow ? catemu::partnersOf(narrow, widens) : catemu::registerCasts(catemu::typeOf<U>)) &
                      catemu::types::bit(isNarrow && !widens ? catemu::typeOf<U> : catemu::typeOf<T>),
                  "Cast does not support this type on this architecture");
    static_assert(std::is_same_v<Stated, DefaultType> || std::is_same_v<Stated, T>,
                  "Cast is given another type than that of its registers");
    static_assert(std::is_same_v<StatedSource, DefaultType> || std::is_same_v<StatedSource, U>,
                  "Cast is given another source type than that of its register");
    constexpr int ratio = narrow >= catemu::Narrow::Int4 ? 4
                          : sizeof(T) > sizeof(U)        ? sizeof(T) / sizeof(U)
                                                         : sizeof(U) / sizeof(T);
    constexpr int position = ratio == 1 ? 0 : static_cast<int>(trait.layoutMode);
    constexpr bool fromFloat = !std::is_integral_v<U>, toFloat = !std::is_integral_v<T>;
    constexpr bool rounds = !widens && narrow != catemu::Narrow::E8M0 &&
                            (fromFloat ? !std::is_same_v<T, float> : !isNarrow && toFloat && sizeof(T) <= sizeof(U));
    constexpr bool overflows =
        sizeof(T) < sizeof(U) || (fromFloat && !toFloat && (ratio == 1 || !std::is_same_v<U, half>));
    static_assert(0 <= position && position < ratio, "this Cast needs a RegLayout within the wider type's lane");
    static_assert(!rounds || (trait.roundMode > RoundMode::CAST_NONE && trait.roundMode <= RoundMode::CAST_TRUNC) ||
                      (trait.roundMode == RoundMode::CAST_ODD && std::is_same_v<T, half> && std::is_same_v<U, float>),
                  "this Cast needs a rounding mode that it supports");
    static_assert(!overflows || widens || narrow >= catemu::Narrow::E8M0 || (!fromFloat && toFloat) ||
                      trait.satMode != SatMode::UNKNOWN,
                  "this Cast needs a SatMode");
    static_assert(trait.mrgMode == MaskMergeMode::ZEROING, "Cast supports only MaskMergeMode::ZEROING");
    constexpr auto rounding = rounds ? catemu::Rounding(trait.roundMode) : catemu::Rounding::None;
    constexpr bool saturate = trait.satMode == SatMode::SAT || (!toFloat && !overflows);
    constexpr catemu::Conversion conversion{
        catemu::storedAs<T>, catemu::storedAs<U>, rounding, position, saturate, narrow};
    catemu::convertRegister(conversion, dst, src, mask);
}

template <class Stated = DefaultType, class = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class T, class U>
void ExpSub(RegTensor<T>& dst, RegTensor<U>& a, RegTensor<U>& b, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(ExpSub, f32);
    if constexpr (std::is_same_v<U, half>) {
        RegTensor<float> wideA, wideB;
        MaskReg active;
        constexpr catemu::Conversion widen{
            catemu::Type::F32, catemu::Type::F16, {}, static_cast<uint8_t>(layout), false};
        catemu::convertRegister(widen, wideA, a, mask);
        catemu::convertRegister(widen, wideB, b, mask);
        catemu::movePredicateBits(active, mask, {2 * widen.position, 4, 4, 0, catemu::registerBytes, true});
        ExpSub(dst, wideA, wideB, active);
    } else {
        static_assert(std::is_same_v<U, float>, "ExpSub takes half or float");
        CATEMU_REG_COMPUTE((catemu::Formula{catemu::Op::Sub, catemu::Op::Exp}), &a, &b, 0);
    }
}

template <class = DefaultType, class = DefaultType, class Scalar, RegLayout layout = RegLayout::ZERO>
void MulsCast(RegTensor<half>& dst, RegTensor<float>& src, Scalar scalar, MaskReg& mask) {
    RegTensor<float> product;
    Muls(product, src, scalar, mask);
    catemu::convertRegister(
        {catemu::Type::F16, catemu::Type::F32, catemu::Rounding::Away, static_cast<uint8_t>(layout), false}, dst,
        product, mask);
}

} // namespace AscendC::Reg

#undef CATEMU_MASK_BINARY
#undef CATEMU_REG_COMPUTE
#undef CATEMU_REG_UNARY
#undef CATEMU_REG_BINARY
#undef CATEMU_REG_SCALAR
#undef CATEMU_OP

#endif
