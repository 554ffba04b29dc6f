// Memory from aclrtMallocHost. Its pages are closed while a stream may be using them, so that host code which touches
// those bytes is caught at its own line.
#pragma once

#include <string>

#include "checker/history.h"

namespace catemu {

struct Pinned {
    uint8_t* data;
    int64_t size;
    std::string name;
    std::optional<Stack> freedAt = {};
};

// Null if the machine has no room.
Pinned* allocatePinned(int64_t size);
void freePinned(Pinned& memory, const Stack& site);
// The allocation whose pages hold `pointer`, freed or not.
Pinned* findPinned(const void* pointer);

// A task of `stream` uses these bytes until the host knows that it has ended.
void watch(const Pinned& memory, const Visit& visit, const std::string& stream);
void endWatches(const Knowledge& ended);
bool anyWatch();
// Reports host code that touches watched bytes.
void checkHostAccess(const void* pointer, int64_t count, Use use, uintptr_t instruction = 0);

// While one exists, these bytes can be touched.
class Unwatched {
public:
    Unwatched(const void* pointer, int64_t count);
    ~Unwatched();
    Unwatched(const Unwatched&) = delete;

private:
    const uint8_t* begin;
    int64_t count;
};

// For the signal handler. The first opens a page to one instruction, and the second closes it after that. Each returns
// false if the signal is not its own.
bool beginStep(const void* address, Use use, uintptr_t instruction);
bool endStep();

} // namespace catemu
