// The host's sizes and tilings for reductions and sorting.
#pragma once

#include "highlevel/host/shapes.h"

// clang-format off
namespace AscendC {

#define CATEMU_REDUCE(Name, fold) \
    CATEMU_SIZES(Get##Name##MaxMinTmpSize, \
        (CATEMU_SHAPE shape, TensorDataType type, ReducePattern pattern, bool, bool isReuseSource, CATEMU_MAX_MIN), \
        reductionScratch(Fold::fold, {rowsOf(shape), columnsOf(shape), ge::GetSizeByDataType(type), isReuseSource}, \
                         pattern == ReducePattern::AR))
CATEMU_REDUCE(ReduceAll, All) CATEMU_REDUCE(ReduceAny, Any) CATEMU_REDUCE(ReduceMax, Max) CATEMU_REDUCE(ReduceMean,
    Mean)
CATEMU_REDUCE(ReduceMin, Min) CATEMU_REDUCE(ReduceProd, Product) CATEMU_REDUCE(ReduceSum, Sum)
#undef CATEMU_REDUCE

CATEMU_SIZES(GetSumMaxMinTmpSize, (uint32_t n, uint32_t size, bool, CATEMU_MAX_MIN),
    rowSumScratch(Fold::Sum, n, size, size))
CATEMU_SIZES(GetMeanMaxMinTmpSize, (uint32_t n, uint32_t size, uint32_t accumulatorSize, bool, CATEMU_MAX_MIN),
    rowSumScratch(Fold::Mean, n, size, accumulatorSize))
inline void GetMeanTmpBufferFactorSize(uint32_t size, CATEMU_FACTORS) {
    using namespace catemu::library;
    giveFactors(size, [=](int64_t n) { return rowSumScratch(Fold::Mean, n, size, size).most; }, maxLiveNodeCount,
        extraBuffer);
}
CATEMU_SIZES(GetReduceXorSumMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t size, bool isReuseSource, CATEMU_MAX_MIN),
    xorSumScratch({shape.GetShapeSize(), size, isReuseSource}))
CATEMU_SIZES(GetCumSumMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t size, bool isLastAxis, bool, CATEMU_MAX_MIN),
    cumulativeSumScratch({rowsOf(shape), columnsOf(shape), size}, isLastAxis))

inline uint32_t GetConcatTmpSize(CATEMU_PLATFORM, uint32_t /*count*/, uint32_t /*size*/) { return 0; }
inline uint32_t GetSortTmpSize(CATEMU_PLATFORM, uint32_t count, uint32_t size) {
    return catemu::library::sortScratch({count, size}, true, 4, false).least;
}
CATEMU_SIZES(GetSortMaxMinTmpSize,
    (CATEMU_SHAPE shape, TensorDataType type, TensorDataType indexType, bool isReuseSource,
        const SortConfig& config, CATEMU_MAX_MIN),
    sortScratch({shape.GetShapeSize(), ge::GetSizeByDataType(type), isReuseSource}, config.type == SortType::MERGE_SORT,
                config.hasSrcIndex ? ge::GetSizeByDataType(indexType) : 4 * config.hasDstIndex,
                config.hasDstIndex && !config.hasSrcIndex))

inline bool GetTopKMaxMinTmpSize(CATEMU_PLATFORM, int32_t inner, int32_t outter, bool, bool isInitIndex, TopKMode mode,
                                 bool isLargest, uint32_t size, CATEMU_MAX_MIN) {
    using namespace catemu::library;
    give(topKScratch({outter, inner, size}, mode == TopKMode::TOPK_NSMALL, !isInitIndex, isLargest), maxValue,
        minValue);
    return true;
}
inline bool GetTopKMaxMinTmpSize(int32_t inner, int32_t outter, int32_t k, bool isReuseSource, bool isInitIndex,
    TopKMode mode,
                                 bool isLargest, TensorDataType type, const TopKConfig& config, CATEMU_MAX_MIN) {
    using namespace catemu::library;
    const bool isUnsigned =
        type == ge::DT_UINT8 || type == ge::DT_UINT16 || type == ge::DT_UINT32 || type == ge::DT_UINT64;
    give(radixTopKScratch({outter, inner, ge::GetSizeByDataType(type), isReuseSource}, mode == TopKMode::TOPK_NSMALL,
                          !isInitIndex, !isUnsigned || !isLargest, config.sorted ? k : 0), maxValue, minValue);
    return true;
}
CATEMU_TILES(bool, TopKTilingFunc, TopkTiling,
    (CATEMU_PLATFORM platform, int32_t inner, int32_t outter, int32_t k, uint32_t size, bool isInitIndex,
        TopKMode mode, bool isLargest),
    (), (platform, inner, outter, k, size, isInitIndex, mode, isLargest, tiling),
    if (size == 0) {
        return false;
    }
    tiling.tmpLocalSize = topKScratch({outter, inner, size}, mode == TopKMode::TOPK_NSMALL, !isInitIndex,
        isLargest).least / size;
    tiling.allDataSize = inner * outter;
    tiling.kAlignFourBytes = inBlocks(k, 4);
    tiling.kAlignTwoBytes = inBlocks(k, 2);
    return true)

} // namespace AscendC
// clang-format on
