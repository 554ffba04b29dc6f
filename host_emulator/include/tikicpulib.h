// CANN's CPU debug library, with which unit tests call a kernel as a function.
#pragma once

#ifndef ASCENDC_CPU_DEBUG
#error "tikicpulib.h is for unit tests: link to a tikicpulib:: target, or define ASCENDC_CPU_DEBUG"
#endif

#include "catemu/unit_tests.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace catemu {

inline KernelType testedType;

template <class Call>
CATEMU_ATTRIBUTES(__annotate__("kernel"))
void testedKernel(const void* call) {
    (*static_cast<const Call*>(call))();
}

template <class Function, class... Arguments>
const char* test(Function function, const char* name, int64_t blocks, Arguments... arguments) {
    const auto call = [=] { function(arguments...); };
    return runTestedKernel(name, testedType, blocks, testedKernel<decltype(call)>, &call);
}

// Stands for GoogleTest's macro where there is none. The finding is printed all the same, and fails the program.
namespace without_googletest {
struct Unheard {
    void operator<<(const char*) const {}
};
inline Unheard(ADD_FAILURE_AT)(const char*, int) { return {}; }
} // namespace without_googletest

} // namespace catemu

namespace AscendC {

inline void* GmAlloc(size_t size) { return catemu::allocateShared(size); }
inline void GmFree(void* ptr) { catemu::freeShared(ptr); }

inline void SetKernelMode(KernelMode mode) {
    catemu::testedType = {mode != KernelMode::AIV_MODE,
                          mode == KernelMode::MIX_MODE ? 2 : mode != KernelMode::AIC_MODE};
}

} // namespace AscendC

#define ICPU_SET_TILING_KEY(key) void(g_tilingKey = (key))

#define ICPU_RUN_KF(function, blocks, ...)                                                                             \
    do {                                                                                                               \
        using namespace ::catemu::without_googletest;                                                                  \
        if (const char* catemuError = ::catemu::test(function, #function, blocks, ##__VA_ARGS__)) {                    \
            ADD_FAILURE_AT(__FILE__, __LINE__) << catemuError;                                                         \
        }                                                                                                              \
    } while (0)
