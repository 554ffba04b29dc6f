// tikicpulib.h's memory and launches.
#include "catemu/unit_tests.h"

#include "host/contexts.h"
#include "host/process.h"
#include "host/program.h"
#include "machine/device_memory.h"

namespace catemu {

void* allocateShared(size_t bytes) {
    beginDirectCall();
    const Memory* memory = bytes < size_t{1} << 40 ? allocateZeros(bytes) : nullptr;
    if (!memory) {
        abandon("parameter", format("GmAlloc is asked for %zu bytes, which this machine does not have", bytes));
    }
    return memory->data;
}

void freeShared(void* pointer) {
    Memory* memory = findDevice(pointer);
    if (!memory || memory->data != pointer) {
        abandon("parameter", "GmFree is given an address that no GmAlloc returned");
    }
    if (memory->freedAt) {
        abandon("lifetime", format("GmFree is given %s, which was freed", memory->name.c_str()));
    }
    freeDevice(*memory, unwindStack());
}

const char* runTestedKernel(const char* name, KernelType type, int64_t blocks, KernelBody body, const void* call) {
    static std::string error;
    beginDirectCall();
    takeFirstError();
    runAlone({name, {body, body}, type, 0}, blocks, call);
    error = takeFirstError();
    return error.empty() ? nullptr : error.c_str();
}

} // namespace catemu
