// Where several cores share a tile's keys, each leaves its part in GM, and the vector cores then join the parts.
#ifndef CATGEN_ATTENTION_PARTS_HPP
#define CATGEN_ATTENTION_PARTS_HPP

#include "exchange.hpp"
#include "formulas.hpp"
#include "softmax.hpp"

namespace Catgen::Attention {

// A part has the totals of its rows, then their maxima and their sums, each of which fills a block.
template <class Config>
struct Parts {
    using Event = AscendC::HardEvent;
    using Ub = typename Config::Ub;
    static constexpr uint32_t BLOCK = Rows::BLOCK;
    static constexpr uint32_t PITCH = Exchange<Config>::VALUE_PITCH;
    static constexpr uint32_t MAXIMA = Config::ROWS * PITCH;
    static constexpr uint32_t SUMS = MAXIMA + Config::ROWS * BLOCK;
    static constexpr uint32_t FLOATS = SUMS + Config::ROWS * BLOCK;

    GM_ADDR gm;

    // The statistics leave through `staging`.
    CATLASS_DEVICE void Store(uint32_t part, uint32_t row, uint32_t rows, Floats const& totals,
                              Statistics const& statistics, Floats const& staging) const {
        constexpr uint32_t APART = Config::ROWS / 2 * BLOCK;
        Rows::AlongRows(statistics.maximum, staging, rows);
        Rows::AlongRows(statistics.sum, staging[APART], rows);
        Order<Event::V_MTE3>();
        int64_t first = int64_t{FLOATS} * part;
        Rows::Store({gm, first + row * PITCH, 0}, totals, {1, rows * PITCH, 0});
        Rows::Store({gm, first + MAXIMA + row * BLOCK, SUMS - MAXIMA}, staging, {2, rows * BLOCK, APART});
    }

    // Leaves the totals and the first statistics in UB as one core would have.
    CATLASS_DEVICE void Join(uint32_t firstPart, uint32_t parts, Share const& share, Bytes const& ub) const {
        uint32_t run = share.rows * BLOCK, wide = share.rows * PITCH;
        Floats totals = ub[Ub::TOTALS].template ReinterpretCast<float>();
        Floats decays = ub[Ub::SCORES].template ReinterpretCast<float>();
        Floats sums = decays[parts * run], top = sums[parts * run];
        int64_t first = int64_t{FLOATS} * firstPart;
        Rows::Load(totals, {gm, first + share.row * PITCH, FLOATS}, {parts, wide, wide});
        Rows::Load(decays, {gm, first + MAXIMA + share.row * BLOCK, FLOATS}, {parts, run, run});
        Rows::Load(sums, {gm, first + SUMS + share.row * BLOCK, FLOATS}, {parts, run, run});
        Order<Event::MTE2_V>();
        AscendC::DataCopy(top, decays, parts * run);
        AscendC::PipeBarrier<PIPE_V>();
        Fold<Rows::By::Max>(top, parts, run);
        Rows::Broadcasting<Rows::By::Sub>(decays, Rows::AsMatrix(decays, run), Rows::DownColumns(top),
                                          {parts, run, run});
        AscendC::Exp(decays, decays, parts * run);
        AscendC::PipeBarrier<PIPE_V>();
        AscendC::Mul(sums, sums, decays, parts * run);
        Rows::Broadcasting<Rows::By::Mul>(totals, Rows::AsMatrix(totals, PITCH), {decays, BLOCK, 0, 0},
                                          {parts * share.rows, PITCH, PITCH});
        Fold<Rows::By::Add>(totals, parts, wide);
        Fold<Rows::By::Add>(sums, parts, run);
        Rows::Maximum::OfRepeats(ub[Ub::STATISTICS].template ReinterpretCast<float>(), top, 1, share.rows, BLOCK);
        Rows::Sum::OfRepeats(ub[Ub::STATISTICS + Ub::ROW_BYTES].template ReinterpretCast<float>(), sums, 1, share.rows,
                             BLOCK);
        AscendC::PipeBarrier<PIPE_V>(); // whatever follows
    }
};

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_PARTS_HPP
