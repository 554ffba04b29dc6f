// Stands in for the CATLASS header of this name, which the wheel lacks.
#pragma once

#include "../../../../device/catgen/swizzle.hpp"
#include "../../stand_in.hpp"

namespace Catlass::Gemm::Block {

template <uint32_t BAND = 1, uint32_t DIRECTION = 0>
struct GemmIdentityBlockSwizzle : Catgen::BandSwizzle<BAND, DIRECTION> {
    CATGEN_STAND_IN_TAKES("bands of 1 to 1024 tiles, in direction 0 or 1", BAND >= 1 && BAND <= 1024 && DIRECTION < 2);

    using Catgen::BandSwizzle<BAND, DIRECTION>::BandSwizzle;
};

} // namespace Catlass::Gemm::Block
