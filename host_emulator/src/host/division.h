// An integer division by zero traps on the host and not on an NPU, where CATLASS does it and ignores the result.
#pragma once

#include <ucontext.h>

namespace catemu {

// Moves a stopped thread past its division, with all ones for the result. False if the program's own code is not at
// one.
bool skipDivision(greg_t* registers);

} // namespace catemu
