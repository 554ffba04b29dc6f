// Instructions whose operands have strides of their own, so that a row's or a column's value is read where it lies.
#ifndef CATGEN_ROWS_BROADCAST_HPP
#define CATGEN_ROWS_BROADCAST_HPP

#include "tile.hpp"

namespace Catgen::Rows {

constexpr uint32_t MOST_REPEATS = 248; // at most 255, and a whole number of blocks of results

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

template <class Element>
CATLASS_DEVICE void Spread(AscendC::LocalTensor<Element> const& dst, Strided<Element> const& x, Extent const& extent) {
    Broadcasting<By::Max>(dst, x, x, extent);
}

using Floats = AscendC::LocalTensor<float>;

struct Sum : By::Add {
    static constexpr float NOTHING = -0.0f;

    CATLASS_DEVICE static void OfBlocks(Floats const& dst, Floats const& src, uint32_t repeats) {
        AscendC::BlockReduceSum<float>(dst, src, repeats, LANES, 1, 1, LANES / BLOCK);
    }

    CATLASS_DEVICE static void OfRepeats(Floats const& dst, Floats const& src, uint32_t columns, uint32_t rows,
                                         uint32_t pitch) {
        AscendC::WholeReduceSum<float>(dst, src, columns, rows, 1, 1, pitch / BLOCK);
    }
};

struct Maximum : By::Max {
    static constexpr float NOTHING = -__builtin_inff();

    CATLASS_DEVICE static void OfBlocks(Floats const& dst, Floats const& src, uint32_t repeats) {
        AscendC::BlockReduceMax<float>(dst, src, repeats, LANES, 1, 1, LANES / BLOCK);
    }

    CATLASS_DEVICE static void OfRepeats(Floats const& dst, Floats const& src, uint32_t columns, uint32_t rows,
                                         uint32_t pitch) {
        AscendC::WholeReduceMax<float>(dst, src, columns, rows, 1, 1, pitch / BLOCK,
                                       AscendC::ReduceOrder::ORDER_ONLY_VALUE);
    }
};

// A long row is first folded into 64 `lanes`. The masks leave the padding out.
template <class Reducer>
CATLASS_DEVICE void ReduceEachRow(Floats const& dst, Floats const& src, Floats const& lanes, Extent const& extent) {
    bool isLong = extent.columns > LANES;
    if (isLong) {
        Strided<float> folded{lanes, LANES, 0, 1};
        AscendC::DataCopy(lanes, src,
                          AscendC::DataCopyParams(extent.rows, LANES / BLOCK, (extent.pitch - LANES) / BLOCK, 0));
        AscendC::PipeBarrier<PIPE_V>();
        // Only its second source may be what an earlier repeat has written.
        EachRepeat<Reducer>(folded, AsMatrix(src[LANES], extent.pitch), folded, extent.rows, extent.columns - LANES);
    }
    uint32_t pitch = isLong ? LANES : extent.pitch;
    for (uint32_t row = 0; row < extent.rows; row += MOST_REPEATS) {
        Reducer::OfRepeats(dst[row], (isLong ? lanes : src)[row * pitch], Min(extent.columns, LANES),
                           Min(extent.rows - row, MOST_REPEATS), pitch);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// Fills up each row's last block.
CATLASS_DEVICE void PadRows(Floats const& matrix, float value, Extent const& extent) {
    uint32_t used = extent.columns % BLOCK, stride = extent.pitch / BLOCK;
    uint64_t mask[] = {uint64_t{0xff} >> used << used, 0};
    for (uint32_t row = 0, most = stride <= UINT8_MAX ? MOST_REPEATS : 1; row < extent.rows; row += most) {
        AscendC::Duplicate(matrix[row * extent.pitch + extent.columns - used], value, mask,
                           Min(extent.rows - row, most), 1, most > 1 ? stride : 0);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// Where rows are whole repeats apart, one instruction shortens them all eightfold. `parts` is a quarter of `src`.
template <class Reducer>
CATLASS_DEVICE void ReduceEachRow(Floats const& dst, Floats src, Floats parts, Floats const& lanes, Extent extent) {
    while (extent.columns > LANES && extent.pitch % LANES == 0) {
        if (extent.columns % BLOCK != 0) {
            PadRows(src, Reducer::NOTHING, extent);
        }
        for (uint32_t done = 0, repeats = extent.Count() / LANES; done < repeats; done += MOST_REPEATS) {
            Reducer::OfBlocks(parts[done * BLOCK], src[done * LANES], Min(repeats - done, MOST_REPEATS));
        }
        AscendC::PipeBarrier<PIPE_V>();
        extent = {extent.rows, CeilDiv<BLOCK>(extent.columns), extent.pitch / BLOCK};
        src = parts;
        parts = parts[extent.rows * extent.pitch];
    }
    ReduceEachRow<Reducer>(dst, src, lanes, extent);
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_BROADCAST_HPP
