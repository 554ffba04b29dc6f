// The host's sizes for quantisation and its inverses.
#pragma once

#include "highlevel/host/shapes.h"

// clang-format off
namespace AscendC {

#define CATEMU_QUANTISES(Name) \
    CATEMU_SIZES(Get##Name##MaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t, CATEMU_MAX_MIN), \
        quantiseScratch(shape.GetShapeSize())) \
    inline void Get##Name##TmpBufferFactorSize(CATEMU_FACTORS) { \
        using namespace catemu::library; \
        giveFactors(1, [](int64_t count) { return quantiseScratch(count).most; }, maxLiveNodeCount, extraBuffer); \
    }
CATEMU_QUANTISES(AscendQuant)
CATEMU_QUANTISES(Quantize)
#undef CATEMU_QUANTISES

// Here the constant is in floats, as their pages have it.
#define CATEMU_DEQUANTISES(Name) \
    CATEMU_SIZES(Get##Name##MaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t, CATEMU_MAX_MIN), \
                 dequantiseScratch(rowsOf(shape), columnsOf(shape))) \
    inline void Get##Name##TmpBufferFactorSize(CATEMU_SHAPE shape, CATEMU_FACTORS) { \
        using namespace catemu::library; \
        const int64_t columns = columnsOf(shape); \
        const bool isRow = shape.GetDimNum() == 1; \
        giveFactors(isRow ? 4 : 4 * columns, \
                    [=](int64_t n) { return (isRow ? dequantiseScratch(1, n) : dequantiseScratch(n, columns)).most; }, \
                    maxLiveNodeCount, extraBuffer); \
        extraBuffer /= sizeof(float); \
    }
CATEMU_DEQUANTISES(AscendDequant)
CATEMU_DEQUANTISES(Dequantize)
#undef CATEMU_DEQUANTISES

#define CATEMU_WEIGHTS CATEMU_SHAPE shape, CATEMU_SHAPE scales, bool isTranspose, TensorDataType from, TensorDataType to
#define CATEMU_SCRATCH \
    antiQuantiseScratch({rowsOf(shape), columnsOf(shape), \
        from == ge::DT_FLOAT4_E2M1 || from == ge::DT_FLOAT4_E1M2 ? 0 : 2}, \
                        scales.GetShapeSize(), isTranspose, to == ge::DT_FLOAT16)
CATEMU_EACH_SIZE(AscendAntiQuant, (CATEMU_WEIGHTS), CATEMU_SCRATCH)
CATEMU_SIZES(GetAscendAntiQuantMaxMinTmpSize, (CATEMU_WEIGHTS, CATEMU_MAX_MIN), CATEMU_SCRATCH)
inline void GetAscendAntiQuantTmpBufferFactorSize(CATEMU_WEIGHTS, CATEMU_FACTORS) {
    const uint32_t most = GetAscendAntiQuantMaxTmpSize(shape, scales, isTranspose, from, to);
    maxLiveNodeCount = most && scales.GetShapeSize() == 1;
    extraBuffer = maxLiveNodeCount ? 0 : most;
}
CATEMU_SIZES(GetAntiQuantizeMaxMinTmpSize, (CATEMU_WEIGHTS, CATEMU_MAX_MIN), Scratch{})
inline void GetAntiQuantizeTmpBufferFactorSize(CATEMU_SHAPE, CATEMU_SHAPE, TensorDataType, TensorDataType,
    CATEMU_FACTORS) {
    maxLiveNodeCount = extraBuffer = 0;
}
#undef CATEMU_SCRATCH
#undef CATEMU_WEIGHTS

} // namespace AscendC
// clang-format on
