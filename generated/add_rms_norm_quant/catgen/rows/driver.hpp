// Runs a row program's phases on a vector core, and owns their flags.
//
// Phase 0 has what is the same for every row. Level L then has phase 2L + 1, for the values that are one number a row,
// and phase 2L + 2, a pass over the columns. The totals of a pass are known from the next level on.
#ifndef CATGEN_ROWS_DRIVER_HPP
#define CATGEN_ROWS_DRIVER_HPP

#include "catlass/catlass.hpp"

#include "broadcast.hpp"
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

template <class Function>
class Driver {
public:
    using Params = typename Function::Params;

    // The layout's offsets count from `ub`.
    CATLASS_DEVICE Driver(AscendC::LocalTensor<uint8_t> const& ub, Layout<Function> const& layout) : layout(layout) {
        tile.ub = ub;
        tile.places = layout.places;
        tile.pitch = layout.pitch;
        Function::Prepare(tile);
        for (uint32_t id = 0; id < FLAGS; ++id) {
            AscendC::SetFlag<Event::V_MTE2>(id);
            AscendC::SetFlag<Event::MTE3_V>(id);
        }
    }

    CATLASS_DEVICE ~Driver() {
        for (uint32_t id = 0; id < FLAGS; ++id) {
            AscendC::WaitFlag<Event::V_MTE2>(id);
            AscendC::WaitFlag<Event::MTE3_V>(id);
        }
    }

    CATLASS_DEVICE void operator()(Params const& params, Job const& job, Sharing const& sharing = {}) {
        tile.job = &job;
        tile.matrix = job.matrix;
        onlinePass = !layout.keeps && sharing.segments == 1 ? Function::ONLINE.pass : 0;
        if (layout.keeps && job.rows > 0) {
            Pass(params, 0);
        }
        for (uint32_t done = 0; done < job.rows; done += layout.rows) {
            tile.row = job.row + done;
            tile.rows = Min(job.rows - done, layout.rows);
            for (uint32_t level = 0; level < Function::LEVELS && level <= sharing.lastLevel; ++level) {
                uint32_t pass = 2 * level + 2;
                bool isOwn = level >= sharing.firstLevel;
                Run(params, OF_ROWS, pass - 1, pass - 1, isOwn && sharing.segment == 0);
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
    static constexpr uint16_t ALL_TOTALS_STORED = 8;
    static constexpr uint32_t EXCHANGE_PITCH = 128; // floats, of which each core has one

    CATLASS_DEVICE void Pass(Params const& params, uint32_t pass) {
        if (!Function::PhaseAt(pass).works || pass + 2 == onlinePass) {
            return;
        }
        Job const& job = *tile.job;
        for (uint32_t chunk = 0, done = 0; done < job.columns; ++chunk, done += layout.pitch) {
            tile.column = job.column + done;
            tile.columns = Min(job.columns - done, layout.pitch);
            tile.keptChunk = layout.keeps ? chunk : 0;
            if (pass == 0 || !layout.keeps) {
                Run(params, OF_COLUMNS, 0, 0, false);
            }
            Run(params, OF_MATRICES, layout.keeps && pass > 0 ? pass : 2, pass, true);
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
        Phase any{};
        for (uint32_t phase = first; phase <= last; phase += 2) {
            Phase own = Function::PhaseAt(phase);
            any = {any.loads || own.loads, any.works || own.works, any.stores || own.stores};
        }
        tile.loadStage = loadStages[channel];
        tile.storeStage = storeStages[channel];
        uint32_t in = channel * STAGES + tile.loadStage;
        uint32_t out = channel * STAGES + tile.storeStage;
        if (any.loads) {
            AscendC::WaitFlag<Event::V_MTE2>(in);
            for (uint32_t phase = first; phase <= last; phase += 2) {
                Function::Load(params, phase, tile);
            }
            AscendC::SetFlag<Event::MTE2_V>(in);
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
        constexpr uint8_t AMONG_VECTOR_CORES = 0;
        AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES, PIPE_MTE3>(ALL_TOTALS_STORED);
        AscendC::CrossCoreWaitFlag<AMONG_VECTOR_CORES, PIPE_MTE2>(ALL_TOTALS_STORED);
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
    uint32_t onlinePass = 0;
    uint32_t loadStages[CHANNELS] = {};
    uint32_t storeStages[CHANNELS] = {};
};

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_DRIVER_HPP
