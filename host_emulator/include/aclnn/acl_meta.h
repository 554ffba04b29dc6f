// aclnn's tensors and executors.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "acl/acl_base.h"

struct aclTensor;
struct aclOpExecutor;
using aclnnStatus = int32_t;
constexpr aclnnStatus OK = 0;

extern "C" {
CATEMU_API aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                                      const int64_t* stride, int64_t offset, aclFormat format,
                                      const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData);
CATEMU_API aclnnStatus aclDestroyTensor(const aclTensor* tensor);
// These three return an array that the caller frees with delete[].
CATEMU_API aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum);
CATEMU_API aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** storageDims, uint64_t* storageDimsNum);
CATEMU_API aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** stridesValue, uint64_t* stridesNum);
CATEMU_API aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset);
CATEMU_API aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format);
CATEMU_API aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType);
CATEMU_API aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr);
CATEMU_API aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr);
CATEMU_API aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor);
CATEMU_API aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor);
}
