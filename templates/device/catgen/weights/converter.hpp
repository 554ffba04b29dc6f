// Takes pieces of weights through a vector core: from GM to UB, through the conversion, and on to the cube core.
#ifndef CATGEN_WEIGHTS_CONVERTER_HPP
#define CATGEN_WEIGHTS_CONVERTER_HPP

#include "format.hpp"
#if CATLASS_ARCH == 3510
#include "through_l1.hpp"
#else
#include "through_gm.hpp"
#endif

namespace Catgen::Weights {

// While it lives, it has the core's flags, and BYTES of UB.
template <class Format, class Element, uint32_t LINES, uint32_t RUN>
class Converter {
    using Entry = typename Format::Entry;
    using Sizes = Room<Format, LINES, RUN>;
    using Event = AscendC::HardEvent;

    static constexpr uint32_t BLOCK_BYTES = Catlass::BYTE_PER_C0;
    // The stored pieces are small, so it takes several on their way to keep HBM busy.
    static constexpr uint32_t IN_STAGES = CATLASS_ARCH == 3510 ? 4 : 2;
    static constexpr uint32_t OUT_STAGES = 2;
    static constexpr uint32_t SCALE_START = Sizes::LINES * Sizes::RUN_BYTES;
    static constexpr uint32_t OFFSET_START = SCALE_START + Sizes::ENTRIES * sizeof(Entry);
    static constexpr uint32_t IN_BYTES = OFFSET_START + Sizes::ENTRIES * sizeof(Entry);

public:
    using Chip = Way<Format, Element, Sizes>;
    static constexpr uint32_t OUT_START = IN_STAGES * IN_BYTES;
    static constexpr uint32_t SCRATCH_START = OUT_START + OUT_STAGES * Chip::CONVERTED_BYTES;
    static constexpr uint32_t BYTES = SCRATCH_START + Chip::SCRATCH_BYTES;

    CATLASS_DEVICE Converter(AscendC::LocalTensor<uint8_t> const& ub, Matrix const& matrix) : ub(ub), matrix(matrix) {
        for (uint32_t stage = 0; stage < IN_STAGES; ++stage) {
            AscendC::SetFlag<Event::V_MTE2>(stage);
        }
        for (uint32_t stage = 0; stage < OUT_STAGES; ++stage) {
            AscendC::SetFlag<Event::MTE3_V>(stage);
        }
    }

    CATLASS_DEVICE ~Converter() {
        for (uint32_t stage = 0; stage < IN_STAGES; ++stage) {
            AscendC::WaitFlag<Event::V_MTE2>(stage);
        }
        for (uint32_t stage = 0; stage < OUT_STAGES; ++stage) {
            AscendC::WaitFlag<Event::MTE3_V>(stage);
        }
    }

    // MTE3 may read the result until Release.
    CATLASS_DEVICE AscendC::LocalTensor<Element> Convert(Piece const& piece) {
        Buffers<Element, Entry> buffers{At<uint8_t>(in * IN_BYTES), At<Entry>(in * IN_BYTES + SCALE_START),
                                        At<Entry>(in * IN_BYTES + OFFSET_START),
                                        At<Element>(OUT_START + out * Chip::CONVERTED_BYTES),
                                        At<uint8_t>(Chip::SCRATCH_BYTES > 0 ? SCRATCH_START : 0)};
        AscendC::WaitFlag<Event::V_MTE2>(in);
        LoadStored(buffers.stored, piece);
        if constexpr (Format::HAS_SCALE) {
            Entries wanted = EntriesOf(piece), &had = held[in];
            if (wanted.first != had.first || wanted.rows != had.rows || wanted.length != had.length) {
                LoadEntries(buffers.scale, matrix.scale, wanted);
                if constexpr (Format::HAS_OFFSET) {
                    LoadEntries(buffers.offset, matrix.offset, wanted);
                }
                had = wanted;
            }
        }
        AscendC::SetFlag<Event::MTE2_V>(in);

        AscendC::WaitFlag<Event::MTE2_V>(in);
        AscendC::WaitFlag<Event::MTE3_V>(out);
        Chip::Convert(buffers, piece);
        AscendC::SetFlag<Event::V_MTE2>(in);
        AscendC::SetFlag<Event::V_MTE3>(out);
        AscendC::WaitFlag<Event::V_MTE3>(out);
        in = (in + 1) % IN_STAGES;
        return buffers.converted;
    }

    CATLASS_DEVICE void Release() {
        AscendC::SetFlag<Event::MTE3_V>(out);
        out = (out + 1) % OUT_STAGES;
    }

private:
    // A piece's scales in GM, and likewise its offsets.
    struct Entries {
        int64_t first;
        int64_t pitch;
        uint32_t rows;
        uint32_t length;
    };

    template <class T>
    CATLASS_DEVICE AscendC::LocalTensor<T> At(uint32_t start) const {
        return ub[start].template ReinterpretCast<T>();
    }

    // The rows are `fromPitch` bytes apart in GM, and `toPitch` in UB.
    CATLASS_DEVICE static void LoadRows(AscendC::LocalTensor<uint8_t> const& to, GM_ADDR from, uint32_t rows,
                                        uint32_t bytes, int64_t fromPitch, uint32_t toPitch, uint8_t zeros = 0) {
        AscendC::DataCopyExtParams copy(rows, bytes, rows > 1 ? fromPitch - bytes : 0, (toPitch - bytes) / BLOCK_BYTES,
                                        0);
        AscendC::DataCopyPad(to, TensorAt<uint8_t>(from), copy,
                             AscendC::DataCopyPadExtParams<uint8_t>(zeros > 0, 0, zeros, 0));
    }

    CATLASS_DEVICE void LoadStored(AscendC::LocalTensor<uint8_t> const& to, Piece const& piece) const {
        uint32_t start = piece.start / Format::PER_BYTE, bytes = CeilDiv<Format::PER_BYTE>(piece.length);
        [[maybe_unused]] int64_t lines = RoundUp<Catlass::C0_NUM_PER_FRACTAL>(matrix.k); // of a strip
        if constexpr (Format::IN_FRACTALS) {
            constexpr uint32_t WIDTH = BLOCK_BYTES / sizeof(Element) / Format::PER_BYTE;
            LoadRows(to, matrix.stored + start * lines + int64_t{piece.line} * WIDTH, CeilDiv<WIDTH>(bytes),
                     piece.lines * WIDTH, lines * WIDTH, Sizes::LINES * WIDTH);
        } else if constexpr (Format::IN_STRIPS) {
            for (uint32_t done = 0; done < bytes; done += BLOCK_BYTES) {
                LoadRows(to[done], matrix.stored + (start + done) * lines + int64_t{piece.line} * BLOCK_BYTES,
                         piece.lines, BLOCK_BYTES, BLOCK_BYTES, Sizes::RUN_BYTES);
            }
        } else {
            int64_t pitch = matrix.pitch / Format::PER_BYTE;
            // With MX scales, the cube reads on past the end of K.
            bool isPadded = Format::IS_FP4 && Format::RUNS_ALONG_K;
            LoadRows(to, matrix.stored + piece.line * pitch + start, piece.lines, bytes, pitch, Sizes::RUN_BYTES,
                     isPadded ? RoundUp<BLOCK_BYTES>(bytes) - bytes : 0);
        }
    }

    CATLASS_DEVICE Entries EntriesOf(Piece const& piece) const {
        constexpr bool ALONG_K = Format::RUNS_ALONG_K;
        int64_t group = EntryOf<Format::GROUP>(ALONG_K ? piece.start : piece.line);
        int64_t column = EntryOf<Format::WIDTH>(ALONG_K ? piece.line : piece.start);
        uint32_t columns = !Format::BY_CHANNEL ? 1 : ALONG_K ? piece.lines : piece.length;
        if constexpr (Format::GROUPS_ALONG_RUN) {
            int64_t pitch = EntryOf<Format::GROUP>(matrix.k - 1) + 1;
            uint32_t groups = EntryOf<Format::GROUP>(piece.start + piece.length - 1) - group + 1;
            return {column * pitch + group, pitch, columns, groups};
        } else {
            int64_t pitch = EntryOf<Format::WIDTH>(matrix.n - 1) + 1;
            return {group * pitch + column, pitch, 1, columns};
        }
    }

    CATLASS_DEVICE static void LoadEntries(AscendC::LocalTensor<Entry> const& to, GM_ADDR from, Entries const& some) {
        LoadRows(to.template ReinterpretCast<uint8_t>(), from + some.first * sizeof(Entry), some.rows,
                 some.length * sizeof(Entry), some.pitch * sizeof(Entry), Sizes::ENTRY_ROW * sizeof(Entry));
    }

    AscendC::LocalTensor<uint8_t> ub;
    Matrix matrix;
    Entries held[IN_STAGES] = {}; // scales by channel stay the same all along K
    uint32_t in = 0;
    uint32_t out = 0;
};

// The first of LINES and its halves with which a converter fits CAPACITY bytes.
template <class Format, class Element, uint32_t LINES, uint32_t RUN, uint32_t CAPACITY>
constexpr uint32_t FittingLines() {
    if constexpr (Converter<Format, Element, LINES, RUN>::BYTES <= CAPACITY) {
        return LINES;
    } else {
        static_assert(LINES > 1, "Not even one line of weights fits UB");
        return FittingLines<Format, Element, (LINES + 1) / 2, RUN, CAPACITY>();
    }
}

} // namespace Catgen::Weights

#endif // CATGEN_WEIGHTS_CONVERTER_HPP
