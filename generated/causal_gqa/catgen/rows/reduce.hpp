// The sum or the maximum of each row of a buffer, for a chip without vector registers.
#ifndef CATGEN_ROWS_REDUCE_HPP
#define CATGEN_ROWS_REDUCE_HPP

#include "broadcast.hpp"

namespace Catgen::Rows {

struct Sum : By::Add {
    static constexpr float NOTHING = -0.0f;

    CATLASS_DEVICE static void OfBlocks(Floats const& dst, Floats const& src, uint32_t repeats, uint32_t lanes = LANES,
                                        uint32_t pitch = BLOCK) {
        AscendC::BlockReduceSum<float>(dst, src, repeats, lanes, 1, pitch / BLOCK, pitch);
    }

    CATLASS_DEVICE static void OfRepeats(Floats const& dst, Floats const& src, uint32_t columns, uint32_t rows,
                                         uint32_t pitch) {
        AscendC::WholeReduceSum<float>(dst, src, columns, rows, 1, 1, pitch / BLOCK);
    }
};

struct Maximum : By::Max {
    static constexpr float NOTHING = -__builtin_inff();

    CATLASS_DEVICE static void OfBlocks(Floats const& dst, Floats const& src, uint32_t repeats, uint32_t lanes = LANES,
                                        uint32_t pitch = BLOCK) {
        AscendC::BlockReduceMax<float>(dst, src, repeats, lanes, 1, pitch / BLOCK, pitch);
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

// Each row is folded into one block of `blocks`.
template <class Reducer>
CATLASS_DEVICE void ReduceShortRows(Floats const& dst, Floats const& src, Floats const& blocks, Extent const& extent) {
    if (uint32_t used = extent.columns % BLOCK) {
        uint64_t padding = (uint64_t{0xff} >> used << used) * 0x0101010101010101;
        for (Eights run{0, extent.rows}; run.Next();) {
            uint64_t mask[] = {padding >> (LANES - run.lanes), 0};
            AscendC::Duplicate(src[run.row * extent.pitch + extent.columns - used], float{Reducer::NOTHING}, mask,
                               run.repeats, extent.pitch / BLOCK, extent.pitch);
        }
        AscendC::PipeBarrier<PIPE_V>();
    }
    Strided<float> folded = AsMatrix(src, extent.pitch);
    for (uint32_t column = BLOCK; column < extent.columns; column += BLOCK, folded = AsMatrix(blocks, BLOCK)) {
        EachBlock<Reducer>(AsMatrix(blocks, BLOCK), AsMatrix(src[column], extent.pitch), folded, extent.rows, BLOCK);
    }
    for (Eights run{0, extent.rows}; run.Next();) {
        Reducer::OfBlocks(dst[run.row], folded.At(run.row, 0), run.repeats, run.lanes, folded.rowStep);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// Where rows are whole repeats apart, one instruction shortens them all eightfold. `parts` is `src`, or a quarter of
// its size.
template <class Reducer>
CATLASS_DEVICE void ReduceEachRow(Floats const& dst, Floats src, Floats parts, Floats const& lanes, Extent extent) {
    bool isShort = extent.pitch <= BLOCK * SHORT_PITCH; // and so there are many
    while (extent.columns > (isShort ? SHORT_PITCH : LANES) && extent.pitch % LANES == 0) {
        if (extent.columns % BLOCK != 0) {
            PadRows(src, Reducer::NOTHING, extent);
        }
        for (uint32_t done = 0, repeats = extent.Count() / LANES; done < repeats; done += MOST_REPEATS) {
            Reducer::OfBlocks(parts[done * BLOCK], src[done * LANES], Min(repeats - done, MOST_REPEATS));
            AscendC::PipeBarrier<PIPE_V>();
        }
        extent = {extent.rows, CeilDiv<BLOCK>(extent.columns), extent.pitch / BLOCK};
        src = parts;
        parts = parts[extent.rows * extent.pitch];
    }
    if (isShort && extent.pitch <= SHORT_PITCH) {
        ReduceShortRows<Reducer>(dst, src, lanes, extent);
    } else {
        ReduceEachRow<Reducer>(dst, src, lanes, extent);
    }
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_REDUCE_HPP
