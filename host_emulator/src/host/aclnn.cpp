// aclnnFusedMatmul. catgen/aclnn/library.py judges a call by the operator's rules, and builds a library for its kernel.
#include <dlfcn.h>

#include <cstdio>
#include <optional>
#include <sstream>
#include <utility>

#include "aclnnop/aclnn_fused_matmul.h"
#include "host/acl.h"
#include "host/contexts.h"
#include "host/helper.h"
#include "host/tensors.h"
#include "machine/device_memory.h"
#include "machine/settings.h"
#include "opdev/op_errno.h"

using namespace catemu;

// It takes dense x1, x2, bias, x3 and y.
using Operator = int (*)(int64_t m, int64_t n, int64_t k, uint8_t* const* arrays);

struct aclOpExecutor {
    Operator kernel;
    std::optional<aclTensor> inputs[4], y;
    uint64_t workspaceSize = 0;
    bool repeatable = false;
    std::optional<Stack> releasedAt;
};

namespace {

// The library allocates the kernel's own workspace. This one makes a caller that allocates none fail, as on a device.
constexpr uint64_t workspaceBytes = 4096;
const std::string inputNames[] = {"x1", "x2", "bias", "x3"};

struct Reply {
    aclnnStatus status;
    std::string message;
    Operator kernel;
};

std::mutex mutex;
// Released executors stay, so that a late use is recognised.
std::map<const aclOpExecutor*, std::unique_ptr<aclOpExecutor>> executors;
thread_local std::string recentError;

const Reply& ask(const std::string& call) {
    static std::map<std::string, Reply> replies;
    const auto [known, isNew] = replies.try_emplace(call);
    Reply& reply = known->second;
    if (isNew) {
        std::istringstream fields(askCatgen("catgen.aclnn.library", call));
        std::string status, path;
        std::getline(std::getline(std::getline(fields, status, '\0'), path, '\0'), reply.message, '\0');
        reply.status = std::atoi(status.c_str());
        if (status.empty()) {
            reply = {ACLNN_ERR_INNER, "catgen cannot be started to build the operator", nullptr};
        } else if (void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_NOW)) {
            reply.kernel = reinterpret_cast<Operator>(dlsym(library, "catgen_operator"));
        } else if (!path.empty()) {
            reply = {ACLNN_ERR_INNER, dlerror(), nullptr};
        }
    }
    return reply;
}

// A dense copy of a tensor in device memory.
class Staged {
public:
    explicit Staged(size_t size) : memory(allocateDevice(size)) {}
    ~Staged() {
        if (memory) {
            freeDevice(*memory, {});
        }
    }
    Memory* const memory;
};

bool compute(const aclOpExecutor& call) {
    const int64_t m = call.y->shape[0], n = call.y->shape[1], k = call.inputs[0]->shape[1];
    const int64_t size = aclDataTypeSize(call.y->dataType);
    std::optional<Staged> staged[5];
    uint8_t* arrays[5] = {};
    for (int index = 0; index < 4; ++index) {
        std::string bytes;
        if (!call.inputs[index]) {
            continue;
        }
        if (!call.inputs[index]->read("aclnnFusedMatmul's " + inputNames[index], bytes)) {
            return false;
        }
        if (bytes.empty()) { // K is 0: the product is zero, and the epilogue still applies
            bytes.resize((index == 0 ? m : n) * size);
        }
        Memory* memory = staged[index].emplace(bytes.size()).memory;
        if (!memory) {
            return false;
        }
        bytes.copy(reinterpret_cast<char*>(arrays[index] = memory->data), bytes.size());
        memory->define({0, memory->size});
    }
    const Memory* y = staged[4].emplace(m * n * size).memory;
    arrays[4] = y ? y->data : nullptr;
    return y && call.kernel(m, n, std::max<int64_t>(k, 1), arrays) == 0 &&
           call.y->write("aclnnFusedMatmul's y", {y->data, y->data + y->size});
}

aclnnStatus fail(aclnnStatus status, const std::string& cause) {
    recentError = "aclnnFusedMatmul: " + cause;
    std::fprintf(stderr, "%s (status %d)\n", recentError.c_str(), status);
    return status;
}

bool isLive(const char* call, const aclOpExecutor* executor) {
    if (!executors.count(executor)) {
        refuse("parameter", format("%s is given an executor that no aclnn operator returned", call));
        return false;
    }
    if (executor->releasedAt) {
        refuse("lifetime", format("%s is given an executor that has been released", call),
               {{*executor->releasedAt, "released here"}});
    }
    return !executor->releasedAt;
}

aclnnStatus run(const aclOpExecutor& call, void* workspace, uint64_t workspaceSize, aclrtStream on) {
    if (call.y->isEmpty()) {
        return OK;
    }
    if (!workspace || workspaceSize < call.workspaceSize) {
        return fail(workspace ? ACLNN_ERR_PARAM_INVALID : ACLNN_ERR_PARAM_NULLPTR,
                    format("the workspace must have the %lu bytes that the first phase asked for", call.workspaceSize));
    }
    Call launch("aclnnFusedMatmul");
    Stream* stream = launch.stream(on);
    if (!stream) {
        return fail(ACLNN_ERR_RUNTIME_ERROR, "its stream cannot be used");
    }
    Task task(launch.name, *stream);
    const DeviceAccess access;
    Box box;
    const Memory* scratch = deviceRange("aclnnFusedMatmul's workspace", workspace, call.workspaceSize, box);
    if (scratch) {
        task.touch(*scratch, box, Use::Write);
    }
    const bool usable = scratch && compute(call);
    return usable ? OK : fail(ACLNN_ERR_RUNTIME_ERROR, "its device memory has a finding, or has run out");
}

} // namespace

aclnnStatus aclnnInit(const char*) { return OK; }
aclnnStatus aclnnFinalize() { return OK; }

const char* aclGetRecentErrMsg() {
    static thread_local std::string handedOut;
    handedOut = std::exchange(recentError, "");
    return handedOut.empty() ? nullptr : handedOut.c_str();
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor) {
    const std::lock_guard lock(mutex);
    if (!executor || !isLive("aclSetAclOpExecutorRepeatable", executor)) {
        return executor ? ACLNN_ERR_PARAM_INVALID : ACLNN_ERR_PARAM_NULLPTR;
    }
    executor->repeatable = true;
    return OK;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor) {
    const std::lock_guard lock(mutex);
    if (!executor || !isLive("aclDestroyAclOpExecutor", executor)) {
        return executor ? ACLNN_ERR_PARAM_INVALID : ACLNN_ERR_PARAM_NULLPTR;
    }
    executor->releasedAt = unwindStack();
    return OK;
}

aclnnStatus aclnnFusedMatmulGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2, const aclTensor* bias,
                                             const aclTensor* x3, const char* fusedOpType, int8_t cubeMathType,
                                             const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor) {
    if (!workspaceSize || !executor) {
        return fail(ACLNN_ERR_PARAM_NULLPTR, format("%s is null", executor ? "workspaceSize" : "executor"));
    }
    const auto asJson = [](const aclTensor* tensor) { return tensor ? tensor->asJson() : "null"; };
    auto call = std::make_unique<aclOpExecutor>();
    std::string json = format(R"({"architecture":%d,"op":%s,"cube_math_type":%d,"y":%s)", settings.chip.architecture,
                              fusedOpType ? jsonString(fusedOpType).c_str() : "null", cubeMathType, asJson(y).c_str());
    const aclTensor* inputs[] = {x1, x2, bias, x3};
    for (int index = 0; index < 4; ++index) {
        json += "," + jsonString(inputNames[index]) + ":" + asJson(inputs[index]);
        call->inputs[index] = inputs[index] ? std::optional(*inputs[index]) : std::nullopt;
    }
    const std::lock_guard lock(mutex);
    const Reply& reply = ask(json + "}");
    if (reply.status != OK) {
        return fail(reply.status, reply.message);
    }
    if (!reply.message.empty()) {
        std::fprintf(stderr, "aclnnFusedMatmul: %s\n", reply.message.c_str());
    }
    call->kernel = reply.kernel;
    call->y = *y;
    *workspaceSize = call->workspaceSize = y->isEmpty() ? 0 : workspaceBytes;
    *executor = call.get();
    executors[*executor] = std::move(call);
    return OK;
}

aclnnStatus aclnnFusedMatmul(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream) {
    const std::lock_guard lock(mutex);
    if (!executor) {
        return fail(ACLNN_ERR_PARAM_NULLPTR, "executor is null");
    }
    if (!isLive("aclnnFusedMatmul", executor)) {
        return fail(ACLNN_ERR_PARAM_INVALID, "each run needs an executor from the first phase");
    }
    if (!executor->repeatable) {
        executor->releasedAt = unwindStack();
    }
    return run(*executor, workspace, workspaceSize, stream);
}
