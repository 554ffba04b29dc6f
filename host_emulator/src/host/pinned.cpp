#include "host/pinned.h"

#include <sys/mman.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "checker/report.h"
#include "host/process.h"

namespace catemu {

namespace {

constexpr int64_t pageBytes = 4096;

struct Watch {
    const Pinned* memory;
    Visit visit;
    std::string stream;

    const uint8_t* begin() const { return memory->data + visit.box.offset; }
    const uint8_t* end() const { return memory->data + visit.box.end(); }
};

std::recursive_mutex mutex;
std::map<const uint8_t*, Pinned> allocations;
std::vector<Watch> watches;
std::atomic<bool> watching;
thread_local const uint8_t* steppedPages[8]; // one instruction may touch several
thread_local size_t steppedCount;

void protect(const uint8_t* begin, const uint8_t* end, int rights) {
    const intptr_t first = intptr_t(begin) / pageBytes * pageBytes;
    mprotect(reinterpret_cast<void*>(first), roundUp(intptr_t(end), pageBytes) - first, rights);
}

// Gives the pages of a range the rights that the watches on them leave.
void renew(const uint8_t* begin, const uint8_t* end) {
    begin -= intptr_t(begin) % pageBytes;
    end = begin + roundUp(end - begin, pageBytes);
    protect(begin, end, PROT_READ | PROT_WRITE);
    for (const Use use : {Use::Read, Use::Write}) {
        for (const Watch& each : watches) {
            if (each.visit.use == use && each.begin() < end && begin < each.end()) {
                protect(std::max(begin, each.begin()), std::min(end, each.end()),
                        use == Use::Read ? PROT_READ : PROT_NONE);
            }
        }
    }
}

template <class Predicate>
void endWatchesIf(Predicate ends) {
    const auto first = std::partition(watches.begin(), watches.end(), std::not_fn(ends));
    const std::vector<Watch> ended(first, watches.end());
    watches.erase(first, watches.end());
    for (const Watch& each : ended) {
        renew(each.begin(), each.end());
    }
    watching = !watches.empty();
}

} // namespace

Pinned* allocatePinned(int64_t size) {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        return nullptr;
    }
    const std::lock_guard lock(mutex);
    uint8_t* data = static_cast<uint8_t*>(pages);
    const std::string name = format("host allocation %zu (%ld bytes)", allocations.size() + 1, size);
    return &(allocations[data] = {data, size, name});
}

void freePinned(Pinned& memory, const Stack& site) {
    const std::lock_guard lock(mutex);
    endWatchesIf([&](const Watch& each) { return each.memory == &memory; });
    // The addresses stay taken, so that a late use is recognised.
    mmap(memory.data, memory.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    memory.freedAt = site;
}

Pinned* findPinned(const void* pointer) {
    const std::lock_guard lock(mutex);
    const auto* byte = static_cast<const uint8_t*>(pointer);
    const auto after = allocations.upper_bound(byte);
    Pinned* before = after == allocations.begin() ? nullptr : &std::prev(after)->second;
    return before && byte - before->data < roundUp(before->size, pageBytes) ? before : nullptr;
}

void watch(const Pinned& memory, const Visit& visit, const std::string& stream) {
    if (!handlesFaults()) {
        return noteUnchecked("host code's own use of pinned memory during an asynchronous copy, since a debugger or "
                             "the program has taken over its signals");
    }
    const std::lock_guard lock(mutex);
    const auto same = std::find_if(watches.begin(), watches.end(), [&](const Watch& each) {
        return each.memory == &memory && each.visit.box == visit.box && each.visit.use == visit.use &&
               each.visit.moment.core == visit.moment.core;
    });
    const Watch& added = (same == watches.end() ? watches.emplace_back() : *same) = {&memory, visit, stream};
    watching = true;
    renew(added.begin(), added.end());
}

void endWatches(const Knowledge& ended) {
    const std::lock_guard lock(mutex);
    endWatchesIf([&](const Watch& each) { return knows(ended, each.visit.moment); });
}

bool anyWatch() { return watching; }

void checkHostAccess(const void* pointer, int64_t count, Use use, uintptr_t instruction) {
    const std::lock_guard lock(mutex);
    endWatchesIf([&](const Watch& each) {
        const Visit& visit = each.visit;
        const Box bytes{static_cast<const uint8_t*>(pointer) - each.memory->data, count};
        const auto overlap = use == Use::Read && visit.use == Use::Read ? std::nullopt : visit.box.firstOverlap(bytes);
        if (overlap) {
            const char *ours = use == Use::Read ? "reads" : "writes",
                       *its = visit.use == Use::Read ? "reads" : "writes";
            report(
                {"race",
                 format("host code %s byte %ld of %s, which %s on %s %s, and nothing has waited for that", ours,
                        overlap->offset, each.memory->name.c_str(), visit.name, each.stream.c_str(), its),
                 {{unwindStack(instruction), format("host code %s it", ours)},
                  {visit.site, format("%s %s it on %s", visit.name, its, each.stream.c_str())}},
                 format("%s returns before it is done: call aclrtSynchronizeStream on its stream first", visit.name)});
        }
        return overlap.has_value();
    });
}

Unwatched::Unwatched(const void* pointer, int64_t bytes) : begin(static_cast<const uint8_t*>(pointer)), count(0) {
    if (const Pinned* memory = watching ? findPinned(pointer) : nullptr; memory && !memory->freedAt) {
        count = std::min(bytes, memory->data + memory->size - begin);
    }
    if (count > 0) {
        protect(begin, begin + count, PROT_READ | PROT_WRITE);
    }
}

Unwatched::~Unwatched() {
    if (count > 0) {
        const std::lock_guard lock(mutex);
        renew(begin, begin + count);
    }
}

bool beginStep(const void* address, Use use, uintptr_t instruction) {
    const Pinned* memory = findPinned(address);
    if (!memory || memory->freedAt || steppedCount == std::size(steppedPages)) {
        return false;
    }
    checkHostAccess(address, 1, use, instruction);
    const uint8_t* byte = steppedPages[steppedCount++] = static_cast<const uint8_t*>(address);
    protect(byte, byte + 1, PROT_READ | PROT_WRITE);
    return true;
}

bool endStep() {
    const std::lock_guard lock(mutex);
    for (size_t index = 0; index < steppedCount; ++index) {
        renew(steppedPages[index], steppedPages[index] + 1);
    }
    return std::exchange(steppedCount, 0) > 0;
}

} // namespace catemu
