// Stands in for the CATLASS header of this name, which the wheel lacks.
#pragma once

#include "visitor_stand_in.hpp"

namespace Catlass::Gemm::Kernel {

template <class BlockMmad, class BlockEpilogue, class BlockScheduler>
using BasicMatmulTlaVisitor = Catgen::StandIn::VisitorKernel<BlockMmad, BlockEpilogue, BlockScheduler, false>;

} // namespace Catlass::Gemm::Kernel
