// Reductions on UB: of pairs, of blocks, of repeats or of everything.
#include "instructions/arithmetic.h"
#include "instructions/formulas.h"
#include "instructions/vector_operands.h"

namespace catemu {

namespace {

using Group = Reduction::Group;
using Order = Reduction::Order;

struct Partial {
    Reduced value{};
    bool undefined = false;
};

// What the scalar unit can ask for afterwards.
struct LastResults : Extension {
    std::optional<Partial> sum, extreme;
};

// A group that the mask leaves something of, and its runs among those of all groups.
struct Members {
    int64_t group;
    size_t first, end;
};

struct Groups {
    std::vector<Run> runs;
    std::vector<Members> members;
};

Groups findGroups(const Walk& walk, int64_t lanes, bool withEmptyOnes) {
    Groups groups;
    auto& [runs, members] = groups;
    runs.reserve(walk.runs.size());
    members.reserve(walk.runs.size());
    const auto openUpTo = [&, &runs = runs, &members = members](int64_t last) {
        for (int64_t group = withEmptyOnes ? members.size() : last; group <= last; ++group) {
            members.push_back({group, runs.size(), runs.size()});
        }
    };
    for (Run run : walk.runs) {
        for (const int64_t end = run.first + run.count; run.first < end; run.first += run.count) {
            run.count = std::min(end, roundUp(run.first + 1, lanes)) - run.first;
            if (const int64_t group = walk.indexOf(run) / lanes; members.empty() || members.back().group != group) {
                openUpTo(group);
            }
            runs.push_back(run);
            ++members.back().end;
        }
    }
    if (withEmptyOnes) {
        openUpTo((walk.runs.back().repeat + 1) * walk.perRepeat / lanes - 1);
    }
    return groups;
}

Partial reduceGroup(const Reduction& p, const Walk& walk, int64_t lanes, const Run* first, const Run* end) {
    const Walk::Cursor& source = walk.cursors[1];
    if (first != end && first->count == 64 && p.from.type == Type::F32 && p.to.type == Type::F32) { // most are
        return {reduceFloats64(p.op, source.at(*first)), source.place.memory->undefined.any(source.box(*first))};
    }
    Reducer reducer(p.op, p.to.type, lanes);
    bool undefined = false;
    for (const Run* run = first; run != end; ++run) {
        reducer.put(run->first % lanes, p.from.type, source.at(*run), run->count);
        undefined |= source.place.memory->undefined.any(source.box(*run));
    }
    return {reducer.finish(), undefined};
}

// Combines results `width` at a time, until one is left. A width of 1 stands for adding them in order.
Partial combine(const Reduction& p, std::vector<Partial> partials, size_t width) {
    while (partials.size() > 1) {
        std::vector<Partial> fewer;
        for (size_t next = 0; next < partials.size(); next += std::max<size_t>(width, 2)) {
            const size_t count = std::min(std::max<size_t>(width, 2), partials.size() - next);
            Reducer reducer(p.op, p.to.type, count);
            bool undefined = false;
            for (size_t lane = 0; lane < count; ++lane) {
                reducer.put(lane, p.to.type, &partials[next + lane].value.bits, 1);
                undefined |= partials[next + lane].undefined;
            }
            const Reduced best = reducer.finish();
            fewer.push_back({{best.bits, partials[next + best.index].value.index}, undefined});
            if (width == 1) {
                fewer.insert(fewer.end(), partials.begin() + 2, partials.end());
                break;
            }
        }
        partials = std::move(fewer);
    }
    return partials.front();
}

int resultBytes(const Reduction& p) {
    return p.order == Order::Index ? 4 : widthOf(p.to.type) * (p.order == Order::Value ? 1 : 2);
}

void store(const Reduction& p, const Place& to, int64_t offset, const Partial& result) {
    const int width = widthOf(p.to.type);
    if (p.order != Order::Index) {
        std::memcpy(to.at(offset + (p.order == Order::IndexValue) * width), &result.value.bits, width);
    }
    if (p.order != Order::Value) {
        std::memcpy(to.at(offset + (p.order == Order::ValueIndex) * width), &result.value.index,
                    p.order == Order::Index ? 4 : width);
    }
    to.memory->undefined.assign({to.offset + offset, resultBytes(p)}, result.undefined);
}

// Pairs or blocks of whole repeats, as most are. Each repeat's results lie together.
bool reduceWholeRepeats(const Reduction& p, Walk& walk, const Place& to, int64_t results) {
    const auto isWhole = [&](const Run& run) { return run.count == walk.perRepeat; };
    if (results == 1 || p.order != Order::Value || p.to.type != p.from.type ||
        walk.perRepeat * widthOf(p.to.type) != 256 || !std::all_of(walk.runs.begin(), walk.runs.end(), isWhole)) {
        return false;
    }
    const int width = widthOf(p.to.type);
    const Box written{0, results * width, int64_t(walk.runs.size()), p.to.repeatStride * results * width};
    walk.instruction.access(to, written, Use::Write);
    issue(std::move(walk), [=, op = p.op, type = p.to.type](const Walk& walk) {
        const Walk::Cursor& source = walk.cursors[1];
        Marks& marks = to.memory->undefined;
        const bool undefined = walk.instruction.readsUndefined();
        for (const Run& run : walk.runs) {
            alignas(64) uint8_t tree[256];
            std::memcpy(tree, source.at(run), sizeof(tree));
            reduceTree(op, type, tree, run.count, results);
            std::memcpy(to.at(written.row(run.repeat)), tree, written.bytes);
            uint64_t spoilt = 0; // all are found before any is marked, since the results may replace their source
            for (int64_t group = 0, bytes = sizeof(tree) / results; undefined && group < results; ++group) {
                spoilt |= uint64_t{marks.any({source.box(run).offset + group * bytes, bytes})} << group;
            }
            if (undefined) {
                marks.putLanes(to.offset + written.row(run.repeat), results, width, spoilt);
            }
        }
        if (!undefined) {
            marks.assign(written.shifted(to.offset), false);
        }
    });
    return true;
}

} // namespace

void reduce(const Reduction& p) {
    if (!onVectorCore(p.name)) {
        return;
    }
    Walk walk(p.name, p.extent, {Operand{}, p.from, {}});
    resetMaskAfter(p.extent);
    const bool everything = p.group == Group::Everything;
    const int64_t lanes = p.group == Group::Pair ? 2 : walk.perRepeat / (p.group == Group::Block ? 8 : 1);
    const int64_t perRepeat = walk.perRepeat / lanes, bytes = resultBytes(p);
    const int64_t alignment = everything ? widthOf(p.to.type) : std::min<int64_t>(perRepeat * bytes, 32);
    const Place to = walk.instruction.locate(p.to.address, "destination", alignment, Space::UB);
    if (walk.runs.empty() || reduceWholeRepeats(p, walk, to, perRepeat)) {
        return;
    }
    Groups groups = findGroups(walk, lanes, chipHas(Feature::Registers) && perRepeat > 1);
    const auto offsetOf = [=](int64_t group) {
        return everything ? 0 : (group / perRepeat * p.to.repeatStride * perRepeat + group % perRepeat) * bytes;
    };
    Footprint written;
    for (const Members& members : groups.members) {
        written.add(offsetOf(members.group), bytes);
    }
    walk.instruction.access(to, written, Use::Write);

    // The 2201 sums a count of elements repeat after repeat. Otherwise it keeps each repeat's result in the scratch.
    const bool inOrder = chipHas(Feature::ScratchReductions) && p.op == Op::Add && p.extent.repeats < 0;
    Box scratch;
    if (everything && chipHas(Feature::ScratchReductions) && !inOrder) {
        const Place place = walk.instruction.locate(p.scratch, "sharedTmpBuffer", 32, Space::UB);
        scratch = {place.offset, int64_t(groups.members.size()) * widthOf(p.to.type) * (p.op == Op::Add ? 1 : 2)};
        walk.instruction.access(place, {0, scratch.bytes}, Use::Write);
    }
    LastResults& last = Core::current().extension<LastResults>();
    issue(std::move(walk), [=, &last, groups = std::move(groups)](const Walk& walk) {
        std::vector<Partial> partials;
        partials.reserve(groups.members.size());
        // A repeat is read whole before its results are stored, which may be over it.
        for (size_t next = 0, done = 0; next < groups.members.size();) {
            const auto [group, first, end] = groups.members[next++];
            partials.push_back(reduceGroup(p, walk, lanes, groups.runs.data() + first, groups.runs.data() + end));
            const bool goesOn =
                next < groups.members.size() && groups.members[next].group / perRepeat == group / perRepeat;
            for (; !goesOn && done < next; ++done) {
                if (!everything) {
                    store(p, to, offsetOf(groups.members[done].group), partials[done]);
                }
                partials[done].value.index += groups.members[done].group * lanes;
            }
        }
        if (everything || (p.group == Group::Repeat && p.op != Op::Add)) {
            const Partial total = combine(p, std::move(partials), inOrder ? 1 : walk.perRepeat);
            (p.op == Op::Add ? last.sum : last.extreme) = total;
            if (everything) {
                to.memory->undefined.assign(scratch, true);
                store(p, to, 0, total);
            }
        }
    });
    // On both chips this form fetches its sum into the scalar unit, behind a flag of its own.
    if (everything && p.op == Op::Add && p.extent.repeats < 0 && p.to.type >= Type::F16) {
        Core& core = Core::current();
        core.drain(Pipe::V);
        core.pipe(Pipe::S).clock.join(core.pipe(Pipe::V).drained(Pipe::V));
    }
}

Reduced lastReduction(bool sum) {
    Core& core = Core::current();
    if (!onVectorCore("reading a reduction's result")) {
        return {};
    }
    core.drain(Pipe::V);
    const LastResults& last = core.extension<LastResults>();
    const std::optional<Partial>& result = sum ? last.sum : last.extreme;
    if (!result || result->undefined) {
        core.stop("uninitialized", result ? "a reduction's result is read, and comes from undefined data"
                                          : "a reduction's result is read before any such reduction");
    }
    return result->value;
}

} // namespace catemu
