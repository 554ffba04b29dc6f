// The high-level functions that only move elements.
#pragma once

#include "ascendc/vector_moves.h"
#include "highlevel/operands.h"
#include "highlevel/tilings.h"

namespace catemu::library {

// [B, N, S, H / N], or [1 or N, H, W, 1], from the fields in which CANN's tiling has them.
inline void transposeTiled(const Move& move, AscendC::TransposeType type, const ConfusionTransposeTiling& p) {
    using T = AscendC::TransposeType;
    const int form = int(type);
    if (type == T::TRANSPOSE_NZ2ND_0213 || type == T::TRANSPOSE_NZ2NZ_0213) {
        transposeAxes(move, form, {p.param1, p.param2, p.param4, p.param3});
    } else if (type >= T::TRANSPOSE_NZ2NZ_012_WITH_N && type <= T::TRANSPOSE_NZ2NZ_012_WITHOUT_N) {
        transposeAxes(
            move, form,
            {p.param1, p.param2, 16 * (type == T::TRANSPOSE_NZ2NZ_012_WITH_N ? p.param7 : p.param6), p.param3});
    } else if (type == T::TRANSPOSE_ND2ND_ONLY) {
        transposeAxes(move, form, {1, p.param1, p.param2, 1});
    } else if (type >= T::TRANSPOSE_ND2ND_021 && type <= T::TRANSPOSE_ND2ND_210) {
        transposeAxes(move, form, {p.param0, p.param1, p.param2, 1});
    } else if (type == T::TRANSPOSE_ND2NZ_WITH_INTLV) {
        unsupported("TRANSPOSE_ND2NZ_WITH_INTLV");
    } else {
        brokenRule("the high-level Transpose does not have this TransposeType");
    }
}

} // namespace catemu::library

// clang-format off
namespace AscendC {

#define CATEMU_OPERANDS CATEMU_IN<T> dst, CATEMU_IN<T> src
#define CATEMU_MOVE(Name) {#Name, temporary, array(dst), array(src)}

#define CATEMU_BROADCAST(Name) \
    CATEMU_BOTH_AS(CATEMU_OUT, (class T, int32_t dim, int32_t axis, bool isReuseSource = false), Name, \
        (CATEMU_OPERANDS, const uint32_t dstShape[dim], const uint32_t srcShape[dim]), (), \
        CATEMU_MOVES(Name, b8 | b16 | b32 | real | bf16, all); \
        static_assert((dim == 1 || dim == 2) && (axis == 0 || axis == 1), #Name " takes one or two axes"); \
        catemu::library::broadcast(CATEMU_MOVE(Name), dim, dstShape, srcShape, axis < dim ? axis : 0))
CATEMU_BROADCAST(Broadcast)
CATEMU_BROADCAST(BroadCast)
#undef CATEMU_BROADCAST

struct BroadcastTiling {
    uint32_t oriRank, rank, dstSize, srcSize, loopNum = 0;
    uint32_t oriSrcShape[9], oriDstShape[9], dstShape[9], dstStride[9], srcStride[10];
};
#define CATEMU_CONSTANTS class T, int constRank = -1, uint32_t* constDstShape = nullptr, \
    uint32_t* constSrcShape = nullptr
CATEMU_LIBRARY((CATEMU_CONSTANTS), GetBroadcastTilingInfo,
    (uint32_t rank, const uint32_t* dstShape, const uint32_t* srcShape, bool /*srcInnerPad*/, BroadcastTiling& tiling),
    CATEMU_MOVES(GetBroadcastTilingInfo, none, all);
    if (rank < 1 || rank > 9 || (constRank > 0 && rank != constRank)) {
        catemu::brokenRule("a broadcast has 1 to 9 axes, and as many as constRank says");
    }
    tiling = {rank, rank, 1, 1};
    for (int axis = rank - 1; axis >= 0; --axis) {
        tiling.oriSrcShape[axis] = srcShape[axis];
        tiling.oriDstShape[axis] = tiling.dstShape[axis] = dstShape[axis];
        tiling.srcStride[axis] = srcShape[axis] == dstShape[axis] ? tiling.srcSize : 0;
        tiling.dstStride[axis] = tiling.dstSize;
        tiling.srcSize *= srcShape[axis];
        tiling.dstSize *= dstShape[axis];
    })
CATEMU_LIBRARY((CATEMU_CONSTANTS, bool constSrcInnerPad = false), Broadcast,
    (CATEMU_OPERANDS, const uint32_t* dstShape, const uint32_t* srcShape, BroadcastTiling* tiling),
    CATEMU_MOVES(Broadcast, none, all);
    catemu::library::broadcast({"Broadcast", {}, array(dst), array(src)}, tiling->oriRank, dstShape, srcShape, -1))
#undef CATEMU_CONSTANTS

struct PadParams {
    PadParams() {}
    PadParams(uint16_t left, uint16_t right, int32_t value) : leftPad(left), rightPad(right), padValue(value) {}
    uint16_t leftPad = 0, rightPad = 0;
    int32_t padValue = 0;
};
CATEMU_BOTH((class T), Pad, (CATEMU_OPERANDS, PadParams& p), (, PadTiling& tiling),
    CATEMU_ACCEPTS(Pad, b16 | b32 | real, b16 | b32 | real);
    padRows(CATEMU_MOVE(Pad), tiling.srcHeight, tiling.srcWidth, tiling.srcOriWidth, p.leftPad, p.rightPad,
        array(T(p.padValue))))

struct UnPadParams {
    UnPadParams() {}
    UnPadParams(uint16_t left, uint16_t right) : leftPad(left), rightPad(right) {}
    uint16_t leftPad = 0, rightPad = 0; // the first has no effect
};
CATEMU_BOTH_AS(CATEMU_OUT, (class T), UnPad, (CATEMU_OPERANDS, UnPadParams& p), (, UnPadTiling& tiling),
    CATEMU_ACCEPTS(UnPad, b16 | b32 | real, b16 | b32 | real);
    unpadRows(CATEMU_MOVE(UnPad), tiling.srcHeight, tiling.srcWidth, p.rightPad))

#define CATEMU_TRANSPOSE(Name) \
    CATEMU_BOTH((class T), Name, (CATEMU_OPERANDS), (, TransposeType transposeType, ConfusionTransposeTiling& tiling), \
        CATEMU_ACCEPTS(Name, b16 | b32 | real, all & ~b64); transposeTiled(CATEMU_MOVE(Name), transposeType, tiling))
CATEMU_TRANSPOSE(Transpose)
CATEMU_TRANSPOSE(ConfusionTranspose)
#undef CATEMU_TRANSPOSE

template <class T, class U>
struct TransDataParams { T srcLayout; U dstLayout; };
CATEMU_BOTH((const TransDataConfig& config, class T, class U, class S), TransData, (CATEMU_OPERANDS),
    (, const TransDataParams<U, S>& p), CATEMU_ACCEPTS(TransData, b16 | f16 | bf16, b16 | f16 | bf16);
    constexpr bool toPlain = config.dstFormat == DataFormat::NCDHW;
    constexpr DataFormat tiled = toPlain ? config.srcFormat : config.dstFormat;
    static_assert((toPlain || config.srcFormat == DataFormat::NCDHW) && tiled > DataFormat::NCDHW,
                  "TransData goes between NCDHW and either NDC1HWC0 or FRACTAL_Z_3D");
    const auto plain = Std::get<toPlain>(Std::make_tuple(p.srcLayout.GetShape(), p.dstLayout.GetShape()));
    changeFormat(CATEMU_MOVE(TransData),
                 {int64_t(Std::get<0>(plain)), int64_t(Std::get<1>(plain)), int64_t(Std::get<2>(plain)),
                  int64_t(Std::get<3>(plain)), int64_t(Std::get<4>(plain))}, tiled == DataFormat::FRACTAL_Z_3D,
                      toPlain))

#undef CATEMU_MOVE
#undef CATEMU_OPERANDS

} // namespace AscendC
// clang-format on
