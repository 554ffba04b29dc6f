// Sort, the functions around it, and TopK.
#pragma once

#include "ascendc/vector_moves.h"
#include "catemu/scratch.h"
#include "highlevel/operands.h"
#include "highlevel/tilings.h"

namespace AscendC {

// In elements of T, for so many sorted records.
template <class T>
uint32_t GetSortLen(uint32_t count) {
    CATEMU_ACCEPTS(GetSortLen, real, real);
    return count * (catemu::library::sortedRecordBytes / sizeof(T));
}
template <class T>
uint32_t GetSortOffset(uint32_t index) {
    return GetSortLen<T>(index);
}

// Both chips sort scores as they are.
template <class T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& /*tmp*/, int32_t /*repeatTime*/) {
    CATEMU_ACCEPTS(Concat, real, real);
    concat = src;
}

template <class T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          LocalTensor<T>& tmp, int32_t repeatTime) {
    using namespace catemu::library;
    CATEMU_ACCEPTS(Sort, real, real);
    isFullSort ? sortAllRecords(shared(tmp), array(dst), array(concat), array(index), repeatTime)
               : Sort32(dst, concat, index, repeatTime);
}

template <class T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& lists, const uint16_t lengths[4],
             uint32_t sortedNum[4], uint16_t validBit, int32_t repeatTime) {
    MrgSort(dst, lists, MrgSort4Info(lengths, isExhaustedSuspension, validBit, repeatTime));
    for (int list = 0; isExhaustedSuspension && list < 4; ++list) {
        sortedNum[list] = catemu::mergedRecords(list);
    }
}

template <class T>
void Extract(const LocalTensor<T>& values, const LocalTensor<uint32_t>& indices, const LocalTensor<T>& sorted,
             int32_t repeatTime) {
    using namespace catemu::library;
    CATEMU_ACCEPTS(Extract, real, real);
    extractRecords(array(values), array(indices), array(sorted), repeatTime);
}

// clang-format off
constexpr SortConfig DEFAULT_SORT_CONFIG;

#define CATEMU_OPTIONS bool isReuseSource = false, const SortConfig& config = DEFAULT_SORT_CONFIG
#define CATEMU_SORT(indices, fromIndices) \
    constexpr bool merges = config.type == SortType::MERGE_SORT; \
    CATEMU_ACCEPTS(Sort, none, merges ? real : all); \
    sortValues({temporary, isReuseSource, config.isDescend, merges, array(dst), indices, array(src), fromIndices, \
        count})
CATEMU_BOTH((class T, CATEMU_OPTIONS), Sort, (CATEMU_OUT<T> dst, CATEMU_IN<T> src), (, uint32_t count),
    CATEMU_SORT({}, {}))
CATEMU_BOTH((class T, CATEMU_OPTIONS), Sort, (CATEMU_OUT<T> dst, CATEMU_OUT<uint32_t> dstIndex, CATEMU_IN<T> src),
    (, uint32_t count), CATEMU_SORT(array(dstIndex), {}))
#define CATEMU_SORT_INDEXED(Result, temporaryParameter, space) \
    CATEMU_LIBRARY((class T, class U, CATEMU_OPTIONS), Sort, \
        (Result<T> dst, Result<U> dstIndex, CATEMU_IN<T> src, CATEMU_IN<U> srcIndex, \
            CATEMU_UNPACK temporaryParameter uint32_t count), \
        static_assert(Std::is_one_of_v<U, int32_t, uint32_t, int64_t, uint64_t>, "Sort's indices have 32 or 64 bits"); \
        const Temporary temporary = space; CATEMU_SORT(array(dstIndex), array(srcIndex)))
CATEMU_SORT_INDEXED(CATEMU_OUT, (CATEMU_IN<uint8_t> sharedTmpBuffer,), shared(sharedTmpBuffer))
CATEMU_SORT_INDEXED(CATEMU_IN, (), {})
#undef CATEMU_SORT_INDEXED
#undef CATEMU_SORT
#undef CATEMU_OPTIONS

struct TopKInfo { int32_t outter = 1, inner, n; };
constexpr TopKConfig defaultTopKConfig;

CATEMU_BOTH((class T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
             TopKMode topkMode = TopKMode::TOPK_NORMAL CATEMU_IF_REGISTERS(,
                 const TopKConfig& config = defaultTopKConfig)),
    TopK, (CATEMU_IN<T> values, CATEMU_IN<int32_t> indices, CATEMU_IN<T> src, CATEMU_IN<int32_t> srcIndex,
        CATEMU_IN<bool> finished),
    (, int32_t k, const TopkTiling&, const TopKInfo& info, bool isLargest = true),
    constexpr TopKConfig options{CATEMU_IF_REGISTERS(config)};
    constexpr bool merges = options.algo == TopKAlgo::MERGE_SORT, isSmall = topkMode == TopKMode::TOPK_NSMALL;
    CATEMU_ACCEPTS(TopK, real, merges ? real : all);
    const bool descends = options.order == TopKOrder::UNSET ? isLargest : options.order == TopKOrder::LARGEST;
    catemu::library::topK({temporary, isReuseSrc, descends, merges, array(values), array(indices), array(src),
                           arrayIf<isInitIndex>(srcIndex), info.inner},
                          info.outter, info.n, k, isSmall, arrayIf<isHasfinish && merges && !isSmall>(finished)))
// clang-format on

} // namespace AscendC
