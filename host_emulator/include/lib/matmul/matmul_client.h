// The calls that a Matmul object has only in a mixed kernel, where a vector core has its cube core work for it.
#pragma once

#include "lib/matmul/matmul_object.h"

CATEMU_BEGIN_DEVICE_API

namespace AscendC {

template <CATEMU_MATMUL_PARAMETERS>
class MatmulClient : public CATEMU_MATMUL_BASE {
    using Base = CATEMU_MATMUL_BASE;
    using Result = typename C_TYPE::T;

public:
    using Base::GetTensorC;

    void WaitIterateAll() { catemu::matmul::waitForFlag(this->object); }
    void WaitIterateBatch() { WaitIterateAll(); }

    template <bool sync = true>
    GlobalTensor<Result> GetTensorC(uint8_t /*enAtomic*/ = 0, bool /*enSequentialWrite*/ = false) {
        return cached(0, {});
    }
    void AsyncGetTensorC(const LocalTensor<Result>& c) { cached(0, c.address); }
    // A copy to UB has ended when its call returns.
    void WaitGetTensorC() {}

    template <bool sync = true, bool waitIterateBatch = false>
    void IterateBatch(const GlobalTensor<Result>& gm, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                      uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t /*matrixStrideC*/ = 0,
                      bool enPartialSum = false, uint8_t enAtomic = 0) {
        this->needsMode(ITERATE_MODE_BATCH);
        catemu::matmul::iterateBatches(this->object,
                                       {gm.address, enAtomic, enSequentialWrite, sync, !sync && waitIterateBatch},
                                       {batchA, batchB, matrixStrideA, matrixStrideB, 1, enPartialSum});
    }

    template <bool sync = true>
    void IterateBatch(const LocalTensor<Result>& ubCmatrix, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                      uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t /*matrixStrideC*/ = 0,
                      bool enPartialSum = false, uint8_t enAtomic = 0) {
        this->needs(sync, "IterateBatch into UB cannot be asynchronous");
        this->needsMode(ITERATE_MODE_BATCH);
        catemu::matmul::iterateBatches(this->object, {ubCmatrix.address, enAtomic, enSequentialWrite},
                                       {batchA, batchB, matrixStrideA, matrixStrideB, 1, enPartialSum});
    }

    template <bool sync = true, bool waitIterateBatch = false>
    void IterateNBatch(uint32_t batchLoop, uint32_t batchA, uint32_t batchB, bool enSequentialWrite,
                       uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0, uint32_t /*matrixStrideC*/ = 0,
                       bool enPartialSum = false, uint8_t enAtomic = 0) {
        this->needs(Base::config.isNBatch, "IterateNBatch needs MatmulConfig's isNBatch");
        this->needsMode(ITERATE_MODE_N_BATCH);
        catemu::matmul::iterateBatches(
            this->object, {this->object.workspace, enAtomic, enSequentialWrite, sync, !sync && waitIterateBatch},
            {batchA, batchB, matrixStrideA, matrixStrideB, batchLoop, enPartialSum});
    }

#define CATEMU_GET_BATCH(Name)                                                                                         \
    template <bool sync = true>                                                                                        \
    GlobalTensor<Result> Name(uint32_t batchA, uint32_t batchB, bool /*enSequentialWrite*/ = false) {                  \
        return cached(std::max(batchA, batchB), {});                                                                   \
    }                                                                                                                  \
    template <bool sync = true>                                                                                        \
    void Name(const LocalTensor<Result>& c, uint32_t batchA, uint32_t batchB, bool /*enSequentialWrite*/ = false) {    \
        cached(std::max(batchA, batchB), c.address);                                                                   \
    }
    CATEMU_GET_BATCH(GetBatchTensorC)
    CATEMU_GET_BATCH(GetBatchC)
#undef CATEMU_GET_BATCH

private:
    GlobalTensor<Result> cached(int64_t batches, const catemu::Address& copyTo) {
        const catemu::Address start = catemu::matmul::takeCached(this->object, batches, copyTo);
        GlobalTensor<Result> tensor;
        tensor.SetGlobalBuffer((__gm__ Result*)(start.origin + start.offset));
        return tensor;
    }
};

} // namespace AscendC

CATEMU_END_DEVICE_API
