// Stands in for the CATLASS header of this name, which the wheel lacks.
#pragma once

#include <acl/acl.h>

#include "catlass/catlass.hpp"
#include "catlass/detail/kernel_adapter.hpp"
#include "catlass/status.hpp"

#include "../../stand_in.hpp"

namespace Catgen::StandIn {

// Stored projects also give it the kernel that they carry.
template <class Kernel>
constexpr bool IS_KNOWN_KERNEL = IS_INSTANCE<MatmulKernel, Kernel>;

template <class BlockMmad, class BlockEpilogue, class Swizzle, bool IN_UB>
constexpr bool IS_KNOWN_KERNEL<VisitorKernel<BlockMmad, BlockEpilogue, Swizzle, IN_UB>> = true;

} // namespace Catgen::StandIn

namespace Catlass::Gemm::Device {

template <class Kernel>
class DeviceGemm {
    CATGEN_STAND_IN_TAKES("the kernels that catgen generates", Catgen::StandIn::IS_KNOWN_KERNEL<Kernel>);

public:
    using Arguments = typename Kernel::Arguments;

    static Status CanImplement(Arguments const& args) {
        return Kernel::CanImplement(args) ? Status::kSuccess : Status::kInvalid;
    }

    static size_t GetWorkspaceSize(Arguments const& args) { return Kernel::GetWorkspaceSize(args); }

    Status Initialize(Arguments const& args, uint8_t* workspace = nullptr, aclrtStream /*stream*/ = nullptr) {
        params = Kernel::ToUnderlyingArguments(args, workspace);
        return Status::kSuccess;
    }

    Status operator()(aclrtStream stream, uint32_t blocks, [[maybe_unused]] uint64_t syncAddress = 0) {
#if CATLASS_ARCH == 2201
        if (syncAddress != 0) {
            KernelAdapter<Kernel><<<blocks, nullptr, stream>>>(params, syncAddress);
            return Status::kSuccess;
        }
#endif
        KernelAdapter<Kernel><<<blocks, nullptr, stream>>>(params);
        return Status::kSuccess;
    }

private:
    typename Kernel::Params params;
};

} // namespace Catlass::Gemm::Device
