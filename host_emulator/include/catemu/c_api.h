// The runtime's entry points for the C API, which names on-chip memory by pointers.
#pragma once

#include "catemu/copy_ub.h"
#include "catemu/cube.h"

namespace catemu {

// A pointer or a plain offset, with the bounds of the array that it points into, if any.
CATEMU_API Address addressAt(Space space, uint64_t pointer);

// What the C API's asc_set_... calls leave for later ones, besides the modes that the basic API has too.
struct CModes {
    uint64_t nzCopy = 0, channels = 0, fixpipe = 0;
    int64_t kept = 0; // by the last asc_reduce
    StridedCopy manyAxes{};
};
CATEMU_API CModes& cModes();

// A padded copy whose `fromGap` and `toGap` are the bytes from the start of one burst to that of the next.
CATEMU_API void copyByStrides(PaddedCopy copy);

} // namespace catemu
