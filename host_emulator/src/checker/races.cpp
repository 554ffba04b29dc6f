#include "checker/races.h"

#include "checker/auto_sync.h"
#include "machine/launch.h"

namespace catemu {

const char* verb(Use use) { return use == Use::Read ? "reads" : use == Use::Write ? "writes" : "accumulates into"; }

std::string actor(const Launch& launch, const Visit& visit) {
    return format("%s on %s of %s", visit.name, nameOf(visit.pipe), launch.coreName(visit.moment.core).c_str());
}

Site siteOf(const Visit& visit) {
    return {visit.site, format("%s %s it on %s", visit.name, verb(visit.use), nameOf(visit.pipe))};
}

namespace {

const char* withoutArticle(const char* name) { return name[0] == 'a' && name[1] == ' ' ? name + 2 : name; }

std::string remedy(const Visit& first, const Visit& second) {
    const char *from = nameOf(first.pipe), *to = nameOf(second.pipe);
    if (first.moment.core != second.moment.core) {
        return "nothing orders these two cores here: add CrossCoreSetFlag on the pipe of the access that must come "
               "first and CrossCoreWaitFlag before the other, or SyncAll, or give each core its own bytes";
    }
    if (first.pipe == second.pipe) {
        return format("add PipeBarrier<PIPE_%s>() between them", from);
    }
    return format("add SetFlag<HardEvent::%s_%s>(id) after the %s and WaitFlag<HardEvent::%s_%s>(id) before the %s",
                  from, to, withoutArticle(first.name), from, to, withoutArticle(second.name));
}

Finding raceOf(const Core& core, const Memory& memory, const Box& bytes, const Visit& earlier, const Visit& later) {
    // Which of two blocks ran first is up to the host's threads, so name them in a fixed order.
    const bool swap = earlier.moment.core / coresPerBlock > later.moment.core / coresPerBlock;
    const Visit &first = swap ? later : earlier, &second = swap ? earlier : later;
    return {"race",
            format("%s %s %s, which %s %s, and nothing orders them", actor(core.launch, second).c_str(),
                   verb(second.use), memory.describe(bytes).c_str(), actor(core.launch, first).c_str(),
                   verb(first.use)),
            {siteOf(second), siteOf(first)},
            remedy(first, second),
            Severity::Error,
            first.moment.core};
}

void reportOpenSum(const Core& core, const Memory& memory, const Box& bytes, const Visit& earlier, const Visit& later) {
    const bool oneCore = earlier.moment.core == later.moment.core;
    report(
        {"race",
         format("%s and %s add floats to %s in an open order, so the sum may differ from run to run",
                actor(core.launch, earlier).c_str(), actor(core.launch, later).c_str(), memory.describe(bytes).c_str()),
         {siteOf(later), siteOf(earlier)},
         oneCore ? remedy(earlier, later) : "for a repeatable sum, order the cores or add their parts on one",
         oneCore ? Severity::Warning : Severity::Hint,
         core.id});
}

void onConflict(Core& core, Memory& memory, const Box& bytes, const Visit& earlier, const Visit& later) {
    const bool twoCores = earlier.moment.core != later.moment.core;
    const bool twoStores = earlier.use == Use::Write && later.use == Use::Write;
    if (earlier.use == Use::Accumulate && later.use == Use::Accumulate) {
        reportOpenSum(core, memory, bytes, earlier, later);
    } else if (twoCores && ((earlier.setsFlag && later.pollsFlag) || (earlier.pollsFlag && later.setsFlag))) {
        core.launch.copiedFlags.holdBack((later.pollsFlag && earlier.setsFlag ? later : earlier).site,
                                         raceOf(core, memory, bytes, earlier, later));
    } else if (twoCores && twoStores && later.pipe != Pipe::S && memory.space != Space::UB) {
        core.clashes.push_back({&memory, bytes, earlier, later, {}});
    } else if (twoCores && twoStores && earlier.pipe == Pipe::S && !earlier.bypassesCache && !later.bypassesCache &&
               later.pipe == Pipe::S) {
        return; // the cache reports the line
    } else if (auto race = afterAutoSync(core, memory, earlier, later, raceOf(core, memory, bytes, earlier, later))) {
        report(std::move(*race));
    }
}

// The bytes that both stores write.
std::vector<uint8_t> sharedBytes(const Clash& clash) {
    std::vector<uint8_t> bytes;
    const Box& box = clash.later.box;
    for (int64_t row = 0; row < box.rows; ++row) {
        for (Box rest{box.row(row), box.bytes}; !rest.empty();) {
            const Box part = rest.firstOverlap(clash.earlier.box).value_or(Box{rest.end(), 0});
            bytes.insert(bytes.end(), clash.memory->data + part.offset, clash.memory->data + part.end());
            rest = {part.end(), rest.end() - part.end()};
        }
    }
    return bytes;
}

// An instruction that works in the top of UB destroys what the kernel keeps there.
void checkReservedTop(const Core& core, Memory& memory, const Visit& visit) {
    const Reserved& top = *memory.reserved;
    const auto lost = visit.box.firstOverlap(top.box);
    if (lost && memory.undefined.get(lost->offset, 1) && !top.wasUndefined.get(lost->offset - top.box.offset, 1)) {
        report({"capacity",
                format("%s reads %s, and what was there is lost", actor(core.launch, visit).c_str(),
                       memory.describe(*lost).c_str()),
                {siteOf(visit), {top.site, format("%s overwrites it", top.user)}},
                format("keep buffers below byte %ld of UB in a kernel that uses %s", top.box.offset, top.user),
                Severity::Error,
                core.id});
        memory.define(visit.box); // one finding is enough
    }
}

} // namespace

void checkRaces(Core& core, const Instruction& instruction, const Moment& moment) {
    const Clock& clock = core.pipe(instruction.pipe).clock;
    for (const Access& access : instruction.accesses) {
        Memory& memory = *access.memory;
        Visit visit{access.box, access.use,         moment, instruction.pipe, instruction.holdsPipe, instruction.name,
                    core.site,  instruction.signals};
        visit.bypassesCache = instruction.bypassesCache;
        visit.keepsValues = instruction.keepsValues;
        visit.sumsFloats = instruction.sumsFloats;
        visit.setsFlag = instruction.setsFlag;
        visit.pollsFlag = instruction.pollsFlag;
        visit.untouched = instruction.untouched;
        const bool mayBeEarly = memory.space == Space::GM && access.use == Use::Read && instruction.pipe != Pipe::S;
        if (mayBeEarly && memory.earlyReads->add(visit, core.id / coresPerBlock)) {
            continue;
        }
        const auto lock = memory.lock();
        if (memory.space == Space::GM && access.use != Use::Read) {
            memory.earlyReads->handOver(memory.history);
            core.cache.check(core, memory, visit, clock); // before the store hides those that it covers
            if (instruction.pipe != Pipe::S) {
                core.pipe(instruction.pipe).lastStore = visit;
            }
        } else if (access.use != Use::Read) {
            auto& bits = memory.undefinedBits;
            bits.erase(bits.lower_bound(access.box.offset), bits.lower_bound(access.box.end()));
        } else if (memory.reserved) {
            checkReservedTop(core, memory, visit);
        }
        memory.history.add(visit, clock, [&](const Visit& earlier, const Box& overlap) {
            onConflict(core, memory, overlap, earlier, visit);
        });
        if (memory.space == Space::GM && access.use == Use::Read) {
            core.cache.check(core, memory, visit, clock); // after what auto-sync adds
        }
    }
    for (Clash& clash : core.clashes) {
        core.launch.core(clash.earlier.moment.core).awaitEffectOf(clash.earlier.moment);
        clash.before = sharedBytes(clash);
    }
}

void reportClashes(Core& core) {
    for (const Clash& clash : std::exchange(core.clashes, {})) {
        Finding race = raceOf(core, *clash.memory, clash.bytes, clash.earlier, clash.later);
        if (sharedBytes(clash) == clash.before) {
            race.message += "; both store the same values";
            race.hint = "this is harmless only while the values agree: give each core its own bytes";
            race.severity = Severity::Warning;
        }
        report(std::move(race));
    }
}

} // namespace catemu
