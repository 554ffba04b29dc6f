// aclnnFusedMatmul. Its rules and its kernels are Python's: catgen/aclnn/service.py answers over a socket.
#include <unistd.h>

#include <cstdio>
#include <optional>
#include <utility>

#include "aclnnop/aclnn_fused_matmul.h"
#include "host/acl.h"
#include "host/process.h"
#include "host/tensors.h"
#include "opdev/op_errno.h"

using namespace catemu;

struct aclOpExecutor {
    std::string arguments; // the members of a JSON object
    std::vector<std::pair<std::string, aclTensor>> inputs;
    std::optional<aclTensor> y;
    uint64_t workspaceSize = 0;
    bool repeatable = false;
    std::optional<Stack> releasedAt;
};

namespace {

// The kernel's own workspace is in another process. This one makes a caller that allocates none fail, as on a device.
constexpr uint64_t workspaceBytes = 4096;

struct Reply {
    aclnnStatus status;
    std::string message, result;
};

std::FILE *toCaller, *fromCaller;
std::mutex mutex;
// Released executors stay, so that a late use is recognised.
std::map<const aclOpExecutor*, std::unique_ptr<aclOpExecutor>> executors;
thread_local std::string recentError;

Reply ask(const aclOpExecutor& call, bool run, const std::string& inputs) {
    if (!toCaller) {
        unsupported("aclnnFusedMatmul outside `catgen run`");
    }
    std::fprintf(toCaller, "{%s,\"run\":%s}\n", call.arguments.c_str(), run ? "true" : "false");
    std::fwrite(inputs.data(), 1, inputs.size(), toCaller);
    std::fflush(toCaller);
    const auto receive = [](size_t size) {
        std::string bytes(size, '\0');
        if (std::fread(bytes.data(), 1, size, fromCaller) != size) {
            abandon("crash", "the process that serves aclnnFusedMatmul has gone");
        }
        return bytes;
    };
    int64_t head[3];
    receive(sizeof head).copy(reinterpret_cast<char*>(head), sizeof head);
    return {aclnnStatus(head[0]), receive(head[1]), receive(head[2])};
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

aclnnStatus run(const aclOpExecutor& call, void* workspace, uint64_t workspaceSize) {
    if (call.y->isEmpty()) {
        return OK;
    }
    if (!workspace || workspaceSize < call.workspaceSize) {
        return fail(workspace ? ACLNN_ERR_PARAM_INVALID : ACLNN_ERR_PARAM_NULLPTR,
                    format("the workspace must have the %lu bytes that the first phase asked for", call.workspaceSize));
    }
    Box box;
    bool usable = deviceRange("aclnnFusedMatmul's workspace", workspace, call.workspaceSize, box);
    std::string inputs;
    for (const auto& [name, tensor] : call.inputs) {
        usable = usable && tensor.read("aclnnFusedMatmul's " + name, inputs);
    }
    if (usable) {
        const Reply reply = ask(call, true, inputs);
        if (reply.status != OK) {
            return fail(reply.status, reply.message);
        }
        usable = call.y->write("aclnnFusedMatmul's y", reply.result);
    }
    return usable ? OK : fail(ACLNN_ERR_RUNTIME_ERROR, "the checker has a finding about its device memory");
}

} // namespace

extern "C" CATEMU_API void catemu_connect_operators(int socket) {
    toCaller = fdopen(socket, "wb");
    fromCaller = fdopen(dup(socket), "rb");
}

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
    call->arguments = "\"op\":" + (fusedOpType ? jsonString(fusedOpType) : "null") +
                      ",\"cube_math_type\":" + std::to_string(cubeMathType) + ",\"y\":" + asJson(y);
    for (const auto& [name, tensor] : {std::pair{"x1", x1}, {"x2", x2}, {"bias", bias}, {"x3", x3}}) {
        call->arguments += "," + jsonString(name) + ":" + asJson(tensor);
        if (tensor) {
            call->inputs.emplace_back(name, *tensor);
        }
    }
    const std::lock_guard lock(mutex);
    const Reply reply = ask(*call, false, "");
    if (reply.status != OK) {
        return fail(reply.status, reply.message);
    }
    if (!reply.message.empty()) {
        std::fprintf(stderr, "aclnnFusedMatmul: %s\n", reply.message.c_str());
    }
    call->y = *y;
    *workspaceSize = call->workspaceSize = y->isEmpty() ? 0 : workspaceBytes;
    *executor = call.get();
    executors[*executor] = std::move(call);
    return OK;
}

aclnnStatus aclnnFusedMatmul(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream) {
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
    return run(*executor, workspace, workspaceSize);
}
