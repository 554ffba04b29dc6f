// Values that are made or rearranged in UB. All but a scalar from GM have elements of 32 bits.
#ifndef CATGEN_ROWS_MOVES_HPP
#define CATGEN_ROWS_MOVES_HPP

#include "broadcast.hpp"

namespace Catgen::Rows {

using Offsets = AscendC::LocalTensor<uint32_t>; // in bytes, as Gather takes them
using Integers = AscendC::LocalTensor<int32_t>;

CATLASS_DEVICE void CountUp(Integers const& dst, uint32_t first, uint32_t count) {
    AscendC::CreateVecIndex(dst, static_cast<int32_t>(first), count);
    AscendC::PipeBarrier<PIPE_V>();
}

// As bits, since the scalar unit cannot hold every type, and no instruction fills single bytes.
template <class Element>
CATLASS_DEVICE void FillFromGm(AscendC::LocalTensor<Element> const& dst, GM_ADDR scalar, uint32_t count) {
    using Bits = std::conditional_t<sizeof(Element) == 4, uint32_t, uint16_t>;
    using Stored = std::conditional_t<sizeof(Element) == 1, uint8_t, Bits>;
    Bits bits = InGm{scalar, 0, 0}.As<Stored>().GetValue(0) * (sizeof(Element) == 1 ? 0x0101 : 1);
    AscendC::Duplicate(dst.template ReinterpretCast<Bits>(), bits,
                       RoundUp<LANES>(count) * sizeof(Element) / sizeof(Bits));
    AscendC::PipeBarrier<PIPE_V>();
}

// The result's pitch is half of the source's, so the rows need no loop.
template <class Element>
CATLASS_DEVICE void EveryOther(AscendC::LocalTensor<Element> const& dst, AscendC::LocalTensor<Element> const& src,
                               bool odd, Extent const& source) {
    uint64_t taken = 0;
    uint8_t pattern = odd ? 2 : 1;
    AscendC::GatherMask(dst, src, pattern, false, 0,
                        AscendC::GatherMaskParams(1, source.Count() / LANES, LANES / BLOCK, 0), taken);
    AscendC::PipeBarrier<PIPE_V>();
}

template <class Element>
struct Negate {
    using Tensor = AscendC::LocalTensor<Element>;

    CATLASS_DEVICE static void Run(Tensor const& dst, Tensor const& x, Tensor const&, uint64_t mask, uint8_t repeats,
                                   AscendC::BinaryRepeatParams const& strides) {
        AscendC::Muls(dst, x, Element(-1), mask, repeats,
                      AscendC::UnaryRepeatParams(1, 1, strides.dstRepStride, strides.src0RepStride));
    }
};

// The pitch is a whole number of runs, and here half a run is a whole number of blocks.
template <class Element>
CATLASS_DEVICE void Rotate(AscendC::LocalTensor<Element> const& dst, AscendC::LocalTensor<Element> const& src,
                           Extent const& extent, uint32_t run) {
    uint32_t half = run / 2;
    uint32_t runs = ((extent.rows - 1) * extent.pitch + extent.columns) / run;
    AscendC::DataCopy(dst[half], src, AscendC::DataCopyParams(runs, half / BLOCK, half / BLOCK, half / BLOCK));
    EachRepeat<Negate<Element>>(AsMatrix(dst, run), AsMatrix(src[half], run), AsMatrix(src[half], run), runs, half);
}

// Fills a table of `length` from its first `filled` entries. Each copy of those is `rise` above the last.
CATLASS_DEVICE void Extend(Integers const& table, uint32_t filled, uint32_t length, int32_t rise) {
    AscendC::SetFlag<AscendC::HardEvent::S_V>(0);
    AscendC::WaitFlag<AscendC::HardEvent::S_V>(0);
    for (; filled < length; filled *= 2, rise *= 2) {
        AscendC::Adds(table[filled], table, rise, Min(filled, length - filled));
        AscendC::PipeBarrier<PIPE_V>();
    }
}

// The least multiple of `cycle` that is whole blocks.
CATLASS_DEVICE uint32_t InBlocks(uint32_t cycle) {
    while (cycle % BLOCK != 0) {
        cycle *= 2;
    }
    return cycle;
}

// `signs` has them as integers, and after those as floats.
CATLASS_DEVICE void MakeRotation(Offsets const& offsets, Integers const& signs, uint32_t length, uint32_t run) {
    for (uint32_t at = 0; at < InBlocks(run); ++at) {
        bool isFirstHalf = at % run < run / 2;
        offsets.SetValue(at, (isFirstHalf ? at + run / 2 : at - run / 2) * sizeof(float));
        signs.SetValue(at, isFirstHalf ? -1 : 1);
    }
    Extend(offsets.ReinterpretCast<int32_t>(), InBlocks(run), length, InBlocks(run) * sizeof(float));
    Extend(signs, InBlocks(run), length, 0);
    AscendC::Cast(signs[length].ReinterpretCast<float>(), signs, AscendC::RoundMode::CAST_RINT, length);
}

// Any other run.
template <class Element>
CATLASS_DEVICE void Rotate(AscendC::LocalTensor<Element> const& dst, AscendC::LocalTensor<Element> const& src,
                           Extent const& extent, Offsets const& offsets, uint32_t length, Integers const& signs) {
    auto factors = signs[std::is_same_v<Element, float> ? length : 0].template ReinterpretCast<Element>();
    uint32_t count = (extent.rows - 1) * extent.pitch + extent.columns;
    for (uint32_t at = 0; at < count; at += length) {
        AscendC::Gather(dst[at], src[at], offsets, 0, Min(count - at, length));
    }
    AscendC::PipeBarrier<PIPE_V>();
    for (uint32_t at = 0; at < count; at += length) {
        AscendC::Mul(dst[at], dst[at], factors, Min(count - at, length));
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// Repeats each row of `period` along the result's. Here it is a whole number of blocks.
template <class Element>
CATLASS_DEVICE void Repeat(AscendC::LocalTensor<Element> const& dst, AscendC::LocalTensor<Element> const& src,
                           Extent const& extent, Extent const& period) {
    uint32_t times = extent.columns / period.columns;
    if (extent.rows < times) {
        for (uint32_t row = 0; row < extent.rows; ++row) {
            Spread(dst[row * extent.pitch], DownColumns(src[row * period.pitch]),
                   {times, period.columns, period.columns});
        }
    } else {
        for (uint32_t column = 0; column < extent.columns; column += period.columns) {
            Spread(dst[column], AsMatrix(src, period.pitch), {extent.rows, period.columns, extent.pitch});
        }
    }
}

CATLASS_DEVICE void MakeRepetition(Offsets const& offsets, uint32_t length, uint32_t period) {
    for (uint32_t at = 0; at < InBlocks(period); ++at) {
        offsets.SetValue(at, at % period * sizeof(float));
    }
    Extend(offsets.ReinterpretCast<int32_t>(), InBlocks(period), length, 0);
}

// Any other period.
template <class Element>
CATLASS_DEVICE void Repeat(AscendC::LocalTensor<Element> const& dst, AscendC::LocalTensor<Element> const& src,
                           Extent const& extent, Extent const& period, Offsets const& offsets, uint32_t length) {
    for (uint32_t row = 0; row < extent.rows; ++row) {
        for (uint32_t column = 0; column < extent.columns; column += length) {
            AscendC::Gather(dst[row * extent.pitch + column], src[row * period.pitch], offsets, 0,
                            Min(extent.columns - column, length));
        }
    }
    AscendC::PipeBarrier<PIPE_V>();
}

// For a table of whole rows. One row of the result has `held.columns`, and one of the source `period.columns`.
CATLASS_DEVICE void MakeStretch(Offsets const& offsets, uint32_t length, Extent const& held, Extent const& period) {
    uint32_t hold = held.columns / period.columns, filled = Min(InBlocks(hold), held.pitch);
    for (uint32_t at = 0; at < filled; ++at) {
        offsets.SetValue(at, at / hold * sizeof(float));
    }
    Extend(offsets.ReinterpretCast<int32_t>(), filled, held.pitch, filled / hold * sizeof(float));
    Extend(offsets.ReinterpretCast<int32_t>(), held.pitch, length, period.pitch * sizeof(float));
}

// Gives each element of a period to several neighbours.
template <class Element>
CATLASS_DEVICE void Stretch(AscendC::LocalTensor<Element> const& dst, AscendC::LocalTensor<Element> const& src,
                            Extent const& held, Extent const& period, Offsets const& offsets, uint32_t length) {
    for (uint32_t row = 0, rows = length / held.pitch; row < held.rows; row += rows) {
        AscendC::Gather(dst[row * held.pitch], src[row * period.pitch], offsets, 0,
                        (Min(held.rows - row, rows) - 1) * held.pitch + held.columns);
    }
    AscendC::PipeBarrier<PIPE_V>();
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_MOVES_HPP
