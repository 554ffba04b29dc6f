// Stands in for the CATLASS header of this name, which the wheel lacks: BlockEpilogue names catgen's vector output.
#pragma once

#include "catlass/epilogue/dispatch_policy.hpp"

#include "../../../../device/catgen/outputs.hpp"
#include "../../stand_in.hpp"

namespace Catlass::Epilogue::Block {

template <class Policy, class... Parameters>
class BlockEpilogue {
    CATGEN_STAND_IN_TAKES("EpilogueVisitor on the Ascend 950", DEPENDENT_FALSE<Policy>);
};

template <bool IN_UB, class ComputeLength, class EVG_, class ElementC_>
class BlockEpilogue<EpilogueVisitor<IN_UB>, Arch::Ascend950, ComputeLength, EVG_, ElementC_> {
public:
    using EVG = EVG_;
    using ElementC = ElementC_;
    static constexpr bool USE_UB_WORKSPACE = IN_UB;

private:
    template <class, class, class, bool>
    friend class Catgen::StandIn::VisitorKernel;

    CATGEN_STAND_IN_TAKES("a compute length that is a multiple of 32",
                          ComputeLength::value > 0 && ComputeLength::value % BYTE_PER_C0 == 0);

    using Output = Catgen::VectorOutput<Arch::Ascend950, EVG, ComputeLength::value,
                                        std::conditional_t<IN_UB, Catgen::UbWorkspace, Catgen::GmWorkspace<2>>>;
};

} // namespace Catlass::Epilogue::Block
