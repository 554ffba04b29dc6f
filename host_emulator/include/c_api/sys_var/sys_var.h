// The C API's system variables.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

inline int64_t asc_get_block_idx() { return get_block_idx(); }
inline int64_t asc_get_block_num() { return get_block_num(); }
inline int64_t asc_get_sub_block_id() { return AscendC::GetSubBlockIdx(); }
inline int64_t asc_get_sub_block_num() { return AscendC::GetSubBlockNum(); }
inline int64_t asc_get_system_cycle() { return AscendC::GetSystemCycle(); }
inline int64_t asc_get_ctrl() { return catemu::vectorModes().control; }
inline void asc_set_ctrl(uint64_t config) { catemu::vectorModes().control = config; }

// The caller casts it to a pointer into any memory. Only one into UB can be dereferenced, so only that is a real one.
inline uint64_t asc_get_phy_buf_addr(uint64_t offset) {
    return catemu::onCubeCore() ? offset : uint64_t(catemu::hostPointer(catemu::addressAt(catemu::Space::UB, offset)));
}

#if CATEMU_HAS_REGISTERS
constexpr int64_t asc_get_vf_len() { return catemu::registerBytes; }
inline int64_t asc_get_squeeze_status() { return catemu::vectorModes().squeezedBytes; }
inline int64_t asc_get_ar_spr() { return asc_get_squeeze_status(); }
#else
inline void asc_set_ffts_base_addr(uint64_t config) { AscendC::SetSyncBaseAddr(config); }
#endif

CATEMU_END_DEVICE_API
