// Vector clocks: for each pipe of each core, how many of its instructions are known to have finished.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "catemu/types.h"

namespace catemu {

// The scalar unit has two counts. Its stores finish late, like any pipe's instructions, and count under Pipe::S.
// Its reads and waits are over before it issues anything else, and count here.
constexpr Pipe inProgramOrder = Pipe::All;

struct Ticks : std::array<uint32_t, 8> {
    Ticks() : array{} {}
    uint32_t& operator[](Pipe pipe) { return data()[static_cast<int>(pipe)]; }
    uint32_t operator[](Pipe pipe) const { return data()[static_cast<int>(pipe)]; }

    void join(const Ticks& other) {
        std::transform(begin(), end(), other.begin(), begin(), [](uint32_t a, uint32_t b) { return std::max(a, b); });
    }
};

// One instruction's place in time.
struct Moment {
    int core;
    Pipe pipe;
    uint32_t tick;
};

// What a flag carries from one core to another: the ticks of some cores, in the order of their numbers.
class Knowledge {
public:
    using Entry = std::pair<int, Ticks>;

    auto begin() const { return entries.begin(); }
    auto end() const { return entries.end(); }

    const Ticks* find(int core) const {
        const auto found = placeOf(core);
        return found != end() && found->first == core ? &found->second : nullptr;
    }
    Ticks& operator[](int core) {
        const auto place = entries.begin() + (placeOf(core) - begin());
        return (place != end() && place->first == core ? place : entries.emplace(place, core, Ticks()))->second;
    }
    void erase(int core) { entries.erase(placeOf(core), placeOf(core + 1)); }
    // With room for a block's cores, so that adding one allocates nothing.
    Knowledge withRoom() const {
        Knowledge copy;
        copy.entries.reserve(entries.size() + 3);
        copy.entries = entries;
        return copy;
    }

private:
    std::vector<Entry>::const_iterator placeOf(int core) const {
        return std::partition_point(begin(), end(), [=](const Entry& entry) { return entry.first < core; });
    }

    std::vector<Entry> entries;
};

inline void join(Knowledge& into, const Knowledge& other) {
    for (const auto& [core, ticks] : other) {
        into[core].join(ticks);
    }
}

inline bool includes(const Knowledge& whole, const Knowledge& part) {
    return std::all_of(part.begin(), part.end(), [&](const auto& entry) {
        const Ticks* found = whole.find(entry.first);
        return found && std::equal(entry.second.begin(), entry.second.end(), found->begin(), std::less_equal());
    });
}

inline bool knows(const Knowledge& knowledge, const Moment& moment) {
    const Ticks* found = knowledge.find(moment.core);
    return found && (*found)[moment.pipe] >= moment.tick;
}

// Other cores' counts change rarely, so the pipes of a core share them and a copy of a clock is cheap.
struct Clock {
    Ticks own;
    std::shared_ptr<const Knowledge> others;

    void join(const Clock& other) {
        own.join(other.own);
        if (other.others && other.others != others) {
            joinOthers(other.others);
        }
    }

    bool knows(int self, const Moment& moment) const {
        return moment.core == self ? own[moment.pipe] >= moment.tick : others && catemu::knows(*others, moment);
    }

    Knowledge exported(int self) const {
        Knowledge knowledge = others ? others->withRoom() : Knowledge{};
        knowledge[self] = own;
        return knowledge;
    }

    static Clock imported(int self, Knowledge knowledge) {
        const Ticks own = knowledge[self];
        knowledge.erase(self);
        return {own, std::make_shared<Knowledge>(std::move(knowledge))};
    }

private:
    __attribute__((noinline)) void joinOthers(const std::shared_ptr<const Knowledge>& theirs) {
        if (!others || includes(*theirs, *others)) {
            others = theirs;
        } else if (!includes(*others, *theirs)) {
            Knowledge both = others->withRoom();
            catemu::join(both, *theirs);
            others = std::make_shared<Knowledge>(std::move(both));
        }
    }
};

} // namespace catemu
