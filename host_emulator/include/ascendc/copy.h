// DataCopy and DataCopyPad.
#pragma once

#include <initializer_list>

#include "ascendc/tensor.h"

namespace catemu {
// A field that the 3510 widened.
template <class On2201, class On3510>
using Widened = std::conditional_t<targetHas<Feature::WideCopyFields>, On3510, On2201>;
} // namespace catemu

namespace AscendC {

struct DataCopyParams {
    using Field = catemu::Field<uint16_t>;

    DataCopyParams() {}
#ifdef CATEMU_CLANG
    DataCopyParams(uint16_t count, uint16_t length, uint16_t fromGap, uint16_t toGap)
        : blockCount(count), blockLen(length), srcStride(fromGap), dstStride(toGap) {}
#else
    // cppyy cannot follow a value into a narrow parameter, so these are fields. Braces go to the second, where
    // narrowing is the compile error that it should be.
    DataCopyParams(Field count, Field length, Field fromGap, Field toGap)
        : blockCount(count), blockLen(length), srcStride(fromGap), dstStride(toGap) {}
    DataCopyParams(std::initializer_list<uint16_t> list) {
        assert(list.size() == 4 && "DataCopyParams takes four values");
        *this = DataCopyParams(list.begin()[0], list.begin()[1], list.begin()[2], list.begin()[3]);
    }
#endif

    Field blockCount = 1, blockLen = 0;
    union {
        Field srcStride = 0, srcGap;
    };
    union {
        Field dstStride = 0, dstGap;
    };
};

struct DataCopyExtParams {
    using Gap = catemu::Widened<uint32_t, int64_t>;

    DataCopyExtParams() {}
    DataCopyExtParams(uint16_t count, uint32_t length, Gap fromGap, Gap toGap, uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(fromGap), dstStride(toGap), rsv(reserved) {}

    catemu::Field<uint16_t> blockCount = 1;
    catemu::Field<uint32_t> blockLen = 0;
    catemu::Field<Gap> srcStride = 0, dstStride = 0;
    uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() {}
    DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue{};
};
using DataCopyPadParams = DataCopyPadExtParams<uint64_t>;

struct Nd2NzParams {
    using Narrow = catemu::Field<uint16_t>;
    using Wide = catemu::Field<catemu::Widened<uint16_t, uint32_t>>;
    using Stride = catemu::Field<catemu::Widened<uint16_t, uint64_t>>;

    Narrow ndNum = 0, nValue = 0;
    Wide dValue = 0;
    Stride srcNdMatrixStride = 0, srcDValue = 0;
    Narrow dstNzC0Stride = 0, dstNzNStride = 0;
    Wide dstNzMatrixStride = 0;

    Nd2NzParams() {}
    Nd2NzParams(Narrow matrices, Narrow rows, Wide columns, Stride fromMatrix, Stride fromRow, Narrow toBlock,
                Narrow toRow, Wide toMatrix)
        : ndNum(matrices), nValue(rows), dValue(columns), srcNdMatrixStride(fromMatrix), srcDValue(fromRow),
          dstNzC0Stride(toBlock), dstNzNStride(toRow), dstNzMatrixStride(toMatrix) {}
};

template <class T>
void DataCopy(const catemu::Tensor<T>& dst, const catemu::Tensor<T>& src, uint32_t count) {
    catemu::copyElements(dst.address, src.address, catemu::typeOf<T>, sizeof(T),
                         uint64_t{count} * SizeOfBits<T>::value / (8 * sizeof(T)));
}

template <class T, class U>
void DataCopy(const catemu::Tensor<T>& dst, const catemu::Tensor<U>& src, const DataCopyParams& p) {
    static_assert(std::is_same_v<T, U> ||
                      (std::is_same_v<T, float> &&
                       catemu::types::accepts<U>(catemu::types::f16, catemu::types::f16 | catemu::types::bf16)),
                  "DataCopy converts only a 16-bit bias to float");
    catemu::copyBlocks({dst.address, src.address, catemu::typeOf<T>, catemu::typeOf<U>, sizeof(U), p.blockCount,
                        p.blockLen, p.srcStride, p.dstStride});
}

enum class PaddingMode : uint8_t { Normal, Compact };

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
    catemu::modes().hasPadValue = true;
    catemu::modes().padValue = catemu::bitsOf(value);
}

#define CATEMU_COPY_PADDED(Params, PadParams)                                                                          \
    template <class T, PaddingMode mode = PaddingMode::Normal>                                                         \
    void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& p, const PadParams& pad) {   \
        catemu::copyPadded({dst.address, src.address, sizeof(T), p.blockCount, p.blockLen, p.srcStride, p.dstStride,   \
                            pad.isPad, pad.leftPadding, pad.rightPadding, catemu::bitsOf(pad.paddingValue),            \
                            mode == PaddingMode::Compact});                                                            \
    }                                                                                                                  \
    template <class T, PaddingMode mode = PaddingMode::Normal>                                                         \
    void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Params& p) {                         \
        catemu::copyPadded({dst.address, src.address, sizeof(T), p.blockCount, p.blockLen, p.srcStride, p.dstStride,   \
                            false, 0, 0, 0, mode == PaddingMode::Compact});                                            \
    }
CATEMU_COPY_PADDED(DataCopyExtParams, DataCopyPadExtParams<T>)
CATEMU_COPY_PADDED(DataCopyParams, DataCopyPadParams)
#undef CATEMU_COPY_PADDED

} // namespace AscendC
