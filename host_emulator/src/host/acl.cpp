#include "host/acl.h"

#include <immintrin.h>

#include <cstdlib>
#include <cstring>
#include <set>

#include "checker/report.h"
#include "host/free_memory.h"
#include "host/process.h"
#include "host/program.h"
#include "machine/device_memory.h"
#include "machine/settings.h"
#include "runtime/rt_ffts.h"

using namespace catemu;

namespace {

constexpr int32_t deviceCount = 8;
constexpr size_t largestAllocation = size_t{64} << 30;

int32_t currentDevice = -1;
std::set<void*> hostAllocations;
char handle; // what streams, contexts and the sync address point at

aclError deviceStatus() { return deviceHasFailed() ? ACL_ERROR_RT_AICORE_EXCEPTION : ACL_SUCCESS; }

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

aclError aclInit(const char*) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }
const char* aclrtGetSocName() { return settings.chip.soc; }
aclError aclrtSynchronizeStream(aclrtStream) { return deviceStatus(); }
aclError aclrtSynchronizeDevice() { return deviceStatus(); }
aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }
aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }
aclError aclrtResetDevice(int32_t) { return ACL_SUCCESS; }
float aclFloat16ToFloat(aclFloat16 value) { return _cvtsh_ss(value); }
aclFloat16 aclFloatToFloat16(float value) { return _cvtss_sh(value, _MM_FROUND_TO_NEAREST_INT); }

aclError aclrtSetDevice(int32_t deviceId) {
    if (deviceId < 0 || deviceId >= deviceCount) {
        return ACL_ERROR_RT_INVALID_DEVICEID;
    }
    currentDevice = deviceId;
    return ACL_SUCCESS;
}

aclError aclrtGetDevice(int32_t* deviceId) {
    *deviceId = currentDevice;
    return currentDevice < 0 ? ACL_ERROR_RT_CONTEXT_NULL : ACL_SUCCESS;
}

aclError aclrtGetDeviceCount(uint32_t* count) {
    *count = deviceCount;
    return ACL_SUCCESS;
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
    *context = &handle;
    return aclrtSetDevice(deviceId);
}

aclError aclrtCreateStream(aclrtStream* stream) {
    *stream = &handle;
    return ACL_SUCCESS;
}

aclError aclrtGetHardwareSyncAddr(void** addr) {
    *addr = &handle;
    return ACL_SUCCESS;
}

rtError_t rtGetC2cCtrlAddr(uint64_t* addr, uint32_t* len) {
    *addr = reinterpret_cast<uint64_t>(&handle);
    *len = sizeof(handle);
    return RT_ERROR_NONE;
}

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy) {
    if (!devPtr || size == 0) {
        return ACL_ERROR_INVALID_PARAM;
    }
    const Memory* memory = size <= largestAllocation && fitsMachine(size) ? allocateDevice(size) : nullptr;
    *devPtr = memory ? memory->data : nullptr;
    return memory ? ACL_SUCCESS : ACL_ERROR_RT_MEMORY_ALLOCATION;
}

aclError aclrtFree(void* devPtr) {
    if (!devPtr) {
        return ACL_ERROR_INVALID_PARAM;
    }
    Box box;
    Memory* memory = deviceRange("aclrtFree", devPtr, 0, box);
    if (!memory) {
        return ACL_ERROR_RT_PARAM_INVALID;
    }
    if (box.offset != 0 || memory->isArgument) {
        return refuse("parameter", "aclrtFree is given an address that no aclrtMalloc returned");
    }
    freeDevice(*memory, unwindStack());
    return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
    if (!hostPtr || size == 0) {
        return ACL_ERROR_INVALID_PARAM;
    }
    *hostPtr = std::aligned_alloc(64, roundUp(size, 64));
    hostAllocations.insert(*hostPtr);
    return *hostPtr ? ACL_SUCCESS : ACL_ERROR_RT_MEMORY_ALLOCATION;
}

aclError aclrtFreeHost(void* hostPtr) {
    if (hostPtr && !hostAllocations.erase(hostPtr)) {
        return refuse("lifetime", "aclrtFreeHost is given an address that is no live allocation from aclrtMallocHost");
    }
    std::free(hostPtr);
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind) {
    if (count == 0) {
        return ACL_SUCCESS;
    }
    if (count > destMax) {
        return refuse("parameter", format("aclrtMemcpy copies %zu bytes with a destMax of %zu", count, destMax));
    }
    const bool toDevice = kind == ACL_MEMCPY_HOST_TO_DEVICE || kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    const bool fromDevice = kind == ACL_MEMCPY_DEVICE_TO_HOST || kind == ACL_MEMCPY_DEVICE_TO_DEVICE;
    Box toBox, fromBox;
    Memory* to = toDevice ? deviceRange("aclrtMemcpy", dst, count, toBox) : nullptr;
    Memory* from = fromDevice ? deviceRange("aclrtMemcpy", src, count, fromBox) : nullptr;
    if ((toDevice && !to) || (fromDevice && !from)) {
        return ACL_ERROR_RT_PARAM_INVALID;
    }
    if (from && !to && !deviceHasFailed()) {
        const Stack site = unwindStack();
        from->requireDefined(fromBox, "the host", site);
        from->expectNumbers(fromBox, site);
        publishFindings();
    }
    const bool carriesMarks = from && to && from->anyUndefined(fromBox);
    std::memmove(dst, src, count);
    if (carriesMarks) {
        to->undefined.copy(toBox, from->undefined, fromBox, false);
        to->noteUndefinedStore(toBox, "aclrtMemcpy", unwindStack());
    } else if (to) {
        to->define(toBox);
    }
    return ACL_SUCCESS;
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind, aclrtStream) {
    return aclrtMemcpy(dst, destMax, src, count, kind);
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
    if (count > maxCount) {
        return refuse("parameter", format("aclrtMemset fills %zu bytes with a maxCount of %zu", count, maxCount));
    }
    if (findDevice(devPtr)) { // it takes host memory too
        Box box;
        Memory* memory = deviceRange("aclrtMemset", devPtr, count, box);
        if (!memory) {
            return ACL_ERROR_RT_PARAM_INVALID;
        }
        memory->define(box);
    }
    std::memset(devPtr, value, count);
    return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream) {
    return aclrtMemset(devPtr, maxCount, value, count);
}
