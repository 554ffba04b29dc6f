// Host code for a sample: its command line, the device and its buffers. The kernel needs none of it.
#ifndef CATGEN_SAMPLE_HPP
#define CATGEN_SAMPLE_HPP

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <acl/acl.h>

#include "catgen/sample_data.hpp"

namespace Catgen::Sample {

inline void Require(bool ok, char const* what) {
    if (!ok) {
        std::fprintf(stderr, "%s failed.\n", what);
        std::exit(1);
    }
}

struct Options {
    uint32_t shape[3] = {};
    uint32_t device = 0;
    uint32_t count = 1; // batches or groups

    // Reads an extent for each of `axes`, then perhaps a device, and one more number if the kernel `hasCount`.
    bool Parse(int argc, char const** argv, int axes, bool hasCount, char const* usage) {
        count = hasCount ? 4 : 1;
        bool ok = argc > axes && argc <= axes + (hasCount ? 3 : 2);
        for (int i = 1; ok && i < argc; ++i) {
            uint32_t& field = i <= axes ? shape[i - 1] : i == axes + 1 ? device : count;
            char* end = nullptr;
            long long number = std::strtoll(argv[i], &end, 10);
            ok = end != argv[i] && *end == '\0' && number >= (&field == &device ? 0 : 1) && number <= INT32_MAX;
            field = static_cast<uint32_t>(number);
        }
        if (!ok) {
            std::fprintf(stderr, "Usage: %s %s\n", argv[0], usage);
        }
        return ok;
    }
};

class Device {
public:
    explicit Device(uint32_t id) : id(static_cast<int32_t>(id)) {
        Require(aclInit(nullptr) == ACL_SUCCESS, "aclInit");
        Require(aclrtSetDevice(this->id) == ACL_SUCCESS, "aclrtSetDevice");
        Require(aclrtCreateStream(&stream) == ACL_SUCCESS, "aclrtCreateStream");
    }
    Device(Device const&) = delete;
    ~Device() {
        aclrtDestroyStream(stream);
        aclrtResetDevice(id);
        aclFinalize();
    }

    aclrtStream stream = nullptr;

private:
    int32_t id;
};

// An array in device memory. Elements lie from the lowest bit up, so those of less than a byte share one.
class Buffer {
public:
    explicit Buffer(size_t bytes) : Buffer(Type{8}, bytes) {}
    Buffer(Type type, size_t length) : type(type), length(length), bytes((length * type.bits + 7) / 8) {
        if (bytes > 0) {
            Require(aclrtMalloc(reinterpret_cast<void**>(&device), bytes, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_SUCCESS,
                    "aclrtMalloc");
        }
    }
    Buffer(Type type, Values const& values) : Buffer(type, values.size()) {
        std::vector<uint8_t> host(bytes);
        for (size_t i = 0; i < length; ++i) {
            uint64_t code = type.Encode(values[i]);
            for (size_t bit = 0, at = i * type.bits; bit < size_t(type.bits); bit += 8) {
                host[(at + bit) / 8] |= static_cast<uint8_t>(code >> bit << at % 8);
            }
        }
        Require(bytes == 0 || aclrtMemcpy(device, bytes, host.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE) == ACL_SUCCESS,
                "aclrtMemcpy");
    }
    Buffer(Buffer const&) = delete;
    ~Buffer() {
        if (device) {
            aclrtFree(device);
        }
    }

    Values Download() const {
        std::vector<uint8_t> host(bytes);
        Require(aclrtMemcpy(host.data(), bytes, device, bytes, ACL_MEMCPY_DEVICE_TO_HOST) == ACL_SUCCESS,
                "aclrtMemcpy");
        Values values(length);
        for (size_t i = 0; i < length; ++i) {
            uint64_t code = 0;
            for (size_t bit = 0, at = i * type.bits; bit < size_t(type.bits); bit += 8) {
                code |= uint64_t(host[(at + bit) / 8]) >> at % 8 << bit;
            }
            values[i] = type.Decode(code);
        }
        return values;
    }

    uint8_t* device = nullptr;
    Type const type;

private:
    size_t length;
    size_t bytes;
};

} // namespace Catgen::Sample

#endif // CATGEN_SAMPLE_HPP
