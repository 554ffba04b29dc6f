// Copies into the NZ layout, and Fill.
#include <cstring>

#include "catemu/copy_ub.h"
#include "catemu/cube.h"
#include "instructions/transfer.h"
#include "matmul/service.h"

namespace catemu {

namespace {

constexpr int64_t block = 32;

// One matrix, with its strides in bytes. A row is cut into blocks of `unit` bytes, and the last is filled with zeros.
struct Tiling {
    int64_t rows, bytes, width, unit, fromStride, toBlock, toRow;
    bool columnMajor;

    int64_t blocks() const { return ceilDiv(bytes, unit); }
    Box source() const {
        return columnMajor ? Box{0, rows * width, bytes / width, fromStride} : Box{0, bytes, rows, fromStride};
    }
    Box strip(int64_t index) const {
        return unit == block ? Box{index * toBlock, block, rows, toRow} : Box{0, roundUp(rows * unit, block)};
    }

    void run(const Place& to, const Place& from) const {
        const bool undefined = from.memory->anyUndefined(source().shifted(from.offset));
        for (int64_t index = 0; index < blocks(); ++index) {
            to.memory->define(strip(index).shifted(to.offset));
        }
        if (columnMajor || unit != block) {
            copyElements(to, from, undefined);
            return;
        }
        copyRows(to.at(0), from.at(0));
        for (int64_t index = 0; undefined && index < blocks(); ++index) {
            const int64_t length = std::min(block, bytes - index * block);
            transferMarks(to, {index * toBlock, length, rows, toRow}, from, {index * block, length, rows, fromStride});
        }
    }

private:
    void copyRows(uint8_t* target, const uint8_t* source) const {
        const Tiling t = *this; // locals, which the stores cannot alias
        const int64_t whole = t.bytes / block, tail = t.bytes % block;
        // Eight rows at a time fill whole cache lines of each strip, and all their lines fit one set of the cache.
        for (int64_t first = 0; first < t.rows; first += 8, source += 8 * t.fromStride, target += 8 * t.toRow) {
            const int64_t rows = std::min<int64_t>(8, t.rows - first);
            for (int64_t column = 0; column < whole; column += 2) {
                for (int64_t row = 0; row < rows; ++row) {
                    const uint8_t* from = source + row * t.fromStride + column * block;
                    uint8_t* to = target + row * t.toRow + column * t.toBlock;
                    // Rows of a big matrix lie pages apart, where the processor does not look ahead by itself.
                    __builtin_prefetch(from + 16 * t.fromStride, 0, 2);
                    std::memcpy(to, from, block);
                    if (column + 1 < whole) {
                        std::memcpy(to + t.toBlock, from + block, block);
                    }
                }
            }
            for (int64_t row = 0; tail && row < rows; ++row) {
                uint8_t* last = target + row * t.toRow + whole * t.toBlock;
                std::memset(last, 0, block);
                std::memcpy(last, source + row * t.fromStride + whole * block, tail);
            }
        }
    }

    void copyElements(const Place& to, const Place& from, bool undefined) const {
        const Box last = strip(blocks() - 1);
        for (int64_t row = 0; row < last.rows; ++row) {
            std::memset(to.at(last.row(row)), 0, last.bytes);
        }
        for (int64_t byte = 0; byte < bytes; byte += width) {
            for (int64_t row = 0; row < rows; ++row) {
                const Box target{byte / unit * toBlock + row * toRow + byte % unit, width};
                const Box element{columnMajor ? byte / width * fromStride + row * width : row * fromStride + byte,
                                  width};
                std::memcpy(to.at(target.offset), from.at(element.offset), width);
                if (undefined) {
                    transferMarks(to, target, from, element);
                }
            }
        }
    }
};

// Into UB, as one copy for the whole blocks of each row and one for its tail, which zeros fill up.
void copyNdToNzInUb(const NdToNz& p) {
    if (p.from.space != Space::GM || p.columnMajor || p.narrowBlocks) {
        unsupported("this DataCopy from ND to NZ into UB");
    }
    const int64_t perBlock = block / p.elementBytes, whole = p.columns.value / perBlock,
                  tail = p.columns.value % perBlock;
    const int64_t toBlock = p.toBlockStride.value * perBlock;
    StridedCopy copy{p.to,
                     p.from,
                     p.elementBytes,
                     4,
                     {{perBlock, 1, 1},
                      {whole, perBlock, toBlock},
                      {p.rows.value, p.fromStride.value, p.toRowStride.value * perBlock},
                      {p.matrices.value, p.fromMatrixStride.value, p.toMatrixStride.value}}};
    copyStrided(copy);
    copy.from.offset += whole * block;
    copy.to.offset += whole * toBlock * p.elementBytes;
    copy.axes[0] = {tail, 1, 1, 0, perBlock - tail};
    copy.axes[1].size = 1;
    copyStrided(copy);
}

// From UB, the vector unit rearranges the matrix in spare UB, and MTE3 then moves all of that to L1.
void copyFromUb(Core& core, Instruction& rearrange, const Tiling& tiling, const Place& to, const Place& from) {
    rearrange.require(tiling.bytes % block == 0 && tiling.fromStride % block == 0,
                      "from UB, dValue and srcDValue must be whole 32-byte blocks");
    const Box all{0, tiling.strip(tiling.blocks() - 1).end()};
    Instruction move("DataCopy", Pipe::MTE3);
    move.access(to, all, Use::Write);
    rearrange.access(from, tiling.source(), Use::Read);
    const auto spare = std::make_shared<Memory>(Space::UB, all.bytes);
    spare->poisonUpTo(all.bytes);
    core.issue(rearrange, [=] { tiling.run({spare.get()}, from); });
    handOver(Pipe::V, Pipe::MTE3);
    core.issue(move, [=] { transfer(to, all, {spare.get()}, all); });
}

} // namespace

void copyNdToNz(const NdToNz& p) {
    Core& core = Core::current();
    const bool fromUb = p.from.space == Space::UB;
    if (p.to.space == Space::UB) {
        copyNdToNzInUb(p);
        return;
    }
    if (matmul::copiesThroughCube(p.to, p.from)) {
        matmul::copyThroughCube(p, copyNdToNz);
        return;
    }
    if (!core.executes(fromUb ? CoreKind::Vector : CoreKind::Cube, "DataCopy")) {
        return;
    }
    Instruction copy("DataCopy", fromUb ? Pipe::V : Pipe::MTE2);
    const Place from = copy.locate(p.from, "source", fromUb ? block : 1, fromUb ? Space::UB : Space::GM);
    const Place to = onOwningCore(copy, copy.locate(p.to, "destination", block, Space::L1));
    const int64_t wide = chipHas(Feature::WideCopyFields) ? lowBits(40) : most16Bits,
                  local = chipHas(Feature::WideCopyFields) ? most16Bits : 16384;
    const int64_t matrices =
        copy.ranged(p.columnMajor ? "dnNum" : "ndNum", p.matrices, fromUb, fromUb ? 1 : most12Bits);
    const int64_t rows = copy.ranged("nValue", p.rows, 0, local), width = p.elementBytes;
    const int64_t columns = copy.ranged("dValue", p.columns, 0, p.narrowBlocks ? 4 : wide);
    if (matrices * rows * columns == 0) {
        return;
    }
    const int64_t blocks = ceilDiv(columns * width, block), unit = p.narrowBlocks ? 4 * width : block;
    const Tiling tiling{rows,
                        columns * width,
                        width,
                        unit,
                        gap(copy, "srcDValue", p.fromStride, p.columnMajor ? columns : rows, wide, 1) * width,
                        gap(copy, "dstNzC0Stride", p.toBlockStride, blocks, local, 1) * block,
                        p.narrowBlocks ? unit : gap(copy, "dstNzNStride", p.toRowStride, rows, local, 1) * block,
                        p.columnMajor};
    if (fromUb) {
        copyFromUb(core, copy, tiling, to, from);
        return;
    }
    const int64_t fromMatrix =
        gap(copy, p.columnMajor ? "srcDnMatrixStride" : "srcNdMatrixStride", p.fromMatrixStride, matrices, wide) *
        width;
    const int64_t toMatrix = gap(copy, "dstNzMatrixStride", p.toMatrixStride, matrices, wide) * width;
    Footprint written;
    int64_t overlap = 0;
    for (int64_t matrix = 0; matrix < matrices; ++matrix) {
        copy.access(from, tiling.source().shifted(matrix * fromMatrix), Use::Read);
        for (int64_t index = 0; index < blocks; ++index) {
            const Box strip = tiling.strip(index).shifted(matrix * toMatrix).normalised();
            overlap += strip.bytes * strip.rows;
            for (int64_t row = 0; row < strip.rows; ++row) {
                written.add(strip.row(row), strip.bytes);
            }
        }
    }
    for (const Box& box : written.boxes()) {
        copy.access(to, box, Use::Write);
        overlap -= box.bytes * box.rows;
    }
    copy.require(overlap == 0, "these strides make the destination overlap itself");
    core.issue(copy, [=] {
        for (int64_t matrix = 0; matrix < matrices; ++matrix) {
            tiling.run({to.memory, to.offset + matrix * toMatrix}, {from.memory, from.offset + matrix * fromMatrix});
        }
    });
}

void fillBlocks(const Fill& p) {
    Core& core = Core::current();
    if (!core.executes(CoreKind::Cube, "Fill")) {
        return;
    }
    const bool inL0 = chipHas(Feature::LegacyLoads) && (p.to.space == Space::L0A || p.to.space == Space::L0B);
    const int64_t unit = inL0 ? 512 : block;
    Instruction fill("Fill", inL0 ? Pipe::MTE1 : Pipe::MTE2);
    const Place to = fill.locate(p.to, "destination", unit, inL0 ? p.to.space : Space::L1);
    const int64_t repeats = fill.ranged("repeatTimes", p.repeats, 0, most15Bits);
    const int64_t bytes = fill.ranged("blockNum", p.blocks, 0, most15Bits) * unit;
    const Box box{0, bytes, repeats, bytes + gap(fill, "dstGap", p.gap, repeats, most15Bits) * unit};
    fill.access(to, box, Use::Write);
    if (!box.empty()) {
        core.issue(fill, [=, pattern = p.pattern] {
            for (int64_t row = 0; row < box.rows; ++row) {
                std::fill_n(reinterpret_cast<uint32_t*>(to.at(box.row(row))), box.bytes / 4, pattern);
            }
            to.memory->define(box.shifted(to.offset));
        });
    }
}

} // namespace catemu
