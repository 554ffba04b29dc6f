// LoadData: fractals from L1 into L0A and L0B.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

struct LoadData2DParams {
    using Field = catemu::Field<uint16_t>;

    LoadData2DParams() {}
    LoadData2DParams(Field start, catemu::Field<uint8_t> repeats, Field stride, uint8_t sid, Field gap, bool transpose,
                     uint8_t mode)
        : startIndex(start), dstGap(gap), srcStride(stride), repeatTimes(repeats), ifTranspose(transpose), sid(sid),
          addrMode(mode) {}

    Field startIndex = 0, dstGap = 0, srcStride = 0;
    catemu::Field<uint8_t> repeatTimes = 0;
    bool ifTranspose = false;
    uint8_t sid = 0, addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2dTransposeParams {
    using Field = catemu::Field<uint16_t>;

    LoadData2dTransposeParams() {}
    LoadData2dTransposeParams(Field start, catemu::Field<uint8_t> repeats, Field stride, Field gap, Field fractalGap,
                              uint8_t mode = 0)
        : startIndex(start), srcStride(stride), dstGap(gap), dstFracGap(fractalGap), repeatTimes(repeats),
          addrMode(mode) {}

    Field startIndex = 0, srcStride = 0, dstGap = 0, dstFracGap = 0;
    catemu::Field<uint8_t> repeatTimes = 0;
    uint8_t addrMode = 0;
};

struct LoadData2DParamsV2 {
    using Field = catemu::Field<uint16_t>;
    using Start = catemu::Field<uint32_t>;

    LoadData2DParamsV2() {}
    LoadData2DParamsV2(Start mStart, Start kStart, Field mStep, Field kStep, catemu::Field<int32_t> fromStride,
                       Field toStride, bool transpose, uint8_t sid)
        : mStartPosition(mStart), kStartPosition(kStart), mStep(mStep), kStep(kStep), dstStride(toStride),
          srcStride(fromStride), ifTranspose(transpose), sid(sid) {}

    Start mStartPosition = 0, kStartPosition = 0;
    Field mStep = 0, kStep = 0, dstStride = 0;
    catemu::Field<int32_t> srcStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

template <class T>
struct LoadData3DParamsV2 {
    uint8_t padList[4] = {};
    catemu::Field<uint16_t> l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0,
                            mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false;
    T padValue{};
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true, isSetPadding = true;
};
constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[4], FmatrixMode mode) {
    catemu::modes().featureMapPixels[static_cast<int>(mode)] = int64_t{height} * width;
    catemu::modes().featureMapPadded[static_cast<int>(mode)] = pads[0] || pads[1] || pads[2] || pads[3];
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const catemu::Tensor<T>& src, const LoadData2DParams& p) {
    catemu::load2d({dst.address, src.address, sizeof(T), p.startIndex, p.repeatTimes, p.srcStride, p.dstGap,
                    catemu::exactly(0), p.ifTranspose, false, p.addrMode != 0});
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2dTransposeParams& p) {
    catemu::load2d({dst.address, src.address, SizeOfBits<T>::value / 8, p.startIndex, p.repeatTimes, p.srcStride,
                    p.dstGap, p.dstFracGap, true, true, p.addrMode != 0});
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParamsV2& p) {
    static_assert(catemu::is3510 && sizeof(T), "LoadData2DParamsV2 needs the 3510");
    catemu::load2dV2({dst.address, src.address, sizeof(T), p.mStartPosition, p.kStartPosition, p.mStep, p.kStep,
                      p.srcStride, p.dstStride, p.ifTranspose});
}

template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<T>& p) {
    if (config.isSetFMatrix) {
        SetFmatrix(p.l1H, p.l1W, p.padList, FmatrixMode::FMATRIX_LEFT);
    }
    const bool pointwise = p.filterW == 1 && p.filterH == 1 && p.strideW == 1 && p.strideH == 1 && !p.filterSizeW &&
                           !p.filterSizeH && !p.enSmallK;
    catemu::load3d({dst.address, src.address, SizeOfBits<T>::value / 8, p.channelSize, p.kExtension, p.mExtension,
                    p.kStartPt, p.mStartPt, pointwise, p.enTranspose, p.fMatrixCtrl});
}

} // namespace AscendC
