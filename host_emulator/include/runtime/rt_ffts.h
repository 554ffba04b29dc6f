// Where older CANN releases keep the cross-core sync address.
#pragma once

#include "catemu/types.h"

using rtError_t = int32_t;
constexpr rtError_t RT_ERROR_NONE = 0;

extern "C" CATEMU_API rtError_t rtGetC2cCtrlAddr(uint64_t* addr, uint32_t* len);
