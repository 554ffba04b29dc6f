// Launches of a program's kernels, and the state of its one device.
#pragma once

#include <string>

#include "catemu/runtime.h"

namespace catemu {

// Once a launch has failed, the device reports an exception and its memory means nothing.
bool deviceHasFailed();

// Whether cppyy has compiled an Mmad.
bool hasCubeCode();
// Every launch comes here. One with no stated type is a mixed one.
void runKernel(const Kernel& kernel, int64_t blocks, void* stream, const void* arguments);
// As CANN's framework launches an operator.
void runWithWorkspace(const Kernel& kernel, int64_t blocks, const void* arguments);
// On a fresh chip, to its end. An error does not keep later launches from running.
void runAlone(Kernel kernel, int64_t blocks, const void* arguments);
// Empty if a launch may have that many.
std::string faultOfBlocks(int64_t blocks);

} // namespace catemu
