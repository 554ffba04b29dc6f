// Checks each instruction's accesses against those before it, and words what it finds.
#pragma once

#include "machine/core.h"

namespace catemu {

void checkRaces(Core& core, const Instruction& instruction, const Moment& moment);

// Writes the core's dirty cache lines back: those of `memory` that hold `offset`, or all where it is null.
void cleanScalarCache(Core& core, Memory* memory, int64_t offset);

} // namespace catemu
