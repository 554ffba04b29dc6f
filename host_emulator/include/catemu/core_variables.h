// What a `__BLOCK_LOCAL__` variable becomes, by catgen/emulator/native/glue.py.
#pragma once

#include "catemu/types.h"

namespace catemu {

// The calling core's own copy, which starts with the variable's value.
extern "C" CATEMU_API void* catemu_core_variable(const uint8_t* variable, int64_t bytes);

} // namespace catemu
