// The host's tilings for a matmul on many cores, and for a batch.
#pragma once

#include "lib/matmul/matmul_tiling_base.h"

namespace matmul_tiling {

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t dim) { return set(wishes.cores, dim); }
    virtual int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        return set(wishes.single, {m, n, k});
    }
    virtual int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1, int32_t minM = -1,
                                   int32_t minN = -1, int32_t minK = -1) {
        return set(wishes.mostSingle, {maxM, maxN, maxK}) | set(wishes.leastSingle, {minM, minN, minK});
    }
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return set(wishes.singleUnit, {m, n, k}); }
    void EnableMultiCoreSplitK(bool flag) { wishes.splitsK = flag; }
    void SetSplitK(bool flag) { EnableMultiCoreSplitK(flag); }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
        return set(m, chosen.singleCoreM) | set(n, chosen.singleCoreN) | set(k, chosen.singleCoreK);
    }
    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) { return countCores(dim, mDim, nDim); }
    bool EnableL1BankConflictOptimise() { return false; }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM, int32_t& batchCoreN) {
        batchCoreM = batchCoreN = 1;
        return countCores(dim, mDim, nDim);
    }
};

} // namespace matmul_tiling

CATEMU_TMP_BUF_SIZE(MultiCoreMatmulGetTmpBufSize)
CATEMU_TMP_BUF_SIZE(BatchMatmulGetTmpBufSize)
