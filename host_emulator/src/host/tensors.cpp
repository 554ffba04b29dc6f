#include "host/tensors.h"

#include <algorithm>
#include <cstring>

#include "host/acl.h"
#include "host/process.h"
#include "host/streams.h"
#include "opdev/op_errno.h"

using namespace catemu;

namespace {

struct DataType {
    aclDataType code;
    const char* name;
    size_t size;
};

constexpr DataType dataTypes[] = {
    {ACL_FLOAT, "float32", 4},  {ACL_FLOAT16, "float16", 2},     {ACL_BF16, "bfloat16", 2},
    {ACL_DOUBLE, "float64", 8}, {ACL_INT8, "int8", 1},           {ACL_INT16, "int16", 2},
    {ACL_INT32, "int32", 4},    {ACL_INT64, "int64", 8},         {ACL_UINT8, "uint8", 1},
    {ACL_UINT16, "uint16", 2},  {ACL_UINT32, "uint32", 4},       {ACL_UINT64, "uint64", 8},
    {ACL_BOOL, "bool", 1},      {ACL_COMPLEX64, "complex64", 8}, {ACL_COMPLEX128, "complex128", 16},
};

const DataType* find(aclDataType code) {
    const auto found = std::find_if(std::begin(dataTypes), std::end(dataTypes),
                                    [&](const DataType& type) { return type.code == code; });
    return found == std::end(dataTypes) ? nullptr : found;
}

// Calls `visit(memory, box)` for each run of neighbouring elements, in C order, until it returns false.
template <class Visitor>
bool forEachRun(const aclTensor& tensor, const std::string& name, Use use, Visitor visit) {
    if (tensor.isEmpty()) {
        return true;
    }
    const int64_t size = aclDataTypeSize(tensor.dataType);
    const int64_t rows = tensor.shape.size() == 2 ? tensor.shape[0] : 1, columns = tensor.shape.back();
    // A stride that is cut short here is out of bounds all the same, and no product overflows.
    const auto inBytes = [&](int64_t stride, int64_t extent) {
        const int64_t limit = (int64_t{1} << 56) / extent;
        return std::clamp(stride, -limit, limit) * size;
    };
    const int64_t down = inBytes(tensor.strides[0], rows), across = inBytes(tensor.strides.back(), columns);
    const int64_t height = down * (rows - 1), width = across * (columns - 1);
    const int64_t lowest = std::min<int64_t>(height, 0) + std::min<int64_t>(width, 0);
    Box span;
    Memory* memory = deviceRange(name.c_str(), static_cast<uint8_t*>(tensor.data) + tensor.offset * size + lowest,
                                 std::abs(height) + std::abs(width) + size, span);
    const int64_t first = span.offset - lowest;
    if (memory && (across == size || down == size)) {
        const Box box =
            across == size ? Box{first, columns * size, rows, down} : Box{first, rows * size, columns, across};
        Task::running()->touch(*memory, box, use);
    } else {
        for (int64_t row = 0; memory && row < rows; ++row) {
            Task::running()->touch(*memory, {first + row * down, size, columns, across}, use);
        }
    }
    const int64_t run = across == size ? columns : 1;
    for (int64_t row = 0; memory && row < rows; ++row) {
        for (int64_t column = 0; column < columns; column += run) {
            if (!visit(*memory, Box{first + row * down + column * across, run * size})) {
                return false;
            }
        }
    }
    return memory != nullptr;
}

aclnnStatus copyOut(const aclTensor* tensor, std::vector<int64_t> aclTensor::* field, int64_t** values,
                    uint64_t* count) {
    if (!tensor || !values || !count) {
        return ACLNN_ERR_PARAM_NULLPTR;
    }
    *count = (tensor->*field).size();
    *values = new int64_t[*count];
    std::copy_n((tensor->*field).begin(), *count, *values);
    return OK;
}

template <class Value>
aclnnStatus get(const aclTensor* tensor, Value aclTensor::* field, Value* value) {
    if (!tensor || !value) {
        return ACLNN_ERR_PARAM_NULLPTR;
    }
    *value = tensor->*field;
    return OK;
}

} // namespace

bool aclTensor::isEmpty() const { return std::count(shape.begin(), shape.end(), 0) > 0; }

std::string aclTensor::asJson() const {
    const std::string type = find(dataType) ? find(dataType)->name : catemu::format("aclDataType %d", dataType);
    const std::string layout = format == ACL_FORMAT_ND           ? "ND"
                               : format == ACL_FORMAT_FRACTAL_NZ ? "FRACTAL_NZ"
                                                                 : catemu::format("aclFormat %d", format);
    std::string extents;
    for (const int64_t extent : shape) {
        extents += (extents.empty() ? "" : ",") + std::to_string(extent);
    }
    return catemu::format(R"({"dtype":"%s","format":"%s","shape":[%s]})", type.c_str(), layout.c_str(),
                          extents.c_str());
}

bool aclTensor::read(const std::string& name, std::string& appendTo) const {
    return forEachRun(*this, name, Use::Read, [&](Memory& memory, const Box& box) {
        if (memory.anyUndefined(box)) {
            memory.requireDefined(box, name, unwindStack());
            publishFindings();
            return false;
        }
        appendTo.append(reinterpret_cast<const char*>(memory.data + box.offset), box.bytes);
        return true;
    });
}

bool aclTensor::write(const std::string& name, const std::string& bytes) const {
    const char* next = bytes.data();
    return forEachRun(*this, name, Use::Write, [&](Memory& memory, const Box& box) {
        std::memcpy(memory.data + box.offset, next, box.bytes);
        memory.define(box);
        next += box.bytes;
        return true;
    });
}

size_t aclDataTypeSize(aclDataType dataType) { return find(dataType) ? find(dataType)->size : 0; }

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType, const int64_t* stride,
                           int64_t offset, aclFormat format, const int64_t* storageDims, uint64_t storageDimsNum,
                           void* tensorData) {
    if ((!viewDims && viewDimsNum > 0) || (!storageDims && storageDimsNum > 0)) {
        return nullptr;
    }
    std::vector<int64_t> strides(viewDimsNum);
    for (int64_t axis = viewDimsNum - 1, dense = 1; axis >= 0; dense *= viewDims[axis--]) {
        strides[axis] = stride ? stride[axis] : dense;
    }
    return new aclTensor{{viewDims, viewDims + viewDimsNum},
                         strides,
                         {storageDims, storageDims + storageDimsNum},
                         offset,
                         dataType,
                         format,
                         tensorData};
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) {
    delete tensor;
    return OK;
}

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum) {
    return copyOut(tensor, &aclTensor::shape, viewDims, viewDimsNum);
}

aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** storageDims, uint64_t* storageDimsNum) {
    return copyOut(tensor, &aclTensor::storageShape, storageDims, storageDimsNum);
}

aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** stridesValue, uint64_t* stridesNum) {
    return copyOut(tensor, &aclTensor::strides, stridesValue, stridesNum);
}

aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
    return get(tensor, &aclTensor::offset, offset);
}

aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) { return get(tensor, &aclTensor::format, format); }

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) {
    return get(tensor, &aclTensor::dataType, dataType);
}

aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) { return get(tensor, &aclTensor::data, addr); }

aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr) {
    if (!tensor) {
        return ACLNN_ERR_PARAM_NULLPTR;
    }
    tensor->data = addr;
    return OK;
}
