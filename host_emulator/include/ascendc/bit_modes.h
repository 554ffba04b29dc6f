// The cube's parameters as the words of its registers, and the instructions that take them so.
#pragma once

#include "ascendc/load.h"
#include "ascendc/load_3d.h"
#include "ascendc/mmad.h"

#if CATEMU_HAS_REGISTERS

#define CATEMU_WORD(number)                                                                                            \
    void SetConfig##number(uint64_t bits) { words[number] = bits; }                                                    \
    uint64_t GetConfig##number() const { return words[number]; }

#define CATEMU_BITS(Type, Name, word, first, count)                                                                    \
    void Set##Name(Type value) {                                                                                       \
        constexpr uint64_t own = ((uint64_t{1} << count) - 1) << first;                                                \
        words[word] = (words[word] & ~own) | (uint64_t(value) << first & own);                                         \
    }                                                                                                                  \
    Type Get##Name() const { return words[word] >> first & ((uint64_t{1} << count) - 1); }

namespace AscendC {

class Load2DBitModeParam {
public:
    Load2DBitModeParam() {}
    Load2DBitModeParam(const LoadData2DParamsV2& p) {
        SetMStartPosition(p.mStartPosition), SetKStartPosition(p.kStartPosition), SetMStep(p.mStep), SetKStep(p.kStep);
        SetSrcStride(p.srcStride), SetDstStride(p.dstStride), SetIfTranspose(p.ifTranspose);
    }
    CATEMU_WORD(0)
    CATEMU_WORD(1)
    CATEMU_BITS(uint32_t, MStartPosition, 0, 0, 16)
    CATEMU_BITS(uint32_t, KStartPosition, 0, 16, 16)
    CATEMU_BITS(uint16_t, MStep, 0, 32, 8)
    CATEMU_BITS(uint16_t, KStep, 0, 40, 8)
    CATEMU_BITS(int32_t, SrcStride, 1, 0, 16)
    CATEMU_BITS(uint16_t, DstStride, 1, 16, 16)
    CATEMU_BITS(bool, IfTranspose, 2, 0, 1)

private:
    uint64_t words[3] = {};
};

class Load3DBitModeParam {
public:
    Load3DBitModeParam() {}
    template <class T>
    Load3DBitModeParam(const LoadData3DParamsV2<T>& p) {
        SetKExtension(p.kExtension), SetMExtension(p.mExtension), SetKStartPt(p.kStartPt), SetMStartPt(p.mStartPt);
        SetStrideW(p.strideW), SetStrideH(p.strideH), SetFilterW(p.filterW), SetFilterH(p.filterH);
        SetDilationFilterW(p.dilationFilterW), SetDilationFilterH(p.dilationFilterH), SetChannelSize(p.channelSize);
        SetFilterSizeW(p.filterSizeW), SetFilterSizeH(p.filterSizeH);
        SetTranspose(p.enTranspose), SetFMatrixCtrl(p.fMatrixCtrl);
    }
    CATEMU_WORD(0)
    CATEMU_WORD(1)
    CATEMU_BITS(uint16_t, KExtension, 0, 0, 16)
    CATEMU_BITS(uint16_t, MExtension, 0, 16, 16)
    CATEMU_BITS(uint16_t, KStartPt, 0, 32, 16)
    CATEMU_BITS(uint16_t, MStartPt, 0, 48, 16)
    CATEMU_BITS(uint8_t, StrideW, 1, 0, 6)
    CATEMU_BITS(uint8_t, StrideH, 1, 6, 6)
    CATEMU_BITS(uint8_t, FilterW, 1, 12, 8)
    CATEMU_BITS(uint8_t, FilterH, 1, 20, 8)
    CATEMU_BITS(uint8_t, DilationFilterW, 1, 28, 8)
    CATEMU_BITS(uint8_t, DilationFilterH, 1, 36, 8)
    CATEMU_BITS(bool, FilterSizeW, 1, 44, 1)
    CATEMU_BITS(bool, FilterSizeH, 1, 45, 1)
    CATEMU_BITS(bool, Transpose, 1, 46, 1)
    CATEMU_BITS(bool, FMatrixCtrl, 1, 47, 1)
    CATEMU_BITS(uint16_t, ChannelSize, 1, 48, 16)

private:
    uint64_t words[2] = {};
};

class SetFMatrixBitModeParams {
public:
    SetFMatrixBitModeParams() {}
    template <class T>
    SetFMatrixBitModeParams(const LoadData3DParamsV2<T>& p) {
        SetL1H(p.l1H), SetL1W(p.l1W), SetPadList(p.padList);
    }
    CATEMU_WORD(0)
    CATEMU_BITS(uint16_t, L1H, 0, 0, 16)
    CATEMU_BITS(uint16_t, L1W, 0, 16, 16)
    void SetPadList(const uint8_t pads[4]) { __builtin_memcpy((uint8_t*)words + 4, pads, 4); }

private:
    uint64_t words[1] = {};
};

class MmadBitModeParams {
public:
    MmadBitModeParams() {}
    MmadBitModeParams(const MmadParams& p) {
        SetM(p.m), SetK(p.k), SetN(p.n), SetUnitFlag(p.unitFlag), SetDisableGemv(p.disableGemv);
        SetCmatrixSource(p.cmatrixSource), SetCmatrixInitVal(p.cmatrixInitVal);
    }
    CATEMU_WORD(0)
    CATEMU_BITS(uint16_t, M, 0, 0, 12)
    CATEMU_BITS(uint16_t, K, 0, 12, 12)
    CATEMU_BITS(uint16_t, N, 0, 24, 12)
    CATEMU_BITS(uint8_t, UnitFlag, 0, 55, 2)
    CATEMU_BITS(bool, DisableGemv, 0, 61, 1)
    CATEMU_BITS(bool, CmatrixSource, 0, 62, 1)
    CATEMU_BITS(bool, CmatrixInitVal, 0, 63, 1)

    // So every Mmad takes it.
    operator MmadParams() const {
        MmadParams p(GetM(), GetN(), GetK(), GetUnitFlag(), GetCmatrixSource(), GetCmatrixInitVal());
        p.disableGemv = GetDisableGemv();
        return p;
    }

private:
    uint64_t words[1] = {};
};

template <TPosition, TPosition, class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load2DBitModeParam& p) {
    LoadData(dst, src,
             LoadData2DParamsV2(p.GetMStartPosition(), p.GetKStartPosition(), p.GetMStep(), p.GetKStep(),
                                int16_t(p.GetSrcStride()), p.GetDstStride(), p.GetIfTranspose(), 0));
}

template <TPosition, TPosition, class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load3DBitModeParam& p) {
    const uint64_t filter = p.GetStrideW() | p.GetStrideH() << 8 | (p.GetConfig1() >> 12 & 0xffffffff) << 16;
    LoadData(dst, src,
             LoadData3DParamsV2Pro(p.GetChannelSize(), p.GetTranspose(), false, p.GetFilterSizeW(), p.GetFilterSizeH(),
                                   p.GetFMatrixCtrl(), p.GetConfig0(), filter));
}

inline void SetFmatrix(const SetFMatrixBitModeParams& p, const FmatrixMode& mode) {
    const uint32_t pads = p.GetConfig0() >> 32;
    SetFmatrix(p.GetL1H(), p.GetL1W(), (const uint8_t*)&pads, mode);
}

} // namespace AscendC

#undef CATEMU_BITS
#undef CATEMU_WORD

#endif
