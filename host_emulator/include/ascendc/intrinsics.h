// The NPU compiler's built-in functions that operators call, and the devkit's inner copies. They take raw pointers.
#pragma once

#include "ascendc/reg_memory.h"
#include "ascendc/scalar.h"
#include "ascendc/vector.h"
#include "ascendc/vector_moves.h"

namespace catemu {

template <class T>
AscendC::LocalTensor<T> tensorInUb(const __ubuf__ void* pointer) {
    return {addressInUb((uint64_t)pointer), AscendC::TPosition::VECCALC};
}

template <class T>
AscendC::GlobalTensor<T> tensorInGm(const __gm__ void* pointer) {
    AscendC::GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)pointer);
    return tensor;
}

} // namespace catemu

namespace AscendC {

template <class T>
void DataCopyGM2UBImpl(__ubuf__ T* dst, __gm__ T* src, const DataCopyParams& p) {
    DataCopy(catemu::tensorInUb<T>(dst), catemu::tensorInGm<T>(src), p);
}

template <class T>
void DataCopyUB2GMImpl(__gm__ T* dst, __ubuf__ T* src, const DataCopyParams& p) {
    DataCopy(catemu::tensorInGm<T>(dst), catemu::tensorInUb<T>(src), p);
}

template <class T, class Params, class Padding>
void DataCopyPadGm2UBImpl(__ubuf__ T* dst, __gm__ T* src, const Params& p, const Padding& padding) {
    DataCopyPad(catemu::tensorInUb<T>(dst), catemu::tensorInGm<T>(src), p, padding);
}

template <class T, class Params>
void DataCopyPadUB2GMImpl(__gm__ T* dst, __ubuf__ T* src, const Params& p) {
    DataCopyPad(catemu::tensorInGm<T>(dst), catemu::tensorInUb<T>(src), p);
}

template <class T>
void TransDataTo5HDImpl(__ubuf__ T* dst[16], __ubuf__ T* src[16], const TransDataTo5HDParams& p) {
    TransDataTo5HD<T>((const uint64_t*)dst, (const uint64_t*)src, p);
}

template <class T>
void TransDataTo5HDImpl(uint64_t dst[16], uint64_t src[16], const TransDataTo5HDParams& p) {
    TransDataTo5HD<T>(dst, src, p);
}

} // namespace AscendC

inline void set_flag(pipe_t from, pipe_t to, int id) { catemu::setFlag(catemu::Pipe(from), catemu::Pipe(to), id); }
inline void wait_flag(pipe_t from, pipe_t to, int id) { catemu::waitFlag(catemu::Pipe(from), catemu::Pipe(to), id); }
inline void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<half>(high, low); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_mov_pad_val(uint64_t bits) { AscendC::SetPadValue(bits); }
inline int64_t get_ctrl() { return catemu::vectorModes().control; }
inline void set_ctrl(uint64_t bits) { catemu::vectorModes().control = bits; }

constexpr uint64_t sbitset0(uint64_t bits, int64_t index) { return bits & ~(uint64_t{1} << index); }
constexpr uint64_t sbitset1(uint64_t bits, int64_t index) { return bits | uint64_t{1} << index; }
inline int64_t clz(uint64_t bits) { return AscendC::CountLeadingZero(bits); }
inline int64_t bcnt0(uint64_t bits) { return AscendC::GetBitCount<0>(bits); }
inline int64_t bcnt1(uint64_t bits) { return AscendC::GetBitCount<1>(bits); }
inline int64_t sff0(uint64_t bits) { return AscendC::GetSFFValue<0>(bits); }
inline int64_t sff1(uint64_t bits) { return AscendC::GetSFFValue<1>(bits); }

#if CATEMU_HAS_REGISTERS
using vector_bool = AscendC::Reg::MaskReg;
enum { POST_UPDATE = 1 };
// clang-format off
enum mem_bar_t {
    VV_ALL, VST_VLD, VLD_VST, VST_VST, VS_ALL, VST_LD, VLD_ST, VST_ST,
    SV_ALL, ST_VLD, LD_VST, ST_VST, SS_ALL, ST_LD, LD_ST, ST_ST,
};

#define CATEMU_PATTERN(NAME) constexpr auto PAT_##NAME = AscendC::Reg::MaskPattern::NAME;
CATEMU_PATTERN(ALL) CATEMU_PATTERN(VL1) CATEMU_PATTERN(VL2) CATEMU_PATTERN(VL3) CATEMU_PATTERN(VL4) CATEMU_PATTERN(VL8)
CATEMU_PATTERN(VL16) CATEMU_PATTERN(VL32) CATEMU_PATTERN(VL64) CATEMU_PATTERN(VL128) CATEMU_PATTERN(M3)
CATEMU_PATTERN(M4) CATEMU_PATTERN(H) CATEMU_PATTERN(Q) CATEMU_PATTERN(ALLF)
#undef CATEMU_PATTERN
    // clang-format on

    inline vector_bool pset_b8(AscendC::Reg::MaskPattern pattern) {
    return AscendC::Reg::patternMask(1, pattern);
}
inline vector_bool plt_b8(uint32_t& left, int) { return AscendC::Reg::UpdateMask<uint8_t>(left); }
inline vector_bool plt_b16(uint32_t& left, int) { return AscendC::Reg::UpdateMask<uint16_t>(left); }
inline vector_bool plt_b32(uint32_t& left, int) { return AscendC::Reg::UpdateMask<uint32_t>(left); }

inline void mem_bar(mem_bar_t between) {
    if (between == VV_ALL || between == VST_VLD) {
        catemu::orderRegisterStores();
    }
}
#endif
