// Calls aclnnFusedMatmul in the way that its one argument names.
#include <cstdio>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "aclnnop/aclnn_fused_matmul.h"

constexpr int count = 256;
constexpr size_t bytes = count * sizeof(aclFloat16);
using Dims = std::vector<int64_t>;

// Element i is i % 7 - 3.
void* storage(bool filled = true) {
    void* device = nullptr;
    aclrtMalloc(&device, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    std::vector<aclFloat16> host(count);
    for (int i = 0; i < count; ++i) {
        host[i] = aclFloatToFloat16(i % 7 - 3);
    }
    aclrtMemcpy(device, bytes, host.data(), filled ? bytes : 0, ACL_MEMCPY_HOST_TO_DEVICE);
    return device;
}

aclTensor* view(Dims shape, Dims strides = {}, int64_t offset = 0, void* data = storage(),
                aclFormat format = ACL_FORMAT_ND, aclDataType type = ACL_FLOAT16) {
    const int64_t length = count;
    return aclCreateTensor(shape.data(), shape.size(), type, strides.empty() ? nullptr : strides.data(), offset, format,
                           &length, 1, data);
}

int main(int, char** argv) {
    aclrtSetDevice(0);
    const std::string mode = argv[1];
    uint64_t size = 0;
    aclOpExecutor* executor = nullptr;
    void *result = storage(), *workspace = nullptr;
    aclTensor *x1 = view({3, 5}, {1, 4}, 2), *x2 = view({5, 4}, {-9, 2}, 100), *bias = view({4}, {3}, 1);
    aclTensor *x3 = view({3, 4}, {0, 1}, 5), *y = view({3, 4}, {2, 10}, 7, result);
    const auto plan = [&](aclTensor* left, aclTensor* output, const char* op = "add") {
        return aclnnFusedMatmulGetWorkspaceSize(left, x2, bias, x3, op, 0, output, &size, &executor);
    };
    const auto show = [](aclnnStatus status) { std::printf("%d %s\n", status, status ? aclGetRecentErrMsg() : ""); };
    if (mode == "refusals") {
        show(plan(nullptr, y));
        show(plan(x1, nullptr));
        show(plan(x1, y, nullptr));
        show(plan(x1, y, "a\"\n"));
        show(plan(view({3, 5}, {}, 0, storage(), ACL_FORMAT_FRACTAL_NZ), y));
        show(plan(view({3, 5}, {}, 0, storage(), ACL_FORMAT_ND, ACL_INT32), y));
        show(plan(view({3, 6}), y));
        plan(x1, y);
        show(aclnnFusedMatmul(nullptr, 0, executor, nullptr));
        return 0;
    }
    x1 = mode == "overrun" ? view({3, 5}, {200, 1}) : mode == "unfilled" ? view({3, 5}, {}, 0, storage(false)) : x1;
    plan(x1, y);
    aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST);
    if (mode == "repeatable") {
        aclSetAclOpExecutorRepeatable(executor);
    }
    for (int run = 0; run < (mode == "repeatable" || mode == "twice" ? 2 : 1); ++run) {
        if (aclnnFusedMatmul(workspace, size, executor, nullptr) != 0) {
            return 3;
        }
    }
    if (mode != "unawaited") {
        aclrtSynchronizeStream(nullptr);
    }
    std::vector<aclFloat16> host(count);
    aclrtMemcpy(host.data(), bytes, result, bytes, ACL_MEMCPY_DEVICE_TO_HOST);
    for (const aclFloat16 value : host) {
        std::printf("%g ", aclFloat16ToFloat(value));
    }
}
