// Host code for a sample: its command line, the device, test data and a plain matmul. The kernel needs none of it.
#ifndef CATGEN_SAMPLE_HPP
#define CATGEN_SAMPLE_HPP

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <acl/acl.h>
#include <opdev/bfloat16.h>
#include <opdev/fp16_t.h>

namespace Catgen::Sample {

using Values = std::vector<double>;

enum class Type { FLOAT16, BFLOAT16, FLOAT32, INT8, INT32, INT64 };
enum class Layout { ROW_MAJOR, COLUMN_MAJOR, ZN };

inline void Require(bool ok, char const* what) {
    if (!ok) {
        std::fprintf(stderr, "%s failed.\n", what);
        std::exit(1);
    }
}

struct Options {
    uint32_t m = 0;
    uint32_t n = 0;
    uint32_t k = 0;
    uint32_t device = 0;
    uint32_t count = 1; // batches or groups

    // Reads `m n k [device]`, and one more number if `countName` names it.
    bool Parse(int argc, char const** argv, char const* countName = nullptr) {
        uint32_t* fields[] = {&m, &n, &k, &device, &count};
        count = countName ? 4 : 1;
        bool ok = argc >= 4 && argc <= (countName ? 6 : 5);
        for (int i = 1; ok && i < argc; ++i) {
            char* end = nullptr;
            long long number = std::strtoll(argv[i], &end, 10);
            ok = end != argv[i] && *end == '\0' && number >= (fields[i - 1] == &device ? 0 : 1) && number <= INT32_MAX;
            *fields[i - 1] = static_cast<uint32_t>(number);
        }
        if (!ok) {
            std::fprintf(stderr, countName ? "Usage: %s m n k [device [%s]]\n" : "Usage: %s m n k [device]\n", argv[0],
                         countName);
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

inline size_t SizeOf(Type type) {
    size_t const sizes[] = {2, 2, 4, 1, 4, 8};
    return sizes[static_cast<int>(type)];
}

// Stores `value` as an element if `store` is set, and returns the element.
template <class Element, class Via = Element>
double AccessAs(uint8_t* bytes, bool store, double value) {
    Element element{};
    if (store) {
        element = Element(static_cast<Via>(value));
        std::memcpy(bytes, static_cast<void*>(&element), sizeof element);
    }
    std::memcpy(static_cast<void*>(&element), bytes, sizeof element);
    return static_cast<double>(static_cast<Via>(element));
}

inline double Access(Type type, uint8_t* bytes, bool store, double value = 0) {
    switch (type) {
    case Type::FLOAT16:
        return AccessAs<op::fp16_t, float>(bytes, store, value);
    case Type::BFLOAT16:
        return AccessAs<op::bfloat16, float>(bytes, store, value);
    case Type::FLOAT32:
        return AccessAs<float>(bytes, store, value);
    case Type::INT8:
        return AccessAs<int8_t>(bytes, store, value);
    case Type::INT32:
        return AccessAs<int32_t>(bytes, store, value);
    default:
        return AccessAs<int64_t>(bytes, store, value);
    }
}

// An array in device memory.
class Buffer {
public:
    Buffer(Type type, size_t length) : type(type), bytes(length * SizeOf(type)) {
        if (bytes > 0) {
            Require(aclrtMalloc(reinterpret_cast<void**>(&device), bytes, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_SUCCESS,
                    "aclrtMalloc");
        }
    }
    Buffer(Type type, Values const& values) : Buffer(type, values.size()) {
        std::vector<uint8_t> host(bytes);
        for (size_t i = 0, size = SizeOf(type); i < values.size(); ++i) {
            Access(type, &host[i * size], true, values[i]);
        }
        Require(aclrtMemcpy(device, bytes, host.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE) == ACL_SUCCESS,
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
        Values values(bytes / SizeOf(type));
        for (size_t i = 0, size = SizeOf(type); i < values.size(); ++i) {
            values[i] = Access(type, &host[i * size], false);
        }
        return values;
    }

    uint8_t* device = nullptr;

private:
    Type type;
    size_t bytes;
};

// The same numbers on every machine.
class Random {
public:
    // Values between `low` and `high` that `type` holds exactly. With a `step`, they are its multiples.
    Values Uniform(Type type, size_t length, double low, double high, double step = 0) {
        Values values(length);
        for (size_t i = 0; i < length; ++i) {
            state = state * 6364136223846793005ULL + 1442695040888963407ULL;
            double value = low + (high - low) * static_cast<double>(state >> 40) / (1 << 24);
            uint8_t bytes[8];
            values[i] = Access(type, bytes, true, step == 0 ? value : std::round(value / step) * step);
        }
        return values;
    }

    // Uneven row counts that add up to `m`. Of three or more groups, the second is empty.
    Values GroupSizes(uint32_t m, uint32_t groups) {
        Values sizes = Uniform(Type::INT64, groups, 0, 2.0 * m / groups, 1);
        double left = m;
        for (uint32_t group = 0; group < groups; ++group) {
            sizes[group] = group + 1 == groups ? left : group == 1 ? 0 : std::fmin(sizes[group], left);
            left -= sizes[group];
        }
        return sizes;
    }

private:
    uint64_t state = 1;
};

// Lays row-major matrices out as the kernel reads them. zN is strips 32 bytes wide, with rows padded to 16.
inline Values Pack(Values const& values, size_t rows, size_t columns, Layout layout, Type type) {
    size_t width = layout == Layout::ROW_MAJOR ? columns : layout == Layout::COLUMN_MAJOR ? 1 : 32 / SizeOf(type);
    size_t strip = width * (layout == Layout::ZN ? (rows + 15) / 16 * 16 : rows);
    size_t matrix = strip * ((columns + width - 1) / width);
    Values packed(values.size() / (rows * columns) * matrix);
    for (size_t line = 0; line < values.size() / columns; ++line) {
        for (size_t column = 0; column < columns; ++column) {
            packed[line / rows * matrix + column / width * strip + line % rows * width + column % width] =
                values[line * columns + column];
        }
    }
    return packed;
}

inline std::vector<uint32_t> GroupOfRow(Values const& sizes) {
    std::vector<uint32_t> groups;
    for (uint32_t group = 0; group < sizes.size(); ++group) {
        groups.resize(groups.size() + static_cast<size_t>(sizes[group]), group);
    }
    return groups;
}

// A x B for each batch. An operand of a single matrix serves them all; with `groupOfRow`, each row picks its B.
inline Values Matmul(Values const& a, Values const& b, size_t batches, size_t m, size_t n, size_t k,
                     uint32_t const* groupOfRow) {
    Values product(batches * m * n);
    for (size_t line = 0; line < batches * m; ++line) {
        double const* aRow = a.data() + line * k % a.size();
        double const* bMatrix = b.data() + (groupOfRow ? groupOfRow[line] : line / m) * k * n % b.size();
        double* sums = product.data() + line * n;
        for (size_t i = 0; i < k; ++i) {
            double const factor = aRow[i];
            for (size_t column = 0; column < n; ++column) {
                sums[column] += factor * bMatrix[i * n + column];
            }
        }
    }
    return product;
}

} // namespace Catgen::Sample

#endif // CATGEN_SAMPLE_HPP
