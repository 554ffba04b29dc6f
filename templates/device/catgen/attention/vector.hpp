// A vector core's half of attention, on half of each tile's rows: the score, the mask and the softmax, and LAG steps
// later the running total of P x V and the outputs.
#ifndef CATGEN_ATTENTION_VECTOR_HPP
#define CATGEN_ATTENTION_VECTOR_HPP

#include "catlass/arch/resource.hpp"

#include "exchange.hpp"
#include "formulas.hpp"
#include "parts.hpp"
#include "softmax.hpp"

namespace Catgen::Attention {

// A barrier that is marked "whatever follows" guards the next reader, which is in another function.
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
            if constexpr (Config::SPILLS) {
                AscendC::SetFlag<Event::MTE3_MTE2>(id);
            }
        }
    }

    CATLASS_DEVICE ~Vector() {
        for (uint32_t id = 0; id < STAGES; ++id) {
            AscendC::WaitFlag<Event::V_MTE2>(id);
            AscendC::WaitFlag<Event::MTE3_V>(id);
            if constexpr (Config::SPILLS) {
                AscendC::WaitFlag<Event::MTE3_MTE2>(id);
            }
        }
    }

    // Before the first step. Until a vector core has started, its UB may still belong to the kernel before.
    CATLASS_DEVICE void Open() {
        if constexpr (ON_CHIP) {
            for (uint32_t stage = 0; stage < Config::RESULT_STAGES; ++stage) {
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_V>(RESULT_READ);
            }
        }
        if constexpr (Config::HAS_INDICES) {
            Floats middles = At<float>(Ub::SCRATCH); // of the rows, so that no rounding reaches a whole number
            AscendC::CreateVecIndex(middles, 0.5f, Config::ROWS);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Muls(middles, middles, 1.0f / Config::TILE_HEADS, Config::ROWS);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Cast(At<float>(Ub::QUERY_OF_ROW), middles, AscendC::RoundMode::CAST_FLOOR, Config::ROWS);
            AscendC::PipeBarrier<PIPE_V>(); // whatever follows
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
        if (Config::HAS_INDICES && share.rows > 0 && (step.masked != 0 || Config::Score::EXISTS)) {
            AscendC::CreateVecIndex(At<float>(Ub::KV_INDEX), AsFloat(step.key), step.keys);
            AscendC::PipeBarrier<PIPE_V>(); // whatever follows
        }
        AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(SCORES_STORED);
        uint32_t units = ON_CHIP ? 1 : step.Units(), most = RowsIn(Config::LOADED_ELEMENTS, units * UNIT);
        [[maybe_unused]] uint32_t inUb = exchange.NextInUb();
        for (uint32_t row = 0; row < share.rows; row += most) {
            uint32_t rows = Min(share.rows - row, most);
#if CATLASS_ARCH == 3510
            uint32_t scores = inUb + row * UNIT * sizeof(float);
#else
            Rows::Extent runs{units, rows * UNIT, rows * UNIT};
            uint32_t first = (share.row + row) * UNIT;
            uint32_t scores = Fetch({exchange.Scores(step), first, Between::OF_UNIT}, runs);
#endif
            if (step.masked != 0 || Config::Score::EXISTS) {
                ApplyFormulas(step, row, rows, scores);
            }
            auto weights = At<Element>(TakeStaging());
            Weigh<Config>(weights, {At<float>(scores), rows, step.keys}, StatisticsOf(step).From(row),
                          At<float>(Ub::SCRATCH));
            Order<Event::V_MTE3>();
#if CATLASS_ARCH == 3510
            constexpr uint32_t FRACTAL = Catlass::C0_NUM_PER_FRACTAL;
            auto l1 = resource.l1Buf.template GetBufferByByte<Element>(Between::WeightsInL1(step));
            AscendC::DataCopyParams strips(CeilDiv<FRACTAL>(step.keys), rows, WEIGHT_STRIP<Config> - rows,
                                           Config::ROWS - rows);
            AscendC::DataCopy(l1[(share.row + row) * FRACTAL], weights, strips);
#else
            Release();
            Rows::Store({exchange.Weights(step), first, Between::OF_UNIT}, weights, runs);
#endif
            ReturnStaging();
        }
        if (!ON_CHIP && share.rows == 0) {
            Order<Event::V_MTE3>(); // the flag also says that earlier steps' products have been read
        }
        AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_MTE3>(WEIGHTS_STORED);
#if CATLASS_ARCH == 3510
        AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_V>(RESULT_READ);
#else
        if (share.rows > 0) {
            Settle(StatisticsOf(step), share.rows, At<float>(Ub::SCRATCH));
        }
#endif
    }

    CATLASS_DEVICE void Behind(Step const& step) {
        Share share = ShareOf(step);
        if (!ON_CHIP && step.keys > 0) {
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(PRODUCT_STORED);
        }
        if constexpr (Config::SPILLS) {
            AddToSpilled(step, share);
        } else {
            AddProduct(step, share, 0, share.rows, At<float>(Ub::TOTALS));
            if (step.isLast && share.rows > 0) {
                Finish(step, share, 0, share.rows, Ub::TOTALS);
            }
        }
    }

    // Once every part is in GM. A job is some rows of a tile, whose parts UB holds together.
    CATLASS_DEVICE void JoinParts() {
        Shares const& shares = params.shares;
        uint32_t tiles = shares.Tiles() - shares.whole, takers = 2 * shares.cores;
        uint32_t most = Min(Config::HELD_ROWS / shares.parts, CeilDiv(Config::ROWS, takers / tiles));
        for (uint32_t job = AscendC::GetBlockIdx(); job < tiles * CeilDiv(Config::ROWS, most); job += takers) {
            uint32_t index = job % tiles, row = job / tiles * most;
            Tile tile = TileAt<Config>(params.problem, shares, shares.whole + index);
            if (row < tile.rows) {
                Share share{tile, row, Min(tile.rows - row, most)};
                Parts<Config>{params.parts}.Join(index * shares.parts, shares.parts, share, ub);
                StoreOutputs(share, 0, share.rows, Ub::TOTALS, Ub::STATISTICS);
                Order<Event::V_MTE2>(STAGES);
            }
        }
    }

private:
    using Event = AscendC::HardEvent;
    using Element = typename Config::Element;
    using Ub = typename Config::Ub;
    using Between = Exchange<Config>;

    static constexpr bool ON_CHIP = Between::ON_CHIP;
    static constexpr pipe_t READER = ON_CHIP ? PIPE_V : PIPE_MTE2;
    static constexpr uint32_t STAGES = 2;
    static constexpr uint32_t BLOCK = Rows::BLOCK;
    static constexpr uint32_t VALUE_PITCH = Between::VALUE_PITCH;
    static constexpr uint32_t PRODUCT_ROWS = Config::LOADED_ELEMENTS / VALUE_PITCH / BLOCK * BLOCK; // fetched at a time

    template <class Type>
    CATLASS_DEVICE AscendC::LocalTensor<Type> At(uint32_t start) const {
        return ub[start].template ReinterpretCast<Type>();
    }

    // The scalar unit converts only signed integers.
    CATLASS_DEVICE static float AsFloat(int32_t index) { return static_cast<float>(index); }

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

    // Brings a result of the cube core's from GM, and says where it is in UB until Release.
    CATLASS_DEVICE uint32_t Fetch(Rows::InGm const& inGm, Rows::Extent const& extent) {
        uint32_t start = Ub::SCORES + loadStage * Config::LOADED_ELEMENTS * sizeof(float);
        AscendC::WaitFlag<Event::V_MTE2>(loadStage);
        Rows::Load(At<float>(start), inGm, extent);
        Order<Event::MTE2_V>();
        return start;
    }

    CATLASS_DEVICE void Release() {
        AscendC::SetFlag<Event::V_MTE2>(loadStage);
        loadStage ^= 1;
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
            AscendC::Adds(At<float>(Ub::Q_INDEX), At<float>(Ub::QUERY_OF_ROW)[share.row], AsFloat(step.tile.firstIndex),
                          share.rows);
        }
        AscendC::PipeBarrier<PIPE_V>(); // whatever follows
    }

    CATLASS_DEVICE void ApplyFormulas(Step const& step, uint32_t first, uint32_t rows, uint32_t scores) {
        constexpr uint32_t MOST = Config::FORMULA_ROWS;
        for (uint32_t key = 0, masked = step.masked; key < step.keys; key += UNIT, masked /= 2) {
            for (uint32_t row = 0; row < rows; row += MOST) {
                uint32_t values = scores + (key * rows + row * UNIT) * sizeof(float);
                Rows::Extent extent{Min(rows - row, MOST), Min(step.keys - key, UNIT), UNIT};
                Strip strip{ub, first + row, extent, values, 0, 0, key};
                if (masked % 2 != 0) {
                    Config::MaskedScore::Run(params.maskedScore, strip);
                } else {
                    Config::Score::Run(params.score, strip);
                }
            }
        }
    }

    // `totals` are those of the share's rows from `first` on.
    CATLASS_DEVICE void AddProduct(Step const& step, [[maybe_unused]] Share const& share, uint32_t first, uint32_t rows,
                                   Floats const& totals) {
        if (step.keys == 0) {
            if (rows > 0) {
                AscendC::Duplicate(totals, 0.0f, rows * VALUE_PITCH);
                AscendC::PipeBarrier<PIPE_V>(); // whatever follows
            }
            return;
        }
        Floats decay = StatisticsOf(step).decay[first];
#if CATLASS_ARCH == 3510
        for (uint32_t column = 0; column < VALUE_PITCH; column += UNIT) {
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(PRODUCT_STORED);
            Floats product = At<float>(exchange.NextInUb());
            uint32_t columns = Min(VALUE_PITCH - column, UNIT);
            if (rows > 0 && step.isFirst) {
                AscendC::DataCopy(totals[column], product,
                                  AscendC::DataCopyParams(rows, columns / BLOCK, (UNIT - columns) / BLOCK,
                                                          (VALUE_PITCH - columns) / BLOCK));
                AscendC::PipeBarrier<PIPE_V>(); // whatever follows
            } else if (rows > 0) {
                Accumulate<VALUE_PITCH>(totals[column], product, decay, rows, columns);
            }
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_V>(RESULT_READ);
        }
#else
        for (uint32_t row = 0; row < rows; row += PRODUCT_ROWS) {
            uint32_t here = Min(rows - row, PRODUCT_ROWS), at = row * VALUE_PITCH;
            Rows::InGm inGm{exchange.Product(step.number), (share.row + first) * VALUE_PITCH + at, 0};
            Floats product = At<float>(Fetch(inGm, {1, here * VALUE_PITCH, 0}));
            if (step.isFirst) {
                AscendC::DataCopy(totals[at], product, here * VALUE_PITCH);
                AscendC::PipeBarrier<PIPE_V>(); // whatever follows
            } else {
                Accumulate<VALUE_PITCH>(totals[at], product, decay[row], here, At<float>(Ub::SCRATCH));
            }
            Release();
        }
#endif
    }

    // The totals so far are in the place of the last step's product. A strip always passes through the same stage, so
    // that the wait for the stage is also that for the strip's last store.
    CATLASS_DEVICE void AddToSpilled(Step const& step, Share const& share) {
        if (step.isFirst && !step.isLast) {
            return;
        }
        for (uint32_t row = 0, stage = 0; row < share.rows; row += PRODUCT_ROWS, stage ^= 1) {
            uint32_t rows = Min(share.rows - row, PRODUCT_ROWS), at = (share.row + row) * VALUE_PITCH;
            uint32_t start = Ub::TOTALS + stage * PRODUCT_ROWS * VALUE_PITCH * sizeof(float);
            Floats totals = At<float>(start);
            AscendC::WaitFlag<Event::MTE3_MTE2>(stage);
            if (step.keys > 0) {
                Rows::InGm soFar{exchange.Product(step.number - (step.isFirst ? 0 : 1)), at, 0};
                Rows::Load(totals, soFar, {1, rows * VALUE_PITCH, 0});
            }
            if (step.isFirst) {
                Order<Event::MTE2_V>(); // otherwise the product's load brings one
            }
            if (!step.isFirst || step.keys == 0) {
                AddProduct(step, share, row, rows, totals);
            }
            if (step.isLast) {
                Finish(step, share, row, rows, start);
            } else {
                Order<Event::V_MTE3>();
                Rows::Store({exchange.Product(step.number), at, 0}, totals, {1, rows * VALUE_PITCH, 0});
            }
            AscendC::SetFlag<Event::MTE3_MTE2>(stage);
        }
    }

    CATLASS_DEVICE void Finish(Step const& step, Share const& share, uint32_t first, uint32_t rows, uint32_t totals) {
        if (step.item < params.shares.whole) {
            StoreOutputs(share, first, rows, totals, StatisticsAt(step));
        } else {
            StorePart(step, share.row + first, rows, At<float>(totals), StatisticsOf(step).From(first));
        }
    }

    CATLASS_DEVICE void StoreOutputs(Share const& share, uint32_t first, uint32_t count, uint32_t totals,
                                     uint32_t statistics) {
        if (first == 0) {
            FillHeads<typename Config::OutputHeads>(share);
        }
        for (uint32_t row = 0; row < count; row += Config::OUTPUT_ROWS) {
            uint32_t rows = Min(count - row, Config::OUTPUT_ROWS), staging = TakeStaging();
            uint32_t values = totals + row * VALUE_PITCH * sizeof(float);
            Strip wide{ub, first + row, {rows, Config::VALUE_DIM, VALUE_PITCH}, values, statistics, staging, 0};
            Strip narrow{ub, first + row, {rows, 1, Config::ROW_OUTPUT_PITCH}, values, statistics, staging, 0};
            Config::Outputs::Run(params.outputs, wide);
            Config::RowOutputs::Run(params.rowOutputs, narrow);
            Order<Event::V_MTE3>();
            Config::Outputs::template Store<Config>(params.outputs, params.problem.queries, share, wide);
            Config::RowOutputs::template Store<Config>(params.rowOutputs, params.problem.queries, share, narrow);
            ReturnStaging();
        }
    }

    CATLASS_DEVICE void StorePart(Step const& step, uint32_t row, uint32_t rows, Floats const& totals,
                                  Statistics const& statistics) {
        Parts<Config>{params.parts}.Store(step.item - params.shares.whole, row, rows, totals, statistics,
                                          At<float>(TakeStaging()));
        ReturnStaging();
        if constexpr (!Config::SPILLS) {
            Order<Event::MTE3_V>(STAGES); // before the core's next part replaces these totals
        }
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
