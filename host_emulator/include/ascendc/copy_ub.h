// Copies between GM and UB that rearrange as they go: slices, many dimensions, NZ to ND, and loops.
#pragma once

#include "ascendc/copy.h"
#include "catemu/copy_ub.h"

namespace AscendC {

struct SliceInfo {
    uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 32, shapeValue = 0;
};

template <class T>
void DataCopy(const catemu::Tensor<T>& dst, const catemu::Tensor<T>& src, const SliceInfo to[], const SliceInfo from[],
              uint32_t dimensions = 1) {
    catemu::Slice slices[2][8];
    if (dimensions < 1 || dimensions > 8) {
        catemu::brokenRule("DataCopy takes slices of 1 to 8 dimensions");
    }
    __builtin_memcpy(slices[0], to, dimensions * sizeof(SliceInfo));
    __builtin_memcpy(slices[1], from, dimensions * sizeof(SliceInfo));
    catemu::copySlices(dst.address, src.address, sizeof(T), slices[0], slices[1], dimensions);
}

struct Nz2NdParamsFull {
    uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0, dstDStride = 0,
             dstNdMatrixStride = 1;
};

template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& p) {
    if (p.dValue % 16 != 0) {
        catemu::brokenRule("from NZ to ND, dValue must be a multiple of 16");
    }
    catemu::copyStrided({dst.address,
                         src.address,
                         sizeof(T),
                         4,
                         {{16, 1, 1},
                          {p.dValue / 16, 16 * p.srcNStride, 16},
                          {p.nValue, 16, p.dstDStride},
                          {p.ndNum, 256 * p.srcNdMatrixStride, p.dstNdMatrixStride}}});
}

#if CATEMU_ARCH == 3510

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
    bool ascOptimize = false;
};
constexpr NdDmaConfig kDefaultNdDmaConfig{};

template <uint8_t dimensions>
struct MultiCopyLoopInfo {
    static_assert(dimensions >= 1 && dimensions <= 5, "this copy has 1 to 5 dimensions");
    uint64_t loopSrcStride[dimensions] = {};
    uint32_t loopDstStride[dimensions] = {}, loopSize[dimensions] = {};
    uint8_t loopLpSize[dimensions] = {}, loopRpSize[dimensions] = {};
};

template <class T, uint8_t dimensions>
struct MultiCopyParams {
    MultiCopyLoopInfo<dimensions> loopInfo;
    T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
constexpr NdDmaConfig kDefaultMultiCopyConfig{};
template <uint8_t dimensions>
using NdDmaLoopInfo = MultiCopyLoopInfo<dimensions>;
template <class T, uint8_t dimensions>
using NdDmaParams = MultiCopyParams<T, dimensions>;

template <class T, uint8_t dimensions, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const MultiCopyParams<T, dimensions>& p) {
    catemu::StridedCopy copy{dst.address,
                             src.address,
                             sizeof(T),
                             dimensions,
                             {},
                             config.isNearestValueMode,
                             catemu::bitsOf(p.constantValue)};
    for (int axis = 0; axis < dimensions; ++axis) {
        const auto& loop = p.loopInfo;
        copy.axes[axis] = {loop.loopSize[axis], int64_t(loop.loopSrcStride[axis]), loop.loopDstStride[axis],
                           config.loopLpSize == config.unsetPad ? loop.loopLpSize[axis] : config.loopLpSize,
                           config.loopRpSize == config.unsetPad ? loop.loopRpSize[axis] : config.loopRpSize};
    }
    catemu::copyStrided(copy);
}

// Its cache is not emulated: every such copy reads GM itself.
inline void NdDmaDci() {}

struct LoopModeParams {
    uint32_t loop1Size = 0, loop2Size = 0;
    uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

inline void SetLoopModePara(const LoopModeParams& p, DataCopyMVType path) {
    auto& loops = catemu::modes().copyLoops[static_cast<int>(path)];
    loops[0] = {p.loop1Size, int64_t(p.loop1SrcStride), int64_t(p.loop1DstStride)};
    loops[1] = {p.loop2Size, int64_t(p.loop2SrcStride), int64_t(p.loop2DstStride)};
}

inline void ResetLoopModePara(DataCopyMVType path) { SetLoopModePara({1, 1}, path); }

#endif

} // namespace AscendC
