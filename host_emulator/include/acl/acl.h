// The ACL runtime calls that host programs make. Launches finish before they return, so streams only keep errors.
#pragma once

#include "acl/acl_base.h"

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000,
                   ACL_ERROR_RT_PARAM_INVALID = 107000, ACL_ERROR_RT_INVALID_DEVICEID = 107001,
                   ACL_ERROR_RT_CONTEXT_NULL = 107002, ACL_ERROR_RT_MEMORY_ALLOCATION = 207001,
                   ACL_ERROR_RT_AICORE_EXCEPTION = 507015;

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
};

extern "C" {
CATEMU_API aclError aclInit(const char* configPath);
CATEMU_API aclError aclFinalize();
CATEMU_API const char* aclGetRecentErrMsg();
CATEMU_API aclError aclrtSetDevice(int32_t deviceId);
CATEMU_API aclError aclrtResetDevice(int32_t deviceId);
CATEMU_API aclError aclrtGetDevice(int32_t* deviceId);
CATEMU_API aclError aclrtGetDeviceCount(uint32_t* count);
CATEMU_API const char* aclrtGetSocName();
CATEMU_API aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId);
CATEMU_API aclError aclrtDestroyContext(aclrtContext context);
CATEMU_API aclError aclrtCreateStream(aclrtStream* stream);
CATEMU_API aclError aclrtDestroyStream(aclrtStream stream);
CATEMU_API aclError aclrtSynchronizeStream(aclrtStream stream);
CATEMU_API aclError aclrtSynchronizeDevice();
CATEMU_API aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
CATEMU_API aclError aclrtFree(void* devPtr);
CATEMU_API aclError aclrtMallocHost(void** hostPtr, size_t size);
CATEMU_API aclError aclrtFreeHost(void* hostPtr);
CATEMU_API aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind);
CATEMU_API aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                                     aclrtStream stream);
CATEMU_API aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count);
CATEMU_API aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream);
CATEMU_API aclError aclrtGetHardwareSyncAddr(void** addr);
CATEMU_API float aclFloat16ToFloat(aclFloat16 value);
CATEMU_API aclFloat16 aclFloatToFloat16(float value);
}
