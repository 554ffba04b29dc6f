#include "checker/races.h"

#include "checker/auto_sync.h"
#include "machine/launch.h"

namespace catemu {

namespace {

constexpr int64_t cacheLineBytes = 64;

const char* verb(Use use) { return use == Use::Read ? "reads" : use == Use::Write ? "writes" : "accumulates into"; }

std::string actor(const Launch& launch, const Visit& visit) {
    return format("%s on %s of %s", visit.name, nameOf(visit.pipe), launch.coreName(visit.moment.core).c_str());
}

Site siteOf(const Visit& visit) {
    return {visit.site, format("%s %s it on %s", visit.name, verb(visit.use), nameOf(visit.pipe))};
}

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
                  from, to, first.name, from, to, second.name);
}

void reportRace(Core& core, const Memory& memory, const Box& bytes, const Visit& earlier, const Visit& later) {
    // Which of two blocks ran first is up to the host's threads, so name them in a fixed order.
    const bool swap = earlier.moment.core / coresPerBlock > later.moment.core / coresPerBlock;
    const Visit &first = swap ? later : earlier, &second = swap ? earlier : later;
    Finding race{"race",
                 format("%s %s %s, which %s %s, and nothing orders them", actor(core.launch, second).c_str(),
                        verb(second.use), memory.describe(bytes).c_str(), actor(core.launch, first).c_str(),
                        verb(first.use)),
                 {siteOf(second), siteOf(first)},
                 remedy(first, second),
                 Severity::Error,
                 first.moment.core};
    if (auto finding = afterAutoSync(core, memory, earlier, later, std::move(race))) {
        report(std::move(*finding));
    }
}

// A scalar store to GM stays in its core's cache, and goes back as a whole line.
void checkScalarCache(Core& core, Memory& memory, const Visit& visit, const Clock& clock, bool bypasses) {
    const bool scalarStore = visit.pipe == Pipe::S && visit.use == Use::Write && !bypasses;
    const int64_t firstLine = visit.box.offset / cacheLineBytes;
    for (auto line = memory.cachedLines.lower_bound(firstLine);
         line != memory.cachedLines.end() && line->first * cacheLineBytes < visit.box.end(); ++line) {
        const auto& [store, dirty] = line->second;
        const Box bytes{line->first * cacheLineBytes, cacheLineBytes};
        const bool otherCore = store.moment.core != core.id;
        if (scalarStore && otherCore && (dirty || !clock.knows(core.id, store.moment))) {
            const auto [low, high] = std::minmax(store.moment.core, core.id);
            report(
                {"race",
                 format("%s and %s both store scalars into the cache line at %s, and each writes the whole line back",
                        core.launch.coreName(low).c_str(), core.launch.coreName(high).c_str(),
                        memory.describe(bytes).c_str()),
                 {siteOf(visit), siteOf(store)},
                 "give each core its own 64-byte line, or store through UB with DataCopyPad",
                 Severity::Error,
                 low});
        } else if (dirty && (otherCore || visit.pipe != Pipe::S || bypasses) && visit.box.firstOverlap(store.box)) {
            report({"race",
                    format("%s %s %s, but a scalar store to it is still in the cache of %s",
                           actor(core.launch, visit).c_str(), verb(visit.use), memory.describe(store.box).c_str(),
                           core.launch.coreName(store.moment.core).c_str()),
                    {siteOf(visit), siteOf(store)},
                    "call DataCacheCleanAndInvalid after the store",
                    Severity::Error,
                    core.id});
        }
    }
    if (scalarStore) {
        Visit store = visit;
        CachedLine& line = memory.cachedLines[firstLine];
        if (line.dirty && line.store.moment.core == core.id) {
            store.box.offset = std::min(visit.box.offset, line.store.box.offset);
            store.box.bytes = std::max(visit.box.end(), line.store.box.end()) - store.box.offset;
        }
        line = {store, true};
        core.dirtyLines.emplace(&memory, firstLine);
    }
}

} // namespace

void checkRaces(Core& core, const Instruction& instruction, const Moment& moment) {
    const Clock& clock = core.pipe(instruction.pipe).clock;
    for (const Access& access : instruction.accesses) {
        Memory& memory = *access.memory;
        const Visit visit{
            access.box, access.use,         moment, instruction.pipe, instruction.holdsPipe, instruction.name,
            core.site,  instruction.signals};
        const auto lock = memory.lock();
        memory.history.add(visit, clock, [&](const Visit& earlier, const Box& overlap) {
            reportRace(core, memory, overlap, earlier, visit);
        });
        if (memory.space == Space::GM) {
            checkScalarCache(core, memory, visit, clock, instruction.bypassesCache);
            if (access.use != Use::Read && instruction.pipe != Pipe::S) {
                core.pipe(instruction.pipe).lastStore = visit;
            }
        }
    }
}

void cleanScalarCache(Core& core, Memory* memory, int64_t offset) {
    Core::PipeState& scalar = core.pipe(Pipe::S);
    scalar.clock.own[Pipe::S] = scalar.issued;
    const auto first = memory ? core.dirtyLines.find({memory, offset / cacheLineBytes}) : core.dirtyLines.begin();
    const auto last = memory && first != core.dirtyLines.end() ? std::next(first) : core.dirtyLines.end();
    for (auto line = first; line != last; ++line) {
        const auto lock = line->first->lock();
        CachedLine& cached = line->first->cachedLines[line->second];
        cached.dirty &= cached.store.moment.core != core.id;
    }
    core.dirtyLines.erase(first, last);
}

} // namespace catemu
