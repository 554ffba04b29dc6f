// Select by a mask of bytes, and DropOut.
#pragma once

#include "highlevel/operands.h"

// clang-format off
namespace AscendC {

struct SelectWithBytesMaskShapeInfo {
    SelectWithBytesMaskShapeInfo() {}
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
struct DropOutShapeInfo {
    DropOutShapeInfo() {}
    uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

#define CATEMU_MASKED array(dst), array(mask), info.firstAxis, info.srcLastAxis, info.maskLastAxis
#define CATEMU_SELECT(Name, First, Second) \
    CATEMU_LIBRARY((class T, class U, bool isReuseMask = true), Name, \
        (CATEMU_IN<T> dst, First src0, Second src1, CATEMU_IN<U> mask, CATEMU_IN<uint8_t> sharedTmpBuffer, \
         const SelectWithBytesMaskShapeInfo& info), CATEMU_ACCEPTS(Name, real, real); \
        static_assert(std::is_integral_v<U> && sizeof(U) <= 4, "the mask is of bool, or of integers up to 32 bits"); \
        selectByBytes({shared(sharedTmpBuffer), CATEMU_MASKED}, array(src0), array(src1), isReuseMask))
CATEMU_SELECT(Select, CATEMU_IN<T>, T)
CATEMU_SELECT(Select, T, CATEMU_IN<T>)
CATEMU_SELECT(SelectWithBytesMask, CATEMU_IN<T>, T)
CATEMU_SELECT(SelectWithBytesMask, T, CATEMU_IN<T>)
#undef CATEMU_SELECT

CATEMU_BOTH((class T, bool isInitBitMode = false, uint32_t dropOutMode = 0), DropOut,
    (CATEMU_IN<T> dst, CATEMU_IN<T> src, CATEMU_IN<uint8_t> mask), (, float keepProb, const DropOutShapeInfo& info),
    CATEMU_ACCEPTS(DropOut, real, real | bf16);
    static_assert(dropOutMode <= 4, "dropOutMode is from 0 to 4");
    catemu::library::dropOut({temporary, CATEMU_MASKED}, array(src), keepProb, dropOutMode))
#undef CATEMU_MASKED

} // namespace AscendC
// clang-format on
