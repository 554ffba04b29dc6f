#include "checker/scalar_cache.h"

#include "checker/races.h"
#include "machine/launch.h"

namespace catemu {

namespace {

Box bytesOf(int64_t line) { return {line * cacheLineBytes, cacheLineBytes}; }
bool isCached(const Visit& visit) { return visit.pipe == Pipe::S && !visit.bypassesCache; }

// Calls `visit` with each line that `access` touches, and a bit for each of its bytes there.
template <class Visitor>
void eachLine(const Visit& access, Visitor visit) {
    const Box& box = access.box;
    int64_t line = box.offset / cacheLineBytes;
    if (access.untouched) {
        for (; line * cacheLineBytes < box.end(); ++line) {
            if (const uint64_t bytes = ~access.untouched->get(line * cacheLineBytes, cacheLineBytes)) {
                visit(line, bytes);
            }
        }
        return;
    }
    uint64_t bytes = 0;
    for (int64_t row = 0; row < box.rows; ++row) {
        for (int64_t at = box.row(row), end = at + box.bytes; at < end; at = (line + 1) * cacheLineBytes) {
            if (at / cacheLineBytes != line) {
                visit(std::exchange(line, at / cacheLineBytes), std::exchange(bytes, 0));
            }
            bytes |= lowBits(end - line * cacheLineBytes) & ~lowBits(at % cacheLineBytes);
        }
    }
    visit(line, bytes);
}

Box hullOf(int64_t line, uint64_t bytes) {
    return {line * cacheLineBytes + __builtin_ctzll(bytes), 64 - __builtin_clzll(bytes) - __builtin_ctzll(bytes)};
}

void reportSharedLine(const Core& core, const Memory& memory, int64_t line, const Visit& visit, const Visit& store,
                      bool isHarmless) {
    const auto [low, high] = std::minmax(store.moment.core, core.id);
    report({"race",
            format("%s and %s both store %s into the cache line at %s, and each writes the whole line back",
                   core.launch.coreName(low).c_str(), core.launch.coreName(high).c_str(),
                   isHarmless ? "the same values" : "scalars", memory.describe(bytesOf(line)).c_str()),
            {siteOf(visit), siteOf(store)},
            isHarmless ? "let one core store them"
                       : "give each core its own 64-byte line, or store through UB with DataCopyPad",
            isHarmless ? Severity::Warning : Severity::Error,
            low});
}

void noteStore(const Core& core, Memory& memory, const Visit& visit, const Clock& clock) {
    const auto store = std::make_shared<const Visit>(visit);
    int64_t number = -1;
    StoredLine* page = nullptr;
    eachLine(visit, [&](int64_t index, uint64_t bytes) {
        if (index / linesPerPage != number) {
            page = memory.cachedLines[number = index / linesPerPage].data();
        }
        StoredLine& line = page[index % linesPerPage];
        const bool isOthers = line.store && line.store->moment.core != core.id;
        if (isOthers && (line.dirty || !clock.knows(core.id, line.store->moment))) {
            const bool isHarmless = visit.keepsValues && !(bytes & ~line.bytes);
            reportSharedLine(core, memory, index, visit, *line.store, isHarmless);
            if (isHarmless) {
                return;
            }
        }
        line = {store, bytes | (line.dirty && !isOthers ? line.bytes : 0), true};
    });
}

// Against the stores that some core's cache still holds.
void checkDirtyLines(const Core& core, const Memory& memory, const Visit& visit) {
    constexpr int64_t pageBytes = linesPerPage * cacheLineBytes;
    for (auto page = memory.cachedLines.lower_bound(visit.box.offset / pageBytes);
         page != memory.cachedLines.end() && page->first * pageBytes < visit.box.end(); ++page) {
        for (int64_t index = std::max(page->first * linesPerPage, visit.box.offset / cacheLineBytes);
             index / linesPerPage == page->first && index * cacheLineBytes < visit.box.end(); ++index) {
            const StoredLine& line = page->second[index % linesPerPage];
            if (!line.dirty || (line.store->moment.core == core.id && isCached(visit))) {
                continue;
            }
            const Box stored = hullOf(index, line.bytes);
            const bool meets = visit.firstOverlap(stored).has_value();
            if (meets || (visit.use != Use::Read && visit.box.firstOverlap(bytesOf(index)))) {
                report({"race",
                        format("%s %s %s, but a scalar store to %s is still in the cache of %s",
                               actor(core.launch, visit).c_str(), verb(visit.use),
                               memory.describe(meets ? stored : *visit.box.firstOverlap(bytesOf(index))).c_str(),
                               meets ? "it" : "that line, which goes back whole,",
                               core.launch.coreName(line.store->moment.core).c_str()),
                        {siteOf(visit), siteOf(*line.store)},
                        "call DataCacheCleanAndInvalid after the store",
                        Severity::Error,
                        core.id});
            }
        }
    }
}

} // namespace

ScalarCache::Page& ScalarCache::pageOf(Memory& memory, int64_t line) {
    const int64_t number = line / linesPerPage;
    Page& page = pages[memory.data + number * linesPerPage * cacheLineBytes];
    page.memory = &memory;
    page.number = number;
    return page;
}

// A read needs its own bytes to be fresh, and a store the whole line.
void ScalarCache::checkFreshness(Core& core, Memory& memory, const Visit& visit, const Clock& clock) {
    const bool reads = visit.use == Use::Read;
    const int64_t start = visit.box.offset / cacheLineBytes * cacheLineBytes;
    const Box lines{start, roundUp(visit.box.end(), cacheLineBytes) - start};
    memory.history.eachWrite(reads ? visit.box : lines, [&](const Visit& write) {
        const bool isReportedElsewhere =
            !clock.knows(core.id, write.moment) && (reads || isCached(write) || visit.box.firstOverlap(write.box));
        if (isReportedElsewhere || (isCached(write) && write.moment.core == core.id)) {
            return;
        }
        eachLine(visit, [&](int64_t line, uint64_t bytes) {
            auto stale = write.box.firstOverlap(reads ? hullOf(line, bytes) : bytesOf(line));
            stale = stale && visit.untouched ? visit.firstOverlap(*stale) : stale;
            const Load* load = stale ? pageOf(memory, line).loads[line % linesPerPage].get() : nullptr;
            if (!stale || (load ? load->after : clock).knows(core.id, write.moment)) {
                return;
            }
            Finding finding{"race",
                            format(reads ? "%s reads %s from a stale line of its cache, and may miss what %s wrote"
                                         : "%s stores into a stale line of its cache, which goes back whole over %s "
                                           "that %s writes",
                                   actor(core.launch, visit).c_str(), memory.describe(*stale).c_str(),
                                   actor(core.launch, write).c_str()),
                            {siteOf(visit), siteOf(write)},
                            "call DataCacheCleanAndInvalid once that write has finished, before this access",
                            Severity::Error,
                            core.id};
            if (load) {
                finding.sites.push_back({load->site, "the line is loaded here"});
            }
            report(std::move(finding));
        });
    });
}

void ScalarCache::check(Core& core, Memory& memory, const Visit& visit, const Clock& clock) {
    if (isCached(visit)) {
        checkFreshness(core, memory, visit, clock);
        std::shared_ptr<const Load> load;
        Page* page = nullptr;
        eachLine(visit, [&](int64_t line, uint64_t) {
            page = page && page->number == line / linesPerPage ? page : &pageOf(memory, line);
            if (auto& slot = page->loads[line % linesPerPage]; !slot) {
                slot = load ? load : load = std::make_shared<const Load>(Load{clock, visit.site});
            }
        });
    }
    if (isCached(visit) && visit.use == Use::Write) {
        noteStore(core, memory, visit, clock);
    } else {
        checkDirtyLines(core, memory, visit);
    }
}

void ScalarCache::renew(Core& core, Memory& memory, int64_t offset) {
    const int64_t line = offset / cacheLineBytes;
    if (auto& load = pageOf(memory, line).loads[line % linesPerPage]; load && load->site == core.site) {
        load = std::make_shared<const Load>(Load{core.pipe(Pipe::S).clock, core.site});
    }
}

void ScalarCache::clean(Core& core, Memory* memory, int64_t offset) {
    Core::PipeState& scalar = core.pipe(Pipe::S);
    scalar.clock.own[Pipe::S] = scalar.issued;
    const auto drop = [&](Page& page, int64_t first, int64_t count) {
        std::fill_n(page.loads.begin() + first, count, nullptr);
        const auto lock = page.memory->lock();
        const auto stored = page.memory->cachedLines.find(page.number);
        for (int64_t index = first; stored != page.memory->cachedLines.end() && index < first + count; ++index) {
            StoredLine& line = stored->second[index];
            line.dirty = line.dirty && line.store->moment.core != core.id;
        }
    };
    if (!memory) {
        for (auto& [start, page] : pages) {
            drop(page, 0, linesPerPage);
        }
        pages.clear();
    } else if (offset >= 0) {
        drop(pageOf(*memory, offset / cacheLineBytes), offset / cacheLineBytes % linesPerPage, 1);
    }
}

} // namespace catemu
