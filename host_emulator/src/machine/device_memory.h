// GM: the allocations that host code has made.
#pragma once

#include "machine/memory.h"

namespace catemu {

// Null if the machine has no room.
Memory* allocateDevice(int64_t size);
// Takes memory that Python has mapped and filled, or left for the kernel to fill.
Memory* adoptDevice(std::string name, uint8_t* data, int64_t size, bool filled);
void freeDevice(Memory& memory, const Stack& site);

// Between two calls: all of GM is given back.
void resetDeviceMemory();

// The allocation that `pointer` lies in or just beside, freed or not.
Memory* findDevice(const void* pointer);

// One launch ends before the next begins, so nothing races across that point.
void forgetDeviceHistory();

} // namespace catemu
