// The Matmul API's other template arguments, and the small helpers that programs borrow from it.
#pragma once

#include "kernel_operator.h"
#include "lib/matmul/tiling.h"

CATEMU_BEGIN_DEVICE_API

#include "catemu/matmul.h"

namespace AscendC {

template <TPosition POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false, LayoutMode LAYOUT = LayoutMode::NONE,
          bool IBSHARE = false, TPosition SRCPOS = TPosition::GM>
struct MatmulType {
    using T = TYPE;
    static constexpr TPosition pos = POSITION, srcPos = SRCPOS;
    static constexpr CubeFormat format = FORMAT;
    static constexpr LayoutMode layout = LAYOUT;
    static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE;
};

template <TPosition POSITION, TPosition INDEX_POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false,
          LayoutMode LAYOUT = LayoutMode::NONE, bool IBSHARE = false>
struct SparseMatmulType : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LAYOUT, IBSHARE> {
    static constexpr TPosition indexPosition = INDEX_POSITION;
};

template <TPosition POSITION, TPosition SCALE_POSITION, CubeFormat FORMAT, class TYPE, bool ISTRANS = false,
          TPosition SRCPOS = TPosition::GM, CubeFormat SCALE_FORMAT = FORMAT, bool SCALE_ISTRANS = ISTRANS,
          TPosition SCALE_SRCPOS = SRCPOS>
struct MatmulTypeWithScale : MatmulType<POSITION, FORMAT, TYPE, ISTRANS, LayoutMode::NONE, false, SRCPOS> {
    static constexpr TPosition scalePosition = SCALE_POSITION, srcScalePos = SCALE_SRCPOS;
    static constexpr CubeFormat scaleFormat = SCALE_FORMAT;
    static constexpr bool isScaleTrans = SCALE_ISTRANS;
};

template <class Type, class = void>
struct HasSparseIndex : std::false_type {};
template <class Type>
struct HasSparseIndex<Type, std::void_t<decltype(Type::indexPosition)>> : std::true_type {};
template <class Type, class = void>
struct HasScalePosition : std::false_type {};
template <class Type>
struct HasScalePosition<Type, std::void_t<decltype(Type::scalePosition)>> : std::true_type {};

struct DataCopyOutParams {
    uint8_t quantMode = 0;
    uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
    uint32_t dstStride = 0;
    uint16_t oriNSize = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0;
    int curM = 0, curN = 0;
    uint64_t cbufWorkspaceAddr = 0;
};

template <
    void (*DataCopyOut)(const __gm__ void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t) = nullptr,
    void (*CopyA1)(const LocalTensor<int8_t>&, const __gm__ void*, int, int, int, int, uint64_t, uint64_t) = nullptr,
    void (*CopyB1)(const LocalTensor<int8_t>&, const __gm__ void*, int, int, int, int, uint64_t, uint64_t) = nullptr>
struct MatmulCallBackFunc {
    static constexpr auto DataCopyOutPtr = DataCopyOut;
    static constexpr auto CopyA1Ptr = CopyA1, CopyB1Ptr = CopyB1;
};

namespace Impl {

constexpr int32_t QUEUE_DEPTH = 1, L1_SIZE = 512 * 1024;

namespace Detail {
#define CATEMU_POLICY(Name, which)                                                                                     \
    template <const auto& MM_CFG, class IMPL, class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>               \
    struct Name {                                                                                                      \
        static constexpr auto emulated = catemu::matmul::Policy::which;                                                \
    };
CATEMU_POLICY(MatmulPolicy, Plain)
CATEMU_POLICY(TrianUpperMatmulPolicy, Upper)
CATEMU_POLICY(TrianLowerMatmulPolicy, Lower)
CATEMU_POLICY(NBuffer33MatmulPolicy, Buffer33)
CATEMU_POLICY(MatmulWithScalePolicy, Scaled)
CATEMU_POLICY(SplitMMatmulPolicy, SplitM)
CATEMU_POLICY(SplitNMatmulPolicy, SplitN)
#undef CATEMU_POLICY
} // namespace Detail

} // namespace Impl

template <class T>
struct GetMmDstType {
    using Type = std::conditional_t<Std::is_one_of_v<T, int8_t, int4b_t>, int32_t, float>;
};

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

constexpr bool PhyPosIsGM(TPosition position) { return catemu::spaceOf(position) == catemu::Space::GM; }
constexpr bool PhyPosIsUB(TPosition position) { return catemu::spaceOf(position) == catemu::Space::UB; }
constexpr bool PhyPosIsL1(TPosition position) { return catemu::spaceOf(position) == catemu::Space::L1; }
constexpr bool PhyPosIsL0C(TPosition position) { return catemu::spaceOf(position) == catemu::Space::L0C; }

template <class T>
constexpr T Ceil(T dividend, T divisor) {
    return divisor == 0 ? 0 : (dividend + divisor - 1) / divisor;
}
template <class T>
constexpr T CeilAlign(T value, T unit) {
    return Ceil<T>(value, unit) * unit;
}
// Arguments of two types reach these, which keep 16 bits of each.
inline uint16_t CeilDiv(uint16_t dividend, uint16_t divisor) { return Ceil<int>(dividend, divisor); }
inline uint16_t CeilAlign(uint16_t value, uint16_t unit) { return CeilAlign<int>(value, unit); }
template <class T>
constexpr T Align(T value, T unit) {
    return CeilAlign<T>(value, unit);
}
template <class T>
constexpr T AlignDown(T value, T unit) {
    return unit == 0 ? 0 : value / unit * unit;
}

// Names from inside the devkit's Matmul, which kernels borrow.
template <class T>
constexpr int32_t AuxGetC0Size() {
    return 256 / SizeOfBits<T>::value;
}
enum class McgShfMode { SINGLE_DST_MODE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N, RESERVED };
#if CATEMU_HAS_REGISTERS
namespace Impl {
constexpr FixpipeConfig CFG_ROW_MAJOR_UB{CO2Layout::ROW_MAJOR, true}, CFG_NZ_UB{CO2Layout::NZ, true};
}
#endif

} // namespace AscendC

CATEMU_END_DEVICE_API

#define MATMUL_POLICY_DEFAULT_OF(Default)                                                                              \
    template <const auto& = MM_CFG, class...>                                                                          \
    class MATMUL_POLICY = AscendC::Impl::Detail::Default

namespace matmul = AscendC;
