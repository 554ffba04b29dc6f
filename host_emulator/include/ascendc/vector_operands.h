// What the vector instructions share: their parameters, their masks, and how their operands reach the runtime.
#pragma once

#include "ascendc/system.h"
#include "catemu/vector.h"

namespace AscendC {

struct UnaryRepeatParams {
    UnaryRepeatParams() {}
    UnaryRepeatParams(uint16_t toBlock, uint16_t fromBlock, uint8_t toRepeat, uint8_t fromRepeat)
        : dstBlkStride(toBlock), srcBlkStride(fromBlock), dstRepStride(toRepeat), srcRepStride(fromRepeat) {}

    catemu::Field<uint16_t> dstBlkStride = 1, srcBlkStride = 1;
    catemu::Field<uint8_t> dstRepStride = 8, srcRepStride = 8;
};

struct BinaryRepeatParams {
    BinaryRepeatParams() {}
    BinaryRepeatParams(uint8_t toBlock, uint8_t aBlock, uint8_t bBlock, uint8_t toRepeat, uint8_t aRepeat,
                       uint8_t bRepeat)
        : dstBlkStride(toBlock), src0BlkStride(aBlock), src1BlkStride(bBlock), dstRepStride(toRepeat),
          src0RepStride(aRepeat), src1RepStride(bRepeat) {}

    catemu::Field<uint8_t> dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    catemu::Field<uint8_t> dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

enum class RoundMode : uint8_t {
    CAST_NONE,
    CAST_RINT,
    CAST_FLOOR,
    CAST_CEIL,
    CAST_ROUND,
    CAST_TRUNC,
    CAST_ODD,
    CAST_HYBRID,
    UNKNOWN = 0xff
};

struct BinaryDefaultType {};
struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};
constexpr BinaryConfig DEFAULT_BINARY_CONFIG{};

// Every algorithm gives the same result here, but for what it does with subnormal numbers.
#define CATEMU_ALGORITHMS(Name, NAME, ...)                                                                             \
    enum class Name##Algo{INTRINSIC, PRECISION_1ULP_FTZ_TRUE, __VA_ARGS__};                                            \
    struct Name##Config {                                                                                              \
        Name##Algo algo = Name##Algo::INTRINSIC;                                                                       \
    };                                                                                                                 \
    constexpr Name##Config DEFAULT_##NAME##_CONFIG{};
CATEMU_ALGORITHMS(Exp, EXP, PRECISION_1ULP_FTZ_FALSE)
CATEMU_ALGORITHMS(Ln, LN, PRECISION_1ULP_FTZ_FALSE)
CATEMU_ALGORITHMS(Log, Log, PRECISION_1ULP_FTZ_FALSE)
CATEMU_ALGORITHMS(Log2, Log2, PRECISION_1ULP_FTZ_FALSE)
CATEMU_ALGORITHMS(Log10, Log10, PRECISION_1ULP_FTZ_FALSE)
CATEMU_ALGORITHMS(Reciprocal, RECIPROCAL, PRECISION_1ULP_FTZ_FALSE)
CATEMU_ALGORITHMS(Sqrt, SQRT, PRECISION_1ULP_FTZ_FALSE, PRECISION_0ULP_FTZ_FALSE, FAST_INVERSE)
CATEMU_ALGORITHMS(Rsqrt, RSQRT, PRECISION_1ULP_FTZ_FALSE, PRECISION_0ULP_FTZ_FALSE, FAST_INVERSE)
CATEMU_ALGORITHMS(Div, DIV, PRECISION_1ULP_FTZ_FALSE, PRECISION_0ULP_FTZ_FALSE, PRECISION_0ULP_FTZ_TRUE,
                  DIFF_COMPENSATION)
#undef CATEMU_ALGORITHMS

} // namespace AscendC

namespace catemu {

// For instructions that only move elements: those of no arithmetic type count as bytes.
template <class T>
constexpr Type storedAs = typeOf<T> == Type::Other && sizeof(T) == 1 ? Type::U8 : typeOf<T>;

struct Stride {
    int64_t stored, lost = 0;

    Stride(int64_t value) : stored(value) {}
    template <class T>
    Stride(const Field<T>& field) : stored(field.stored), lost(field.value - field.stored) {}
};

template <class T>
Operand operand(const Tensor<T>& tensor, Stride block = 1, Stride repeat = 8) {
    return {tensor.address, storedAs<T>, block.stored, repeat.stored, false, 0, block.lost, repeat.lost};
}

template <class T>
Operand scalar(T value) {
    return {{}, storedAs<T>, 0, 0, true, bitsOf(value)};
}

// Source `index` of an instruction that takes a tensor and a scalar. The 3510 takes them in either order, and the
// scalar may be a tensor's first element.
template <class T, int index, const AscendC::BinaryConfig& config, class Other, class Value>
Operand side(const Value& value, Stride block = 1, Stride repeat = 8) {
    constexpr bool otherIsTensor = std::is_same_v<Other, AscendC::LocalTensor<T>>;
    if constexpr (std::is_same_v<Value, AscendC::LocalTensor<T>>) {
        static_assert(targetHas<Feature::ScalarsEitherSide> || index == 0, "the 2201 takes a tensor and then a scalar");
        return {value.address,
                typeOf<T>,
                block.stored,
                repeat.stored,
                otherIsTensor && config.scalarTensorIndex == index,
                0,
                block.lost,
                repeat.lost};
    } else {
        static_assert(otherIsTensor, "one source must be a tensor of the instruction's type");
        return scalar(static_cast<T>(value));
    }
}

// On the 2201 the scalar takes part in deduction, so Adds(halves, halves, 1.0f, n) does not compile.
template <class Stated, class T, class Value>
constexpr bool scalarFits = targetHas<Feature::ScalarsEitherSide> || AscendC::Std::is_one_of_v<T, Stated, Value> ||
                            std::is_same_v<Value, Element<T>>;

template <class T, class U>
using Wider = std::conditional_t<(sizeof(T) > sizeof(U)), T, U>;

template <class T, class U>
struct TypePair {
    static constexpr bool same = std::is_same_v<T, U>;
    constexpr bool operator()(unsigned from, unsigned to) const {
        return from & types::bit(typeOf<U>) && to & types::bit(typeOf<T>);
    }
};

constexpr Formula addsProduct{Op::Mul, Op::Copy, Formula::Feed::AddsDestination};
constexpr Formula scalesAndAdds(Op then) { return {Op::Mul, then, Formula::Feed::ScalesDestination}; }

template <class Algo>
constexpr Formula underAlgorithm(Op op, Algo algo) {
    bool flushes = algo == Algo::PRECISION_1ULP_FTZ_TRUE;
    if constexpr (std::is_same_v<Algo, AscendC::DivAlgo>) {
        flushes |= algo == Algo::PRECISION_0ULP_FTZ_TRUE;
    }
    return {op, Op::Copy, Formula::Feed::None, Rounding::None, flushes};
}

constexpr Extent counted(int64_t count) { return {count, -1}; }

// A mask argument: a count of leading elements, or two words of bits. The devkit has an overload for each. Ours deduce
// the type, so that their addresses convert to pointers to either.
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

// For instructions from type U to type T. `is(from, to)` says whether they are in those two sets.
#define CATEMU_PAIRS(Name, pairs)                                                                                      \
    using namespace catemu::types;                                                                                     \
    constexpr catemu::TypePair<T, U> is{};                                                                             \
    static_assert(pairs, #Name " does not support these types on this architecture")

// For instructions that only move elements.
#define CATEMU_MOVES(Name, on2201, on3510)                                                                             \
    using namespace catemu::types;                                                                                     \
    static_assert((catemu::hasMoreTypes ? (on3510) : (on2201)) & bit(catemu::storedAs<T>),                             \
                  #Name " does not support this type on this architecture")
