// The activation functions.
#pragma once

#include "highlevel/math.h"

// clang-format off
namespace AscendC {

CATEMU_OF_ONE(Sigmoid, CATEMU_PLAIN, real)

#define CATEMU_GELU(Name) \
    CATEMU_BOTH((class T, bool highPrecision = false, bool highPerformance = false), Name, CATEMU_ONE_SOURCE, \
                (, uint32_t count), constexpr bool isReuseSource = false; CATEMU_MAP(Name, real, real, array(src)))
CATEMU_GELU(Gelu)
CATEMU_GELU(FasterGelu)
CATEMU_GELU(FasterGeluV2)
#undef CATEMU_GELU

// Generated kernels call this one, so it is a primitive, which is quicker to emulate.
CATEMU_LIBRARY(CATEMU_PLAIN, Silu, (CATEMU_IN<T> dst, CATEMU_IN<T> src, uint32_t count),
    CATEMU_ACCEPTS(Silu, real, real);
    if (!hasRegisters && count && dst.address.offset == src.address.offset) {
        catemu::brokenRule("the destination of Silu overlaps its source, which it reads again at the end");
    }
    catemu::elementwise("Silu", {catemu::Op::Silu}, catemu::counted(count), catemu::operand(dst),
        catemu::operand(src), {});
    if (!hasRegisters) { catemu::barrier(catemu::Pipe::V); })
CATEMU_LIBRARY(CATEMU_PLAIN, Swish, (CATEMU_IN<T> dst, CATEMU_IN<T> src, uint32_t count, T beta),
    const Temporary temporary{}; CATEMU_MAP(Swish, real, real, array(src), array(beta)))

CATEMU_ALL_FOUR(CATEMU_PLAIN, GeGLU, CATEMU_TWO_SOURCES, src0, CATEMU_MAP(GeGLU, real, real, array(src0), array(src1)))
CATEMU_BOTH(CATEMU_PLAIN, ReGlu, CATEMU_TWO_SOURCES, (, uint32_t count),
    CATEMU_MAP(ReGlu, real | bf16, real | bf16, array(src0), array(src1)))
CATEMU_ALL_FOUR(CATEMU_PLAIN, SwiGLU, (CATEMU_OUT<T> dst, CATEMU_IN<T> src0, CATEMU_IN<T> src1, const float& beta),
    src0,
    CATEMU_MAP(SwiGLU, real, real, array(src0), array(src1), array(beta)))

} // namespace AscendC
// clang-format on
