// LoadData in 2D.
#include "instructions/load.h"

#include <immintrin.h>

#include <cstring>

namespace catemu {

namespace {

// Where a square lies: its first fractal, and the step to each further one.
struct Square {
    int64_t start, step;

    int64_t at(int row, int byte) const { return start + (row / 16 + byte / 32) * step + row % 16 * 32 + byte % 32; }
};

// Two small squares at a time, one above the other. Each takes one half of the host's vectors.
template <int width>
void transposeSquare(uint8_t* to, Square toSquare, const uint8_t* from, Square fromSquare) {
    constexpr int side = width == 1 ? 32 : 16, lanes = 16 / width;
    for (int row = 0; row < side; row += 2 * lanes) {
#pragma GCC unroll 4
        for (int column = 0; column < side; column += lanes) {
            const auto* upper = reinterpret_cast<const __m128i*>(from + fromSquare.at(row, column * width));
            const auto* lower = reinterpret_cast<const __m128i*>(from + fromSquare.at(row + lanes, column * width));
            auto* target = reinterpret_cast<__m256i*>(to + toSquare.at(column, row * width));
            __m256i rows[lanes], next[lanes];
#pragma GCC unroll 16
            for (int i = 0; i < lanes; ++i) {
                rows[i] = _mm256_loadu2_m128i(lower + 2 * i, upper + 2 * i);
            }
            // Interleaving the two halves log2(lanes) times is a transpose.
#pragma GCC unroll 4
            for (int round = 1; round < lanes; round *= 2) {
#pragma GCC unroll 8
                for (int i = 0; i < lanes / 2; ++i) {
                    const __m256i a = rows[i], b = rows[i + lanes / 2];
                    next[2 * i] = width == 1   ? _mm256_unpacklo_epi8(a, b)
                                  : width == 2 ? _mm256_unpacklo_epi16(a, b)
                                               : _mm256_unpacklo_epi32(a, b);
                    next[2 * i + 1] = width == 1   ? _mm256_unpackhi_epi8(a, b)
                                      : width == 2 ? _mm256_unpackhi_epi16(a, b)
                                                   : _mm256_unpackhi_epi32(a, b);
                }
#pragma GCC unroll 16
                for (int i = 0; i < lanes; ++i) {
                    rows[i] = next[i];
                }
            }
#pragma GCC unroll 16
            for (int i = 0; i < lanes; ++i) {
                _mm256_storeu_si256(target + i, rows[i]);
            }
        }
    }
}

void transposeNibbles(uint8_t* to, Square toSquare, const uint8_t* from, Square fromSquare) {
    for (int row = 0; row < 64; row += 2) {
        for (int column = 0; column < 64; column += 2) {
            const uint8_t upper = from[fromSquare.at(row, column / 2)],
                          lower = from[fromSquare.at(row + 1, column / 2)];
            to[toSquare.at(column, row / 2)] = (upper & 0x0f) | lower << 4;
            to[toSquare.at(column + 1, row / 2)] = upper >> 4 | (lower & 0xf0);
        }
    }
}

// Marks belong to bytes, so 4-bit elements are treated two rows and two columns at a time.
void transposeMarks(Marks& to, Square toSquare, const Marks& from, Square fromSquare, int bits) {
    const int width = std::max(bits / 8, 1), side = width == 1 ? 32 : 16, pair = bits == 4;
    uint64_t columns[32] = {};
    for (int row = 0; row < side << pair; ++row) {
        for (int byte = 0; byte < side * width; byte += 32) {
            for (uint64_t lanes = from.lanes(fromSquare.at(row, byte), 32 / width, width); lanes; lanes &= lanes - 1) {
                columns[byte / width + __builtin_ctzll(lanes)] |= uint64_t{1} << (row >> pair);
            }
        }
    }
    for (int row = 0; row < side << pair; ++row) {
        for (int byte = 0; byte < side * width; byte += 32) {
            to.putLanes(toSquare.at(row, byte), 32 / width, width,
                        columns[row >> pair] >> byte / width & lowBits(32 / width));
        }
    }
}

void loadBeside(Instruction& load, const Place& to, const Box& toBox, const Place& from, const Box& fromBox) {
    load.access(from, fromBox, Use::Read);
    load.access(to, toBox, Use::Write);
    if (!toBox.empty()) {
        Core::current().issue(load, [=] { transfer(to, toBox, from, fromBox); });
    }
}

} // namespace

Load::Load(const char* name, const Address& toAddress, const Address& fromAddress, int elementBits, bool transposes)
    : instruction(name, fromAddress.space == Space::GM ? Pipe::MTE2 : Pipe::MTE1), bits(elementBits),
      down(transposes && bits < 16 ? 16 / bits : 1), across(transposes && bits == 32 ? 2 : 1), transposes(transposes) {
    const bool fromGm = fromAddress.space == Space::GM, toL1 = fromGm && toAddress.space == Space::L1;
    instruction.require(!fromGm || !transposes, "a load from GM cannot transpose");
    instruction.require(!fromGm || toL1 || chipHas(Feature::PathFromGmToL0), "the 3510 has no path from GM to L0");
    instruction.require(bits <= 32, "elements are at most 32 bits wide");
    from = instruction.locate(fromAddress, "source", fromGm ? 1 : 32, fromGm ? Space::GM : Space::L1);
    to = instruction.locate(toAddress, "destination", toL1 ? 32 : fractal,
                            toL1                            ? Space::L1
                            : toAddress.space == Space::L0B ? Space::L0B
                                                            : Space::L0A);
}

void Load::declare(const Place& place, int64_t Move::* side, int64_t step, Use use) {
    Footprint footprint;
    for (const Move& move : moves) {
        for (int index = 0; index < down * across; ++index) {
            footprint.add(move.*side + index * step, fractal);
        }
    }
    instruction.access(place, footprint, use);
}

void Load::issue() {
    if (moves.empty()) {
        return;
    }
    declare(from, &Move::from, fromStep, Use::Read);
    declare(to, &Move::to, toStep, Use::Write);
    issueDeclared();
}

void Load::issue(const Box& written, const Box& read) {
    if (!moves.empty()) {
        instruction.access(from, read, Use::Read);
        instruction.access(to, written, Use::Write);
        issueDeclared();
    }
}

void Load::issueDeclared() {
    const Instruction issued = instruction; // copied first, since the capture below moves it away
    Core::current().issue(issued, [load = std::move(*this)] { load.run(load.instruction.readsUndefined()); });
}

void Load::run(bool withMarks) const {
    for (const Access& access : instruction.accesses) {
        if (access.use == Use::Write) {
            access.memory->define(access.box);
        }
    }
    const auto transpose = bits == 4    ? transposeNibbles
                           : bits == 8  ? transposeSquare<1>
                           : bits == 16 ? transposeSquare<2>
                                        : transposeSquare<4>;
    for (const Move& move : moves) {
        const Square target{to.offset + move.to, toStep}, source{from.offset + move.from, fromStep};
        if (transposes) {
            transpose(to.memory->data, target, from.memory->data, source);
        } else {
            std::memcpy(to.at(move.to), from.at(move.from), fractal);
        }
        if (withMarks && transposes) {
            transposeMarks(to.memory->undefined, target, from.memory->undefined, source, bits);
        } else if (withMarks) {
            transferMarks(to, {move.to, fractal}, from, {move.from, fractal});
        }
    }
}

void load2d(const Load2d& p) {
    const bool squares = p.form != Load2d::Form::Plain;
    const char* name = squares ? "LoadDataWithTranspose" : "LoadData";
    if (!Core::current().executes(CoreKind::Cube, name)) {
        return;
    }
    Load load(name, p.to, p.from, p.elementBits, p.transpose);
    const Instruction& check = load.instruction;
    check.require(!p.transpose || squares || p.elementBits == 16, "ifTranspose needs a 16-bit type");
    check.require(!squares || p.to.space == Space::L0B || (chipHas(Feature::LegacyLoads) && p.elementBits != 4),
                  "on the 3510, and for 4-bit elements, the destination must be L0B");
    const int64_t repeats = check.ranged("repeatTimes", p.repeats, 0, most8Bits), fractals = load.down * load.across;
    const int64_t start = check.ranged("startIndex", p.start, 0, most16Bits);
    const int64_t stride = gap(check, "srcStride", p.fromStride, repeats, most16Bits) * (p.backwards ? -1 : 1);
    const int64_t skipped =
        squares || chipHas(Feature::LegacyLoads) ? gap(check, "dstGap", p.toGap, repeats, most16Bits) : 0;
    load.toStep *= 1 + gap(check, "dstFracGap", p.toFractalGap, fractals, most16Bits);
    load.fromStep *= 1 + gap(check, "srcFracGap", p.fromFractalGap, fractals, most16Bits);
    const int64_t unit = p.form == Load2d::Form::Squares ? fractals * fractal : fractal;
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        load.moves.push_back({repeat * (1 + skipped) * fractal, (start + repeat * stride) * unit});
    }
    if (fractals > 1) {
        return load.issue();
    }
    load.issue({0, fractal, repeats, (1 + skipped) * fractal}, {start * unit, fractal, repeats, stride * unit});
}

void load2dV2(const Load2dV2& p) {
    if (!Core::current().executes(CoreKind::Cube, "LoadData")) {
        return;
    }
    Load load("LoadData", p.to, p.from, p.elementBits, p.transpose);
    const Instruction& check = load.instruction;
    const int64_t rows = check.ranged("mStep", p.mStep, 0, most8Bits);
    const int64_t columns = check.ranged("kStep", p.kStep, 0, most8Bits);
    const int64_t fromStride = check.ranged("srcStride", p.fromStride, INT32_MIN, INT32_MAX) * fractal;
    const int64_t toStride = check.ranged("dstStride", p.toStride, 0, most16Bits) * fractal;
    const int64_t start = check.ranged("kStartPosition", p.kStart, 0, UINT32_MAX) * std::abs(fromStride) +
                          check.ranged("mStartPosition", p.mStart, 0, UINT32_MAX) * fractal;
    const int down = load.down, across = load.across;
    check.require(rows % down == 0,
                  "transposing needs an even mStep for 8-bit elements, and a multiple of 4 for 4-bit");
    check.require(columns % across == 0, "transposing 32-bit elements needs an even kStep");
    if (across > 1) {
        load.toStep = toStride;
        load.fromStep = fromStride;
    }
    load.moves.reserve(rows * columns);
    for (int64_t column = 0; column < columns; column += across) {
        for (int64_t row = 0; row < rows; row += down) {
            const int64_t to = p.transpose ? row * across / down * toStride + column * down / across * fractal
                                           : column * toStride + row * fractal;
            load.moves.push_back({to, start + column * fromStride + row * fractal});
        }
    }
    const int64_t toRows = p.transpose ? columns * down / across : rows;
    load.issue({0, toRows * fractal, toRows ? rows * columns / toRows : 0, toStride},
               {start, rows * fractal, columns, fromStride});
}

// A unit of 32 bytes has two scales, for 64 elements along K, for each of 16 lines.
void loadScales(const LoadScales& p) {
    Core& core = Core::current();
    if (!core.executes(CoreKind::Cube, "LoadData")) {
        return;
    }
    Instruction load("LoadData", Pipe::MTE1);
    const int64_t groups = load.ranged("xStep", p.lineStep, 0, most8Bits);
    const int64_t bytes = load.ranged("yStep", p.kStep, 0, most8Bits) * 32;
    const int64_t fromStride = load.ranged("srcStride", p.fromStride, 0, most16Bits) * 32;
    const int64_t start = load.ranged("xStartPosition", p.lineStart, 0, most16Bits) * fromStride +
                          load.ranged("yStartPosition", p.kStart, 0, most16Bits) * 32;
    loadBeside(load, core.extension<SideBuffers>().scalesOf(load.locate(p.matrix, "destination", fractal)),
               {0, bytes, groups, gap(load, "dstStride", p.toStride, groups, most16Bits) * 32},
               load.locate(p.from, "scales", 32, Space::L1), {start, bytes, groups, fromStride});
}

void loadIndices(const Address& matrix, const Address& from, int64_t start, int64_t fractals) {
    Core& core = Core::current();
    if (!core.executes(CoreKind::Cube, "LoadDataWithSparse")) {
        return;
    }
    Instruction load("LoadDataWithSparse", Pipe::MTE1);
    const int64_t unit = fractal / SideBuffers::indexRatio;
    loadBeside(load, core.extension<SideBuffers>().indicesOf(load.locate(matrix, "destination", fractal, Space::L0B)),
               {0, fractals * unit}, load.locate(from, "indices", 32, Space::L1), {start * unit, fractals * unit});
}

} // namespace catemu
