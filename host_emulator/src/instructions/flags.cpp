// Flags, barriers and mutexes inside a core, and their ids.
#include "machine/launch.h"

namespace catemu {

namespace {

constexpr int64_t firstReservedId = 6, mutexIds = 32, freeMutexes = 28;

std::string describe(Pipe from, Pipe to, int64_t id) { return format("flag %s_%s %ld", nameOf(from), nameOf(to), id); }

// Null where this core has no such flag. The device skips those too.
Flag* findFlag(Core& core, const char* call, Pipe from, Pipe to, int64_t id) {
    const Pipe partner = from == Pipe::S ? to : to == Pipe::S ? from : Pipe::MTE2; // of the scalar pipe
    const bool scalarOnCube = !chipHas(Feature::CubeScalarFlags) && core.kind == CoreKind::Cube &&
                              partner != Pipe::MTE2 && partner != Pipe::MTE3;
    if (!core.hasPipe(from) || !core.hasPipe(to) || scalarOnCube) {
        if (core.kind == CoreKind::Vector && (from == Pipe::V || to == Pipe::V)) {
            core.stop("parameter",
                      format("%s names %s, and no core has both of those pipes", call, describe(from, to, id).c_str()));
        }
        core.executes(core.kind == CoreKind::Cube ? CoreKind::Vector : CoreKind::Cube, call);
        return nullptr;
    }
    Instruction(call, from).ranged("the event id", exactly(id), 0, flagIds - 1);
    Flag*& flag = core.sync.flagsAtHand[static_cast<int>(from)][static_cast<int>(to)][id];
    return flag ? flag : flag = &core.sync.flags[{from, to, id}];
}

MutexState& findMutex(Core& core, const char* call, Pipe pipe, int64_t id) {
    Instruction(call, pipe).ranged("the mutex id", exactly(id), 0, mutexIds - 1);
    return core.sync.mutexes[id];
}

} // namespace

void setFlag(Pipe from, Pipe to, int64_t id) {
    Core& core = Core::current();
    Flag* flag = findFlag(core, "SetFlag", from, to, id);
    if (!flag) {
        return;
    }
    if (id >= firstReservedId && !(core.buffers.eventsHandedOut >> id & 1)) {
        core.warn("flag", format("SetFlag uses event id %ld, which is reserved for the system", id),
                  "use ids 0 to 5, or take one from TPipe's AllocEventID or FetchEventID");
    }
    if (++flag->balance > 1) {
        // Kernels that do this pass on devices when as many waits follow, so the core carries on and counts both.
        report(
            {"flag",
             format("%s is set twice with no wait between, on %s", describe(from, to, id).c_str(), core.name().c_str()),
             {{core.stackHere(), ""}, {flag->lastSet, "first set here"}},
             "a flag is one bit: wait for it first, or use another id",
             Severity::Error,
             core.id});
        flag->wasSetTwice = true;
    }
    flag->lastSet = core.stackHere();
    core.schedule(from, [&core, flag, from] { flag->raised.push_back(core.pipe(from).drained(from)); });
}

void waitFlag(Pipe from, Pipe to, int64_t id) {
    Core& core = Core::current();
    Flag* flag = findFlag(core, "WaitFlag", from, to, id);
    if (!flag) {
        return;
    }
    --flag->balance;
    const auto consume = [&core, flag, to] {
        core.pipe(to).clock.join(flag->raised.front());
        flag->raised.erase(flag->raised.begin());
    };
    core.schedule(to, consume, [flag] { return !flag->raised.empty(); }, [=] { return describe(from, to, id); });
}

void barrier(Pipe pipe) {
    Core& core = Core::current();
    if (pipe != Pipe::All) {
        core.schedule(pipe, [&core, pipe] { core.pipe(pipe).clock = core.pipe(pipe).drained(pipe); });
        return;
    }
    core.drain(Pipe::All);
    for (int other = 0; other < static_cast<int>(Pipe::All); ++other) {
        core.pipe(Pipe::S).clock.join(core.pipe(Pipe(other)).drained(Pipe(other)));
    }
}

void lockMutex(Pipe pipe, int64_t id) {
    Core& core = Core::current();
    MutexState& mutex = findMutex(core, "Lock", pipe, id);
    const int64_t ticket = mutex.locks++;
    mutex.lastLock = core.stackHere();
    mutex.holder = pipe;
    const auto acquire = [&core, &mutex, pipe] {
        if (mutex.releasedBy != pipe) { // two pairs on one pipe are no barrier
            core.pipe(pipe).clock.join(mutex.clock);
        }
    };
    core.schedule(
        pipe, acquire, [&mutex, ticket] { return mutex.released >= ticket; }, [id] { return format("mutex %ld", id); });
}

void unlockMutex(Pipe pipe, int64_t id) {
    Core& core = Core::current();
    MutexState& mutex = findMutex(core, "Unlock", pipe, id);
    if (++mutex.unlocks > mutex.locks || mutex.holder != pipe) {
        core.stop("flag", format("%s unlocks mutex %ld, which it has not locked", nameOf(pipe), id));
    }
    core.schedule(pipe, [&core, &mutex, pipe] {
        mutex.clock = core.pipe(pipe).drained(pipe);
        mutex.releasedBy = pipe;
        ++mutex.released;
    });
}

int reserveMutex() {
    Core& core = Core::current();
    const int id = __builtin_ctz(~core.buffers.mutexesInUse);
    if (id >= freeMutexes) {
        core.stop("capacity", format("all %ld mutex ids are in use", freeMutexes), "call ReleaseMutexID first");
    }
    core.buffers.mutexesInUse |= 1U << id;
    return id;
}

void releaseMutex(int id) { Core::current().buffers.mutexesInUse &= ~(1U << id % 32); }

int reserveEvent(Pipe from, Pipe to, bool keep) {
    Core& core = Core::current();
    unsigned& inUse = core.buffers.eventsInUse[{from, to}];
    const int id = __builtin_ctz(~inUse);
    if (id >= flagIds) {
        core.stop("capacity", format("all %ld ids of event %s_%s are in use", flagIds, nameOf(from), nameOf(to)),
                  "each buffer of a queue takes one while it is queued or free");
    }
    inUse |= unsigned{keep} << id;
    core.buffers.eventsHandedOut |= 1U << id;
    return id;
}

void releaseEvent(Pipe from, Pipe to, int id) { Core::current().buffers.eventsInUse[{from, to}] &= ~(1U << id); }

void handOver(Pipe from, Pipe to) {
    const int id = reserveEvent(from, to, false);
    setFlag(from, to, id);
    waitFlag(from, to, id);
}

void checkFlagsAtExit(const Core& core) {
    for (const auto& [key, flag] : core.sync.flags) {
        if (flag.balance > 0 && !flag.wasSetTwice) {
            report({"flag",
                    format("%s returns with %s still set, which the next kernel would find", core.name().c_str(),
                           std::apply(describe, key).c_str()),
                    {{flag.lastSet, "set here"}},
                    "wait for it before the kernel ends",
                    Severity::Error,
                    core.id});
        }
    }
    for (const auto& [id, mutex] : core.sync.mutexes) {
        if (mutex.locks > mutex.unlocks) {
            report({"flag",
                    format("%s returns with mutex %ld locked", core.name().c_str(), id),
                    {{mutex.lastLock, "locked here"}},
                    "",
                    Severity::Error,
                    core.id});
        }
    }
}

} // namespace catemu
