// A vector core's side of a matmul. Of these it has what the kernel needs, in this order: repacking, converting
// weights, adding up the parts of K, the epilogue of each tile, and the back.
#ifndef CATGEN_MATMUL_VECTOR_HPP
#define CATGEN_MATMUL_VECTOR_HPP

#include "../partial_sums.hpp"
#include "work.hpp"

namespace Catgen {

template <class Work>
class MatmulVector {
    using BlockMmad = typename Work::BlockMmad;
    using Output = typename Work::Output;
    using KSplit = typename Work::KSplit;
    using Params = typename Work::Params;
    using Resource = typename Work::Resource;
    using Walk = typename Work::Walk;
    using Feeder = typename BlockMmad::Feeder;
    static constexpr bool SUMS_IN_UB = BlockMmad::SUMS_IN_UB;
    static constexpr bool ONE_LAUNCH = Work::ONE_LAUNCH;

public:
    CATLASS_DEVICE static void Run(Resource& resource, Params const& params) {
        if constexpr (BlockMmad::REPACKS) {
            if (params.Takes(Work::REPACK)) {
                RunRepack(resource, params);
            }
        }
        if (params.Takes(Work::PARTS) || params.Takes(Work::TILES)) {
            Feeder feeder(resource, Work::RingOf(params, Block()));
            if constexpr (BlockMmad::CONVERTS_B) {
                Feed(params, feeder);
            }
            if constexpr (SUMS_IN_UB && KSplit::SPLITS) {
                if (params.Takes(Work::PARTS)) {
                    SumParts(resource, params);
                }
            }
            if constexpr (!Output::ON_CUBE) {
                if (params.Takes(Work::TILES)) {
                    RunTiles(resource, params, feeder);
                }
            }
        }
        if constexpr (Output::Back::EXISTS) {
            if (ONE_LAUNCH || params.step >= Work::BACK) {
                RunBack(resource, params);
            }
        }
    }

private:
    CATLASS_DEVICE static uint32_t Block() { return AscendC::GetBlockIdx() / AscendC::GetSubBlockNum(); }

    // Share number `share` of the rows of a tile. It may be empty.
    CATLASS_DEVICE static Tile ShareOf(Tile tile, uint32_t share, uint32_t shares) {
        uint32_t rows = CeilDiv(tile.m, shares);
        uint32_t start = Min(share * rows, tile.m);
        return {tile.matrix, tile.row + start, tile.column, Min(rows, tile.m - start), tile.n, tile.span};
    }

    CATLASS_DEVICE static Tile OwnHalf(Tile const& tile) {
        return ShareOf(tile, AscendC::GetSubBlockIdx(), AscendC::GetSubBlockNum());
    }

    // Sets `rows` to the share of a split tile that `job` stands for, and returns those rows of the tile's first slot.
    CATLASS_DEVICE static auto SplitShare(Params const& params, Walk& walk, uint32_t job, uint32_t shares, Tile& rows) {
        KSplit const& split = walk.split;
        Tile tile = walk.At(split.wholeTiles + job / shares);
        rows = ShareOf(tile, job % shares, shares);
        return Work::InSlot(params, params.firstPartSlot + split.SlotsOf(job / shares).first, rows.row - tile.row,
                            rows);
    }

    CATLASS_DEVICE static void RunRepack(Resource& resource, Params const& params) {
        Repack::Run(resource, params.sources.a, params.sources.b);
        if constexpr (ONE_LAUNCH) {
            AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES, PIPE_MTE3>(FlagIds::ALL_REPACKED);
            AscendC::CrossCoreWaitFlag<AMONG_VECTOR_CORES, PIPE_MTE3>(FlagIds::ALL_REPACKED);
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_MTE3>(FlagIds::REPACKED);
            AscendC::PipeBarrier<PIPE_ALL>(); // whatever follows lays UB out anew
        }
    }

    // Converts the weights of this block's parts, and those of its whole tiles if no epilogue comes between them.
    CATLASS_DEVICE static void Feed([[maybe_unused]] Params const& params, [[maybe_unused]] Feeder& feeder) {
        if constexpr (KSplit::SPLITS) {
            Walk walk(params, Block());
            for (uint32_t turn = 0; params.Takes(Work::PARTS) && turn < walk.Parts(); ++turn) {
                TilePart part = walk.PartAt(turn);
                feeder(params.operands, part.tile, part.kStart, part.kEnd);
            }
            AscendC::PipeBarrier<PIPE_ALL>(); // the sums lay UB out anew
        } else if constexpr (Output::ON_CUBE) {
            Walk walk(params, Block());
            for (uint32_t index = walk.core; index < walk.end; index += walk.cores) {
                feeder(params.operands, walk.At(index), 0, walk.k);
            }
        }
    }

    // Where the vector cores hold the accumulator, it is they who leave the parts of K in their slots.
    CATLASS_DEVICE static void SumParts(Resource& resource, Params const& params) {
        Walk walk(params, Block());
        for (uint32_t turn = 0; turn < walk.Parts(); ++turn) {
            TilePart part = walk.PartAt(turn);
            Tile rows = OwnHalf(part.tile);
            BlockMmad::Sum(resource, Work::StretchOf(params.operands, rows, part.kStart, part.kEnd));
            BlockMmad::ToGm(resource,
                            Work::InSlot(params, params.firstPartSlot + part.slot, rows.row - part.tile.row, rows));
        }
    }

    // The rows of the split tiles are dealt out to all vector cores, in this many shares a tile.
    CATLASS_DEVICE static uint32_t Shares(Walk const& walk) {
        uint32_t halves = AscendC::GetSubBlockNum(), tiles = walk.split.splitTiles;
        return tiles > 0 ? Max(walk.cores * halves / tiles, SUMS_IN_UB ? halves : 1U) : 0;
    }

    // Leaves the sums of this core's shares in their tiles' first slots.
    CATLASS_DEVICE static void AddUpParts(Resource& resource, Params const& params, Walk& walk) {
        if (ONE_LAUNCH && walk.split.splitTiles > 0) {
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_MTE2>(FlagIds::PARTS_STORED);
            AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES, PIPE_MTE2>(FlagIds::ALL_PARTS_STORED);
            AscendC::CrossCoreWaitFlag<AMONG_VECTOR_CORES, PIPE_MTE2>(FlagIds::ALL_PARTS_STORED);
        }
        uint32_t shares = Shares(walk), vectorCores = walk.cores * AscendC::GetSubBlockNum();
        for (uint32_t job = AscendC::GetBlockIdx(); job < walk.split.splitTiles * shares; job += vectorCores) {
            Tile rows;
            auto sum = SplitShare(params, walk, job, shares, rows);
            uint32_t parts = walk.split.SlotsOf(job / shares).count;
            if (parts > 1) {
                AddPartialSums(resource, sum.data(), rows.m * Work::Pitch(rows.span), parts, params.slotLength);
            }
        }
    }

    template <class Driver>
    CATLASS_DEVICE static void FinishSplitTiles([[maybe_unused]] Resource& resource, Params const& params, Walk& walk,
                                                Driver& driver) {
        uint32_t shares = Shares(walk), vectorCores = walk.cores * AscendC::GetSubBlockNum();
        for (uint32_t job = AscendC::GetBlockIdx(); job < walk.split.splitTiles * shares; job += vectorCores) {
            Tile rows;
            auto sum = SplitShare(params, walk, job, shares, rows);
            if constexpr (SUMS_IN_UB) {
                BlockMmad::FromGm(resource, sum);
                driver(Work::HandedOver(resource, params, 0, 0, rows), rows);
            } else {
                driver(sum, rows);
            }
        }
    }

    CATLASS_DEVICE static void RunTiles(Resource& resource, Params const& params, [[maybe_unused]] Feeder& feeder) {
        constexpr uint32_t STAGES = Output::Workspace::STAGES;
        constexpr pipe_t READER = Output::Workspace::READER;
        Walk walk(params, Block());

        // Until a vector core has started, its UB may still belong to the kernel before.
        if (Work::IN_UB && walk.core < walk.end) {
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, READER>(FlagIds::TILE_READ);
        }
        if constexpr (KSplit::SPLITS) {
            AddUpParts(resource, params, walk); // before the driver takes UB and the flags
        }
        typename DriverFor<typename BlockMmad::ArchTag, Output, BlockMmad::CONVERTS_B>::Type driver(resource,
                                                                                                    params.output);
        if constexpr (KSplit::SPLITS) {
            FinishSplitTiles(resource, params, walk, driver);
        }

        [[maybe_unused]] Walk ahead = walk;
        [[maybe_unused]] uint32_t unfed = walk.core;
        uint32_t cores = walk.cores, stage = 0;
        for (uint32_t index = walk.core; index < walk.end; index += cores, stage = After<STAGES>(stage)) {
            if constexpr (BlockMmad::CONVERTS_B) {
                // Where the workspace has room for two tiles, the weights are one ahead, and this one is long stored.
                for (; unfed < walk.end && unfed <= index + (STAGES > 1 ? cores : 0); unfed += cores) {
                    feeder(params.operands, ahead.At(unfed), 0, walk.k);
                }
            }
            Tile tile = walk.At(index);
            Tile rows = OwnHalf(tile);
            if constexpr (SUMS_IN_UB) {
                BlockMmad::Sum(resource, Work::StretchOf(params.operands, rows, 0, walk.k));
            }
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(FlagIds::TILE_STORED + stage);
            driver(Work::HandedOver(resource, params, stage * cores + walk.core, rows.row - tile.row, rows), rows);
            if (index + cores * STAGES < walk.end) {
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, READER>(FlagIds::TILE_READ + stage);
            }
        }
    }

    CATLASS_DEVICE static void RunBack(Resource& resource, Params const& params) {
        if constexpr (ONE_LAUNCH) {
            AscendC::PipeBarrier<PIPE_ALL>(); // the back lays UB out anew
            AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES, PIPE_MTE3>(FlagIds::ALL_TILES_DONE);
            AscendC::CrossCoreWaitFlag<AMONG_VECTOR_CORES, PIPE_MTE2>(FlagIds::ALL_TILES_DONE);
        }
        auto tiles = Work::TilesOf(params);
        Output::Back::Run(resource, params.output.back, tiles, params.step - Work::BACK);
    }
};

} // namespace Catgen

#endif // CATGEN_MATMUL_VECTOR_HPP
