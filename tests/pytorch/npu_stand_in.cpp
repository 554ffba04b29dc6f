// What an op needs of libtorch_npu, on the emulator's ACL: an allocator, copies, and a stream with a queue before it.
#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include "torch_npu/csrc/core/npu/NPUFormat.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

namespace {

const c10::Device npu(c10::kPrivateUse1, 0);
std::vector<std::function<int()>> queue;
std::vector<void*> released;
int64_t format = ACL_FORMAT_ND, waits = 0, allocations = 0;

aclrtStream theStream() {
    static aclrtStream stream = [] {
        aclrtStream made = nullptr;
        TORCH_CHECK(aclInit(nullptr) == 0 && aclrtSetDevice(0) == 0 && aclrtCreateStream(&made) == 0);
        return made;
    }();
    return stream;
}

void wait() {
    ++waits;
    auto tasks = std::exchange(queue, {});
    for (auto& task : tasks) {
        TORCH_CHECK(task() == 0, "a launch failed");
    }
    TORCH_CHECK(aclrtSynchronizeStream(theStream()) == 0);
    for (void* address : std::exchange(released, {})) {
        aclrtFree(address);
    }
}

// As with torch_npu's, memory that is let go stays good for the work that was queued before.
struct Allocator : c10::Allocator {
    c10::DataPtr allocate(size_t bytes) override {
        void* data = nullptr;
        theStream();
        ++allocations;
        TORCH_CHECK(bytes == 0 || aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
        return {data, data, [](void* address) { released.push_back(address); }, npu};
    }
    void copy_data(void*, const void*, size_t) const override { TORCH_CHECK(false); }
} allocator;

const c10::DispatchKeySet keys(c10::DispatchKey::PrivateUse1);
using Type = std::optional<at::ScalarType>;
using Layout = std::optional<at::Layout>;
using Device = std::optional<at::Device>;

at::Tensor empty(at::IntArrayRef size, Type type, Layout, Device, std::optional<bool>,
                 std::optional<at::MemoryFormat> order) {
    return at::detail::empty_generic(size, &allocator, keys, c10::dtype_or_default(type), order);
}

at::Tensor emptyStrided(at::IntArrayRef size, at::IntArrayRef stride, Type type, Layout, Device, std::optional<bool>) {
    return at::detail::empty_strided_generic(size, stride, &allocator, keys, c10::dtype_or_default(type));
}

at::Tensor copyFrom(const at::Tensor& from, const at::Tensor& to, bool) {
    TORCH_CHECK(from.strides() == to.strides() && from.dtype() == to.dtype() && from.is_cpu() != to.is_cpu());
    wait();
    auto kind = to.is_cpu() ? ACL_MEMCPY_DEVICE_TO_HOST : ACL_MEMCPY_HOST_TO_DEVICE;
    TORCH_CHECK(to.nbytes() == 0 || aclrtMemcpy(to.data_ptr(), to.nbytes(), from.data_ptr(), to.nbytes(), kind) == 0);
    return to;
}

at::Tensor& zero(at::Tensor& tensor) {
    queue.push_back(
        [=] { return aclrtMemsetAsync(tensor.data_ptr(), tensor.nbytes(), 0, tensor.nbytes(), theStream()); });
    return tensor;
}

struct Hooks : at::PrivateUse1HooksInterface {
    bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
};
const bool hooked = (at::RegisterPrivateUse1HooksInterface(new Hooks), true);

using Guard = c10::impl::NoOpDeviceGuardImpl<c10::kPrivateUse1>;
C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

} // namespace

c10_npu::NPUStream c10_npu::getCurrentNPUStream(c10::DeviceIndex) {
    return NPUStream(NPUStream::UNCHECKED, c10::Stream(c10::Stream::DEFAULT, npu));
}

aclrtStream c10_npu::NPUStream::stream(const bool needsEmptyQueue) const {
    if (needsEmptyQueue) {
        wait();
    }
    return theStream();
}

void at_npu::native::OpCommand::RunOpApi(const std::string&, std::function<int()> task, bool sync) {
    queue.push_back(std::move(task));
    if (sync) {
        wait();
    }
}

int64_t at_npu::native::get_npu_format(const at::Tensor&) { return format; }

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
    library.impl("empty.memory_format", empty);
    library.impl("empty_strided", emptyStrided);
    library.impl("_copy_from", copyFrom);
    library.impl("zero_", zero);
    library.impl("view", at::native::view);
    library.impl("as_strided", at::native::as_strided_tensorimpl);
    library.impl("_reshape_alias", at::native::_reshape_alias);
}

TORCH_LIBRARY(stand_in, library) {
    library.def("waits", [] { return waits; });
    library.def("allocations", [] { return allocations; });
    library.def("released", [] { return static_cast<int64_t>(released.size()); });
    library.def("set_format", [](int64_t chosen) { format = chosen; });
}
