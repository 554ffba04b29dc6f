// Stands in for the CATLASS header of this name, which the wheel lacks.
#pragma once

#include "catlass/catlass.hpp"
#include "catlass/gemm_coord.hpp"
#include "catlass/matrix_coord.hpp"

namespace Catlass::Gemm::Block {

// Walks the tiles in bands that are BAND tiles thick, and turns round at the end of each band.
// The bands are rows of tiles for DIRECTION 0, and columns for 1.
template <uint32_t BAND = 1, uint32_t DIRECTION = 0>
class GemmIdentityBlockSwizzle {
public:
    CATLASS_DEVICE GemmIdentityBlockSwizzle(GemmCoord const& problem, MatrixCoord const& tile)
        : problem(problem), tile(tile), grid{CeilDiv(problem.m(), tile.row()), CeilDiv(problem.n(), tile.column())} {}

    CATLASS_DEVICE uint32_t GetCoreLoops() const { return grid[0] * grid[1]; }

    CATLASS_DEVICE GemmCoord GetBlockCoord(uint32_t index) const {
        uint32_t length = grid[1 - DIRECTION];
        uint32_t band = index % GetCoreLoops() / (BAND * length);
        uint32_t within = index % GetCoreLoops() % (BAND * length);
        uint32_t thickness = Min(BAND, grid[DIRECTION] - band * BAND);
        uint32_t across = band * BAND + within % thickness;
        uint32_t along = band % 2 == 0 ? within / thickness : length - 1 - within / thickness;
        return DIRECTION == 0 ? GemmCoord(across, along, 0) : GemmCoord(along, across, 0);
    }

    CATLASS_DEVICE GemmCoord GetActualBlockShape(GemmCoord const& place) const {
        return GemmCoord(Min(tile.row(), problem.m() - place.m() * tile.row()),
                         Min(tile.column(), problem.n() - place.n() * tile.column()), problem.k());
    }

private:
    GemmCoord problem;
    MatrixCoord tile;
    uint32_t grid[2];
};

} // namespace Catlass::Gemm::Block
