// Reductions along an axis, and cumulative sums.
#pragma once

#include "highlevel/operands.h"

// clang-format off
namespace AscendC {

// A is an axis that is kept, and R one that is reduced. Only AR and RA can be used.
namespace Pattern::Reduce {
struct R {}; struct RA {}; struct AR {}; struct ARA {}; struct ARAR {}; struct ARARA {}; struct ARARAR {};
struct ARARARA {}; struct ARARARAR {}; struct ARARARARA {}; struct RAR {}; struct RARA {}; struct RARAR {};
struct RARARA {}; struct RARARAR {}; struct RARARARA {};
} // namespace Pattern::Reduce

#define CATEMU_REDUCE(Name, fold, on2201, on3510) \
    CATEMU_BOTH((class T, class pattern, bool isReuseSource = false), Name, (CATEMU_IN<T> dst, CATEMU_IN<T> src), \
        (, const uint32_t srcShape[], bool srcInnerPad), CATEMU_ACCEPTS(Name, on2201, on3510); \
        static_assert(Std::is_one_of_v<pattern, Pattern::Reduce::AR, Pattern::Reduce::RA>, #Name " takes AR or RA"); \
        reduceAxis({#Name, Fold::fold, temporary, isReuseSource, array(dst), array(src), srcShape[0], srcShape[1], \
                    std::is_same_v<pattern, Pattern::Reduce::AR>, srcInnerPad}))
CATEMU_REDUCE(ReduceAll, All, u8 | f32, u8 | f32)
CATEMU_REDUCE(ReduceAny, Any, u8 | f32, u8 | f32)
CATEMU_REDUCE(ReduceMax, Max, real, all)
CATEMU_REDUCE(ReduceMean, Mean, f32, f32)
CATEMU_REDUCE(ReduceMin, Min, real, all)
CATEMU_REDUCE(ReduceProd, Product, f32, f32)
CATEMU_REDUCE(ReduceSum, Sum, f32, f32 | b32 | b64)
#undef CATEMU_REDUCE

struct SumParams { uint32_t outter = 1, inner, n; };
CATEMU_BOTH((class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false), Sum,
    (CATEMU_IN<T> dst, CATEMU_IN<T> src), (, const SumParams& p), CATEMU_ACCEPTS(Sum, real, real);
    sumRows({"Sum", Fold::Sum, temporary, false, array(dst), array(src), p.outter, p.n, true}, p.inner,
        catemu::typeOf<T>))

struct MeanParams { uint32_t outter = 1, inner, n; };
CATEMU_BOTH((class T, class accType = T, bool isReuseSource = false, bool isBasicBlock = false, int32_t reduceDim = -1),
    Mean, (CATEMU_IN<T> dst, CATEMU_IN<T> src), (, const MeanParams& p), CATEMU_ACCEPTS(Mean, real, real);
    static_assert(Std::is_one_of_v<accType, T, float>, "Mean sums in the source's type, or in float");
    sumRows({"Mean", Fold::Mean, temporary, false, array(dst), array(src), p.outter, p.n, true}, p.inner,
            catemu::typeOf<accType>))

CATEMU_BOTH_AS(CATEMU_OUT, (class T, bool isReuseSource = false), ReduceXorSum,
    (CATEMU_OUT<T> dst, CATEMU_IN<T> src0, CATEMU_IN<T> src1), (, uint32_t count),
        CATEMU_ACCEPTS(ReduceXorSum, i16, i16);
    xorSum(temporary, isReuseSource, array(dst), array(src0), array(src1), count))

enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
    bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
    CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
constexpr CumSumConfig defaultCumSumConfig{true, false, true};
struct CumSumInfo { uint32_t outter = 0, inner = 0; };
CATEMU_BOTH_AS(CATEMU_OUT, (class T, const CumSumConfig& config = defaultCumSumConfig), CumSum,
    (CATEMU_OUT<T> dst, CATEMU_OUT<T> lastRow, CATEMU_IN<T> src), (, const CumSumInfo& info),
    CATEMU_ACCEPTS(CumSum, real, real);
    cumulativeSum(temporary, array(dst), arrayIf<config.outputLastRow>(lastRow), array(src), info.outter, info.inner,
                  config.isLastAxis))

} // namespace AscendC
// clang-format on
