#include "host/contexts.h"

#include <fstream>
#include <sstream>
#include <thread>
#include <utility>

#include "host/process.h"
#include "host/program.h"
#include "host/stream_handles.h"
#include "machine/device_memory.h"

namespace catemu {

namespace {

constexpr int32_t deviceCount = 8;

struct DeviceState {
    Context* defaultContext = nullptr;
    int references = 0;
};

std::recursive_mutex mutex;
// What is destroyed stays, so that a late use is recognised.
std::deque<Context> contexts;
std::map<const void*, int> owners;
DeviceState devices[deviceCount];
thread_local Context* current;
std::optional<int> defaultDevice;
std::optional<Stack> initialisedAt;
bool isFinalised;

bool isDevice(int32_t id) { return id >= 0 && id < deviceCount; }

Context& addContext(int device) {
    Context& context = contexts.emplace_back(Context{device, nullptr});
    const std::string which = contexts.size() == 1 ? "" : format(" of context %zu", contexts.size());
    context.defaultStream = &addStream(context, "the default stream" + which);
    return context;
}

Context& defaultContext(int device) {
    Context*& context = devices[device].defaultContext;
    return *(context = context ? context : &addContext(device));
}

Context* liveContext() {
    if (current && current->destroyedAt && current->defaultStream == nullptr) { // the device may have been set again
        current = devices[current->device].defaultContext ? devices[current->device].defaultContext : current;
    }
    if (defaultDevice && (!current || current->destroyedAt)) {
        current = &defaultContext(*defaultDevice);
    }
    return current && !current->destroyedAt ? current : nullptr;
}

void destroy(Context& context) {
    const Stack site = unwindStack();
    destroyStreams(context, site);
    context.destroyedAt = site;
    const auto sharesDevice = [&](const Context& other) {
        return other.device == context.device && !other.destroyedAt;
    };
    if (std::none_of(contexts.begin(), contexts.end(), sharesDevice)) {
        for (Memory* memory : liveDeviceMemory()) {
            if (const auto owner = owners.find(memory->data);
                owner != owners.end() && owner->second == context.device) {
                freeDevice(*memory, site);
                owners.erase(owner);
            }
        }
    }
}

aclError resetDevice(const char* name, int32_t id, bool forced) {
    const Call call(name, Call::Nothing);
    if (!isDevice(id)) {
        return ACL_ERROR_RT_INVALID_DEVICEID;
    }
    DeviceState& device = devices[id];
    device.references = forced ? 0 : std::max(device.references - 1, 0);
    if (device.references == 0 && device.defaultContext) {
        destroy(*device.defaultContext);
        std::exchange(device.defaultContext, nullptr)->defaultStream = nullptr;
    }
    return ACL_SUCCESS;
}

Context* findContext(Call& call, aclrtContext handle) {
    const auto found = std::find_if(contexts.begin(), contexts.end(), [&](Context& each) { return &each == handle; });
    if (found == contexts.end()) {
        call.refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter", "is given a context that no aclrtCreateContext returned");
    } else if (found->destroyedAt) {
        call.refuse(ACL_ERROR_RT_CONTEXT_NULL, "lifetime", "is given a context that was destroyed", "",
                    {{*found->destroyedAt, "destroyed here"}});
    }
    return call.status ? nullptr : &*found;
}

// aclInit's file may say {"defaultDevice": {"default_device": "0"}}.
std::optional<int> configuredDevice(const char* path) {
    std::ostringstream text;
    text << std::ifstream(path ? path : "").rdbuf();
    const std::string json = text.str();
    int device = -1;
    if (const size_t at = json.find("\"default_device\""); at != std::string::npos) {
        std::sscanf(json.c_str() + at, "\"default_device\" : \"%d", &device);
    }
    return isDevice(device) ? std::optional(device) : std::nullopt;
}

} // namespace

Call::Call(const char* name, Needs needs)
    : name(name), severity(needs == DeviceToTidy ? Severity::Warning : Severity::Error), lock(mutex) {
    static const std::thread::id first = std::this_thread::get_id();
    if (std::this_thread::get_id() != first) {
        noteUnchecked("the order between host threads: what one has waited for counts for all");
    }
    if (needs == Nothing || liveContext()) {
        return;
    }
    if (current) {
        refuse(ACL_ERROR_RT_CONTEXT_NULL, "lifetime", "fails, since its thread's device or context has been released",
               "call it before that", {{*current->destroyedAt, "released here"}}, severity);
    } else {
        refuse(ACL_ERROR_RT_CONTEXT_NULL, "parameter", "fails, since its thread has no device set",
               "call aclrtSetDevice or aclrtSetCurrentContext first, in each thread", {}, severity);
    }
}

Call::~Call() { publishFindings(); }

aclError Call::refuse(aclError code, const char* kind, const std::string& cause, const std::string& hint,
                      std::vector<Site> more, Severity severity) {
    more.insert(more.begin(), {unwindStack(), ""});
    report({kind, format("%s %s", name, cause.c_str()), std::move(more), hint, severity});
    return status = code;
}

Context& Call::context() const { return *current; }

aclError deviceStatus() { return deviceHasFailed() ? ACL_ERROR_RT_AICORE_EXCEPTION : ACL_SUCCESS; }
void noteOwner(const Memory& memory, int device) { owners[memory.data] = device; }
bool wentWithItsDevice(const Memory& memory) { return memory.freedAt && !owners.count(memory.data); }

void beginDirectCall() {
    defaultDevice = 0;
    leaveDeviceOpen();
}

void endDirectCall() {
    for (const Stream& stream : allStreams()) {
        hostWaitsFor(stream.known);
    }
    owners.clear();
    initialisedAt.reset();
}

} // namespace catemu

using namespace catemu;

aclError aclInit(const char* configPath) {
    Call call("aclInit", Call::Nothing);
    if (initialisedAt) {
        return call.refuse(ACL_ERROR_REPEAT_INITIALIZE, "parameter", "fails when it is called a second time",
                           "call it once, or pass over ACL_ERROR_REPEAT_INITIALIZE",
                           {{*initialisedAt, "first called here"}}, Severity::Warning);
    }
    initialisedAt = unwindStack();
    isFinalised = false;
    if (const auto device = configuredDevice(configPath)) {
        defaultDevice = device;
    }
    return ACL_SUCCESS;
}

aclError aclFinalize() {
    const Call call("aclFinalize", Call::Nothing);
    initialisedAt.reset();
    return std::exchange(isFinalised, true) ? ACL_ERROR_REPEAT_FINALIZE : ACL_SUCCESS;
}

aclError aclrtResetDevice(int32_t deviceId) { return resetDevice("aclrtResetDevice", deviceId, false); }
aclError aclrtResetDeviceForce(int32_t deviceId) { return resetDevice("aclrtResetDeviceForce", deviceId, true); }
aclError aclrtSynchronizeDeviceWithTimeout(int32_t) { return aclrtSynchronizeDevice(); }
aclError aclrtSetDevice(int32_t deviceId) {
    const Call call("aclrtSetDevice", Call::Nothing);
    if (!isDevice(deviceId)) {
        return ACL_ERROR_RT_INVALID_DEVICEID;
    }
    ++devices[deviceId].references;
    current = &defaultContext(deviceId);
    return ACL_SUCCESS;
}

aclError aclrtGetDevice(int32_t* deviceId) {
    const Call call("aclrtGetDevice", Call::Nothing);
    *deviceId = liveContext() ? call.device() : -1;
    return *deviceId < 0 ? ACL_ERROR_RT_CONTEXT_NULL : ACL_SUCCESS;
}

aclError aclrtGetDeviceCount(uint32_t* count) {
    *count = deviceCount;
    return ACL_SUCCESS;
}

aclError aclrtSynchronizeDevice() {
    const Call call("aclrtSynchronizeDevice");
    if (call.status) {
        return call.status;
    }
    for (const Stream& stream : allStreams()) {
        if (stream.device == call.device()) {
            hostWaitsFor(stream);
        }
    }
    return deviceStatus();
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
    const Call call("aclrtCreateContext", Call::Nothing);
    if (!isDevice(deviceId)) {
        return ACL_ERROR_RT_INVALID_DEVICEID;
    }
    *context = current = &addContext(deviceId);
    return ACL_SUCCESS;
}

aclError aclrtDestroyContext(aclrtContext handle) {
    if (!handle) {
        return ACL_ERROR_INVALID_PARAM;
    }
    Call call("aclrtDestroyContext", Call::Nothing);
    Context* context = findContext(call, handle);
    if (context && context == devices[context->device].defaultContext) {
        return call.refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter", "is given a default context",
                           "aclrtResetDevice releases that", {}, Severity::Warning);
    }
    if (context) {
        destroy(*context);
    }
    return call.status;
}

aclError aclrtSetCurrentContext(aclrtContext handle) {
    Call call("aclrtSetCurrentContext", Call::Nothing);
    if (Context* context = findContext(call, handle)) {
        current = context;
    }
    return call.status;
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
    const Call call("aclrtGetCurrentContext", Call::Nothing);
    return (*context = liveContext()) ? ACL_SUCCESS : ACL_ERROR_RT_CONTEXT_NULL;
}
