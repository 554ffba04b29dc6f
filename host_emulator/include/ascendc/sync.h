// Flags, barriers and mutexes inside a core, and flags between cores.
#pragma once

#include "ascendc/language.h"

namespace catemu {
constexpr uint8_t event(pipe_t from, pipe_t to) { return from << 3 | to; }
} // namespace catemu

// The compiler's intrinsics behind PipeBarrier and ICachePreLoad.
inline void pipe_barrier(pipe_t pipe) { catemu::barrier(catemu::Pipe(pipe)); }
inline void icache_preload(int64_t) {}

namespace AscendC {

#define CATEMU_EVENT(from, to) from##_##to = catemu::event(PIPE_##from, PIPE_##to)
#define CATEMU_EVENTS(a, b) CATEMU_EVENT(a, b), CATEMU_EVENT(b, a)
enum class HardEvent : uint8_t {
    CATEMU_EVENTS(MTE2, MTE1),
    CATEMU_EVENTS(MTE1, M),
    CATEMU_EVENTS(MTE2, V),
    CATEMU_EVENTS(MTE3, V),
    CATEMU_EVENTS(M, V),
    CATEMU_EVENTS(MTE3, MTE1),
    CATEMU_EVENTS(MTE1, V),
    CATEMU_EVENTS(MTE2, M),
    CATEMU_EVENTS(M, FIX),
    CATEMU_EVENTS(MTE3, MTE2),
    CATEMU_EVENTS(S, V),
    CATEMU_EVENTS(S, MTE2),
    CATEMU_EVENTS(S, MTE3),
    CATEMU_EVENTS(MTE2, FIX),
    CATEMU_EVENTS(MTE1, FIX),
    CATEMU_EVENT(V, V),
    CATEMU_EVENT(FIX, S),
    CATEMU_EVENT(M, S),
    CATEMU_EVENT(FIX, MTE3),
    CATEMU_EVENT(FIX, FIX),
    MAX = 0xff,
};
#undef CATEMU_EVENTS
#undef CATEMU_EVENT

} // namespace AscendC

namespace catemu {
constexpr Pipe sourceOf(AscendC::HardEvent event) { return Pipe(static_cast<int>(event) >> 3); }
constexpr Pipe targetOf(AscendC::HardEvent event) { return Pipe(static_cast<int>(event) & 7); }
} // namespace catemu

namespace AscendC {

using TEventID = int8_t;

template <HardEvent event>
void SetFlag(int32_t id) {
    catemu::setFlag(catemu::sourceOf(event), catemu::targetOf(event), id);
}

template <HardEvent event>
void WaitFlag(int32_t id) {
    catemu::waitFlag(catemu::sourceOf(event), catemu::targetOf(event), id);
}

template <pipe_t pipe>
void PipeBarrier() {
    static_assert(pipe != PIPE_S, "the scalar pipe has no barrier");
    catemu::barrier(catemu::Pipe(pipe));
}

template <pipe_t from, pipe_t to>
struct TQueSync {
    void SetFlag(TEventID id) { catemu::setFlag(catemu::Pipe(from), catemu::Pipe(to), id); }
    void WaitFlag(TEventID id) { catemu::waitFlag(catemu::Pipe(from), catemu::Pipe(to), id); }
};

#if CATEMU_ARCH == 3510
using MutexID = uint8_t;

struct Mutex {
    template <pipe_t pipe>
    static void Lock(MutexID id) {
        catemu::lockMutex(catemu::Pipe(pipe), id);
    }
    template <pipe_t pipe>
    static void Unlock(MutexID id) {
        catemu::unlockMutex(catemu::Pipe(pipe), id);
    }
};
#endif

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id) {
    catemu::setCrossCoreFlag(mode, catemu::Pipe(pipe), id);
}

template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id) {
    catemu::waitCrossCoreFlag(mode, catemu::Pipe(pipe), id);
}

// The older names of those two.
template <pipe_t pipe, uint8_t mode = 2>
void NotifyEvent(uint16_t id) {
    CrossCoreSetFlag<mode, pipe>(id);
}

template <pipe_t pipe = PIPE_S, uint8_t mode = 0>
void WaitEvent(uint16_t id) {
    CrossCoreWaitFlag<mode, pipe>(id);
}

template <int count = 1>
void Nop() {
    if constexpr (count > 0 && catemu::targetHas<catemu::Feature::Registers>) {
        PipeBarrier<PIPE_ALL>();
    }
}

template <bool vectorsOnly = true>
void SyncAll() {
    catemu::syncAll(vectorsOnly);
}

} // namespace AscendC
