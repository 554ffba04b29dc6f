// What an operator's kernel has: a tiling key, a tiling struct and a workspace.
#pragma once

#include "ascendc/language.h"
#include "catemu/tiling_key.h"

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0 = 4,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX,
};

// An operator is compiled once for each key, which -DTILING_KEY_VAR gives. Unit tests set theirs as they run.
#ifdef ASCENDC_CPU_DEBUG
inline uint64_t g_tilingKey = 0;
#define TILING_KEY_VAR g_tilingKey
#define KERNEL_TASK_TYPE(key, type)
#else
#define KERNEL_TASK_TYPE(key, type)                                                                                    \
    if constexpr (TILING_KEY_VAR == (key))                                                                             \
        __builtin_annotation(0, "key's task " #type);
#endif
// The mark lets catgen/emulator/native/tiling_keys.py find these. It is 0 in an #if too.
constexpr uint64_t catemu_key_mark = 0;
#define TILING_KEY_IS(key) (catemu_key_mark + (TILING_KEY_VAR) == (key))
#define TILING_KEY_LIST(...) (::catemu::isAmong(catemu_key_mark + (TILING_KEY_VAR), __VA_ARGS__))

#define REGISTER_TILING_DEFAULT(Struct) using catemu_default_tiling = Struct;
#define REGISTER_TILING_FOR_TILINGKEY(condition, Struct) static_assert(sizeof(Struct) > 0);
#define REGISTER_NONE_TILING
#define ENABLE_DETERMINISTIC()

namespace catemu {

#ifdef CATEMU_CLANG
static constexpr bool isOperator(); // compiler/pass.h says
#else
constexpr bool isOperator() { return false; }
#endif

template <class... Keys>
constexpr bool isAmong(uint64_t key, Keys... keys) {
    return ((key == static_cast<uint64_t>(keys)) || ...);
}

// No constructor of the struct runs.
template <class T>
union TilingCopy {
    explicit TilingCopy(const __gm__ void* address) {
        if (!address) {
            brokenRule("GET_TILING_DATA is given a null pointer, and needs the tiling struct's bytes");
        }
        __builtin_memcpy((void*)&value, (const void*)address, sizeof(T));
    }
    ~TilingCopy() {}

    T value;
};

} // namespace catemu

// An operator's `workspace` is its own part, and the system's part is supplied.
inline GM_ADDR GetSysWorkSpacePtr() {
    uint8_t* stated = catemu::modes().systemWorkspace;
    return (GM_ADDR)(stated || !catemu::isOperator() ? stated : catemu::suppliedWorkspace());
}

namespace AscendC {

constexpr size_t RESERVED_WORKSPACE = catemu::systemWorkspaceBytes;

inline void SetSysWorkspace(GM_ADDR workspace) {
    if (!catemu::isOperator()) {
        catemu::modes().systemWorkspace = (uint8_t*)workspace;
    }
}
inline void SetSysWorkspaceForce(GM_ADDR workspace) { SetSysWorkspace(workspace); }
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
    return catemu::isOperator() ? workspace : workspace + RESERVED_WORKSPACE;
}

} // namespace AscendC
