// How quantised weights are stored, and the pieces in which a vector core converts them.
//
// A matrix is seen as lines, whose elements are neighbours in GM: rows of B, or its columns if it is column-major. A
// run is a stretch of a line.
#ifndef CATGEN_WEIGHTS_FORMAT_HPP
#define CATGEN_WEIGHTS_FORMAT_HPP

#include <type_traits>

#include "catlass/catlass.hpp"
#include "catlass/layout/layout.hpp"

#include "../addresses.hpp"

namespace Catgen::Weights {

// Of two elements in a byte, the low nibble comes first.
enum class Stored { INT8, INT4, FLOAT8_E4M3FN, FLOAT8_E5M2, FLOAT4_E2M1FN };

// The load computes (stored + offset) * scale. GROUP rows and WIDTH columns of B share an entry, and 0 is all of them.
template <class Entry_, bool HAS_OFFSET_, uint32_t GROUP_, uint32_t WIDTH_, bool HAS_SCALE_ = true>
struct Scaling {
    using Entry = Entry_;
    static constexpr bool HAS_OFFSET = HAS_OFFSET_;
    static constexpr bool HAS_SCALE = HAS_SCALE_;
    static constexpr uint32_t GROUP = GROUP_;
    static constexpr uint32_t WIDTH = WIDTH_;
    static constexpr bool BY_CHANNEL = WIDTH == 1;
};

using Unscaled = Scaling<half, false, 0, 0, false>;

// The entry that a row or a column has, where EDGE of them share one.
template <uint32_t EDGE>
CATLASS_DEVICE uint32_t EntryOf(uint32_t index) {
    return EDGE == 0 ? 0 : index / Max(EDGE, 1U);
}

// How many of `count` go with the first. Those that each have an entry of their own go together too.
template <uint32_t EDGE>
CATLASS_DEVICE uint32_t Together(uint32_t first, uint32_t count) {
    return EDGE <= 1 ? count : Min(count, EDGE - first % Max(EDGE, 1U));
}

template <Stored STORED_, class LayoutTag, class Scaling>
struct Format : Scaling {
    static constexpr Stored STORED = STORED_;
    static constexpr bool IS_FP8 = STORED == Stored::FLOAT8_E4M3FN || STORED == Stored::FLOAT8_E5M2;
    static constexpr bool IS_FP4 = STORED == Stored::FLOAT4_E2M1FN;
    static constexpr uint32_t PER_BYTE = STORED == Stored::INT4 || IS_FP4 ? 2 : 1;
    static constexpr bool RUNS_ALONG_K = std::is_same_v<LayoutTag, Catlass::layout::ColumnMajor>;
    static constexpr bool IN_STRIPS = std::is_same_v<LayoutTag, Catlass::layout::zN>;
    // The strips of nibbles on the 950 are those of the converted type. All others are 32 bytes wide.
    static constexpr bool IN_FRACTALS = IN_STRIPS && PER_BYTE == 2 && CATLASS_ARCH == 3510;
    // Otherwise a line has one entry in each group.
    static constexpr bool ENTRIES_ALONG_RUN = Scaling::BY_CHANNEL && !RUNS_ALONG_K;
    static constexpr bool ENTRIES_BY_LINE = Scaling::BY_CHANNEL && RUNS_ALONG_K;
    // Entries lie as the weights do, so here those of a line's groups are neighbours.
    // Otherwise a piece is in one group.
    static constexpr bool GROUPS_ALONG_RUN = RUNS_ALONG_K && Scaling::GROUP > 0;
};

// One matrix of weights in GM.
struct Matrix {
    GM_ADDR stored;
    int64_t pitch; // elements from one line to the next
    GM_ADDR scale;
    GM_ADDR offset;
    uint32_t k;
    uint32_t n;
};

// The same run of some lines.
struct Piece {
    uint32_t line;
    uint32_t lines;
    uint32_t start;
    uint32_t length;
};

// A piece in UB. Lines of `stored` are a whole run apart, unless they stay in fractals.
template <class Element, class Entry>
struct Buffers {
    AscendC::LocalTensor<uint8_t> stored;
    AscendC::LocalTensor<Entry> scale;
    AscendC::LocalTensor<Entry> offset;
    AscendC::LocalTensor<Element> converted;
    AscendC::LocalTensor<uint8_t> scratch;
};

// The sizes of those buffers, for up to LINES lines of RUN elements.
template <class Format, uint32_t LINES_, uint32_t RUN_>
struct Room {
    static constexpr uint32_t LINES = Format::IN_FRACTALS ? (LINES_ + 7) / 8 * 8 : LINES_; // a register takes eight
    static constexpr uint32_t RUN = RUN_;
    static constexpr uint32_t RUN_BYTES = RUN / Format::PER_BYTE;
    // A run may start and end within a group.
    static constexpr uint32_t GROUPS = RUN / Max(Format::GROUP, 1U) + 2;
    static constexpr uint32_t ENTRIES_OF_ROW = Format::GROUPS_ALONG_RUN    ? GROUPS
                                               : Format::ENTRIES_ALONG_RUN ? RUN
                                                                           : LINES;
    static constexpr uint32_t ENTRY_ROW = (ENTRIES_OF_ROW + 15) / 16 * 16; // whole blocks of UB
    // From one line's entry to the next line's.
    static constexpr uint32_t ENTRY_STEP = !Format::ENTRIES_BY_LINE ? 0 : Format::GROUPS_ALONG_RUN ? ENTRY_ROW : 1;
    static constexpr uint32_t ENTRIES = Format::HAS_SCALE ? Max(ENTRY_ROW, (LINES * ENTRY_STEP)) : 0;
};

} // namespace Catgen::Weights

#endif // CATGEN_WEIGHTS_FORMAT_HPP
