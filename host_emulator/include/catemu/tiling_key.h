// What catgen/emulator/native/tiling_keys.py calls in a function that branches on the tiling key.
#pragma once

#include "catemu/types.h"

namespace catemu {

// The launch's key is none of `listed`, which the source's TILING_KEY_IS name. `hasElse` if this function takes it.
CATEMU_API void noteUnlistedKey(uint64_t key, const char* listed, bool hasElse);

} // namespace catemu
