// How a softmax takes its rows. Both the host and a kernel can work that out.
#pragma once

#include "catemu/scratch.h"
#include "highlevel/tilings.h"

namespace catemu::library {

template <class Tiling>
constexpr Tiling softmaxTiling(uint32_t rows, uint32_t columns, uint32_t statisticWidth, uint32_t rowsThatFit) {
    const uint32_t block = blockBytes / statisticWidth;
    const uint32_t piece = rowsThatFit >= rows ? rows : rowsThatFit > 8 ? rowsThatFit / 8 * 8 : rowsThatFit;
    const uint32_t pieces = piece ? rows / piece : 0, tail = piece ? rows % piece : 0;
    // clang-format off
    return {rows, columns, rows * columns,
            rows, block, rows * block,
            piece, columns, piece * columns,
            piece, block, piece * block,
            pieces, tail, tail * columns, tail * block};
    // clang-format on
}

} // namespace catemu::library
