// Mmad and its modes.
#pragma once

#include "ascendc/tensor.h"
#include "ascendc/launch.h"

namespace AscendC {

struct MmadParams {
    using Field = catemu::Field<uint16_t>;

    MmadParams() {}
    MmadParams(Field m, Field n, Field k, uint8_t unitFlag, bool fromBias, bool zero)
        : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixSource(fromBias), cmatrixInitVal(zero) {}

    Field m = 0, n = 0, k = 0;
    catemu::Field<uint8_t> unitFlag = 0;
    bool isBias = false, kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;
#if __NPU_ARCH__ == 3510
    bool disableGemv = false;
#endif
};

enum class HF32Mode { DISABLE, ENABLE };
enum class HF32TransMode { NEAREST_EVEN, NEAREST_ZERO };

inline void SetHF32Mode(bool enable) { catemu::modes().hf32 = enable; }
inline void SetHF32Mode(HF32Mode mode) { SetHF32Mode(mode == HF32Mode::ENABLE); }
inline void SetHF32TransMode(bool mode) { catemu::modes().hf32TiesAway = mode; }
inline void SetHF32TransMode(HF32TransMode mode) { SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO); }

// The order in which Mmad walks its fractals changes speed and never results.
inline void SetMMLayoutTransform(bool) {}
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}

} // namespace AscendC

namespace catemu {

template <class C, class A, class B>
void issueMmad(const Tensor<C>& c, const Tensor<A>& a, const Tensor<B>& b, const Address& bias,
               const AscendC::MmadParams& p) {
    constexpr bool floats = std::is_same_v<C, float> && AscendC::Std::is_one_of_v<A, half, bfloat16_t, float>;
    constexpr bool integers = std::is_same_v<C, int32_t> && std::is_same_v<A, int8_t>;
    static_assert(typeOf<A> == Type::Other || (std::is_same_v<A, B> && (floats || integers)),
                  "Mmad does not support this combination of types");
    (void)hasCubeCode<C>;
#if __NPU_ARCH__ == 3510
    const bool gemv = !p.disableGemv;
#else
    const bool gemv = true;
#endif
    mmad({c.address, a.address, b.address, bias, typeOf<A>, p.m, p.n, p.k, p.unitFlag, p.cmatrixInitVal && !p.isBias,
          p.kDirectionAlign, gemv});
}

} // namespace catemu

namespace AscendC {

template <class C, class A, class B>
void Mmad(const LocalTensor<C>& dst, const LocalTensor<A>& a, const LocalTensor<B>& b, const MmadParams& p) {
    catemu::Address bias;
    if (p.cmatrixSource) {
        bias.space = catemu::Space::Bias;
        bias.end = catemu::chipInfo().capacity[static_cast<int>(bias.space)];
    }
    catemu::issueMmad(dst, a, b, bias, p);
}

template <class C, class A, class B, class Bias>
void Mmad(const LocalTensor<C>& dst, const LocalTensor<A>& a, const LocalTensor<B>& b, const LocalTensor<Bias>& bias,
          const MmadParams& p) {
    static_assert(std::is_same_v<C, Bias>, "the bias must have the accumulator's type");
    catemu::issueMmad(dst, a, b, bias.address, p);
}

} // namespace AscendC
