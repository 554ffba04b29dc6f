// An aclTensor: a strided view of device memory.
#pragma once

#include <string>
#include <vector>

#include "aclnn/acl_meta.h"

struct aclTensor {
    std::vector<int64_t> shape, strides, storageShape;
    int64_t offset;
    aclDataType dataType;
    aclFormat format;
    void* data;

    bool isEmpty() const;
    // Its type, format and shape.
    std::string asJson() const;

    // These move a matrix or a vector in C order, for the running task. They return false after a finding that calls
    // the tensor `name`.
    bool read(const std::string& name, std::string& appendTo) const;
    bool write(const std::string& name, const std::string& bytes) const;
};
