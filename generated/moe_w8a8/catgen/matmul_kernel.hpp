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
#include "repack.hpp"
#include "rooms.hpp"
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
    static constexpr bool REPACKS = BlockMmad::REPACKS;
    static constexpr bool IN_UB = !Output::ON_CUBE && Output::GM_STAGES == 0;
    static_assert(!KSplit::SPLITS || SUMS_IN_UB || Output::GM_STAGES > 0,
                  "The parts of a split K meet in a GM workspace");

public:
    static constexpr bool USES_VECTOR_CORES = !Output::ON_CUBE || BlockMmad::CONVERTS_B || REPACKS;
    static constexpr bool HAS_BARRIER = KSplit::SPLITS || Back::EXISTS || REPACKS; // over all vector cores
    using Sources = std::conditional_t<REPACKS, Repacks, Catlass::EmptyClass>;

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
        Sources sources = {};
    };

    // The workspace is a row of slots that each hold a tile: first those of whole tiles, then those of parts. Before
    // them lie the repacked operands and the main loops' rings, if there are any.
    struct Params {
        Operands operands;
        typename Output::Params output;
        GM_ADDR rings;
        GM_ADDR workspace;
        uint32_t slotLength;
        uint32_t firstPartSlot;
        uint32_t step; // that this launch takes, where there is no batch mode
        Sources sources;
    };

    static bool CanImplement(Arguments const& args) {
        return Output::CanImplement(args.operands.problem.shape, args.output) && MostTiles(args) <= INT32_MAX;
    }

    // How many of the chip's cube cores the problem has work for.
    static uint32_t GetBlockNum(Problem const& problem, uint32_t cubeCores,
                                [[maybe_unused]] Sources const& sources = {}) {
        uint64_t tasks = MostTiles(problem) * (KSplit::SPLITS ? Chunks(problem) : 1);
        if constexpr (KSplit::CUTS) {
            tasks = Tiles::MostTiles(InStrips(problem), KSplit::GRAIN_M, KSplit::GRAIN_N);
        }
        if constexpr (REPACKS) {
            tasks = Max(tasks, sources.a.Blocks() + sources.b.Blocks());
        }
        if constexpr (Back::EXISTS) {
            tasks = Max(tasks, Back::Blocks(Tiles::MostLines(problem), problem.shape.n()));
        }
        return static_cast<uint32_t>(Min(tasks, uint64_t{cubeCores}));
    }

    static size_t GetWorkspaceSize(Arguments const& args) {
        return RepackedBytes(args) + RingBytes(args) + SlotBytes(args) +
               Output::WorkspaceSize(args.operands.problem.shape, args.output);
    }

    static Params ToUnderlyingArguments(Arguments const& args, uint8_t* workspace) {
        uint8_t* rings = workspace + RepackedBytes(args);
        uint8_t* slots = rings + RingBytes(args);
        Params params{args.operands,
                      Output::ToParams(args.operands.problem.shape, args.output, slots + SlotBytes(args)),
                      rings,
                      slots,
                      SlotLength(args),
                      WholeTileSlots(args),
                      0,
                      args.sources};
        if constexpr (REPACKS) {
            Redirect<ElementA>(params.sources.a, workspace, args.blocks, params.operands.a, params.operands.strideA);
            Redirect<ElementB>(params.sources.b, workspace + args.sources.a.WorkspaceSize(), args.blocks,
                               params.operands.b, params.operands.strideB);
        }
        return params;
    }

    static uint32_t EndStep(Params const& params) {
        if constexpr (Back::EXISTS) {
            return BACK + Back::Launches(params.output.back);
        }
        return BACK;
    }

    CATLASS_DEVICE MatmulKernel() {}

    CATLASS_DEVICE void operator()(Params const& params) {
        bool multiplies = ONE_LAUNCH || params.step == PARTS || params.step == TILES;
        if ASCEND_IS_AIC {
            if (multiplies) {
                RunCube(params);
            }
        }
        if constexpr (USES_VECTOR_CORES) {
            if ASCEND_IS_AIV {
                if (ONE_LAUNCH || params.step == REPACK) {
                    RunRepack(params);
                }
                if (multiplies) {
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
    // The steps, between which the vector cores wait for each other. One that a kernel lacks has the next one's number.
    static constexpr uint32_t REPACK = 0;
    static constexpr uint32_t PARTS = REPACK + REPACKS;
    static constexpr uint32_t TILES = PARTS + KSplit::SPLITS;
    static constexpr uint32_t BACK = TILES + 1;

    // Cross-core flags. Sets may overtake each other, so each stage of the workspace has ids of its own.
    static constexpr uint16_t TILE_STORED = 0;
    static constexpr uint16_t TILE_READ = 3;
    static constexpr uint16_t PARTS_STORED = 6;
    static constexpr uint16_t ALL_PARTS_STORED = 7;
    static constexpr uint16_t ALL_TILES_DONE = 9; // a row program's driver has 8, and LoadWeights 10 and 15
    static constexpr uint16_t ALL_REPACKED = ALL_PARTS_STORED; // these two are over before any part starts
    static constexpr uint16_t REPACKED = PARTS_STORED;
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

    // The work as one block sees it. It takes tile `core` and each that is `cores` further on, up to `end`.
    struct Walk {
        CATLASS_DEVICE Walk(Params const& params, uint32_t core)
            : core(core), cores(AscendC::GetBlockNum()), n(params.operands.problem.shape.n()), tiles(TilesOf(params)),
              split(tiles.Count(), Chunks(params.operands.problem), cores), end(split.wholeTiles) {
            if constexpr (KSplit::CUTS) {
                piece = split.PieceOf(tiles, core);
                end += piece.m > 0 ? core + 1 : 0;
            }
        }

        CATLASS_DEVICE Tile At(uint32_t index) {
            Tile tile = KSplit::CUTS && index >= split.wholeTiles ? piece : tiles.At(index);
            tile.span = Columns::InTile(n, tile.n);
            return tile;
        }

        uint32_t core;
        uint32_t cores;
        uint32_t n;
        Tiles tiles;
        KSplit split;
        uint32_t end;
        Tile piece = {};
    };

    CATLASS_DEVICE static Walk WalkOfVectorCore(Params const& params) {
        return Walk(params, AscendC::GetBlockIdx() / AscendC::GetSubBlockNum());
    }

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
                AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_FIX>(TILE_READ + stage);
            }
        }

        CATLASS_DEVICE void AfterStore() const {
            if (!Output::ON_CUBE && isAwaited) {
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_FIX>(TILE_STORED + stage);
            }
        }

        std::conditional_t<IN_UB, AscendC::LocalTensor<ElementC>, AscendC::GlobalTensor<ElementC>> data;
        int64_t pitch;
        uint32_t m;
        uint32_t n;
        uint16_t stage;
        bool isInUse;
        bool isAwaited;
    };
    using Backlog = typename BlockMmad::template Backlog<Target>;

    static size_t RepackedBytes([[maybe_unused]] Arguments const& args) {
        if constexpr (REPACKS) {
            return args.sources.a.WorkspaceSize() + args.sources.b.WorkspaceSize();
        }
        return 0;
    }

    // Has the cube cores read an operand's copy, if it gets one.
    template <class Element>
    static void Redirect(Repack& repack, GM_ADDR copy, uint32_t blocks, GM_ADDR& operand, int64_t& stride) {
        repack.Prepare(copy, blocks);
        if (repack.matrices > 0) {
            operand = copy;
            stride = repack.stride != 0 ? repack.MatrixBytes() / sizeof(Element) : 0;
        }
    }

    static uint32_t SlotLength(Arguments const& args) {
        Catlass::GemmCoord shape = args.operands.problem.shape;
        uint32_t widest = Min(Columns::Width(shape.n()), Columns::Strip(shape.n()));
        return Min(shape.m(), TILE_M) * Pitch(Columns::InTile(shape.n(), widest));
    }

    static uint32_t WholeTileSlots(Arguments const& args) {
        uint64_t most = uint64_t{args.blocks} * Output::GM_STAGES;
        return static_cast<uint32_t>(KSplit::CUTS ? most : Min(MostTiles(args), most));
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

    // Where the cube core leaves a tile for the vector cores.
    CATLASS_DEVICE auto HandedOver(Params const& params, uint32_t slot, uint32_t row, Tile const& tile) {
        if constexpr (IN_UB) {
            auto ub = resource.ubBuf.template GetBufferByByte<ElementC>(0);
            return tla::MakeTensor(ub, RowsOf(tile), Catlass::Arch::PositionUB{});
        } else {
            return InSlot(params, slot, row, tile);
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

    template <class... Bias>
    CATLASS_DEVICE static void Multiply(BlockMmad& blockMmad, Backlog& backlog, Params const& params, Tile const& tile,
                                        uint32_t kStart, uint32_t kEnd, Target const& target, Bias const&... bias) {
        Operands const& in = params.operands;
        auto gmA = InGm<ElementA>(in.a, tile.matrix * in.strideA);
        auto gmB = InGm<ElementB>(in.b, tile.matrix * in.strideB);
        uint32_t n = in.problem.shape.n();
        // What is read only once would just push the other operand out of L2.
        bool isAlone = in.problem.count == 1;
        if (BlockMmad::MayBypassA(tile.m) && (isAlone || in.strideA != 0 || !Tiles::SHARE_ROWS) &&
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
        blockMmad.Seek(StretchOf(in, tile, kStart, kEnd));
        if constexpr (BlockMmad::CONVERTS_B) {
            blockMmad(backlog, a, RingOf(params, AscendC::GetBlockIdx()), target, shape, bias...);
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
        auto c = InGm<ElementC>(out.c, tile.matrix * out.strideC + tile.row * pitch + tile.column);
        Target target{c, pitch, tile.m, tile.n, 0, false, false};
        if constexpr (std::is_void_v<ElementBias>) {
            Multiply(blockMmad, backlog, params, tile, 0, k, target);
        } else {
            auto bias = tla::MakeTensor(InGm<ElementBias>(out.bias, tile.matrix * out.strideBias + tile.column),
                                        tla::MakeLayout(tile.n), Catlass::Arch::PositionGM{});
            Multiply(blockMmad, backlog, params, tile, 0, k, target, bias);
        }
    }

    CATLASS_DEVICE Target TargetIn(Params const& params, uint32_t slot, Tile const& tile, uint16_t stage = 0,
                                   bool isInUse = false, bool isAwaited = false) {
        return {
            HandedOver(params, slot, 0, tile).data(), Pitch(tile.span), tile.m, tile.span, stage, isInUse, isAwaited};
    }

    CATLASS_DEVICE void RunCube(Params const& params) {
        uint32_t k = params.operands.problem.shape.k();
        Walk walk(params, AscendC::GetBlockIdx());
        BlockMmad blockMmad(resource);
        Backlog backlog;
        if constexpr (REPACKS && ONE_LAUNCH) {
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_MTE2>(REPACKED);
        }

        // The parts go first, so that the vector cores add them up while the cube cores work on whole tiles.
        if constexpr (KSplit::SPLITS) {
            KSplit const& split = walk.split;
            if (split.splitTiles > 0 && (ONE_LAUNCH || params.step == PARTS)) {
                for (uint32_t turn = 0, turns = split.PartsOf(walk.core); turn < turns; ++turn) {
                    Part part = split.PartAt(walk.core, turn);
                    Tile tile = walk.At(split.wholeTiles + part.splitTile);
                    Multiply(blockMmad, backlog, params, tile, part.firstChunk * TILE_K, Min(part.endChunk * TILE_K, k),
                             TargetIn(params, params.firstPartSlot + part.slot, tile));
                }
                blockMmad.Drain(backlog);
                if constexpr (ONE_LAUNCH) {
                    AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_FIX>(PARTS_STORED);
                }
            }
            if (!ONE_LAUNCH && params.step == PARTS) {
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
                Multiply(blockMmad, backlog, params, tile, 0, k,
                         TargetIn(params, stage * walk.cores + walk.core, tile, stage, isInUse, true));
                stage = After<STAGES>(stage);
            }
        }
        blockMmad.Drain(backlog);
    }

    CATLASS_DEVICE void RunRepack([[maybe_unused]] Params const& params) {
        if constexpr (REPACKS) {
            Repack::Run(resource, params.sources.a, params.sources.b);
            if constexpr (ONE_LAUNCH) {
                AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES, PIPE_MTE3>(ALL_REPACKED);
                AscendC::CrossCoreWaitFlag<AMONG_VECTOR_CORES, PIPE_MTE3>(ALL_REPACKED);
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_MTE3>(REPACKED);
                AscendC::PipeBarrier<PIPE_ALL>(); // whatever follows lays UB out anew
            }
        }
    }

    // Where the vector cores hold the accumulator, it is they who leave the parts of K in their slots.
    CATLASS_DEVICE void SumParts([[maybe_unused]] Params const& params) {
        if constexpr (SUMS_IN_UB && KSplit::SPLITS) {
            uint32_t halves = AscendC::GetSubBlockNum();
            uint32_t k = params.operands.problem.shape.k();
            Walk walk = WalkOfVectorCore(params);
            KSplit const& split = walk.split;
            for (uint32_t turn = 0; split.splitTiles > 0 && turn < split.PartsOf(walk.core); ++turn) {
                Part part = split.PartAt(walk.core, turn);
                Tile tile = walk.At(split.wholeTiles + part.splitTile);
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
            uint32_t k = params.operands.problem.shape.k();
            if constexpr (KSplit::SPLITS) {
                Walk walk = WalkOfVectorCore(params);
                KSplit const& split = walk.split;
                bool hasParts = split.splitTiles > 0 && (ONE_LAUNCH || params.step == PARTS);
                for (uint32_t turn = 0; hasParts && turn < split.PartsOf(walk.core); ++turn) {
                    Part part = split.PartAt(walk.core, turn);
                    feeder(params.operands, walk.At(split.wholeTiles + part.splitTile), part.firstChunk * TILE_K,
                           Min(part.endChunk * TILE_K, k));
                }
                AscendC::PipeBarrier<PIPE_ALL>(); // the sums lay UB out anew
            } else if constexpr (Output::ON_CUBE) {
                Walk walk = WalkOfVectorCore(params);
                for (uint32_t index = walk.core; index < walk.end; index += walk.cores) {
                    feeder(params.operands, walk.At(index), 0, k);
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
        Walk walk = WalkOfVectorCore(params);
        [[maybe_unused]] KSplit const& split = walk.split;

        // Until a vector core has started, its UB may still belong to the kernel before.
        if (IN_UB && walk.core < walk.end) {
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
                auto sum = SplitShare(params, walk, job, shares, rows);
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
                auto sum = SplitShare(params, walk, job, shares, rows);
                if constexpr (SUMS_IN_UB) {
                    BlockMmad::FromGm(resource, sum);
                    driver(HandedOver(params, 0, 0, rows), rows);
                } else {
                    driver(sum, rows);
                }
            }
        }
        [[maybe_unused]] Walk ahead = walk;
        [[maybe_unused]] uint32_t unfed = walk.core;
        uint32_t stage = 0;
        for (uint32_t index = walk.core; index < walk.end; index += cores, stage = After<STAGES>(stage)) {
            if constexpr (BlockMmad::CONVERTS_B) {
                // Where the workspace has room for two tiles, the weights are one ahead, and this one is long stored.
                for (; unfed < walk.end && unfed <= index + (STAGES > 1 ? cores : 0); unfed += cores) {
                    feeder(params.operands, ahead.At(unfed), 0, params.operands.problem.shape.k());
                }
            }
            Tile tile = walk.At(index);
            Tile rows = ShareOf(tile, AscendC::GetSubBlockIdx(), halves);
            if constexpr (SUMS_IN_UB) {
                BlockMmad::Sum(resource, StretchOf(params.operands, rows, 0, params.operands.problem.shape.k()));
            }
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(TILE_STORED + stage);
            driver(HandedOver(params, stage * cores + walk.core, rows.row - tile.row, rows), rows);
            if (index + cores * STAGES < walk.end) {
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
    CATLASS_DEVICE static auto SplitShare(Params const& params, Walk& walk, uint32_t job, uint32_t shares, Tile& rows) {
        KSplit const& split = walk.split;
        Tile tile = walk.At(split.wholeTiles + job / shares);
        rows = ShareOf(tile, job % shares, shares);
        return InSlot(params, params.firstPartSlot + split.SlotsOf(job / shares).first, rows.row - tile.row, rows);
    }

    Catlass::Arch::Resource<ArchTag> resource;
};

} // namespace Catgen

#endif // CATGEN_MATMUL_KERNEL_HPP
