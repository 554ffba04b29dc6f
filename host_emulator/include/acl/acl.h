// The ACL runtime calls that host programs make.
#pragma once

#include "acl/acl_base.h"

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000,
                   ACL_ERROR_REPEAT_INITIALIZE = 100002, ACL_ERROR_REPEAT_FINALIZE = 100037,
                   ACL_ERROR_RT_PARAM_INVALID = 107000, ACL_ERROR_RT_INVALID_DEVICEID = 107001,
                   ACL_ERROR_RT_CONTEXT_NULL = 107002, ACL_ERROR_RT_STREAM_CONTEXT = 107003,
                   ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID = 107006, ACL_ERROR_RT_FEATURE_NOT_SUPPORT = 207000,
                   ACL_ERROR_RT_MEMORY_ALLOCATION = 207001, ACL_ERROR_RT_AICORE_EXCEPTION = 507015;

#define ACL_EVENT_SYNC 0x1U
#define ACL_EVENT_CAPTURE_STREAM_PROGRESS 0x2U
#define ACL_EVENT_TIME_LINE 0x8U
#define ACL_STREAM_FAST_LAUNCH 0x1U
#define ACL_STREAM_FAST_SYNC 0x2U
#define ACL_STREAM_HUGE 0x8U

enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT,
};
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtStreamStatus { ACL_STREAM_STATUS_COMPLETE, ACL_STREAM_STATUS_NOT_READY, ACL_STREAM_STATUS_RESERVED = 0xffff };
enum aclrtEventRecordedStatus { ACL_EVENT_RECORDED_STATUS_NOT_READY, ACL_EVENT_RECORDED_STATUS_COMPLETE };

extern "C" {
CATEMU_API aclError aclInit(const char* configPath);
CATEMU_API aclError aclFinalize();
CATEMU_API const char* aclGetRecentErrMsg();

CATEMU_API aclError aclrtSetDevice(int32_t deviceId);
CATEMU_API aclError aclrtResetDevice(int32_t deviceId);
CATEMU_API aclError aclrtResetDeviceForce(int32_t deviceId);
CATEMU_API aclError aclrtGetDevice(int32_t* deviceId);
CATEMU_API aclError aclrtGetDeviceCount(uint32_t* count);
CATEMU_API aclError aclrtGetRunMode(aclrtRunMode* runMode);
CATEMU_API const char* aclrtGetSocName();
CATEMU_API aclError aclrtGetHardwareSyncAddr(void** addr);
CATEMU_API aclError aclrtSynchronizeDevice();
CATEMU_API aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout);

CATEMU_API aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId);
CATEMU_API aclError aclrtDestroyContext(aclrtContext context);
CATEMU_API aclError aclrtSetCurrentContext(aclrtContext context);
CATEMU_API aclError aclrtGetCurrentContext(aclrtContext* context);
CATEMU_API aclError aclrtCtxGetCurrentDefaultStream(aclrtStream* stream);

CATEMU_API aclError aclrtCreateStream(aclrtStream* stream);
CATEMU_API aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flag);
CATEMU_API aclError aclrtDestroyStream(aclrtStream stream);
CATEMU_API aclError aclrtDestroyStreamForce(aclrtStream stream);
CATEMU_API aclError aclrtSynchronizeStream(aclrtStream stream);
CATEMU_API aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout);
CATEMU_API aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status);

CATEMU_API aclError aclrtCreateEvent(aclrtEvent* event);
CATEMU_API aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag);
CATEMU_API aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag);
CATEMU_API aclError aclrtDestroyEvent(aclrtEvent event);
CATEMU_API aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
CATEMU_API aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream);
CATEMU_API aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
CATEMU_API aclError aclrtStreamWaitEventWithTimeout(aclrtStream stream, aclrtEvent event, int32_t timeout);
CATEMU_API aclError aclrtSynchronizeEvent(aclrtEvent event);
CATEMU_API aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout);
CATEMU_API aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status);
CATEMU_API aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent);

CATEMU_API aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy);
CATEMU_API aclError aclrtFree(void* devPtr);
CATEMU_API aclError aclrtFreeWithDevSync(void* devPtr);
CATEMU_API aclError aclrtMallocHost(void** hostPtr, size_t size);
CATEMU_API aclError aclrtFreeHost(void* hostPtr);
CATEMU_API aclError aclrtFreeHostWithDevSync(void* hostPtr);
CATEMU_API aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind);
CATEMU_API aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                                     aclrtStream stream);
CATEMU_API aclError aclrtMemcpy2d(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height,
                                  aclrtMemcpyKind kind);
CATEMU_API aclError aclrtMemcpy2dAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                                       size_t height, aclrtMemcpyKind kind, aclrtStream stream);
CATEMU_API aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count);
CATEMU_API aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream);

CATEMU_API float aclFloat16ToFloat(aclFloat16 value);
CATEMU_API aclFloat16 aclFloatToFloat16(float value);
}
