// Softmax, its flash forms and its gradient.
#pragma once

#include "highlevel/operands.h"
#include "highlevel/softmax_tiling.h"

namespace AscendC {

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };
struct SoftmaxConfig {
    constexpr SoftmaxConfig(bool checks, uint32_t rows = 0, uint32_t columns = 0,
                            SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL)
        : isCheckTiling(checks), oriSrcM(rows), oriSrcK(columns), mode(mode) {}

    bool isCheckTiling;
    uint32_t oriSrcM, oriSrcK;
    SoftmaxMode mode;
};
constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG{true};

struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};
struct SoftMaxParams {
    uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
    float alpha = 0.9375;
};

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t dataTypeSize1,
                                                 uint32_t dataTypeSize2, uint32_t localWorkSpaceSize,
                                                 bool isUpdate = false, bool /*isBasicBlock*/ = false,
                                                 bool /*isDataFormatNZ*/ = false, bool /*isFlashOutputBrc*/ = false) {
    using namespace catemu::library;
    const uint32_t row = softmaxRowBytes(Softmax::Form::FlashV2, shape.srcK, dataTypeSize1, dataTypeSize2, isUpdate);
    return softmaxTiling<SoftMaxTiling>(shape.srcM, shape.srcK, dataTypeSize2, localWorkSpaceSize / row);
}

} // namespace AscendC

namespace catemu::library {

// With no shape among its arguments, a function takes the tensor's.
template <class T>
Rows rowsOf(In<T> tensor, const AscendC::SoftMaxShapeInfo& given, bool isNz = false) {
    static_assert(types::accepts<T>(types::real, types::real), "a softmax takes half or float");
    if (given.srcM && given.srcK) {
        return {given.srcM, given.srcK, given.oriSrcM, given.oriSrcK, isNz};
    }
    const AscendC::ShapeInfo own = tensor.GetShapeInfo();
    Rows shape{1, 0, 1, 0, isNz};
    for (int axis = 0; axis < own.shapeDim; ++axis) {
        shape.rows *= axis ? shape.columns : 1;
        shape.columns = own.shape[axis];
    }
    for (int axis = 0; axis < own.originalShapeDim; ++axis) {
        shape.usedRows *= axis ? shape.usedColumns : 1;
        shape.usedColumns = own.originalShape[axis];
    }
    return shape;
}

constexpr bool isCompact(const AscendC::SoftmaxConfig& config) {
    return config.mode == AscendC::SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC;
}

} // namespace catemu::library

// clang-format off
namespace AscendC {

#define CATEMU_OPTIONS bool isReuseSource = false, bool isBasicBlock = false
#define CATEMU_NZ_AND_CONFIG bool isDataFormatNZ = false, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG
#define CATEMU_TILED (, const SoftMaxTiling&, const SoftMaxShapeInfo& shape = {})
#define CATEMU_EARLIER(isUpdate) arrayIf<isUpdate>(inSum), arrayIf<isUpdate>(inMax), arrayIf<isUpdate>(expMax)

// Each takes data and statistics of one type, or half with float.
#define CATEMU_SOFTMAXES(Data, Statistic) \
    CATEMU_BOTH((class T, CATEMU_OPTIONS, CATEMU_NZ_AND_CONFIG), SoftMax, \
        (CATEMU_IN<Data> dst, CATEMU_IN<Statistic> sum, CATEMU_IN<Statistic> max, CATEMU_IN<Data> src), CATEMU_TILED, \
        catemu::library::softmax({"SoftMax", Softmax::Form::Plain, temporary, rowsOf(src, shape, isDataFormatNZ), \
                                  array(dst), array(src), array(sum), array(max)})) \
    CATEMU_BOTH((class T, CATEMU_OPTIONS, CATEMU_NZ_AND_CONFIG), SimpleSoftMax, \
        (CATEMU_IN<Data> dst, CATEMU_IN<Statistic> inSum, CATEMU_IN<Statistic> inMax, CATEMU_IN<Data> src), \
            CATEMU_TILED, \
        catemu::library::softmax({"SimpleSoftMax", Softmax::Form::Simple, temporary, \
            rowsOf(src, shape, isDataFormatNZ), \
                                  array(dst), array(src), {}, {}, array(inSum), array(inMax)})) \
    CATEMU_BOTH((class T, CATEMU_OPTIONS), SoftmaxFlash, \
        (CATEMU_IN<Data> dst, CATEMU_IN<Statistic> sum, CATEMU_IN<Statistic> max, CATEMU_IN<Data> src, \
         CATEMU_IN<Data> expMax, CATEMU_IN<Statistic> inSum, CATEMU_IN<Statistic> inMax), \
        (, const SoftMaxTiling&, bool isUpdate = false, const SoftMaxShapeInfo& shape = {}), \
        catemu::library::softmax({"SoftmaxFlash", Softmax::Form::Flash, temporary, rowsOf(src, shape), array(dst), \
                                  array(src), array(sum), array(max), isUpdate ? array(inSum) : Array{}, \
                                  isUpdate ? array(inMax) : Array{}, isUpdate ? array(expMax) : Array{}})) \
    CATEMU_BOTH((class T, bool isUpdate = false, CATEMU_OPTIONS, CATEMU_NZ_AND_CONFIG), SoftmaxFlashV2, \
        (CATEMU_IN<Data> dst, CATEMU_IN<Statistic> sum, CATEMU_IN<Statistic> max, CATEMU_IN<Data> src, \
         CATEMU_IN<Data> expMax, CATEMU_IN<Statistic> inSum, CATEMU_IN<Statistic> inMax), CATEMU_TILED, \
        catemu::library::softmax({"SoftmaxFlashV2", Softmax::Form::FlashV2, temporary, \
            rowsOf(src, shape, isDataFormatNZ), \
                                  array(dst), array(src), array(sum), array(max), CATEMU_EARLIER(isUpdate), \
                                  isCompact(config)}))
CATEMU_SOFTMAXES(T, T)
CATEMU_SOFTMAXES(half, float)
#undef CATEMU_SOFTMAXES

CATEMU_BOTH((class T, CATEMU_OPTIONS, const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG), SoftMax,
    (CATEMU_IN<T> dst, CATEMU_IN<T> src), CATEMU_TILED,
    catemu::library::softmax({"SoftMax", Softmax::Form::Plain, temporary, rowsOf(src, shape), array(dst), array(src)}))

CATEMU_LIBRARY((class T, bool isReuseSource = false, bool isDataFormatNZ = false), LogSoftMax,
    (CATEMU_IN<T> dst, CATEMU_IN<T> sum, CATEMU_IN<T> max, CATEMU_IN<T> src, CATEMU_IN<uint8_t> sharedTmpBuffer,
     const LogSoftMaxTiling&, const SoftMaxShapeInfo& shape = {}),
    catemu::library::softmax({"LogSoftMax", Softmax::Form::Log, shared(sharedTmpBuffer),
        rowsOf(src, shape, isDataFormatNZ),
                              array(dst), array(src), array(sum), array(max)}))

CATEMU_BOTH((class T, bool isUpdate = false, CATEMU_OPTIONS, CATEMU_NZ_AND_CONFIG), SoftmaxFlashV2,
    (CATEMU_IN<T> dst, CATEMU_IN<T> outReduceMax, CATEMU_IN<T> sum, CATEMU_IN<T> max, CATEMU_IN<T> src,
     CATEMU_IN<T> expMax, CATEMU_IN<T> inSum, CATEMU_IN<T> inMax), CATEMU_TILED,
    if (!isCompact(config)) {
        catemu::brokenRule("with outReduceMax, SoftmaxFlashV2 needs the mode SOFTMAX_OUTPUT_WITHOUT_BRC");
    }
    catemu::library::softmax({"SoftmaxFlashV2", Softmax::Form::FlashV2, temporary, rowsOf(src, shape), array(dst),
        array(src),
                              array(sum), array(max), CATEMU_EARLIER(isUpdate), true, arrayIf<isUpdate>(outReduceMax)}))

CATEMU_BOTH((class T, class U, bool isUpdate = false, CATEMU_OPTIONS, CATEMU_NZ_AND_CONFIG), SoftmaxFlashV3,
    (CATEMU_IN<T> dst, CATEMU_IN<U> mean, CATEMU_IN<U> sum, CATEMU_IN<U> max, CATEMU_IN<T> src, CATEMU_IN<T> expMax,
     CATEMU_IN<U> inMean, CATEMU_IN<U> inSum, CATEMU_IN<U> inMax), (, const SoftMaxTiling&, const SoftMaxParams& p),
    CATEMU_PAIRS(SoftmaxFlashV3, is(f32, f16));
    if (p.splitMeanCnt != 8 || p.loopCnt == 0) {
        catemu::brokenRule("SoftmaxFlashV3 takes a splitMeanCnt of 8, and a loopCnt from 1");
    }
    catemu::library::softmax({"SoftmaxFlashV3", Softmax::Form::FlashV3, temporary,
                              rowsOf(src, {p.srcM, p.srcK, p.oriSrcM, p.oriSrcK}), array(dst), array(src), array(sum),
                              array(max), CATEMU_EARLIER(isUpdate), false, {}, array(mean), arrayIf<isUpdate>(inMean),
                              p.loopCnt, p.alpha}))

CATEMU_BOTH((class T, bool isReuseSource = false, bool isDataFormatNZ = false), SoftmaxGrad,
    (CATEMU_IN<T> dst, CATEMU_IN<T> grad, CATEMU_IN<T> src),
    (, const SoftMaxTiling&, bool isFront = false, const SoftMaxShapeInfo& shape = {}),
    softmaxGradient("SoftmaxGrad", temporary, rowsOf(src, shape, isDataFormatNZ), isFront, array(dst), array(grad),
        array(src)))
CATEMU_BOTH((class T, bool isBasicBlock = false, bool isDataFormatNZ = false), SoftmaxGradFront,
    (CATEMU_IN<T> dst, CATEMU_IN<T> grad, CATEMU_IN<T> src), CATEMU_TILED,
    softmaxGradient("SoftmaxGradFront", temporary, rowsOf(src, shape, isDataFormatNZ), true, array(dst),
        array(grad), array(src)))

#undef CATEMU_EARLIER
#undef CATEMU_TILED
#undef CATEMU_NZ_AND_CONFIG
#undef CATEMU_OPTIONS
// clang-format on

template <class T1, class T2, bool isDataFormatNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(const LocalTensor<T1>& result, const LocalTensor<T2>& max, uint32_t from, T1 to,
                      const SoftMaxShapeInfo& shape) {
    using namespace catemu::library;
    static_assert(Std::is_one_of_v<T2, half, float>, "AdjustSoftMaxRes takes half or float");
    return adjustSoftmax(rowsOf(result, shape, isDataFormatNZ), array(result), array(max), stepSizeMode, from,
                         array(to));
}

} // namespace AscendC
