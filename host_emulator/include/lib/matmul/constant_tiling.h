// A Matmul tiling that is worked out while compiling. It is valid, and need not be the one that CANN would choose.
#pragma once

#include "lib/matmul/matmul_types.h"

namespace AscendC {

template <class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& mmCFG, int32_t l1Size = Impl::L1_SIZE) {
    MatmulApiStaticTiling tiling;
    tiling.cfg = mmCFG;
    if (!mmCFG.basicM || !mmCFG.basicN || !mmCFG.basicK) {
        return tiling;
    }
    const int32_t m = tiling.baseM = mmCFG.basicM, n = tiling.baseN = mmCFG.basicN, k = tiling.baseK = mmCFG.basicK;
    const int32_t kBytes = k * SizeOfBits<typename A_TYPE::T>::value / 8, halfOfL0 = 32 * 1024;
    tiling.dbL0A = m * kBytes <= halfOfL0 ? 2 : 1;
    tiling.dbL0B = n * kBytes <= halfOfL0 ? 2 : 1;
    tiling.isBias = mmCFG.enableSetBias;
    if (!mmCFG.singleCoreM || !mmCFG.singleCoreN || !mmCFG.singleCoreK) {
        return tiling;
    }
    tiling.M = tiling.singleCoreM = mmCFG.singleCoreM;
    tiling.N = tiling.singleCoreN = mmCFG.singleCoreN;
    tiling.Ka = tiling.Kb = tiling.singleCoreK = mmCFG.singleCoreK;
    const int32_t fitting = (l1Size - 12 * n) / (2 * (m + n) * (kBytes + k / 32)); // beside a bias and scales
    tiling.stepKa = tiling.stepKb = std::max(1, std::min(fitting, Ceil(tiling.Ka, k)));
    tiling.depthA1 = tiling.depthB1 = fitting > 0 ? 2 * tiling.stepKa : 1;
    tiling.stepM = tiling.stepN = tiling.dbL0C = 1;
    tiling.iterateOrder = tiling.transLength = tiling.shareMode = tiling.shareUbSize = 0;
    tiling.shareL1Size = tiling.depthA1 * (m + n) * kBytes;
    tiling.shareL0CSize = 4 * m * n;
    return tiling;
}

} // namespace AscendC
