// The NPU compiler's auto-sync, which adds some of the flags and barriers that a kernel leaves out.
#pragma once

#include "machine/core.h"

namespace catemu {

// Takes a race between two visits, the later one `core`'s. Returns what is left of it under the launch's setting.
std::optional<Finding> afterAutoSync(Core& core, const Memory& memory, const Visit& earlier, const Visit& later,
                                     Finding race);

} // namespace catemu
