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

// Each call from Python frees a workspace, and the next one mostly wants the same. New pages would have to be zeroed.
constexpr int64_t mostKeptBytes = 64 << 20;
struct {
    uint8_t* data;
    int64_t mapped;
    bool isSpare; // and no longer in quarantine
} kept;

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

void unmap(uint8_t* data, int64_t mapped) {
    munmap(data - guardBytes, mapped + 2 * guardBytes);
    kept.data = data == kept.data ? nullptr : kept.data;
}

void dropPages(uint8_t* data, int64_t mapped) {
    mmap(data, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void dropKept() {
    if (kept.data) {
        (kept.isSpare ? unmap : dropPages)(kept.data, kept.mapped);
    }
    kept = {};
}

// Closed pages between two guards.
uint8_t* reserve(int64_t mapped, bool isZeros) {
    if (kept.data && kept.isSpare && kept.mapped == mapped && !isZeros) {
        return std::exchange(kept.data, nullptr);
    }
    dropKept();
    void* region = mmap(nullptr, mapped + 2 * guardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return region == MAP_FAILED ? nullptr : static_cast<uint8_t*>(region) + guardBytes;
}

void protectAll(int rights) {
    for (const Memory* memory : liveDeviceMemory()) {
        mprotect(memory->data, mappedBytes(memory->size), rights);
    }
}

Memory* allocate(int64_t size, bool isZeros, const char* name) {
    const int64_t mapped = mappedBytes(size);
    uint8_t* data = reserve(mapped, isZeros);
    if (!data) {
        return nullptr;
    }
    if (mprotect(data, mapped, PROT_READ | PROT_WRITE) != 0) {
        unmap(data, mapped);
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
    dropKept();
    kept = {memory.data, mappedBytes(memory.size), false};
    if (kept.mapped > mostKeptBytes || mprotect(kept.data, kept.mapped, PROT_NONE) != 0) {
        dropKept();
    }
    memory.freedAt = site;
    memory.undefined = Marks();
    quarantine.push_back(&memory);
    if (quarantine.size() > quarantineLength) {
        uint8_t* oldest = quarantine.front()->data;
        unmap(oldest, mappedBytes(quarantine.front()->size));
        allocations.erase(oldest);
        quarantine.pop_front();
    }
}

void resetDeviceMemory() {
    for (const auto& [data, memory] : allocations) {
        if (!memory->isArgument && data != kept.data) {
            unmap(memory->data, mappedBytes(memory->size));
        }
    }
    kept.isSpare = true;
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
        memory->earlyReads->clear();
        memory->cachedLines.clear();
    }
}

} // namespace catemu
