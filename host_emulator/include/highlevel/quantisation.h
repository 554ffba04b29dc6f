// Quantisation and its two inverses.
#pragma once

#include "catemu/scratch.h"
#include "highlevel/operands.h"

// clang-format off
namespace AscendC {

struct AscendQuantConfig {
    constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t space)
        : calcCount(count), offsetCount(offsets), scaleCount(scales), workLocalSize(space) {}
    CATEMU_IF_REGISTERS(
    constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t space, bool hasOffset,
                                int32_t kDim, RoundMode mode)
        : calcCount(count), offsetCount(offsets), scaleCount(scales), workLocalSize(space), hasOffset(hasOffset),
          kDim(kDim), roundMode(mode) {}
    constexpr AscendQuantConfig(bool hasOffset, int32_t kDim = 1, RoundMode mode = RoundMode::CAST_RINT)
        : hasOffset(hasOffset), kDim(kDim), roundMode(mode) {})

    uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
    bool hasOffset = false;
    int32_t kDim = 1;
    RoundMode roundMode = RoundMode::CAST_RINT;
};
constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG{0, 0, 0, 0};
enum class AscendQuantPolicy : int32_t {
    PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP
};
struct AscendQuantParam { uint32_t m, n, calCount, groupSize = 0; };

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };
struct DequantParams { uint32_t m, n, calCount; };
struct AscendDeQuantConfig { bool hasOffset; int32_t kDim = 1; };
enum class AscendDeQuantPolicy : int32_t { PER_TOKEN, PER_GROUP, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP };
struct AscendDeQuantParam { uint32_t m, n, calCount, groupSize = 0; };

struct AntiQuantShapeInfo { uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0; };
struct AscendAntiQuantConfig { bool hasOffset, isTranspose; int32_t kDim = 1; };
enum class AscendAntiQuantPolicy : int32_t {
    PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP
};
struct AscendAntiQuantParam { uint32_t m, n, calCount, groupSize = 0; };

enum class QuantizePolicy : int32_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
struct QuantizeConfig {
    QuantizePolicy policy; bool hasOffset; RoundMode roundMode = RoundMode::CAST_RINT; int32_t kDim = 1;
};
struct QuantizeParams { uint32_t m, n, groupSize = 0; };
enum class DequantizePolicy : int32_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
struct DequantizeConfig { DequantizePolicy policy; bool hasOffset = false; int32_t kDim = 1; };
struct DequantizeParams { uint32_t m, n, groupSize = 0; };
enum class AntiQuantizePolicy : int32_t { PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP };
struct AntiQuantizeConfig { AntiQuantizePolicy policy; bool hasOffset; int32_t kDim = 1; };
struct AntiQuantizeParams { uint32_t m, n, groupSize = 0; };

} // namespace AscendC
// clang-format on

namespace catemu::library {

using Scaling = Quantisation::Form;

template <class T>
constexpr bool isWide = AscendC::Std::is_one_of_v<T, half, bfloat16_t, float>;
template <class T>
constexpr bool isQuantised = std::is_same_v<T, int8_t> || (narrowOf<T> != Narrow::None && narrowOf<T> != Narrow::E8M0);
template <class T>
constexpr bool isFp4 = narrowOf<T> == Narrow::E2M1 || narrowOf<T> == Narrow::E1M2;

template <Scaling form, class To, class From, class Scale>
constexpr bool scalesWith() {
    using AscendC::Std::is_one_of_v;
    if (form == Scaling::Quantise) {
        return isQuantised<To> && isWide<From> && is_one_of_v<Scale, From, float>;
    }
    if (form == Scaling::Dequantise) {
        return isWide<To> && is_one_of_v<From, int32_t, float> &&
               (is_one_of_v<Scale, To, float> ||
                std::is_same_v<Scale, std::conditional_t<sizeof(To) == 4, bfloat16_t, uint64_t>>);
    }
    return isWide<To> && isQuantised<From> &&
           (isFp4<From> ? narrowOf<Scale> == Narrow::E8M0 : is_one_of_v<Scale, To, float>);
}

// The forms that take a policy. `kDim` is the axis along which a group lies.
template <Scaling form, auto policy, class To, class From, class Scale>
void scaleByPolicy(const char* name, In<To> to, In<From> from, const Scale& scale, const Array& offset, int64_t rows,
                   int64_t columns, int64_t group, int kDim, AscendC::RoundMode mode = AscendC::RoundMode::CAST_RINT) {
    using Policy = decltype(policy);
    static_assert(hasRegisters && scalesWith<form, To, From, Scalar<Scale>>(),
                  "this function does not support these types on this architecture");
    static_assert(policy <= Policy::PER_GROUP, "this policy is reserved");
    static_assert(policy == Policy::PER_GROUP || !(isFp4<To> || isFp4<From>), "FP4 has only PER_GROUP");
    static_assert(ElementOf<Scale>::isTensor || policy < Policy::PER_TOKEN, "this policy takes a tensor of scales");
    int64_t rowsPerScale = rows, columnsPerScale = 1;
    if (policy == Policy::PER_TOKEN) {
        rowsPerScale = 1, columnsPerScale = columns;
    } else if (policy == Policy::PER_GROUP) {
        if (group == 0 || group % 32 != 0) {
            brokenRule("groupSize is a multiple of 32, and not 0");
        }
        rowsPerScale = kDim == 0 ? group : 1, columnsPerScale = kDim == 0 ? 1 : group;
    }
    const Rounding rounding = mode <= AscendC::RoundMode::CAST_TRUNC ? Rounding(mode) : Rounding::Nearest;
    quantise({name,
              form,
              {},
              array(to),
              array(from),
              array(scale),
              offset,
              rows,
              columns,
              rowsPerScale,
              columnsPerScale,
              rounding});
}

// AscendQuant with one scale, or with one for each of `channels` columns.
template <class To, class From>
void quantiseChannels(const Temporary& temporary, In<To> to, In<From> from, const Array& scale, const Array& offset,
                      int64_t channels, int64_t count) {
    static_assert(isQuantised<To> && !isFp4<To> && types::accepts<From>(types::real, types::real | types::bf16),
                  "AscendQuant does not support these types on this architecture");
    if (!scale.isScalar && (channels == 0 || channels % 32 != 0 || count % channels != 0)) {
        brokenRule("AscendQuant takes a multiple of 32 scales, and calCount is a multiple of that");
    }
    const int64_t rows = scale.isScalar ? 1 : count / channels, columns = scale.isScalar ? count : channels;
    quantise({"AscendQuant", Scaling::Quantise, temporary, array(to), array(from), scale, offset, rows, columns,
              rows + !rows, 1, Rounding::None, std::is_same_v<To, int8_t> && !std::is_same_v<From, bfloat16_t>});
}

template <AscendC::DeQuantMode mode, class To, class Scale>
void dequantiseChannels(const Temporary& temporary, In<To> to, In<int32_t> from, const Scale& scale,
                        AscendC::DequantParams p) {
    static_assert(scalesWith<Scaling::Dequantise, To, int32_t, Scalar<Scale>>() &&
                      std::is_same_v<To, half> == std::is_same_v<Scalar<Scale>, uint64_t>,
                  "AscendDequant does not support these types");
    if (p.calCount == 0) {
        brokenRule("AscendDequant's calCount is at least 1");
    }
    if (mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && p.m == 1 &&
        p.calCount * sizeof(To) % blockBytes == 0 && p.n % p.calCount == 0) {
        p = {p.n / p.calCount, p.calCount, p.calCount};
    }
    quantise({"AscendDequant",
              Scaling::Dequantise,
              temporary,
              array(to),
              array(from),
              array(scale),
              {},
              p.m,
              p.n,
              p.m + !p.m,
              1,
              Rounding::None,
              false,
              p.calCount,
              inBlocks(p.n, sizeof(To))});
}

// The source is [k, N], or transposed [N, k], and groups lie along k.
template <bool isTransposed, class To, class From, class Scale, class Offset>
void antiQuantiseChannels(const Temporary& temporary, In<To> to, In<From> from, const Scale& scale,
                          const Offset& offset, bool hasOffset, int64_t k, const AscendC::AntiQuantShapeInfo& shape) {
    static_assert(scalesWith<Scaling::AntiQuantise, To, From, Scalar<Scale>>() && sizeof(To) == 2,
                  "AscendAntiQuant does not support these types");
    int64_t groups = 1, n = k ? from.GetSize() / k : 0;
    if constexpr (isFp4<From>) {
        groups = k / 32;
    } else if constexpr (ElementOf<Scale>::isTensor) {
        const AscendC::ShapeInfo scales = scale.GetShapeInfo(), offsets = offset.GetShapeInfo();
        const auto length = [&](int axis, uint32_t ofScale, uint32_t ofOffset) {
            return ofScale              ? ofScale
                   : ofOffset           ? ofOffset
                   : scales.shape[axis] ? scales.shape[axis]
                                        : offsets.shape[axis];
        };
        const uint32_t height = length(0, shape.scaleHeight, shape.offsetHeight),
                       width = length(1, shape.scaleWidth, shape.offsetWidth);
        groups = isTransposed ? width : height;
        n = isTransposed || !width ? n : width;
    }
    if (k == 0 || groups == 0 || k % groups != 0) {
        brokenRule("AscendAntiQuant needs a k, and the shape of its scales, whose groups divide k");
    }
    const int64_t group = k / groups;
    quantise({"AscendAntiQuant", Scaling::AntiQuantise, temporary, array(to), array(from), array(scale),
              hasOffset ? array(offset) : Array{}, isTransposed ? n : k, isTransposed ? k : n, isTransposed ? 1 : group,
              isTransposed ? group : 1});
}

} // namespace catemu::library

// clang-format off
namespace AscendC {

// A config with a workLocalSize fixes the counts.
#define CATEMU_QUANT(head, To, From, counted) \
    CATEMU_BOTH(head, AscendQuant, (CATEMU_IN<To> dst, CATEMU_IN<From> src), \
        (, float scale, float offset, uint32_t count), \
        quantiseChannels(temporary, dst, src, array(scale), array(offset), 0, counted(calcCount, count))) \
    CATEMU_BOTH(head, AscendQuant, (CATEMU_IN<To> dst, CATEMU_IN<From> src), (, float scale, float offset), \
        quantiseChannels(temporary, dst, src, array(scale), array(offset), 0, counted(calcCount, src.GetSize()))) \
    CATEMU_QUANT_CHANNELS(head, To, From, counted, (From offset), (uint32_t scaleCount)) \
    CATEMU_QUANT_CHANNELS(head, To, From, counted, (CATEMU_IN<From> offset), \
        (uint32_t scaleCount, uint32_t /*offsetCount*/))
#define CATEMU_QUANT_CHANNELS(head, To, From, counted, offsets, counts) \
    CATEMU_BOTH(head, AscendQuant, (CATEMU_IN<To> dst, CATEMU_IN<From> src), \
        (, CATEMU_IN<From> scale, CATEMU_UNPACK offsets, CATEMU_UNPACK counts, uint32_t count), \
        quantiseChannels(temporary, dst, src, array(scale), array(offset), counted(scaleCount, scaleCount), \
            counted(calcCount, count))) \
    CATEMU_BOTH(head, AscendQuant, (CATEMU_IN<To> dst, CATEMU_IN<From> src), \
        (, CATEMU_IN<From> scale, CATEMU_UNPACK offsets), \
        quantiseChannels(temporary, dst, src, array(scale), array(offset), counted(scaleCount, scale.GetSize()), \
                         counted(calcCount, src.GetSize())))
#define CATEMU_FIXED_OR(field, given) (config.workLocalSize && config.field ? config.field : given)
#define CATEMU_GIVEN(field, given) given
CATEMU_QUANT((class T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG),
    int8_t, T, CATEMU_FIXED_OR)
CATEMU_IF_REGISTERS(CATEMU_QUANT((class To, class From, bool isReuseSource = false), To, From, CATEMU_GIVEN))
#undef CATEMU_GIVEN
#undef CATEMU_FIXED_OR
#undef CATEMU_QUANT_CHANNELS
#undef CATEMU_QUANT

#define CATEMU_DEQUANT (class To, class Scale, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW)
CATEMU_BOTH(CATEMU_DEQUANT, AscendDequant, (CATEMU_IN<To> dst, CATEMU_IN<int32_t> src, CATEMU_IN<Scale> scale),
    (, DequantParams params), dequantiseChannels<mode>(temporary, dst, src, scale, params))
CATEMU_BOTH(CATEMU_DEQUANT, AscendDequant, (CATEMU_IN<To> dst, CATEMU_IN<int32_t> src, Scale scale),
    (, DequantParams params), dequantiseChannels<mode>(temporary, dst, src, scale, params))
CATEMU_ALL_FOUR(CATEMU_DEQUANT, AscendDequant, (CATEMU_IN<To> dst, CATEMU_IN<int32_t> src, CATEMU_IN<Scale> scale),
    scale,
    dequantiseChannels<mode>(temporary, dst, src, scale, {1, src.GetSize(), count}))
#undef CATEMU_DEQUANT

#define CATEMU_ANTI (class From, class To, bool isTranspose)
#define CATEMU_SHAPED , uint32_t k, const AntiQuantShapeInfo& shape = {}
#define CATEMU_ANTIQUANT(Factor) \
    CATEMU_BOTH(CATEMU_ANTI, AscendAntiQuant, (CATEMU_IN<To> dst, CATEMU_IN<From> src, Factor offset, Factor scale), \
        (CATEMU_SHAPED), antiQuantiseChannels<isTranspose>(temporary, dst, src, scale, offset, true, k, shape)) \
    CATEMU_LIBRARY(CATEMU_ANTI, AscendAntiQuant, \
        (CATEMU_IN<To> dst, CATEMU_IN<From> src, Factor scale, CATEMU_IN<uint8_t> sharedTmpBuffer CATEMU_SHAPED), \
        antiQuantiseChannels<isTranspose>(shared(sharedTmpBuffer), dst, src, scale, scale, false, k, shape))
CATEMU_ANTIQUANT(CATEMU_IN<To>)
CATEMU_ANTIQUANT(To)
CATEMU_IF_REGISTERS(
CATEMU_BOTH(CATEMU_ANTI, AscendAntiQuant, (CATEMU_IN<To> dst, CATEMU_IN<From> src, CATEMU_IN<fp8_e8m0_t> scale),
    (CATEMU_SHAPED), antiQuantiseChannels<isTranspose>(temporary, dst, src, scale, scale, false, k, shape)))
#undef CATEMU_ANTIQUANT
#undef CATEMU_SHAPED
#undef CATEMU_ANTI

// The forms that take a policy need registers, and no temporary space.
#define CATEMU_BY_POLICY(Name, form, policy, rows, ...) \
    scaleByPolicy<Scaling::form, policy>(#Name, dst, src, scale, arrayIf<config.hasOffset>(offset), rows, p.n, \
        p.groupSize, __VA_ARGS__)
#define CATEMU_ROWS p.n ? p.calCount / p.n : 0
#define CATEMU_PAIR CATEMU_IN<To> dst, CATEMU_IN<From> src
#define CATEMU_QUANT(Offset) \
    CATEMU_BOTH((class To, class From, class Scale, bool isReuseSource = false, const AscendQuantConfig& config, \
                 const AscendQuantPolicy& policy), AscendQuant, (CATEMU_PAIR), \
        (, CATEMU_IN<Scale> scale, Offset offset, const AscendQuantParam& p), \
        CATEMU_BY_POLICY(AscendQuant, Quantise, policy, CATEMU_ROWS, config.kDim, config.roundMode))
CATEMU_QUANT(CATEMU_IN<Scale>)
CATEMU_QUANT(Scale)
#undef CATEMU_QUANT
CATEMU_BOTH((class To, class From, class Scale, const AscendDeQuantConfig& config, const AscendDeQuantPolicy& policy),
    AscendDequant, (CATEMU_PAIR, CATEMU_IN<Scale> scale, CATEMU_IN<Scale> offset), (, const AscendDeQuantParam& p),
    static_assert(!config.hasOffset, "the offset is reserved");
    CATEMU_BY_POLICY(AscendDequant, Dequantise, policy, CATEMU_ROWS, config.kDim))
CATEMU_BOTH((class To, class From, class Scale, const AscendAntiQuantConfig& config,
    const AscendAntiQuantPolicy& policy),
    AscendAntiQuant, (CATEMU_PAIR, CATEMU_IN<Scale> scale, CATEMU_IN<Scale> offset), (, const AscendAntiQuantParam& p),
    CATEMU_BY_POLICY(AscendAntiQuant, AntiQuantise, policy, CATEMU_ROWS, config.kDim != config.isTranspose))

#define CATEMU_HEAD(Name) (const Name##Config& config, class To, class From, class Scale, class Offset)
CATEMU_BOTH(CATEMU_HEAD(Quantize), Quantize, (CATEMU_PAIR),
    (, const Scale& scale, const Offset& offset, const QuantizeParams& p),
    CATEMU_BY_POLICY(Quantize, Quantise, config.policy, p.m, config.kDim, config.roundMode))
CATEMU_BOTH(CATEMU_HEAD(Dequantize), Dequantize, (CATEMU_PAIR, const Scale& scale, const Offset& offset),
    (, const DequantizeParams& p), static_assert(!config.hasOffset, "the offset is reserved");
    CATEMU_BY_POLICY(Dequantize, Dequantise, config.policy, p.m, config.kDim))
CATEMU_BOTH(CATEMU_HEAD(AntiQuantize), AntiQuantize, (CATEMU_PAIR, const Scale& scale, const Offset& offset),
    (, const AntiQuantizeParams& p), CATEMU_BY_POLICY(AntiQuantize, AntiQuantise, config.policy, p.m, config.kDim))
#undef CATEMU_HEAD
#undef CATEMU_PAIR
#undef CATEMU_ROWS
#undef CATEMU_BY_POLICY

} // namespace AscendC
// clang-format on
