// AscendC::Reg, the 3510's register API: masks, arithmetic and casts, on elements of up to 32 bits.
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

template <class T>
struct RegTensor : catemu::Register {
    static_assert(sizeof(T) <= 4, "registers of 64-bit elements are not emulated");
    using ActualT = T;
    RegTensor() {}
};

struct MaskReg : catemu::Predicate {};

template <class T>
MaskReg UpdateMask(uint32_t& remaining) {
    constexpr uint32_t lanes = catemu::registerBytes / sizeof(T);
    MaskReg mask;
    catemu::makePredicate(mask, sizeof(T), remaining, 1);
    remaining -= remaining < lanes ? remaining : lanes;
    return mask;
}

template <class T, MaskPattern pattern = MaskPattern::ALL>
MaskReg CreateMask() {
    constexpr uint32_t lanes = catemu::registerBytes / sizeof(T);
    constexpr uint32_t counts[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, lanes, lanes, lanes / 2, lanes / 4, 0, 0};
    MaskReg mask;
    catemu::makePredicate(mask, sizeof(T), counts[static_cast<int>(pattern)],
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

#define CATEMU_REG_COMPUTE(OpName, a, b, scalar)                                                                       \
    catemu::computeRegister(catemu::Op::OpName, catemu::typeOf<T>, dst, a, b, scalar, mask,                            \
                            mode == MaskMergeMode::MERGING)

#define CATEMU_REG_UNARY(Name, OpName, types)                                                                          \
    template <class Stated = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class T>                        \
    void Name(RegTensor<T>& dst, RegTensor<T>& src, MaskReg& mask) {                                                   \
        CATEMU_REG_ACCEPTS(Name, types);                                                                               \
        CATEMU_REG_COMPUTE(OpName, &src, &src, 0);                                                                     \
    }

#define CATEMU_REG_BINARY(Name, types)                                                                                 \
    template <class Stated = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class T>                        \
    void Name(RegTensor<T>& dst, RegTensor<T>& a, RegTensor<T>& b, MaskReg& mask) {                                    \
        CATEMU_REG_ACCEPTS(Name, types);                                                                               \
        CATEMU_REG_COMPUTE(Name, &a, &b, 0);                                                                           \
    }

#define CATEMU_REG_SCALAR(Name, OpName, types)                                                                         \
    template <class Stated = DefaultType, class Scalar, MaskMergeMode mode = MaskMergeMode::ZEROING, class T>          \
    void Name(RegTensor<T>& dst, RegTensor<T>& src, Scalar scalar, MaskReg& mask) {                                    \
        CATEMU_REG_ACCEPTS(Name, types);                                                                               \
        CATEMU_REG_COMPUTE(OpName, &src, nullptr, catemu::bitsOf(static_cast<T>(scalar)));                             \
    }

CATEMU_REG_UNARY(Abs, Abs, basic | i8)
CATEMU_REG_UNARY(Neg, Neg, basic | i8)
CATEMU_REG_UNARY(Relu, Relu, real | i32)
CATEMU_REG_UNARY(Exp, Exp, real)
CATEMU_REG_UNARY(Ln, Ln, real)
CATEMU_REG_UNARY(Log, Ln, real)
CATEMU_REG_UNARY(Sqrt, Sqrt, real)

CATEMU_REG_BINARY(Add, all)
CATEMU_REG_BINARY(Sub, all)
CATEMU_REG_BINARY(Mul, all & ~b8)
CATEMU_REG_BINARY(Div, all & ~(b8 | bf16))
CATEMU_REG_BINARY(Max, all)
CATEMU_REG_BINARY(Min, all)
CATEMU_REG_BINARY(Prelu, real)
CATEMU_REG_BINARY(And, b8 | b16 | b32)
CATEMU_REG_BINARY(Or, b8 | b16 | b32)
CATEMU_REG_BINARY(Xor, b8 | b16 | b32)

CATEMU_REG_SCALAR(Adds, Add, all)
CATEMU_REG_SCALAR(Muls, Mul, all & ~(b8 | bf16))
CATEMU_REG_SCALAR(Maxs, Max, all)
CATEMU_REG_SCALAR(Mins, Min, all)
CATEMU_REG_SCALAR(LeakyRelu, Prelu, real)

template <class Stated = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class Scalar, class T>
void Duplicate(RegTensor<T>& dst, Scalar scalar, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Duplicate, all);
    CATEMU_REG_COMPUTE(Copy, nullptr, nullptr, catemu::bitsOf(static_cast<T>(scalar)));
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
    case Type::I32: return u8 | b16 | f32;
    case Type::U32: return u8 | b16;
    case Type::F32: return i16 | f16 | bf16 | i32;
    default: return none;
    }
    // clang-format on
}

} // namespace catemu

namespace AscendC::Reg {

template <class Stated, class StatedSource, const CastTrait& trait, class T, class U>
void Cast(RegTensor<T>& dst, RegTensor<U>& src, MaskReg& mask) {
    CATEMU_REG_ACCEPTS(Cast, catemu::registerCasts(catemu::typeOf<U>));
    static_assert(std::is_same_v<StatedSource, DefaultType> || std::is_same_v<StatedSource, U>,
                  "Cast is given another source type than that of its register");
    constexpr int ratio = sizeof(T) > sizeof(U) ? sizeof(T) / sizeof(U) : sizeof(U) / sizeof(T);
    constexpr int position = ratio == 1 ? 0 : static_cast<int>(trait.layoutMode);
    constexpr bool fromFloat = !std::is_integral_v<U>, toFloat = !std::is_integral_v<T>;
    constexpr bool rounds = fromFloat ? !std::is_same_v<T, float> : toFloat && ratio == 1;
    constexpr bool overflows =
        sizeof(T) < sizeof(U) || (fromFloat && !toFloat && (ratio == 1 || !std::is_same_v<U, half>));
    static_assert(0 <= position && position < ratio, "this Cast needs a RegLayout within the wider type's lane");
    static_assert(!rounds || (trait.roundMode > RoundMode::CAST_NONE && trait.roundMode <= RoundMode::CAST_TRUNC) ||
                      (trait.roundMode == RoundMode::CAST_ODD && std::is_same_v<T, half> && std::is_same_v<U, float>),
                  "this Cast needs a rounding mode that it supports");
    static_assert(!overflows || trait.satMode != SatMode::UNKNOWN, "this Cast needs a SatMode");
    static_assert(trait.mrgMode == MaskMergeMode::ZEROING, "Cast supports only MaskMergeMode::ZEROING");
    constexpr auto rounding = rounds ? catemu::Rounding(trait.roundMode) : catemu::Rounding::None;
    constexpr bool saturate = trait.satMode == SatMode::SAT || (!toFloat && !overflows);
    catemu::convertRegister({catemu::typeOf<T>, catemu::typeOf<U>, rounding, position, saturate}, dst, src, mask);
}

} // namespace AscendC::Reg

#undef CATEMU_MASK_BINARY
#undef CATEMU_REG_COMPUTE
#undef CATEMU_REG_UNARY
#undef CATEMU_REG_BINARY
#undef CATEMU_REG_SCALAR
#undef CATEMU_REG_ACCEPTS

#endif
