// Constants that CANN's library declares for itself, and that operators use all the same.
#pragma once

#include <cstdint>

namespace {
constexpr uint32_t TWO = 2, THREE = 3, FOUR = 4, FIVE = 5, SIX = 6, SEVEN = 7, EIGHT = 8, NINE = 9, TWELVE = 12,
                   SIXTEEN = 16, THIRTY_TWO = 32;
} // namespace

#if CATEMU_ARCH == 2201
namespace AscendC {
constexpr uint32_t TWO_DIM = 2;
constexpr float FP32_MIN_V2 = -8.8, FP32_MAX_V2 = 8.8, DOUBLE_X = 2;
} // namespace AscendC
#endif
