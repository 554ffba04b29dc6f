// Linux grants memory that it does not have, and then kills the process that touches it.
#pragma once

#include <cstdint>

namespace catemu {

// What this process can still take, of the machine and of its container.
int64_t freeBytes();

} // namespace catemu
