// Fixpipe, and the form of DataCopy that also drains L0C.
#pragma once

#include "ascendc/tensor.h"
#include "catemu/cube.h"

namespace AscendC {

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
    CO2Layout format;
#if CATEMU_ARCH == 3510
    bool isToUB = false;
#endif
};
constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR},
    CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

} // namespace AscendC

namespace catemu {

using Field16 = Field<uint16_t>;
using Field32 = Field<uint32_t>;

struct FixpipeFields {
    Field16 nSize = 0, mSize = 0, srcStride = 0;
    Field32 dstStride = 0;
    QuantMode_t quantPre = NoQuant;
    Field<uint8_t> unitFlag = 0;
};

// The mode that converts From to To with a scalar scale. The one that follows it in QuantMode_t has one per column.
template <class To, class From>
constexpr QuantMode_t scaledMode() {
    constexpr Type to = typeOf<To>;
    constexpr bool integer = typeOf<From> == Type::I32;
    return to == Type::I8 || to == Type::U8 ? (integer ? REQ8 : QF322B8_PRE)
           : to == Type::F16 && integer     ? DEQF16
           : !hasMoreTypes                  ? NoQuant
           : to == Type::BF16               ? (integer ? QS322BF16_PRE : QF322BF16_PRE)
           : integer                        ? NoQuant
           : to == Type::F16                ? QF322F16_PRE
           : to == Type::F32                ? QF322F32_PRE
           : narrowOf<To> == Narrow::E4M3   ? QF322FP8_PRE
           : narrowOf<To> == Narrow::HiF8   ? QF322HIF8_PRE
                                            : NoQuant;
}

template <class To, class From>
Fixpipe describeFixpipe(const Tensor<To>& to, const Tensor<From>& from, const FixpipeFields& p,
                        AscendC::CO2Layout layout, bool relu, bool splitChannels, int nzStrideBytes) {
    static_assert(AscendC::Std::is_one_of_v<From, float, int32_t>, "L0C holds float or int32_t");
    constexpr QuantMode_t scaled = scaledMode<To, From>();
    const Scaling scaling = p.quantPre <= F322BF16 ? Scaling::None
                            : p.quantPre == scaled ? Scaling::Scalar
                                                   : Scaling::PerColumn;
    const Type rounded = p.quantPre == NoQuant       ? typeOf<From>
                         : typeOf<From> != Type::F32 ? Type::I64
                         : p.quantPre == F322F16     ? Type::F16
                                                     : Type::BF16;
    if (p.quantPre >= QF322HIF8_PRE_HYBRID) {
        unsupported("Fixpipe with hybrid rounding");
    }
    if (scaling == Scaling::None ? rounded != typeOf<To> : p.quantPre != scaled && p.quantPre != scaled + 1) {
        brokenRule("Fixpipe's quantPre converts the source's type to the destination's");
    }
    return {to.address,   from.address,  typeOf<To>,
            typeOf<From>, narrowOf<To>,  MatrixLayout(layout),
            p.mSize,      p.nSize,       p.srcStride,
            p.dstStride,  p.unitFlag,    layout == AscendC::CO2Layout::NZ ? nzStrideBytes : int{sizeof(To)},
            relu,         splitChannels, scaling};
}

inline void issueFixpipe(Fixpipe store, uint64_t scale, const Address& scales) {
    if (store.scaling == Scaling::Scalar) {
        cubeModes().scale = scale;
    }
    store.scales = scales;
    fixpipe(store);
}

} // namespace catemu

namespace AscendC {

struct FixpipeParamsV220 : catemu::FixpipeFields {
    using Field = catemu::Field16;

    FixpipeParamsV220() {}
    FixpipeParamsV220(Field n, Field m, Field fromStride, catemu::Field32 toStride, bool relu,
                      QuantMode_t mode = NoQuant, int64_t scale = 0, Field matrices = 1, Field fromMatrix = 0,
                      Field toMatrix = 0, uint8_t flag = 0, bool split = false)
        : FixpipeFields{n, m, fromStride, toStride, mode, flag}, deqScalar(scale), ndNum(matrices),
          srcNdStride(fromMatrix), dstNdStride(toMatrix), reluEn(relu), isChannelSplit(split) {}

    uint64_t deqScalar = 0;
    Field ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    bool reluEn = false, isChannelSplit = false;
};

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const catemu::Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,
             const FixpipeParamsV220& p) {
    auto store = catemu::describeFixpipe(dst, src, p, config.format, p.reluEn, p.isChannelSplit, 32);
    store.matrices = p.ndNum;
    // This struct counts whole fractals on either architecture; the 3510's own unit is a sixteenth of one.
    store.fromMatrixStride = catemu::targetHas<catemu::Feature::WideCopyFields> ? catemu::exactly(p.srcNdStride * 16)
                                                                                : catemu::Parameter(p.srcNdStride);
    store.toMatrixStride = p.dstNdStride;
    catemu::issueFixpipe(store, p.deqScalar, scales.address);
}

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const catemu::Tensor<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& p) {
    Fixpipe<T, U, config>(dst, src, {}, p);
}

struct DataCopyCO12DstParams : catemu::FixpipeFields {
    using Field = catemu::Field16;

    DataCopyCO12DstParams() {}
    DataCopyCO12DstParams(Field n, Field m, catemu::Field32 toStride, Field fromStride, QuantMode_t mode, uint8_t relu,
                          bool split, bool rowMajor)
        : FixpipeFields{n, m, fromStride, toStride, mode}, reluPre(relu), channelSplit(split), nz2ndEn(rowMajor) {}

    uint8_t sid = 0, clipReluPre = 0, eltWiseOp = 0, reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
};

inline void SetFixpipeNz2ndFlag(
    catemu::Field16 matrices, catemu::Field16 fromStride,
    catemu::Field<std::conditional_t<catemu::targetHas<catemu::Feature::WideCopyFields>, uint32_t, uint16_t>>
        toStride) {
    catemu::cubeModes().matrices = matrices;
    catemu::cubeModes().sourceMatrixStride = fromStride;
    catemu::cubeModes().destinationMatrixStride = toStride;
}

inline void SetFixpipePreQuantFlag(uint64_t scale) { catemu::cubeModes().scale = scale; }

template <class T, bool setRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool clearUnitFlags = false) {
    static_assert(!setRelu, "no current chip has ReLU parameters");
    catemu::cubeModes().scales = scales.address;
    if (clearUnitFlags) {
        catemu::clearUnitFlags();
    }
}

template <class T>
void SetFixPipeConfig(const LocalTensor<T>& /*reserved*/, const LocalTensor<T>& scales, bool clearUnitFlags = false) {
    SetFixPipeConfig(scales, clearUnitFlags);
}

template <class T, class U>
void DataCopy(const catemu::Tensor<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& p) {
    if (p.clipReluPre || p.eltWiseOp || p.reluPre > 1) {
        catemu::unsupported("DataCopy from L0C with clipReluPre, eltWiseOp or a leaky ReLU");
    }
    auto store = catemu::describeFixpipe(dst, src, p, p.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ, p.reluPre,
                                         p.channelSplit, 32);
    if (p.nz2ndEn) {
        store.matrices = catemu::cubeModes().matrices;
        store.fromMatrixStride = catemu::cubeModes().sourceMatrixStride;
        store.toMatrixStride = catemu::cubeModes().destinationMatrixStride;
    }
    catemu::fixpipe(store);
}

#if CATEMU_ARCH == 3510
struct Nz2NdParams {
    Nz2NdParams() {}
    Nz2NdParams(catemu::Field16 matrices, catemu::Field16 fromStride, catemu::Field32 toStride)
        : ndNum(matrices), srcNdStride(fromStride), dstNdStride(toStride) {}

    catemu::Field16 ndNum = 1, srcNdStride = 0;
    catemu::Field32 dstNdStride = 0;
};

struct Nz2DnParams {
    Nz2DnParams() {}
    Nz2DnParams(catemu::Field16 matrices, catemu::Field16 fromStride, catemu::Field32 toStride, uint16_t rowStride)
        : dnNum(matrices), srcNzMatrixStride(fromStride), dstDnMatrixStride(toStride), srcNzC0Stride(rowStride) {}

    catemu::Field16 dnNum = 1, srcNzMatrixStride = 0;
    catemu::Field32 dstDnMatrixStride = 0;
    uint16_t srcNzC0Stride = 0;
};

enum class ReluMode { NO_RELU, NORMAL_RELU, SCALAR_RELU, VECTOR_RELU };
enum class ClipReluMode { NOCLIP_RELU, CLIP_RELU };

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 : catemu::FixpipeFields {
    FixpipeParamsArch3510() {}
    FixpipeParamsArch3510(catemu::Field16 n, catemu::Field16 m, catemu::Field16 fromStride, catemu::Field32 toStride)
        : FixpipeFields{n, m, fromStride, toStride} {}

    uint64_t deqScalar = 0;
    uint8_t dualDstCtl = 0;
    ReluMode preReluMode = ReluMode::NO_RELU; // no current chip reads this or the next three
    ClipReluMode preClipReluMode = ClipReluMode::NOCLIP_RELU;
    uint64_t reluScalar = 0, vectorRelu = 0;
    bool reluEn = false, subBlockId = false, isChannelSplit = false;
    std::conditional_t<format == CO2Layout::NZ, uint8_t,
                       std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams, Nz2DnParams>>
        params{};
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsC310 : FixpipeParamsArch3510<format> {
    using FixpipeParamsArch3510<format>::FixpipeParamsArch3510;
};

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const catemu::Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,
             const FixpipeParamsArch3510<config.format>& p) {
    auto store = catemu::describeFixpipe(dst, src, p, config.format, p.reluEn, p.isChannelSplit, sizeof(T));
    if (config.isToUB && dst.address.space == catemu::Space::None) {
        // CATLASS passes a tensor that was never given a buffer. It is an empty one at address 0, and so out of bounds.
        store.to.space = catemu::Space::UB;
    }
    if (config.isToUB != (store.to.space == catemu::Space::UB)) {
        catemu::brokenRule("FixpipeConfig's isToUB says whether the destination is in UB");
    }
    if constexpr (config.format == CO2Layout::ROW_MAJOR) {
        store.matrices = p.params.ndNum;
        store.fromMatrixStride = p.params.srcNdStride;
        store.toMatrixStride = p.params.dstNdStride;
    } else if constexpr (config.format == CO2Layout::COLUMN_MAJOR) {
        store.fromRowStride = p.params.srcNzC0Stride;
        store.matrices = p.params.dnNum;
        store.fromMatrixStride = p.params.srcNzMatrixStride;
        store.toMatrixStride = p.params.dstDnMatrixStride;
    }
    store.dualDestination = p.dualDstCtl;
    store.subBlock = p.subBlockId;
    catemu::issueFixpipe(store, p.deqScalar, scales.address);
}

template <class T, class U, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const catemu::Tensor<T>& dst, const LocalTensor<U>& src, const FixpipeParamsArch3510<config.format>& p) {
    Fixpipe<T, U, config>(dst, src, {}, p);
}
#endif

} // namespace AscendC
