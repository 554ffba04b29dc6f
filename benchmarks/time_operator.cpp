// Times a two-phase operator for benchmarks/interfaces.py, which defines OPERATOR and its ARGUMENTS.
//
// Each command-line argument is a tensor: "file type rank sizes... strides...". All are written back.
#include <acl/acl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <vector>

#ifdef LIBRARY
#include "timed_op.h"
#else
#include <aclnnop/aclnn_fused_matmul.h>
#endif

#define JOINED(a, b) a##b
#define FIRST_PHASE(name) JOINED(name, GetWorkspaceSize)

constexpr int rounds = 4; // aclnnFusedMatmul builds its kernel in the first

void require(int status) {
    if (status != 0) {
        std::fprintf(stderr, "a call returned %d\n", status);
        std::exit(1);
    }
}

struct Tensor {
    std::string file;
    std::vector<char> host;
    void* device = nullptr;
    aclTensor* handle = nullptr;

    explicit Tensor(const char* description) {
        std::istringstream words(description);
        int type, rank;
        words >> file >> type >> rank;
        std::vector<int64_t> numbers(2 * rank);
        for (int64_t& number : numbers) {
            words >> number;
        }
        std::ifstream stream(file, std::ios::binary | std::ios::ate);
        host.resize(stream.tellg());
        stream.seekg(0).read(host.data(), host.size());
        require(aclrtMalloc(&device, host.size(), ACL_MEM_MALLOC_HUGE_FIRST));
        require(aclrtMemcpy(device, host.size(), host.data(), host.size(), ACL_MEMCPY_HOST_TO_DEVICE));
        handle = aclCreateTensor(numbers.data(), rank, aclDataType(type), numbers.data() + rank, 0, ACL_FORMAT_ND,
                                 numbers.data(), rank, device);
    }

    void save() {
        require(aclrtMemcpy(host.data(), host.size(), device, host.size(), ACL_MEMCPY_DEVICE_TO_HOST));
        std::ofstream(file, std::ios::binary).write(host.data(), host.size());
    }
};

int main(int argc, char** argv) {
    aclrtStream stream;
    require(aclInit(nullptr));
    require(aclrtSetDevice(0));
    require(aclrtCreateStream(&stream));
    std::vector<Tensor> tensors(argv + 1, argv + argc);
    const auto tensor = [&](int index) { return tensors[index].handle; };
    void* workspace = nullptr;
    std::chrono::duration<double> best = std::chrono::hours(1);
    for (int round = 0; round < rounds; ++round) {
        const auto start = std::chrono::steady_clock::now();
        uint64_t bytes;
        aclOpExecutor* executor;
        require(FIRST_PHASE(OPERATOR)(ARGUMENTS, &bytes, &executor));
        if (bytes && !workspace) {
            require(aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
        }
        require(OPERATOR(workspace, bytes, executor, stream));
        require(aclrtSynchronizeStream(stream));
        best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
    }
    for (Tensor& each : tensors) {
        each.save();
    }
    std::printf("%f\n", best.count());
    return 0;
}
