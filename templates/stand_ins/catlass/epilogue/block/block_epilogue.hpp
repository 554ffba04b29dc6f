// Stands in for the CATLASS header of this name, which the wheel lacks: BlockEpilogue is catgen's vector output.
#pragma once

#include "catlass/epilogue/dispatch_policy.hpp"

#include "../../../../device/catgen/outputs.hpp"

namespace Catlass::Epilogue::Block {

template <class Policy, class ArchTag, class ComputeLength, class EVG_, class ElementC>
struct BlockEpilogue
    : Catgen::VectorOutput<ArchTag, EVG_, ComputeLength::value,
                           std::conditional_t<Policy::USE_UB_WORKSPACE, Catgen::UbWorkspace, Catgen::GmWorkspace<2>>> {
    using EVG = EVG_;
    static constexpr bool USE_UB_WORKSPACE = Policy::USE_UB_WORKSPACE;
};

} // namespace Catlass::Epilogue::Block
