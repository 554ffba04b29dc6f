// The host's sizes and tilings for the functions that move, pick or make elements.
#pragma once

#include "highlevel/host/shapes.h"

// clang-format off
namespace AscendC {

CATEMU_SIZES(GetBroadCastMaxMinTmpSize, (CATEMU_PLATFORM, CATEMU_SHAPE from, CATEMU_SHAPE to, uint32_t size, bool,
    CATEMU_MAX_MIN),
    broadcastScratch({rowsOf(to), columnsOf(to), size}, from.GetShapeSize(), columnsOf(from) == 1))

CATEMU_SIZES(GetPadMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t size, CATEMU_MAX_MIN),
    padScratch({rowsOf(shape), columnsOf(shape), size}))
CATEMU_TILES(void, PadTilingFunc, PadTiling, (CATEMU_SHAPE shape, CATEMU_SHAPE original, uint32_t space,
    uint32_t size), (),
    (shape, original, space, size, tiling),
    tiling = {uint32_t(rowsOf(shape)), uint32_t(columnsOf(shape)), uint32_t(columnsOf(original))})
CATEMU_SIZES(GetUnPadMaxMinTmpSize, (CATEMU_PLATFORM, CATEMU_SHAPE, uint32_t, CATEMU_MAX_MIN), Scratch{})
CATEMU_TILES(void, UnPadTilingFunc, UnPadTiling, (CATEMU_SHAPE shape, uint32_t space, uint32_t size), (),
    (shape, space, size, tiling), tiling = {uint32_t(rowsOf(shape)), uint32_t(columnsOf(shape))})

// `form` is a TransposeType. The lengths go in the fields where CANN has them, since some kernels fill those in.
#define CATEMU_TRANSPOSE(Name) \
    CATEMU_SIZES(Get##Name##MaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t size, uint32_t form, CATEMU_MAX_MIN), \
                 transposeScratch(form, shape.GetDim(2), size)) \
    CATEMU_TILES(void, Get##Name##TilingInfo, ConfusionTransposeTiling, \
        (CATEMU_SHAPE shape, uint32_t space, uint32_t size, uint32_t form), (), (shape, space, size, form, tiling), \
        const auto length = [&](int axis, int64_t unit = 1) { return uint32_t(alignedUp(shape.GetDim(axis), unit)); }; \
        const uint32_t perBlock = blockBytes / size, strips = length(2, 16) / 16; \
        if (form <= 2) { \
            tiling = {perBlock, length(0), length(1), length(3, 16), length(2, 16)}; \
        } else if (form <= 6) { \
            tiling = {perBlock, length(0), length(1), length(3), 0, 0, form == 3 ? 0 : strips, \
                form == 3 ? strips : 0}; \
        } else if (shape.GetDimNum() == 2) { \
            tiling = {form == 7 ? perBlock : 1, length(0), length(1)}; \
        } else { \
            tiling = {length(0), length(1), length(2)}; \
        })
CATEMU_TRANSPOSE(Transpose)
CATEMU_TRANSPOSE(ConfusionTranspose)
#undef CATEMU_TRANSPOSE
CATEMU_TILES(void, GetConfusionTransposeOnlyTilingInfo, ConfusionTransposeTiling,
    (CATEMU_SHAPE shape, uint32_t space, uint32_t size),
    (), (shape, space, size, tiling), GetTransposeTilingInfo(shape, space, size, 7, tiling))

inline bool GetTransDataMaxMinTmpSize(CATEMU_PLATFORM, CATEMU_SHAPE from, CATEMU_SHAPE to, TensorDataType,
                                      const TransDataConfig& config, CATEMU_MAX_MIN) {
    using namespace catemu::library;
    const bool toPlain = config.dstFormat == DataFormat::NCDHW;
    const DataFormat tiled = toPlain ? config.srcFormat : config.dstFormat;
    CATEMU_SHAPE plain = toPlain ? to : from;
    give(formatScratch({plain.GetDim(0), plain.GetDim(1), plain.GetDim(2), plain.GetDim(3), plain.GetDim(4)},
                       tiled == DataFormat::FRACTAL_Z_3D, toPlain), maxValue, minValue);
    return plain.GetDimNum() == 5 && tiled > DataFormat::NCDHW && (toPlain || config.srcFormat == DataFormat::NCDHW);
}

// One of the two sources is a scalar.
#define CATEMU_SOURCES CATEMU_SHAPE a, CATEMU_SHAPE b, uint32_t, CATEMU_SHAPE mask, uint32_t maskSize, bool isReuseMask
#define CATEMU_SCRATCH \
    selectScratch(std::max(a.GetShapeSize(), b.GetShapeSize()), \
                  isReuseMask || columnsOf(mask) == std::max(columnsOf(a), columnsOf(b)) ? 0 : maskSize)
#define CATEMU_SELECT(Name) \
    CATEMU_EACH_SIZE(Name, (CATEMU_SOURCES), CATEMU_SCRATCH) \
    CATEMU_SIZES(Get##Name##MaxMinTmpSize, (CATEMU_SOURCES, CATEMU_MAX_MIN), CATEMU_SCRATCH)
CATEMU_SELECT(Select)
CATEMU_SELECT(SelectWithBytesMask)
#undef CATEMU_SELECT
#undef CATEMU_SCRATCH
#undef CATEMU_SOURCES

CATEMU_EACH_SIZE(DropOut, (CATEMU_SHAPE shape, uint32_t, bool), dropOutScratch(shape.GetShapeSize()))
CATEMU_SIZES(GetDropOutMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t, bool, CATEMU_MAX_MIN),
    dropOutScratch(shape.GetShapeSize()))

CATEMU_SIZES(GetArangeMaxMinTmpSize, (CATEMU_MAX_MIN), Scratch{})
CATEMU_SIZES(GetArithProgressionMaxMinTmpSize, (CATEMU_MAX_MIN), Scratch{})

} // namespace AscendC
// clang-format on
