// The C API's start of a kernel.
#pragma once

#include "c_api/utils_intf.h"

CATEMU_BEGIN_DEVICE_API

inline void asc_init() { AscendC::InitSocState(); }

CATEMU_END_DEVICE_API
