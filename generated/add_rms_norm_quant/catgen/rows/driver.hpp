// Runs a row program's phases on a vector core, and owns their flags.
//
// Phase 0 has what is the same for every row. Level L then has phase 2L + 1, for the values that are one number a row,
// and phase 2L + 2, a pass over the columns. The totals of a pass are known from the next level on.
//
// Each load is issued a step ahead, before the arithmetic on the one before it. The scalar unit can be only a few
// instructions ahead of the vector unit, so it would otherwise get to the load too late.
#ifndef CATGEN_ROWS_DRIVER_HPP
#define CATGEN_ROWS_DRIVER_HPP

#include "catlass/catlass.hpp"

#include "../flags.hpp"
#include "reduce.hpp"
#include "tile.hpp"

namespace Catgen::Rows {

struct Phase {
    bool loads;
    bool works;
    bool stores;
};

// A maximum, and the sum of exp(x - maximum) in the pass after it. Where rows are not kept, one pass finds both: the
// sum is scaled down whenever the maximum rises.
struct Online {
    uint32_t pass = 0; // of the sum, or 0 if there is none
    uint32_t maximum = 0;
    uint32_t sum = 0;
    uint32_t peak = 0; // a buffer for the true maximum, which may be minus infinity
};

struct Total {
    uint32_t phase;
    bool isMaximum;
};

// A row that several cores share. After each pass they leave their totals in GM, meet, and each combines them all.
struct Sharing {
    GM_ADDR exchange = nullptr;
    uint32_t firstCore = 0; // of those that have this row
    uint32_t segment = 0;
    uint32_t segments = 1;
    // A launch that has only some of the levels takes the place of a meeting.
    uint32_t firstLevel = 0;
    uint32_t lastLevel = UINT32_MAX;
};

// Function is the generated struct, with a table of its buffers and the Load, Compute and Store of each phase.
template <class Function>
class Driver {
public:
    using Params = typename Function::Params;

    // The layout's offsets count from `ub`.
    CATLASS_DEVICE Driver(AscendC::LocalTensor<uint8_t> const& ub, Layout<Function> const& layout) : layout(layout) {
        tile.ub = ub;
        tile.places = layout.places;
        tile.pitch = layout.pitch;
        ahead = tile;
        ahead.streams = layout.streams;
        Function::Prepare(tile);
        for (uint32_t id = 0; id < FLAGS; ++id) {
            if (OfChannel(id / STAGES).loads) {
                AscendC::SetFlag<Event::V_MTE2>(id);
            }
            if (OfChannel(id / STAGES).stores) {
                AscendC::SetFlag<Event::MTE3_V>(id);
            }
        }
    }

    CATLASS_DEVICE ~Driver() {
        for (uint32_t id = 0; id < FLAGS; ++id) {
            if (OfChannel(id / STAGES).loads) {
                AscendC::WaitFlag<Event::V_MTE2>(id);
            }
            if (OfChannel(id / STAGES).stores) {
                AscendC::WaitFlag<Event::MTE3_V>(id);
            }
        }
    }

    CATLASS_DEVICE void operator()(Params const& params, Job const& job, Sharing const& sharing = {}) {
        if (job.rows == 0) {
            return;
        }
        tile.job = ahead.job = &job;
        tile.matrix = ahead.matrix = job.matrix;
        onlinePass = !layout.keeps && sharing.segments == 1 ? Function::ONLINE.pass : 0;
        lastPass = 2 * Min(sharing.lastLevel, Function::LEVELS - 1) + 2;
        firstLoading = NextLoading(2 * sharing.firstLevel);
        next = {0, firstLoading, 0};
        FetchRows(params, 0);
        FetchMatrices(params);
        if (layout.keeps) {
            Pass(params, 0);
        }
        for (uint32_t done = 0; done < job.rows; done += layout.rows) {
            tile.row = job.row + done;
            tile.rows = Min(job.rows - done, layout.rows);
            if (layout.storesOnce) { // each pass then waits for a flag that followed its own last store
                storeStages[OF_MATRICES] = 0;
            }
            for (uint32_t level = 0; level < Function::LEVELS && level <= sharing.lastLevel; ++level) {
                uint32_t pass = 2 * level + 2;
                bool isOwn = level >= sharing.firstLevel;
                Run(params, OF_ROWS, pass - 1, pass - 1, isOwn && sharing.segment == 0);
                if (level == 0) {
                    FetchRows(params, done + layout.rows);
                }
                if (isOwn) {
                    Pass(params, pass);
                }
                if (Function::TOTALS > 0 && sharing.segments > 1 && level + 1 < Function::LEVELS) {
                    Exchange(sharing, pass, isOwn, level < sharing.lastLevel);
                }
            }
        }
    }

    // For a core that has no share, while the others meet.
    CATLASS_DEVICE static void MeetOnly() {
        for (uint32_t level = 0; level + 1 < Function::LEVELS; ++level) {
            Meet();
        }
    }

private:
    using Event = AscendC::HardEvent;
    static constexpr uint32_t STAGES = 2;
    // Matrices, row values and columns take turns, so each have their own stages. Columns are few, and have only one.
    static constexpr uint32_t OF_MATRICES = 0;
    static constexpr uint32_t OF_ROWS = 1;
    static constexpr uint32_t OF_COLUMNS = 2;
    static constexpr uint32_t CHANNELS = 3;
    static constexpr uint32_t FLAGS = OF_COLUMNS * STAGES + 1;
    static constexpr uint32_t EXCHANGE_PITCH = 128; // floats, of which each core has one

    // A chunk of a block in one pass. Its row and its column count from the job's.
    struct Step {
        uint32_t row;
        uint32_t pass;
        uint32_t column;
    };

    // What every second phase from `first` to `last` does.
    CATLASS_DEVICE static Phase Over(uint32_t first, uint32_t last) {
        Phase any{};
        for (uint32_t phase = first; phase <= last; phase += 2) {
            Phase own = Function::PhaseAt(phase);
            any = {any.loads || own.loads, any.works || own.works, any.stores || own.stores};
        }
        return any;
    }

    CATLASS_DEVICE static Phase OfChannel(uint32_t channel) {
        return channel == OF_COLUMNS ? Over(0, 0) : Over(channel == OF_ROWS ? 1 : 2, 2 * Function::LEVELS);
    }

    CATLASS_DEVICE bool Runs(uint32_t pass) const { return Function::PhaseAt(pass).works && pass + 2 != onlinePass; }

    // Where rows are not kept, a pass repeats those before it.
    CATLASS_DEVICE uint32_t FirstPhaseOf(uint32_t pass) const { return layout.keeps && pass > 0 ? pass : 2; }

    // The first pass after this one that loads matrices, or 0.
    CATLASS_DEVICE uint32_t NextLoading(uint32_t pass) const {
        while ((pass += 2) <= lastPass) {
            if (Runs(pass) && Over(FirstPhaseOf(pass), pass).loads) {
                return pass;
            }
        }
        return 0;
    }

    CATLASS_DEVICE void Fetch(Params const& params, uint32_t channel, uint32_t first, uint32_t last, Tile& into) {
        into.loadStage = fetchStages[channel];
        fetchStages[channel] ^= channel != OF_COLUMNS;
        uint32_t in = channel * STAGES + into.loadStage;
        AscendC::WaitFlag<Event::V_MTE2>(in);
        for (uint32_t phase = first; phase <= last; phase += 2) {
            Function::Load(params, phase, into);
        }
        AscendC::SetFlag<Event::MTE2_V>(in);
    }

    // False if the job has no block from that row on.
    CATLASS_DEVICE bool LookAhead(uint32_t row) {
        ahead.row = tile.job->row + row;
        ahead.rows = Min(tile.job->rows - row, layout.rows);
        return row < tile.job->rows;
    }

    // Only phase 1 loads them.
    CATLASS_DEVICE void FetchRows(Params const& params, uint32_t row) {
        if (Function::PhaseAt(1).loads && LookAhead(row)) {
            Fetch(params, OF_ROWS, 1, 1, ahead);
        }
    }

    CATLASS_DEVICE void FetchMatrices(Params const& params) {
        if (next.pass == 0 || !LookAhead(next.row)) {
            return;
        }
        Job const& job = *tile.job;
        ahead.column = job.column + next.column;
        ahead.columns = Min(job.columns - next.column, layout.pitch);
        Fetch(params, OF_MATRICES, FirstPhaseOf(next.pass), next.pass, ahead);
        if ((next.column += layout.pitch) >= job.columns) {
            uint32_t pass = NextLoading(next.pass);
            next = pass != 0 ? Step{next.row, pass, 0} : Step{next.row + layout.rows, firstLoading, 0};
        }
    }

    CATLASS_DEVICE void Pass(Params const& params, uint32_t pass) {
        if (!Runs(pass)) {
            return;
        }
        Job const& job = *tile.job;
        for (uint32_t chunk = 0, done = 0; done < job.columns; ++chunk, done += layout.pitch) {
            tile.column = job.column + done;
            tile.columns = Min(job.columns - done, layout.pitch);
            tile.keptChunk = layout.keeps ? chunk : 0;
            if (pass == 0 || !layout.keeps) {
                if (Function::PhaseAt(0).loads) {
                    Fetch(params, OF_COLUMNS, 0, 0, tile);
                }
                Run(params, OF_COLUMNS, 0, 0, false);
            }
            Run(params, OF_MATRICES, FirstPhaseOf(pass), pass, true);
            for (uint32_t number = 0; chunk > 0 && number < Function::TOTALS; ++number) {
                if (Function::TotalAt(number).phase == pass) {
                    AddPart(number);
                }
            }
        }
        if (pass > 0 && pass == onlinePass) {
            AscendC::Adds(Values(Function::ONLINE.maximum), Values(Function::ONLINE.peak), -0.0f, tile.rows);
            AscendC::PipeBarrier<PIPE_V>();
        }
    }

    // Every second phase from `first` to `last`. Only the last one's results count.
    CATLASS_DEVICE void Run(Params const& params, uint32_t channel, uint32_t first, uint32_t last, bool mayStore) {
        Phase any = Over(first, last);
        tile.loadStage = loadStages[channel];
        tile.storeStage = storeStages[channel];
        uint32_t in = channel * STAGES + tile.loadStage;
        uint32_t out = channel * STAGES + tile.storeStage;
        if (any.loads) {
            if (channel == OF_MATRICES) {
                FetchMatrices(params);
            }
            AscendC::WaitFlag<Event::MTE2_V>(in);
        }
        if (any.stores) {
            AscendC::WaitFlag<Event::MTE3_V>(out);
        }
        for (uint32_t phase = first; phase <= last; phase += 2) {
            tile.firstTotal = phase == last && tile.column == tile.job->column ? 0 : Function::TOTALS;
            Function::Compute(params, phase, tile);
            if (last == onlinePass && phase + 2 == last) {
                RaiseMaximum();
            }
        }
        if (any.loads) {
            AscendC::SetFlag<Event::V_MTE2>(in);
            loadStages[channel] ^= channel != OF_COLUMNS;
        }
        if (any.stores) {
            AscendC::SetFlag<Event::V_MTE3>(out);
            AscendC::WaitFlag<Event::V_MTE3>(out);
            if (mayStore) {
                Function::Store(params, last, tile);
            }
            AscendC::SetFlag<Event::MTE3_V>(out);
            storeStages[channel] ^= 1;
        }
    }

    CATLASS_DEVICE Floats Values(uint32_t buffer) const { return tile.template Single<float>(buffer); }

    CATLASS_DEVICE Floats PartOf(uint32_t number) const { return Values(Function::TOTALS + number); }

    // The maximum that is subtracted stays finite, so that a chunk of minus infinities adds nothing to the sum.
    CATLASS_DEVICE void RaiseMaximum() {
        constexpr float LOWEST = -3.4028234663852886e38f;
        Floats maximum = Values(Function::ONLINE.maximum), part = PartOf(Function::ONLINE.maximum);
        Floats peak = Values(Function::ONLINE.peak), sum = Values(Function::ONLINE.sum);
        bool isFirst = tile.column == tile.job->column;
        AscendC::Max(peak, isFirst ? part : peak, part, tile.rows);
        AscendC::PipeBarrier<PIPE_V>();
        if (!isFirst) {
            AscendC::Maxs(part, peak, LOWEST, tile.rows);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Sub(part, maximum, part, tile.rows);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Exp(part, part, tile.rows);
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::Mul(sum, sum, part, tile.rows);
        }
        AscendC::Maxs(maximum, peak, LOWEST, tile.rows);
        AscendC::PipeBarrier<PIPE_V>();
    }

    CATLASS_DEVICE void AddPart(uint32_t number) {
        Floats total = Values(number);
        if (Function::TotalAt(number).isMaximum) {
            AscendC::Max(total, total, PartOf(number), tile.rows);
        } else {
            AscendC::Add(total, total, PartOf(number), tile.rows);
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    CATLASS_DEVICE static void Meet() {
        AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES, PIPE_MTE3>(FlagIds::ALL_TOTALS_STORED);
        AscendC::CrossCoreWaitFlag<AMONG_VECTOR_CORES, PIPE_MTE2>(FlagIds::ALL_TOTALS_STORED);
    }

    // Every core combines the parts in the same order, and so gets the same bits.
    CATLASS_DEVICE void Exchange(Sharing const& sharing, uint32_t pass, bool gives, bool takes) {
        AscendC::PipeBarrier<PIPE_ALL>();
        for (uint32_t number = 0; gives && number < Function::TOTALS; ++number) {
            if (Function::TotalAt(number).phase == pass) {
                InGm own{sharing.exchange, number * EXCHANGE_PITCH + sharing.firstCore + sharing.segment, 0};
                Store(own, Values(number), {1, 1, 1});
            }
        }
        if (gives && takes) {
            Meet();
        }
        for (uint32_t number = 0; takes && number < Function::TOTALS; ++number) {
            if (Function::TotalAt(number).phase == pass) {
                InGm all{sharing.exchange, number * EXCHANGE_PITCH + sharing.firstCore, 0};
                Load(PartOf(number), all, {1, sharing.segments, sharing.segments});
            }
        }
        AscendC::PipeBarrier<PIPE_ALL>();
        for (uint32_t number = 0; takes && number < Function::TOTALS; ++number) {
            Total total = Function::TotalAt(number);
            if (total.phase == pass && total.isMaximum) {
                Maximum::OfRepeats(Values(number), PartOf(number), sharing.segments, 1, LANES);
            } else if (total.phase == pass) {
                Sum::OfRepeats(Values(number), PartOf(number), sharing.segments, 1, LANES);
            }
        }
        AscendC::PipeBarrier<PIPE_V>();
    }

    Layout<Function> const& layout;
    Tile tile{};
    Tile ahead{}; // what is being loaded
    Step next{};  // and the matrices to load after that
    uint32_t onlinePass = 0;
    uint32_t firstLoading = 0;
    uint32_t lastPass = 0;
    uint32_t fetchStages[CHANNELS] = {};
    uint32_t loadStages[CHANNELS] = {};
    uint32_t storeStages[CHANNELS] = {};
};

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_DRIVER_HPP
