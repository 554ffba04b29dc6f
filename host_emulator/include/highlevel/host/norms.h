// The host's sizes and tilings for the normalisations. A tiling gets its shapes and reciprocals, and no more.
#pragma once

#include "highlevel/host/shapes.h"

namespace catemu::library {

// Of a shape [B, S, H], which may have the unpadded H as a fourth length.
inline Table tokensOf(Shape shape, int64_t width, bool reusesSource = false) {
    return {shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), width, reusesSource};
}

// Returns the reciprocal of the unpadded H.
template <class Tiling>
float setLengths(Tiling& tiling, Shape shape, int64_t usedColumns) {
    tiling.bLength = shape.GetDim(0);
    tiling.sLength = shape.GetDim(1);
    tiling.hLength = shape.GetDim(2);
    tiling.originalHLength = usedColumns;
    return 1.0f / usedColumns;
}

inline bool isBasicBlock(const Table& table) {
    return table.rows % 8 == 0 && table.columns % 64 == 0 && table.columns < 2048;
}

inline bool pads(Shape padded, Shape shape, int64_t width) {
    return padded.GetDimNum() == 3 && shape.GetDimNum() == 3 && rowsOf(padded) == rowsOf(shape) &&
           shape.GetDim(2) > 0 && shape.GetDim(2) <= padded.GetDim(2) && padded.GetDim(2) * width % blockBytes == 0;
}

} // namespace catemu::library

// clang-format off
namespace AscendC {

#define CATEMU_OF_TOKENS (CATEMU_SHAPE shape, uint32_t size, bool isReuseSource, CATEMU_MAX_MIN)
#define CATEMU_WITH_SPACE (CATEMU_SHAPE shape, uint32_t space, uint32_t size, bool isReuseSource)
#define CATEMU_PASSED (shape, space, size, isReuseSource, tiling)

inline bool GetRmsNormMaxMinTmpSize(CATEMU_SHAPE shape, uint32_t size, CATEMU_MAX_MIN, bool basicBlock = false) {
    using namespace catemu::library;
    give(normScratch(Norm::Form::Rms, tokensOf(shape, size)), maxValue, minValue);
    return !basicBlock || isBasicBlock(tokensOf(shape, size));
}
CATEMU_TILES(bool, GetRmsNormTilingInfo, RmsNormTiling,
    (CATEMU_SHAPE shape, CATEMU_SHAPE original, uint32_t space, uint32_t size),
    (, bool basicBlock = false), (shape, original, space, size, tiling, basicBlock),
    uint32_t most, least;
    tiling.reciprocalOfHLength = setLengths(tiling, shape, original.GetDim(2));
    return pads(shape, original, size) && GetRmsNormMaxMinTmpSize(shape, size, most, least, basicBlock) &&
        space >= least)

inline bool GetDeepNormMaxMinTmpSize(CATEMU_SHAPE shape, uint32_t size, bool isReuseSource, bool basicBlock,
    CATEMU_MAX_MIN) {
    using namespace catemu::library;
    give(normScratch(Norm::Form::Deep, tokensOf(shape, size, isReuseSource)), maxValue, minValue);
    return !basicBlock || isBasicBlock(tokensOf(shape, size));
}
CATEMU_TILES(bool, GetDeepNormTilingInfo, DeepNormTiling,
    (CATEMU_SHAPE shape, CATEMU_SHAPE original, uint32_t space, uint32_t size, bool isReuseSource, bool basicBlock), (),
    (shape, original, space, size, isReuseSource, basicBlock, tiling),
    uint32_t most, least;
    tiling.lastDimValueBack = setLengths(tiling, shape, original.GetDim(2));
    tiling.inputXSize = shape.GetShapeSize();
    tiling.meanVarSize = rowsOf(shape);
    return pads(shape, original, size) && tiling.hLength <= 2040 &&
           GetDeepNormMaxMinTmpSize(shape, size, isReuseSource, basicBlock, most, least) && space >= least)

CATEMU_SIZES(GetLayerNormMaxMinTmpSize, CATEMU_OF_TOKENS,
    normScratch(Norm::Form::Layer, tokensOf(shape, size, isReuseSource)))
CATEMU_TILES(void, GetLayerNormNDTilingInfo, LayerNormTiling, CATEMU_WITH_SPACE, (), CATEMU_PASSED,
    tiling.lastDimValueBack = setLengths(tiling, shape, shape.GetDim(3));
    tiling.meanVarSize = tiling.bLength * tiling.sLength;
    tiling.inputXSize = tiling.meanVarSize * tiling.hLength)
inline void GetLayerNormNDTillingInfo(CATEMU_SHAPE shape, uint32_t space, uint32_t size, bool isReuseSource,
                                      optiling::LayerNormTiling& tiling) {
    GetLayerNormNDTilingInfo CATEMU_PASSED;
}

CATEMU_SIZES(GetLayerNormMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t size, bool, bool, bool, CATEMU_MAX_MIN),
    normScratch(Norm::Form::Separate, {rowsOf(shape), columnsOf(shape), size}, size))
CATEMU_TILES(void, GetLayerNormNDTilingInfo, LayerNormSeparateTiling,
    (CATEMU_SHAPE shape, uint32_t space, uint32_t size, bool isReuseSource, bool isComputeRstd), (),
    (shape, space, size, isReuseSource, isComputeRstd, tiling),
    tiling.aLength = tiling.meanVarSize = rowsOf(shape);
    tiling.rLength = columnsOf(shape);
    tiling.inputXSize = tiling.aLength * inBlocks(tiling.rLength, size);
    tiling.rValueBack = 1.0f / tiling.rLength)
CATEMU_SIZES(GetNormalizeMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t weightSize, uint32_t size, bool, bool, bool,
    CATEMU_MAX_MIN),
    normScratch(Norm::Form::FromStatistics, {rowsOf(shape), columnsOf(shape), size}, weightSize))

CATEMU_SIZES(GetLayerNormGradMaxMinTmpSize, CATEMU_OF_TOKENS, normGradientScratch(tokensOf(shape, size, isReuseSource)))
CATEMU_TILES(void, GetLayerNormGradNDTilingInfo, LayerNormGradTiling, CATEMU_WITH_SPACE, (), CATEMU_PASSED,
    const float reciprocal = setLengths(tiling, shape, shape.GetDim(3)), twice = 2 * reciprocal;
    tiling.stackBufferSize = space;
    std::memcpy(&tiling.lastDimValueBack, &reciprocal, sizeof(float));
    std::memcpy(&tiling.lastDimValueBackMulTwo, &twice, sizeof(float)))

CATEMU_SIZES(GetLayerNormGradBetaMaxMinTmpSize, CATEMU_OF_TOKENS,
    normWeightGradientScratch(tokensOf(shape, size, isReuseSource)))
CATEMU_TILES(void, GetLayerNormGradBetaNDTilingInfo, LayerNormGradBetaTiling, CATEMU_WITH_SPACE, (), CATEMU_PASSED,
    setLengths(tiling, shape, shape.GetDim(3));
    tiling.stackBufferSize = space / sizeof(float);
    tiling.bsLength = tiling.bLength * tiling.sLength;
    tiling.bshLength = tiling.bsLength * tiling.hLength)

// Of a shape [N, C, H, W].
CATEMU_SIZES(GetGroupNormMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t size, bool isReuseSource, uint32_t groups,
    CATEMU_MAX_MIN),
    normScratch(Norm::Form::Layer, {shape.GetDim(0) * groups,
                                    shape.GetDim(1) / groups * inBlocks(shape.GetDim(2) * shape.GetDim(3), size),
                                        size, isReuseSource}))
CATEMU_TILES(void, GetGroupNormNDTilingInfo, GroupNormTiling,
    (CATEMU_SHAPE shape, uint32_t space, uint32_t size, bool isReuseSource, uint32_t groups), (),
    (shape, space, size, isReuseSource, groups, tiling),
    tiling.n = shape.GetDim(0);
    tiling.c = shape.GetDim(1);
    tiling.hw = shape.GetDim(2) * shape.GetDim(3);
    tiling.g = groups;
    tiling.d = tiling.c / groups;
    tiling.hwAlignSize = inBlocks(tiling.hw, size);
    tiling.dhwAlignSize = tiling.d * tiling.hwAlignSize;
    tiling.meanVarSize = tiling.n * groups;
    tiling.inputXSize = tiling.meanVarSize * tiling.dhwAlignSize;
    tiling.factor = 1.0f / (tiling.d * tiling.hw))

inline bool GetBatchNormMaxMinTmpSize(CATEMU_SHAPE shape, CATEMU_SHAPE original, uint32_t size, bool, CATEMU_MAX_MIN,
                                      bool basicBlock = false) {
    using namespace catemu::library;
    const Table table{original.GetDim(0), shape.GetDim(1) * shape.GetDim(2), size};
    give(batchNormScratch(table, basicBlock), maxValue, minValue);
    return !basicBlock || isBasicBlock(table);
}
CATEMU_TILES(bool, GetBatchNormNDTilingInfo, BatchNormTiling,
    (CATEMU_SHAPE shape, CATEMU_SHAPE original, uint32_t space, uint32_t size, bool isReuseSource),
        (, bool basicBlock = false),
    (shape, original, space, size, isReuseSource, tiling, basicBlock),
    uint32_t most, least;
    tiling.originalBLength = original.GetDim(0);
    tiling.meanVarSize = shape.GetDim(1) * shape.GetDim(2);
    tiling.firstDimValueBack = 1.0f / tiling.originalBLength;
    return shape.GetDimNum() == 3 && tiling.meanVarSize * size % blockBytes == 0 &&
           GetBatchNormMaxMinTmpSize(shape, original, size, isReuseSource, most, least, basicBlock) && space >= least)

CATEMU_SIZES(GetWelfordUpdateMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t size, uint32_t, bool isReuseSource, bool,
    CATEMU_MAX_MIN),
    welfordUpdateScratch({shape.GetShapeSize(), size, isReuseSource}))
CATEMU_SIZES(GetWelfordFinalizeMaxMinTmpSize, CATEMU_OF_TOKENS, welfordFinalizeScratch(shape.GetShapeSize()))

#undef CATEMU_PASSED
#undef CATEMU_WITH_SPACE
#undef CATEMU_OF_TOKENS

} // namespace AscendC
// clang-format on
