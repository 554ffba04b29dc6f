#include "machine/launch.h"

#include <thread>

#include "checker/modes.h"
#include "host/process.h"

namespace catemu {

Launch::Launch(KernelType type, bool typeIsStated, int64_t blockCount, std::array<KernelBody, 2> bodies,
               const void* arguments, Site site)
    : type(type), typeIsStated(typeIsStated), blockCount(blockCount), arguments(arguments), site(std::move(site)),
      bodies(bodies), blocks(blockCount) {}

std::string Launch::coreName(int id) const {
    const int block = id / coresPerBlock, slot = id % coresPerBlock;
    return slot == 0 ? format("cube core %d", block) : format("vector core %d", block * type.vectors + slot - 1);
}

std::vector<Core*> Launch::coresOf(const Core& neighbour, CoreKind kind) const {
    std::vector<Core*> cores;
    for (const auto& core : blocks[neighbour.id / coresPerBlock]) {
        if (core->kind == kind) {
            cores.push_back(core.get());
        }
    }
    return cores;
}

std::vector<Core*> Launch::allCores(CoreKind kind) const {
    std::vector<Core*> cores;
    for (const Block& block : blocks) {
        const std::vector<Core*> some = coresOf(*block.front(), kind);
        cores.insert(cores.end(), some.begin(), some.end());
    }
    return cores;
}

const Core& Launch::core(int id) const { return *blocks[id / coresPerBlock][id % coresPerBlock - !type.cubes]; }

void Launch::awaitTurn(const Core& core) {
    if (turn >= core.id / coresPerBlock) {
        return;
    }
    const Idle idle;
    std::unique_lock lock(turnMutex);
    turnChanged.wait(lock, [&] { return turn >= core.id / coresPerBlock; });
}

void Launch::requireAllAtOnce(Core& core, const char* waiter) {
    if (const int64_t atOnce = settings.chip.cubeCores * (type.cubes ? 1 : 2); blockCount > atOnce) {
        core.stop("deadlock",
                  format("%s waits among %ld blocks, but only %ld run at a time", waiter, blockCount, atOnce));
    }
    blocksMeet = true;
}

bool Launch::runBlock(int64_t index) {
    Block& block = blocks[index];
    if (block.empty()) {
        const int first = index * coresPerBlock;
        if (type.cubes) {
            block.push_back(std::make_unique<Core>(*this, first, CoreInfo{index, blockCount, 0, 1}));
        }
        for (int sub = 0; sub < type.vectors; ++sub) {
            const CoreInfo info{index * type.vectors + sub, blockCount, sub, type.vectors};
            block.push_back(std::make_unique<Core>(*this, first + 1 + sub, info));
        }
    }
    bool movedAtAll = false;
    for (bool moved = true; moved; movedAtAll |= moved) {
        moved = false;
        for (const auto& core : block) {
            moved |= core->advance();
        }
    }
    const auto running = [](const auto& core) { return core->state == Core::State::Running; };
    if (movedAtAll && std::none_of(block.begin(), block.end(), running)) {
        for (const auto& core : block) {
            core->release();
        }
    }
    const std::lock_guard lock(turnMutex);
    for (endedRound[index] = true; turn < blockCount && endedRound[turn]; ++turn) {
    }
    turnChanged.notify_all();
    return movedAtAll;
}

bool Launch::runRound() {
    endedRound.assign(blockCount, false);
    turn = 0;
    ++round;
    std::atomic<int64_t> next = 0;
    std::atomic<bool> moved = false;
    const auto work = [&] {
        const SignalStack signalStack;
        for (int64_t index; (index = next++) < blockCount;) {
            if (runBlock(index)) {
                moved = true;
            }
        }
    };
    std::vector<std::thread> threads;
    for (int64_t count = 1; count < std::min<int64_t>(settings.threads, blockCount); ++count) {
        threads.emplace_back(work);
    }
    work();
    const Idle idle;
    for (std::thread& thread : threads) {
        thread.join();
    }
    return moved;
}

bool Launch::anyCore(Core::State state) const {
    return std::any_of(blocks.begin(), blocks.end(), [&](const Block& block) {
        return std::any_of(block.begin(), block.end(), [&](const auto& core) { return core->state == state; });
    });
}

void Launch::reportDeadlock() const {
    // One line for each place where cores wait, named after the first core there.
    std::vector<Site> sites;
    std::vector<int> counts;
    for (const Block& block : blocks) {
        for (const auto& core : block) {
            const auto [pipe, step] = core->oldestBlockedStep();
            if (!step) {
                continue;
            }
            const auto same = std::find_if(sites.begin(), sites.end(),
                                           [step = step](const Site& site) { return site.stack == step->site; });
            if (same != sites.end()) {
                ++counts[same - sites.begin()];
                continue;
            }
            sites.push_back({step->site, format("%s of %s waits for %s", nameOf(pipe), core->name().c_str(),
                                                step->gate.describe().c_str())});
            counts.push_back(0);
        }
    }
    for (size_t index = 0; index < sites.size(); ++index) {
        sites[index].note += counts[index] ? format(", as do %d more cores", counts[index]) : "";
    }
    report({"deadlock", "the kernel would hang: " + sites.front().note, sites,
            "each wait needs a set on every path through the code, loops that run zero times included"});
}

bool Launch::run() {
    setLaunchSite(site.stack);
    bool failed = false;
    while (true) {
        const bool moved = runRound() | deliverChipWideFlags(*this);
        failed = anyCore(Core::State::Stopped);
        if (failed || !anyCore(Core::State::Running)) {
            break;
        }
        if (!moved && runsAhead) {
            reportDeadlock();
            failed = true;
            break;
        }
        runsAhead |= !moved;
    }
    std::vector<Recording*> recordings;
    for (const Block& block : blocks) {
        for (const auto& core : block) {
            recordings.push_back(&core->recording);
            if (!failed) {
                checkCrossCoreFlagsAtExit(*core);
            }
            core->release();
        }
    }
    if (settings.record && !failed) {
        Recording::save(*this, recordings);
    }
    if (!failed) {
        signalWords.reportUnpolledReads(*this);
        copiedFlags.reportUnpolledReads();
    }
    handOnModes();
    return !failed;
}

} // namespace catemu
