#include "instructions/copied_flags.h"

#include <cstring>

namespace catemu {

namespace {

constexpr int64_t pollsInATurn = 16, fruitlessPolls = 100'000;

struct Reads : Extension {
    struct Last {
        Stack site;
        int64_t looks, stores, repeats;
    };
    std::map<std::pair<Memory*, int64_t>, Last> last;
};

} // namespace

bool CopiedFlags::isShort(const Place& place, const Box& box, int64_t most) {
    return place.space() == Space::GM && place.type >= Type::I32 && place.type <= Type::U64 && box.rows == 1 &&
           box.offset == 0 && box.bytes <= most && !settings.skipsData;
}

void CopiedFlags::set(Core& core, Pipe pipe, const Place& to, int64_t bytes, const std::function<void()>& store) {
    const std::lock_guard lock(mutex);
    const Core::PipeState& state = core.pipe(pipe);
    Clock after = state.clock; // the stores before it in its pipe may land later
    if (pipe == Pipe::S) {
        after = state.drained(pipe);
    }
    stores[{to.memory, to.offset}][core.id] = {
        {core.id, pipe, state.issued}, ++sequence, after.exported(core.id), {to.at(0), to.at(bytes)}};
    store();
}

bool CopiedFlags::isPolledAgain(Core& core, const Place& from, bool byCopy) {
    const Reads::Last now{core.stackHere(), core.counters.scalarReadsOfResults, core.counters.gmWriteBytes, 0};
    const auto [entry, isFirst] = core.extension<Reads>().last.try_emplace({from.memory, from.offset}, now);
    const Reads::Last last = std::exchange(entry->second, now);
    if (isFirst || (byCopy && (now.looks == last.looks || now.stores != last.stores))) {
        return false;
    }
    const int64_t repeats = entry->second.repeats = last.repeats + 1;
    if (repeats == 1 || now.site != last.site) {
        const std::lock_guard lock(verdictMutex);
        polls.insert({last.site, now.site});
    }
    if (byCopy && repeats == fruitlessPolls) {
        core.stop("deadlock",
                  format("the kernel would hang: it polls %s %ld times in a row",
                         from.memory->describe({from.offset, 4}).c_str(), repeats),
                  "no core stores the value that this loop waits for");
    }
    if (byCopy && repeats % pollsInATurn == 0) {
        core.makeWay();
    }
    return true;
}

void CopiedFlags::read(Core& core, Pipe pipe, const Place& from, int64_t bytes, bool isAgain, void* seen,
                       const std::function<void()>& load) {
    const std::lock_guard lock(mutex);
    load();
    Clock& clock = core.pipe(pipe).clock;
    std::map<uint64_t, std::pair<int64_t, const Store*>, std::greater<>> unordered;
    for (auto word = stores.lower_bound({from.memory, from.offset - 127});
         word != stores.end() && word->first < Key{from.memory, from.offset + bytes}; ++word) {
        for (const auto& [id, store] : word->second) {
            const int64_t at = word->first.second - from.offset;
            if (id != core.id && at + int64_t(store.before.size()) > 0 && !clock.knows(core.id, store.moment) &&
                (pipe != Pipe::S || store.moment.pipe != Pipe::S)) {
                unordered[store.sequence] = {at, &store};
            }
        }
    }
    for (const auto& [order, entry] : unordered) {
        const auto& [at, store] = entry;
        clock.join(Clock::imported(core.id, store->knowledge));
        const int64_t first = std::max<int64_t>(at, 0), end = std::min<int64_t>(at + store->before.size(), bytes);
        if (!isAgain) {
            std::memcpy(static_cast<uint8_t*>(seen) + first, store->before.data() + first - at, end - first);
        }
    }
}

void CopiedFlags::holdBack(const Stack& reader, Finding race) {
    const std::lock_guard lock(verdictMutex);
    const std::pair key{reader, race.sites[0].stack == reader ? race.sites[1].stack : race.sites[0].stack};
    if (const auto [entry, isNew] = races.try_emplace(key, race); race.core < entry->second.core) {
        entry->second = std::move(race);
    }
}

void CopiedFlags::reportUnpolledReads() {
    for (auto& [sites, race] : races) {
        if (!polls.count(sites.first)) {
            report(std::move(race));
        }
    }
}

} // namespace catemu
