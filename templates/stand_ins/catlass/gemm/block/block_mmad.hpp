// Stands in for the CATLASS header of this name, which the wheel lacks: BlockMmadTla is catgen's main loop.
#pragma once

#include "catlass/gemm/dispatch_policy.hpp"

#include "../../../../device/catgen/main_loop.hpp"

namespace Catgen::StandIn {

template <class Policy, class L1TileShape, class L0TileShape, class ElementC, class ElementBias, class TileCopy>
struct PingpongSteps {
    using ArchTag = typename Policy::ArchTag;
    using Fill = std::conditional_t<std::is_void_v<ElementBias>, FillZero,
                                    FillBias<ArchTag, ElementBias, tla::get<1>(L1TileShape{})>>;
    using LoadA =
        Load<Operand::A, ArchTag, typename TileCopy::ElementA, typename TileCopy::LayoutTagA, L1TileShape, L0TileShape>;
    using LoadB =
        Load<Operand::B, ArchTag, typename TileCopy::ElementB, typename TileCopy::LayoutTagB, L1TileShape, L0TileShape>;
    using Buffers = Stages<Min(Policy::L1A_STAGES, Policy::L1B_STAGES), Min(Policy::L0A_STAGES, Policy::L0B_STAGES),
                           Policy::L0C_STAGES>;
    using Loop = MainLoop<Fill, LoadA, LoadB, Mma<LoadA, Policy::USE_HF32_MODE, Policy::ENABLE_UNIT_FLAG>,
                          Store<ArchTag, ElementC, TileCopy::ReluEnable>, Buffers, false>;
};

} // namespace Catgen::StandIn

namespace Catlass::Gemm::Block {

template <class Policy, class L1TileShape, class L0TileShape, class ElementA, class ElementB, class ElementC,
          class ElementBias = void,
          class TileCopy = Tile::PackedTileCopyTla<typename Policy::ArchTag, ElementA, layout::RowMajor, ElementB,
                                                   layout::RowMajor, ElementC, layout::RowMajor, ElementBias>>
struct BlockMmadTla
    : Catgen::StandIn::PingpongSteps<Policy, L1TileShape, L0TileShape, ElementC, ElementBias, TileCopy>::Loop {
    using Steps = Catgen::StandIn::PingpongSteps<Policy, L1TileShape, L0TileShape, ElementC, ElementBias, TileCopy>;

    CATLASS_DEVICE explicit BlockMmadTla(Arch::Resource<typename Policy::ArchTag>& resource) : Steps::Loop(resource) {}

protected:
    int32_t l0CEventList[Policy::L0C_STAGES]; // only here for Catgen::WithUnitFlagFix to set
};

} // namespace Catlass::Gemm::Block
