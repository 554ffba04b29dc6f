// The C API's control of the scalar unit's caches.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

inline void asc_dcci_single(__gm__ void* dst) { catemu::cleanDataCache(catemu::globalAt(dst), false); }
inline void asc_dcci_entire_out() { catemu::cleanDataCache({}, true); }
inline void asc_dcci_entire_all() { asc_dcci_entire_out(); }

// No emulated cache holds UB, atomic stores or code, so these change nothing.
inline void asc_ub_dcci_single(__ubuf__ void*) {}
inline void asc_dcci_entire_atomic() {}
#if !CATEMU_HAS_REGISTERS
inline void asc_dcci_entire_ub() {}
#endif
inline void asc_icache_preload(const void*, int64_t) {}
inline int64_t asc_get_icache_preload_status() { return 0; }
inline void asc_datacache_preload(__gm__ uint64_t*, int64_t) {}

CATEMU_END_DEVICE_API
