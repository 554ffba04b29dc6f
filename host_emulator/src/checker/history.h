// The accesses to one memory that a later access could still race with.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "checker/box.h"
#include "checker/clock.h"
#include "checker/marks.h"
#include "checker/stack.h"

namespace catemu {

enum class Use : uint8_t { Read, Write, Accumulate };

struct Visit {
    Box box;
    Use use;
    Moment moment;
    Pipe pipe;
    bool holdsPipe; // later instructions of its pipe wait for it without a barrier
    const char* name;
    Stack site;
    bool signals = false; // see Instruction for this and the rest
    bool bypassesCache = false, keepsValues = false, sumsFloats = false, setsFlag = false, pollsFlag = false;
    // Of scattered reads that are too many to keep one by one. `box` then only encloses them.
    std::shared_ptr<const Marks> untouched = nullptr;

    std::optional<Box> firstOverlap(const Box& other) const;
};

class History {
public:
    using Conflict = std::function<void(const Visit& earlier, const Box& overlap)>;

    // Calls `conflict` for each earlier visit that clashes with this one and that `clock` does not know as finished.
    void add(const Visit& visit, const Clock& clock, const Conflict& conflict);
    // Those that may overlap `box`.
    void eachWrite(const Box& box, const std::function<void(const Visit&)>& visit) const;
    void clear() { *this = {}; }
    // Together these hold every byte that was touched: the checks between streams need no more.
    template <class Visitor>
    void forEach(Visitor visitor) const {
        for (const Shelves* shelves : {&reads, &writes}) {
            for (const auto& [size, shelf] : *shelves) {
                for (const auto& [key, visit] : shelf.visits) {
                    visitor(visit);
                }
            }
        }
    }

private:
    using Visits = std::multimap<std::pair<int64_t, int>, Visit>; // by offset and core

    // Visits of similar span share a shelf, so a search by offset knows how far back to start.
    struct Shelf {
        void makeRoomFor(const Box& box);
        // The first offset from `offset` on at which one of its visits could start and still overlap `box`.
        int64_t nextCandidate(int64_t offset, const Box& box) const;

        int64_t widest = 0, longestRow = 0;
        int64_t stride = 0; // of all its visits that have several rows, or -1 if they differ
        Visits visits;
    };
    using Shelves = std::map<int, Shelf>;

    // Returns the write that `visit` repeats, if there is one. It drops the others that it supersedes.
    Visit* search(Shelves& shelves, const Visit& visit, const Clock& clock, const Conflict& conflict);

    Shelves reads, writes;
    std::vector<Visits::node_type> spare; // of superseded visits, for the next ones
};

} // namespace catemu
