// A vector core's half of attention, on half of each tile's rows: the score, the mask and the softmax, and LAG steps
// later the running total of P x V and the outputs.
#ifndef CATGEN_ATTENTION_VECTOR_HPP
#define CATGEN_ATTENTION_VECTOR_HPP

#include "catlass/arch/resource.hpp"

#include "formulas.hpp"
#include "softmax.hpp"

namespace Catgen::Attention {

// What a core leaves in GM for each row of its part of a tile: totals, then maxima and sums, each filling a block.
template <class Config>
struct Parts {
    static constexpr uint32_t PITCH = Exchange<Config>::VALUE_PITCH;
    static constexpr uint32_t MAXIMA = Config::ROWS * PITCH;
    static constexpr uint32_t SUMS = MAXIMA + Config::ROWS * Rows::BLOCK;
    static constexpr uint32_t FLOATS = SUMS + Config::ROWS * Rows::BLOCK;
};

template <class Config, class Params>
class Vector {
public:
    using ArchTag = typename Config::ArchTag;

    CATLASS_DEVICE Vector(Catlass::Arch::Resource<ArchTag>& resource, Params const& params, Exchange<Config> exchange)
        : resource(resource), ub(resource.ubBuf.template GetBufferByByte<uint8_t>(0)), params(params),
          exchange(exchange) {
        for (uint32_t id = 0; id < STAGES; ++id) {
            AscendC::SetFlag<Event::V_MTE2>(id);
            AscendC::SetFlag<Event::MTE3_V>(id);
        }
    }

    CATLASS_DEVICE ~Vector() {
        for (uint32_t id = 0; id < STAGES; ++id) {
            AscendC::WaitFlag<Event::V_MTE2>(id);
            AscendC::WaitFlag<Event::MTE3_V>(id);
        }
    }

    // Before the first step. Until a vector core has started, its UB may still belong to the kernel before.
    CATLASS_DEVICE void Open() {
        if constexpr (ON_CHIP) {
            for (uint32_t stage = 0; stage < Between::SCORE_STAGES; ++stage) {
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_V>(SCORES_READ);
            }
            for (uint32_t stage = 0; stage < Config::PRODUCT_STAGES; ++stage) {
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_V>(PRODUCT_READ);
            }
        }
        if constexpr (Config::HAS_INDICES) {
            auto queries = At<int32_t>(Ub::QUERY_OF_ROW);
            for (uint32_t row = 0; row < Config::ROWS; ++row) {
                queries.SetValue(row, row / Config::TILE_HEADS);
            }
            Order<Event::S_V>();
        }
    }

    CATLASS_DEVICE void Ahead(Step const& step) {
        Share share = ShareOf(step);
        if (step.isFirst && share.rows > 0) {
            BeginTile(step, share);
        }
        if (step.keys == 0) {
            return;
        }
        if (Config::HAS_INDICES && share.rows > 0 && (step.isMasked || Config::Score::EXISTS)) {
            Rows::CountUp(At<int32_t>(Ub::KV_INDEX), step.key, step.keys);
        }
        AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(SCORES_STORED);
        uint32_t pitch = Between::Pitch(step), most = RowsIn(Config::LOADED_ELEMENTS, pitch);
        for (uint32_t row = 0; row < share.rows; row += most) {
            Rows::Extent extent{Min(share.rows - row, most), step.keys, pitch};
            uint32_t first = (share.row + row) * pitch;
            uint32_t scores = Fetch({exchange.Scores(step), first, 0}, extent.rows * pitch, Between::ScoresInUb(step));
            ApplyFormulas(step, row, extent, scores);
            auto weights = At<Element>(TakeStaging());
            Weigh<Config>(weights, At<float>(scores), StatisticsOf(step).From(row), extent, At<float>(Ub::SCRATCH));
            Release();
            Order<Event::V_MTE3>();
#if CATLASS_ARCH == 3510
            constexpr uint32_t FRACTAL = Catlass::C0_NUM_PER_FRACTAL;
            auto l1 = resource.l1Buf.template GetBufferByByte<Element>(Between::WeightsInL1(step));
            AscendC::DataCopyParams strips(CeilDiv<FRACTAL>(step.keys), extent.rows, WEIGHT_STRIP<Config> - extent.rows,
                                           Config::ROWS - extent.rows);
            AscendC::DataCopy(l1[share.row * FRACTAL], weights, strips);
#else
            Rows::Store({exchange.Weights(step), first, 0}, weights, {1, extent.rows * pitch, 0});
#endif
            ReturnStaging();
        }
        if (share.rows == 0) {
            Order<Event::V_MTE3>(); // the flag also says that earlier steps' products have been read
        }
        AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_MTE3>(WEIGHTS_STORED);
#if CATLASS_ARCH == 3510
        AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_V>(SCORES_READ);
#else
        if (share.rows > 0) {
            Settle(StatisticsOf(step), share.rows, At<float>(Ub::SCRATCH));
        }
#endif
    }

    CATLASS_DEVICE void Behind(Step const& step) {
        Share share = ShareOf(step);
        if (step.keys > 0) {
            AddProduct(step, share);
        } else if (share.rows > 0) {
            AscendC::Duplicate(At<float>(Ub::TOTALS), 0.0f, share.rows * VALUE_PITCH);
            AscendC::PipeBarrier<PIPE_V>(); // whatever follows
        }
        if (!step.isLast || share.rows == 0) {
            return;
        }
        if (params.shares.parts > 1) {
            StorePart(step, share);
        } else {
            StoreOutputs(share, StatisticsAt(step));
        }
    }

    // Once every part is in GM. A job is as many rows of a tile as UB holds of all its parts.
    CATLASS_DEVICE void JoinParts() {
        Shares const& shares = params.shares;
        uint32_t most = Config::ROWS / 2 / shares.parts, jobsOfTile = CeilDiv(Config::ROWS, most);
        for (uint32_t job = AscendC::GetBlockIdx(); job < shares.Tiles() * jobsOfTile; job += 2 * shares.cores) {
            uint32_t index = job % shares.Tiles(), row = job / shares.Tiles() * most;
            Tile tile = TileAt<Config>(params.problem, shares, index);
            if (row < tile.rows) {
                Share share{tile, row, Min(tile.rows - row, most)};
                Join(index, share);
                StoreOutputs(share, Ub::STATISTICS);
                Order<Event::V_MTE2>(STAGES);
            }
        }
    }

private:
    using Event = AscendC::HardEvent;
    using Element = typename Config::Element;
    using Ub = typename Config::Ub;
    using Between = Exchange<Config>;
    using Part = Parts<Config>;

    static constexpr bool ON_CHIP = Between::ON_CHIP;
    static constexpr pipe_t READER = ON_CHIP ? PIPE_V : PIPE_MTE2;
    static constexpr uint32_t STAGES = 2;
    static constexpr uint32_t BLOCK = Rows::BLOCK;
    static constexpr uint32_t VALUE_PITCH = Between::VALUE_PITCH;

    template <Event EVENT>
    CATLASS_DEVICE static void Order(uint32_t id = 0) {
        AscendC::SetFlag<EVENT>(id);
        AscendC::WaitFlag<EVENT>(id);
    }

    template <class Type>
    CATLASS_DEVICE AscendC::LocalTensor<Type> At(uint32_t start) const {
        return ub[start].template ReinterpretCast<Type>();
    }

    // A strip's values for each row start on a block.
    CATLASS_DEVICE static uint32_t RowsIn(uint32_t elements, uint32_t pitch) {
        return elements / pitch / BLOCK * BLOCK;
    }

    CATLASS_DEVICE static Share ShareOf(Step const& step) {
        uint32_t half = step.PaddedRows() / 2, row = Min(half * uint32_t(AscendC::GetSubBlockIdx()), step.tile.rows);
        return {step.tile, row, Min(step.tile.rows - row, half)};
    }

    // Each tile in flight has a maximum and a sum, and each step a decay.
    CATLASS_DEVICE static uint32_t StatisticsAt(Step const& step) {
        return Ub::STATISTICS + step.tileNumber % IN_FLIGHT * 2 * Ub::ROW_BYTES;
    }

    CATLASS_DEVICE Statistics StatisticsOf(Step const& step) const {
        return {At<float>(StatisticsAt(step)), At<float>(StatisticsAt(step) + Ub::ROW_BYTES),
                At<float>(Ub::DECAYS + step.number % IN_FLIGHT * Ub::ROW_BYTES), At<float>(Ub::PART)};
    }

    // Where the cube core's result is in UB, until Release.
    CATLASS_DEVICE uint32_t Fetch(Rows::InGm const& inGm, uint32_t count, uint32_t inUb) {
        if constexpr (ON_CHIP) {
            return inUb;
        } else {
            uint32_t start = Ub::SCORES + loadStage * Config::LOADED_ELEMENTS * sizeof(float);
            AscendC::WaitFlag<Event::V_MTE2>(loadStage);
            Rows::Load(At<float>(start), inGm, {1, count, 0});
            Order<Event::MTE2_V>();
            return start;
        }
    }

    CATLASS_DEVICE void Release() {
        if constexpr (!ON_CHIP) {
            AscendC::SetFlag<Event::V_MTE2>(loadStage);
            loadStage ^= 1;
        }
    }

    // Weights and outputs leave through the same two buffers.
    CATLASS_DEVICE uint32_t TakeStaging() {
        AscendC::WaitFlag<Event::MTE3_V>(storeStage);
        return Ub::STAGING + storeStage * Ub::STAGING_BYTES;
    }

    CATLASS_DEVICE void ReturnStaging() {
        AscendC::SetFlag<Event::MTE3_V>(storeStage);
        storeStage ^= 1;
    }

    template <class Heads>
    CATLASS_DEVICE void FillHeads(Share const& share) {
        if constexpr (Heads::EXISTS) {
            Order<Event::V_S>();
            Heads::template Fill<Config>(params.heads, ub, share);
            Order<Event::S_V>();
        }
    }

    CATLASS_DEVICE void BeginTile(Step const& step, Share const& share) {
        FillHeads<typename Config::ScoreHeads>(share);
        Statistics rows = StatisticsOf(step);
        AscendC::Duplicate(rows.maximum, -Bounds::LARGEST, share.rows);
        AscendC::Duplicate(rows.sum, 0.0f, share.rows);
        if constexpr (Config::HAS_INDICES) {
            AscendC::Adds(At<int32_t>(Ub::Q_INDEX), At<int32_t>(Ub::QUERY_OF_ROW)[share.row], step.tile.firstIndex,
                          share.rows);
        }
        AscendC::PipeBarrier<PIPE_V>(); // whatever follows
    }

    CATLASS_DEVICE void ApplyFormulas(Step const& step, uint32_t first, Rows::Extent const& extent, uint32_t scores) {
        uint32_t most = RowsIn(Config::FORMULA_ELEMENTS, extent.pitch);
        for (uint32_t row = 0; row < extent.rows; row += most) {
            uint32_t values = scores + row * extent.pitch * sizeof(float);
            Strip strip{ub, first + row, {Min(extent.rows - row, most), extent.columns, extent.pitch}, values, 0, 0};
            if (step.isMasked) {
                Config::MaskedScore::Run(params.maskedScore, strip);
            } else {
                Config::Score::Run(params.score, strip);
            }
        }
    }

    CATLASS_DEVICE void AddProduct(Step const& step, Share const& share) {
        AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(PRODUCT_STORED);
        uint32_t most = ON_CHIP ? share.rows : RowsIn(Config::LOADED_ELEMENTS, VALUE_PITCH);
        for (uint32_t row = 0; row < share.rows; row += most) {
            uint32_t rows = Min(share.rows - row, most);
            Rows::InGm inGm{exchange.Product(step), (share.row + row) * VALUE_PITCH, 0};
            Floats product = At<float>(Fetch(inGm, rows * VALUE_PITCH, Between::ProductInUb(step)));
            Floats totals = At<float>(Ub::TOTALS)[row * VALUE_PITCH];
            if (step.isFirst) {
                AscendC::DataCopy(totals, product, rows * VALUE_PITCH);
                AscendC::PipeBarrier<PIPE_V>();
            } else {
                Accumulate<VALUE_PITCH>(totals, product, StatisticsOf(step).decay[row], rows, At<float>(Ub::SCRATCH));
            }
            Release();
        }
        if constexpr (ON_CHIP) {
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_V>(PRODUCT_READ);
        }
    }

    CATLASS_DEVICE void StoreOutputs(Share const& share, uint32_t statistics) {
        FillHeads<typename Config::OutputHeads>(share);
        for (uint32_t row = 0; row < share.rows; row += Config::OUTPUT_ROWS) {
            uint32_t rows = Min(share.rows - row, Config::OUTPUT_ROWS), staging = TakeStaging();
            uint32_t totals = Ub::TOTALS + row * VALUE_PITCH * sizeof(float);
            Strip wide{ub, row, {rows, Config::VALUE_DIM, VALUE_PITCH}, totals, statistics, staging};
            Strip narrow{ub, row, {rows, 1, Config::ROW_OUTPUT_PITCH}, totals, statistics, staging};
            Config::Outputs::Run(params.outputs, wide);
            Config::RowOutputs::Run(params.rowOutputs, narrow);
            Order<Event::V_MTE3>();
            Config::Outputs::template Store<Config>(params.outputs, params.problem.queries, share, wide);
            Config::RowOutputs::template Store<Config>(params.rowOutputs, params.problem.queries, share, narrow);
            ReturnStaging();
        }
    }

    // This is the core's only tile, so the buffers of the scores are free.
    CATLASS_DEVICE void StorePart(Step const& step, Share const& share) {
        Statistics rows = StatisticsOf(step);
        Floats maxima = At<float>(Ub::SCORES), sums = maxima[Config::ROWS / 2 * BLOCK];
        Rows::AlongRows(rows.maximum, maxima, share.rows);
        Rows::AlongRows(rows.sum, sums, share.rows);
        Order<Event::V_MTE3>();
        int64_t part = int64_t{Part::FLOATS} * (AscendC::GetBlockIdx() / 2);
        Rows::Store({params.parts, part + share.row * VALUE_PITCH, 0}, At<float>(Ub::TOTALS),
                    {1, share.rows * VALUE_PITCH, 0});
        Rows::Store({params.parts, part + Part::MAXIMA + share.row * BLOCK, 0}, maxima, {1, share.rows * BLOCK, 0});
        Rows::Store({params.parts, part + Part::SUMS + share.row * BLOCK, 0}, sums, {1, share.rows * BLOCK, 0});
    }

    // Folds `count` runs of `length` into the first, by halves: an order that no timing changes.
    template <class Instruction>
    CATLASS_DEVICE static void Fold(Floats const& runs, uint32_t count, uint32_t length) {
        for (; count > 1; count -= count / 2) {
            uint32_t folded = count / 2 * length;
            Rows::Broadcasting<Instruction>(runs, Rows::AsMatrix(runs, 0),
                                            Rows::AsMatrix(runs[count * length - folded], 0), {1, folded, 0});
        }
    }

    // Leaves the totals and the first statistics as one core would have.
    CATLASS_DEVICE void Join(uint32_t tile, Share const& share) {
        uint32_t parts = params.shares.parts, run = share.rows * BLOCK, wide = share.rows * VALUE_PITCH;
        Floats totals = At<float>(Ub::TOTALS), decays = At<float>(Ub::SCORES);
        Floats sums = decays[parts * run], top = sums[parts * run];
        int64_t first = int64_t{Part::FLOATS} * tile * parts;
        Rows::Load(totals, {params.parts, first + share.row * VALUE_PITCH, Part::FLOATS}, {parts, wide, wide});
        Rows::Load(decays, {params.parts, first + Part::MAXIMA + share.row * BLOCK, Part::FLOATS}, {parts, run, run});
        Rows::Load(sums, {params.parts, first + Part::SUMS + share.row * BLOCK, Part::FLOATS}, {parts, run, run});
        Order<Event::MTE2_V>();
        AscendC::DataCopy(top, decays, parts * run);
        AscendC::PipeBarrier<PIPE_V>();
        Fold<Rows::By::Max>(top, parts, run);
        Rows::Broadcasting<Rows::By::Sub>(decays, Rows::AsMatrix(decays, run), Rows::DownColumns(top),
                                          {parts, run, run});
        AscendC::Exp(decays, decays, parts * run);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Mul(sums, sums, decays, parts * run);
        Rows::Broadcasting<Rows::By::Mul>(totals, Rows::AsMatrix(totals, VALUE_PITCH), {decays, BLOCK, 0, 0},
                                          {parts * share.rows, VALUE_PITCH, VALUE_PITCH});
        Fold<Rows::By::Add>(totals, parts, wide);
        Fold<Rows::By::Add>(sums, parts, run);
        Rows::Maximum::OfRepeats(At<float>(Ub::STATISTICS), top, 1, share.rows, BLOCK);
        Rows::Sum::OfRepeats(At<float>(Ub::STATISTICS + Ub::ROW_BYTES), sums, 1, share.rows, BLOCK);
        AscendC::PipeBarrier<PIPE_V>(); // whatever follows
    }

    Catlass::Arch::Resource<ArchTag>& resource;
    Bytes ub;
    Params const& params;
    Between exchange;
    uint32_t loadStage = 0;
    uint32_t storeStage = 0;
};

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_VECTOR_HPP
