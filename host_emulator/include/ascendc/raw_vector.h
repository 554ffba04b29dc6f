// The 2201's vector instructions under the NPU compiler's own names. They take pointers, and the mask as it was set.
#pragma once

#include "ascendc/intrinsics.h"
#include "ascendc/vector_cast.h"
#include "ascendc/vector_reduce.h"
#include "catemu/c_api.h"

namespace catemu {

template <class T, AscendC::TPosition position = AscendC::TPosition::VECCALC, class Pointer>
AscendC::LocalTensor<T> tensorAt(Pointer pointer) {
    return {addressAt(spaceOf(position), (uint64_t)pointer), position};
}

} // namespace catemu

#define CATEMU_ONE_SOURCE_STRIDES                                                                                      \
    uint8_t repeats, uint16_t toBlock, uint16_t fromBlock, uint8_t toRepeat, uint8_t fromRepeat
#define CATEMU_UNARY_REPEATS                                                                                           \
    uint64_t{0}, repeats, { toBlock, fromBlock, toRepeat, fromRepeat }

#define CATEMU_UNARY(name, Name)                                                                                       \
    template <class T>                                                                                                 \
    void name(__ubuf__ T* dst, __ubuf__ T* src, CATEMU_ONE_SOURCE_STRIDES) {                                           \
        AscendC::Name<T, false>(catemu::tensorAt<T>(dst), catemu::tensorAt<T>(src), CATEMU_UNARY_REPEATS);             \
    }
CATEMU_UNARY(vabs, Abs)
CATEMU_UNARY(vexp, Exp)
CATEMU_UNARY(vln, Ln)
CATEMU_UNARY(vnot, Not)
CATEMU_UNARY(vrec, Reciprocal)
CATEMU_UNARY(vrelu, Relu)
CATEMU_UNARY(vrsqrt, Rsqrt)
CATEMU_UNARY(vsqrt, Sqrt)
#undef CATEMU_UNARY

#define CATEMU_WITH_SCALAR(name, Name)                                                                                 \
    template <class T>                                                                                                 \
    void name(__ubuf__ T* dst, __ubuf__ T* src, catemu::Same<T> value, CATEMU_ONE_SOURCE_STRIDES) {                    \
        AscendC::Name<T, false>(catemu::tensorAt<T>(dst), catemu::tensorAt<T>(src), value, CATEMU_UNARY_REPEATS);      \
    }
CATEMU_WITH_SCALAR(vadds, Adds)
CATEMU_WITH_SCALAR(vlrelu, LeakyRelu)
CATEMU_WITH_SCALAR(vmaxs, Maxs)
CATEMU_WITH_SCALAR(vmins, Mins)
CATEMU_WITH_SCALAR(vmuls, Muls)
#undef CATEMU_WITH_SCALAR

#define CATEMU_BINARY(name, Name)                                                                                      \
    template <class T>                                                                                                 \
    void name(__ubuf__ T* dst, __ubuf__ T* a, __ubuf__ T* b, uint8_t repeats, uint8_t toBlock, uint8_t aBlock,         \
              uint8_t bBlock, uint8_t toRepeat, uint8_t aRepeat, uint8_t bRepeat) {                                    \
        AscendC::Name<T, false>(catemu::tensorAt<T>(dst), catemu::tensorAt<T>(a), catemu::tensorAt<T>(b), uint64_t{0}, \
                                repeats, {toBlock, aBlock, bBlock, toRepeat, aRepeat, bRepeat});                       \
    }
CATEMU_BINARY(vadd, Add)
CATEMU_BINARY(vand, And)
CATEMU_BINARY(vdiv, Div)
CATEMU_BINARY(vmax, Max)
CATEMU_BINARY(vmin, Min)
CATEMU_BINARY(vmul, Mul)
CATEMU_BINARY(vor, Or)
CATEMU_BINARY(vsub, Sub)
#undef CATEMU_BINARY

// A name's last letter is its rounding. They are templates so that a program compiles none that it does not call.
#define CATEMU_CAST(name, From, To, MODE)                                                                              \
    template <class T = To>                                                                                            \
    void vconv_##name(__ubuf__ To* dst, __ubuf__ From* src, CATEMU_ONE_SOURCE_STRIDES) {                               \
        AscendC::Cast<T, From, false>(catemu::tensorAt<T>(dst), catemu::tensorAt<From>(src),                           \
                                      AscendC::RoundMode::CAST_##MODE, CATEMU_UNARY_REPEATS);                          \
    }
#define CATEMU_PLAIN(name, From, To) CATEMU_CAST(name, From, To, NONE)
#define CATEMU_ROUNDED(name, From, To)                                                                                 \
    CATEMU_CAST(name##r, From, To, RINT)                                                                               \
    CATEMU_CAST(name##f, From, To, FLOOR)                                                                              \
    CATEMU_CAST(name##c, From, To, CEIL)                                                                               \
    CATEMU_CAST(name##a, From, To, ROUND)                                                                              \
    CATEMU_CAST(name##z, From, To, TRUNC)
#define CATEMU_EITHER(name, From, To) CATEMU_PLAIN(name, From, To) CATEMU_ROUNDED(name, From, To)
CATEMU_PLAIN(bf162f32, bfloat16_t, float)
CATEMU_ROUNDED(bf162s32, bfloat16_t, int32_t)
CATEMU_PLAIN(f162f32, half, float)
CATEMU_EITHER(f162s8, half, int8_t)
CATEMU_EITHER(f162u8, half, uint8_t)
CATEMU_ROUNDED(f162s16, half, int16_t)
CATEMU_ROUNDED(f162s32, half, int32_t)
CATEMU_ROUNDED(f322bf16, float, bfloat16_t)
CATEMU_EITHER(f322f16, float, half)
CATEMU_CAST(f322f16o, float, half, ODD)
CATEMU_ROUNDED(f322f32, float, float)
CATEMU_ROUNDED(f322s16, float, int16_t)
CATEMU_ROUNDED(f322s32, float, int32_t)
CATEMU_ROUNDED(f322s64, float, int64_t)
CATEMU_PLAIN(s82f16, int8_t, half)
CATEMU_PLAIN(u82f16, uint8_t, half)
CATEMU_EITHER(s162f16, int16_t, half)
CATEMU_PLAIN(s162f32, int16_t, float)
CATEMU_EITHER(s322f32, int32_t, float)
CATEMU_PLAIN(s322s16, int32_t, int16_t)
CATEMU_PLAIN(s322s64, int32_t, int64_t)
CATEMU_ROUNDED(s642f32, int64_t, float)
CATEMU_PLAIN(s642s32, int64_t, int32_t)
#undef CATEMU_EITHER
#undef CATEMU_ROUNDED
#undef CATEMU_PLAIN
#undef CATEMU_CAST
#undef CATEMU_UNARY_REPEATS
#undef CATEMU_ONE_SOURCE_STRIDES

template <class T>
void vector_dup(__ubuf__ T* dst, catemu::Same<T> value, uint8_t repeats, uint16_t toBlock, uint16_t /*fromBlock*/,
                uint8_t toRepeat, uint8_t /*fromRepeat*/) {
    AscendC::Duplicate<T, false>(catemu::tensorAt<T>(dst), value, uint64_t{0}, repeats, toBlock, toRepeat);
}

template <class T>
void vbrcb(__ubuf__ T* dst, __ubuf__ T* src, uint16_t toBlock, uint16_t toRepeat, uint8_t repeats) {
    AscendC::Brcb(catemu::tensorAt<T>(dst), catemu::tensorAt<T>(src), repeats, {toBlock, toRepeat});
}

enum class Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define CATEMU_REDUCTION(name, ...)                                                                                    \
    template <class T>                                                                                                 \
    void name(__ubuf__ T* dst, __ubuf__ T* src, uint8_t repeats, uint16_t toRepeat, uint16_t fromBlock,                \
              uint16_t fromRepeat, ##__VA_ARGS__)
#define CATEMU_REDUCES(Group, TYPE, ...)                                                                               \
    AscendC::Reduce##Group<AscendC::ReduceType::TYPE, T, T, false>(catemu::tensorAt<T>(dst), catemu::tensorAt<T>(src), \
                                                                   0, repeats, toRepeat, fromBlock,                    \
                                                                   fromRepeat, ##__VA_ARGS__)
CATEMU_REDUCTION(vcpadd) { CATEMU_REDUCES(PairElem, SUM); }
CATEMU_REDUCTION(vcgadd) { CATEMU_REDUCES(DataBlock, SUM); }
CATEMU_REDUCTION(vcgmax) { CATEMU_REDUCES(DataBlock, MAX); }
CATEMU_REDUCTION(vcgmin) { CATEMU_REDUCES(DataBlock, MIN); }
CATEMU_REDUCTION(vcmax, Order_t order) { CATEMU_REDUCES(Repeat, MAX, AscendC::ReduceOrder(order)); }
CATEMU_REDUCTION(vcmin, Order_t order) { CATEMU_REDUCES(Repeat, MIN, AscendC::ReduceOrder(order)); }
CATEMU_REDUCTION(vcadd, bool accumulates) {
    if (accumulates) {
        catemu::unsupported("vcadd into the accumulator register");
    }
    CATEMU_REDUCES(Repeat, SUM);
}
#undef CATEMU_REDUCES
#undef CATEMU_REDUCTION
