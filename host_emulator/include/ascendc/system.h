// Which core this is, its modes, and its scalar cache.
#pragma once

#include "ascendc/copy_ub.h"
#include "ascendc/operator_form.h"
#include "ascendc/tensor.h"
#include "catemu/vector.h"

namespace AscendC {

inline int64_t GetBlockIdx() { return catemu::coreInfo().blockIndex; }
inline int64_t GetBlockNum() { return catemu::coreInfo().blockCount; }
inline int64_t GetSubBlockIdx() { return catemu::coreInfo().subBlockIndex; }
inline int64_t GetSubBlockNum() { return catemu::coreInfo().subBlockCount; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetVecLen() { return catemu::targetHas<catemu::Feature::Registers> ? VECTOR_REG_WIDTH : 0; }
constexpr uint32_t GetUBSizeInBytes() { return catemu::targetHas<catemu::Feature::Registers> ? TOTAL_UB_SIZE : 0; }
inline uint32_t GetRuntimeUBSize() { return GetUBSizeInBytes(); }

// There is no clock here. This counts the core's instructions, so it only ever grows.
inline int64_t GetSystemCycle() { return catemu::instructionsIssued(); }

constexpr int32_t CeilDivision(int32_t dividend, int32_t divisor) {
    return divisor == 0 ? 0 : (dividend + divisor - 1) / divisor;
}
constexpr uint32_t DivCeil(uint32_t dividend, uint32_t divisor) { return (dividend + divisor - 1) / divisor; }
constexpr uint32_t ConstCeil(uint32_t dividend, uint32_t divisor) { return DivCeil(dividend, divisor); }
constexpr uint32_t Ceil(uint32_t dividend, uint32_t divisor) { return DivCeil(dividend, divisor); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }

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
    catemu::Modes& modes = catemu::modes();
    modes.mask[0] = low;
    modes.mask[1] = high;
    modes.hasOwnMask = true;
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

// The devkit's own helpers, which operators call too.
struct AscendCUtils {
    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t elementBytes) { return DEFAULT_C0_SIZE / elementBytes; }
    static constexpr int32_t GetDefaultBlockNum() { return DEFAULT_BLK_NUM; }

    template <class T, bool setsMask = true, class... Mask>
    static void SetMask(Mask... mask) {
        if constexpr (setsMask) {
            SetVectorMask<T>(mask...);
        }
    }
    template <class = void>
    static void SetMaskCount() {
        AscendC::SetMaskCount();
    }
    template <class = void>
    static void SetMaskNorm() {
        AscendC::SetMaskNorm();
    }
    static void ResetMask() { AscendC::ResetMask(); }
    static void SetOverflow(uint64_t keepsInfinity) {
        uint64_t& control = catemu::vectorModes().control;
        constexpr int bit = catemu::VectorModes::keepsInfinityBit;
        control = (control & ~(uint64_t{1} << bit)) | uint64_t{keepsInfinity != 0} << bit;
    }
};

inline void InitSocState() {
    DisableDmaAtomic();
    SetMaskNorm();
    ResetMask();
#if CATEMU_ARCH == 3510
    using Modes = catemu::VectorModes;
    Modes& vector = catemu::vectorModes();
    vector.control &= uint64_t{1} << Modes::keepsInfinityBit;
    vector.control |= uint64_t{1} << Modes::overridesTraitsBit;
    vector.hasScale = true;
    vector.scale = 1;
    ResetLoopModePara(DataCopyMVType::UB_TO_OUT);
    ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
#endif
}

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor) {
    catemu::cleanDataCache(tensor.address, lines == CacheLine::ENTIRE_DATA_CACHE);
}

// These change speed and never results.
#define PRELOAD(length)                                                                                                \
    {                                                                                                                  \
    }
inline void ICachePreLoad(int64_t) {}
inline int64_t GetICachePreloadStatus() { return 0; }
template <class T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}

// One launch ends before the next begins, so these have nothing to order.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool = false>
void SetNextTaskStart() {}
template <bool = false>
void WaitPreTaskEnd() {}

template <int8_t first, int8_t last>
int64_t GetCtrlSpr() {
    static_assert(first == last && (first == 48 || (catemu::targetHas<catemu::Feature::MoreControlBits> &&
                                                    (first == 50 || first == 59 || first == 60))),
                  "of the control register, the saturation bits 48, and on the 3510 also 50, 59 and 60, are emulated");
    return catemu::vectorModes().has(first);
}

template <int8_t first, int8_t last>
void SetCtrlSpr(int64_t value) {
    catemu::vectorModes().control ^= uint64_t(GetCtrlSpr<first, last>() ^ (value & 1)) << first;
}

template <int8_t first, int8_t last>
void ResetCtrlSpr() {
    SetCtrlSpr<first, last>(first == catemu::VectorModes::overridesTraitsBit);
}

enum class SaturationMode : uint8_t {
    FLOAT = catemu::VectorModes::keepsInfinityBit,
    CAST = catemu::VectorModes::wrapsCastsBit
};

template <SaturationMode mode>
bool GetSaturationFlag() {
    return !catemu::vectorModes().has(static_cast<int>(mode));
}

template <SaturationMode mode>
void SetSaturationFlag(bool saturates) {
    catemu::vectorModes().control ^= uint64_t(GetSaturationFlag<mode>() != saturates) << static_cast<int>(mode);
}

} // namespace AscendC

inline int64_t get_block_idx() { return AscendC::GetBlockIdx() / AscendC::GetSubBlockNum(); }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }
inline int64_t get_subblockdim() { return AscendC::GetSubBlockNum(); }
inline int64_t get_subblockid() { return AscendC::GetSubBlockIdx(); }

namespace catemu {
template <int64_t (*read)()>
struct BuiltIn {
    operator int64_t() const { return read(); }
};

inline int64_t runningCoreType() { return onCubeCore() ? AscendC::AIC : AscendC::AIV; }
} // namespace catemu

#ifdef ASCENDC_CPU_DEBUG
constexpr catemu::BuiltIn<catemu::runningCoreType> g_coreType;
#endif
constexpr catemu::BuiltIn<get_block_idx> block_idx;
constexpr catemu::BuiltIn<get_block_num> block_num;
