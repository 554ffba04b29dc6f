// Stands in for the CATLASS header of this name, which the wheel lacks.
#pragma once

#include "visitor_stand_in.hpp"

namespace Catlass::Gemm::Kernel {

template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
using BasicMatmulTlaUbVisitor = Catgen::StandIn::VisitorKernel<BlockMmad, BlockEpilogue, BlockScheduler, true>;

} // namespace Catlass::Gemm::Kernel
