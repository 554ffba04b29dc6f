// catgen's kernel behind the arguments of CATLASS's two visitor kernels.
#pragma once

#include <tiling/platform/platform_ascendc.h>

#include "../../../../device/catgen/matmul_kernel.hpp"
#include "../../stand_in.hpp"

namespace Catlass::Gemm::Block {
template <class, class, class, class, class, class, class, class>
struct BlockMmadTla;
template <uint32_t, uint32_t>
struct GemmIdentityBlockSwizzle;
} // namespace Catlass::Gemm::Block

namespace Catlass::Epilogue::Block {
template <class, class...>
class BlockEpilogue;
}

namespace Catgen::StandIn {

template <class BlockMmad>
struct Unwrapped {
    using Type = BlockMmad;
};

template <class BlockMmad>
struct Unwrapped<WithUnitFlagFix<BlockMmad>> {
    using Type = BlockMmad;
};

template <class Swizzle>
constexpr bool IS_IDENTITY_SWIZZLE = false;

template <uint32_t BAND, uint32_t DIRECTION>
constexpr bool IS_IDENTITY_SWIZZLE<Catlass::Gemm::Block::GemmIdentityBlockSwizzle<BAND, DIRECTION>> = true;

template <class BlockMmad, class BlockEpilogue, class Swizzle, bool IN_UB>
class VisitorKernel {
    using Mmad = typename Unwrapped<BlockMmad>::Type;
    CATGEN_STAND_IN_TAKES("BlockMmadTla, BlockEpilogue and GemmIdentityBlockSwizzle in a visitor kernel",
                          IS_INSTANCE<Catlass::Gemm::Block::BlockMmadTla, Mmad>&& IS_INSTANCE<
                              Catlass::Epilogue::Block::BlockEpilogue, BlockEpilogue>&& IS_IDENTITY_SWIZZLE<Swizzle>);
    CATGEN_STAND_IN_TAKES("a unit flag inside Catgen::WithUnitFlagFix",
                          !Mmad::HAS_UNIT_FLAG || !std::is_same_v<Mmad, BlockMmad>);
    CATGEN_STAND_IN_TAKES("a main loop, an epilogue and a kernel that agree on the workspace and its type",
                          Mmad::STORES_TO_UB == IN_UB && BlockEpilogue::USE_UB_WORKSPACE == IN_UB &&
                              std::is_same_v<typename Mmad::ElementC, typename BlockEpilogue::ElementC>);

    using BareLoop = typename Mmad::Loop;
    struct Loop : BareLoop {
        CATLASS_DEVICE explicit Loop(Catlass::Arch::Resource<typename Mmad::ArchTag>& resource) : BareLoop(resource) {
            assert(BlockMmad(resource).HasEventId() &&
                   "the stand-in takes only a WithUnitFlagFix that sets event id 0; give --catlass a checkout");
        }
    };
    using Kernel = MatmulKernel<Loop, typename BlockEpilogue::Output, BatchTiles<Swizzle>, WholeK>;

public:
    using Params = typename Kernel::Params;

    struct Arguments {
        Catlass::GemmCoord problemShape;
        GM_ADDR ptrA;
        typename Mmad::LayoutA layoutA;
        GM_ADDR ptrB;
        typename Mmad::LayoutB layoutB;
        GM_ADDR ptrC; // unused, as in CATLASS: the graph stores the result
        typename Mmad::LayoutC layoutC;
        GM_ADDR ptrBias;
        typename BlockEpilogue::EVG::Arguments evg_args;
    };

    static bool CanImplement(Arguments const& args) { return Kernel::CanImplement(Converted(args)); }

    static size_t GetWorkspaceSize(Arguments const& args) { return Kernel::GetWorkspaceSize(Converted(args)); }

    static Params ToUnderlyingArguments(Arguments const& args, uint8_t* workspace) {
        return Kernel::ToUnderlyingArguments(Converted(args), workspace);
    }

    CATLASS_DEVICE VisitorKernel() {}

    CATLASS_DEVICE void operator()(Params const& params) { kernel(params); }

private:
    static typename Kernel::Arguments Converted(Arguments const& args) {
        return {{{args.problemShape}, args.ptrA, args.layoutA, 0, args.ptrB, args.layoutB, 0},
                args.evg_args,
                platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAic()};
    }

    Kernel kernel;
};

} // namespace Catgen::StandIn
