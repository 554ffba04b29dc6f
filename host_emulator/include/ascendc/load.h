// LoadData: fractals from L1 into L0A and L0B.
#pragma once

#include "ascendc/tensor.h"
#include "catemu/cube.h"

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
void LoadData(const LocalTensor<T>& dst, const catemu::Tensor<T>& src, const LoadData2DParams& p) {
    catemu::load2d({dst.address,
                    src.address,
                    SizeOfBits<T>::value,
                    p.startIndex,
                    p.repeatTimes,
                    p.srcStride,
                    p.dstGap,
                    {},
                    {},
                    p.ifTranspose,
                    p.addrMode != 0,
                    catemu::Load2d::Form::Plain});
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2dTransposeParams& p) {
    catemu::load2d({dst.address,
                    src.address,
                    SizeOfBits<T>::value,
                    p.startIndex,
                    p.repeatTimes,
                    p.srcStride,
                    p.dstGap,
                    p.dstFracGap,
                    {},
                    true,
                    p.addrMode != 0,
                    catemu::Load2d::Form::Squares});
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const catemu::Tensor<T>& src, const LoadData2DParamsV2& p) {
    static_assert(!catemu::targetHas<catemu::Feature::LegacyLoads> && sizeof(T), "LoadData2DParamsV2 needs the 3510");
    catemu::load2dV2({dst.address, src.address, SizeOfBits<T>::value, p.mStartPosition, p.kStartPosition, p.mStep,
                      p.kStep, p.srcStride, p.dstStride, p.ifTranspose});
}

#if CATEMU_ARCH == 3510
struct LoadData2dTransposeParamsV2 : LoadData2dTransposeParams {
    LoadData2dTransposeParamsV2() {}
    LoadData2dTransposeParamsV2(Field start, catemu::Field<uint8_t> repeats, Field stride, Field gap,
                                Field toFractalGap, Field fromFractalGap, uint8_t mode = 0)
        : LoadData2dTransposeParams(start, repeats, stride, gap, toFractalGap, mode), srcFracGap(fromFractalGap) {}

    Field srcFracGap = 0;
};

template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2dTransposeParamsV2& p) {
    catemu::load2d({dst.address, src.address, SizeOfBits<T>::value, p.startIndex, p.repeatTimes, p.srcStride, p.dstGap,
                    p.dstFracGap, p.srcFracGap, true, p.addrMode != 0, catemu::Load2d::Form::SquaresByFractal});
}

struct LoadData2DMxParams {
    using Field = catemu::Field<uint16_t>;
    using Step = catemu::Field<uint8_t>;

    LoadData2DMxParams() {}
    LoadData2DMxParams(Field xStart, Field yStart, Step xStep, Step yStep, Field fromStride, Field toStride)
        : xStartPosition(xStart), yStartPosition(yStart), srcStride(fromStride), dstStride(toStride), xStep(xStep),
          yStep(yStep) {}

    Field xStartPosition = 0, yStartPosition = 0, srcStride = 0, dstStride = 0;
    Step xStep = 0, yStep = 0;
};

template <class T, class U>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& scales,
              const LoadData2DParamsV2& p, const LoadData2DMxParams& mx) {
    static_assert(Std::is_one_of_v<T, fp4x2_e2m1_t, fp4x2_e1m2_t, fp8_e4m3fn_t, fp8_e5m2_t> &&
                      SizeOfBits<T>::value == SizeOfBits<U>::value,
                  "only 4-bit and 8-bit floats have scales");
    LoadData(dst.template ReinterpretCast<T>(), src, p);
    catemu::loadScales({dst.address, scales.address, mx.xStartPosition, mx.yStartPosition, mx.xStep, mx.yStep,
                        mx.srcStride, mx.dstStride});
}
#else
template <class T = int8_t, class U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& indices,
                        const LoadData2DParams& p) {
    static_assert(std::is_same_v<T, int8_t> && std::is_same_v<U, uint8_t>,
                  "a sparse matrix is int8_t, with uint8_t indices");
    LoadData(dst, src, LoadData2DParams(p.startIndex, p.repeatTimes, 1, 0, 0, false, 0));
    catemu::loadIndices(dst.address, indices.address, p.startIndex, p.repeatTimes);
}
#endif

} // namespace AscendC
