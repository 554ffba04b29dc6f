// LoadData in 3D: a convolution's windows over a feature map in L1 become the rows of a matrix in L0.
#pragma once

#include "ascendc/tensor.h"
#include "catemu/cube.h"

namespace catemu {
// The 3510's formats of a byte or less have no constructor from a number, so their padding is given as bits.
template <class T>
using PadValue = std::conditional_t<typeOf<T> == Type::Other, uint8_t, T>;
} // namespace catemu

namespace AscendC {

template <class T>
struct LoadData3DParamsV2 {
    using Field = catemu::Field<uint16_t>;

    LoadData3DParamsV2() {}
    LoadData3DParamsV2(const uint8_t pads[4], Field height, Field width, Field channels, Field kExtent, Field mExtent,
                       Field kStart, Field mStart, uint8_t strideW, uint8_t strideH, uint8_t filterW, uint8_t filterH,
                       uint8_t dilationW, uint8_t dilationH, bool transpose, bool smallK, catemu::PadValue<T> padding,
                       bool wider = false, bool taller = false, bool right = false)
        : padList{pads[0], pads[1], pads[2], pads[3]}, l1H(height), l1W(width), channelSize(channels),
          kExtension(kExtent), mExtension(mExtent), kStartPt(kStart), mStartPt(mStart), strideW(strideW),
          strideH(strideH), filterW(filterW), filterH(filterH), dilationFilterW(dilationW), dilationFilterH(dilationH),
          enTranspose(transpose), enSmallK(smallK), padValue(padding), filterSizeW(wider), filterSizeH(taller),
          fMatrixCtrl(right) {}

    uint8_t padList[4] = {};
    Field l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false;
    catemu::PadValue<T> padValue{};
    bool filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

struct LoadData3DParamsV2Pro {
    LoadData3DParamsV2Pro() {}
    LoadData3DParamsV2Pro(catemu::Field<uint16_t> channels, bool transpose, bool smallK, bool wider, bool taller,
                          bool right, uint64_t extents, uint64_t filter)
        : channelSize(channels), enTranspose(transpose), enSmallK(smallK), filterSizeW(wider), filterSizeH(taller),
          fMatrixCtrl(right), extConfig(extents), filterConfig(filter) {}

    catemu::Field<uint16_t> channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

struct LoadDataRepeatParam {
    LoadDataRepeatParam() {}
    LoadDataRepeatParam(uint16_t stride, uint8_t times, uint8_t mode)
        : repeatStride(stride), repeatTime(times), repeatMode(mode) {}

    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0, reserved = 0;
};

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true, isSetPadding = true;
};
constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};

inline void SetFmatrix(uint16_t height, uint16_t width, const uint8_t pads[4], FmatrixMode mode) {
    catemu::cubeModes().featureMaps[static_cast<int>(mode)] = {height, width, pads[0], pads[1], pads[2], pads[3]};
}

// The devkit's internal name, which CATLASS calls.
inline void Load3DSetFMatrixCal(uint16_t height, uint16_t width, const uint8_t pads[4]) {
    SetFmatrix(height, width, pads, FmatrixMode::FMATRIX_LEFT);
}

template <class T>
void SetLoadDataPaddingValue(T value) {
    catemu::cubeModes().padding = catemu::repeated(value);
}

template <class T>
void Load3DSetPaddingCal(T value) {
    SetLoadDataPaddingValue(value);
}

inline void SetLoadDataRepeat(const LoadDataRepeatParam& p) {
    catemu::cubeModes().repeat = {p.repeatStride, p.repeatTime, p.repeatMode != 0};
}

inline void SetLoadDataBoundary(uint32_t boundary) {
    if (boundary) {
        catemu::unsupported("SetLoadDataBoundary other than 0");
    }
}

} // namespace AscendC

namespace catemu {

template <bool setsFeatureMap, bool setsPadding, class T>
void issueLoad3d(const Tensor<T>& dst, const Tensor<T>& src, const AscendC::LoadData3DParamsV2<T>& p) {
    if (p.enSmallK) {
        brokenRule("LoadData: no current chip has enSmallK");
    }
    if constexpr (setsFeatureMap) {
        AscendC::Load3DSetFMatrixCal(p.l1H, p.l1W, p.padList);
    }
    if constexpr (setsPadding) {
        AscendC::SetLoadDataPaddingValue(p.padValue);
    }
    load3d({dst.address,
            src.address,
            AscendC::SizeOfBits<T>::value,
            p.channelSize,
            p.kExtension,
            p.mExtension,
            p.kStartPt,
            p.mStartPt,
            {p.strideW, p.filterW + 256 * p.filterSizeW, p.dilationFilterW},
            {p.strideH, p.filterH + 256 * p.filterSizeH, p.dilationFilterH},
            p.enTranspose,
            p.fMatrixCtrl});
}

} // namespace catemu

namespace AscendC {

template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<catemu::Same<T>>& p) {
    if constexpr (!catemu::targetHas<catemu::Feature::LegacyLoads>) {
        catemu::cubeModes().repeat.toStride = ((p.enTranspose ? p.kExtension : p.mExtension) + 15) / 16;
    }
    catemu::issueLoad3d<config.isSetFMatrix, config.isSetPadding>(dst, src, p);
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& p) {
    const auto word = [&](int index) { return uint16_t(p.extConfig >> 16 * index); };
    const auto byte = [&](int index) { return uint8_t(p.filterConfig >> 8 * index); };
    const uint8_t unused[4] = {};
    catemu::issueLoad3d<false, false, T>(
        dst, src, {unused,        0,          0,       p.channelSize, word(0),       word(1),      word(2),
                   word(3),       byte(0),    byte(1), byte(2),       byte(3),       byte(4),      byte(5),
                   p.enTranspose, p.enSmallK, {},      p.filterSizeW, p.filterSizeH, p.fMatrixCtrl});
}

#if CATEMU_ARCH == 3510
struct LoadDataRepeatParamWithStride {
    LoadDataRepeatParamWithStride() {}
    LoadDataRepeatParamWithStride(uint16_t stride, uint8_t times, uint8_t mode, uint16_t toStride)
        : repeatStride(stride), dstStride(toStride), repeatTime(times), repeatMode(mode) {}

    uint16_t repeatStride = 0, dstStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0;
};

inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& p) {
    catemu::cubeModes().repeat = {p.repeatStride, p.repeatTime, p.repeatMode != 0, p.dstStride};
}

template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG>
void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<T>& p) {
    catemu::issueLoad3d<config.isSetFMatrix, config.isSetPadding>(dst, src, p);
}
#endif

} // namespace AscendC
