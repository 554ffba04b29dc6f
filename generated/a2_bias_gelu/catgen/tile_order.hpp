// Which tiles a problem has, and in what order. Within one matrix, the order is that of a swizzle.
#ifndef CATGEN_TILE_ORDER_HPP
#define CATGEN_TILE_ORDER_HPP

#include "catlass/catlass.hpp"
#include "catlass/gemm_coord.hpp"
#include "catlass/matrix_coord.hpp"

#include "groups.hpp"

namespace Catgen {

struct Problem {
    Catlass::GemmCoord shape;
    uint32_t count = 1; // batches or groups
    Groups groups = {};
};

struct Tile {
    uint32_t matrix; // the batch or group
    uint32_t row;
    uint32_t column;
    uint32_t m;
    uint32_t n;
    uint32_t span = 0;   // the columns of its accumulator, which the kernel fills in
    uint32_t height = 0; // the rows of its whole batch or group
};

// The rows from one on to the end of its batch or group.
struct RowRun {
    uint32_t matrix;
    uint32_t row;
    uint32_t rows;
};

template <class Swizzle>
CATLASS_DEVICE Tile TileOf(Swizzle& swizzle, uint32_t index, Catlass::MatrixCoord const& tileShape, uint32_t matrix,
                           uint32_t firstRow, uint32_t rows) {
    Catlass::GemmCoord place = swizzle.GetBlockCoord(index);
    Catlass::GemmCoord shape = swizzle.GetActualBlockShape(place);
    return {matrix, firstRow + place.m() * tileShape.row(), place.n() * tileShape.column(), shape.m(), shape.n(), 0,
            rows};
}

// Matrices of one shape, one after the other. A plain matmul is a batch of one.
template <class Swizzle>
class BatchTiles {
public:
    static constexpr bool SHARE_ROWS = true; // its matrices may all have the same A

    static uint64_t MostTiles(Problem const& problem, uint32_t tileM, uint32_t tileN) {
        return uint64_t{problem.count} * CeilDiv(problem.shape.m(), tileM) * CeilDiv(problem.shape.n(), tileN);
    }

    // Lines are the rows of all matrices, one after the other.
    static uint32_t MostLines(Problem const& problem) { return problem.count * problem.shape.m(); }

    CATLASS_DEVICE BatchTiles(Problem const& problem, Catlass::MatrixCoord const& tileShape)
        : swizzle(problem.shape, tileShape), tileShape(tileShape), batches(problem.count), m(problem.shape.m()) {}

    CATLASS_DEVICE uint32_t Count() { return batches * swizzle.GetCoreLoops(); }

    CATLASS_DEVICE Tile At(uint32_t index) {
        uint32_t perBatch = swizzle.GetCoreLoops();
        uint32_t batch = index < perBatch ? 0 : index / perBatch;
        return TileOf(swizzle, index - batch * perBatch, tileShape, batch, 0, m);
    }

    CATLASS_DEVICE uint32_t Lines() { return batches * m; }

    CATLASS_DEVICE RowRun RunAt(uint32_t line) { return {line / m, line % m, m - line % m}; }

private:
    Swizzle swizzle;
    Catlass::MatrixCoord tileShape;
    uint32_t batches;
    uint32_t m;
};

// Runs of rows whose lengths only the device knows. A tile's row counts from the top of the first group.
template <class Swizzle>
class GroupTiles {
public:
    static constexpr bool SHARE_ROWS = false;

    static uint64_t MostTiles(Problem const& problem, uint32_t tileM, uint32_t tileN) {
        uint64_t m = problem.shape.m();
        return Min(m, m / tileM + problem.count) * CeilDiv(problem.shape.n(), tileN);
    }

    static uint32_t MostLines(Problem const& problem) { return problem.shape.m(); }

    CATLASS_DEVICE GroupTiles(Problem const& problem, Catlass::MatrixCoord const& tileShape)
        : problem(problem), tileShape(tileShape) {
        Enter(0, 0, 0);
    }

    CATLASS_DEVICE uint32_t Count() {
        while (group + 1 < problem.count) {
            Enter(group + 1, firstRow + rows, endTile);
        }
        return endTile;
    }

    // Quick for a rising index, which is how the kernel asks.
    CATLASS_DEVICE Tile At(uint32_t index) {
        if (index < firstTile) {
            Enter(0, 0, 0);
        }
        while (index >= endTile) {
            Enter(group + 1, firstRow + rows, endTile);
        }
        Swizzle swizzle(Catlass::GemmCoord(rows, problem.shape.n(), problem.shape.k()), tileShape);
        return TileOf(swizzle, index - firstTile, tileShape, group, firstRow, rows);
    }

    CATLASS_DEVICE uint32_t Lines() {
        Count();
        return firstRow + rows;
    }

    CATLASS_DEVICE RowRun RunAt(uint32_t line) {
        if (line < firstRow) {
            Enter(0, 0, 0);
        }
        while (line >= firstRow + rows) {
            Enter(group + 1, firstRow + rows, endTile);
        }
        return {group, line, firstRow + rows - line};
    }

private:
    CATLASS_DEVICE void Enter(uint32_t nextGroup, uint32_t nextRow, uint32_t nextTile) {
        group = nextGroup;
        firstRow = nextRow;
        firstTile = nextTile;
        rows = problem.groups.Rows(group, firstRow, problem.shape.m());
        endTile = firstTile + CeilDiv(rows, tileShape.row()) * CeilDiv(problem.shape.n(), tileShape.column());
    }

    Problem problem;
    Catlass::MatrixCoord tileShape;
    uint32_t group;
    uint32_t firstRow;
    uint32_t rows;
    uint32_t firstTile;
    uint32_t endTile;
};

} // namespace Catgen

#endif // CATGEN_TILE_ORDER_HPP
