// Return addresses into the user's program. Python turns them into source lines, and only for findings.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace catemu {

using Stack = std::array<uintptr_t, 16>;
inline int depthOf(const Stack& stack) { return std::find(stack.begin(), stack.end(), 0) - stack.begin(); }

// Both leave out the runtime's own frames. This follows frame pointers, fast enough for every instruction.
Stack walkStack(const void* top);
// This is slow, but sees through signal handlers and system libraries.
Stack unwindStack(uintptr_t innermost = 0);

} // namespace catemu
