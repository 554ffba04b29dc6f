#include "machine/recording.h"

#include "host/process.h"
#include "machine/launch.h"

namespace catemu {

namespace {

constexpr int64_t mostRecords = 20'000'000;
std::atomic<int64_t> recordCount = 0;

constexpr int64_t scalarLineBytes = 64, bankCycleBytes = 512;

// A repeat reads half of UB's bank groups, so two sources miss each other only if they are half a cycle apart.
bool sharesBanks(const Instruction& instruction) {
    const Box* first = nullptr;
    for (const Access& access : instruction.accesses) {
        if (access.use == Use::Read && access.box.bytes * access.box.rows >= bankCycleBytes) {
            if (first && first->offset != access.box.offset) {
                return std::abs(first->offset - access.box.offset) % bankCycleBytes != bankCycleBytes / 2;
            }
            first = &access.box;
        }
    }
    return false;
}

TimedRecord describe(const Instruction& instruction, int core, uint64_t step) {
    TimedRecord record{};
    std::array<int64_t, 9> read{}, written{};
    for (const Access& access : instruction.accesses) {
        const auto space = static_cast<uint8_t>(access.memory->space);
        const int64_t bytes = access.memory->space == Space::GM ? 0 : access.box.bytes * access.box.rows;
        record.traffic += bytes;
        if (access.use == Use::Read) {
            read[space] = instruction.pipe == Pipe::V ? std::max(read[space], bytes) : read[space] + bytes;
        } else {
            written[space] += bytes;
            record.target = space;
        }
    }
    const int64_t mostRead = instruction.pipe == Pipe::FIX ? 0 : *std::max_element(read.begin(), read.end());
    record.bytes = std::max(written[record.target], mostRead);
    record.work = instruction.work;
    record.passes = instruction.passes;
    record.slowPasses = instruction.slowPasses;
    record.passFlops = instruction.passFlops;
    record.calls = 1;
    record.step = step;
    record.core = core;
    record.pipe = static_cast<uint8_t>(instruction.pipe);
    record.traffic += instruction.movedAgain;
    record.traits = TimedRecord::streams * instruction.streams | TimedRecord::bypassesL2 * instruction.bypassesL2 |
                    TimedRecord::sharesBanks * (instruction.pipe == Pipe::V && sharesBanks(instruction)) |
                    TimedRecord::isGuessed * instruction.isGuessed;
    return record;
}

template <class Item>
void write(const Item* items, size_t count) {
    appendToFile("records", items, sizeof(Item) * count);
}

} // namespace

void Recording::call(int core, Pipe pipe, const Clock& clock) {
    Clock& before = known[static_cast<int>(Pipe::S)];
    before.own[inProgramOrder] = clock.own[inProgramOrder]; // its own reads hold it up without a wait
    if (before.own != clock.own || before.others != clock.others) {
        addWaits({core, Pipe::S, 0}, Pipe::S, clock);
        TimedRecord& wait = records.emplace_back();
        wait.step = entries.size();
        wait.waits = waits.size() - std::exchange(claimedWaits, waits.size());
        wait.core = core;
        names.push_back("wait");
    }
    entries.push_back(entered[static_cast<int>(pipe)]++);
}

// What the scalar unit must have done for this call. It is read off the operands, so no compiler has a say in it.
uint8_t Recording::scalarTraits(const Instruction& instruction, const TimedRecord& record) {
    uint8_t traits = 0;
    const auto isAlike = [&](const auto& kind) {
        return kind.second == record.target && std::string_view(kind.first) == instruction.name;
    };
    if (std::none_of(kinds.begin(), kinds.end(), isAlike)) {
        kinds.emplace_back(instruction.name, record.target);
        traits |= TimedRecord::isFirst;
    }
    const auto inGm = std::find_if(instruction.accesses.begin(), instruction.accesses.end(),
                                   [](const Access& access) { return access.memory->space == Space::GM; });
    if (inGm == instruction.accesses.end()) {
        return traits;
    }
    const Box& box = inGm->box;
    if (instruction.pipe == Pipe::S) {
        const bool isNew = scalarLines.insert((inGm->memory->address + box.offset) / scalarLineBytes).second;
        return traits | TimedRecord::missesLine * (inGm->use == Use::Read && (isNew || instruction.bypassesCache));
    }
    Walk& last = walks[{inGm->memory, inGm->use}];
    const Walk next{box, box.offset - last.box.offset};
    const bool goesOn = next.step == last.step && box.bytes == last.box.bytes && box.rows == last.box.rows;
    last = next;
    return traits | TimedRecord::reindexes * !goesOn;
}

void Recording::addWaits(const Moment& moment, Pipe pipe, const Clock& clock) {
    Clock& before = known[static_cast<int>(pipe)];
    const auto addNew = [&](int core, const Ticks& ticks) {
        for (size_t count = 0; count < ticks.size(); ++count) {
            if (const Moment wait{core, Pipe(count), ticks[wait.pipe]}; wait.tick && !before.knows(moment.core, wait)) {
                waits.push_back(wait);
            }
        }
    };
    addNew(moment.core, clock.own);
    if (clock.others && clock.others != before.others) {
        for (const auto& [core, ticks] : *clock.others) {
            addNew(core, ticks);
        }
    }
    before = clock;
}

// Nothing can wait for the middle of such a run, since no flag was set there.
bool Recording::continuesLast(const Instruction& instruction, const TimedRecord& record, uint64_t step) const {
    return !records.empty() && step == lastStep + 1 && waits.size() == claimedWaits && instruction.pipe == Pipe::MTE1 &&
           names.back() == instruction.name && records.back().pipe == record.pipe &&
           records.back().target == record.target && records.back().calls < UINT16_MAX;
}

void Recording::add(const Instruction& instruction, const Moment& moment, const Clock& clock, uint64_t step) {
    Clock earlier = clock;
    earlier.own[inProgramOrder] -= moment.pipe == inProgramOrder; // a scalar read has already counted itself
    addWaits(moment, instruction.pipe, earlier);
    TimedRecord record = describe(instruction, moment.core, step);
    auto& ownMarks = marks[static_cast<int>(moment.pipe)];
    if (continuesLast(instruction, record, step)) {
        records.back().bytes += record.bytes;
        records.back().traffic += record.traffic;
        ++records.back().calls;
        ownMarks.back().tick = moment.tick;
        lastStep = step;
        return;
    }
    const size_t first = records.size();
    record.waits = waits.size() - claimedWaits;
    record.entry = entries[step];
    record.traits |= scalarTraits(instruction, record);
    for (const Access& access : instruction.accesses) {
        if (access.memory->space == Space::GM && instruction.pipe != Pipe::S) {
            record.address = access.memory->address + access.box.offset;
            record.stride = access.box.stride;
            record.rows = access.box.rows;
            record.rowBytes = access.box.bytes;
            records.push_back(record);
            record.waits = record.calls = record.bytes = record.traffic = 0;
            record.traits &= ~(TimedRecord::isFirst | TimedRecord::reindexes);
        }
    }
    if (records.size() == first) {
        records.push_back(record);
    }
    if ((recordCount += records.size() - first) > mostRecords) {
        abandon("unsupported", format("the run has more than the %ld instructions that can be timed", mostRecords));
    }
    names.resize(records.size(), instruction.name);
    ownMarks.push_back({moment.tick, uint32_t(records.size() - 1)});
    claimedWaits = waits.size();
    lastStep = step;
}

void Recording::save(const Launch& launch, const std::vector<Recording*>& cores) {
    std::map<int, std::pair<const Recording*, uint32_t>> starts; // by core: where its records begin
    int64_t total = 0;
    for (const Recording* core : cores) {
        if (!core->records.empty()) {
            starts[core->records.front().core] = {core, total};
            total += core->records.size();
        }
    }
    std::vector<std::string> names;
    std::map<const char*, uint8_t> nameIndex;
    std::vector<uint32_t> awaited;
    for (Recording* core : cores) {
        const Moment* wait = core->waits.data();
        for (size_t index = 0; index < core->records.size(); ++index) {
            TimedRecord& record = core->records[index];
            const auto [entry, isNew] = nameIndex.try_emplace(core->names[index]);
            if (isNew) {
                entry->second = std::find(names.begin(), names.end(), entry->first) - names.begin();
                names.resize(std::max<size_t>(names.size(), entry->second + 1), entry->first);
            }
            record.name = entry->second;
            const size_t before = awaited.size();
            // A count may also have been raised by a wait, which has no record: take the last instruction up to it.
            for (const Moment* end = wait + record.waits; wait != end; ++wait) {
                if (const auto found = starts.find(wait->core); found != starts.end()) {
                    const auto& list = found->second.first->marks[static_cast<int>(wait->pipe)];
                    const auto after = std::partition_point(list.begin(), list.end(),
                                                            [&](const Mark& mark) { return mark.tick <= wait->tick; });
                    if (after != list.begin()) {
                        awaited.push_back(found->second.second + std::prev(after)->record);
                    }
                }
            }
            record.waits = awaited.size() - before;
        }
    }
    std::string text;
    for (const std::string& name : names) {
        text += name + '\n';
    }
    const int64_t header[] = {launch.type.cubes,       launch.type.vectors, launch.blockCount, total,
                              int64_t(awaited.size()), int64_t(text.size())};
    write(header, std::size(header));
    for (const Recording* core : cores) {
        write(core->records.data(), core->records.size());
    }
    write(awaited.data(), awaited.size());
    write(text.data(), text.size());
}

} // namespace catemu
