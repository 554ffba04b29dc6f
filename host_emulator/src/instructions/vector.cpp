// Vector instructions on UB.
#include <utility>

#include "instructions/arithmetic.h"
#include "instructions/vector_operands.h"

namespace catemu {

namespace {

constexpr int64_t pieceElements = 512;

// A source's elements for a run of at most pieceElements, be it a tensor or a scalar.
class Source {
public:
    explicit Source(const Walk::Cursor& cursor) : cursor(cursor) {
        if (cursor.operand.isScalar) {
            fill(cursor.operand.type, repeated, cursor.operand.scalar, pieceElements);
        }
    }
    const uint8_t* at(const Run& run) const {
        return cursor.isTensor() ? cursor.at(run) : cursor.operand.isScalar ? repeated : nullptr;
    }

private:
    const Walk::Cursor& cursor;
    alignas(32) uint8_t repeated[pieceElements * 8];
};

template <class Effect>
void issue(Walk walk, Effect effect) {
    if (!walk.runs.empty()) {
        const Instruction instruction = walk.instruction;
        Core::current().issue(instruction, [walk = std::move(walk), effect] { effect(walk); });
    }
}

bool onVectorCore(const char* name) { return Core::current().executes(CoreKind::Vector, name); }

// Where a run's bits are in a tensor that holds one for each element.
int64_t bitIndex(const Walk& walk, const Run& run) { return run.repeat * walk.perRepeat + run.first; }

} // namespace

void elementwise(const char* name, Op op, const Extent& extent, const Operand& to, const Operand& a, const Operand& b) {
    if (!onVectorCore(name)) {
        return;
    }
    issue(Walk(name, extent, {to, a, b}), [op](const Walk& walk) {
        const Source x(walk.cursors[1]), y(walk.cursors[2]);
        walk.propagateMarks();
        walk.inPieces(pieceElements, [&](const Run& run) {
            compute(op, walk.cursors[0].operand.type, walk.cursors[0].at(run), x.at(run), y.at(run), run.count);
        });
    });
}

void cast(Rounding rounding, const Extent& extent, const Operand& to, const Operand& from) {
    if (!onVectorCore("Cast")) {
        return;
    }
    Walk walk("Cast", extent, {to, from, {}});
    requireCast(to.type, from.type, rounding);
    issue(std::move(walk), [=](const Walk& walk) {
        walk.propagateMarks();
        for (const Run& run : walk.runs) {
            uint8_t *target = walk.cursors[0].at(run), *source = walk.cursors[1].at(run);
            if (to.type == from.type) {
                roundToWhole(reinterpret_cast<float*>(target), reinterpret_cast<float*>(source), run.count, rounding);
            } else {
                convert(to.type, target, from.type, source, run.count, rounding);
            }
        }
    });
}

void compare(Comparison comparison, const Extent& extent, const Address& bits, const Operand& a, const Operand& b) {
    if (!onVectorCore("Compare")) {
        return;
    }
    Walk walk("Compare", extent, {Operand{}, a, b});
    Instruction& check = walk.instruction;
    check.require(on3510() || a.type != Type::I32 || comparison == Comparison::EQ,
                  "the 2201 compares int32_t only for equality");
    check.require(on3510() || extent.repeats >= 0 || extent.count % walk.perRepeat == 0,
                  "count must fill whole repeats of 256 bytes");
    const Place to = check.locate(bits, "destination", 32, Space::UB);
    if (!walk.runs.empty()) {
        check.access(to, {0, ceilDiv(bitIndex(walk, walk.runs.back()) + walk.runs.back().count, 8)}, Use::Write);
    }
    issue(std::move(walk), [=](const Walk& walk) {
        const Source x(walk.cursors[1]), y(walk.cursors[2]);
        walk.inPieces(64, [&](const Run& run) {
            const uint64_t result = compareLanes(comparison, a.type, x.at(run), y.at(run), run.count);
            const int64_t byte = bitIndex(walk, run) / 8, bytes = ceilDiv(run.count, 8);
            std::memcpy(to.at(byte), &result, bytes);
            // Marks are kept by the byte, so one counts as undefined only if all its lanes are. Select looks at the
            // marks of the values that it picks, which is where a garbage lane shows.
            const uint64_t lanes = walk.cursors[1].undefinedLanes(run) | walk.cursors[2].undefinedLanes(run);
            for (int64_t index = 0; index < bytes; ++index) {
                to.memory->undefined.put(to.offset + byte + index, 1, (lanes >> 8 * index & 0xff) == 0xff);
            }
        });
    });
}

void select(const Extent& extent, const Operand& to, const Address& bits, bool reuseBits, const Operand& a,
            const Operand& b) {
    if (!onVectorCore("Select")) {
        return;
    }
    Walk walk("Select", extent, {to, a, b});
    const Place choice = walk.instruction.locate(bits, "selection mask", 32, Space::UB);
    if (!walk.runs.empty()) {
        const int64_t lanes = bitIndex(walk, walk.runs.back()) + walk.runs.back().count;
        walk.instruction.access(choice, {0, ceilDiv(reuseBits ? std::min(lanes, walk.perRepeat) : lanes, 8)},
                                Use::Read);
        if (!on3510() && !reuseBits) { // these modes work in the last 8 KiB of UB
            Memory& ub = *choice.memory;
            walk.instruction.access({&ub, ub.size - 8192, 0, ub.size, "reserved space"}, {0, 8192}, Use::Write);
        }
    }
    issue(std::move(walk), [=](const Walk& walk) {
        const Source x(walk.cursors[1]), y(walk.cursors[2]);
        const Walk::Cursor& target = walk.cursors[0];
        Marks& marks = choice.memory->undefined;
        walk.inPieces(std::min<int64_t>(64, walk.perRepeat), [&](const Run& run) {
            const int64_t first = reuseBits ? run.first % walk.perRepeat : bitIndex(walk, run);
            uint64_t picks = 0, unknown = 0;
            for (int64_t lane = 0; lane < run.count; ++lane) {
                picks |= uint64_t(*choice.at((first + lane) / 8) >> (first + lane) % 8 & 1) << lane;
                unknown |= marks.get(choice.offset + (first + lane) / 8, 1) << lane;
            }
            unknown |= (picks & walk.cursors[1].undefinedLanes(run)) | (~picks & walk.cursors[2].undefinedLanes(run));
            blend(target.width, target.at(run), x.at(run), y.at(run), picks, run.count);
            marks.putLanes(target.box(run).offset, run.count, target.width, unknown & lowBits(run.count));
        });
        if (!on3510() && !reuseBits) {
            marks.assign({choice.memory->size - 8192, 8192}, true);
        }
    });
}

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
    Core::current().issue(std::move(brcb), [=] {
        Marks& marks = target.memory->undefined;
        for (int64_t index = 0; index < 8 * repeats; ++index) {
            uint64_t bits = 0;
            std::memcpy(&bits, source.at(index * width), width);
            fill(to.type, target.at(blockOf(index)), bits, 32 / width);
            marks.put(target.offset + blockOf(index), 32, marks.get(source.offset + index * width, width) ? ~0U : 0);
        }
    });
}

void reduce(const char* name, Op op, bool perBlock, const Extent& extent, const Operand& to, const Operand& from) {
    if (!onVectorCore(name)) {
        return;
    }
    Walk walk(name, extent, {Operand{}, from, {}});
    const int width = widthOf(from.type);
    const int64_t group = (perBlock ? 32 : 256) / width, results = perBlock ? 8 : 1;
    const Place target = walk.instruction.locate(to.address, "destination", perBlock ? 8 * width : width, Space::UB);
    // The lanes that go into each result, by the result's offset.
    std::vector<std::pair<int64_t, std::vector<Run>>> groups;
    Footprint written;
    int64_t lastGroup = -1;
    for (Run run : walk.runs) {
        for (const int64_t end = run.first + run.count; run.first < end; run.first += run.count) {
            run.count = std::min(end, roundUp(run.first + 1, group)) - run.first;
            if (const int64_t current = bitIndex(walk, run) / group; current != std::exchange(lastGroup, current)) {
                groups.push_back({(run.repeat * to.repeatStride * results + run.first / group) * width, {}});
                written.add(groups.back().first, width);
            }
            groups.back().second.push_back(run);
        }
    }
    walk.instruction.access(target, written, Use::Write);
    issue(std::move(walk), [=](const Walk& walk) {
        for (const auto& [offset, runs] : groups) {
            uint8_t values[256];
            int64_t count = 0;
            bool undefined = false;
            for (const Run& run : runs) {
                std::memcpy(values + count * width, walk.cursors[1].at(run), run.count * width);
                undefined |= target.memory->undefined.any(walk.cursors[1].box(run));
                count += run.count;
            }
            reduceTree(op, from.type, values, count);
            std::memcpy(target.at(offset), values, width);
            target.memory->undefined.assign({target.offset + offset, width}, undefined);
        }
    });
}

} // namespace catemu
