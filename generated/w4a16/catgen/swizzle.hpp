// The order of the tiles within one matrix.
#ifndef CATGEN_SWIZZLE_HPP
#define CATGEN_SWIZZLE_HPP

#include "catlass/catlass.hpp"
#include "catlass/gemm_coord.hpp"
#include "catlass/matrix_coord.hpp"

namespace Catgen {

// Walks the tiles in bands that are BAND tiles thick, and turns round at the end of each band.
// The bands are rows of tiles for DIRECTION 0, and columns for 1. A CATLASS swizzle can take its place.
template <uint32_t BAND, uint32_t DIRECTION>
class BandSwizzle {
    static_assert(BAND > 0 && DIRECTION < 2, "A band is one tile thick or more, and its direction is 0 or 1");

public:
    CATLASS_DEVICE BandSwizzle(Catlass::GemmCoord const& problem, Catlass::MatrixCoord const& tile)
        : problem(problem), tile(tile), grid{CeilDiv(problem.m(), tile.row()), CeilDiv(problem.n(), tile.column())} {}

    CATLASS_DEVICE uint32_t GetCoreLoops() const { return grid[0] * grid[1]; }

    CATLASS_DEVICE Catlass::GemmCoord GetBlockCoord(uint32_t index) const {
        uint32_t length = grid[1 - DIRECTION];
        uint32_t perBand = Min(BAND, grid[DIRECTION]) * length; // no more than there are tiles, so it cannot wrap
        uint32_t band = index < perBand ? 0 : index / perBand;
        uint32_t within = index - band * perBand;
        uint32_t thickness = Min(BAND, grid[DIRECTION] - band * BAND);
        uint32_t step = thickness == BAND ? within / BAND : within / thickness; // by a constant, where it can be
        uint32_t across = band * BAND + within - step * thickness;
        uint32_t along = band % 2 == 0 ? step : length - 1 - step;
        return DIRECTION == 0 ? Catlass::GemmCoord(across, along, 0) : Catlass::GemmCoord(along, across, 0);
    }

    CATLASS_DEVICE Catlass::GemmCoord GetActualBlockShape(Catlass::GemmCoord const& place) const {
        return Catlass::GemmCoord(Min(tile.row(), problem.m() - place.m() * tile.row()),
                                  Min(tile.column(), problem.n() - place.n() * tile.column()), problem.k());
    }

private:
    Catlass::GemmCoord problem;
    Catlass::MatrixCoord tile;
    uint32_t grid[2];
};

} // namespace Catgen

#endif // CATGEN_SWIZZLE_HPP
