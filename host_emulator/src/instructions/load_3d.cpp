// LoadData in 3D. Each row of the matrix is one position of the filter, and K runs over channel blocks, then over the
// filter's taps, then over the channels of a block.
#include <cstring>
#include <utility>

#include "instructions/load.h"

namespace catemu {

namespace {

constexpr int64_t nowhere = int64_t{1} << 40;

// Holds the unfolded matrix as fractals, row group by row group, for the load proper to move or transpose.
struct Unfolded : Extension {
    Memory memory{Space::L1, 2 * capacityOf(Space::L0A)};
};

struct Windows {
    CubeModes::FeatureMap map;
    Load3d::Axis across, down;
    int64_t channelBytes;
    std::vector<int64_t> rows, columns; // where each group of 16 rows starts; which 32 bytes of K each column is

    static constexpr int64_t padding = -1;

    static int64_t positions(int64_t length, const Load3d::Axis& axis) {
        const int64_t room = length - (axis.filter - 1) * axis.dilation;
        return room > 0 ? ceilDiv(room, axis.stride) : 0;
    }

    // Calls `visit(to, from, bytes)` for each piece of a pixel. Beyond the last window or tap there are none.
    template <class Visit>
    void pieces(Visit visit) const {
        const int64_t width = positions(map.left + map.width + map.right, across);
        const int64_t count = width * positions(map.top + map.height + map.bottom, down);
        const int64_t taps = across.filter * down.filter, wholeBlocks = channelBytes / 32;
        for (size_t column = 0; column < columns.size(); ++column) {
            // Channels that do not fill a block are packed, several taps to 32 bytes.
            const int64_t block = std::min(columns[column] / taps, wholeBlocks);
            const int64_t bytes = block < wholeBlocks ? 32 : channelBytes % 32;
            for (int64_t done = 0; bytes && done < 32; done += bytes) {
                const int64_t tap = ((columns[column] - block * taps) * 32 + done) / bytes;
                for (size_t line = 0; tap < taps && line < 16 * rows.size(); ++line) {
                    const int64_t window = rows[line / 16] + line % 16;
                    if (window >= count) {
                        continue;
                    }
                    const int64_t x = window % width * across.stride + tap % across.filter * across.dilation - map.left;
                    const int64_t y = window / width * down.stride + tap / across.filter * down.dilation - map.top;
                    const bool inside = x >= 0 && x < map.width && y >= 0 && y < map.height;
                    visit((line / 16 * columns.size() + column) * fractal + line % 16 * 32 + done,
                          inside ? block * map.height * map.width * 32 + (y * map.width + x) * bytes : padding, bytes);
                }
            }
        }
    }

    void unfold(const Place& to, const Place& from, uint32_t pattern) const {
        const Box all{0, int64_t(rows.size() * columns.size()) * fractal};
        std::fill_n(reinterpret_cast<uint16_t*>(to.at(0)), all.bytes / 2, poisonAt(1) << 8 | poisonAt(0));
        to.memory->undefined.assign(all, true);
        std::array<uint32_t, 8> filler;
        filler.fill(pattern);
        pieces([&](int64_t target, int64_t source, int64_t bytes) {
            const bool pads = source == padding;
            std::memcpy(to.at(target), pads ? static_cast<const void*>(filler.data()) : from.at(source), bytes);
            to.memory->undefined.put(target, bytes, pads ? 0 : from.memory->undefined.get(from.offset + source, bytes));
        });
    }
};

// Starts `step` apart that cover `extent`, once for each repeat. What a last square lacks is not read.
std::vector<int64_t> starts(int64_t first, int64_t extent, int64_t step, const CubeModes::Repeat& repeat, int square) {
    std::vector<int64_t> result;
    for (int64_t index = 0; index < repeat.times; ++index) {
        for (int64_t done = 0; done < extent; done += step) {
            result.push_back(first + index * repeat.stride * step + done);
        }
    }
    result.resize(roundUp(result.size(), square), nowhere);
    return result;
}

// Fills in where each fractal goes. `source(row, column)` is where it comes from.
template <class Source>
void arrange(Load& load, int64_t rows, int64_t columns, int64_t stride, Source source) {
    const int down = load.down, across = load.across;
    const int64_t lineGroups = load.transposes ? columns * down / across : rows;
    const int64_t kBlocks = load.transposes ? rows * across / down : columns;
    const bool linesFirst = !chipHas(Feature::LeftMatrixInNz) && load.to.space() == Space::L0A;
    load.instruction.require(chipHas(Feature::LegacyLoads) || kBlocks == 1 ||
                                 stride >= lineGroups - 1 + (across * down == 1),
                             "dstStride, from SetLoadDataRepeatWithStride, makes the destination overlap itself");
    const int64_t lineStep = (linesFirst ? kBlocks : 1) * fractal;
    const int64_t kStep = (linesFirst ? 1 : !chipHas(Feature::LegacyLoads) ? stride : lineGroups) * fractal;
    load.toStep = down > 1 ? lineStep : kStep;
    for (int64_t column = 0; column < columns; column += across) {
        for (int64_t row = 0; row < rows; row += down) {
            const int64_t to = load.transposes ? column * down / across * lineStep + row * across / down * kStep
                                               : row * lineStep + column * kStep;
            load.moves.push_back({to, source(row, column)});
        }
    }
}

} // namespace

void load3d(const Load3d& p) {
    Core& core = Core::current();
    if (!core.executes(CoreKind::Cube, "LoadData")) {
        return;
    }
    const CubeModes& modes = cubeModes();
    const CubeModes::FeatureMap& map = modes.featureMaps[p.rightFeatureMap];
    Load load("LoadData", p.to, p.from, p.elementBits, p.transpose || p.to.space == Space::L0B);
    Instruction& check = load.instruction;
    const int64_t channels = check.ranged("channelSize", p.channels, 0, most16Bits), perBlock = 256 / p.elementBits;
    const int64_t m = check.ranged("mExtension", p.mExtent, 0, most16Bits);
    const int64_t k = check.ranged("kExtension", p.kExtent, 0, most16Bits);
    if (!(m && k && channels && map.height && map.width && p.across.filter && p.down.filter && modes.repeat.times)) {
        return;
    }
    check.ranged("l1H", exactly(map.height), 0, most15Bits);
    check.ranged("l1W", exactly(map.width), 0, most15Bits);
    check.ranged("strideW", exactly(p.across.stride), 0, 63);
    check.ranged("strideH", exactly(p.down.stride), 0, 63);
    if (!p.across.stride || !p.down.stride) {
        unsupported("LoadData in 3D with a stride of 0");
    }
    check.require(!load.transposes || p.elementBits >= (chipHas(Feature::ByteTransposes) ? 8 : 16),
                  "a transposing 3D load needs wider elements, and every one into L0B transposes");
    const int64_t spare = channels % perBlock, firstChannel = check.ranged("kStartPt", p.kStart, 0, most16Bits);
    check.require(spare % (p.elementBits == 4 ? 8 : 4) == 0 && (spare & (spare - 1)) == 0,
                  "channelSize is whole 32-byte blocks, plus a power of two of at least 4");
    check.require(firstChannel % perBlock == 0, "kStartPt must lie on a 32-byte boundary");
    const CubeModes::Repeat once;
    Windows windows{map,
                    p.across,
                    p.down,
                    channels * p.elementBits / 8,
                    starts(check.ranged("mStartPt", p.mStart, 0, most15Bits), m, 16,
                           modes.repeat.alongK ? once : modes.repeat, load.down),
                    starts(firstChannel / perBlock, ceilDiv(k, perBlock), 1, modes.repeat.alongK ? modes.repeat : once,
                           load.across)};
    const int64_t rows = windows.rows.size(), columns = windows.columns.size();
    check.require(rows * columns * fractal <= load.to.memory->size, "mExtension x kExtension is more than L0 holds");

    // With a 1 x 1 filter and nothing else, L1 already holds the fractals. That is how matrix products use this call.
    if (p.across.filter * p.down.filter * p.across.stride * p.down.stride * modes.repeat.times == 1 && !spare &&
        map.left + map.right + map.top + map.bottom == 0 && windows.rows.back() != nowhere &&
        windows.columns.back() != nowhere) {
        const int64_t blockBytes = map.height * map.width * 32;
        load.fromStep = load.down > 1 ? fractal : blockBytes;
        arrange(load, rows, columns, modes.repeat.toStride, [&](int64_t row, int64_t column) {
            return windows.columns[column] * blockBytes + windows.rows[row] * 32;
        });
        load.issue();
        return;
    }
    load.fromStep = (load.down > 1 ? columns : 1) * fractal;
    arrange(load, rows, columns, modes.repeat.toStride,
            [&](int64_t row, int64_t column) { return (row * columns + column) * fractal; });
    Footprint reads;
    windows.pieces([&](int64_t, int64_t from, int64_t bytes) {
        if (from != Windows::padding) {
            reads.add(from, bytes);
        }
    });
    check.access(load.from, reads, Use::Read);
    load.declare(load.to, &Load::Move::to, load.toStep, Use::Write);
    const Place featureMap = std::exchange(load.from, {&core.extension<Unfolded>().memory});
    core.issue(check, [load, windows, featureMap, pattern = modes.padding] {
        windows.unfold(load.from, featureMap, pattern);
        load.run(true);
    });
}

} // namespace catemu
