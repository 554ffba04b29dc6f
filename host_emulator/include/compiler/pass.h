// What differs between the passes that share a precompiled prelude.
// Preprocessing ends the prelude at this mark.
#pragma once

catemu_end_of_prelude

#include <assert.h>

    constexpr int32_t g_coreType = AscendC::CATEMU_CORE_TYPE;

#ifndef __NPU_ARCH__
__attribute__((constructor(101))) static void catemu_start() { catemu::catemu_use_chip(CATEMU_ARCH); }
#endif
