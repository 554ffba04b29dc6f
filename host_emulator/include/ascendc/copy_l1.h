// The copies that only L1 has: into the NZ layout, out to a chosen vector core, and Fill.
#pragma once

#include "ascendc/copy.h"
#include "catemu/cube.h"

namespace AscendC {

// Both forms take 4-bit elements in pairs, so their parameters count bytes.
template <class T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const catemu::Tensor<T>& src, const Nd2NzParams& p) {
    static_assert(catemu::targetHas<catemu::Feature::SmallC0> || !enableSmallC0, "enableSmallC0 needs the 3510");
    catemu::copyNdToNz({dst.address, src.address, sizeof(T), p.ndNum, p.nValue, p.dValue, p.srcNdMatrixStride,
                        p.srcDValue, p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride, false, enableSmallC0});
}

#if CATEMU_ARCH == 3510
struct Dn2NzParams {
    using Narrow = Nd2NzParams::Narrow;
    using Wide = Nd2NzParams::Wide;
    using Stride = Nd2NzParams::Stride;

    Dn2NzParams() {}
    Dn2NzParams(Narrow matrices, Narrow rows, Wide columns, Stride fromMatrix, Stride fromColumn, Narrow toBlock,
                Narrow toRow, Wide toMatrix)
        : dnNum(matrices), nValue(rows), dstNzC0Stride(toBlock), dstNzNStride(toRow), dValue(columns),
          dstNzMatrixStride(toMatrix), srcDnMatrixStride(fromMatrix), srcDValue(fromColumn) {}

    Narrow dnNum = 0, nValue = 0, dstNzC0Stride = 0, dstNzNStride = 0;
    Wide dValue = 0, dstNzMatrixStride = 0;
    Stride srcDnMatrixStride = 0, srcDValue = 0;
};

template <class T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Dn2NzParams& p) {
    catemu::copyNdToNz({dst.address, src.address, sizeof(T), p.dnNum, p.nValue, p.dValue, p.srcDnMatrixStride,
                        p.srcDValue, p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride, true, enableSmallC0});
}

template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& p) {
    static_assert(subBlockId < 2, "a block has two vector cores");
    catemu::copyBlocks({dst.address, src.address, catemu::typeOf<T>, catemu::typeOf<T>, sizeof(T), p.blockCount,
                        p.blockLen, p.srcStride, p.dstStride, subBlockId});
}

template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    DataCopyL1ToUB<T, subBlockId>(dst, src, DataCopyParams(1, uint64_t{count} * SizeOfBits<T>::value / 256, 0, 0));
}
#endif

template <class T>
struct InitConstValueParams {
    using Field = catemu::Field<uint16_t>;

    InitConstValueParams() {}
    InitConstValueParams(Field repeats, T value) : repeatTimes(repeats), initValue(value) {}
    InitConstValueParams(Field repeats, Field blocks, Field gap, T value)
        : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}

    Field repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue{};
};

template <class T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<catemu::Same<T>>& p) {
    if constexpr (sizeof(T) == 2 || sizeof(T) == 4) {
        catemu::fillBlocks({dst.address, p.repeatTimes, p.blockNum, p.dstGap, catemu::repeated(p.initValue)});
    } else {
        catemu::brokenRule("Fill takes 16-bit and 32-bit types");
    }
}

template <class T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<catemu::Same<T>>& p) {
    Fill(dst, p);
}

} // namespace AscendC
