// The Matmul high-level API: its class, and REGIST_MATMUL_OBJ.
#pragma once

#include "lib/matmul/matmul.h"
#include "lib/matmul/matmul_client.h"

namespace AscendC {

template <CATEMU_MATMUL_PARAMETERS>
#ifdef ASCENDC_CUBE_ONLY
using Matmul = MatmulImpl<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;
#else
using Matmul = MatmulClient<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB, MATMUL_POLICY>;
#endif

} // namespace AscendC

CATEMU_BEGIN_DEVICE_API

namespace catemu::matmul {

// Each object is followed by its tiling. One by itself may get that later from Init.
template <int index, class First>
void enrolAll(Role role, First& only) {
    static_assert(index == 0, "with several Matmul objects, each needs its tiling");
    only.enrol(role, index);
}

template <int index, class First, class Tiling, class... Rest>
void enrolAll(Role role, First& first, Tiling tiling, Rest&&... rest) {
    first.enrol(role, index);
    first.Init(tiling);
    if constexpr (sizeof...(rest) > 0) {
        enrolAll<index + 1>(role, rest...);
    }
}

// True on a cube core that has served its vector cores, and is done.
template <class First, class... Rest>
bool start(bool cubeOnly, bool usesSsbuf, AscendC::TPipe*, GM_ADDR workspace, First& first, Rest&&... rest) {
    const Role role = chooseRole(cubeOnly, First::config.enableMixDualMaster,
                                 usesSsbuf && targetHas<Feature::PathsBetweenCores>, (uint8_t*)workspace);
    if (role == Role::Client && sizeof...(rest) >= 8) {
        brokenRule("a mixed kernel has at most four Matmul objects");
    }
    enrolAll<0>(role, first, rest...);
    if (role == Role::Client && onCubeCore()) {
        serveVectorCores();
        return true;
    }
    return false;
}

} // namespace catemu::matmul

CATEMU_END_DEVICE_API

// Under cppyy a program's own macros are defined after this header is read, so they are looked at where this is used.
#define CATEMU_SPELLING(name) #name
#define CATEMU_IS_DEFINED(name) (__builtin_strcmp(#name, CATEMU_SPELLING(name)) != 0)
#define CATEMU_IS_ON(name) (CATEMU_SPELLING(name)[0] == '1' || __builtin_strcmp(CATEMU_SPELLING(name), "true") == 0)
#define REGIST_MATMUL_OBJ(...)                                                                                         \
    if (::catemu::matmul::start(CATEMU_IS_DEFINED(ASCENDC_CUBE_ONLY), CATEMU_IS_ON(ENABLE_CV_COMM_VIA_SSBUF),          \
                                __VA_ARGS__)) {                                                                        \
        return;                                                                                                        \
    }
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
