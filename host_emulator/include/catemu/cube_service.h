// How a vector core has the cube core of its block work for it, as the Matmul API does in a mixed kernel.
#pragma once

#include "catemu/types.h"

namespace catemu {

CATEMU_API bool launchIsMixed();
// Runs the job on the cube core, after the caller's earlier stores to GM, and returns once all of it has finished.
CATEMU_API void runOnCube(void (*job)(void*), void* argument);
// Runs the jobs of the block's vector cores, until they have all returned.
CATEMU_API void serveVectorCores();

} // namespace catemu
