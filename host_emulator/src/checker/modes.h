// The modes that a core keeps from one kernel to the next.
#pragma once

#include "machine/core.h"

namespace catemu {

void checkModesAtExit(Core& core);
// For an instruction that uses the mask.
void checkMaskIsOwn(Core& core, const char* instruction);
// After a launch. Called again, it forgets what that left.
void handOnModes();

} // namespace catemu
