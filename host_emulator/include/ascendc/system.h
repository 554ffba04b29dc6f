// Which core this is, its modes, and its scalar cache.
#pragma once

#include "ascendc/tensor.h"

namespace AscendC {

constexpr uint32_t ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256, VECTOR_REG_WIDTH = 256, BLOCK_CUBE = 16;
constexpr uint8_t DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8, MAX_REPEAT_TIMES = 255;

inline int64_t GetBlockIdx() { return catemu::coreInfo().blockIndex; }
inline int64_t GetBlockNum() { return catemu::coreInfo().blockCount; }
inline int64_t GetSubBlockIdx() { return catemu::coreInfo().subBlockIndex; }
inline int64_t GetSubBlockNum() { return catemu::coreInfo().subBlockCount; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
#if __NPU_ARCH__ == 3510
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
#endif

constexpr int32_t CeilDivision(int32_t dividend, int32_t divisor) {
    return divisor == 0 ? 0 : (dividend + divisor - 1) / divisor;
}

[[noreturn]] inline void Trap() { catemu::assertionFailed("Trap()"); }

inline void SetSyncBaseAddr(uint64_t address) { catemu::modes().hasSyncAddress = address != 0; }

inline void DisableDmaAtomic() { catemu::modes().atomic = catemu::Atomic::None; }
inline void SetAtomicNone() { DisableDmaAtomic(); }

template <class T>
void SetAtomicType() {
    using namespace catemu::types;
    static_assert(accepts<T>(basic | i8 | bf16, basic | i8 | bf16), "atomic stores do not support this type");
    catemu::modes().atomicType = catemu::typeOf<T>;
}

#define CATEMU_ATOMIC(Kind)                                                                                            \
    template <class T>                                                                                                 \
    void SetAtomic##Kind() {                                                                                           \
        SetAtomicType<T>();                                                                                            \
        catemu::modes().atomic = catemu::Atomic::Kind;                                                                 \
    }
CATEMU_ATOMIC(Add)
CATEMU_ATOMIC(Max)
CATEMU_ATOMIC(Min)
#undef CATEMU_ATOMIC

enum class MaskMode : uint8_t { NORMAL, COUNTER };

inline void SetMaskCount() { catemu::modes().countMask = true; }
inline void SetMaskNorm() { catemu::modes().countMask = false; }

template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
    catemu::modes().mask[0] = low;
    catemu::modes().mask[1] = high;
}

template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t length) {
    const auto ones = [](int count) {
        return count <= 0 ? 0 : count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
    };
    if (mode == MaskMode::COUNTER) {
        SetVectorMask<T>(0, length);
    } else {
        SetVectorMask<T>(ones(length - 64), ones(length));
    }
}

inline void ResetMask() { SetVectorMask<half>(~uint64_t{0}, ~uint64_t{0}); }

inline void InitSocState() {
    DisableDmaAtomic();
    SetMaskNorm();
    ResetMask();
}

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
    catemu::cleanDataCache(tensor.address, lines == CacheLine::ENTIRE_DATA_CACHE);
}

} // namespace AscendC
