#include "machine/device_memory.h"

#include <sys/mman.h>

#include <deque>

#include "checker/report.h"
#include "machine/settings.h"

namespace catemu {

namespace {

constexpr int64_t pageBytes = 4096, hugePageBytes = 2 << 20;
constexpr int64_t guardBytes = 2 << 20; // either side, so that a raw pointer that strays faults
constexpr size_t quarantineLength = 256;

std::map<const uint8_t*, std::unique_ptr<Memory>> allocations;
std::deque<Memory*> quarantine;
int allocationCount = 0;
int64_t nextAddress = 0;
int openings = 0;

bool isClosed() { return settings.check && openings == 0; }

// aclrtMalloc rounds up to a block, and adds one more on the 2201.
int64_t extentOf(int64_t size) { return roundUp(size, 32) + (chipHas(Feature::PaddedAllocations) ? 32 : 0); }
int64_t mappedBytes(int64_t size) { return roundUp(extentOf(size), pageBytes); }

Memory* add(std::string name, uint8_t* data, int64_t size, int64_t filled) {
    const int64_t extent = extentOf(size), even = roundUp(filled, 2);
    std::fill(data + filled, data + even, poisonAt(filled));
    if (!settings.skipsData) {
        std::fill_n(reinterpret_cast<uint16_t*>(data + even), (extent - even) / 2, 0xffa5);
    }
    Memory* memory = (allocations[data] = std::make_unique<Memory>(std::move(name), data, size, extent)).get();
    memory->address = nextAddress;
    nextAddress += mappedBytes(size);
    memory->define({0, filled});
    return memory;
}

void unmap(const Memory& memory) { munmap(memory.data - guardBytes, mappedBytes(memory.size) + 2 * guardBytes); }

void protectAll(int rights) {
    for (const Memory* memory : liveDeviceMemory()) {
        mprotect(memory->data, mappedBytes(memory->size), rights);
    }
}

Memory* allocate(int64_t size, bool isZeros, const char* name) {
    const int64_t mapped = mappedBytes(size);
    void* region = mmap(nullptr, mapped + 2 * guardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED) {
        return nullptr;
    }
    uint8_t* data = static_cast<uint8_t*>(region) + guardBytes;
    if (mprotect(data, mapped, PROT_READ | PROT_WRITE) != 0) {
        munmap(region, mapped + 2 * guardBytes);
        return nullptr;
    }
    if (!isZeros) { // which may never be touched
        madvise(data, mapped, MADV_HUGEPAGE);
    }
    Memory* memory =
        add(name ? name : format("GM allocation %d (%ld bytes)", ++allocationCount, size), data, size, isZeros * size);
    if (isClosed()) {
        mprotect(data, mapped, PROT_NONE);
    }
    return memory;
}

} // namespace

Memory* allocateDevice(int64_t size) { return allocate(size, false, nullptr); }
Memory* allocateZeros(int64_t size, const char* name) { return allocate(size, true, name); }

Memory* adoptDevice(std::string name, uint8_t* data, int64_t size, bool filled) {
    Memory* memory = add(format("%s (%ld bytes in GM)", name.c_str(), size), data, size, filled ? size : 0);
    memory->isArgument = true;
    return memory;
}

void freeDevice(Memory& memory, const Stack& site) {
    // The addresses stay taken for a while, so that a late use is recognised.
    mmap(memory.data, mappedBytes(memory.size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memory.freedAt = site;
    memory.undefined = Marks();
    quarantine.push_back(&memory);
    if (quarantine.size() > quarantineLength) {
        const uint8_t* oldest = quarantine.front()->data;
        unmap(*quarantine.front());
        allocations.erase(oldest);
        quarantine.pop_front();
    }
}

void resetDeviceMemory() {
    for (const auto& [data, memory] : allocations) {
        if (!memory->isArgument) {
            unmap(*memory);
        }
    }
    allocations.clear();
    quarantine.clear();
    allocationCount = nextAddress = 0;
}

Memory* findDevice(const void* pointer) {
    const auto* byte = static_cast<const uint8_t*>(pointer);
    const auto after = allocations.upper_bound(byte);
    if (after != allocations.begin()) {
        Memory& before = *std::prev(after)->second;
        if (byte - before.data < before.extent + (before.isArgument ? pageBytes : guardBytes)) {
            return &before;
        }
    }
    const bool justBefore = after != allocations.end() && after->first - byte <= pageBytes;
    return justBefore ? after->second.get() : nullptr;
}

std::vector<Memory*> liveDeviceMemory() {
    std::vector<Memory*> live;
    for (const auto& [data, memory] : allocations) {
        if (!memory->freedAt) {
            live.push_back(memory.get());
        }
    }
    return live;
}

DeviceAccess::DeviceAccess() : opensAll(true) {
    if (isClosed()) {
        protectAll(PROT_READ | PROT_WRITE);
    }
    ++openings;
}

DeviceAccess::DeviceAccess(const Memory* memory, const Box& box) {
    if (memory && isClosed()) { // whole huge pages, which a finer cut would split
        const intptr_t data = reinterpret_cast<intptr_t>(memory->data);
        const intptr_t first = std::max(data, (data + box.offset) / hugePageBytes * hugePageBytes);
        begin = reinterpret_cast<uint8_t*>(first);
        bytes = std::min(data + mappedBytes(memory->size), roundUp(data + box.end(), hugePageBytes)) - first;
        mprotect(begin, bytes, PROT_READ | PROT_WRITE);
    }
}

DeviceAccess::~DeviceAccess() {
    openings -= opensAll;
    if (opensAll && isClosed()) {
        protectAll(PROT_NONE);
    } else if (begin) {
        mprotect(begin, bytes, PROT_NONE);
    }
}

void leaveDeviceOpen() { openings = 1; }

void forgetDeviceHistory() {
    for (auto& [data, memory] : allocations) {
        memory->history.clear();
        memory->cachedLines.clear();
    }
}

} // namespace catemu
