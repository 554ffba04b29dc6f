// How rows are shared among cores and cut to fit UB, and where each buffer then lies. The host works this out.
#ifndef CATGEN_ROWS_LAYOUT_HPP
#define CATGEN_ROWS_LAYOUT_HPP

#include <cmath>
#include <cstdint>

#include "catlass/catlass.hpp"

namespace Catgen::Rows {

constexpr uint32_t LANES = 64;       // float elements in a vector register, and in one repeat
constexpr uint32_t BLOCK = 8;        // and in the 32 bytes that UB is addressed by
constexpr uint32_t BANK_CYCLE = 512; // bytes after which the same group of UB's banks comes round

// What is loaded or stored lies there twice, so that one copy moves while the other is worked on. What is kept from one
// pass to a later one lies there once for each chunk of the row.
enum class Life { LOADED, STORED, KEPT, SINGLE };

struct Buffer {
    Life life;
    uint32_t elementBytes;
    bool hasRows;
    uint32_t scale;      // its pitch, in those of the narrowest value
    uint32_t fixedPitch; // where it has no scale
    uint32_t skew;       // bytes into a cycle of UB's banks, so that an instruction's two sources miss each other

    // Instructions and loads take whole registers, so there is one to spare where rows do not end with one.
    constexpr uint64_t BytesOfOne(uint32_t rows, uint32_t pitch) const {
        uint64_t row = scale != 0 ? uint64_t{scale} * pitch : fixedPitch;
        uint64_t registers = ((hasRows ? rows : 1) * row + LANES - 1) / LANES + (row % LANES != 0);
        return (skew + registers * LANES * elementBytes + BANK_CYCLE - 1) / BANK_CYCLE * BANK_CYCLE;
    }

    constexpr bool IsMatrix(Life wanted) const { return life == wanted && hasRows && scale != 0; }

    constexpr uint32_t Copies(uint32_t chunks, bool storesOnce) const {
        return life == Life::SINGLE || (storesOnce && IsMatrix(Life::STORED)) ? 1 : life == Life::KEPT ? chunks : 2;
    }
};

struct Place {
    uint32_t offset;
    uint32_t stride; // from one copy to the next
};

// Columns are counted in those of the function's narrowest value.
template <class Function>
struct Layout {
    uint32_t rows;  // of a block
    uint32_t pitch; // the columns of a chunk
    bool keeps; // whole rows stay in UB. Otherwise each pass loads its chunks again, and repeats the passes before it
    bool storesOnce; // a stored matrix has one buffer, which empties during the other passes
    bool streams;    // matrices are read past L2
    Place places[Function::BUFFER_COUNT];
};

template <class Function>
constexpr uint64_t Bytes(uint32_t rows, uint32_t pitch, uint32_t chunks, bool storesOnce = false) {
    uint64_t bytes = 0;
    for (Buffer const& buffer : Function::BUFFERS) {
        bytes += buffer.BytesOfOne(rows, pitch) * buffer.Copies(chunks, storesOnce);
    }
    return bytes;
}

// The greatest number from 0 to `most` that `holds` accepts.
template <class Condition>
uint32_t Greatest(uint32_t most, Condition holds) {
    uint32_t low = 0;
    while (low < most) {
        uint32_t middle = most - (most - low) / 2;
        if (holds(middle)) {
            low = middle;
        } else {
            most = middle - 1;
        }
    }
    return low;
}

// The length of each of about `parts` equal parts. A long part starts on a line of GM, whatever its type.
template <class Function>
uint32_t PartLength(uint32_t columns, uint32_t parts) {
    constexpr uint32_t LINE = 256;
    uint32_t length = CeilDiv(columns, parts);
    bool byLines = parts > 1 && LINE % Function::GRAIN == 0 && length > 2 * LINE;
    return RoundUp(length, byLines ? LINE : Function::GRAIN);
}

// A long row takes whole repeats, so that its end needs no instructions of its own.
template <class Function>
uint32_t PitchFor(uint32_t columns) {
    constexpr uint32_t LONG_ROW = 12 * LANES;
    return RoundUp(columns, columns > LONG_ROW && LANES % Function::GRAIN == 0 ? LANES : Function::GRAIN);
}

// For a core that has up to `rows` rows of `columns` columns. A block has at most `mostElements`, unless that is 0.
// With FIXED_ORDER, a row's chunks follow from `columns` alone.
template <class Function>
Layout<Function> ChooseLayout(uint32_t rows, uint32_t columns, uint32_t mostElements, bool mayKeep = true) {
    constexpr uint32_t GRAIN = Function::GRAIN;
    constexpr uint32_t MOST_ROWS = 4088;     // of one copy
    constexpr uint32_t SHORTEST_CHUNK = 512; // below this, reading a row again is quicker than keeping it
    // Starting a block's instructions takes as long as working on so many elements. The first block's load and the last
    // one's work overlap nothing, so the best block is the geometric mean of this and the core's share.
    constexpr double OVERHEAD = (CATLASS_ARCH == 2201 ? 1024 : 384) * Function::LEVELS * Function::LEVELS;
    constexpr uint32_t SHARING = 4; // rows that share each chunk of a vector, where the vectors do not stay in UB
    auto fits = [=](uint32_t blockRows, uint32_t pitch, uint32_t chunks, bool storesOnce = false) {
        bool isFree = mostElements == 0 || Function::FIXED_ORDER || (blockRows == 1 && pitch == GRAIN);
        return (isFree || uint64_t{blockRows} * pitch * Function::SCALE <= mostElements) &&
               Bytes<Function>(blockRows, pitch, chunks, storesOnce) <= Function::CAPACITY;
    };
    auto longest = [=](uint32_t blockRows, bool storesOnce = false) {
        return GRAIN * Greatest(Min(PitchFor<Function>(columns) / GRAIN, Function::CAPACITY),
                                [=](uint32_t grains) { return fits(blockRows, grains * GRAIN, 1, storesOnce); });
    };

    bool mayStoreOnce = Function::LEVELS > 1 && mayKeep;
    Layout<Function> layout{1, longest(1, mayStoreOnce), mayKeep, false, false, {}};
    if (layout.pitch >= columns) {
        if (columns * Function::SCALE <= Function::PACKED && fits(1, columns, 1)) {
            layout.pitch = columns;
        }
        uint32_t row = layout.pitch * Function::SCALE;
        auto best = static_cast<uint32_t>(std::ceil(std::sqrt(OVERHEAD * rows / row)));
        uint32_t wanted = mostElements != 0 ? Max(mostElements / row, 1U) : best;
        uint32_t most = Greatest(Min(Min(rows, wanted), MOST_ROWS),
                                 [&](uint32_t count) { return fits(count, layout.pitch, 1, mayStoreOnce); });
        layout.rows = CeilDiv(rows, CeilDiv(rows, Max(most, 1U)));
        layout.storesOnce = mayStoreOnce && !fits(layout.rows, layout.pitch, 1);
    } else {
        uint32_t chunks = Max(CeilDiv(columns, longest(1)), 2U), pitch = PartLength<Function>(columns, chunks);
        auto isKept = [&] { return fits(1, pitch, CeilDiv(columns, pitch)); };
        for (; !isKept() && pitch * Function::SCALE >= SHORTEST_CHUNK && pitch > GRAIN; chunks += CeilDiv(chunks, 8U)) {
            pitch = PartLength<Function>(columns, chunks);
        }
        layout.keeps = mayKeep && isKept();
        if (!layout.keeps) {
            uint32_t most = Function::FIXED_ORDER ? SHARING : Min(rows, SHARING);
            layout.rows = Max(Greatest(most, [=](uint32_t count) { return fits(count, GRAIN, 1); }), 1U);
            pitch = longest(layout.rows);
            pitch -= pitch > SHORTEST_CHUNK && SHORTEST_CHUNK % GRAIN == 0 ? pitch % SHORTEST_CHUNK : 0;
        }
        layout.pitch = pitch;
    }

    uint32_t offset = 0;
    for (uint32_t number = 0; number < Function::BUFFER_COUNT; ++number) {
        Buffer const& buffer = Function::BUFFERS[number];
        auto bytes = static_cast<uint32_t>(buffer.BytesOfOne(layout.rows, layout.pitch));
        uint32_t copies = buffer.Copies(layout.keeps ? CeilDiv(columns, layout.pitch) : 1, layout.storesOnce);
        layout.places[number] = {offset + buffer.skew, copies > 1 ? bytes : 0};
        offset += copies * bytes;
    }
    return layout;
}

// Which core takes what: core c has segment c % segments of rows c / segments * rows and on.
struct Shares {
    uint32_t rows;
    uint32_t segments; // with more than one and a reduction, a core has one row, and the cores meet after each pass
    uint32_t columns;  // of a segment
    uint32_t cores;
};

template <class Function>
Shares ChooseShares(uint32_t m, uint32_t columns, uint32_t vectorCores) {
    // Meeting costs about as much as a pass over a few thousand elements.
    constexpr uint32_t LEAST_SEGMENT = Function::TOTALS > 0 ? 8192 : 2048;
    constexpr uint32_t LEAST_WORK = 1024;
    uint64_t elements = uint64_t{columns} * Function::SCALE;
    uint32_t wanted = static_cast<uint32_t>(Min(elements / LEAST_SEGMENT, uint64_t{Min(vectorCores / m, LANES)}));
    uint32_t length = PartLength<Function>(columns, Function::FIXED_ORDER ? 1 : Max(wanted, 1U));
    uint32_t segments = CeilDiv(columns, length);
    uint32_t rows =
        Max(CeilDiv(m, vectorCores),
            static_cast<uint32_t>(LEAST_WORK / (elements <= Function::PACKED ? elements : RoundUp<LANES>(elements))));
    return {rows, segments, Min(length, columns), CeilDiv(m, rows) * segments};
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_LAYOUT_HPP
