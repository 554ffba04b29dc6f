// ACL's allocations.
#include "host/acl.h"

#include <immintrin.h>

#include "host/contexts.h"
#include "host/free_memory.h"
#include "host/pinned.h"
#include "host/process.h"
#include "machine/device_memory.h"
#include "machine/settings.h"

using namespace catemu;

namespace {

bool fitsMachine(int64_t size) {
    constexpr int64_t small = 64 << 20; // not worth a look at the machine, until it adds up
    static int64_t sinceLastLook = 0;
    if (settings.skipsData || (sinceLastLook += size) < small) { // a run that skips data touches none
        return true;
    }
    const int64_t needed = size + size / 4 + 2 * small, room = freeBytes(); // with its marks of undefined data
    if (needed > room) {
        std::fprintf(stderr,
                     "catgen: aclrtMalloc of %ld bytes fails: it takes %.1f GiB of this machine's memory, and %.1f GiB "
                     "is free\n",
                     size, needed / 0x1p30, room / 0x1p30);
        return false;
    }
    sinceLastLook = 0;
    return true;
}

} // namespace

aclError catemu::refuse(const char* kind, const std::string& message, std::vector<Site> more) {
    more.insert(more.begin(), {unwindStack(), ""});
    report({kind, message, std::move(more)});
    publishFindings();
    return ACL_ERROR_RT_PARAM_INVALID;
}

Memory* catemu::deviceRange(const char* call, const void* pointer, size_t count, Box& box) {
    Memory* memory = findDevice(pointer);
    if (!memory) {
        refuse("parameter", format("%s is given a device address that no aclrtMalloc returned", call));
        return nullptr;
    }
    box = {static_cast<const uint8_t*>(pointer) - memory->data, int64_t(count)};
    if (memory->freedAt) {
        refuse("lifetime", format("%s uses %s, which was freed", call, memory->name.c_str()),
               {{*memory->freedAt, "freed here"}});
    } else if (box.offset < 0 || count > size_t(memory->size) || box.end() > memory->size) {
        refuse("out_of_bounds", format("%s reaches %s", call, memory->describe(box).c_str()));
    } else {
        return memory;
    }
    return nullptr;
}

float aclFloat16ToFloat(aclFloat16 value) { return _cvtsh_ss(value); }
aclFloat16 aclFloatToFloat16(float value) { return _cvtss_sh(value, _MM_FROUND_TO_NEAREST_INT); }

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy) {
    if (!devPtr || size == 0) {
        return ACL_ERROR_INVALID_PARAM;
    }
    const Call call("aclrtMalloc");
    const Memory* memory =
        !call.status && size <= largestAllocation && fitsMachine(size) ? allocateDevice(size) : nullptr;
    *devPtr = memory ? memory->data : nullptr;
    if (!memory) {
        return call.status ? call.status : ACL_ERROR_RT_MEMORY_ALLOCATION;
    }
    noteOwner(*memory, call.device());
    return ACL_SUCCESS;
}

aclError aclrtFree(void* devPtr) {
    if (!devPtr) {
        return ACL_ERROR_INVALID_PARAM;
    }
    Call call("aclrtFree", Call::Nothing);
    if (const Memory* memory = findDevice(devPtr); memory && wentWithItsDevice(*memory)) {
        return call.refuse(ACL_ERROR_RT_PARAM_INVALID, "lifetime",
                           format("is given %s, which was released with its device", memory->name.c_str()),
                           "call it before that", {{*memory->freedAt, "released here"}}, Severity::Warning);
    }
    Box box;
    Memory* memory = deviceRange(call.name, devPtr, 0, box);
    if (!memory) {
        return ACL_ERROR_RT_PARAM_INVALID;
    }
    if (box.offset != 0 || memory->isArgument) {
        return refuse("parameter", "aclrtFree is given an address that no aclrtMalloc returned");
    }
    Task task(call.name, host());
    task.release(memory->data, memory->name, memory->extent);
    freeDevice(*memory, task.site);
    return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
    if (!hostPtr || size == 0) {
        return ACL_ERROR_INVALID_PARAM;
    }
    const Call call("aclrtMallocHost");
    const Pinned* memory = call.status ? nullptr : allocatePinned(size);
    *hostPtr = memory ? memory->data : nullptr;
    return call.status || memory ? call.status : ACL_ERROR_RT_MEMORY_ALLOCATION;
}

aclError aclrtFreeHost(void* hostPtr) {
    if (!hostPtr) {
        return ACL_ERROR_INVALID_PARAM;
    }
    const Call call("aclrtFreeHost", Call::Nothing);
    Pinned* memory = findPinned(hostPtr);
    if (!memory || memory->data != hostPtr || memory->freedAt) {
        return refuse("lifetime", "aclrtFreeHost is given an address that is no live allocation from aclrtMallocHost");
    }
    Task task(call.name, host());
    task.release(memory->data, memory->name, memory->size);
    freePinned(*memory, task.site);
    return ACL_SUCCESS;
}

aclError aclrtFreeWithDevSync(void* devPtr) {
    aclrtSynchronizeDevice();
    return aclrtFree(devPtr);
}

aclError aclrtFreeHostWithDevSync(void* hostPtr) {
    aclrtSynchronizeDevice();
    return aclrtFreeHost(hostPtr);
}
