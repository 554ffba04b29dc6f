// Cuts the last wave's tiles along M and N, for the cores that would idle. K stays whole, so no sum changes.
#ifndef CATGEN_TAIL_CUT_HPP
#define CATGEN_TAIL_CUT_HPP

#include "k_split.hpp"
#include "tile_order.hpp"

namespace Catgen {

// It takes the place of a way to share K. A piece starts at a multiple of the grains from its tile's corner.
template <uint32_t GRAIN_M_, uint32_t GRAIN_N_>
class TailCut : public WholeK {
public:
    static constexpr bool CUTS = true;
    static constexpr uint32_t GRAIN_M = GRAIN_M_;
    static constexpr uint32_t GRAIN_N = GRAIN_N_;

    CATLASS_DEVICE TailCut(uint32_t tiles, uint32_t chunks, uint32_t cores) : WholeK(tiles, chunks, cores) {
        uint32_t left = tiles < cores ? tiles : tiles % cores;
        if (left > 0 && 2 * left <= cores) {
            cutTiles = left;
            pieces = cores / left;
            wholeTiles -= left;
        }
    }

    // The piece that follows a core's whole tiles. It has no rows if there is none.
    template <class Tiles>
    CATLASS_DEVICE Tile PieceOf(Tiles tiles, uint32_t core) const {
        if (core >= cutTiles * pieces) {
            return {};
        }
        uint32_t cutTile = core / pieces;
        uint32_t piece = core - cutTile * pieces;
        Tile tile = tiles.At(wholeTiles + cutTile);
        // The longer edge first, since a square piece loads least.
        uint32_t down = 1;
        uint32_t across = 1;
        while (true) {
            bool mayCutM = (down + 1) * across <= pieces && down * GRAIN_M < tile.m;
            bool mayCutN = down * (across + 1) <= pieces && across * GRAIN_N < tile.n;
            if (mayCutM && (!mayCutN || tile.m * across >= tile.n * down)) {
                ++down;
            } else if (mayCutN) {
                ++across;
            } else {
                break;
            }
        }
        uint32_t m = RoundUp<GRAIN_M>(CeilDiv(tile.m, down));
        uint32_t n = RoundUp<GRAIN_N>(CeilDiv(tile.n, across));
        uint32_t line = piece / across;
        uint32_t row = line * m;
        uint32_t column = (piece - line * across) * n;
        if (row >= tile.m || column >= tile.n) {
            return {};
        }
        return {tile.matrix, tile.row + row, tile.column + column, Min(m, tile.m - row), Min(n, tile.n - column),
                0,           tile.height};
    }

private:
    uint32_t cutTiles = 0;
    uint32_t pieces = 0; // of each, at most
};

} // namespace Catgen

#endif // CATGEN_TAIL_CUT_HPP
