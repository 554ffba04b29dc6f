// catgen's kernel behind the arguments of CATLASS's two visitor kernels.
#pragma once

#include <tiling/platform/platform_ascendc.h>

#include "../../../../device/catgen/matmul_kernel.hpp"

namespace Catgen::StandIn {

template <class BlockMmad, class BlockEpilogue, class Swizzle, bool IN_UB>
class VisitorKernel : public MatmulKernel<BlockMmad, BlockEpilogue, BatchTiles<Swizzle>, WholeK> {
    using Kernel = MatmulKernel<BlockMmad, BlockEpilogue, BatchTiles<Swizzle>, WholeK>;
    static_assert(BlockEpilogue::USE_UB_WORKSPACE == IN_UB, "The kernel and its epilogue differ on the workspace");
    static_assert(std::is_void_v<typename BlockMmad::ElementBias>,
                  "A bias in the main loop of a visitor kernel needs a CATLASS checkout");

public:
    struct Arguments {
        Catlass::GemmCoord problemShape;
        GM_ADDR ptrA;
        typename BlockMmad::LayoutA layoutA;
        GM_ADDR ptrB;
        typename BlockMmad::LayoutB layoutB;
        GM_ADDR ptrC; // unused, as in CATLASS: the graph stores the result
        typename BlockMmad::LayoutC layoutC;
        GM_ADDR ptrBias;
        typename BlockEpilogue::EVG::Arguments evg_args;

        operator typename Kernel::Arguments() const {
            return {{{problemShape}, ptrA, layoutA, 0, ptrB, layoutB, 0},
                    evg_args,
                    platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic()};
        }
    };

    CATLASS_DEVICE VisitorKernel() {}
};

} // namespace Catgen::StandIn
