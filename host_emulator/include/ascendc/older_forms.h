// Types and overloads that the devkit keeps for code that was written for earlier chips.
#pragma once

#include "ascendc/copy.h"
#include "ascendc/fixpipe.h"

enum pad_t { PAD_NONE };

struct OpSystemRunCfg {
    uint64_t l2Cacheoffset;
};

namespace AscendC {

enum class BlockMode : uint8_t {
    BLOCK_MODE_NORMAL,
    BLOCK_MODE_MATRIX,
    BLOCK_MODE_VECTOR,
    BLOCK_MODE_SMALL_CHANNEL,
    BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

struct DataCopyEnhancedParams {
    DataCopyEnhancedParams() {}
    DataCopyEnhancedParams(BlockMode blocks, DeqScale scaling, uint64_t scale, uint8_t storeMode, bool relu,
                           pad_t padding, uint64_t paddedWith)
        : blockMode(blocks), deqScale(scaling), sidStoreMode(storeMode), isRelu(relu), padMode(padding),
          deqValue(scale), padValue(paddedWith) {}

    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    pad_t padMode = PAD_NONE;
    uint64_t deqValue = 0, padValue = 0, deqTensorAddr = 0;
};

// No current chip reads the last argument.
template <class T>
void DataCopy(const catemu::Tensor<T>& dst, const catemu::Tensor<T>& src, const DataCopyParams& p,
              const DataCopyEnhancedParams&) {
    DataCopy(dst, src, p);
}

} // namespace AscendC

#if CATEMU_ARCH == 2201
// This chip has no such numbers, and their names stand for bytes.
using fp8_e4m3fn_t = uint8_t;
using fp8_e5m2_t = uint8_t;
using fp8_e8m0_t = uint8_t;
using fp4x2_e2m1_t = uint8_t;
using fp4x2_e1m2_t = uint8_t;

namespace AscendC {

using ::fp8_e8m0_t;

struct QuantParams {
    QuantParams(QuantMode_t mode = NoQuant, uint64_t scale = 0) : quantPre(mode), deqScalar(scale) {}

    QuantMode_t quantPre;
    uint64_t deqScalar;
};

struct Nz2NdParams {
    Nz2NdParams() {}
    Nz2NdParams(bool rowMajor, uint16_t matrices, uint16_t fromStride, uint16_t toStride, uint16_t columns)
        : nz2ndEn(rowMajor), ndNum(matrices), srcNdStride(fromStride), dstNdStride(toStride), originalNSize(columns) {}

    bool nz2ndEn = false;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0, originalNSize = 0;
};

// A burst is 16 columns of L0C. Its length counts 32 bytes. The strides are gaps, in fractals and in 32 bytes, but for
// that of a row-major destination.
template <class T = int32_t>
struct FixpipeParams {
    FixpipeParams() {}
    FixpipeParams(uint16_t count, uint16_t length, uint16_t fromGap, uint32_t toGap)
        : cburstNum(count), burstLen(length), srcStride(fromGap), dstStride(toGap) {}

    uint16_t cburstNum = 1, burstLen = 1, srcStride = 0;
    uint32_t dstStride = 0;
    QuantParams quantParams;
    bool reluEn = false;
    Nz2NdParams nz2ndParams;
    uint8_t unitFlag = 0;
};

template <class T, class U>
void Fixpipe(const catemu::Tensor<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,
             const FixpipeParams<catemu::Same<U>>& p) {
    const Nz2NdParams& rows = p.nz2ndParams;
    const int m = p.burstLen / 2;
    FixpipeParamsV220 current(
        rows.nz2ndEn ? rows.originalNSize : p.cburstNum * 16, m, (p.srcStride + (m + 15) / 16) * 16,
        p.dstStride + (rows.nz2ndEn ? 0 : p.burstLen * sizeof(T) / sizeof(U)), p.reluEn, p.quantParams.quantPre,
        p.quantParams.deqScalar, rows.ndNum, rows.srcNdStride, rows.dstNdStride, p.unitFlag);
    if (rows.nz2ndEn) {
        Fixpipe<T, U, CFG_ROW_MAJOR>(dst, src, scales, current);
    } else {
        Fixpipe<T, U, CFG_NZ>(dst, src, scales, current);
    }
}

template <class T, class U>
void Fixpipe(const catemu::Tensor<T>& dst, const LocalTensor<U>& src, const FixpipeParams<catemu::Same<U>>& p) {
    Fixpipe(dst, src, {}, p);
}

} // namespace AscendC
#endif
