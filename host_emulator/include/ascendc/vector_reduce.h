// Reductions on UB.
#pragma once

#include "ascendc/vector_operands.h"

namespace AscendC {

enum class ReduceType { NONE = -1, SUM, MAX, MIN };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

} // namespace AscendC

namespace catemu {

constexpr Op opOf(AscendC::ReduceType type) {
    return type == AscendC::ReduceType::SUM ? Op::Add : type == AscendC::ReduceType::MAX ? Op::Max : Op::Min;
}

// Whether the 3510 reduces integers of type U to type T. Its sums of 16-bit ones widen.
template <AscendC::ReduceType type, class T, class U>
constexpr bool reducesIntegers =
    hasMoreTypes && types::accepts<U>(types::none, types::b16 | types::b32) && std::is_integral_v<T> &&
    std::is_signed_v<T> == std::is_signed_v<U> && sizeof(T) == (type == AscendC::ReduceType::SUM ? 4 : sizeof(U));

template <Reduction::Group group, AscendC::ReduceType type, bool setsMask, class T, class U>
void reduceGroups(const char* name, const Tensor<T>& dst, const Tensor<U>& src, Mask mask, int32_t repeats,
                  int32_t toRepeat, int32_t fromBlock, int32_t fromRepeat,
                  AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE) {
    CATEMU_PAIRS(this reduction,
                 (is.same && is(real, real)) || (group == Reduction::Group::Repeat && reducesIntegers<type, T, U>));
    static_assert(group != Reduction::Group::Pair || type == AscendC::ReduceType::SUM, "pairs can only be summed");
    reduce({name, opOf(type), group,
            type == AscendC::ReduceType::SUM ? Reduction::Order::Value : Reduction::Order(order),
            repeated<U, setsMask>(mask, repeats), operand(dst, 1, toRepeat), operand(src, fromBlock, fromRepeat)});
}

template <class T>
void reduceAll(const char* name, Op op, const Tensor<T>& dst, const Tensor<T>& src, const Tensor<T>& scratch,
               Extent extent, int32_t fromRepeat, bool withIndex = false) {
    extent.mostRepeats = 1 << 16;
    reduce({name, op, Reduction::Group::Everything, withIndex ? Reduction::Order::ValueIndex : Reduction::Order::Value,
            extent, operand(dst), operand(src, 1, fromRepeat), scratch.address});
}

} // namespace catemu

namespace AscendC {

#define CATEMU_REDUCE(Name, Kind)                                                                                      \
    template <ReduceType type, class T, class U, bool setsMask = true, class Mask>                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask, int32_t repeats, int32_t toRepeat,      \
              int32_t fromBlock, int32_t fromRepeat) {                                                                 \
        catemu::reduceGroups<catemu::Reduction::Group::Kind, type, setsMask>(#Name, dst, src, mask, repeats, toRepeat, \
                                                                             fromBlock, fromRepeat);                   \
    }
CATEMU_REDUCE(ReducePairElem, Pair)
CATEMU_REDUCE(ReduceDataBlock, Block)

template <ReduceType type, class T, class U, bool setsMask = true, class Mask>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, Mask mask, int32_t repeats, int32_t toRepeat,
                  int32_t fromBlock, int32_t fromRepeat, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    catemu::reduceGroups<catemu::Reduction::Group::Repeat, type, setsMask>("ReduceRepeat", dst, src, mask, repeats,
                                                                           toRepeat, fromBlock, fromRepeat, order);
}

// The older names of the same instructions.

#define CATEMU_REPEATS_FIRST(Name, Kind, TYPE)                                                                         \
    template <class T, bool setsMask = true, class Mask>                                                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, Mask mask, int32_t toRepeat,      \
              int32_t fromBlock, int32_t fromRepeat) {                                                                 \
        catemu::reduceGroups<catemu::Reduction::Group::Kind, ReduceType::TYPE, setsMask>(                              \
            #Name, dst, src, mask, repeats, toRepeat, fromBlock, fromRepeat);                                          \
    }
CATEMU_REPEATS_FIRST(PairReduceSum, Pair, SUM)
CATEMU_REPEATS_FIRST(BlockReduceSum, Block, SUM)
CATEMU_REPEATS_FIRST(BlockReduceMax, Block, MAX)
CATEMU_REPEATS_FIRST(BlockReduceMin, Block, MIN)

#define CATEMU_WHOLE_REDUCE(Name, TYPE)                                                                                \
    template <class T, bool setsMask = true, class U, class Mask>                                                      \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, Mask mask, int32_t repeats, int32_t toRepeat,      \
              int32_t fromBlock, int32_t fromRepeat, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {             \
        catemu::reduceGroups<catemu::Reduction::Group::Repeat, ReduceType::TYPE, setsMask>(                            \
            #Name, dst, src, mask, repeats, toRepeat, fromBlock, fromRepeat, order);                                   \
    }
CATEMU_WHOLE_REDUCE(WholeReduceSum, SUM)
CATEMU_WHOLE_REDUCE(WholeReduceMax, MAX)
CATEMU_WHOLE_REDUCE(WholeReduceMin, MIN)

template <class T, bool setsMask = true, class U>
void RepeatReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t mask,
                     int32_t /*toBlock*/, int32_t fromBlock, int32_t toRepeat, int32_t fromRepeat) {
    catemu::reduceGroups<catemu::Reduction::Group::Repeat, ReduceType::SUM, setsMask>(
        "RepeatReduceSum", dst, src, mask, repeats, toRepeat, fromBlock, fromRepeat);
}

template <class T, bool setsMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int32_t count) {
    CATEMU_ACCEPTS(ReduceSum, real, real | b32 | b64);
    catemu::reduceAll("ReduceSum", catemu::Op::Add, dst, src, scratch,
                      {count, setsMask || catemu::targetHas<catemu::Feature::StatelessMasks> ? -1 : 1}, 8);
}

template <class T, class Mask>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, Mask mask,
               int32_t repeats, int32_t fromRepeat) {
    CATEMU_ACCEPTS(ReduceSum, real, real | b32);
    catemu::reduceAll("ReduceSum", catemu::Op::Add, dst, src, scratch, catemu::repeated<T, true>(mask, repeats),
                      fromRepeat);
}

#define CATEMU_EXTREME(Name, OpName)                                                                                   \
    template <class T>                                                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, int32_t count,      \
              bool withIndex = false) {                                                                                \
        CATEMU_ACCEPTS(Name, real, all & ~(b8 | bf16));                                                                \
        catemu::reduceAll(#Name, catemu::Op::OpName, dst, src, scratch, catemu::counted(count), 8, withIndex);         \
    }                                                                                                                  \
    template <class T, class Mask>                                                                                     \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& scratch, Mask mask,          \
              int32_t repeats, int32_t fromRepeat, bool withIndex = false) {                                           \
        CATEMU_ACCEPTS(Name, real, real | b16 | b32);                                                                  \
        catemu::reduceAll(#Name, catemu::Op::OpName, dst, src, scratch, catemu::repeated<T, true>(mask, repeats),      \
                          fromRepeat, withIndex);                                                                      \
    }
CATEMU_EXTREME(ReduceMax, Max)
CATEMU_EXTREME(ReduceMin, Min)

#undef CATEMU_EXTREME
#undef CATEMU_WHOLE_REDUCE
#undef CATEMU_REPEATS_FIRST
#undef CATEMU_REDUCE

template <class T>
T GetReduceRepeatSumSpr() {
    return catemu::fromBits<T>(catemu::lastReduction(true).bits);
}

inline int64_t GetReduceRepeatSumSpr() { return catemu::lastReduction(true).bits; }
inline int64_t GetAccVal() { return GetReduceRepeatSumSpr(); }

template <class T>
T GetAccVal() {
    return GetReduceRepeatSumSpr<T>();
}

template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& index) {
    const catemu::Reduced last = catemu::lastReduction(false);
    value = catemu::fromBits<T>(last.bits);
    index = catemu::fromBits<T>(last.index);
}

template <class T>
void GetReduceMaxMinCount(T& value, T& index) {
    GetReduceRepeatMaxMinSpr(value, index);
}

} // namespace AscendC
