// Comparisons, and selection by their bits.
#pragma once

#include "ascendc/vector_operands.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

} // namespace AscendC

namespace catemu {

template <class Value>
struct ElementTypeOf {
    using type = void;
};
template <class T>
struct ElementTypeOf<AscendC::LocalTensor<T>> {
    using type = T;
};
// The element type of whichever is a tensor.
template <class A, class B>
using EitherElement = typename std::conditional_t<std::is_void_v<typename ElementTypeOf<A>::type>, ElementTypeOf<B>,
                                                  ElementTypeOf<A>>::type;

// The 2201 ignores the mask of a comparison into UB.
template <class T, bool setsMask, class Issue>
void underComparisonMask(Mask mask, int64_t repeats, Issue issue) {
    const Extent extent = repeated<T, setsMask>(mask, repeats);
    const Modes before = modes();
    if (!hasMoreTypes) {
        modes().mask[0] = modes().mask[1] = ~uint64_t{0};
        modes().countMask = false;
    }
    issue(extent);
    modes() = before;
}

template <class T, const AscendC::BinaryConfig& config, class A, class B>
void selectBy(AscendC::SELMODE mode, const Extent& extent, const Tensor<T>& dst, const Address& bits, const A& a,
              const B& b, const AscendC::BinaryRepeatParams& p) {
    Operand x = side<T, 0, config, B>(a, p.src0BlkStride, p.src0RepStride), y;
    if constexpr (std::is_same_v<B, AscendC::LocalTensor<T>> && !targetHas<Feature::ScalarsEitherSide>) {
        y = operand(b, p.src1BlkStride, p.src1RepStride);
    } else {
        y = side<T, 1, config, A>(b, p.src1BlkStride, p.src1RepStride);
    }
    const bool wantsScalar = mode == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE;
    if (std::is_same_v<A, B> && !wantsScalar) {
        x.isScalar = y.isScalar = false;
    }
    if (wantsScalar != (x.isScalar || y.isScalar)) {
        brokenRule("Select takes a scalar with VSEL_TENSOR_SCALAR_MODE, and with no other mode");
    }
    select(extent, operand(dst, p.dstBlkStride, p.dstRepStride), bits, mode == AscendC::SELMODE::VSEL_CMPMASK_SPR, x,
           y);
}

} // namespace catemu

namespace AscendC {

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode,
             uint32_t count) {
    CATEMU_ACCEPTS(Compare, real | i32, all);
    catemu::compare(catemu::Comparison(mode), catemu::counted(count), dst.address, catemu::operand(a),
                    catemu::operand(b));
}

template <class T, class U, bool setsMask = true, class Mask>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode, Mask mask,
             uint8_t repeats, const BinaryRepeatParams& p) {
    CATEMU_ACCEPTS(Compare, real | i32, all & ~(b8 | b64));
    catemu::underComparisonMask<T, setsMask>(mask, repeats, [&](const catemu::Extent& extent) {
        catemu::compare(catemu::Comparison(mode), extent, dst.address,
                        catemu::operand(a, p.src0BlkStride, p.src0RepStride),
                        catemu::operand(b, p.src1BlkStride, p.src1RepStride));
    });
}

template <class T, bool setsMask = true, class Mask>
void Compare(const LocalTensor<T>& a, const LocalTensor<T>& b, CMPMODE mode, Mask mask, const BinaryRepeatParams& p) {
    CATEMU_ACCEPTS(Compare, real, real);
    catemu::compare(catemu::Comparison(mode), catemu::repeated<T, setsMask>(mask, 1), {},
                    catemu::operand(a, p.src0BlkStride), catemu::operand(b, p.src1BlkStride));
}

#define CATEMU_COMPARE_SCALAR(Name)                                                                                    \
    template <class Stated = BinaryDefaultType, class = BinaryDefaultType, bool = true,                                \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class U, class A, class B>                           \
    void Name(const LocalTensor<U>& dst, const A& a, const B& b, CMPMODE mode, uint32_t count) {                       \
        using T = catemu::EitherElement<A, B>;                                                                         \
        CATEMU_ACCEPTS(Name, real | i32, all);                                                                         \
        static_assert(catemu::scalarFits<Stated, T, B>, #Name " needs a scalar of its tensor's type");                 \
        catemu::compare(catemu::Comparison(mode), catemu::counted(count), dst.address,                                 \
                        catemu::side<T, 0, config, B>(a), catemu::side<T, 1, config, A>(b));                           \
    }                                                                                                                  \
    template <class Stated = BinaryDefaultType, class = BinaryDefaultType, bool setsMask = true,                       \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class U, class A, class B, class Mask>               \
    void Name(const LocalTensor<U>& dst, const A& a, const B& b, CMPMODE mode, Mask mask, uint8_t repeats,             \
              const UnaryRepeatParams& p) {                                                                            \
        using T = catemu::EitherElement<A, B>;                                                                         \
        CATEMU_ACCEPTS(Name, real | i32, all & ~(b8 | b64));                                                           \
        static_assert(catemu::scalarFits<Stated, T, B>, #Name " needs a scalar of its tensor's type");                 \
        catemu::underComparisonMask<T, setsMask>(mask, repeats, [&](const catemu::Extent& extent) {                    \
            catemu::compare(catemu::Comparison(mode), extent, dst.address,                                             \
                            catemu::side<T, 0, config, B>(a, p.srcBlkStride, p.srcRepStride),                          \
                            catemu::side<T, 1, config, A>(b, p.srcBlkStride, p.srcRepStride));                         \
        });                                                                                                            \
    }
CATEMU_COMPARE_SCALAR(Compares)
CATEMU_COMPARE_SCALAR(CompareScalar)
#undef CATEMU_COMPARE_SCALAR

template <class T>
void GetCmpMask(const LocalTensor<T>& dst) {
    catemu::moveComparisonRegister(dst.address, true);
}

template <class T>
void SetCmpMask(const LocalTensor<T>& src) {
    catemu::moveComparisonRegister(src.address, false);
}

template <class Stated = BinaryDefaultType, class = BinaryDefaultType,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class U, class A, class B>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const A& a, const B& b, SELMODE mode,
            uint32_t count) {
    CATEMU_ACCEPTS(Select, real, all);
    static_assert(std::is_same_v<A, B> || catemu::scalarFits<Stated, T, B>,
                  "Select needs a scalar of its tensors' type");
    catemu::selectBy<T, config>(mode, catemu::counted(count), dst, bits.address, a, b, {});
}

template <class Stated = BinaryDefaultType, class = BinaryDefaultType, bool setsMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, class T, class U, class A, class B, class Mask>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const A& a, const B& b, SELMODE mode, Mask mask,
            uint8_t repeats, const BinaryRepeatParams& p) {
    CATEMU_ACCEPTS(Select, real, all & ~(b8 | b64));
    static_assert(std::is_same_v<A, B> || catemu::scalarFits<Stated, T, B>,
                  "Select needs a scalar of its tensors' type");
    catemu::selectBy<T, config>(mode, catemu::repeated<T, setsMask>(mask, repeats), dst, bits.address, a, b, p);
}

// The comparison register holds the bits, or with VSEL_TENSOR_TENSOR_MODE their address.
template <class T, SELMODE mode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, uint8_t repeats,
            const BinaryRepeatParams& p) {
    CATEMU_ACCEPTS(Select, real, all & ~(b8 | b64));
    static_assert(mode != SELMODE::VSEL_TENSOR_SCALAR_MODE, "this Select takes two tensors");
    const catemu::Address bits =
        mode == SELMODE::VSEL_CMPMASK_SPR ? catemu::Address{} : catemu::addressInUb(catemu::comparisonRegister());
    catemu::selectBy<T, DEFAULT_BINARY_CONFIG>(mode, {0, repeats}, dst, bits, a, b, p);
}

// The comparison register holds the scalar.
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& a, uint8_t repeats,
            const BinaryRepeatParams& p) {
    CATEMU_ACCEPTS(Select, real, all & ~(b8 | b64));
    catemu::selectBy<T, DEFAULT_BINARY_CONFIG>(SELMODE::VSEL_TENSOR_SCALAR_MODE, {0, repeats}, dst, bits.address, a,
                                               catemu::fromBits<T>(catemu::comparisonRegister()), p);
}

} // namespace AscendC
