// The kernel of a program with no matmul, and the host code that queues it.
#ifndef CATGEN_ROWS_KERNEL_HPP
#define CATGEN_ROWS_KERNEL_HPP

#include <acl/acl.h>

#include "catlass/arch/resource.hpp"
#include "catlass/status.hpp"

#include "../batch_mode.hpp"
#include "driver.hpp"

namespace Catgen::Rows {

template <class Function>
struct Task {
    typename Function::Params params;
    Layout<Function> layout;
    Shares shares;
    Sharing sharing;
};

template <class ArchTag, class Function>
CATLASS_DEVICE void RunShare(Task<Function> const& task) {
    Shares const& shares = task.shares;
    uint32_t core = AscendC::GetBlockIdx();
    Sharing sharing = task.sharing;
    sharing.segment = core % shares.segments;
    sharing.firstCore = core - sharing.segment;
    uint32_t row = core / shares.segments * shares.rows;
    uint32_t column = sharing.segment * shares.columns;
    uint32_t columns = Min(task.params.n / Function::DIVISOR - column, shares.columns);
    Catlass::Arch::Resource<ArchTag> resource;
    Driver<Function> driver(resource.ubBuf.template GetBufferByByte<uint8_t>(0), task.layout);
    driver(task.params, {0, row, Min(task.params.m - row, shares.rows), column, columns}, sharing);
}

template <class ArchTag, class Function>
__global__ __vector__ void RowsEntry(Task<Function> task) {
    RunShare<ArchTag>(task);
}

#if CATGEN_HAS_BATCH_MODE
// Flags between cores need a mixed kernel, even one with no cube core.
template <class ArchTag, class Function>
__schedmode__(1)
    __global__ __mix__(0, 1) void MeetingEntry(Task<Function> task, [[maybe_unused]] uint64_t syncAddress) {
#if CATLASS_ARCH == 2201
    AscendC::SetSyncBaseAddr(syncAddress);
#endif
    RunShare<ArchTag>(task);
}
#endif

// Atlas A2 starts its cores one after another, each in the time that another takes for some hundreds of elements.
inline uint32_t CoresWorthStarting(double elements, uint32_t cores) {
    constexpr double START = CATLASS_ARCH == 2201 ? 400 : 32;
    return static_cast<uint32_t>(std::fmin(std::ceil(std::sqrt(elements / START)), cores));
}

// Then inputs that are read only once would push out the results, which the next kernel wants.
template <class Function>
bool OverflowsL2(typename Function::Params const& params) {
    constexpr double L2_BYTES = (CATLASS_ARCH == 2201 ? 192 : 128) << 20;
    uint32_t bytes = 0;
    for (Buffer const& buffer : Function::BUFFERS) {
        bytes += (buffer.IsMatrix(Life::LOADED) || buffer.IsMatrix(Life::STORED)) * buffer.scale * buffer.elementBytes;
    }
    return 1.0 * params.m * (params.n / Function::DIVISOR) * bytes > L2_BYTES;
}

template <class ArchTag, class Function>
Catlass::Status Launch(typename Function::Params const& params, uint32_t vectorCores, uint32_t mostElements,
                       uint8_t* exchange, aclrtStream stream) {
    uint32_t cores = CoresWorthStarting(1.0 * params.m * params.n, vectorCores);
    Shares shares = ChooseShares<Function>(params.m, params.n / Function::DIVISOR, cores);
    bool meets = Function::TOTALS > 0 && shares.segments > 1;
    auto layout = ChooseLayout<Function>(Min(shares.rows, params.m), shares.columns, mostElements,
                                         !meets || CATGEN_HAS_BATCH_MODE);
    layout.streams = (layout.keeps || Function::LEVELS == 1) && OverflowsL2<Function>(params);
    Task<Function> task{params, layout, shares, {exchange, 0, 0, shares.segments}};
    if (!meets) {
        RowsEntry<ArchTag, Function><<<shares.cores, nullptr, stream>>>(task);
    } else if constexpr (Function::TOTALS > 0) {
#if CATGEN_HAS_BATCH_MODE
        uint64_t syncAddress = 0; // where the cores' flags live
#if CATLASS_ARCH == 2201
        if (aclrtGetHardwareSyncAddr(reinterpret_cast<void**>(&syncAddress)) != ACL_SUCCESS) {
            return Catlass::Status::kInvalid;
        }
#endif
        MeetingEntry<ArchTag, Function><<<shares.cores, nullptr, stream>>>(task, syncAddress);
#else
        // Each level gets a launch of its own, and the stream's order takes the place of the meeting.
        for (uint32_t level = 0; level < Function::LEVELS; ++level) {
            task.sharing.firstLevel = task.sharing.lastLevel = level;
            RowsEntry<ArchTag, Function><<<shares.cores, nullptr, stream>>>(task);
        }
#endif
    }
    return Catlass::Status::kSuccess;
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_KERNEL_HPP
