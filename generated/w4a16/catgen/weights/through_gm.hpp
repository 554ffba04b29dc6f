// Atlas A2's way: a piece is converted in UB and copied to a ring of chunks in GM, since there is no path to L1.
#ifndef CATGEN_WEIGHTS_THROUGH_GM_HPP
#define CATGEN_WEIGHTS_THROUGH_GM_HPP

#include "format.hpp"

namespace Catgen::Weights {

template <class Format, class Element, class Room>
class Way {
    using Entry = typename Format::Entry;
    using Halves = AscendC::LocalTensor<half>;
    // The vector unit has no arithmetic in bfloat16, and reaches that type only from float.
    static constexpr bool IN_FLOAT =
        std::is_same_v<Element, bfloat16_t> || (Format::HAS_SCALE && !std::is_same_v<Entry, half>);
    using Work = std::conditional_t<IN_FLOAT, float, half>;
    using Values = AscendC::LocalTensor<Work>;

    static constexpr uint32_t BLOCK_BYTES = Catlass::BYTE_PER_C0;
    static constexpr uint32_t ELEMENTS = Room::LINES * Room::RUN;
    // The scratch holds the piece on its way, and its entries as floats. Then, for each line, it has a block that is
    // full of its entry, that entry alone, and the place that it came from.
    static constexpr uint32_t LINES = (Room::LINES + 7) / 8 * 8;
    static constexpr uint32_t WIDE_ENTRIES =
        IN_FLOAT || Format::IS_FP8 || sizeof(Element) == 1 ? ELEMENTS * sizeof(Work) : 0;
    static constexpr uint32_t ENTRY_BLOCKS = WIDE_ENTRIES + Room::ENTRIES * sizeof(float);
    static constexpr uint32_t GATHERED = ENTRY_BLOCKS + LINES * BLOCK_BYTES;
    static constexpr uint32_t PLACES = GATHERED + LINES * sizeof(float);

public:
    static constexpr uint32_t CONVERTED_BYTES = ELEMENTS * sizeof(Element);
    static constexpr uint32_t SCRATCH_BYTES = PLACES + LINES * sizeof(uint32_t);

    CATLASS_DEVICE static void Convert(Buffers<Element, Entry> const& ub, Piece const& piece) {
        uint32_t count = piece.lines * Room::RUN;
        Halves spare = ub.scratch.template ReinterpretCast<half>();
        Halves halves = sizeof(Element) == 1 ? spare : ub.converted.template ReinterpretCast<half>();
        AscendC::PipeBarrier<PIPE_V>(); // the piece before may still be in the scratch
        Read(halves, ub.stored, spare, count);
        if constexpr (sizeof(Element) == 1) {
            AscendC::Cast(ub.converted, halves, AscendC::RoundMode::CAST_NONE, count);
        } else if constexpr (IN_FLOAT) {
            Values floats = ub.scratch.template ReinterpretCast<float>();
            AscendC::Cast(floats, halves, AscendC::RoundMode::CAST_NONE, count);
            AscendC::PipeBarrier<PIPE_V>();
            Scale(floats, ub, piece);
            AscendC::Cast(ub.converted, floats, AscendC::RoundMode::CAST_RINT, count);
        } else {
            Scale(halves, ub, piece);
        }
    }

    // `place` is that of the piece in a chunk whose lines are CHUNK_RUN elements apart.
    template <uint32_t /*CHUNK_LINES*/, uint32_t CHUNK_RUN>
    CATLASS_DEVICE static void Deliver(AscendC::GlobalTensor<Element> const& chunk,
                                       AscendC::LocalTensor<Element> const& converted, Piece const& place) {
        constexpr uint32_t BLOCK = BLOCK_BYTES / sizeof(Element);
        uint32_t blocks = CeilDiv<BLOCK>(place.length);
        AscendC::DataCopyParams lines(place.lines, blocks, Room::RUN / BLOCK - blocks, CHUNK_RUN / BLOCK - blocks);
        AscendC::DataCopy(chunk[place.line * CHUNK_RUN + place.start], converted, lines);
    }

private:
    // Every stored number is exact in float16.
    CATLASS_DEVICE static void Read(Halves const& halves, AscendC::LocalTensor<uint8_t> const& stored,
                                    Halves const& spare, uint32_t count) {
        using Integer = std::conditional_t<Format::STORED == Stored::INT4, AscendC::int4b_t, int8_t>;
        AscendC::Cast(Format::IS_FP8 ? spare : halves, stored.template ReinterpretCast<Integer>(),
                      AscendC::RoundMode::CAST_NONE, count);
        AscendC::PipeBarrier<PIPE_V>();
        if constexpr (Format::IS_FP8) {
            DecodeFp8(halves, spare, count);
        }
    }

    // The chip has no FP8, so the bits are moved into those of a float16. `spare` holds each byte's value as an int8.
    CATLASS_DEVICE static void DecodeFp8(Halves const& halves, Halves const& spare, uint32_t count) {
        constexpr bool IS_E5M2 = Format::STORED == Stored::FLOAT8_E5M2; // which is the top half of a float16
        auto bits = halves.template ReinterpretCast<uint16_t>();
        AscendC::Cast(halves.template ReinterpretCast<int16_t>(), spare, AscendC::RoundMode::CAST_RINT, count);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::ShiftLeft(bits, bits, static_cast<uint16_t>(IS_E5M2 ? 8 : 7), count);
        if constexpr (!IS_E5M2) {
            // The sign has also landed in the top bit of the exponent, whose bias is 8 more than that of E4M3.
            auto mask = spare.template ReinterpretCast<uint16_t>();
            AscendC::Duplicate(mask, static_cast<uint16_t>(0xbfff), count);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::And(bits, bits, mask, count);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Muls(halves, halves, static_cast<half>(256.0f), count);
            AscendC::PipeBarrier<PIPE_V>();
            // NaN has become 480. Only that overflows when multiplied by 140, and infinity times zero is NaN again.
            AscendC::Muls(spare, halves, static_cast<half>(140.0f), count);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Axpy(halves, spare, static_cast<half>(0.0f), count);
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    CATLASS_DEVICE static void Scale(Values const& values, Buffers<Element, Entry> const& ub, Piece const& piece) {
        if constexpr (Format::HAS_OFFSET) {
            Combine</*adds*/ true>(values, AsWork(ub.offset, ub.scratch), ub.scratch, piece);
        }
        if constexpr (Format::HAS_SCALE) {
            Combine</*adds*/ false>(values, AsWork(ub.scale, ub.scratch), ub.scratch, piece);
        }
    }

    CATLASS_DEVICE static Values AsWork(AscendC::LocalTensor<Entry> const& entries,
                                        AscendC::LocalTensor<uint8_t> const& scratch) {
        if constexpr (std::is_same_v<Entry, Work>) {
            return entries;
        } else {
            Values wide = scratch[WIDE_ENTRIES].template ReinterpretCast<Work>();
            AscendC::Cast(wide, entries, AscendC::RoundMode::CAST_NONE, Room::ENTRIES);
            AscendC::PipeBarrier<PIPE_V>();
            return wide;
        }
    }

    // The entries that the lines have in one group, side by side.
    CATLASS_DEVICE static Values OfGroup(Values const& entries, uint32_t group, uint32_t lines,
                                         AscendC::LocalTensor<uint8_t> const& scratch) {
        if constexpr (Format::GROUPS_ALONG_RUN) {
            Values gathered = scratch[GATHERED].template ReinterpretCast<Work>();
            auto places = scratch[PLACES].template ReinterpretCast<int32_t>();
            if (group == 0) {
                AscendC::CreateVecIndex(places, 0, lines);
                AscendC::PipeBarrier<PIPE_V>();
                AscendC::Muls(places, places, static_cast<int32_t>(Room::ENTRY_STEP * sizeof(Work)), lines);
                AscendC::PipeBarrier<PIPE_V>();
            }
            AscendC::Gather(gathered, entries, places.template ReinterpretCast<uint32_t>(), group * sizeof(Work),
                            lines);
            AscendC::PipeBarrier<PIPE_V>();
            return gathered;
        } else {
            return entries;
        }
    }

    // Each instruction takes the same 256 bytes of every line.
    template <bool ADDS>
    CATLASS_DEVICE static void Combine(Values const& values, Values const& entries,
                                       AscendC::LocalTensor<uint8_t> const& scratch, Piece const& piece) {
        constexpr uint32_t LANES = 256 / sizeof(Work);
        constexpr uint8_t LINE = Room::RUN * sizeof(Work) / BLOCK_BYTES;
        AscendC::BinaryRepeatParams strides(1, 1, Format::ENTRIES_ALONG_RUN, LINE, LINE, Format::ENTRIES_BY_LINE);
        Values blocks = scratch[ENTRY_BLOCKS].template ReinterpretCast<Work>();
        for (uint32_t from = 0, entry = 0; from < piece.length; ++entry) {
            uint32_t rest = piece.length - from;
            uint32_t to = from + (Format::RUNS_ALONG_K ? Together<Format::GROUP>(piece.start + from, rest) : rest);
            if constexpr (!Format::ENTRIES_ALONG_RUN) {
                uint32_t count = Format::ENTRIES_BY_LINE ? piece.lines : 1;
                AscendC::Brcb(blocks, OfGroup(entries, entry, count, scratch), CeilDiv<8>(count), {1, 8});
                AscendC::PipeBarrier<PIPE_V>();
            }
            for (uint32_t at = from; at < to; at += LANES) {
                Values other = Format::ENTRIES_ALONG_RUN ? entries[at] : blocks;
                uint64_t lanes = Min(to - at, LANES);
                if constexpr (ADDS) {
                    AscendC::Add(values[at], values[at], other, lanes, piece.lines, strides);
                } else {
                    AscendC::Mul(values[at], values[at], other, lanes, piece.lines, strides);
                }
            }
            AscendC::PipeBarrier<PIPE_V>();
            from = to;
        }
    }
};

} // namespace Catgen::Weights

#endif // CATGEN_WEIGHTS_THROUGH_GM_HPP
