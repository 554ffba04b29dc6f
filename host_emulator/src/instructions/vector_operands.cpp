#include "instructions/vector_operands.h"

namespace catemu {

Walk::Walk(const char* name, const Extent& extent, const std::array<Operand, 3>& operands)
    : instruction(name, Pipe::V) {
    int widest = 1;
    for (size_t index = 0; index < operands.size(); ++index) {
        const Operand& operand = operands[index];
        if (operand.type == Type::Other && operand.address.space != Space::None) {
            unsupported(format("%s on this element type", name).c_str());
        }
        cursors[index] = {{}, operand, widthOf(operand.type)};
        if (operand.type != Type::Other && !operand.isScalar) {
            cursors[index].place = instruction.locate(operand.address, index ? "source" : "destination", 32, Space::UB);
            widest = std::max(widest, cursors[index].width);
        }
    }
    perRepeat = 256 / widest;
    findRuns(extent);
    for (const int index : {1, 2, 0}) {
        if (const Cursor& cursor = cursors[index]; cursor.isTensor()) {
            Footprint footprint;
            for (const Run& run : runs) {
                footprint.add(cursor.offset(run), run.count * cursor.width);
            }
            instruction.access(cursor.place, footprint, index ? Use::Read : Use::Write);
        }
    }
    for (const Run& run : runs) {
        instruction.work += run.count;
    }
    checkOverlap(cursors[1]);
    checkOverlap(cursors[2]);
}

void Walk::findRuns(const Extent& extent) {
    if (extent.repeats < 0) {
        if (instruction.ranged("count", exactly(extent.count), 0, INT32_MAX)) {
            runs.push_back({0, 0, extent.count});
        }
        return;
    }
    const Modes& state = Core::current().modes;
    int64_t unbroken = perRepeat;
    for (const Cursor& cursor : cursors) {
        if (cursor.isTensor() && cursor.operand.blockStride != 1) {
            unbroken = std::min<int64_t>(unbroken, 32 / cursor.width);
        }
    }
    const int64_t total = state.countMask ? instruction.ranged("the mask", exactly(state.mask[0]), 0, 1 << 20) : 0;
    const int64_t repeats =
        state.countMask ? ceilDiv(total, perRepeat) : instruction.ranged("repeatTime", exactly(extent.repeats), 0, 255);
    std::vector<Run> pattern;
    for (int64_t lane = 0; lane < perRepeat; ++lane) {
        if (!state.countMask && !(state.mask[lane / 64 % 2] >> lane % 64 & 1)) {
            continue;
        }
        if (pattern.empty() || lane % unbroken == 0 || pattern.back().first + pattern.back().count != lane) {
            pattern.push_back({0, lane, 0});
        }
        ++pattern.back().count;
    }
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
        for (const Run& run : pattern) {
            const int64_t count =
                state.countMask ? std::min(run.count, total - repeat * perRepeat - run.first) : run.count;
            if (count > 0) {
                runs.push_back({repeat, run.first, count});
            }
        }
    }
}

// A source may be the destination itself. It may not trail it, and read what the same instruction has just written.
void Walk::checkOverlap(const Cursor& source) const {
    const Cursor& to = cursors[0];
    if (!source.isTensor() || !to.isTensor() || runs.empty()) {
        return;
    }
    const Box written = to.box(runs.front()), read = source.box(runs.front());
    const int64_t lead = written.offset - read.offset;
    const bool partial = lead != 0 && lead > -256 && to.width == source.width;
    const bool overtakes = to.width > source.width && lead >= 0 && runs.front().count > perRepeat;
    instruction.require(!(partial || overtakes) || !written.firstOverlap(read),
                        "a source and the destination must overlap exactly or not at all");
}

void Walk::propagateMarks() const {
    const auto undefined = [](const Access& access) {
        return access.use == Use::Read && access.memory->anyUndefined(access.box);
    };
    const Cursor& to = cursors[0];
    if (std::any_of(instruction.accesses.begin(), instruction.accesses.end(), undefined)) {
        inPieces(64, [&](const Run& run) {
            to.place.memory->undefined.putLanes(to.box(run).offset, run.count, to.width,
                                                cursors[1].undefinedLanes(run) | cursors[2].undefinedLanes(run));
        });
        return;
    }
    for (const Run& run : runs) {
        to.place.memory->define(to.box(run));
    }
}

} // namespace catemu
