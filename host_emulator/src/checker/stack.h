// Return addresses into the user's program. Python turns them into source lines, and only for findings.
#pragma once

#include <array>
#include <cstdint>

namespace catemu {

using Stack = std::array<uintptr_t, 12>;

// Follows frame pointers from `frame` up to `limit`, leaving out the runtime's own frames.
Stack walkStack(const void* frame, const void* limit, uintptr_t innermost = 0);

} // namespace catemu
