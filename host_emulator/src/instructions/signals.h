// Words of GM through which cores signal to each other, and what each signal tells its reader.
//
// A core that reads a word again and again is waiting for it, and is ordered after the store that it finally sees. A
// core that reads it once, unordered with a store, has a race. To tell the two apart, a first read never sees a store
// that it is not ordered after. Callers hold the launch's turn.
#pragma once

#include <map>
#include <optional>

#include "checker/clock.h"
#include "checker/stack.h"

namespace catemu {

class Core;
class Launch;
class Memory;

class SignalWords {
public:
    using Key = std::pair<Memory*, int64_t>;

    void noteStore(Core& core, const Key& key, uint64_t before);
    // From now on a reader of the word learns all that the core's scalar unit knows.
    void release(Core& core, const Key& key, bool withItsStores);
    void acquire(Core& core, const Key& key);
    // The value that an uncached read gets, given the one in memory.
    uint64_t read(Core& core, const Key& key, uint64_t current);
    void reportUnpolledReads(const Launch& launch) const;

private:
    struct Event {
        Moment moment;
        Stack site;
    };
    struct Reader {
        Event first;
        bool polls = false;
        std::optional<Event> unorderedStore;
    };
    struct Word {
        std::optional<Event> store;
        uint64_t before = 0;
        Knowledge knowledge;
        std::map<int, Reader> readers;
    };

    std::map<Key, Word> words;
};

} // namespace catemu
