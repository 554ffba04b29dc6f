// The C API's flags, barriers and mutexes.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

inline void asc_sync_notify(pipe_t pipe, pipe_t tpipe, event_t id) {
    catemu::setFlag(catemu::Pipe(pipe), catemu::Pipe(tpipe), id);
}
inline void asc_sync_wait(pipe_t pipe, pipe_t tpipe, event_t id) {
    catemu::waitFlag(catemu::Pipe(pipe), catemu::Pipe(tpipe), id);
}
inline void asc_sync_pipe(pipe_t pipe) { catemu::barrier(catemu::Pipe(pipe)); }
inline void asc_sync() { asc_sync_pipe(PIPE_ALL); }
inline void asc_sync_vec() { asc_sync(); }
inline void asc_sync_data_barrier(mem_dsb_t) { catemu::finishScalarStores(); }

namespace catemu {

// The vector pipe and both pipes of copies wait for what this one has been given.
inline void finishPipe(Pipe pipe, int id) {
    for (const Pipe other : {pipe == Pipe::MTE2 ? Pipe::MTE3 : Pipe::MTE2, Pipe::V}) {
        setFlag(pipe, other, id);
        waitFlag(pipe, other, id);
    }
    barrier(pipe);
}

} // namespace catemu

inline void asc_sync_mte2(int id) { catemu::finishPipe(catemu::Pipe::MTE2, id); }
inline void asc_sync_mte3(int id) { catemu::finishPipe(catemu::Pipe::MTE3, id); }

#define CATEMU_CROSS_CORE(scope, mode)                                                                                 \
    inline void asc_sync_##scope##_arrive(pipe_t pipe, int64_t id) {                                                   \
        catemu::setCrossCoreFlag(mode, catemu::Pipe(pipe), id);                                                        \
    }                                                                                                                  \
    inline void asc_sync_##scope##_wait(pipe_t pipe, int64_t id) {                                                     \
        catemu::waitCrossCoreFlag(mode, catemu::Pipe(pipe), id);                                                       \
    }
CATEMU_CROSS_CORE(inter, 0)
CATEMU_CROSS_CORE(subblock, 1)
CATEMU_CROSS_CORE(block, 2)

#if CATEMU_HAS_REGISTERS
CATEMU_CROSS_CORE(intra, 4)

enum ascMutexExecuteMode { ASC_LOCK_BLOCK, ASC_LOCK_NON_BLOCK };

#define CATEMU_MUTEX(name)                                                                                             \
    inline void asc_##name(pipe_t pipe, uint8_t id, ascMutexExecuteMode mode = ASC_LOCK_BLOCK) {                       \
        mode == ASC_LOCK_BLOCK ? catemu::name##Mutex(catemu::Pipe(pipe), id)                                           \
                               : catemu::unsupported("ASC_LOCK_NON_BLOCK");                                            \
    }
CATEMU_MUTEX(lock)
CATEMU_MUTEX(unlock)
#undef CATEMU_MUTEX
#endif
#undef CATEMU_CROSS_CORE

CATEMU_END_DEVICE_API
