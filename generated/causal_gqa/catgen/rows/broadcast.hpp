// Instructions whose operands have strides of their own, so that a row's or a column's value is read where it lies.
#ifndef CATGEN_ROWS_BROADCAST_HPP
#define CATGEN_ROWS_BROADCAST_HPP

#include "tile.hpp"

namespace Catgen::Rows {

constexpr uint32_t MOST_REPEATS = 248; // at most 255, and a whole number of blocks of results
constexpr uint32_t SHORT_PITCH = 32;   // up to which a repeat takes eight rows, and not one

using Floats = AscendC::LocalTensor<float>;

// Of 32-bit elements.
template <class Element>
struct Strided {
    AscendC::LocalTensor<Element> data;
    uint32_t rowStep;    // elements from one row to the next
    uint8_t columnStep;  // 0 if every repeat along a row takes the same elements
    uint8_t blockStride; // 0 if every block of a repeat does

    CATLASS_DEVICE AscendC::LocalTensor<Element> At(uint32_t row, uint32_t column) const {
        return data[row * rowStep + column * columnStep];
    }

    CATLASS_DEVICE AscendC::LocalTensor<Element> BlockAt(uint32_t row, uint32_t column) const {
        return data[row * rowStep + column * blockStride];
    }

    CATLASS_DEVICE uint8_t RepeatStride(bool downRows) const {
        return downRows ? rowStep / BLOCK : columnStep * LANES / BLOCK;
    }
};

template <class Element>
CATLASS_DEVICE Strided<Element> AsMatrix(AscendC::LocalTensor<Element> const& data, uint32_t pitch) {
    return {data, pitch, 1, 1};
}

// A value for each column.
template <class Element>
CATLASS_DEVICE Strided<Element> DownColumns(AscendC::LocalTensor<Element> const& data) {
    return {data, 0, 1, 1};
}

// One repeat for each row, which serves all along it.
template <class Element>
CATLASS_DEVICE Strided<Element> InEveryRepeat(AscendC::LocalTensor<Element> const& data) {
    return {data, LANES, 0, 1};
}

// A value for each row, which becomes a block in `blocks`.
template <class Element>
CATLASS_DEVICE Strided<Element> AlongRows(AscendC::LocalTensor<Element> const& data,
                                          AscendC::LocalTensor<Element> const& blocks, uint32_t rows) {
    for (uint32_t row = 0; row < rows; row += MOST_REPEATS * BLOCK) {
        uint8_t repeats = Min(CeilDiv<BLOCK>(rows - row), MOST_REPEATS);
        AscendC::Brcb(blocks[row * BLOCK], data[row], repeats, AscendC::BrcbRepeatParams(1, BLOCK));
    }
    AscendC::PipeBarrier<PIPE_V>();
    return {blocks, BLOCK, 0, 0};
}

namespace By {
#define CATGEN_ROWS_INSTRUCTION(Name)                                                                                  \
    struct Name {                                                                                                      \
        template <class Tensor>                                                                                        \
        CATLASS_DEVICE static void Run(Tensor const& dst, Tensor const& x, Tensor const& y, uint64_t mask,             \
                                       uint8_t repeats, AscendC::BinaryRepeatParams const& strides) {                  \
            AscendC::Name(dst, x, y, mask, repeats, strides);                                                          \
        }                                                                                                              \
    };
CATGEN_ROWS_INSTRUCTION(Add)
CATGEN_ROWS_INSTRUCTION(Sub)
CATGEN_ROWS_INSTRUCTION(Mul)
CATGEN_ROWS_INSTRUCTION(Div)
CATGEN_ROWS_INSTRUCTION(Max)
CATGEN_ROWS_INSTRUCTION(Min)
#undef CATGEN_ROWS_INSTRUCTION
} // namespace By

// A repeat takes up to 64 columns of one row. Repeats go down the rows or along one, whichever needs fewer calls.
template <class Instruction, class Element>
CATLASS_DEVICE void EachRepeat(Strided<Element> const& dst, Strided<Element> const& x, Strided<Element> const& y,
                               uint32_t rows, uint32_t columns) {
    uint32_t longestStep = Max(dst.rowStep, Max(x.rowStep, y.rowStep));
    bool downRows = longestStep <= UINT8_MAX * BLOCK && CeilDiv<LANES>(columns) <= rows;
    AscendC::BinaryRepeatParams strides(dst.blockStride, x.blockStride, y.blockStride, dst.RepeatStride(downRows),
                                        x.RepeatStride(downRows), y.RepeatStride(downRows));
    for (uint32_t column = 0; column < columns;) {
        uint32_t mask = Min(columns - column, LANES);
        uint32_t along = downRows ? 1 : Min((columns - column) / mask, MOST_REPEATS);
        for (uint32_t row = 0; row < rows; row += downRows ? MOST_REPEATS : 1) {
            uint8_t repeats = downRows ? Min(rows - row, MOST_REPEATS) : along;
            Instruction::Run(dst.At(row, column), x.At(row, column), y.At(row, column), mask, repeats, strides);
        }
        column += along * mask;
        if (dst.columnStep == 0 || column == columns) {
            AscendC::PipeBarrier<PIPE_V>();
        }
    }
}

template <class Instruction, class Element>
CATLASS_DEVICE void Broadcasting(AscendC::LocalTensor<Element> const& dst, Strided<Element> const& x,
                                 Strided<Element> const& y, Extent const& extent) {
    EachRepeat<Instruction>(AsMatrix(dst, extent.pitch), x, y, extent.rows, extent.columns);
}

// The instructions that cover some rows, eight to a repeat.
struct Eights {
    uint32_t row;
    uint32_t end;
    uint32_t lanes = 0;
    uint32_t repeats = 0;

    CATLASS_DEVICE bool Next() {
        row += repeats * lanes / BLOCK;
        lanes = Min(end - row, BLOCK) * BLOCK;
        repeats = Max(Min((end - row) / BLOCK, MOST_REPEATS), 1U);
        return row < end;
    }
};

// A repeat takes one block of each of eight rows.
template <class Instruction, class Element>
CATLASS_DEVICE void EachBlock(Strided<Element> const& dst, Strided<Element> const& x, Strided<Element> const& y,
                              uint32_t rows, uint32_t columns) {
    AscendC::BinaryRepeatParams strides(dst.rowStep / BLOCK, x.rowStep / BLOCK, y.rowStep / BLOCK, dst.rowStep,
                                        x.rowStep, y.rowStep);
    for (uint32_t column = 0; column < columns; column += BLOCK) {
        for (Eights run{0, rows}; run.Next();) {
            Instruction::Run(dst.BlockAt(run.row, column), x.BlockAt(run.row, column), y.BlockAt(run.row, column),
                             run.lanes, run.repeats, strides);
        }
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// For a buffer whose padding is of no account.
template <class Instruction, class Element>
CATLASS_DEVICE void OnMatrix(AscendC::LocalTensor<Element> const& dst, Strided<Element> const& x,
                             Strided<Element> const& y, Extent const& extent) {
    if (extent.pitch <= SHORT_PITCH && extent.rows > 4 * extent.pitch) {
        EachBlock<Instruction>(AsMatrix(dst, extent.pitch), x, y, extent.rows, extent.columns);
    } else {
        Broadcasting<Instruction>(dst, x, y, extent.InRepeats());
    }
}

template <class Element>
CATLASS_DEVICE void Spread(AscendC::LocalTensor<Element> const& dst, Strided<Element> const& x, Extent const& extent) {
    Broadcasting<By::Max>(dst, x, x, extent);
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_BROADCAST_HPP
