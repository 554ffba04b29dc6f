// The runtime's entry points for tikicpulib.h.
#pragma once

#include "catemu/runtime.h"

namespace catemu {

// GM that starts as zeros, and that host code may touch.
CATEMU_API void* allocateShared(size_t bytes);
CATEMU_API void freeShared(void* pointer);
// Returns the first error that the launch has found, or null. With a type of no cores, the program's code decides.
CATEMU_API const char* runTestedKernel(const char* name, KernelType type, int64_t blocks, KernelBody body,
                                       const void* call);

} // namespace catemu
