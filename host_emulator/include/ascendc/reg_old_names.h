// The older names of AscendC::Reg's instructions, which code written for AscendC::MicroAPI uses.
#pragma once

#include "ascendc/reg_cast.h"
#include "ascendc/reg_lanes.h"
#include "ascendc/reg_scattered.h"

#if CATEMU_HAS_REGISTERS

namespace catemu {

// Keeps these names from taking calls on tensors, where both namespaces are in use.
template <class... Arguments>
using IfOnRegisters = std::enable_if_t<((std::is_base_of_v<Register, std::decay_t<Arguments>> ||
                                         std::is_base_of_v<Predicate, std::decay_t<Arguments>> ||
                                         std::is_base_of_v<Straddle, std::decay_t<Arguments>>) ||
                                        ...)>;

template <class First, class...>
constexpr bool startsWithPointer = std::is_pointer_v<std::decay_t<First>>;

} // namespace catemu

// `Store` is what a call means if its first argument is a pointer.
#define CATEMU_FORWARD(Old, Load, Store, ...)                                                                          \
    catemu::IfOnRegisters<A...> Old(A&&... arguments) {                                                                \
        if constexpr (catemu::startsWithPointer<A...>) {                                                               \
            Store __VA_ARGS__(arguments...);                                                                           \
        } else {                                                                                                       \
            Load __VA_ARGS__(arguments...);                                                                            \
        }                                                                                                              \
    }

#define CATEMU_SPLIT(Old, Load, Store)                                                                                 \
    template <int... none, class... A>                                                                                 \
    CATEMU_FORWARD(Old, Load, Store)                                                                                   \
    template <class T, auto... options, class... A>                                                                    \
    CATEMU_FORWARD(Old, Load, Store, <T, options...>)

#define CATEMU_RENAMED(Old, New)                                                                                       \
    CATEMU_SPLIT(Old, New, New)                                                                                        \
    template <class T, class U, auto... options, class... A>                                                           \
    CATEMU_FORWARD(Old, New, New, <T, U, options...>)

#define CATEMU_OLD_REDUCE(Old, New, TYPE)                                                                              \
    template <class = DefaultType, class = DefaultType, class T, class U>                                              \
    void Old(RegTensor<T>& dst, const RegTensor<U>& src, MaskReg mask) {                                               \
        New<ReduceType::TYPE>(dst, src, mask);                                                                         \
    }

namespace AscendC::Reg {

CATEMU_SPLIT(DataCopy, LoadAlign, StoreAlign)
CATEMU_SPLIT(DataCopyUnAlign, LoadUnAlign, StoreUnAlign)
CATEMU_RENAMED(DataCopyUnAlignPre, LoadUnAlignPre)
CATEMU_RENAMED(DataCopyUnAlignPost, StoreUnAlignPost)
CATEMU_RENAMED(DataCopyGather, Gather)
CATEMU_RENAMED(DataCopyGatherB, GatherB)
CATEMU_RENAMED(DataCopyScatter, Scatter)
CATEMU_RENAMED(CompareScalar, Compares)
CATEMU_RENAMED(Copy, Move)
CATEMU_RENAMED(GatherMask, Squeeze)
CATEMU_RENAMED(Mula, MulAddDst)
CATEMU_RENAMED(FusedMulsCast, MulsCast)
CATEMU_RENAMED(FusedAbsSub, AbsSub)
CATEMU_RENAMED(FusedExpSub, ExpSub)
CATEMU_RENAMED(FusedMulDstAdd, MulDstAdd)
CATEMU_RENAMED(MaskInterleave, Interleave)
CATEMU_RENAMED(MaskDeInterleave, DeInterleave)

template <class Stated = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class T>
void PairReduceSum(RegTensor<T>& dst, const RegTensor<T>& src, MaskReg mask) {
    PairReduceElem<PairReduce::SUM, Stated, mode>(dst, src, mask);
}

CATEMU_OLD_REDUCE(ReduceSum, Reduce, SUM)
CATEMU_OLD_REDUCE(ReduceMax, Reduce, MAX)
CATEMU_OLD_REDUCE(ReduceMin, Reduce, MIN)
CATEMU_OLD_REDUCE(ReduceSumWithDataBlock, ReduceDataBlock, SUM)
CATEMU_OLD_REDUCE(ReduceMaxWithDataBlock, ReduceDataBlock, MAX)
CATEMU_OLD_REDUCE(ReduceMinWithDataBlock, ReduceDataBlock, MIN)

inline void MaskAnd(MaskReg& dst, MaskReg& a, MaskReg& b, MaskReg& mask) { And(dst, a, b, mask); }
inline void MaskOr(MaskReg& dst, MaskReg& a, MaskReg& b, MaskReg& mask) { Or(dst, a, b, mask); }
inline void MaskXor(MaskReg& dst, MaskReg& a, MaskReg& b, MaskReg& mask) { Xor(dst, a, b, mask); }
inline void MaskSel(MaskReg& dst, MaskReg& a, MaskReg& b, MaskReg& mask) { Select(dst, a, b, mask); }
inline void MaskNot(MaskReg& dst, MaskReg& src, MaskReg& mask) { Not(dst, src, mask); }
inline void MaskMov(MaskReg& dst, MaskReg& src) { Move(dst, src); }
inline void MaskMov(MaskReg& dst, MaskReg& src, MaskReg& mask) { Move(dst, src, mask); }

template <HighLowPart part = HighLowPart::LOWEST>
void MaskPack(MaskReg& dst, MaskReg& src) {
    Pack<part>(dst, src);
}

template <HighLowPart part = HighLowPart::LOWEST>
void MaskUnPack(MaskReg& dst, MaskReg& src) {
    UnPack<part>(dst, src);
}

} // namespace AscendC::Reg

// The compiler's own name.
template <class T>
void vstas(AscendC::Reg::UnalignReg& straddle, __ubuf__ T*& dst, int32_t stride, int) {
    AscendC::Reg::StoreUnAlignPost(dst, straddle, stride);
}

#undef CATEMU_OLD_REDUCE
#undef CATEMU_RENAMED
#undef CATEMU_SPLIT
#undef CATEMU_FORWARD

#endif
