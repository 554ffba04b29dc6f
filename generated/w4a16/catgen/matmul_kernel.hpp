// The one kernel behind every kind. Tiles says which tiles there are, KSplit who takes which stretch of K, and Output
// where a finished tile goes. Launcher queues it.
#ifndef CATGEN_MATMUL_KERNEL_HPP
#define CATGEN_MATMUL_KERNEL_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/catlass.hpp"
#include "catlass/gemm_coord.hpp"
#include "tla/layout.hpp"
#include "tla/tensor.hpp"

#include "batch_mode.hpp"
#include "k_split.hpp"
#include "outputs.hpp"
#include "partial_sums.hpp"
#include "stretch.hpp"
#include "tile_order.hpp"

namespace Catgen {

template <class BlockMmad, class Output, class Tiles, class KSplit>
class MatmulKernel {
    using ArchTag = typename BlockMmad::ArchTag;
    using ElementA = typename BlockMmad::ElementA;
    using ElementB = typename BlockMmad::ElementB;
    using ElementC = typename BlockMmad::ElementC;
    using ElementBias = typename BlockMmad::ElementBias;
    using Feeder = typename BlockMmad::Feeder;
    using Back = typename Output::Back;
    using Columns = typename Output::template Columns<tla::get<1>(typename BlockMmad::L1TileShape{})>;
    static constexpr uint32_t TILE_M = tla::get<0>(typename BlockMmad::L1TileShape{});
    static constexpr uint32_t TILE_K = tla::get<2>(typename BlockMmad::L1TileShape{});
    static constexpr bool SUMS_IN_UB = BlockMmad::SUMS_IN_UB;
    static_assert(!KSplit::SPLITS || SUMS_IN_UB || Output::GM_STAGES > 0,
                  "The parts of a split K meet in a GM workspace");

public:
    static constexpr bool USES_VECTOR_CORES = !Output::ON_CUBE || BlockMmad::CONVERTS_B;
    static constexpr bool HAS_BARRIER = KSplit::SPLITS || Back::EXISTS; // over all vector cores

    struct Operands {
        Problem problem;
        GM_ADDR a;
        typename BlockMmad::LayoutA layoutA;
        int64_t strideA; // elements from one batch or group to the next; 0 shares the operand
        GM_ADDR b;
        typename BlockMmad::LayoutB layoutB;
        int64_t strideB;
        Scales scales = {};
    };

    struct Arguments {
        Operands operands;
        typename Output::Arguments output;
        uint32_t blocks; // as many as will be launched, or more
    };

    // The workspace is a row of slots that each hold a tile: first those of whole tiles, then those of parts. Before
    // them lie the main loops' rings, if they have any.
    struct Params {
        Operands operands;
        typename Output::Params output;
        GM_ADDR rings;
        GM_ADDR workspace;
        uint32_t slotLength;
        uint32_t firstPartSlot;
        uint32_t step; // that this launch takes, where there is no batch mode
    };

    static bool CanImplement(Arguments const& args) {
        return Output::CanImplement(args.operands.problem.shape, args.output) && MostTiles(args) <= INT32_MAX;
    }

    // How many of the chip's cube cores the problem has work for.
    static uint32_t GetBlockNum(Problem const& problem, uint32_t cubeCores) {
        uint64_t tasks = MostTiles(problem) * (KSplit::SPLITS ? Chunks(problem) : 1);
        if constexpr (Back::EXISTS) {
            tasks = Max(tasks, Back::Blocks(Tiles::MostLines(problem), problem.shape.n()));
        }
        return static_cast<uint32_t>(Min(tasks, uint64_t{cubeCores}));
    }

    static size_t GetWorkspaceSize(Arguments const& args) {
        return RingBytes(args) + SlotBytes(args) + Output::WorkspaceSize(args.operands.problem.shape, args.output);
    }

    static Params ToUnderlyingArguments(Arguments const& args, uint8_t* workspace) {
        uint8_t* slots = workspace + RingBytes(args);
        return {args.operands,
                Output::ToParams(args.operands.problem.shape, args.output, slots + SlotBytes(args)),
                workspace,
                slots,
                SlotLength(args),
                WholeTileSlots(args),
                KSplit::SPLITS ? PARTS : TILES};
    }

    static uint32_t EndStep(Params const& params) {
        if constexpr (Back::EXISTS) {
            return BACK + Back::Launches(params.output.back);
        }
        return BACK;
    }

    CATLASS_DEVICE MatmulKernel() {}

    CATLASS_DEVICE void operator()(Params const& params) {
        if ASCEND_IS_AIC {
            if (params.step < BACK) {
                RunCube(params);
            }
        }
        if constexpr (USES_VECTOR_CORES) {
            if ASCEND_IS_AIV {
                if (params.step < BACK) {
                    Feeder feeder(resource, RingOf(params, AscendC::GetBlockIdx() / AscendC::GetSubBlockNum()));
                    Feed(params, feeder);
                    if constexpr (!Output::ON_CUBE) {
                        if (ONE_LAUNCH || params.step == PARTS) {
                            SumParts(params);
                        }
                        if (ONE_LAUNCH || params.step == TILES) {
                            RunVector(params, feeder);
                        }
                    }
                }
                if (ONE_LAUNCH || params.step >= BACK) {
                    RunBack(params);
                }
            }
        }
        AscendC::PipeBarrier<PIPE_ALL>();
    }

private:
    // The steps, between which the vector cores wait for each other.
    static constexpr uint32_t PARTS = 0;
    static constexpr uint32_t TILES = 1;
    static constexpr uint32_t BACK = 2;

    // Cross-core flags. Sets may overtake each other, so each stage of the workspace has ids of its own.
    static constexpr uint16_t TILE_STORED = 0;
    static constexpr uint16_t TILE_READ = 3;
    static constexpr uint16_t PARTS_STORED = 6;
    static constexpr uint16_t ALL_PARTS_STORED = 7;
    static constexpr uint16_t ALL_TILES_DONE = 9; // a row program's driver has 8, and LoadWeights 10 and 15
    static_assert(Output::GM_STAGES <= TILE_READ - TILE_STORED, "The workspace has more stages than flags");
    static constexpr uint8_t AMONG_VECTOR_CORES = 0;
    static constexpr uint8_t WITHIN_BLOCK = 2;
    static constexpr bool ONE_LAUNCH = CATGEN_HAS_BATCH_MODE; // only then may the vector cores wait for each other

    // The problem as the tile order sees it.
    CATLASS_HOST_DEVICE static Problem InStrips(Problem problem) {
        problem.shape = Catlass::GemmCoord(problem.shape.m(), Columns::Width(problem.shape.n()), problem.shape.k());
        return problem;
    }

    static uint64_t MostTiles(Problem const& problem) {
        return Tiles::MostTiles(InStrips(problem), TILE_M, Columns::Strip(problem.shape.n()));
    }

    static uint64_t MostTiles(Arguments const& args) { return MostTiles(args.operands.problem); }

    CATLASS_DEVICE static Tiles TilesOf(Params const& params) {
        Problem const& problem = params.operands.problem;
        return Tiles(InStrips(problem), Catlass::MatrixCoord{TILE_M, Columns::Strip(problem.shape.n())});
    }

    CATLASS_DEVICE static Tile TileAt(Params const& params, Tiles& tiles, uint32_t index) {
        Tile tile = tiles.At(index);
        tile.span = Columns::InTile(params.operands.problem.shape.n(), tile.n);
        return tile;
    }

    static uint32_t SlotLength(Arguments const& args) {
        Catlass::GemmCoord shape = args.operands.problem.shape;
        uint32_t widest = Min(Columns::Width(shape.n()), Columns::Strip(shape.n()));
        return Min(shape.m(), TILE_M) * Pitch(Columns::InTile(shape.n(), widest));
    }

    static uint32_t WholeTileSlots(Arguments const& args) {
        return static_cast<uint32_t>(Min(MostTiles(args), uint64_t{args.blocks} * Output::GM_STAGES));
    }

    static size_t RingBytes(Arguments const& args) { return size_t{args.blocks} * BlockMmad::RingBytes(); }

    CATLASS_DEVICE static GM_ADDR RingOf(Params const& params, uint32_t core) {
        return params.rings + core * BlockMmad::RingBytes();
    }

    static size_t SlotBytes(Arguments const& args) {
        uint64_t partSlots = KSplit::MostSlots(MostTiles(args), Chunks(args.operands.problem), args.blocks);
        return (WholeTileSlots(args) + partSlots) * SlotLength(args) * sizeof(ElementC);
    }

    CATLASS_HOST_DEVICE static uint32_t Chunks(Problem const& problem) { return CeilDiv<TILE_K>(problem.shape.k()); }

    // The visitor nodes pad a row to 32 elements, and so do the slots.
    CATLASS_HOST_DEVICE static uint32_t Pitch(uint32_t n) { return RoundUp<Catlass::BYTE_PER_C0>(n); }

    template <class Element>
    CATLASS_DEVICE static AscendC::GlobalTensor<Element> InGm(GM_ADDR start, int64_t offset) {
        AscendC::GlobalTensor<Element> gm;
        gm.SetGlobalBuffer(
            reinterpret_cast<__gm__ Element*>(start + offset * int64_t{Catlass::SizeOfBits<Element>::value} / 8));
        return gm;
    }

    CATLASS_DEVICE static auto RowsOf(Tile const& tile) {
        return tla::MakeLayout(tla::MakeShape(tile.m, tile.span),
                               tla::MakeStride(int64_t{Pitch(tile.span)}, tla::Int<1>{}));
    }

    // The rows of `tile` in a slot, which start `row` rows down.
    CATLASS_DEVICE static auto InSlot(Params const& params, uint32_t slot, uint32_t row, Tile const& tile) {
        auto gm = InGm<ElementC>(params.workspace, int64_t{slot} * params.slotLength + row * Pitch(tile.span));
        return tla::MakeTensor(gm, RowsOf(tile), Catlass::Arch::PositionGM{});
    }

    // Where the cube core leaves whole tile number `index` for the vector cores.
    CATLASS_DEVICE auto HandedOver(Params const& params, uint32_t index, uint32_t row, Tile const& tile) {
        if constexpr (Output::Workspace::IN_UB) {
            auto ub = resource.ubBuf.template GetBufferByByte<ElementC>(0);
            return tla::MakeTensor(ub, RowsOf(tile), Catlass::Arch::PositionUB{});
        } else {
            return InSlot(params, index % (AscendC::GetBlockNum() * Output::GM_STAGES), row, tile);
        }
    }

    // Share number `share` of the rows of a tile. It may be empty.
    CATLASS_DEVICE static Tile ShareOf(Tile tile, uint32_t share, uint32_t shares) {
        uint32_t rows = CeilDiv(tile.m, shares);
        uint32_t start = Min(share * rows, tile.m);
        return {tile.matrix, tile.row + start, tile.column, Min(rows, tile.m - start), tile.n, tile.span};
    }

    CATLASS_DEVICE static Stretch StretchOf(Operands const& in, Tile const& tile, uint32_t kStart, uint32_t kEnd) {
        uint32_t matrixA = in.strideA != 0 ? tile.matrix : 0;
        uint32_t matrixB = in.strideB != 0 ? tile.matrix : 0;
        return {in.problem.shape, in.scales, matrixA, matrixB, tile, kStart, kEnd};
    }

    template <class TensorC, class... Bias>
    CATLASS_DEVICE static void Multiply(BlockMmad& blockMmad, Params const& params, Tile const& tile, uint32_t kStart,
                                        uint32_t kEnd, TensorC const& c, Bias const&... bias) {
        Operands const& in = params.operands;
        auto gmA = InGm<ElementA>(in.a, tile.matrix * in.strideA);
        auto gmB = InGm<ElementB>(in.b, tile.matrix * in.strideB);
        uint32_t n = in.problem.shape.n();
        // What is read only once would just push the other operand out of L2.
        if (in.problem.count == 1 && Columns::Width(n) <= Columns::Strip(n)) {
            gmA.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
        if ((in.problem.count == 1 || in.strideB != 0) && in.problem.shape.m() <= TILE_M) {
            gmB.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
        uint32_t k = kEnd - kStart;
        auto a = tla::GetTile(tla::MakeTensor(gmA, in.layoutA, Catlass::Arch::PositionGM{}),
                              tla::MakeCoord(tile.row, kStart), tla::MakeShape(tile.m, k));
        Catlass::GemmCoord shape(tile.m, tile.span, k);
        blockMmad.Seek(StretchOf(in, tile, kStart, kEnd));
        if constexpr (BlockMmad::CONVERTS_B) {
            blockMmad(a, RingOf(params, AscendC::GetBlockIdx()), c, shape, bias...);
        } else {
            auto b = Columns::Of(tla::MakeTensor(gmB, in.layoutB, Catlass::Arch::PositionGM{}), n, tile.column, tile.n,
                                 kStart, k);
            blockMmad(a, b, c, shape, bias...);
        }
    }

    CATLASS_DEVICE static void MultiplyToOutput(BlockMmad& blockMmad, Params const& params, Tile const& tile) {
        auto const& out = params.output;
        uint32_t k = params.operands.problem.shape.k();
        auto whole =
            tla::MakeTensor(InGm<ElementC>(out.c, tile.matrix * out.strideC), out.layoutC, Catlass::Arch::PositionGM{});
        auto c = tla::GetTile(whole, tla::MakeCoord(tile.row, tile.column), tla::MakeShape(tile.m, tile.n));
        if constexpr (std::is_void_v<ElementBias>) {
            Multiply(blockMmad, params, tile, 0, k, c);
        } else {
            auto bias = tla::MakeTensor(InGm<ElementBias>(out.bias, tile.matrix * out.strideBias + tile.column),
                                        tla::MakeLayout(tile.n), Catlass::Arch::PositionGM{});
            Multiply(blockMmad, params, tile, 0, k, c, bias);
        }
    }

    CATLASS_DEVICE void RunCube(Params const& params) {
        uint32_t core = AscendC::GetBlockIdx();
        uint32_t cores = AscendC::GetBlockNum();
        uint32_t k = params.operands.problem.shape.k();
        Tiles tiles = TilesOf(params);
        KSplit split(tiles.Count(), Chunks(params.operands.problem), cores);
        BlockMmad blockMmad(resource);

        // The parts go first, so that the vector cores add them up while the cube cores work on whole tiles.
        if constexpr (KSplit::SPLITS) {
            if (split.splitTiles > 0 && (ONE_LAUNCH || params.step == PARTS)) {
                for (uint32_t turn = 0; turn < split.PartsOf(core); ++turn) {
                    Part part = split.PartAt(core, turn);
                    Tile tile = TileAt(params, tiles, split.wholeTiles + part.splitTile);
                    Multiply(blockMmad, params, tile, part.firstChunk * TILE_K, Min(part.endChunk * TILE_K, k),
                             InSlot(params, params.firstPartSlot + part.slot, 0, tile));
                }
                if constexpr (ONE_LAUNCH) {
                    AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_FIX>(PARTS_STORED);
                }
            }
            if (!ONE_LAUNCH && params.step == PARTS) {
                return;
            }
        }

        for (uint32_t index = core; index < split.wholeTiles; index += cores) {
            Tile tile = TileAt(params, tiles, index);
            if constexpr (Output::ON_CUBE) {
                MultiplyToOutput(blockMmad, params, tile);
            } else {
                constexpr uint32_t STAGES = Output::Workspace::STAGES;
                uint16_t stage = index / cores % STAGES;
                if (Output::Workspace::IN_UB || index >= cores * STAGES) {
                    AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_FIX>(TILE_READ + stage);
                }
                Multiply(blockMmad, params, tile, 0, k, HandedOver(params, index, 0, tile));
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_FIX>(TILE_STORED + stage);
            }
        }
    }

    // Where the vector cores hold the accumulator, it is they who leave the parts of K in their slots.
    CATLASS_DEVICE void SumParts([[maybe_unused]] Params const& params) {
        if constexpr (SUMS_IN_UB && KSplit::SPLITS) {
            uint32_t halves = AscendC::GetSubBlockNum();
            uint32_t core = AscendC::GetBlockIdx() / halves;
            uint32_t k = params.operands.problem.shape.k();
            Tiles tiles = TilesOf(params);
            KSplit split(tiles.Count(), Chunks(params.operands.problem), AscendC::GetBlockNum());
            for (uint32_t turn = 0; split.splitTiles > 0 && turn < split.PartsOf(core); ++turn) {
                Part part = split.PartAt(core, turn);
                Tile tile = TileAt(params, tiles, split.wholeTiles + part.splitTile);
                Tile rows = ShareOf(tile, AscendC::GetSubBlockIdx(), halves);
                uint32_t kEnd = Min(part.endChunk * TILE_K, k);
                BlockMmad::Sum(resource, StretchOf(params.operands, rows, part.firstChunk * TILE_K, kEnd));
                BlockMmad::ToGm(resource, InSlot(params, params.firstPartSlot + part.slot, rows.row - tile.row, rows));
            }
        }
    }

    // Converts the weights of this block's parts, and those of its whole tiles if no epilogue comes between them.
    CATLASS_DEVICE void Feed([[maybe_unused]] Params const& params, [[maybe_unused]] Feeder& feeder) {
        if constexpr (BlockMmad::CONVERTS_B) {
            uint32_t core = AscendC::GetBlockIdx() / AscendC::GetSubBlockNum();
            uint32_t cores = AscendC::GetBlockNum();
            uint32_t k = params.operands.problem.shape.k();
            Tiles tiles = TilesOf(params);
            KSplit split(tiles.Count(), Chunks(params.operands.problem), cores);
            if constexpr (KSplit::SPLITS) {
                bool hasParts = split.splitTiles > 0 && (ONE_LAUNCH || params.step == PARTS);
                for (uint32_t turn = 0; hasParts && turn < split.PartsOf(core); ++turn) {
                    Part part = split.PartAt(core, turn);
                    feeder(params.operands, TileAt(params, tiles, split.wholeTiles + part.splitTile),
                           part.firstChunk * TILE_K, Min(part.endChunk * TILE_K, k));
                }
                AscendC::PipeBarrier<PIPE_ALL>(); // the sums lay UB out anew
            } else if constexpr (Output::ON_CUBE) {
                for (uint32_t index = core; index < split.wholeTiles; index += cores) {
                    feeder(params.operands, TileAt(params, tiles, index), 0, k);
                }
            }
        }
    }

    CATLASS_DEVICE void RunVector(Params const& params, [[maybe_unused]] Feeder& feeder) {
        constexpr uint32_t STAGES = Output::Workspace::STAGES;
        constexpr pipe_t READER = Output::Workspace::READER;
        uint32_t cores = AscendC::GetBlockNum();
        uint32_t halves = AscendC::GetSubBlockNum();
        uint32_t vectorCore = AscendC::GetBlockIdx();
        Tiles tiles = TilesOf(params);
        KSplit split(tiles.Count(), Chunks(params.operands.problem), cores);

        // Until a vector core has started, its UB may still belong to the kernel before.
        if (Output::Workspace::IN_UB && vectorCore / halves < split.wholeTiles) {
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, READER>(TILE_READ);
        }

        // The rows of the split tiles are dealt out to all vector cores, in `shares` shares a tile.
        [[maybe_unused]] uint32_t shares = 0;
        if constexpr (KSplit::SPLITS) {
            shares = split.splitTiles > 0 ? Max(cores * halves / split.splitTiles, SUMS_IN_UB ? halves : 1U) : 0;
            if (ONE_LAUNCH && split.splitTiles > 0) {
                AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_MTE2>(PARTS_STORED);
                AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES, PIPE_MTE2>(ALL_PARTS_STORED);
                AscendC::CrossCoreWaitFlag<AMONG_VECTOR_CORES, PIPE_MTE2>(ALL_PARTS_STORED);
            }
            for (uint32_t job = vectorCore; job < split.splitTiles * shares; job += cores * halves) {
                Tile rows;
                auto sum = SplitShare(params, tiles, split, job, shares, rows);
                uint32_t parts = split.SlotsOf(job / shares).count;
                if (parts > 1) {
                    AddPartialSums(resource, sum.data(), rows.m * Pitch(rows.span), parts, params.slotLength);
                }
            }
        }

        std::conditional_t<BlockMmad::CONVERTS_B, DriverInTurns<ArchTag, Output>, typename Output::Driver> driver(
            resource, params.output);
        if constexpr (KSplit::SPLITS) {
            for (uint32_t job = vectorCore; job < split.splitTiles * shares; job += cores * halves) {
                Tile rows;
                auto sum = SplitShare(params, tiles, split, job, shares, rows);
                if constexpr (SUMS_IN_UB) {
                    BlockMmad::FromGm(resource, sum);
                    driver(HandedOver(params, 0, 0, rows), rows);
                } else {
                    driver(sum, rows);
                }
            }
        }
        [[maybe_unused]] Tiles ahead = tiles;
        [[maybe_unused]] uint32_t unfed = vectorCore / halves;
        for (uint32_t index = vectorCore / halves; index < split.wholeTiles; index += cores) {
            if constexpr (BlockMmad::CONVERTS_B) {
                // Where the workspace has room for two tiles, the weights are one ahead, and this one is long stored.
                for (; unfed < split.wholeTiles && unfed <= index + (STAGES > 1 ? cores : 0); unfed += cores) {
                    feeder(params.operands, TileAt(params, ahead, unfed), 0, params.operands.problem.shape.k());
                }
            }
            Tile tile = TileAt(params, tiles, index);
            Tile rows = ShareOf(tile, AscendC::GetSubBlockIdx(), halves);
            uint16_t stage = index / cores % STAGES;
            if constexpr (SUMS_IN_UB) {
                BlockMmad::Sum(resource, StretchOf(params.operands, rows, 0, params.operands.problem.shape.k()));
            }
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(TILE_STORED + stage);
            driver(HandedOver(params, index, rows.row - tile.row, rows), rows);
            if (index + cores * STAGES < split.wholeTiles) {
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, READER>(TILE_READ + stage);
            }
        }
    }

    CATLASS_DEVICE void RunBack([[maybe_unused]] Params const& params) {
        if constexpr (Back::EXISTS) {
            if constexpr (ONE_LAUNCH) {
                AscendC::PipeBarrier<PIPE_ALL>(); // the back lays UB out anew
                AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES, PIPE_MTE3>(ALL_TILES_DONE);
                AscendC::CrossCoreWaitFlag<AMONG_VECTOR_CORES, PIPE_MTE2>(ALL_TILES_DONE);
            }
            Tiles tiles = TilesOf(params);
            Back::Run(resource, params.output.back, tiles, params.step - BACK);
        }
    }

    // Sets `rows` to the share of a split tile that `job` stands for, and returns those rows of the tile's first slot.
    CATLASS_DEVICE static auto SplitShare(Params const& params, Tiles& tiles, KSplit const& split, uint32_t job,
                                          uint32_t shares, Tile& rows) {
        Tile tile = TileAt(params, tiles, split.wholeTiles + job / shares);
        rows = ShareOf(tile, job % shares, shares);
        return InSlot(params, params.firstPartSlot + split.SlotsOf(job / shares).first, rows.row - tile.row, rows);
    }

    Catlass::Arch::Resource<ArchTag> resource;
};

} // namespace Catgen

#endif // CATGEN_MATMUL_KERNEL_HPP
