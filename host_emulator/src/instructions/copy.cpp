// DataCopy and DataCopyPad.
#include <cstring>

#include "instructions/arithmetic.h"
#include "instructions/transfer.h"

namespace catemu {

namespace {

constexpr int64_t block = 32, most12Bits = 4095, most16Bits = 65535;

struct Path {
    Space from, to;
    CoreKind core;
    Pipe pipe;
};

// The pipe that runs this copy, or nothing if it is the other core type's.
std::optional<Pipe> choosePipe(Core& core, const char* name, Space from, Space to) {
    constexpr Path paths[] = {
        {Space::GM, Space::UB, CoreKind::Vector, Pipe::MTE2}, {Space::UB, Space::GM, CoreKind::Vector, Pipe::MTE3},
        {Space::UB, Space::UB, CoreKind::Vector, Pipe::V},    {Space::GM, Space::L1, CoreKind::Cube, Pipe::MTE2},
        {Space::L1, Space::GM, CoreKind::Cube, Pipe::MTE3},   {Space::L1, Space::Bias, CoreKind::Cube, Pipe::MTE1},
    };
    if (from == Space::None || to == Space::None) {
        return Pipe::S; // locating the tensor reports it
    }
    for (const Path& path : paths) {
        if (path.from == from && path.to == to) {
            Instruction(name, path.pipe)
                .require(!on3510() || from != Space::L1 || to != Space::GM, "the 3510 has no path from L1 to GM");
            return core.executes(path.core, name) ? std::optional(path.pipe) : std::nullopt;
        }
    }
    unsupported(format("%s from %s to %s", name, nameOf(from), nameOf(to)).c_str());
}

// A gap means nothing for a single burst, whatever wrapped into it.
int64_t gap(const Instruction& copy, const char* field, const Parameter& value, int64_t bursts, int64_t highest,
            int64_t lowest = 0) {
    return bursts > 1 ? copy.ranged(field, value, lowest, highest) : 0;
}

int64_t alignmentOf(const Address& address, int elementBytes) {
    return address.space == Space::GM ? elementBytes : address.space == Space::Bias ? 2 * block : block;
}

void issueTransfer(Core& core, Instruction copy, const Place& to, const Box& toBox, const Place& from,
                   const Box& fromBox) {
    const StoreMode mode = StoreMode::of(core, to);
    copy.access(from, fromBox, Use::Read);
    copy.access(to, toBox, mode.use());
    if (!toBox.empty()) {
        core.issue(std::move(copy), [=] { transfer(to, toBox, from, fromBox, mode); });
    }
}

// The bias table holds 32-bit values, so a 16-bit bias widens on the way.
void copyBias(Core& core, Instruction copy, const BlockCopy& p, const Place& to, const Place& from) {
    const int64_t unit = on3510() ? block : 2 * block, count = copy.ranged("blockCount", p.count, 0, most12Bits);
    const int64_t length = copy.ranged("blockLen", p.length, 0, most16Bits) * unit;
    const int64_t growth = widthOf(p.toType) / widthOf(p.fromType);
    copy.require(length * growth % (2 * block) == 0, "blockLen must be even for a 32-bit bias");
    const Box source{0, length, count, length + gap(copy, "srcStride", p.fromGap, count, most16Bits) * block};
    const Box target{0, length * growth, count,
                     length * growth + gap(copy, "dstStride", p.toGap, count, most16Bits) * unit};
    if (growth == 1) {
        issueTransfer(core, std::move(copy), to, target, from, source);
        return;
    }
    copy.access(from, source, Use::Read);
    copy.access(to, target, Use::Write);
    core.issue(std::move(copy), [=, type = p.fromType] {
        for (int64_t row = 0; row < count; ++row) {
            convert(Type::F32, to.at(target.row(row)), type, from.at(source.row(row)), length / 2, Rounding::None);
            for (int64_t done = 0; done < length; done += block) {
                const uint64_t lanes = from.memory->undefined.lanes(from.offset + source.row(row) + done, 16, 2);
                to.memory->undefined.putLanes(to.offset + target.row(row) + 2 * done, 16, 4, lanes);
            }
        }
    });
}

// Fills `bytes` after each row's start with a repeating element, or leaves them undefined.
void pad(const Place& to, const Box& box, const void* element, int elementBytes) {
    for (int64_t row = 0; row < box.rows; ++row) {
        for (int64_t byte = box.row(row); byte < box.row(row) + box.bytes; ++byte) {
            *to.at(byte) = element ? static_cast<const uint8_t*>(element)[byte % elementBytes] : poisonAt(byte);
        }
    }
    to.memory->undefined.assign(box.shifted(to.offset), !element);
}

} // namespace

void copyBlocks(const BlockCopy& p) {
    Core& core = Core::current();
    const auto pipe = choosePipe(core, "DataCopy", p.from.space, p.to.space);
    if (!pipe) {
        return;
    }
    Instruction copy("DataCopy", *pipe);
    const Place from = copy.locate(p.from, "source", alignmentOf(p.from, p.elementBytes));
    const Place to = copy.locate(p.to, "destination", alignmentOf(p.to, p.elementBytes));
    if (to.space() == Space::Bias) {
        copyBias(core, std::move(copy), p, to, from);
        return;
    }
    copy.require(p.toType == p.fromType, "the source and the destination must have one type");
    const int64_t count = copy.ranged("blockCount", p.count, 0, most12Bits);
    const int64_t length = copy.ranged("blockLen", p.length, 0, most16Bits) * block;
    const Box source{0, length, count, length + gap(copy, "srcStride", p.fromGap, count, most16Bits) * block};
    const Box target{0, length, count, length + gap(copy, "dstStride", p.toGap, count, most16Bits) * block};
    issueTransfer(core, std::move(copy), to, target, from, source);
}

void copyElements(const Address& to, const Address& from, Type type, int elementBytes, int64_t count) {
    const int64_t bytes = count * elementBytes, unit = to.space == Space::Bias && !on3510() ? 2 * block : block;
    Core& core = Core::current();
    if (bytes % unit != 0 && choosePipe(core, "DataCopy", from.space, to.space)) {
        core.warn("parameter", format("DataCopy of %ld bytes silently moves only %ld", bytes, bytes / unit * unit),
                  "use DataCopyPad for a length that is not a multiple of 32 bytes");
    }
    copyBlocks({to, from, type, type, elementBytes, exactly(1), exactly(bytes / unit), exactly(0), exactly(0)});
}

void copyPadded(const PaddedCopy& p) {
    Core& core = Core::current();
    const auto pipe = choosePipe(core, "DataCopyPad", p.from.space, p.to.space);
    if (!pipe) {
        return;
    }
    Instruction copy("DataCopyPad", *pipe);
    const bool loads = p.from.space == Space::GM;
    const Place from = copy.locate(p.from, "source", loads ? 1 : block);
    const Place to = copy.locate(p.to, "destination", loads ? block : 1);
    const int64_t count = copy.ranged("blockCount", p.count, 0, most12Bits);
    const int64_t length = copy.ranged("blockLen", p.length, 0, (1 << 21) - 1);
    const int64_t left = p.leftPad * p.elementBytes, right = p.rightPad * p.elementBytes;
    copy.require(length % p.elementBytes == 0, "blockLen counts bytes, and must be whole elements");
    copy.require(left <= block && right <= block, "each padding is at most 32 bytes");
    const int64_t most32Bits = lowBits(32), filled = roundUp(left + length + right, block);
    const int64_t globalGap = gap(copy, loads ? "srcStride" : "dstStride", loads ? p.fromGap : p.toGap, count,
                                  on3510() ? lowBits(40) : most32Bits, on3510() && loads ? -length : 0);
    const int64_t localGap = gap(copy, loads ? "dstStride" : "srcStride", loads ? p.toGap : p.fromGap, count,
                                 on3510() ? most16Bits : most32Bits);
    const Box global{0, length, count, length + globalGap}, local{left, length, count, filled + localGap * block};
    if (!loads || filled == length || global.empty()) {
        issueTransfer(core, std::move(copy), to, loads ? local : global, from, loads ? global : local);
        return;
    }
    copy.access(from, global, Use::Read);
    copy.access(to, {0, filled, count, local.stride}, Use::Write);
    core.issue(std::move(copy), [=] {
        transfer(to, local, from, global);
        // With no padding asked for, the device fills the last block from the burst. No kernel should rely on that.
        const void* filler = p.hasPadValue && left + right > 0 ? &p.padValue : nullptr;
        pad(to, {0, left, count, local.stride}, filler, p.elementBytes);
        pad(to, {left + length, filled - left - length, count, local.stride}, filler, p.elementBytes);
    });
}

void copyNdToNz(const NdToNz& p) {
    Core& core = Core::current();
    if (p.to.space == Space::UB) {
        unsupported("DataCopy from ND to NZ into UB");
    }
    if (!core.executes(CoreKind::Cube, "DataCopy")) {
        return;
    }
    Instruction copy("DataCopy", Pipe::MTE2);
    const Place from = copy.locate(p.from, "source", 1, Space::GM),
                to = copy.locate(p.to, "destination", block, Space::L1);
    const int64_t wide = on3510() ? lowBits(40) : most16Bits, local = on3510() ? most16Bits : 16384;
    const int64_t matrices = copy.ranged("ndNum", p.matrices, 0, most12Bits),
                  rows = copy.ranged("nValue", p.rows, 0, local);
    const int64_t bytes = copy.ranged("dValue", p.columns, 0, wide) * p.elementBytes, blocks = ceilDiv(bytes, block);
    if (matrices * rows * bytes == 0) {
        return;
    }
    const int64_t fromRow = gap(copy, "srcDValue", p.fromRowStride, rows, wide, 1) * p.elementBytes;
    const int64_t fromMatrix = gap(copy, "srcNdMatrixStride", p.fromMatrixStride, matrices, wide) * p.elementBytes;
    const int64_t toBlock = gap(copy, "dstNzC0Stride", p.toBlockStride, blocks, local, 1) * block;
    const int64_t toRow = gap(copy, "dstNzNStride", p.toRowStride, rows, local, 1) * block;
    const int64_t toMatrix = gap(copy, "dstNzMatrixStride", p.toMatrixStride, matrices, wide) * p.elementBytes;
    Footprint written;
    for (int64_t matrix = 0; matrix < matrices; ++matrix) {
        copy.access(from, {matrix * fromMatrix, bytes, rows, fromRow}, Use::Read);
        for (int64_t column = 0; column < blocks; ++column) {
            const Box strip = Box{matrix * toMatrix + column * toBlock, block, rows, toRow}.normalised();
            for (int64_t row = 0; row < strip.rows; ++row) {
                written.add(strip.row(row), strip.bytes);
            }
        }
    }
    int64_t distinct = 0;
    for (const Box& box : written.boxes()) {
        copy.access(to, box, Use::Write);
        distinct += box.bytes * box.rows;
    }
    copy.require(distinct == matrices * rows * blocks * block, "these strides make the destination overlap itself");
    core.issue(std::move(copy), [=] {
        const int64_t whole = bytes / block, tail = bytes % block;
        for (int64_t matrix = 0; matrix < matrices; ++matrix) {
            for (int64_t row = 0; row < rows; ++row) {
                const uint8_t* source = from.at(matrix * fromMatrix + row * fromRow);
                uint8_t* target = to.at(matrix * toMatrix + row * toRow);
                // Rows of a big matrix lie pages apart, where the processor does not look ahead by itself.
                for (int64_t ahead = 0; ahead < bytes; ahead += 64) {
                    __builtin_prefetch(source + 6 * fromRow + ahead);
                }
                for (int64_t column = 0; column < whole; ++column) {
                    std::memcpy(target + column * toBlock, source + column * block, block);
                }
                if (tail) {
                    std::memset(target + whole * toBlock, 0, block);
                    std::memcpy(target + whole * toBlock, source + whole * block, tail);
                }
            }
            const bool undefined = from.memory->anyUndefined({from.offset + matrix * fromMatrix, bytes, rows, fromRow});
            for (int64_t column = 0; column < blocks; ++column) {
                const int64_t target = matrix * toMatrix + column * toBlock, width = column < whole ? block : tail;
                to.memory->define({to.offset + target, block, rows, toRow});
                if (undefined) {
                    transferMarks(to, {target, width, rows, toRow}, from,
                                  {matrix * fromMatrix + column * block, width, rows, fromRow});
                }
            }
        }
    });
}

} // namespace catemu
