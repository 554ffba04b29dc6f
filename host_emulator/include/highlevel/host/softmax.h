// The host's sizes and tilings for the softmax family.
#pragma once

#include "highlevel/host/shapes.h"
#include "highlevel/softmax_tiling.h"

// clang-format off
namespace AscendC {

#define CATEMU_SCRATCH(form, ...) softmaxScratch(Softmax::Form::form, rowsOf(shape), columnsOf(shape), __VA_ARGS__)
#define CATEMU_SPLIT_ROWS(statisticSize, rowBytes) \
    tiling = softmaxTiling<std::decay_t<decltype(tiling)>>(rowsOf(shape), columnsOf(shape), statisticSize, \
        space / (rowBytes))
#define CATEMU_SPLIT(form, size, statisticSize, updates) \
    CATEMU_SPLIT_ROWS(statisticSize, softmaxRowBytes(Softmax::Form::form, columnsOf(shape), size, statisticSize, \
        updates))
#define CATEMU_ONE_TYPE (CATEMU_SHAPE shape, uint32_t size, uint32_t space)
#define CATEMU_TWO_TYPES (CATEMU_SHAPE shape, uint32_t size, uint32_t statisticSize, uint32_t space)

CATEMU_EACH_SIZE(SoftMax, (CATEMU_SHAPE shape, uint32_t size, bool), CATEMU_SCRATCH(Plain, size, size, false))
CATEMU_TILES(void, SoftMaxTilingFunc, SoftMaxTiling, CATEMU_ONE_TYPE, (), (shape, size, space, tiling),
    CATEMU_SPLIT(Plain, size, size, false))

CATEMU_EACH_SIZE(LogSoftMax, (CATEMU_SHAPE shape, uint32_t size, bool), CATEMU_SCRATCH(Log, size, size, false))
CATEMU_TILES(void, LogSoftMaxTilingFunc, LogSoftMaxTiling, CATEMU_ONE_TYPE, (), (shape, size, space, tiling),
    CATEMU_SPLIT(Log, size, size, false))

CATEMU_EACH_SIZE(SoftMaxFlash, (CATEMU_SHAPE shape, uint32_t size, bool isUpdate, bool),
    CATEMU_SCRATCH(Flash, size, size, isUpdate))
CATEMU_TILES(void, SoftMaxFlashTilingFunc, SoftMaxTiling, CATEMU_ONE_TYPE, (, bool isUpdate = false),
    (shape, size, space, tiling, isUpdate), CATEMU_SPLIT(Flash, size, size, isUpdate))

CATEMU_EACH_SIZE(SoftMaxFlashV2,
    (CATEMU_SHAPE shape, uint32_t size, uint32_t statisticSize, bool isUpdate, bool isBasicBlock = false,
        bool isFlashOutputBrc = false),
    CATEMU_SCRATCH(FlashV2, size, statisticSize, isUpdate, isFlashOutputBrc ? blockBytes / size : isBasicBlock ? 8 : 1))
CATEMU_TILES(void, SoftMaxFlashV2TilingFunc, SoftMaxTiling, CATEMU_TWO_TYPES,
    (, bool isUpdate, bool = false, bool = false),
    (shape, size, statisticSize, space, tiling, isUpdate), CATEMU_SPLIT(FlashV2, size, statisticSize, isUpdate))

CATEMU_SIZES(GetSoftMaxFlashV3MaxMinTmpSize,
    (CATEMU_SHAPE shape, uint32_t size, uint32_t statisticSize, CATEMU_MAX_MIN, bool isUpdate, bool = false),
    CATEMU_SCRATCH(FlashV3, size, statisticSize, isUpdate))
CATEMU_TILES(void, SoftMaxFlashV3TilingFunc, SoftMaxTiling, CATEMU_TWO_TYPES, (, bool isUpdate, bool = false),
    (shape, size, statisticSize, space, tiling, isUpdate), CATEMU_SPLIT(FlashV3, size, statisticSize, isUpdate))

CATEMU_EACH_SIZE(SoftMaxGrad, (CATEMU_SHAPE shape, uint32_t size, bool isFront, bool),
    softmaxGradientScratch(rowsOf(shape), columnsOf(shape), size, isFront))
CATEMU_TILES(void, SoftMaxGradTilingFunc, SoftMaxTiling, CATEMU_ONE_TYPE, (, bool isFront = false),
    (shape, size, space, tiling, isFront), CATEMU_SPLIT_ROWS(size,
        softmaxGradientRowBytes(columnsOf(shape), size, isFront)))

#undef CATEMU_TWO_TYPES
#undef CATEMU_ONE_TYPE
#undef CATEMU_SPLIT
#undef CATEMU_SPLIT_ROWS
#undef CATEMU_SCRATCH
// clang-format on

inline bool IsBasicBlockInSoftMax(::SoftMaxTiling& tiling, uint32_t size = 2) {
    return tiling.tailM == 0 && tiling.srcK * size >= 256 && tiling.srcK < 2048 && tiling.srcK % 64 == 0;
}
inline bool IsBasicBlockInSoftMax(optiling::SoftMaxTiling& twin, uint32_t size = 2) {
    ::SoftMaxTiling tiling;
    twin.SaveToBuffer(&tiling, sizeof(tiling));
    return IsBasicBlockInSoftMax(tiling, size);
}

} // namespace AscendC
