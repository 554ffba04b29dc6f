// Flags in GM that a copy sets or polls. instructions/signals.h has those that only scalar accesses touch.
//
// Any short run of integers may be one. A core that reads it again, having looked at it and stored nothing, polls it,
// and is ordered after the stores that it sees. A race between such a read and such a store is held back until the
// launch ends, and stands unless that read has turned out to be a poll. A first read never sees a store that it is not
// ordered after, so a polling loop always goes round.
#pragma once

#include <set>

#include "machine/core.h"

namespace catemu {

class CopiedFlags {
public:
    static bool mayBeSet(const Place& to, const Box& box) { return isShort(to, box, 128); }
    static bool mayBePolled(const Place& from, const Box& box) { return isShort(from, box, 4096); }

    // Around the effect of a store, in its pipe's turn.
    void set(Core& core, Pipe pipe, const Place& to, int64_t bytes, const std::function<void()>& store);
    // When a read is issued. A core that only polls makes way for the others.
    bool isPolledAgain(Core& core, const Place& from, bool byCopy);
    // Around the effect of a read, which leaves the bytes in `seen`.
    void read(Core& core, Pipe pipe, const Place& from, int64_t bytes, bool isAgain, void* seen,
              const std::function<void()>& load);

    void holdBack(const Stack& reader, Finding race);
    void reportUnpolledReads();

private:
    using Key = std::pair<Memory*, int64_t>;
    struct Store {
        Moment moment;
        uint64_t sequence;
        Knowledge knowledge;
        std::vector<uint8_t> before;
    };

    static bool isShort(const Place& place, const Box& box, int64_t most);

    std::recursive_mutex mutex;                 // a scalar atomic both reads and sets
    std::map<Key, std::map<int, Store>> stores; // each core's last
    uint64_t sequence = 0;
    std::mutex verdictMutex; // taken under a memory's lock
    std::set<Stack> polls;
    std::map<std::pair<Stack, Stack>, Finding> races;
};

} // namespace catemu
