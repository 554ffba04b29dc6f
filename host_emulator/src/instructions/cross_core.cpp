// Flags between cores. Each core has a counter for each id, which a set raises and a wait lowers.
#include "machine/launch.h"

namespace catemu {

namespace {

constexpr int64_t counterLimit = 15, idsPerCore = 16;
constexpr int chipWide = 0, bothVectors = 1, cubeAndVectors = 2, cubeAndOneVector = 4;

// Modes 0 to 2 share their counters. Mode 4 has its own, kept after those.
int64_t counterIndex(int mode, int64_t id) { return mode == cubeAndOneVector ? idsPerCore + id : id % idsPerCore; }

std::string describe(int64_t index) {
    return index < idsPerCore ? format("cross-core flag %ld", index)
                              : format("cross-core flag %ld of mode 4", index - idsPerCore);
}

void deliver(Core& receiver, int64_t index, const Signal& signal) {
    CrossCoreCounter& counter = receiver.sync.counters[index];
    // This set is safe only if the wait for the one 15 before it is known to be over, however the cores are timed.
    if (++counter.delivered > counterLimit) {
        if (counter.waits.empty() || !knows(signal.knowledge, counter.waits.front())) {
            report({"flag",
                    format("the counter of %s on %s can pass %ld: nothing makes the sender wait for the receiver",
                           describe(index).c_str(), receiver.name().c_str(), counterLimit),
                    {{signal.site, "set here"}},
                    "have the receiver answer on a second flag, and wait for that at least every 15 sets",
                    Severity::Error,
                    receiver.id});
        }
        if (!counter.waits.empty()) {
            counter.waits.pop_front();
        }
    }
    counter.pending.push_back(signal);
}

// Once every sender has set the flag, it reaches every receiver.
bool gather(const std::vector<Core*>& senders, const std::vector<Core*>& receivers, int mode, int64_t id) {
    const auto hasSent = [&](Core* sender) { return !sender->sync.sent[{mode, id}].empty(); };
    bool delivered = false;
    for (; std::all_of(senders.begin(), senders.end(), hasSent); delivered = true) {
        Signal all{{}, senders.front()->sync.sent[{mode, id}].front().site};
        for (Core* sender : senders) {
            join(all.knowledge, sender->sync.sent[{mode, id}].front().knowledge);
            sender->sync.sent[{mode, id}].pop_front();
        }
        for (Core* receiver : receivers) {
            deliver(*receiver, id, all);
        }
    }
    return delivered;
}

void send(Core& core, int mode, int64_t id, const Signal& signal) {
    const bool fromCube = core.kind == CoreKind::Cube;
    const auto alike = core.launch.coresOf(core, core.kind);
    const auto unlike = core.launch.coresOf(core, fromCube ? CoreKind::Vector : CoreKind::Cube);
    if (mode == cubeAndOneVector) {
        const int64_t theirs = fromCube ? id % idsPerCore : id + idsPerCore * core.info.subBlockIndex;
        deliver(*unlike[fromCube ? id / idsPerCore : 0], counterIndex(mode, theirs), signal);
        return;
    }
    core.sync.sent[{mode, id % idsPerCore}].push_back(signal);
    if (mode != chipWide) {
        gather(alike, mode == bothVectors ? alike : unlike, mode, id % idsPerCore);
    }
}

void checkMode(const Core& core, const Instruction& call, int mode, int64_t id) {
    call.require(mode <= cubeAndVectors || (mode == cubeAndOneVector && chipHas(Feature::SingleVectorCoreFlags)),
                 "the mode is 0, 1 or 2, or on the 3510 also 4");
    call.require(call.pipe != Pipe::All, "PIPE_ALL is not allowed");
    if (mode == cubeAndOneVector) {
        call.require(core.launch.type.cubes == 1 && core.launch.type.vectors == 2,
                     "mode 4 needs a __mix__(1, 2) kernel");
        call.ranged("the flag id", exactly(id), 0, (core.kind == CoreKind::Cube ? 2 : 1) * idsPerCore - 1);
    }
}

// Code that both core types run does this, and passes on devices.
bool skipsMissingPipe(Core& core, const char* call, Pipe pipe) {
    if (!core.hasPipe(pipe)) {
        core.warn("parameter", format("%s is skipped: this core does not have the pipe that it names", call));
    }
    return !core.hasPipe(pipe);
}

} // namespace

void setCrossCoreFlag(int mode, Pipe pipe, int64_t id) {
    Core& core = Core::current();
    const Launch& launch = core.launch;
    const Instruction call("CrossCoreSetFlag", pipe);
    checkMode(core, call, mode, id);
    if (skipsMissingPipe(core, call.name, pipe)) {
        return;
    }
    call.require(pipe != Pipe::S || mode == cubeAndOneVector, "PIPE_S is allowed only in mode 4");
    call.require(mode != bothVectors || core.kind == CoreKind::Vector, "mode 1 is for vector cores");
    call.require(mode != cubeAndVectors || (launch.type.cubes && launch.type.vectors), "mode 2 needs a mixed kernel");
    if (mode == chipWide) {
        core.launch.requireAllAtOnce(core, "a flag");
    }
    if (chipHas(Feature::SyncAddress) && !launch.typeIsStated && launch.type.cubes && !core.modes.hasSyncAddress) {
        core.warn("parameter", "a cross-core flag is set with no sync address",
                  "call SetSyncBaseAddr with the address from aclrtGetHardwareSyncAddr, or declare the kernel __mix__");
    }
    core.schedule(pipe, [&core, mode, pipe, id, site = core.stackHere()] {
        send(core, mode, id, {core.pipe(pipe).drained(pipe).exported(core.id), site});
    });
}

void waitCrossCoreFlag(int mode, Pipe pipe, int64_t id) {
    Core& core = Core::current();
    if (!chipHas(Feature::BlockingCoreWaits)) {
        checkMode(core, Instruction("CrossCoreWaitFlag", pipe), mode, id);
    } else { // the 2201 ignores both, and stops issuing altogether
        mode = chipWide;
        pipe = Pipe::S;
    }
    if (skipsMissingPipe(core, "CrossCoreWaitFlag", pipe)) {
        return;
    }
    const int64_t index = counterIndex(mode, id);
    CrossCoreCounter& counter = core.sync.counters[index];
    const auto consume = [&core, &counter, pipe] {
        core.pipe(pipe).clock.join(Clock::imported(core.id, std::move(counter.pending.front().knowledge)));
        counter.pending.pop_front();
        counter.waits.push_back(core.tick(pipe, true));
    };
    core.schedule(pipe, consume, [&counter] { return !counter.pending.empty(); }, [index] { return describe(index); });
}

void syncAll(bool vectorsOnly) {
    constexpr int64_t cubesId = 11, toCubeId = 12, toVectorsId = 13, vectorsId = 14; // the ids that it takes
    const Core& core = Core::current();
    barrier(Pipe::All);
    if (core.kind == CoreKind::Cube && !vectorsOnly) {
        if (core.launch.has(CoreKind::Vector)) {
            waitCrossCoreFlag(chipWide, Pipe::S, toCubeId);
        }
        setCrossCoreFlag(chipWide, Pipe::FIX, cubesId);
        waitCrossCoreFlag(chipWide, Pipe::S, cubesId);
        if (core.launch.has(CoreKind::Vector)) {
            setCrossCoreFlag(cubeAndVectors, Pipe::FIX, toVectorsId);
        }
    } else if (core.kind == CoreKind::Vector) {
        const bool alone = vectorsOnly || !core.launch.has(CoreKind::Cube);
        setCrossCoreFlag(alone ? chipWide : cubeAndVectors, Pipe::MTE3, alone ? vectorsId : toCubeId);
        waitCrossCoreFlag(chipWide, Pipe::S, alone ? vectorsId : toVectorsId);
    }
}

bool deliverChipWideFlags(Launch& launch) {
    bool delivered = false;
    for (const CoreKind kind : {CoreKind::Cube, CoreKind::Vector}) {
        const std::vector<Core*> cores = launch.allCores(kind);
        for (int64_t id = 0; id < idsPerCore && !cores.empty(); ++id) {
            delivered |= gather(cores, cores, chipWide, id);
        }
    }
    return delivered;
}

void checkCrossCoreFlagsAtExit(const Core& core) {
    const char* hint = "every set needs its wait, or the next kernel finds the counter raised";
    for (const auto& [index, counter] : core.sync.counters) {
        if (!counter.pending.empty()) {
            report({"flag",
                    format("%s returns and has not waited for %s", core.name().c_str(), describe(index).c_str()),
                    {{counter.pending.back().site, "set here"}},
                    hint,
                    Severity::Error,
                    core.id});
        }
    }
    for (const auto& [key, signals] : core.sync.sent) {
        if (!signals.empty()) {
            report({"flag",
                    format("%s sets %s in mode %d, but not all of its fellow cores do", core.name().c_str(),
                           describe(key.second).c_str(), key.first),
                    {{signals.back().site, "set here"}},
                    hint,
                    Severity::Error,
                    core.id});
        }
    }
}

} // namespace catemu
