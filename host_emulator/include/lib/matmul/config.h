// The template arguments of the Matmul API.
#pragma once

#include "kernel_operator.h"

CATEMU_BEGIN_DEVICE_API

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };

// Only doMultiDataLoad, enableKdimReorderLoad and iterateOrder change what is emulated. The rest change speed.
struct MatmulConfig {
    bool doNorm = true, doMultiDataLoad = false, intrinsicsCheck = false, enVecND2NZ = false, enUnitFlag = true;
    uint32_t doMTE2Preload = 0;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    bool enableKdimReorderLoad = false;
};

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool /*batchLoop*/ = false,
                                       bool vectorNd2Nz = false, BatchMode = BatchMode::BATCH_LESS_THAN_L1,
                                       bool /*isMsgReuse*/ = true, IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType = ScheduleType::INNER_PRODUCT, bool unitFlag = true) {
    return {true, false, intrinsicsLimit, vectorNd2Nz, unitFlag, 0, order};
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool /*batchLoop*/ = false, uint32_t preload = 0,
                                    bool vectorNd2Nz = false, bool /*isPerTensor*/ = false,
                                    bool /*hasAntiQuantOffset*/ = false, bool unitFlag = false,
                                    bool /*isMsgReuse*/ = true, bool /*enableUBReuse*/ = true,
                                    bool /*enableL1CacheUB*/ = false, bool mixDualMaster = false,
                                    bool reordersK = false, bool /*enableL1BankConflictOptimise*/ = false) {
    if (mixDualMaster) {
        catemu::unsupported("enableMixDualMaster");
    }
    return {false, true, intrinsicsLimit, vectorNd2Nz, unitFlag, preload, IterateOrder::UNDEF, reordersK};
}

constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig();

namespace AscendC {

template <TPosition position, CubeFormat layout, class Element, bool mayTranspose = false>
struct MatmulType {
    static constexpr TPosition pos = position;
    static constexpr CubeFormat format = layout;
    static constexpr bool isTrans = mayTranspose;
    using T = Element;
};

} // namespace AscendC

CATEMU_END_DEVICE_API
