// The high-level functions of mathematics and logic, element by element.
#pragma once

#include "highlevel/operands.h"

// clang-format off
namespace AscendC {

// Each algorithm gives the same result here: the true value, rounded.
enum class AtanAlgo { TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION };
struct AtanConfig { AtanAlgo algo = AtanAlgo::TAYLOR_EXPANSION; };
enum class ErfAlgo { PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION };
struct ErfConfig { ErfAlgo algo = ErfAlgo::PADE_APPROXIMATION; };
enum class TanhAlgo { INTRINSIC, SUBSECTION_COMPENSATION };
struct TanhConfig { TanhAlgo algo = TanhAlgo::INTRINSIC; };
enum class PowerAlgo { INTRINSIC, DOUBLE_FLOAT_TECH };
struct PowerConfig { PowerAlgo algo = PowerAlgo::INTRINSIC; };
constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;
enum class FmodAlgo { NORMAL, ITERATION_COMPENSATION };
struct FmodConfig { FmodAlgo algo = FmodAlgo::NORMAL; uint32_t iterationNum = FMOD_ITERATION_NUM_MAX; };

constexpr AtanConfig defaultAtanConfig;
constexpr CosConfig defaultCosConfig;
constexpr ErfConfig defaultErfConfig;
constexpr FmodConfig DEFAULT_FMOD_CONFIG;
constexpr PowerConfig defaultPowerConfig;
constexpr SinConfig defaultSinConfig;
constexpr TanhConfig DEFAULT_TANH_CONFIG;

#define CATEMU_PLAIN (class T, bool isReuseSource = false)
#define CATEMU_WITH_ALGORITHM(Name, usual) \
    (class T, bool isReuseSource = false CATEMU_IF_REGISTERS(, const Name##Config& config = usual))
#define CATEMU_ONE_SOURCE (CATEMU_IN<T> dst, CATEMU_IN<T> src)
#define CATEMU_TWO_SOURCES (CATEMU_IN<T> dst, CATEMU_IN<T> src0, CATEMU_IN<T> src1)
#define CATEMU_MAP(Name, on2201, on3510, ...) \
    CATEMU_ACCEPTS(Name, on2201, on3510); \
    catemu::library::map({#Name, temporary, count, isReuseSource, array(dst), __VA_ARGS__})

#define CATEMU_OF_ONE(Name, head, on3510, ...) \
    CATEMU_ALL_FOUR(head, Name, CATEMU_ONE_SOURCE, src, CATEMU_MAP(Name, real, on3510, array(src), __VA_ARGS__))
CATEMU_OF_ONE(Acos, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Acosh, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Asin, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Asinh, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Atan, CATEMU_WITH_ALGORITHM(Atan, defaultAtanConfig),
              CATEMU_IF_REGISTERS(config.algo != AtanAlgo::TAYLOR_EXPANSION ? f32 :) real)
CATEMU_OF_ONE(Atanh, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Cos, CATEMU_WITH_ALGORITHM(Cos, defaultCosConfig), real,
              {}, {}, CATEMU_IF_REGISTERS(config.algo == CosAlgo::RADIAN_REDUCTION))
CATEMU_OF_ONE(Cosh, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Erf, CATEMU_WITH_ALGORITHM(Erf, defaultErfConfig), real)
CATEMU_OF_ONE(Erfc, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Frac, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Log2, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Sign, CATEMU_PLAIN, real | i64)
CATEMU_OF_ONE(Sin, CATEMU_WITH_ALGORITHM(Sin, defaultSinConfig), real,
              {}, {}, CATEMU_IF_REGISTERS(config.algo == SinAlgo::RADIAN_REDUCTION))
CATEMU_OF_ONE(Sinh, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Tan, CATEMU_PLAIN, real)
CATEMU_OF_ONE(Tanh, CATEMU_WITH_ALGORITHM(Tanh, DEFAULT_TANH_CONFIG), real)
CATEMU_OF_ONE(Trunc, CATEMU_PLAIN, real)

#define CATEMU_COUNTED(Buffer, Name, head) \
    CATEMU_BOTH_AS(Buffer, head, Name, CATEMU_ONE_SOURCE, (, uint32_t count), CATEMU_MAP(Name, real, real, array(src)))
CATEMU_COUNTED(CATEMU_IN, Ceil, CATEMU_PLAIN)
CATEMU_COUNTED(CATEMU_OUT, Digamma, CATEMU_PLAIN)
CATEMU_COUNTED(CATEMU_IN, Exp, (class T, uint8_t taylorExpandLevel, bool isReuseSource = false))
CATEMU_COUNTED(CATEMU_IN, Floor, CATEMU_PLAIN)
CATEMU_COUNTED(CATEMU_IN, Lgamma, CATEMU_PLAIN)
CATEMU_COUNTED(CATEMU_IN, Round, CATEMU_PLAIN)
#undef CATEMU_COUNTED

#define CATEMU_LOGARITHM(Name) \
    CATEMU_LIBRARY(CATEMU_PLAIN, Name, (CATEMU_IN<T> dst, CATEMU_IN<T> src, uint32_t count), \
                   const Temporary temporary{}; CATEMU_MAP(Name, real, real, array(src))) \
    CATEMU_LIBRARY(CATEMU_PLAIN, Name, CATEMU_ONE_SOURCE, Name<T, isReuseSource>(dst, src, src.GetSize()))
CATEMU_LOGARITHM(Log)
CATEMU_LOGARITHM(Log10)
#undef CATEMU_LOGARITHM

CATEMU_ALL_FOUR(CATEMU_WITH_ALGORITHM(Fmod, DEFAULT_FMOD_CONFIG), Fmod, CATEMU_TWO_SOURCES, src0,
    CATEMU_MAP(Fmod, real, CATEMU_IF_REGISTERS(config.algo != FmodAlgo::NORMAL ? f32 :) real,
               array(src0), array(src1)))
CATEMU_ALL_FOUR(CATEMU_PLAIN, Hypot, CATEMU_TWO_SOURCES, src0,
    CATEMU_MAP(Hypot, none, real | bf16, array(src0), array(src1)))
CATEMU_ALL_FOUR(CATEMU_PLAIN, Xor, CATEMU_TWO_SOURCES, src0,
    CATEMU_ACCEPTS(Xor, b16, b16);
    catemu::library::map({"Xor", temporary, count, false, unsignedArray(dst), unsignedArray(src0),
        unsignedArray(src1)}))

#define CATEMU_POWER(Base, Exponent, whole) \
    CATEMU_ALL_FOUR(CATEMU_WITH_ALGORITHM(Power, defaultPowerConfig), Power, \
                    (CATEMU_IN<T> dst, Base src0, Exponent src1), whole, \
                    CATEMU_MAP(Power, real | i32, b8 | b16 | b32 | real | bf16, array(src0), array(src1)))
CATEMU_POWER(CATEMU_IN<T>, CATEMU_IN<T>, src0)
CATEMU_POWER(CATEMU_IN<T>, const T&, src0)
CATEMU_POWER(const T&, CATEMU_IN<T>, src1)
#undef CATEMU_POWER

CATEMU_BOTH(CATEMU_PLAIN, ClampMax, CATEMU_ONE_SOURCE, (, T scalar, uint32_t count),
    CATEMU_MAP(ClampMax, real, real, array(src), array(scalar)))
CATEMU_BOTH(CATEMU_PLAIN, ClampMin, CATEMU_ONE_SOURCE, (, T scalar, uint32_t count),
    CATEMU_MAP(ClampMin, real, real, array(src), array(scalar)))

CATEMU_LIBRARY((class T, class U, bool isReuseSource = false), Axpy,
    (CATEMU_IN<T> dst, CATEMU_IN<U> src, U scalarValue, CATEMU_IN<uint8_t> sharedTmpBuffer, uint32_t count),
    CATEMU_PAIRS(Axpy, is(f16, real) || is(f32, f32));
    catemu::library::map({"Axpy", shared(sharedTmpBuffer), count, false, array(dst), array(src), array(scalarValue),
        array(dst)}))

// The rest need registers. Their first template parameter is a Config, which is reserved.

#define CATEMU_CONFIG(Name, NAME) \
    struct Name##Config { bool isReuseSource; }; \
    constexpr Name##Config DEFAULT_##NAME##_CONFIG{false};
#define CATEMU_CONFIGURED(Name, NAME, ...) (const Name##Config& config = DEFAULT_##NAME##_CONFIG, __VA_ARGS__)
#define CATEMU_IN_REGISTERS(Name, Checked, accepted, ...) \
    using namespace catemu::types; \
    static_assert(accepts<Checked>(none, accepted), #Name " does not support this type on this architecture"); \
    catemu::library::map({#Name, {}, count, false, __VA_ARGS__})

#define CATEMU_BITWISE(Name, NAME) \
    CATEMU_CONFIG(Name, NAME) \
    CATEMU_LIBRARY(CATEMU_CONFIGURED(Name, NAME, class T), Name, \
                   (CATEMU_IN<T> dst, CATEMU_IN<T> src0, CATEMU_IN<T> src1, uint32_t count), \
                   CATEMU_IN_REGISTERS(Name, T, b8 | b16 | b32 | b64, unsignedArray(dst), unsignedArray(src0), \
                       unsignedArray(src1)))
CATEMU_BITWISE(BitwiseAnd, BITWISE_AND)
CATEMU_BITWISE(BitwiseOr, BITWISE_OR)
CATEMU_BITWISE(BitwiseXor, BITWISE_XOR)
#undef CATEMU_BITWISE
CATEMU_CONFIG(BitwiseNot, BITWISE_NOT)
CATEMU_LIBRARY(CATEMU_CONFIGURED(BitwiseNot, BITWISE_NOT, class T), BitwiseNot,
    (CATEMU_IN<T> dst, CATEMU_IN<T> src, uint32_t count),
    CATEMU_IN_REGISTERS(BitwiseNot, T, b8 | b16 | b32 | b64, unsignedArray(dst), unsignedArray(src)))

#define CATEMU_GIVES_BOOL(Name) static_assert(std::is_same_v<T, bool>, #Name " gives bool")
#define CATEMU_LOGICAL(Name, NAME) \
    CATEMU_CONFIG(Name, NAME) \
    CATEMU_LIBRARY(CATEMU_CONFIGURED(Name, NAME, class T, class U), Name, \
                   (CATEMU_IN<T> dst, CATEMU_IN<U> src0, CATEMU_IN<U> src1, uint32_t count), CATEMU_GIVES_BOOL(Name); \
                   CATEMU_IN_REGISTERS(Name, Stored<U>, all, array(dst), array(src0), array(src1)))
CATEMU_LOGICAL(LogicalAnd, LOGICAL_AND)
CATEMU_LOGICAL(LogicalOr, LOGICAL_OR)
CATEMU_LOGICAL(LogicalXor, LOGICAL_XOR)
#undef CATEMU_LOGICAL
CATEMU_CONFIG(LogicalNot, LOGICAL_NOT)
CATEMU_LIBRARY(CATEMU_CONFIGURED(LogicalNot, LOGICAL_NOT, class T, class U), LogicalNot,
    (CATEMU_IN<T> dst, CATEMU_IN<U> src, uint32_t count), CATEMU_GIVES_BOOL(LogicalNot);
    CATEMU_IN_REGISTERS(LogicalNot, Stored<U>, all, array(dst), array(src)))

// Of two tensors, the config says which stands for its first element.
#define CATEMU_LOGICAL_WITH_SCALAR(Name, NAME) \
    struct Name##Config { bool isReuseSource; int8_t scalarTensorIndex; }; \
    constexpr Name##Config DEFAULT_##NAME##_CONFIG{false, 1}; \
    CATEMU_LIBRARY(CATEMU_CONFIGURED(Name, NAME, class T, class U, class S), Name, \
                   (CATEMU_IN<T> dst, const U& src0, const S& src1, uint32_t count), CATEMU_GIVES_BOOL(Name); \
                   static_assert((ElementOf<U>::isTensor || ElementOf<S>::isTensor) && allHold<Scalar<U>, S>, \
                                 #Name " takes a tensor and a scalar of its type"); \
                   Array sides[] = {array(src0), array(src1)}; \
                   sides[config.scalarTensorIndex].isScalar |= ElementOf<U>::isTensor && ElementOf<S>::isTensor; \
                   CATEMU_IN_REGISTERS(Name, Stored<Scalar<U>>, all, array(dst), sides[0], sides[1]))
CATEMU_LOGICAL_WITH_SCALAR(LogicalAnds, LOGICAL_ANDS)
CATEMU_LOGICAL_WITH_SCALAR(LogicalOrs, LOGICAL_ORS)
#undef CATEMU_LOGICAL_WITH_SCALAR
#undef CATEMU_GIVES_BOOL

#define CATEMU_CLASSIFIES(Name, To, From, accepted) \
    static_assert(Std::is_one_of_v<To, bool, From>, #Name " gives bool, or the source's type"); \
    CATEMU_IN_REGISTERS(Name, From, accepted, array(dst), array(src))
CATEMU_CONFIG(IsInf, IS_INF)
CATEMU_BOTH(CATEMU_CONFIGURED(IsInf, IS_INF, class T, class U), IsInf, (CATEMU_IN<T> dst, CATEMU_IN<U> src),
    (, uint32_t count), CATEMU_CLASSIFIES(IsInf, T, U, real))
CATEMU_CONFIG(IsNan, IS_NAN)
CATEMU_BOTH(CATEMU_CONFIGURED(IsNan, IS_NAN, class T, class U), IsNan, (CATEMU_IN<T> dst, CATEMU_IN<U> src),
    (, uint32_t count), CATEMU_CLASSIFIES(IsNan, T, U, real))
CATEMU_LIBRARY((class T, class U), IsFinite, (CATEMU_IN<U> dst, CATEMU_IN<T> src, uint32_t count),
    CATEMU_CLASSIFIES(IsFinite, U, T, real | bf16))
#undef CATEMU_CLASSIFIES

CATEMU_CONFIG(Clamp, CLAMP)
CATEMU_LIBRARY(CATEMU_CONFIGURED(Clamp, CLAMP, class T, class U, class S), Clamp,
    (CATEMU_IN<T> dst, CATEMU_IN<T> src, const U& min, const S& max, uint32_t count),
    static_assert(allHold<T, U, S>, "Clamp's limits have the source's type");
    CATEMU_IN_REGISTERS(Clamp, T, all, array(dst), array(src), array(min), array(max)))
CATEMU_CONFIG(Fma, FMA)
CATEMU_BOTH(CATEMU_CONFIGURED(Fma, FMA, class T), Fma,
    (CATEMU_IN<T> dst, CATEMU_IN<T> src0, CATEMU_IN<T> src1, CATEMU_IN<T> src2), (, uint32_t count),
    CATEMU_IN_REGISTERS(Fma, T, real, array(dst), array(src0), array(src1), array(src2)))
CATEMU_CONFIG(Rint, RINT)
CATEMU_BOTH(CATEMU_CONFIGURED(Rint, RINT, class T), Rint, CATEMU_ONE_SOURCE, (, uint32_t count),
    CATEMU_IN_REGISTERS(Rint, T, real, array(dst), array(src)))
CATEMU_CONFIG(SinCos, SINCOS)
CATEMU_BOTH(CATEMU_CONFIGURED(SinCos, SINCOS, class T), SinCos,
    (CATEMU_IN<T> dst0, CATEMU_IN<T> dst1, CATEMU_IN<T> src),
    (, uint32_t count), CATEMU_ACCEPTS(SinCos, none, real);
    catemu::library::map({"SinCos", temporary, count, false, array(dst0), array(src), {}, {}, true, array(dst1)}))
CATEMU_LIBRARY((class T, class U, class S, class V), Where,
    (CATEMU_IN<T> dst, const U& src0, const S& src1, CATEMU_IN<V> condition, uint32_t count),
    static_assert(allHold<T, U, S> && std::is_same_v<V, bool>, "Where takes sources of the result's type, and bool");
    CATEMU_IN_REGISTERS(Where, Stored<T>, all, array(dst), array(src0), array(src1), array(condition)))

#undef CATEMU_IN_REGISTERS
#undef CATEMU_CONFIGURED
#undef CATEMU_CONFIG

} // namespace AscendC
// clang-format on
