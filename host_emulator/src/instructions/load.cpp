// LoadData. Every form is a list of fractals to copy, or of squares to transpose.
#include <immintrin.h>

#include <cstring>

#include "instructions/transfer.h"

namespace catemu {

namespace {

constexpr int64_t fractal = 512, most8Bits = 255, most16Bits = 65535;

// A fractal is 16 rows of 32 bytes. A square of 16-bit elements is one; of 8-bit elements, two stacked; of 32-bit
// elements, two side by side. Offsets are in bytes, and the second is unused where there is one fractal.
struct Move {
    int64_t to[2], from[2];
};

constexpr int64_t byteIn(const int64_t (&fractals)[2], int row, int byte) {
    return fractals[row / 16 + byte / 32] + row % 16 * 32 + byte % 32;
}

template <int width>
void transposeSquare(uint8_t* to, const uint8_t* from, const Move& move) {
    constexpr int side = width == 1 ? 32 : 16, lanes = 16 / width;
    for (int row = 0; row < side; row += lanes) {
        for (int column = 0; column < side; column += lanes) {
            const uint8_t* source = from + byteIn(move.from, row, column * width);
            uint8_t* target = to + byteIn(move.to, column, row * width);
            __m128i rows[lanes], next[lanes];
#pragma GCC unroll 16
            for (int i = 0; i < lanes; ++i) {
                rows[i] = _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + 32 * i));
            }
            // Interleaving the two halves log2(lanes) times is a transpose.
#pragma GCC unroll 4
            for (int round = 1; round < lanes; round *= 2) {
#pragma GCC unroll 8
                for (int i = 0; i < lanes / 2; ++i) {
                    const __m128i a = rows[i], b = rows[i + lanes / 2];
                    next[2 * i] = width == 1   ? _mm_unpacklo_epi8(a, b)
                                  : width == 2 ? _mm_unpacklo_epi16(a, b)
                                               : _mm_unpacklo_epi32(a, b);
                    next[2 * i + 1] = width == 1   ? _mm_unpackhi_epi8(a, b)
                                      : width == 2 ? _mm_unpackhi_epi16(a, b)
                                                   : _mm_unpackhi_epi32(a, b);
                }
#pragma GCC unroll 16
                for (int i = 0; i < lanes; ++i) {
                    rows[i] = next[i];
                }
            }
#pragma GCC unroll 16
            for (int i = 0; i < lanes; ++i) {
                _mm_storeu_si128(reinterpret_cast<__m128i*>(target + 32 * i), rows[i]);
            }
        }
    }
}

void transposeMarks(const Place& to, const Place& from, const Move& move, int width) {
    const int side = width == 1 ? 32 : 16;
    uint64_t columns[32] = {};
    for (int row = 0; row < side; ++row) {
        for (int byte = 0; byte < side * width; byte += 32) {
            uint64_t lanes =
                from.memory->undefined.lanes(from.offset + byteIn(move.from, row, byte), 32 / width, width);
            for (; lanes; lanes &= lanes - 1) {
                columns[byte / width + __builtin_ctzll(lanes)] |= uint64_t{1} << row;
            }
        }
    }
    for (int row = 0; row < side; ++row) {
        for (int byte = 0; byte < side * width; byte += 32) {
            to.memory->undefined.putLanes(to.offset + byteIn(move.to, row, byte), 32 / width, width,
                                          columns[row] >> byte / width & lowBits(32 / width));
        }
    }
}

class Load {
public:
    Load(const char* name, const Address& toAddress, const Address& fromAddress, int width, bool transposes)
        : instruction(name, fromAddress.space == Space::GM ? Pipe::MTE2 : Pipe::MTE1), width(width),
          transposes(transposes) {
        const bool fromGm = fromAddress.space == Space::GM, toL1 = fromGm && toAddress.space == Space::L1;
        instruction.require(!fromGm || !transposes, "a load from GM cannot transpose");
        instruction.require(!fromGm || toL1 || !on3510(), "the 3510 has no path from GM to L0");
        from = instruction.locate(fromAddress, "source", fromGm ? 1 : 32, fromGm ? Space::GM : Space::L1);
        to = instruction.locate(toAddress, "destination", toL1 ? 32 : fractal,
                                toL1                            ? Space::L1
                                : toAddress.space == Space::L0B ? Space::L0B
                                                                : Space::L0A);
        if (transposes && width != 1 && width != 2 && width != 4) {
            unsupported("a transposing load of elements that are not 8, 16 or 32 bits wide");
        }
    }

    void issue() {
        const int fractals = transposes && width != 2 ? 2 : 1;
        Footprint reads, writes;
        for (const Move& move : moves) {
            for (int index = 0; index < fractals; ++index) {
                reads.add(move.from[index], fractal);
                writes.add(move.to[index], fractal);
            }
        }
        instruction.access(from, reads, Use::Read);
        instruction.access(to, writes, Use::Write);
        if (!moves.empty()) {
            Instruction issued = instruction; // copied first, since the capture below moves it away
            Core::current().issue(std::move(issued), [load = std::move(*this)] { load.run(); });
        }
    }

    Instruction instruction;
    Place to, from;
    std::vector<Move> moves;

private:
    void run() const {
        bool undefined = false;
        for (const Access& access : instruction.accesses) {
            if (access.use == Use::Read) {
                undefined |= access.memory->anyUndefined(access.box);
            } else {
                access.memory->define(access.box);
            }
        }
        const auto transpose = width == 1 ? transposeSquare<1> : width == 2 ? transposeSquare<2> : transposeSquare<4>;
        for (const Move& move : moves) {
            if (transposes) {
                transpose(to.at(0), from.at(0), move);
            } else {
                std::memcpy(to.at(move.to[0]), from.at(move.from[0]), fractal);
            }
            if (undefined && transposes) {
                transposeMarks(to, from, move, width);
            } else if (undefined) {
                transferMarks(to, {move.to[0], fractal}, from, {move.from[0], fractal});
            }
        }
    }

    int width;
    bool transposes;
};

} // namespace

void load2d(const Load2d& p) {
    const char* name = p.squares ? "LoadDataWithTranspose" : "LoadData";
    if (!Core::current().executes(CoreKind::Cube, name)) {
        return;
    }
    Load load(name, p.to, p.from, p.elementBytes, p.transpose);
    const Instruction& check = load.instruction;
    check.require(!p.transpose || p.squares || p.elementBytes == 2, "ifTranspose needs a 16-bit type");
    check.require(!p.squares || !on3510() || p.to.space == Space::L0B, "on the 3510 the destination must be L0B");
    const int64_t repeats = check.ranged("repeatTimes", p.repeats, 0, most8Bits);
    const int64_t start = check.ranged("startIndex", p.start, 0, most16Bits);
    const int64_t stride = repeats > 1 ? check.ranged("srcStride", p.fromStride, 0, most16Bits) : 0;
    const int64_t gap = repeats > 1 && (p.squares || !on3510()) ? check.ranged("dstGap", p.toGap, 0, most16Bits) : 0;
    const bool pairs = p.squares && p.elementBytes != 2;
    const int64_t second = pairs ? (1 + check.ranged("dstFracGap", p.toFractalGap, 0, most16Bits)) * fractal : 0;
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        const int64_t from = (start + (p.backwards ? -repeat : repeat) * stride) * (pairs ? 2 : 1) * fractal;
        const int64_t to = repeat * (1 + gap) * fractal;
        load.moves.push_back({{to, to + second}, {from, from + fractal}});
    }
    load.issue();
}

void load2dV2(const Load2dV2& p) {
    if (!Core::current().executes(CoreKind::Cube, "LoadData")) {
        return;
    }
    Load load("LoadData", p.to, p.from, p.elementBytes, p.transpose);
    const Instruction& check = load.instruction;
    const int64_t rows = check.ranged("mStep", p.mStep, 0, most8Bits);
    const int64_t columns = check.ranged("kStep", p.kStep, 0, most8Bits);
    const int64_t fromStride = check.ranged("srcStride", p.fromStride, INT32_MIN, INT32_MAX) * fractal;
    const int64_t toStride = check.ranged("dstStride", p.toStride, 0, most16Bits) * fractal;
    const int64_t start = check.ranged("kStartPosition", p.kStart, 0, UINT32_MAX) * std::abs(fromStride) +
                          check.ranged("mStartPosition", p.mStart, 0, UINT32_MAX) * fractal;
    const int down = p.transpose && p.elementBytes == 1 ? 2 : 1, across = p.transpose && p.elementBytes == 4 ? 2 : 1;
    check.require(rows % down == 0, "transposing 8-bit elements needs an even mStep");
    check.require(columns % across == 0, "transposing 32-bit elements needs an even kStep");
    for (int64_t column = 0; column < columns; column += across) {
        for (int64_t row = 0; row < rows; row += down) {
            const int64_t from = start + column * fromStride + row * fractal;
            const int64_t to = p.transpose ? row * across / down * toStride + column * down / across * fractal
                                           : column * toStride + row * fractal;
            load.moves.push_back(
                {{to, to + (down == 2 ? fractal : toStride)}, {from, from + (down == 2 ? fractal : fromStride)}});
        }
    }
    load.issue();
}

void load3d(const Load3d& p) {
    Core& core = Core::current();
    if (!core.executes(CoreKind::Cube, "LoadData")) {
        return;
    }
    const bool toB = p.to.space == Space::L0B, transposes = toB || p.transpose;
    if (on3510() || !p.pointwise || core.modes.featureMapPadded[p.rightFeatureMap] ||
        (transposes && p.elementBytes < 2)) {
        unsupported("LoadData in 3D, beyond a 1 x 1 filter with no padding on the 2201,");
    }
    Load load("LoadData", p.to, p.from, p.elementBytes, transposes);
    const Instruction& check = load.instruction;
    const int64_t perBlock = 32 / p.elementBytes, channelStride = core.modes.featureMapPixels[p.rightFeatureMap] * 32;
    const int64_t rows = ceilDiv(check.ranged("mExtension", p.mExtent, 0, most16Bits), 16);
    const int64_t columns = ceilDiv(check.ranged("kExtension", p.kExtent, 0, most16Bits), perBlock);
    const int64_t firstChannel = check.ranged("kStartPt", p.kStart, 0, most16Bits);
    check.require(firstChannel % perBlock == 0, "kStartPt must lie on a 32-byte boundary");
    const int64_t start = firstChannel / perBlock * channelStride + check.ranged("mStartPt", p.mStart, 0, 32767) * 32;
    const int across = transposes && p.elementBytes == 4 ? 2 : 1;
    const int64_t squares = ceilDiv(columns, across);
    for (int64_t column = 0; column < columns; column += across) {
        for (int64_t row = 0; row < rows; ++row) {
            const int64_t from = start + column * channelStride + row * fractal;
            const int64_t to = !transposes ? row * columns + column
                               : toB       ? row * across * squares + column / across
                                           : (column / across * rows + row) * across;
            load.moves.push_back({{to * fractal, (to + (toB ? squares : 1)) * fractal}, {from, from + channelStride}});
        }
    }
    load.issue();
}

} // namespace catemu
