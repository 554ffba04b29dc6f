#include "instructions/vector_operands.h"

#include "checker/modes.h"
#include "instructions/arithmetic.h"

namespace catemu {

Walk::Walk(const char* name, const Extent& extent, const std::array<Operand, 3>& operands, int maskBits, bool folds)
    : instruction(name, Pipe::V), usesMask(extent.repeats >= 0) {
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
        } else if (operand.address.space != Space::None) {
            cursors[index].place = instruction.locate(operand.address, "scalar", cursors[index].width, Space::UB);
            instruction.access(cursors[index].place, {0, cursors[index].width}, Use::Read);
        }
    }
    perRepeat = 256 / widest;
    findRuns(extent, maskBits, folds);
    for (const Cursor& cursor : cursors) {
        if (cursor.isTensor() && usesMask) {
            checkPlacement(cursor, extent);
        }
    }
    for (const int index : {1, 2, 0}) {
        if (const Cursor& cursor = cursors[index]; cursor.isTensor() && runs.size() == 1) {
            instruction.access(cursor.place, cursor.box(runs[0], alike).shifted(-cursor.place.offset),
                               index ? Use::Read : Use::Write);
        } else if (cursor.isTensor()) {
            Footprint footprint;
            for (const Run& run : runs) {
                footprint.add(cursor.offset(run), run.count * cursor.width);
            }
            instruction.access(cursor.place, footprint, index ? Use::Read : Use::Write);
        }
    }
    for (const Run& run : runs) {
        instruction.work += run.count * alike;
        instruction.passes = std::max(instruction.passes, run.repeat + alike);
    }
    if (alike == 1) {
        checkOverlap(cursors[1]);
        checkOverlap(cursors[2]);
    }
}

void Walk::checkPlacement(const Cursor& cursor, const Extent& extent) const {
    const Operand& operand = cursor.operand;
    const Place& place = cursor.place;
    if (runs.empty()) {
        if (extent.repeats > 0 && !Core::current().modes.countMask &&
            uint64_t(place.offset) >= uint64_t(place.memory->size)) {
            Core::current().stop("out_of_bounds",
                                 format("the %s of %s starts at byte %ld of UB, which has %ld", place.role,
                                        instruction.name, place.offset, place.memory->size),
                                 "the address must be inside UB even where the mask is empty: skip the instruction");
        }
        return;
    }
    // A stride means nothing for a single repeat or block, whatever wrapped into it.
    if (operand.lostOfRepeatStride && runs.back().repeat + alike > 1) {
        instruction.ranged("a repeat stride", {operand.repeatStride + operand.lostOfRepeatStride, operand.repeatStride},
                           0, 0);
    }
    const auto leavesBlock = [&](const Run& run) { return (run.first + run.count) * cursor.width > 32; };
    if (operand.lostOfBlockStride && std::any_of(runs.begin(), runs.end(), leavesBlock)) {
        instruction.ranged("a block stride", {operand.blockStride + operand.lostOfBlockStride, operand.blockStride}, 0,
                           0);
    }
}

void Walk::findRuns(const Extent& extent, int maskBits, bool folds) {
    if (extent.repeats < 0) {
        if (instruction.ranged("count", exactly(extent.count), 0, INT32_MAX)) {
            instruction.require(extent.count % maskBits == 0, "the count of 4-bit elements must be even");
            runs.push_back({0, 0, extent.count / maskBits});
        }
        return;
    }
    checkMaskIsOwn(Core::current(), instruction.name);
    const Modes& state = Core::current().modes;
    unbroken = perRepeat;
    for (const Cursor& cursor : cursors) {
        if (cursor.isTensor() && cursor.operand.blockStride != 1) {
            unbroken = std::min<int64_t>(unbroken, 32 / cursor.width);
        }
    }
    int64_t total = state.countMask ? instruction.ranged("the mask", exactly(state.mask[0]), 0, 1 << 20) / maskBits : 0;
    const int64_t repeats = state.countMask && !extent.countsEachRepeat
                                ? ceilDiv(total, perRepeat)
                                : instruction.ranged("repeatTime", exactly(extent.repeats), 0, extent.mostRepeats);
    if (state.countMask && extent.countsEachRepeat) {
        perRepeat = total;
        total *= repeats;
    }
    if (folds && !state.countMask && fold(repeats)) {
        return;
    }
    SmallVector<Run, 8> pattern;
    for (int64_t lane = 0; lane < perRepeat; ++lane) {
        if (!state.countMask && !(state.mask[lane * maskBits / 64 % 2] >> lane * maskBits % 64 & 1)) {
            continue;
        }
        if (pattern.empty() || (unbroken < perRepeat && lane % unbroken == 0) ||
            pattern.back().first + pattern.back().count != lane) {
            pattern.push_back({0, lane, 0});
        }
        ++pattern.back().count;
    }
    runs.reserve(repeats * pattern.size());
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

// Only where the mask takes the first lanes, and no rule about overlaps can be broken.
bool Walk::fold(int64_t repeats) {
    const uint64_t* mask = Core::current().modes.mask;
    const uint64_t low = mask[0] & lowBits(perRepeat), high = mask[1] & lowBits(std::max<int64_t>(perRepeat - 64, 0));
    const Run run{0, 0, __builtin_popcountll(low) + __builtin_popcountll(high)};
    const Cursor& to = cursors[0];
    if (repeats < 2 || perRepeat > 128 || run.count == 0 || low != lowBits(run.count) || high & (high + 1) ||
        to.operand.blockStride != 1) {
        return false;
    }
    const Box written = to.box(run, repeats).normalised();
    const auto isPlain = [&](const Cursor& source) {
        const Box read = source.box(run, repeats);
        const bool apart = read.normalised().end() <= written.offset || written.end() <= read.normalised().offset;
        const bool inPlace =
            source.operand.blockStride == 1 && source.width == to.width && read == to.box(run, repeats);
        return (source.operand.blockStride == 0 || source.operand.blockStride == 1) &&
               (apart || (inPlace && (read.stride >= read.bytes || accumulates(source))));
    };
    if ((cursors[1].isTensor() && !isPlain(cursors[1])) || (cursors[2].isTensor() && !isPlain(cursors[2]))) {
        return false;
    }
    runs.push_back(run);
    alike = repeats;
    isDense = std::all_of(cursors.begin(), cursors.end(), [&](const Cursor& it) {
        return !it.isTensor() || (it.operand.blockStride == 1 && it.operand.repeatStride * 32 == run.count * it.width);
    });
    return true;
}

// A source may be the destination itself. It may not trail it, and read what the same instruction has just written.
void Walk::checkOverlap(Cursor& source) const {
    const Cursor& to = cursors[0];
    if (!source.isTensor() || !to.isTensor() || runs.empty()) {
        return;
    }
    const Box written = to.box(runs.front()), read = source.box(runs.front());
    if (runs.size() == 1 && (written.end() <= read.offset || read.end() <= written.offset)) { // most are
        return;
    }
    const int64_t lead = written.offset - read.offset;
    const bool partial = lead != 0 && lead > -256 && to.width == source.width;
    // Between two repeats of a count, the destination is furthest ahead at the last border, or if narrower the first.
    const int64_t count = runs.front().count,
                  border = to.width > source.width ? count - 1 - (count - 1) % perRepeat : perRepeat;
    const bool overtakes = count > perRepeat && lead + border * (to.width - source.width) > 0;
    const bool hasBlocks = runs.size() > 1 && runs[1].repeat == runs[0].repeat;
    const bool spreads = to.width > source.width || (hasBlocks && to.operand.blockStride > source.operand.blockStride);
    instruction.require(!partial || !written.firstOverlap(read),
                        "a source and the destination must overlap exactly or not at all");
    if (overtakes && written.firstOverlap(read)) {
        // The device may get away with it, since it reads a few repeats ahead. So the run goes on as if it had.
        const Core& core = Core::current();
        report({"parameter",
                format("%s %s its source in place, and writes over elements before it has read them", instruction.name,
                       to.width > source.width ? "widens" : "narrows"),
                {{core.stackHere(), ""}},
                "give the destination bytes of its own",
                Severity::Error,
                core.id});
    } else if (spreads && lead >= 0 && written.firstOverlap(read)) {
        Core::current().warn(
            "parameter", format("a repeat of %s writes over its source, and not element for element", instruction.name),
            "its page says that the result may be wrong: give the destination bytes of its own");
    }
    source.savedBytes = bytesToSave(source);
    if (settings.check && usesMask && runs.back().repeat > runs.front().repeat) {
        checkOverlapOfRepeats(source);
    }
}

// The device reads all of a repeat before it writes any. That shows only where the two overlap, and not exactly.
int64_t Walk::bytesToSave(const Cursor& source) const {
    const Cursor& to = cursors[0];
    const bool inStep = to.operand.repeatStride == source.operand.repeatStride;
    const Run last{inStep ? 0 : runs.back().repeat, usesMask ? perRepeat - 1 : runs.back().count - 1, 1};
    const bool isAlike = inStep && to.operand.blockStride == source.operand.blockStride && to.width <= source.width;
    if ((isAlike && to.place.offset <= source.place.offset) || to.box(last).end() <= source.place.offset ||
        source.box(last).end() <= to.place.offset) {
        return 0;
    }
    return source.operand.blockStride == 0 ? 32 : source.offset({0, last.first, 1}) + source.width;
}

// Only a few instructions are sure to see in one repeat what an earlier one wrote, and only in their second source.
bool Walk::accumulates(const Cursor& source) const {
    static const std::set<std::string_view> accumulating{"Add", "Sub", "Mul", "Max", "Min", "AddRelu", "SubRelu"};
    const Operand& to = cursors[0].operand;
    return &source == &cursors[2] && (to.repeatStride == 0 || source.operand.repeatStride == 0) &&
           (to.type == Type::F16 || to.type == Type::F32 || to.type == Type::I32) &&
           accumulating.count(instruction.name);
}

void Walk::checkOverlapOfRepeats(const Cursor& source) const {
    const Cursor& to = cursors[0];
    if (to.box(runs.back()).end() <= source.box(runs.front()).offset ||
        source.box(runs.back()).end() <= to.box(runs.front()).offset || accumulates(source)) {
        return;
    }
    std::vector<bool> written(to.place.memory->size / 32);
    for (size_t next = 0, done = 0; next < runs.size(); ++next) {
        for (; runs[done].repeat < runs[next].repeat; ++done) {
            const Box box = to.box(runs[done]);
            std::fill(written.begin() + box.offset / 32, written.begin() + ceilDiv(box.end(), 32), true);
        }
        const Box box = source.box(runs[next]);
        if (std::count(written.begin() + box.offset / 32, written.begin() + ceilDiv(box.end(), 32), true)) {
            Core::current().warn("parameter",
                                 format("a repeat of %s reads what an earlier one wrote", instruction.name),
                                 "use one instruction for each repeat, with PipeBarrier<PIPE_V>() between them");
            return;
        }
    }
}

void Walk::hintAtCountForm() const {
    if (!settings.hints || !chipHas(Feature::Registers) || !usesMask || runs.empty()) {
        return;
    }
    int64_t count = 0;
    bool neighbours = true;
    inPieces(unbroken, [&](const Run& run) {
        for (const Cursor& cursor : cursors) {
            neighbours &= !cursor.isTensor() || cursor.offset(run) == count * cursor.width;
        }
        count += run.count;
    });
    if (!neighbours) {
        return;
    }
    const Core& core = Core::current();
    report({"performance",
            format("%s works on %ld neighbouring elements with a mask, repeats and strides, which blocks VF fusion",
                   instruction.name, count),
            {{core.stackHere(), ""}},
            "use the form that takes a count",
            Severity::Hint,
            core.id});
}

void Walk::propagateMarks(bool readsDestination) const {
    const Cursor& to = cursors[0];
    if (instruction.readsUndefined()) {
        inPieces(std::min<int64_t>(unbroken, 64), [&](const Run& run) {
            to.place.memory->undefined.putLanes(to.box(run).offset, run.count, to.width,
                                                cursors[1].undefinedLanes(run) | cursors[2].undefinedLanes(run) |
                                                    (readsDestination ? to.undefinedLanes(run) : 0));
        });
        return;
    }
    for (size_t index = 0; index < runs.size() && !readsDestination; ++index) {
        to.place.memory->define(to.box(runs[index], alike));
    }
}

void resetMaskAfter(const Extent& extent) {
    if (chipHas(Feature::CountsResetTheMask) && extent.repeats < 0) {
        Modes& state = Core::current().modes;
        state.countMask = false;
        state.hasOwnMask = true;
        state.mask[0] = state.mask[1] = ~uint64_t{0};
    }
}

Source::Source(const Walk::Cursor& cursor) : cursor(cursor) {
    if (cursor.operand.isScalar) {
        uint64_t bits = cursor.operand.scalar;
        if (cursor.place.memory) {
            std::memcpy(&bits, cursor.place.at(0), cursor.width);
        }
        fill(cursor.operand.type, repeated, bits, pieceElements);
    }
}

const uint8_t* Source::savedAt(const Run& run) const {
    const Run start{run.repeat, 0, 1};
    if (std::exchange(savedRepeat, run.repeat) != run.repeat) {
        const int64_t left = cursor.place.memory->size - cursor.box(start).offset;
        saved.assign(cursor.at(start), cursor.at(start) + std::min(cursor.savedBytes, left));
    }
    return &saved[cursor.offset(run) - cursor.offset(start)];
}

} // namespace catemu
