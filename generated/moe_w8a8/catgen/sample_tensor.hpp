// An aclTensor over a sample's buffer.
#ifndef CATGEN_SAMPLE_TENSOR_HPP
#define CATGEN_SAMPLE_TENSOR_HPP

#include <aclnn/acl_meta.h>

#include "catgen/sample.hpp"

namespace Catgen::Sample {

class Tensor {
public:
    // The shape is the logical one. A column-major matrix is a transposed view, and a zN one is FRACTAL_NZ,
    // in strips of `width` columns.
    Tensor(Buffer const& buffer, aclDataType type, std::vector<size_t> const& extents,
           Layout layout = Layout::ROW_MAJOR, int64_t width = 0) {
        std::vector<int64_t> shape(extents.begin(), extents.end()), storage = shape, strides(shape.size(), 1);
        size_t last = shape.size() - 1;
        for (size_t axis = last; axis > 0; --axis) {
            strides[axis - 1] = strides[axis] * shape[axis];
        }
        if (layout == Layout::COLUMN_MAJOR) {
            strides[last - 1] = 1;
            strides[last] = storage[last] = shape[last - 1];
            storage[last - 1] = shape[last];
        } else if (layout == Layout::ZN) {
            storage.resize(last - 1);
            storage.insert(storage.end(), {(shape[last] + width - 1) / width, (shape[last - 1] + 15) / 16, 16, width});
        }
        handle = aclCreateTensor(shape.data(), shape.size(), type, strides.data(), 0,
                                 layout == Layout::ZN ? ACL_FORMAT_FRACTAL_NZ : ACL_FORMAT_ND, storage.data(),
                                 storage.size(), buffer.device);
        Require(handle != nullptr, "aclCreateTensor");
    }
    Tensor(Tensor const&) = delete;
    ~Tensor() { aclDestroyTensor(handle); }

    aclTensor* handle = nullptr;
};

} // namespace Catgen::Sample

#endif // CATGEN_SAMPLE_TENSOR_HPP
