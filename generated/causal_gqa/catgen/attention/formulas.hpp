// What the generated functions for the score, the mask and the outputs are given.
#ifndef CATGEN_ATTENTION_FORMULAS_HPP
#define CATGEN_ATTENTION_FORMULAS_HPP

#include "../rows/moves.hpp"
#include "walk.hpp"

namespace Catgen::Attention {

using Bytes = AscendC::LocalTensor<uint8_t>;

// Some rows of a tile.
struct Share {
    Tile const& tile;
    uint32_t row;
    uint32_t rows;
};

// Some rows of a share, and where their values lie in UB.
struct Strip {
    Bytes ub;
    uint32_t row; // in the share
    Rows::Extent extent;
    uint32_t values;     // the scores, which are changed in place, or the totals of P x V
    uint32_t statistics; // the first row's maximum
    uint32_t staging;
    uint32_t key; // in the block

    // For a buffer with a value for each row of the share.
    CATLASS_DEVICE uint32_t OfRow(uint32_t start) const { return start + row * sizeof(float); }

    // For one with a value for each key of the block.
    CATLASS_DEVICE uint32_t OfKey(uint32_t start) const { return start + key * sizeof(float); }

    CATLASS_DEVICE Rows::Tile With(Rows::Place const* places) const {
        return {0, 0, extent.rows, 0, extent.columns, extent.pitch, ub, places, nullptr, 0, 0, 0, 0};
    }
};

// Gives each row its head's value. The caller orders the scalar unit against the vector unit.
template <class Config, class Element>
CATLASS_DEVICE void FillByHead(Bytes const& ub, GM_ADDR array, Share const& share) {
    auto values = ub.ReinterpretCast<std::conditional_t<std::is_integral_v<Element>, int32_t, float>>();
    for (uint32_t row = 0; row < share.rows; ++row) {
        values.SetValue(row, ValueAt<Element>(array, share.tile.head + (share.row + row) % Config::TILE_HEADS));
    }
}

// To an array of (batch, query, head) rows, a head or a query at a time, whichever takes fewer copies.
template <class Config, class Element>
CATLASS_DEVICE void StoreRows(GM_ADDR array, uint32_t queries, Share const& share, Strip const& strip, uint32_t start) {
    constexpr uint32_t HEADS = Config::TILE_HEADS;
    auto values = strip.ub[strip.staging + start].ReinterpretCast<Element>();
    Rows::Extent const& extent = strip.extent;
    bool byHead = HEADS * HEADS < extent.rows;
    for (uint32_t done = 0; done < (byHead ? HEADS : extent.rows);) {
        uint32_t row = share.row + strip.row + done;
        int64_t query = int64_t{share.tile.batch} * queries + share.tile.query + row / HEADS;
        int64_t first = (query * Config::HEADS + share.tile.head + row % HEADS) * extent.columns;
        uint32_t count = byHead ? CeilDiv(extent.rows - done, HEADS) : Min(extent.rows - done, HEADS - row % HEADS);
        Rows::Store({array, first, int64_t{byHead ? Config::HEADS : 1} * extent.columns}, values[done * extent.pitch],
                    {count, extent.columns, (byHead ? HEADS : 1) * extent.pitch});
        done += byHead ? 1 : count;
    }
}

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_FORMULAS_HPP
