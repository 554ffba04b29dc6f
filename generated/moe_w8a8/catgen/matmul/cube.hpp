// The cube core's side of a matmul: it runs the main loop on the block's parts, and then on its whole tiles.
#ifndef CATGEN_MATMUL_CUBE_HPP
#define CATGEN_MATMUL_CUBE_HPP

#include "work.hpp"

namespace Catgen {

template <class Work>
class MatmulCube {
    using BlockMmad = typename Work::BlockMmad;
    using Output = typename Work::Output;
    using Columns = typename Work::Columns;
    using Params = typename Work::Params;
    using Resource = typename Work::Resource;
    using ElementC = typename BlockMmad::ElementC;
    using ElementBias = typename BlockMmad::ElementBias;
    static constexpr bool IN_UB = Work::IN_UB;

public:
    CATLASS_DEVICE static void Run(Resource& resource, Params const& params) {
        if (!params.Takes(Work::PARTS) && !params.Takes(Work::TILES)) {
            return;
        }
        typename Work::Walk walk(params, AscendC::GetBlockIdx());
        BlockMmad blockMmad(resource);
        Backlog backlog;
        if constexpr (BlockMmad::REPACKS && Work::ONE_LAUNCH) {
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_MTE2>(FlagIds::REPACKED);
        }

        // The parts go first, so that the vector cores add them up while the cube cores work on whole tiles.
        if constexpr (Work::KSplit::SPLITS) {
            if (walk.split.splitTiles > 0 && params.Takes(Work::PARTS)) {
                for (uint32_t turn = 0, turns = walk.Parts(); turn < turns; ++turn) {
                    TilePart part = walk.PartAt(turn);
                    Multiply(blockMmad, backlog, params, part.tile, part.kStart, part.kEnd,
                             TargetIn(resource, params, params.firstPartSlot + part.slot, part.tile));
                }
                blockMmad.Drain(backlog);
                if constexpr (Work::ONE_LAUNCH) {
                    AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_FIX>(FlagIds::PARTS_STORED);
                }
            }
            if (!params.Takes(Work::TILES)) {
                return;
            }
        }

        [[maybe_unused]] uint32_t stage = 0;
        for (uint32_t index = walk.core; index < walk.end; index += walk.cores) {
            Tile tile = walk.At(index);
            if constexpr (Output::ON_CUBE) {
                MultiplyToOutput(blockMmad, backlog, params, tile);
            } else {
                constexpr uint32_t STAGES = Output::Workspace::STAGES;
                bool isInUse = IN_UB || index >= walk.cores * STAGES;
                Multiply(blockMmad, backlog, params, tile, 0, walk.k,
                         TargetIn(resource, params, stage * walk.cores + walk.core, tile, stage, isInUse, true));
                stage = After<STAGES>(stage);
            }
        }
        blockMmad.Drain(backlog);
    }

private:
    // Where the main loop stores a tile: the output, a slot, or UB.
    struct Target {
        CATLASS_DEVICE auto Tensor() const {
            auto layout = tla::MakeLayout(tla::MakeShape(m, n), tla::MakeStride(pitch, tla::Int<1>{}));
            if constexpr (IN_UB) {
                return tla::MakeTensor(data, layout, Catlass::Arch::PositionUB{});
            } else {
                return tla::MakeTensor(data, layout, Catlass::Arch::PositionGM{});
            }
        }

        CATLASS_DEVICE void BeforeStore() const {
            if (!Output::ON_CUBE && isInUse) {
                AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_FIX>(FlagIds::TILE_READ + stage);
            }
        }

        CATLASS_DEVICE void AfterStore() const {
            if (!Output::ON_CUBE && isAwaited) {
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_FIX>(FlagIds::TILE_STORED + stage);
            }
        }

        std::conditional_t<IN_UB, AscendC::LocalTensor<ElementC>, AscendC::GlobalTensor<ElementC>> data;
        int64_t pitch;
        uint32_t m;
        uint32_t n;
        uint16_t stage;
        bool isInUse;   // the vector cores may still be reading an earlier tile there
        bool isAwaited; // and want to be told of this one
    };
    using Backlog = typename BlockMmad::template Backlog<Target>;

    CATLASS_DEVICE static Target TargetIn(Resource& resource, Params const& params, uint32_t slot, Tile const& tile,
                                          uint16_t stage = 0, bool isInUse = false, bool isAwaited = false) {
        auto data = Work::HandedOver(resource, params, slot, 0, tile).data();
        return {data, Work::Pitch(tile.span), tile.m, tile.span, stage, isInUse, isAwaited};
    }

    // An operand's elements may be smaller than a byte, and its stride counts them.
    template <class Element>
    CATLASS_DEVICE static AscendC::GlobalTensor<Element> MatrixAt(GM_ADDR operand, int64_t first) {
        return TensorAt<Element>(operand + first * int64_t{Catlass::SizeOfBits<Element>::value} / 8);
    }

    template <class... Bias>
    CATLASS_DEVICE static void Multiply(BlockMmad& blockMmad, Backlog& backlog, Params const& params, Tile const& tile,
                                        uint32_t kStart, uint32_t kEnd, Target const& target, Bias const&... bias) {
        auto const& in = params.operands;
        auto gmA = MatrixAt<typename BlockMmad::ElementA>(in.a, tile.matrix * in.strideA);
        auto gmB = MatrixAt<typename BlockMmad::ElementB>(in.b, tile.matrix * in.strideB);
        uint32_t n = in.problem.shape.n();
        // What is read only once would just push the other operand out of L2.
        bool isAlone = in.problem.count == 1;
        if (BlockMmad::MayBypassA(tile.m) && (isAlone || in.strideA != 0 || !Work::Tiles::SHARE_ROWS) &&
            tile.n == Columns::Width(n)) {
            gmA.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
        if (BlockMmad::MayBypassB(tile.n) && (isAlone || in.strideB != 0) && tile.m == tile.height) {
            gmB.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
        uint32_t k = kEnd - kStart;
        auto a = tla::GetTile(tla::MakeTensor(gmA, in.layoutA, Catlass::Arch::PositionGM{}),
                              tla::MakeCoord(tile.row, kStart), tla::MakeShape(tile.m, k));
        Catlass::GemmCoord shape(tile.m, tile.span, k);
        blockMmad.Seek(Work::StretchOf(in, tile, kStart, kEnd));
        if constexpr (BlockMmad::CONVERTS_B) {
            blockMmad(backlog, a, Work::RingOf(params, AscendC::GetBlockIdx()), target, shape, bias...);
        } else {
            auto b = Columns::Of(tla::MakeTensor(gmB, in.layoutB, Catlass::Arch::PositionGM{}), n, tile.column, tile.n,
                                 kStart, k);
            blockMmad(backlog, a, b, target, shape, bias...);
        }
    }

    CATLASS_DEVICE static void MultiplyToOutput(BlockMmad& blockMmad, Backlog& backlog, Params const& params,
                                                Tile const& tile) {
        auto const& out = params.output;
        uint32_t k = params.operands.problem.shape.k();
        int64_t pitch = tla::get<0>(out.layoutC.stride());
        auto c = TensorAt<ElementC>(out.c, tile.matrix * out.strideC + tile.row * pitch + tile.column);
        Target target{c, pitch, tile.m, tile.n, 0, false, false};
        if constexpr (std::is_void_v<ElementBias>) {
            Multiply(blockMmad, backlog, params, tile, 0, k, target);
        } else {
            auto bias = tla::MakeTensor(TensorAt<ElementBias>(out.bias, tile.matrix * out.strideBias + tile.column),
                                        tla::MakeLayout(tile.n), Catlass::Arch::PositionGM{});
            Multiply(blockMmad, backlog, params, tile, 0, k, target, bias);
        }
    }
};

} // namespace Catgen

#endif // CATGEN_MATMUL_CUBE_HPP
