// One call of a main loop, for steps that need more than their slices of A and B.
#ifndef CATGEN_STRETCH_HPP
#define CATGEN_STRETCH_HPP

#include "tile_order.hpp"

namespace Catgen {

// Each is null unless the main loop applies it.
struct Scales {
    GM_ADDR a;
    GM_ADDR b;
    GM_ADDR bOffset;
};

// The rows of A, or the columns of B, that a tile has.
struct Lines {
    GM_ADDR scales;
    uint32_t matrix;
    uint32_t all; // that the matrix has
    uint32_t first;
    uint32_t count;
};

// A stretch of K, of one tile.
struct Stretch {
    Catlass::GemmCoord whole; // the problem's shape
    Scales scales;
    uint32_t matrixA; // the tile's batch or group, or 0 where the operand has no such axis
    uint32_t matrixB;
    Tile tile;
    uint32_t kStart;
    uint32_t kEnd;

    CATLASS_DEVICE Lines OfA() const { return {scales.a, matrixA, whole.m(), tile.row, tile.m}; }

    CATLASS_DEVICE Lines OfB() const { return {scales.b, matrixB, whole.n(), tile.column, tile.n}; }
};

} // namespace Catgen

#endif // CATGEN_STRETCH_HPP
