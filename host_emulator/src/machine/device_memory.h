// GM: the allocations that host code has made.
#pragma once

#include "machine/memory.h"

namespace catemu {

// Null if the machine has no room.
Memory* allocateDevice(int64_t size);
// The same, as zeros that count as written. Without a name it has the usual one.
Memory* allocateZeros(int64_t size, const char* name = nullptr);
// Takes memory that Python has mapped and filled, or left for the kernel to fill.
Memory* adoptDevice(std::string name, uint8_t* data, int64_t size, bool filled);
void freeDevice(Memory& memory, const Stack& site);

// Between two calls: all of GM is given back.
void resetDeviceMemory();

// The allocation that `pointer` lies in or just beside, freed or not.
Memory* findDevice(const void* pointer);

std::vector<Memory*> liveDeviceMemory();

// Host code cannot reach GM, so its pages are closed. They are open while one of these exists.
class DeviceAccess {
public:
    DeviceAccess(); // all of GM
    DeviceAccess(const Memory* memory, const Box& box);
    ~DeviceAccess();
    DeviceAccess(const DeviceAccess&) = delete;

private:
    bool opensAll = false;
    uint8_t* begin = nullptr;
    int64_t bytes = 0;
};
// For a process whose host code is not the user's.
void leaveDeviceOpen();

// After a launch. What races with it from then on is for host/streams.h to say.
void forgetDeviceHistory();

} // namespace catemu
