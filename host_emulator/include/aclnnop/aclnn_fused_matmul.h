// y = op(x1 @ x2 + bias, x3), where fusedOpType is "", "add", "mul", "relu", "gelu_erf" or "gelu_tanh".
#pragma once

#include "aclnn/aclnn_base.h"

extern "C" {
CATEMU_API aclnnStatus aclnnFusedMatmulGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2, const aclTensor* bias,
                                                        const aclTensor* x3, const char* fusedOpType,
                                                        int8_t cubeMathType, const aclTensor* y,
                                                        uint64_t* workspaceSize, aclOpExecutor** executor);
CATEMU_API aclnnStatus aclnnFusedMatmul(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                        aclrtStream stream);
}
