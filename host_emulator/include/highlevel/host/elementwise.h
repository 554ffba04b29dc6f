// The host's sizes for the functions that work element by element.
#pragma once

#include "highlevel/host/shapes.h"

// clang-format off
namespace AscendC {

#define CATEMU_ELEMENTS(row, count, ...) elementwiseScratch(#row, {count, typeSize, __VA_ARGS__})
#define CATEMU_SIZES_OF(Name, row, ...) \
    CATEMU_SIZES(Name, (__VA_ARGS__ CATEMU_SHAPE shape, uint32_t typeSize, bool isReuseSource, CATEMU_MAX_MIN), \
                 CATEMU_ELEMENTS(row, shape.GetShapeSize(), isReuseSource))
#define CATEMU_FACTORS_OF(Name, row, ...) \
    inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__ uint32_t typeSize, CATEMU_FACTORS) { \
        using namespace catemu::library; \
        giveFactors(typeSize, [=](int64_t count) { return CATEMU_ELEMENTS(row, count).most; }, maxLiveNodeCount, \
            extraBuffer); \
    }
#define CATEMU_PLAIN_SIZES(Name) CATEMU_SIZES_OF(Get##Name##MaxMinTmpSize, Name) CATEMU_FACTORS_OF(Name, Name)
#define CATEMU_PLATFORM_SIZES(Name) \
    CATEMU_SIZES_OF(Get##Name##MaxMinTmpSize, Name, CATEMU_PLATFORM,) CATEMU_FACTORS_OF(Name, Name, CATEMU_PLATFORM,)

CATEMU_PLAIN_SIZES(Acos) CATEMU_PLAIN_SIZES(Acosh) CATEMU_PLAIN_SIZES(Asin) CATEMU_PLAIN_SIZES(Asinh)
CATEMU_PLAIN_SIZES(Atan) CATEMU_PLAIN_SIZES(Atanh) CATEMU_PLAIN_SIZES(Axpy) CATEMU_PLAIN_SIZES(Ceil)
CATEMU_PLAIN_SIZES(Cos) CATEMU_PLAIN_SIZES(Cosh) CATEMU_PLAIN_SIZES(Digamma) CATEMU_PLAIN_SIZES(Erf)
CATEMU_PLAIN_SIZES(Erfc) CATEMU_PLAIN_SIZES(Floor) CATEMU_PLAIN_SIZES(Fmod) CATEMU_PLAIN_SIZES(Frac)
CATEMU_PLAIN_SIZES(GeGLU) CATEMU_PLAIN_SIZES(Hypot) CATEMU_PLAIN_SIZES(Lgamma) CATEMU_PLAIN_SIZES(Log)
CATEMU_PLAIN_SIZES(Log10) CATEMU_PLAIN_SIZES(Log2) CATEMU_PLAIN_SIZES(Sign) CATEMU_PLAIN_SIZES(Sin)
CATEMU_PLAIN_SIZES(Sinh) CATEMU_PLAIN_SIZES(Tan) CATEMU_PLAIN_SIZES(Tanh) CATEMU_PLAIN_SIZES(Trunc)
CATEMU_PLAIN_SIZES(Xor)

CATEMU_PLATFORM_SIZES(BitwiseAnd) CATEMU_PLATFORM_SIZES(BitwiseNot) CATEMU_PLATFORM_SIZES(BitwiseOr)
CATEMU_PLATFORM_SIZES(BitwiseXor) CATEMU_PLATFORM_SIZES(Fma) CATEMU_PLATFORM_SIZES(IsInf)
CATEMU_PLATFORM_SIZES(IsNan) CATEMU_PLATFORM_SIZES(LogicalAnd) CATEMU_PLATFORM_SIZES(LogicalAnds)
CATEMU_PLATFORM_SIZES(LogicalNot) CATEMU_PLATFORM_SIZES(LogicalOr) CATEMU_PLATFORM_SIZES(LogicalOrs)
CATEMU_PLATFORM_SIZES(LogicalXor) CATEMU_PLATFORM_SIZES(Rint) CATEMU_PLATFORM_SIZES(Round)
CATEMU_PLATFORM_SIZES(SinCos) CATEMU_PLATFORM_SIZES(Where)

CATEMU_SIZES_OF(GetClampMaxMinTmpSize, ClampMax) CATEMU_FACTORS_OF(Clamp, ClampMax)
CATEMU_SIZES_OF(GetReGluMaxMinTmpSize, ReGlu)
CATEMU_SIZES_OF(GetSigmoidMaxMinTmpSize, Sigmoid)
CATEMU_SIZES_OF(GetSiluTmpSize, Swish)
CATEMU_SIZES_OF(GetSwishTmpSize, Swish)

CATEMU_FACTORS_OF(Exp, Exp)
inline bool GetExpMaxMinTmpSize(CATEMU_SHAPE shape, uint32_t typeSize, bool isReuseSource, CATEMU_MAX_MIN) {
    using namespace catemu::library;
    give(CATEMU_ELEMENTS(Exp, shape.GetShapeSize(), isReuseSource), maxValue, minValue);
    return true;
}

CATEMU_EACH_SIZE(Gelu, (CATEMU_SHAPE shape, uint32_t typeSize), CATEMU_ELEMENTS(Gelu, shape.GetShapeSize()))
CATEMU_SIZES(GetGeluMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t typeSize, CATEMU_MAX_MIN),
             CATEMU_ELEMENTS(Gelu, shape.GetShapeSize()))

CATEMU_FACTORS_OF(SwiGLU, SwiGLU)
CATEMU_SIZES(GetSwiGLUMaxMinTmpSize, (CATEMU_SHAPE shape, uint32_t typeSize, CATEMU_MAX_MIN, bool /*isReuseSource*/),
             CATEMU_ELEMENTS(SwiGLU, shape.GetShapeSize()))

// Only the reduction of any angle needs space.
#define CATEMU_ANGLES(Name) \
    CATEMU_SIZES(Get##Name##MaxMinTmpSize, (const Name##Config& config, CATEMU_SHAPE shape, uint32_t typeSize, bool, \
        CATEMU_MAX_MIN), \
                 config.algo == Name##Algo::RADIAN_REDUCTION ? CATEMU_ELEMENTS(SinCos, \
                     shape.GetShapeSize()) : Scratch{}) \
    inline void Get##Name##TmpBufferFactorSize(const Name##Config& config, uint32_t typeSize, CATEMU_FACTORS) { \
        maxLiveNodeCount = extraBuffer = 0; \
        if (config.algo == Name##Algo::RADIAN_REDUCTION) { \
            GetSinCosTmpBufferFactorSize(*platform_ascendc::PlatformAscendCManager::GetInstance(), typeSize, \
                                         maxLiveNodeCount, extraBuffer); \
        } \
    }
CATEMU_ANGLES(Sin)
CATEMU_ANGLES(Cos)
#undef CATEMU_ANGLES

CATEMU_SIZES(GetPowerMaxMinTmpSize, (CATEMU_SHAPE base, CATEMU_SHAPE exponent, bool typeIsInt, uint32_t typeSize,
    bool, CATEMU_MAX_MIN),
             CATEMU_ELEMENTS(Power, std::max(base.GetShapeSize(), exponent.GetShapeSize()), false, typeIsInt,
                             base.GetShapeSize() == 1 || exponent.GetShapeSize() == 1))
inline void GetPowerTmpBufferFactorSize(bool baseIsTensor, bool expIsTensor, bool typeIsInt, uint32_t typeSize,
    CATEMU_FACTORS) {
    using namespace catemu::library;
    const auto most = [=](int64_t count) {
        return CATEMU_ELEMENTS(Power, count, false, typeIsInt, !baseIsTensor || !expIsTensor).most;
    };
    giveFactors(typeSize, most, maxLiveNodeCount, extraBuffer);
}

#undef CATEMU_PLATFORM_SIZES
#undef CATEMU_PLAIN_SIZES
#undef CATEMU_FACTORS_OF
#undef CATEMU_SIZES_OF
#undef CATEMU_ELEMENTS

} // namespace AscendC
// clang-format on
