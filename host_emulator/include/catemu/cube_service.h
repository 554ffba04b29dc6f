// How a vector core has the cube core of its block work for it, as the Matmul API does in a mixed kernel.
#pragma once

#include "catemu/types.h"

namespace catemu {

CATEMU_API bool launchIsMixed();
// Runs the job on the cube core, after the caller's earlier stores to GM. Only if the caller `waits` is its later work
// ordered after the job.
CATEMU_API void runOnCube(void (*job)(void*), void* argument, bool waits);
// The cube core sets a flag once it has run the caller's jobs so far, and the caller waits for one such flag.
CATEMU_API void askCubeForFlag();
CATEMU_API void waitForCubeFlag();
// Runs the jobs of the block's vector cores, until they have all returned.
CATEMU_API void serveVectorCores();

} // namespace catemu
