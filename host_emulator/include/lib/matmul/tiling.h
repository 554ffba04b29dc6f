// The Matmul API's templates, and the struct of a constant tiling.
#pragma once

#include "lib/matmul/matmul_config.h"

namespace catemu::matmul {

constexpr MatmulConfig configOf(bool MatmulConfig::* kind, bool longRows, bool manyBatches, bool vectorCopies,
                                BatchMode mode, bool unitFlag) {
    MatmulConfig config{};
    config.*kind = config.enableUBReuse = true;
    config.intrinsicsCheck = longRows;
    config.isNBatch = manyBatches;
    config.enVecND2NZ = vectorCopies;
    config.batchMode = mode;
    config.enUnitFlag = unitFlag;
    return config;
}

#define CATEMU_TAKE(field) config.field = part.field;
#define CATEMU_PART(Part, fields)                                                                                      \
    constexpr void apply(MatmulConfig& config, const Part& part) { fields }
// clang-format off
CATEMU_PART(MatmulShapeParams, CATEMU_TAKE(singleCoreM) CATEMU_TAKE(singleCoreN) CATEMU_TAKE(singleCoreK)
            CATEMU_TAKE(basicM) CATEMU_TAKE(basicN) CATEMU_TAKE(basicK))
CATEMU_PART(MatmulQuantParams, CATEMU_TAKE(isPerTensor) CATEMU_TAKE(hasAntiQuantOffset))
CATEMU_PART(MatmulBatchParams, CATEMU_TAKE(isNBatch) CATEMU_TAKE(batchMode) CATEMU_TAKE(isBiasBatch)
            CATEMU_TAKE(bmmOutMode))
CATEMU_PART(MatmulFuncParams, CATEMU_TAKE(intrinsicsCheck) CATEMU_TAKE(enVecND2NZ) CATEMU_TAKE(enableDoubleCache)
            CATEMU_TAKE(enableL1CacheUB) CATEMU_TAKE(doMTE2Preload) CATEMU_TAKE(iterateOrder) CATEMU_TAKE(scheduleType)
            CATEMU_TAKE(enableReuse) CATEMU_TAKE(enableUBReuse) CATEMU_TAKE(isPartialOutput) CATEMU_TAKE(isA2B2Shared)
            CATEMU_TAKE(isEnableChannelSplit) CATEMU_TAKE(enableKdimReorderLoad)
            CATEMU_TAKE(enableL1BankConflictOptimise) CATEMU_TAKE(enableRelu))
CATEMU_PART(MatmulBiasParams, CATEMU_TAKE(enableSetBias))
// clang-format on
#undef CATEMU_PART
#undef CATEMU_TAKE

} // namespace catemu::matmul

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false, bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1, bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT, bool enUnitFlag = true,
                                       bool enableMixDualMaster = false, BatchOutMode bmmOutMode = SINGLE_BATCH) {
    auto config =
        catemu::matmul::configOf(&MatmulConfig::doNorm, intrinsicsLimit, batchLoop, isVecND2NZ, bmmMode, enUnitFlag);
    config.enableReuse = isMsgReuse;
    config.iterateOrder = iterateOrder;
    config.scheduleType = scheduleType;
    config.enableMixDualMaster = enableMixDualMaster;
    config.bmmOutMode = bmmOutMode;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false, uint32_t doMTE2Preload = 0,
                                    bool isVecND2NZ = false, bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true, bool enableUBReuse = true,
                                    bool enableL1CacheUB = false, bool enableMixDualMaster = false,
                                    bool enableKdimReorderLoad = false, bool enableL1BankConflictOptimise = false) {
    auto config = catemu::matmul::configOf(&MatmulConfig::doMultiDataLoad, intrinsicsLimit, batchLoop, isVecND2NZ,
                                           BatchMode::NONE, enUnitFlag);
    catemu::matmul::apply(config, MatmulQuantParams{isPerTensor, hasAntiQuantOffset});
    config.doMTE2Preload = doMTE2Preload;
    config.enableReuse = isMsgReuse;
    config.enableUBReuse = enableUBReuse;
    config.enableL1CacheUB = enableL1CacheUB;
    config.enableMixDualMaster = enableMixDualMaster;
    config.enableKdimReorderLoad = enableKdimReorderLoad;
    config.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false, bool hasAntiQuantOffset = false) {
    auto config = GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor, hasAntiQuantOffset);
    config.doMultiDataLoad = false;
    config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK, bool intrinsicsLimit = false,
                                      bool batchLoop = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
    auto config =
        catemu::matmul::configOf(&MatmulConfig::doBasicBlock, intrinsicsLimit, batchLoop, false, bmmMode, false);
    catemu::matmul::apply(config, MatmulShapeParams{0, 0, 0, basicM, basicN, basicK});
    return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false, BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true) {
    auto config = catemu::matmul::configOf(&MatmulConfig::doIBShareNorm, intrinsicsLimit, batchLoop, isVecND2NZ,
                                           bmmMode, enUnitFlag);
    config.enableDoubleCache = isDoubleCache;
    return config;
}

constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig(),
                       MM_CFG_BB = GetBasicConfig(128, 128, 128), CFG_IBSHARE_NORM = GetIBShareNormConfig();

template <MatmulConfigMode configMode, class... Parts>
constexpr MatmulConfig GetMMConfig(Parts&&... parts) {
    MatmulConfig config = configMode == MatmulConfigMode::CONFIG_NORM      ? GetNormalConfig()
                          : configMode == MatmulConfigMode::CONFIG_MDL     ? GetMDLConfig()
                          : configMode == MatmulConfigMode::CONFIG_IBSHARE ? GetIBShareNormConfig()
                                                                           : GetSpecialMDLConfig();
    (catemu::matmul::apply(config, parts), ...);
    return config;
}

// A field that is not -1 takes the place of the TCubeTiling's.
struct MatmulApiStaticTiling {
#define CATEMU_FIELD(name) int32_t name = -1;
    CATEMU_CUBE_TILING(CATEMU_FIELD)
#undef CATEMU_FIELD
    MatmulConfig cfg = GetNormalConfig();
};
