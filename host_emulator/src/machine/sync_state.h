// What a core's flags, mutexes and cross-core counters hold between instructions.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>

#include "checker/clock.h"
#include "checker/stack.h"

namespace catemu {

constexpr int64_t flagIds = 8;

struct Flag {
    int balance = 0; // sets less waits, in program order
    bool wasSetTwice = false;
    Stack lastSet{};
    std::vector<Clock> raised; // at most one, in a sound kernel
};

struct MutexState {
    int64_t locks = 0, unlocks = 0; // in program order
    int64_t released = 0;           // unlocks that have happened
    Pipe holder = Pipe::All, releasedBy = Pipe::All;
    Clock clock;
    Stack lastLock{};
};

struct Signal {
    Knowledge knowledge;
    Stack site;
};

struct CrossCoreCounter {
    std::deque<Signal> pending;
    std::deque<Moment> waits; // those that no later signal has been checked against
    int64_t delivered = 0;
};

struct SyncState {
    std::map<std::tuple<Pipe, Pipe, int64_t>, Flag> flags;
    Flag* flagsAtHand[8][8][flagIds] = {}; // the same, by their pipes and id
    std::map<int64_t, MutexState> mutexes;
    std::map<int64_t, CrossCoreCounter> counters;
    std::map<std::pair<int, int64_t>, std::deque<Signal>> sent; // by mode and id, until the other senders catch up
};

class Core;
class Launch;

// Makes one pipe wait for another, by a flag that is free just now.
void handOver(Pipe from, Pipe to);
// Completes the chip-wide flags that every core has now set.
bool deliverChipWideFlags(Launch& launch);

// Each reports what a core that has returned leaves behind for the next kernel.
void checkFlagsAtExit(const Core& core);
void checkCrossCoreFlagsAtExit(const Core& core);

} // namespace catemu
