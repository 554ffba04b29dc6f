// What a matmul's cube cores and vector cores agree on: its parameters, which tiles a block takes, and where they lie.
#ifndef CATGEN_MATMUL_WORK_HPP
#define CATGEN_MATMUL_WORK_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/catlass.hpp"
#include "tla/layout.hpp"
#include "tla/tensor.hpp"

#include "../batch_mode.hpp"
#include "../flags.hpp"
#include "../k_split.hpp"
#include "../outputs.hpp"
#include "../repack.hpp"
#include "../rooms.hpp"
#include "../stretch.hpp"
#include "../tile_order.hpp"

namespace Catgen {

// A part of a tile whose K is split.
struct TilePart {
    Tile tile;
    uint32_t kStart;
    uint32_t kEnd;
    uint32_t slot; // among those of the parts
};

template <class BlockMmad_, class Output_, class Tiles_, class KSplit_>
struct MatmulWork {
    using BlockMmad = BlockMmad_;
    using Output = Output_;
    using Tiles = Tiles_;
    using KSplit = KSplit_;
    using Resource = Catlass::Arch::Resource<typename BlockMmad::ArchTag>;
    using ElementC = typename BlockMmad::ElementC;
    using Columns = typename Output::template Columns<tla::get<1>(typename BlockMmad::L1TileShape{})>;
    using Sources = std::conditional_t<BlockMmad::REPACKS, Repacks, Catlass::EmptyClass>;
    static constexpr uint32_t TILE_M = tla::get<0>(typename BlockMmad::L1TileShape{});
    static constexpr uint32_t TILE_K = tla::get<2>(typename BlockMmad::L1TileShape{});
    static constexpr bool IN_UB = !Output::ON_CUBE && Output::GM_STAGES == 0;
    static_assert(!KSplit::SPLITS || BlockMmad::SUMS_IN_UB || Output::GM_STAGES > 0,
                  "The parts of a split K meet in a GM workspace");
    static_assert(Output::GM_STAGES <= FlagIds::TILE_READ - FlagIds::TILE_STORED,
                  "The workspace has more stages than flags");

    // The steps, between which the vector cores wait for each other. One that a kernel lacks has the next one's number.
    static constexpr uint32_t REPACK = 0;
    static constexpr uint32_t PARTS = REPACK + BlockMmad::REPACKS;
    static constexpr uint32_t TILES = PARTS + KSplit::SPLITS;
    static constexpr uint32_t BACK = TILES + 1;
    static constexpr bool ONE_LAUNCH = CATGEN_HAS_BATCH_MODE; // only then may the vector cores wait for each other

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

        CATLASS_DEVICE bool Takes(uint32_t wanted) const { return ONE_LAUNCH || step == wanted; }
    };

    // The problem as the tile order sees it.
    CATLASS_HOST_DEVICE static Problem InStrips(Problem problem) {
        problem.shape = Catlass::GemmCoord(problem.shape.m(), Columns::Width(problem.shape.n()), problem.shape.k());
        return problem;
    }

    CATLASS_HOST_DEVICE static uint32_t Chunks(Problem const& problem) { return CeilDiv<TILE_K>(problem.shape.k()); }

    // The visitor nodes pad a row to 32 elements, and so do the slots.
    CATLASS_HOST_DEVICE static uint32_t Pitch(uint32_t n) { return RoundUp<Catlass::BYTE_PER_C0>(n); }

    CATLASS_DEVICE static Tiles TilesOf(Params const& params) {
        Problem const& problem = params.operands.problem;
        return Tiles(InStrips(problem), Catlass::MatrixCoord{TILE_M, Columns::Strip(problem.shape.n())});
    }

    // The work as one block sees it. It takes tile `core` and each that is `cores` further on, up to `end`.
    struct Walk {
        CATLASS_DEVICE Walk(Params const& params, uint32_t core)
            : core(core), cores(AscendC::GetBlockNum()), n(params.operands.problem.shape.n()),
              k(params.operands.problem.shape.k()), tiles(TilesOf(params)),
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

        // These two are for a KSplit that splits.
        CATLASS_DEVICE uint32_t Parts() const { return split.splitTiles > 0 ? split.PartsOf(core) : 0; }

        CATLASS_DEVICE TilePart PartAt(uint32_t turn) {
            Part part = split.PartAt(core, turn);
            return {At(split.wholeTiles + part.splitTile), part.firstChunk * TILE_K, Min(part.endChunk * TILE_K, k),
                    part.slot};
        }

        uint32_t core;
        uint32_t cores;
        uint32_t n;
        uint32_t k;
        Tiles tiles;
        KSplit split;
        uint32_t end;
        Tile piece = {};
    };

    CATLASS_DEVICE static Stretch StretchOf(Operands const& in, Tile const& tile, uint32_t kStart, uint32_t kEnd) {
        uint32_t matrixA = in.strideA != 0 ? tile.matrix : 0;
        uint32_t matrixB = in.strideB != 0 ? tile.matrix : 0;
        return {in.problem.shape, in.scales, matrixA, matrixB, tile, kStart, kEnd};
    }

    CATLASS_DEVICE static GM_ADDR RingOf(Params const& params, uint32_t core) {
        return params.rings + core * BlockMmad::RingBytes();
    }

    CATLASS_DEVICE static auto RowsOf(Tile const& tile) {
        return tla::MakeLayout(tla::MakeShape(tile.m, tile.span),
                               tla::MakeStride(int64_t{Pitch(tile.span)}, tla::Int<1>{}));
    }

    // The rows of `tile` in a slot, which start `row` rows down.
    CATLASS_DEVICE static auto InSlot(Params const& params, uint32_t slot, uint32_t row, Tile const& tile) {
        auto gm = TensorAt<ElementC>(params.workspace, int64_t{slot} * params.slotLength + row * Pitch(tile.span));
        return tla::MakeTensor(gm, RowsOf(tile), Catlass::Arch::PositionGM{});
    }

    // Where the cube core leaves a tile for the vector cores.
    CATLASS_DEVICE static auto HandedOver([[maybe_unused]] Resource& resource, Params const& params, uint32_t slot,
                                          uint32_t row, Tile const& tile) {
        if constexpr (IN_UB) {
            auto ub = resource.ubBuf.template GetBufferByByte<ElementC>(0);
            return tla::MakeTensor(ub, RowsOf(tile), Catlass::Arch::PositionUB{});
        } else {
            return InSlot(params, slot, row, tile);
        }
    }
};

} // namespace Catgen

#endif // CATGEN_MATMUL_WORK_HPP
