// A launch with a tiling key for which its kernel has no branch.
#pragma once

#include <string>

namespace catemu {

// After each launch.
void reportUnlistedKey(const std::string& kernel, bool hasFailed);

} // namespace catemu
