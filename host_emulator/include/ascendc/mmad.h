// Mmad and its modes.
#pragma once

#include "ascendc/launch.h"
#include "ascendc/tensor.h"
#include "catemu/cube.h"

namespace AscendC {

struct MmadParams {
    using Field = catemu::Field<uint16_t>;

    MmadParams() {}
    MmadParams(Field m, Field n, Field k, uint8_t unitFlag, bool fromBias, bool zero)
        : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixSource(fromBias), cmatrixInitVal(zero) {}
    MmadParams(Field m, Field n, Field k, bool accumulate, int32_t, bool, bool, bool)
        : m(m), n(n), k(k), isBias(accumulate) {}

    Field m = 0, n = 0, k = 0;
    catemu::Field<uint8_t> unitFlag = 0;
    bool isBias = false, kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;
    int32_t fmOffset = 0; // no current chip reads this or the next three
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;
#if CATEMU_ARCH == 3510
    bool disableGemv = false;
#endif
};

enum class HF32Mode { DISABLE, ENABLE };
enum class HF32TransMode { NEAREST_EVEN, NEAREST_ZERO };

inline void SetHF32Mode(bool enable) { catemu::cubeModes().hf32 = enable; }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool mode) { catemu::cubeModes().hf32TiesAway = mode; }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which Mmad walks its fractals changes speed and never results.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

} // namespace AscendC

namespace catemu {

template <class T>
constexpr bool isFloat8 = narrowOf<T> == Narrow::E4M3 || narrowOf<T> == Narrow::E5M2;
template <class T>
constexpr bool isFloat4 = narrowOf<T> == Narrow::E2M1 || narrowOf<T> == Narrow::E1M2;
template <class T>
constexpr bool isScaled = isFloat4<T> || AscendC::Std::is_one_of_v<T, AscendC::mx_fp8_e4m3_t, AscendC::mx_fp8_e5m2_t>;

template <Mmad::Form form, class C, class A, class B>
void issueMmad(const Tensor<C>& c, const Tensor<A>& a, const Tensor<B>& b, const AscendC::MmadParams& p,
               const Address* biasTensor = nullptr) {
    using AscendC::Std::is_one_of_v;
    constexpr bool small = (isFloat8<A> && isFloat8<B>) || (isFloat4<A> && isFloat4<B>), same = std::is_same_v<A, B>;
    constexpr bool floats = small || (same && (is_one_of_v<A, half, bfloat16_t, float> || narrowOf<A> == Narrow::HiF8));
    constexpr bool integers = same && (std::is_same_v<A, int8_t> ||
                                       (targetHas<Feature::Int4Products> && std::is_same_v<A, AscendC::int4b_t>));
    static_assert(((std::is_same_v<C, float> && floats) || (std::is_same_v<C, int32_t> && integers)) &&
                      isScaled<A> == isScaled<B> && (form != Mmad::Form::Scaled || small) &&
                      (form != Mmad::Form::Sparse || std::is_same_v<A, int8_t>),
                  "Mmad does not support this combination of types");
#ifndef CATEMU_CLANG
    (void)hasCubeCode<C>;
#endif
#if CATEMU_ARCH == 3510
    const bool gemv = !p.disableGemv;
#else
    const bool gemv = form != Mmad::Form::Sparse;
#endif
    Address bias;
    if (biasTensor) {
        bias = *biasTensor;
    } else if (p.cmatrixSource) {
        bias.space = Space::Bias;
        bias.end = chipInfo().capacity[static_cast<int>(bias.space)];
    }
    mmad({c.address, a.address, b.address, bias, typeOf<A>, narrowOf<A>, narrowOf<B>, p.m, p.n, p.k, p.unitFlag,
          p.cmatrixInitVal && !p.isBias, p.kDirectionAlign, gemv, isScaled<A> ? Mmad::Form::Scaled : form});
}

} // namespace catemu

namespace AscendC {

#define CATEMU_MMAD(Name, form)                                                                                        \
    template <class C, class A, class B>                                                                               \
    void Name(const LocalTensor<C>& dst, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& p) {      \
        catemu::issueMmad<catemu::Mmad::Form::form>(dst, a, b, p);                                                     \
    }                                                                                                                  \
    template <class C, class A, class B, class Bias>                                                                   \
    void Name(const LocalTensor<C>& dst, const LocalTensor<A>& a, const LocalTensor<B>& b,                             \
              const LocalTensor<Bias>& bias, const MmadParams& p) {                                                    \
        static_assert(std::is_same_v<C, Bias>, "the bias must have the accumulator's type");                           \
        catemu::issueMmad<catemu::Mmad::Form::form>(dst, a, b, p, &bias.address);                                      \
    }
CATEMU_MMAD(Mmad, Plain)
#if CATEMU_ARCH == 3510
CATEMU_MMAD(MmadMx, Scaled)
#else
template <class C = int32_t, class T = int8_t>
void MmadWithSparse(const LocalTensor<C>& dst, const LocalTensor<T>& a, const LocalTensor<T>& b, const MmadParams& p) {
    catemu::issueMmad<catemu::Mmad::Form::Sparse>(dst, a, b, p);
}
#endif
#undef CATEMU_MMAD

} // namespace AscendC
