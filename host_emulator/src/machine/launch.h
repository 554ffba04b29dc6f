// One run of a kernel over its blocks.
//
// Blocks run in rounds. In a round each runs, on any host thread, until it ends or waits for another block; chip-wide
// flags are delivered between rounds. So results do not depend on the number of threads.
#pragma once

#include <condition_variable>

#include "instructions/copied_flags.h"
#include "instructions/signals.h"
#include "machine/core.h"

namespace catemu {

class Launch {
public:
    using Block = std::vector<std::unique_ptr<Core>>;

    Launch(KernelType type, bool typeIsStated, int64_t blockCount, std::array<KernelBody, 2> bodies,
           const void* arguments, Site site);

    // False if a core stopped or the cores deadlocked.
    bool run();

    // Holds the calling block back until those before it have ended this round: atomic sums then have one order.
    void awaitTurn(const Core& core);

    // `waiter` waits for other blocks. Stops the core if the chip cannot run them all at once.
    void requireAllAtOnce(Core& core, const char* waiter);

    bool has(CoreKind kind) const { return (kind == CoreKind::Cube ? type.cubes : type.vectors) > 0; }
    KernelBody body(CoreKind kind) const { return bodies[static_cast<int>(kind)]; }
    std::string coreName(int id) const;
    const Core& core(int id) const;
    std::vector<Core*> coresOf(const Core& neighbour, CoreKind kind) const; // in the same block
    std::vector<Core*> allCores(CoreKind kind) const;

    const KernelType type;
    const bool typeIsStated;
    const int64_t blockCount;
    const void* const arguments;
    const Site site;
    AutoSync autoSync = AutoSync::Unstated;
    bool runsAhead = false;
    std::atomic<bool> blocksMeet = false; // one waits for another, so they must all run at once
    int64_t round = 0;
    SignalWords signalWords;
    CopiedFlags copiedFlags;

private:
    bool runBlock(int64_t index);
    bool runRound();
    bool anyCore(Core::State state) const;
    void reportDeadlock() const;

    const std::array<KernelBody, 2> bodies;
    std::vector<Block> blocks;
    std::mutex turnMutex;
    std::condition_variable turnChanged;
    std::vector<bool> endedRound;
    std::atomic<int64_t> turn = 0;
};

} // namespace catemu
