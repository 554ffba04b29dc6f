// Queues a kernel on torch_npu's current stream, with a workspace from torch's allocator. The host does not wait.
#pragma once

#include <algorithm>

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include "torch_npu/csrc/core/npu/NPUFormat.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

namespace {

class Launch {
public:
    explicit Launch(char const* op) : op(op) {}

    void* Address(char const* name, at::Tensor const& tensor) {
        // Strides say nothing of a tensor in one of the NPU's own formats.
        int64_t format = at_npu::native::get_npu_format(tensor);
        TORCH_CHECK_VALUE(format == ACL_FORMAT_ND || format == ACL_FORMAT_NCHW || format == ACL_FORMAT_NCDHW, op, ": ",
                          name, " has the NPU's format ", format, "; torch_npu.npu_format_cast(", name,
                          ", 2) makes it ND");
        device = tensor.device();
        return tensor.data_ptr();
    }

    // The kernel refuses the largest size, and so any that would not fit.
    static uint32_t Size(int64_t size) { return static_cast<uint32_t>(std::min<int64_t>(size, UINT32_MAX)); }

    template <class Fields>
    void Queue(Fields const& fields, char const* (*plan)(Fields const*, size_t*),
               int (*launch)(Fields const*, void*, void*)) {
        c10::DeviceGuard guard(device);
        size_t bytes = 0;
        char const* refusal = plan(&fields, &bytes);
        TORCH_CHECK_VALUE(refusal == nullptr, op, ": ", refusal);
        at::Tensor scratch;
        if (bytes > 0) {
            scratch = at::empty({static_cast<int64_t>(bytes)}, at::TensorOptions(device).dtype(at::kByte));
        }
        void* workspace = scratch.defined() ? scratch.data_ptr() : nullptr;
        // torch_npu launches from a queue and a thread of its own, and this keeps our place there. The task holds no
        // tensor: the allocator reuses memory in the stream's order, and letting a tensor go can need Python's lock.
        aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
        at_npu::native::OpCommand::RunOpApi(op, [=] { return launch(&fields, workspace, stream); });
    }

private:
    char const* op;
    c10::Device device = c10::kPrivateUse1;
};

} // namespace
