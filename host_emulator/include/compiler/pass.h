// What differs between the passes that share a precompiled prelude.
// Preprocessing ends the prelude at this mark.
#pragma once

catemu_end_of_prelude

#define CATEMU_PAST_PRELUDE
#include <assert.h>

    constexpr bool catemu::isOperator() {
#ifdef CATEMU_OPERATOR
    return true;
#else
    return false;
#endif
}

#ifndef ASCENDC_CPU_DEBUG
constexpr int32_t g_coreType = AscendC::CATEMU_CORE_TYPE;
#endif

#if !defined(__NPU_ARCH__) || defined(ASCENDC_CPU_DEBUG)
__attribute__((constructor(101))) static void catemu_start() { catemu::catemu_use_chip(CATEMU_ARCH); }
#endif
