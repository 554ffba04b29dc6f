// The normalisations, their gradients, and Welford's running statistics.
#pragma once

#include "highlevel/operands.h"
#include "highlevel/tilings.h"

// clang-format off
namespace AscendC {

struct LayerNormConfig { bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true; };
constexpr LayerNormConfig LNCFG_NORM;
struct LayerNormPara { uint32_t aLength, rLength, rLengthWithPadding; };
struct LayerNormGradShapeInfo { DataFormat dataFormat = DataFormat::ND; };

struct NormalizeConfig {
    ReducePattern reducePattern = ReducePattern::AR;
    int32_t aLength = -1;
    bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
constexpr NormalizeConfig GetNormalizeConfig(bool isNoBeta, bool isNoGamma) {
    return {ReducePattern::AR, -1, isNoBeta, isNoGamma};
}
constexpr NormalizeConfig NLCFG_NORM, NLCFG_NOBETA = GetNormalizeConfig(true, false),
    NLCFG_NOGAMMA = GetNormalizeConfig(false, true), NLCFG_NOOPT = GetNormalizeConfig(true, true);
struct NormalizePara { uint32_t aLength, rLength, rLengthWithPadding; };

struct WelfordUpdateConfig {
    constexpr WelfordUpdateConfig(bool isInplace) : isInplace(isInplace) {}
    bool isInplace;
};
constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG{false};
struct WelfordUpdateParam { uint32_t rnLength, abLength, abComputeLength; float nRec; };
struct WelfordFinalizeConfig {
    constexpr WelfordFinalizeConfig(bool isCorrection) : isCorrection(isCorrection) {}
    bool isCorrection;
};
constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG{false};
struct WelfordFinalizePara {
    uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
    float abRec, rRec;
    CATEMU_IF_REGISTERS(float rRecWithCorrection;)
};

#define CATEMU_NORM(Name, form, reuses, ...) \
    CATEMU_ACCEPTS(Name, real, real); \
    const Norm norm{#Name, Norm::Form::form, temporary, reuses, __VA_ARGS__}
#define CATEMU_BSH tiling.bLength * tiling.sLength, tiling.hLength, tiling.originalHLength
#define CATEMU_OPERANDS \
    (CATEMU_IN<T> dst, CATEMU_IN<T> mean, CATEMU_IN<T> variance, CATEMU_IN<T> x, CATEMU_IN<T> gamma, CATEMU_IN<T> beta)
#define CATEMU_ARRAYS array(dst), array(x), array(gamma), array(beta), array(mean), array(variance)

CATEMU_BOTH((class T, bool isBasicBlock = false), RmsNorm, (CATEMU_IN<T> dst, CATEMU_IN<T> x, CATEMU_IN<T> gamma),
    (, T epsilon, const RmsNormTiling& tiling),
    CATEMU_NORM(RmsNorm, Rms, false, CATEMU_BSH, tiling.reciprocalOfHLength, float(epsilon), array(dst), array(x),
        array(gamma));
    normalise(norm))

CATEMU_BOTH((class T, bool isReuseSource = false), LayerNorm, CATEMU_OPERANDS, (, T epsilon, LayerNormTiling& tiling),
    CATEMU_NORM(LayerNorm, Layer, isReuseSource, CATEMU_BSH, tiling.lastDimValueBack, float(epsilon), CATEMU_ARRAYS);
    normalise(norm))

// Its page calls the second statistic rstd, but the devkit's sample expects the variance.
CATEMU_BOTH((class T, bool isReuseSrc = false, bool isBasicBlock = false), DeepNorm,
    (CATEMU_IN<T> dst, CATEMU_IN<T> mean, CATEMU_IN<T> variance, CATEMU_IN<T> x, CATEMU_IN<T> gx, CATEMU_IN<T> beta,
     CATEMU_IN<T> gamma), (, T alpha, T epsilon, DeepNormTiling& tiling),
    CATEMU_NORM(DeepNorm, Deep, isReuseSrc, CATEMU_BSH, tiling.lastDimValueBack, float(epsilon), CATEMU_ARRAYS, {},
                array(gx), float(alpha));
    normalise(norm))

CATEMU_BOTH((class T, bool isReuseSource = false), GroupNorm, CATEMU_OPERANDS, (, T epsilon, GroupNormTiling& tiling),
    CATEMU_NORM(GroupNorm, Layer, isReuseSource, tiling.n * tiling.c, tiling.hwAlignSize, tiling.hw, tiling.factor,
                float(epsilon), CATEMU_ARRAYS);
    normaliseGroups(norm, tiling.c, tiling.d))

CATEMU_BOTH((class T, bool isReuseSource = false, bool isBasicBlock = false), BatchNorm, CATEMU_OPERANDS,
    (, T epsilon, BatchNormTiling& tiling),
    CATEMU_NORM(BatchNorm, Layer, false, tiling.originalBLength, tiling.meanVarSize, tiling.meanVarSize,
                tiling.firstDimValueBack, float(epsilon), CATEMU_ARRAYS);
    normaliseBatch(norm))

// The forms for a matrix [A, R], whose statistics are float.
#define CATEMU_OF_MATRIX(Name, form, ...) \
    CATEMU_ACCEPTS(Name, real, real | bf16); \
    static_assert(Std::is_one_of_v<U, T, float>, "gamma and beta have the source's type, or float"); \
    static_assert(!config.isOnlyOutput, "isOnlyOutput is reserved"); \
    normalise({#Name, Norm::Form::form, temporary, false, para.aLength, para.rLengthWithPadding, para.rLength, \
               1.0f / int64_t{para.rLength}, epsilon, array(dst), array(x), arrayIf<!config.isNoGamma>(gamma), \
               arrayIf<!config.isNoBeta>(beta), array(mean), __VA_ARGS__})
CATEMU_BOTH((class U, class T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM), LayerNorm,
    (CATEMU_IN<T> dst, CATEMU_IN<float> mean, CATEMU_IN<float> spread, CATEMU_IN<T> x, CATEMU_IN<U> gamma,
     CATEMU_IN<U> beta, float epsilon), (, const LayerNormPara& para, const LayerNormSeparateTiling&),
    constexpr bool givesRstd = config.isOutputRstd || !hasRegisters;
    CATEMU_OF_MATRIX(LayerNorm, Separate, arrayIf<!givesRstd>(spread), arrayIf<givesRstd>(spread)))
CATEMU_BOTH((class U, class T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM), Normalize,
    (CATEMU_IN<T> dst, CATEMU_IN<float> rstd, CATEMU_IN<float> mean, CATEMU_IN<float> variance, CATEMU_IN<T> x,
     CATEMU_IN<U> gamma, CATEMU_IN<U> beta), (, float epsilon, const NormalizePara& para),
    CATEMU_OF_MATRIX(Normalize, FromStatistics, array(variance), array(rstd)))
#undef CATEMU_OF_MATRIX

CATEMU_BOTH_AS(CATEMU_OUT, (class T, bool isReuseSource = false), LayerNormGrad,
    (CATEMU_IN<T> dst, CATEMU_IN<T> resForGamma, CATEMU_IN<T> dy, CATEMU_IN<T> x, CATEMU_IN<T> variance,
        CATEMU_IN<T> mean,
     CATEMU_IN<T> gamma), (, T epsilon, LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& = {}),
    CATEMU_NORM(LayerNormGrad, Layer, isReuseSource, CATEMU_BSH, catemu::fromBits<float>(tiling.lastDimValueBack),
                float(epsilon), array(dst), array(x), array(gamma), {}, array(mean), array(variance));
    normGradient(norm, array(dy), array(resForGamma)))

CATEMU_BOTH((class T, bool isReuseSource = false), LayerNormGradBeta,
    (CATEMU_IN<T> gamma, CATEMU_IN<T> beta, CATEMU_IN<T> resForGamma, CATEMU_IN<T> dy),
        (, const LayerNormGradBetaTiling& tiling),
    CATEMU_NORM(LayerNormGradBeta, Layer, isReuseSource, CATEMU_BSH, 0, 0, {}, array(resForGamma), array(gamma),
        array(beta));
    normWeightGradients(norm, array(dy)))

#undef CATEMU_ARRAYS
#undef CATEMU_OPERANDS
#undef CATEMU_BSH
#undef CATEMU_NORM

#define CATEMU_WELFORD {temporary, isReuseSource, array(mean), array(variance), array(inMean), array(inVariance), \
    para.abLength}
#define CATEMU_STATISTICS(U) CATEMU_IN<U> mean, CATEMU_IN<U> variance, CATEMU_IN<U> inMean, CATEMU_IN<U> inVariance

CATEMU_BOTH((class T, class U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG),
    WelfordUpdate, (CATEMU_STATISTICS(U), CATEMU_IN<T> x), (, const WelfordUpdateParam& para),
    CATEMU_ACCEPTS(WelfordUpdate, real, real | bf16);
    static_assert(std::is_same_v<U, float>, "WelfordUpdate's statistics are float");
    welfordUpdate(CATEMU_WELFORD, array(x), para.abComputeLength, para.nRec, config.isInplace))

#define CATEMU_FINALIZE(operands, ...) \
    CATEMU_BOTH((bool isReuseSource = false CATEMU_IF_REGISTERS(, \
        const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG)), \
        WelfordFinalize, operands, (, WelfordFinalizePara& para), \
        const float ofVariance = CATEMU_IF_REGISTERS(config.isCorrection ? para.rRecWithCorrection :) para.rRec; \
        welfordFinalize(CATEMU_WELFORD, __VA_ARGS__))
CATEMU_FINALIZE((CATEMU_STATISTICS(float), CATEMU_IN<int32_t> counts), {array(counts), 0, 0, 0, para.rRec, ofVariance})
// With no tail, every element stands for rnLength values.
CATEMU_FINALIZE((CATEMU_STATISTICS(float)), para.tailCountLength == 0 || para.tailCount == 0
    ? WelfordWeights{{}, para.abLength, para.rnLength, 0, para.abRec / int64_t{para.rnLength}, ofVariance}
    : WelfordWeights{{}, para.headCountLength, para.headCount, para.tailCount, para.rRec, ofVariance})
#undef CATEMU_FINALIZE
#undef CATEMU_STATISTICS
#undef CATEMU_WELFORD

} // namespace AscendC
// clang-format on
