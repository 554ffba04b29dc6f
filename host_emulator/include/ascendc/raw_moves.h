// The 2201's copies, cube instructions and cross-core flags under the NPU compiler's own names.
#pragma once

#include "ascendc/fixpipe.h"
#include "ascendc/load.h"
#include "ascendc/load_3d.h"
#include "ascendc/mmad.h"
#include "ascendc/older_forms.h"
#include "ascendc/raw_vector.h"

#define CATEMU_UB(T, pointer) catemu::tensorAt<T>(pointer)
#define CATEMU_AT(POSITION, T, pointer) catemu::tensorAt<T, AscendC::TPosition::POSITION>(pointer)
#define CATEMU_L1(T, pointer) CATEMU_AT(A1, T, pointer)
#define CATEMU_GM(T, pointer) catemu::tensorInGm<T>(pointer)

// Those without a type are templates so that a program compiles none that it does not call.
#define CATEMU_BURSTS(name, toSpace, TO, fromSpace, FROM, ...)                                                         \
    template <class T = uint8_t>                                                                                       \
    void name(toSpace void* dst, fromSpace void* src, uint8_t /*sid*/, uint16_t count, uint16_t blocks,                \
              uint16_t fromGap, uint16_t toGap, ##__VA_ARGS__) {                                                       \
        AscendC::DataCopy(CATEMU_##TO(T, dst), CATEMU_##FROM(T, src),                                                  \
                          AscendC::DataCopyParams(count, blocks, fromGap, toGap));                                     \
    }
CATEMU_BURSTS(copy_gm_to_ubuf, __ubuf__, UB, __gm__, GM)
CATEMU_BURSTS(copy_ubuf_to_gm, __gm__, GM, __ubuf__, UB)
CATEMU_BURSTS(copy_ubuf_to_ubuf, __ubuf__, UB, __ubuf__, UB)
CATEMU_BURSTS(copy_gm_to_cbuf, __cbuf__, L1, __gm__, GM, pad_t)
#undef CATEMU_BURSTS

#define CATEMU_PADDED(bits)                                                                                            \
    template <class T = uint##bits##_t>                                                                                \
    void copy_gm_to_ubuf_align_b##bits(__ubuf__ void* dst, __gm__ void* src, uint8_t /*sid*/, uint16_t count,          \
                                       uint32_t bytes, uint8_t left, uint8_t right, uint32_t fromGap,                  \
                                       uint32_t toGap) {                                                               \
        AscendC::DataCopyPad(CATEMU_UB(T, dst), CATEMU_GM(T, src), {count, bytes, fromGap, toGap, 0},                  \
                             AscendC::DataCopyPadExtParams<T>(false, left, right, 0));                                 \
    }                                                                                                                  \
    template <class T = uint##bits##_t>                                                                                \
    void copy_ubuf_to_gm_align_b##bits(__gm__ void* dst, __ubuf__ void* src, uint8_t /*sid*/, uint16_t count,          \
                                       uint32_t bytes, uint8_t, uint8_t, uint32_t fromGap, uint32_t toGap) {           \
        AscendC::DataCopyPad(CATEMU_GM(T, dst), CATEMU_UB(T, src),                                                     \
                             AscendC::DataCopyExtParams(count, bytes, fromGap, toGap, 0));                             \
    }
CATEMU_PADDED(8)
CATEMU_PADDED(16)
CATEMU_PADDED(32)
#undef CATEMU_PADDED

#define CATEMU_TO_NZ(suffix, bytes)                                                                                    \
    template <class T>                                                                                                 \
    void copy_gm_to_cbuf_multi_nd2nz_##suffix(__cbuf__ T* dst, __gm__ T* src, uint8_t /*sid*/, uint16_t matrices,      \
                                              uint16_t rows, uint16_t columns, uint16_t fromMatrix, uint16_t fromRow,  \
                                              uint16_t toBlock, uint16_t toRow, uint16_t toMatrix) {                   \
        static_assert(sizeof(T) == bytes, "this copy is for elements of another size");                                \
        AscendC::DataCopy(                                                                                             \
            CATEMU_L1(T, dst), CATEMU_GM(T, src),                                                                      \
            AscendC::Nd2NzParams(matrices, rows, columns, fromMatrix, fromRow, toBlock, toRow, toMatrix));             \
    }
CATEMU_TO_NZ(b8, 1)
CATEMU_TO_NZ(b16, 2)
CATEMU_TO_NZ(b32s, 4)
#undef CATEMU_TO_NZ

enum addr_cal_mode_t { inc, dec };

#define CATEMU_LOADS(name, space, POSITION)                                                                            \
    template <class T>                                                                                                 \
    void name(space T* dst, __cbuf__ T* src, uint16_t start, uint8_t repeats, uint16_t fromStride, uint16_t toGap,     \
              uint8_t sid, bool transpose, addr_cal_mode_t mode) {                                                     \
        AscendC::LoadData(CATEMU_AT(POSITION, T, dst), CATEMU_L1(T, src),                                              \
                          AscendC::LoadData2DParams(start, repeats, fromStride, sid, toGap, transpose, mode));         \
    }                                                                                                                  \
    template <class T>                                                                                                 \
    void name##_transpose(space T* dst, __cbuf__ T* src, uint16_t start, uint8_t repeats, uint16_t fromStride,         \
                          uint16_t toGap, bool mode, uint16_t fractalGap) {                                            \
        AscendC::LoadDataWithTranspose(                                                                                \
            CATEMU_AT(POSITION, T, dst), CATEMU_L1(T, src),                                                            \
            AscendC::LoadData2dTransposeParams(start, repeats, fromStride, toGap, fractalGap, mode));                  \
    }
CATEMU_LOADS(load_cbuf_to_ca, __ca__, A2)
CATEMU_LOADS(load_cbuf_to_cb, __cb__, B2)
#undef CATEMU_LOADS

template <class C, class T>
void mad(__cc__ C* c, __ca__ T* a, __cb__ T* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unitFlag, bool alignsK,
         bool fromBias, bool startsAtZero) {
    AscendC::MmadParams p(m, n, k, unitFlag, fromBias, startsAtZero);
    p.kDirectionAlign = alignsK;
    AscendC::Mmad(CATEMU_AT(CO1, C, c), CATEMU_AT(A2, T, a), CATEMU_AT(B2, T, b), p);
}

template <class T, class U>
void copy_matrix_cc_to_gm(__gm__ T* dst, __cc__ U* src, uint8_t /*sid*/, uint16_t n, uint16_t m, uint32_t toStride,
                          uint16_t fromStride, uint8_t unitFlag, uint64_t mode, uint8_t relu, bool splitsChannels,
                          bool rowMajor) {
    AscendC::DataCopyCO12DstParams p(n, m, toStride, fromStride, QuantMode_t(mode), relu, splitsChannels, rowMajor);
    p.unitFlag = unitFlag;
    AscendC::DataCopy(CATEMU_GM(T, dst), CATEMU_AT(CO1, U, src), p);
}

#undef CATEMU_GM
#undef CATEMU_L1
#undef CATEMU_AT
#undef CATEMU_UB

inline void set_nd_para(uint64_t bits) {
    AscendC::SetFixpipeNz2ndFlag(bits & 0xffff, bits >> 16 & 0xffff, bits >> 32 & 0xffff);
}
inline void set_padding(uint64_t bits) { AscendC::SetLoadDataPaddingValue(uint32_t(bits)); }
inline void set_atomic_none() { AscendC::SetAtomicNone(); }

// Bits 4 and 5 of the message are its mode, and bits 8 to 11 its flag.
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message) {
    catemu::setCrossCoreFlag(message >> 4 & 3, catemu::Pipe(pipe), message >> 8 & 15);
}
inline void wait_flag_dev(uint16_t id) { AscendC::CrossCoreWaitFlag(id); }
