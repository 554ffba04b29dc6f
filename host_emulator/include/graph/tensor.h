// The shape of a tensor in host code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/types.h"

namespace ge {

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims(dims) {}

    size_t GetDimNum() const { return dims.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims.size() ? dims[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims; }
    // 0 if it has no axes.
    int64_t GetShapeSize() const {
        int64_t size = !dims.empty();
        for (const int64_t length : dims) {
            size *= length;
        }
        return size;
    }

private:
    std::vector<int64_t> dims;
};

} // namespace ge
