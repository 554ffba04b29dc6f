// MatmulImpl: the Matmul API as a cube core calls it.
#pragma once

#include "lib/matmul/matmul_object.h"

CATEMU_BEGIN_DEVICE_API

namespace AscendC {

template <CATEMU_MATMUL_PARAMETERS, class = void>
class MatmulImpl : public CATEMU_MATMUL_BASE {
public:
    void SetBatchNum(int32_t batchA, int32_t batchB) { batches = {batchA, batchB}; }
    // How many results leave L0C together, which changes only speed.
    void SetNBatchOutNum(int32_t) {}

#define CATEMU_BATCH(Tensor)                                                                                           \
    void IterateBatch(const Tensor<typename C_TYPE::T>& c, bool enPartialSum, uint8_t enAtomic,                        \
                      bool enSequentialWrite, uint32_t matrixStrideA = 0, uint32_t matrixStrideB = 0,                  \
                      uint32_t /*matrixStrideC*/ = 0) {                                                                \
        const int64_t all = this->object.tiling.BatchNum;                                                              \
        catemu::matmul::iterateBatches(this->object, {c.address, enAtomic, enSequentialWrite},                         \
                                       {batches.a ? batches.a : all, batches.b ? batches.b : all, matrixStrideA,       \
                                        matrixStrideB, 1, enPartialSum});                                              \
    }
    CATEMU_BATCH(GlobalTensor)
    CATEMU_BATCH(LocalTensor)
#undef CATEMU_BATCH

private:
    catemu::matmul::Batches batches{0, 0};
};

} // namespace AscendC

CATEMU_END_DEVICE_API
