// Vector instructions that only move elements: broadcasts, gathers, scatters, transposes and interleaving.
#include "instructions/arithmetic.h"
#include "instructions/shuffle.h"
#include "instructions/vector_operands.h"

namespace catemu {

void broadcastBlocks(int64_t repeats, const Operand& to, const Operand& from) {
    if (!onVectorCore("Brcb") || repeats == 0) {
        return;
    }
    Instruction brcb("Brcb", Pipe::V);
    const Place target = brcb.locate(to.address, "destination", 32, Space::UB);
    const Place source = brcb.locate(from.address, "source", 32, Space::UB);
    const int width = widthOf(to.type);
    const auto blockOf = [=](int64_t index) { return (index / 8 * to.repeatStride + index % 8 * to.blockStride) * 32; };
    Footprint written;
    for (int64_t index = 0; index < 8 * repeats; ++index) {
        written.add(blockOf(index), 32);
    }
    brcb.access(source, {0, 8 * repeats * width}, Use::Read);
    brcb.access(target, written, Use::Write);
    for (size_t index = 1; index < brcb.accesses.size(); ++index) {
        brcb.require(!brcb.accesses[0].box.firstOverlap(brcb.accesses[index].box),
                     "the source and the destination must not overlap");
    }
    brcb.work = repeats * 256 / width;
    Core::current().issue(brcb, [=] {
        Marks& marks = target.memory->undefined;
        for (int64_t index = 0; index < 8 * repeats; ++index) {
            uint64_t bits = 0;
            std::memcpy(&bits, source.at(index * width), width);
            fill(to.type, target.at(blockOf(index)), bits, 32 / width);
            marks.put(target.offset + blockOf(index), 32, marks.get(source.offset + index * width, width) ? ~0U : 0);
        }
    });
}

void moveIndexed(bool gathers, const Extent& extent, const Operand& inOrder, const Address& indexed,
                 const Address& offsets, int64_t base) {
    Shuffle shuffle(gathers ? "Gather" : "Scatter");
    if (!onVectorCore(shuffle.instruction.name)) {
        return;
    }
    const Walk walk(shuffle.instruction.name, extent,
                    {gathers ? inOrder : Operand{}, gathers ? Operand{} : inOrder, {}});
    const Walk::Cursor& cursor = walk.cursors[!gathers];
    const int to = shuffle.destination(gathers ? inOrder.address : indexed),
              from = shuffle.source(gathers ? indexed : inOrder.address), table = shuffle.source(offsets);
    std::set<int64_t> targets;
    walk.inPieces(1, [&](const Run& run) {
        const int64_t named = base + shuffle.steer(table, 4 * walk.indexOf(run), 4), next = cursor.offset(run);
        shuffle.instruction.require(named % cursor.width == 0, "offsets count bytes, and must be whole elements");
        shuffle.instruction.require(gathers || settings.skipsData || targets.insert(named).second,
                                    "no two offsets may be the same");
        shuffle.move(to, gathers ? next : named, from, gathers ? named : next, cursor.width);
    });
    shuffle.instruction.work = walk.instruction.work;
    shuffle.issue(true);
}

void gatherBlocks(int64_t repeats, const Operand& to, const Address& from, const Address& offsets) {
    if (!onVectorCore("Gatherb")) {
        return;
    }
    Shuffle shuffle("Gatherb");
    const int target = shuffle.destination(to.address), source = shuffle.source(from), table = shuffle.source(offsets);
    for (int64_t index = 0; index < 8 * repeats; ++index) {
        const int64_t offset = shuffle.steer(table, 4 * index, 4);
        shuffle.instruction.require(offset % 32 == 0, "offsets count bytes, and must be multiples of 32");
        const int64_t block = index / 8 * to.repeatStride + index % 8 * std::max<int64_t>(to.blockStride, 1);
        shuffle.move(target, 32 * block, source, offset, 32);
    }
    shuffle.issue(true);
}

int64_t gatherMasked(int64_t repeats, int64_t perRepeat, const Address& to, const Operand& from,
                     const Operand& pattern) {
    if (!onVectorCore("GatherMask")) {
        return 0;
    }
    constexpr uint8_t builtIn[] = {0, 0x55, 0xaa, 0x11, 0x22, 0x44, 0x88, 0xff};
    Shuffle shuffle("GatherMask");
    const int target = shuffle.destination(to), source = shuffle.source(from.address);
    const int table = pattern.isScalar ? -1 : shuffle.source(pattern.address);
    uint8_t bits = table < 0 ? builtIn[shuffle.instruction.ranged("src1Pattern", exactly(pattern.scalar), 1, 7)] : 0;
    const Walk::Cursor cursor{{}, from, widthOf(from.type)};
    shuffle.instruction.ranged("mask", exactly(perRepeat), 1, 1 << 20);
    int64_t kept = 0;
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        for (int64_t lane = 0; lane < perRepeat; ++lane) {
            if (table >= 0 && lane % 8 == 0) {
                bits = shuffle.steer(table, 32 * repeat * pattern.repeatStride + lane / 8, 1);
            }
            if (bits >> lane % 8 & 1) {
                shuffle.move(target, kept++ * cursor.width, source, cursor.offset({repeat, lane, 1}), cursor.width);
            }
        }
    }
    shuffle.issue(true);
    resetMaskAfter({0, -1});
    return kept;
}

void transposeMatrices(const Operand& to, const Address& from, int64_t count, int64_t rows, int64_t columns,
                       bool mayOverlap) {
    if (!onVectorCore("Transpose")) {
        return;
    }
    Shuffle shuffle("Transpose");
    const int target = shuffle.destination(to.address), source = shuffle.source(from), width = widthOf(to.type);
    const int64_t size = rows * columns;
    shuffle.instruction.ranged("the size in bytes", exactly(count * size * width), 0, 1 << 20);
    for (int64_t index = 0; index < count * size; ++index) {
        const int64_t within = index % size;
        shuffle.move(target, index * width, source, (index - within + within % rows * columns + within / rows) * width,
                     width);
    }
    shuffle.issue(mayOverlap);
}

// Element i of each of the 16 source blocks goes to row i: half a block, a block or two blocks, by its width.
void transposeBlocks(const BlockTranspose& p) {
    if (!onVectorCore("TransDataTo5HD")) {
        return;
    }
    Shuffle shuffle("TransDataTo5HD");
    int to[16], from[16];
    for (int index = 0; index < 16; ++index) {
        to[index] = shuffle.destination(p.to[index]);
        from[index] = shuffle.source(p.from[index]);
    }
    const int toHalf = p.width == 1 && p.toHighHalf ? 16 : 0, fromHalf = p.width == 1 && p.fromHighHalf ? 16 : 0;
    for (int64_t repeat = 0; repeat < p.repeats; ++repeat) {
        const int64_t steps = p.repeats == 1 ? 1 : repeat; // a single repeat applies its strides
        for (int row = 0; row < (p.width == 4 ? 8 : 16); ++row) {
            for (int block = 0; block < 16; ++block) {
                shuffle.move(to[p.width == 4 ? 2 * row + block / 8 : row],
                             32 * steps * p.toStride + toHalf + block * p.width % 32, from[block],
                             32 * steps * p.fromStride + fromHalf + row * p.width, p.width);
            }
        }
    }
    shuffle.issue(true);
}

Address addressInUb(uint64_t pointer) {
    const Memory& ub = Core::current().memory(Space::UB);
    return {Space::UB, -1, 0, nullptr, uint32_t(pointer - reinterpret_cast<uint64_t>(ub.data)), 0, ub.size};
}

void interleave(bool apart, int width, const Address (&to)[2], const Address (&from)[2], int64_t count) {
    Shuffle shuffle(apart ? "DeInterleave" : "Interleave");
    if (!onVectorCore(shuffle.instruction.name)) {
        return;
    }
    shuffle.instruction.ranged("count", exactly(count), 0, 1 << 20);
    shuffle.instruction.require(count % 2 == 0, "count must be even");
    const bool single = from[1].space == Space::None;
    const int targets[] = {shuffle.destination(to[0]), shuffle.destination(to[1])};
    const int sources[] = {shuffle.source(from[0]), single ? -1 : shuffle.source(from[1])};
    for (int64_t index = 0; index < (single ? count : 2 * count); ++index) {
        const int64_t side[] = {index / count, index % 2}, element[] = {index % count, index / 2}; // woven, then apart
        shuffle.move(targets[side[apart]], element[apart] * width, sources[side[!apart]], element[!apart] * width,
                     width);
    }
    shuffle.issue(false);
}

} // namespace catemu
