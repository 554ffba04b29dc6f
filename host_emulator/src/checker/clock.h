// Vector clocks: for each pipe of each core, how many of its instructions are known to have finished.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>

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

// What a flag carries from one core to another.
using Knowledge = std::map<int, Ticks>;

inline void join(Knowledge& into, const Knowledge& other) {
    for (const auto& [core, ticks] : other) {
        into[core].join(ticks);
    }
}

inline bool includes(const Knowledge& whole, const Knowledge& part) {
    return std::all_of(part.begin(), part.end(), [&](const auto& entry) {
        const auto found = whole.find(entry.first);
        return found != whole.end() &&
               std::equal(entry.second.begin(), entry.second.end(), found->second.begin(), std::less_equal());
    });
}

inline bool knows(const Knowledge& knowledge, const Moment& moment) {
    const auto found = knowledge.find(moment.core);
    return found != knowledge.end() && found->second[moment.pipe] >= moment.tick;
}

// Other cores' counts change rarely, so the pipes of a core share them and a copy of a clock is cheap.
struct Clock {
    Ticks own;
    std::shared_ptr<const Knowledge> others;

    void join(const Clock& other) {
        own.join(other.own);
        if (!other.others || other.others == others) {
            return;
        }
        if (!others || includes(*other.others, *others)) {
            others = other.others;
        } else if (!includes(*others, *other.others)) {
            Knowledge both = *others;
            catemu::join(both, *other.others);
            others = std::make_shared<Knowledge>(std::move(both));
        }
    }

    bool knows(int self, const Moment& moment) const {
        return moment.core == self ? own[moment.pipe] >= moment.tick : others && catemu::knows(*others, moment);
    }

    Knowledge exported(int self) const {
        Knowledge knowledge = others ? *others : Knowledge{};
        knowledge[self] = own;
        return knowledge;
    }

    static Clock imported(int self, Knowledge knowledge) {
        const Ticks own = knowledge[self];
        knowledge.erase(self);
        return {own, std::make_shared<Knowledge>(std::move(knowledge))};
    }
};

} // namespace catemu
