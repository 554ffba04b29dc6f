// The runtime's choice of a tiling for the Matmul API.
#pragma once

#include "catemu/runtime.h"
#include "kernel_tiling/kernel_tiling.h"

namespace catemu::matmul {

// In all of these, -1 leaves the choice open.
struct Extents {
    int64_t m = -1, n = -1, k = -1;
};

struct Side {
    int bits = 32;
    bool inGm = true, isNz = false, transposed = false;
};

struct Wishes {
    Side a, b, c;
    Extents shape, single, leastSingle, mostSingle, singleUnit, base, leastBase, mostBase;
    int64_t cores = 1, l1 = -1, l0c = -1, ub = -1, biasTable = -1;
    bool splitsK = false, isScaled = false, isSparse = false, scalesColumns = false, threeByThree = false;
};

// `tiling` comes with the whole shape, the layouts, isBias and iterateOrder. False if no tiling meets the wishes.
CATEMU_API bool chooseTiling(const Wishes& wishes, AscendC::tiling::TCubeTiling& tiling);

} // namespace catemu::matmul
