// The one kernel behind every kind. Tiles says which tiles there are, KSplit who takes which stretch of K, and Output
// where a finished tile goes. This is what the host works out for it, and Launcher queues it.
#ifndef CATGEN_MATMUL_KERNEL_HPP
#define CATGEN_MATMUL_KERNEL_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/catlass.hpp"
#include "catlass/gemm_coord.hpp"

#include "matmul/cube.hpp"
#include "matmul/vector.hpp"

namespace Catgen {

template <class BlockMmad, class Output, class Tiles, class KSplit>
class MatmulKernel {
    using Work = MatmulWork<BlockMmad, Output, Tiles, KSplit>;
    using Back = typename Output::Back;
    using Columns = typename Work::Columns;
    static constexpr bool REPACKS = BlockMmad::REPACKS;

public:
    static constexpr bool USES_VECTOR_CORES = !Output::ON_CUBE || BlockMmad::CONVERTS_B || REPACKS;
    static constexpr bool HAS_BARRIER = KSplit::SPLITS || Back::EXISTS || REPACKS; // over all vector cores
    using Sources = typename Work::Sources;
    using Params = typename Work::Params;

    struct Arguments {
        typename Work::Operands operands;
        typename Output::Arguments output;
        uint32_t blocks; // as many as will be launched, or more
        Sources sources = {};
    };

    static bool CanImplement(Arguments const& args) {
        return Output::CanImplement(args.operands.problem.shape, args.output) && MostTiles(args) <= INT32_MAX;
    }

    // How many of the chip's cube cores the problem has work for.
    static uint32_t GetBlockNum(Problem const& problem, uint32_t cubeCores,
                                [[maybe_unused]] Sources const& sources = {}) {
        uint64_t tasks = MostTiles(problem) * (KSplit::SPLITS ? Work::Chunks(problem) : 1);
        if constexpr (KSplit::CUTS) {
            tasks = Tiles::MostTiles(Work::InStrips(problem), KSplit::GRAIN_M, KSplit::GRAIN_N);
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
            Redirect<typename BlockMmad::ElementA>(params.sources.a, workspace, args.blocks, params.operands.a,
                                                   params.operands.strideA);
            Redirect<typename BlockMmad::ElementB>(params.sources.b, workspace + args.sources.a.WorkspaceSize(),
                                                   args.blocks, params.operands.b, params.operands.strideB);
        }
        return params;
    }

    static uint32_t EndStep(Params const& params) {
        if constexpr (Back::EXISTS) {
            return Work::BACK + Back::Launches(params.output.back);
        }
        return Work::BACK;
    }

    CATLASS_DEVICE MatmulKernel() {}

    CATLASS_DEVICE void operator()(Params const& params) {
        if ASCEND_IS_AIC {
            MatmulCube<Work>::Run(resource, params);
        }
        if constexpr (USES_VECTOR_CORES) {
            if ASCEND_IS_AIV {
                MatmulVector<Work>::Run(resource, params);
            }
        }
        AscendC::PipeBarrier<PIPE_ALL>();
    }

private:
    static uint64_t MostTiles(Problem const& problem) {
        return Tiles::MostTiles(Work::InStrips(problem), Work::TILE_M, Columns::Strip(problem.shape.n()));
    }

    static uint64_t MostTiles(Arguments const& args) { return MostTiles(args.operands.problem); }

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
        return Min(shape.m(), Work::TILE_M) * Work::Pitch(Columns::InTile(shape.n(), widest));
    }

    static uint32_t WholeTileSlots(Arguments const& args) {
        uint64_t most = uint64_t{args.blocks} * Output::GM_STAGES;
        return static_cast<uint32_t>(KSplit::CUTS ? most : Min(MostTiles(args), most));
    }

    static size_t RingBytes(Arguments const& args) { return size_t{args.blocks} * BlockMmad::RingBytes(); }

    static size_t SlotBytes(Arguments const& args) {
        uint64_t partSlots = KSplit::MostSlots(MostTiles(args), Work::Chunks(args.operands.problem), args.blocks);
        return (WholeTileSlots(args) + partSlots) * SlotLength(args) * sizeof(typename BlockMmad::ElementC);
    }

    Catlass::Arch::Resource<typename BlockMmad::ArchTag> resource;
};

} // namespace Catgen

#endif // CATGEN_MATMUL_KERNEL_HPP
