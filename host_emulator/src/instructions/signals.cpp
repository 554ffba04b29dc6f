#include "instructions/signals.h"

#include "machine/launch.h"

namespace catemu {

void SignalWords::noteStore(Core& core, const Key& key, uint64_t before) {
    Word& word = words[key];
    const Core::PipeState& scalar = core.pipe(Pipe::S);
    word.store = {{core.id, Pipe::S, scalar.issued}, core.site};
    word.before = before;
    for (auto& [id, reader] : word.readers) {
        if (!scalar.clock.knows(core.id, reader.first.moment)) {
            reader.unorderedStore = word.store;
        }
    }
}

void SignalWords::release(Core& core, const Key& key, bool withItsStores) {
    const Core::PipeState& scalar = core.pipe(Pipe::S);
    join(words[key].knowledge, (withItsStores ? scalar.drained(Pipe::S) : scalar.clock).exported(core.id));
}

void SignalWords::acquire(Core& core, const Key& key) {
    core.pipe(Pipe::S).clock.join(Clock::imported(core.id, words[key].knowledge));
}

uint64_t SignalWords::read(Core& core, const Key& key, uint64_t current) {
    Word& word = words[key];
    const Clock& clock = core.pipe(Pipe::S).clock;
    const Event now{{core.id, inProgramOrder, clock.own[inProgramOrder]}, core.site};
    const auto [entry, isFirst] = word.readers.try_emplace(core.id, Reader{now, false, {}});
    if (!isFirst) {
        entry->second.polls = true;
        acquire(core, key);
    } else if (word.store && word.store->moment.core != core.id && !clock.knows(core.id, word.store->moment)) {
        entry->second.unorderedStore = word.store;
        return word.before;
    }
    return current;
}

void SignalWords::reportUnpolledReads(const Launch& launch) const {
    for (const auto& [key, word] : words) {
        for (const auto& [id, reader] : word.readers) {
            if (const auto& store = reader.unorderedStore; settings.check && store && !reader.polls) {
                report(
                    {"race",
                     format("%s reads the scalar at byte %ld of %s once, %s stores to it, and nothing orders them",
                            launch.coreName(id).c_str(), key.second, key.first->name.c_str(),
                            launch.coreName(store->moment.core).c_str()),
                     {{reader.first.site, "read here"}, {store->site, "stored here"}},
                     "order the cores with SyncAll or a cross-core flag. If this is data that a flag in GM announces, "
                     "call DataSyncBarrier between the two stores",
                     Severity::Error,
                     id});
            }
        }
    }
}

} // namespace catemu
