// The chips of catgen/hardware/arch.py, which the runtime is built with.
#pragma once

#include <algorithm>

#include "catemu/runtime.h"

namespace catemu {

constexpr ChipInfo chips[] = {CATEMU_CHIPS}; // a program with no kernel has the first

constexpr int64_t largestUb() {
    int64_t largest = 0;
    for (const ChipInfo& chip : chips) {
        largest = std::max(largest, chip.capacity[static_cast<int>(Space::UB)]);
    }
    return largest;
}

} // namespace catemu
