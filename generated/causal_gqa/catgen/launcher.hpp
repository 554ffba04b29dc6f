// The entry points of catgen's kernel, and the host code that queues them.
#ifndef CATGEN_LAUNCHER_HPP
#define CATGEN_LAUNCHER_HPP

#include <acl/acl.h>

#include "catlass/catlass.hpp"
#include "catlass/status.hpp"

#include "batch_mode.hpp"

namespace Catgen {

template <class Kernel>
CATLASS_DEVICE void RunKernel(typename Kernel::Params const& params, [[maybe_unused]] uint64_t syncAddress) {
#if CATLASS_ARCH == 2201
    if constexpr (Kernel::USES_VECTOR_CORES) {
        AscendC::SetSyncBaseAddr(syncAddress);
    }
#endif
    Kernel kernel;
    kernel(params);
}

template <class Kernel>
__global__ __aicore__ void KernelEntry(typename Kernel::Params params, uint64_t syncAddress) {
    RunKernel<Kernel>(params, syncAddress);
}

#if CATGEN_HAS_BATCH_MODE
template <class Kernel>
__schedmode__(1) __global__ __aicore__ void BatchModeEntry(typename Kernel::Params params, uint64_t syncAddress) {
    RunKernel<Kernel>(params, syncAddress);
}
#endif

// It is used as CATLASS's DeviceGemm is.
template <class Kernel>
class Launcher {
public:
    using Arguments = typename Kernel::Arguments;

    static Catlass::Status CanImplement(Arguments const& args) {
        return Kernel::CanImplement(args) ? Catlass::Status::kSuccess : Catlass::Status::kInvalid;
    }

    static size_t GetWorkspaceSize(Arguments const& args) { return Kernel::GetWorkspaceSize(args); }

    Catlass::Status Initialize(Arguments const& args, uint8_t* workspace) {
        params = Kernel::ToUnderlyingArguments(args, workspace);
        return Catlass::Status::kSuccess;
    }

    Catlass::Status operator()(aclrtStream stream, uint32_t blocks, uint64_t syncAddress = 0) {
        if constexpr (Kernel::HAS_BARRIER) {
#if CATGEN_HAS_BATCH_MODE
            BatchModeEntry<Kernel><<<blocks, nullptr, stream>>>(params, syncAddress);
#else
            // Each step gets a launch of its own, and the stream's order takes the place of the barriers.
            for (typename Kernel::Params own = params; own.step < Kernel::EndStep(params); ++own.step) {
                KernelEntry<Kernel><<<blocks, nullptr, stream>>>(own, syncAddress);
            }
#endif
        } else {
            KernelEntry<Kernel><<<blocks, nullptr, stream>>>(params, syncAddress);
        }
        return Catlass::Status::kSuccess;
    }

private:
    typename Kernel::Params params;
};

} // namespace Catgen

#endif // CATGEN_LAUNCHER_HPP
