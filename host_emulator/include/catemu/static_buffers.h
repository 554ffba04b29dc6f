// What an array such as `__ubuf__ float a[8]` becomes, by catgen/emulator/native/dialect.py.
#pragma once

#include "catemu/scalar.h"

namespace catemu {

// Each core has one for each `declaration`. With no bytes it is all that is left, and takes none of that.
CATEMU_API Address staticBuffer(Space space, int64_t bytes, const void* declaration);

} // namespace catemu
