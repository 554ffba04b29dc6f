// An epilogue that moves columns or reduces rows. Its front runs on each tile, and its back on whole rows after them.
#ifndef CATGEN_ROW_OUTPUT_HPP
#define CATGEN_ROW_OUTPUT_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/gemm_coord.hpp"

#include "batch_mode.hpp"
#include "outputs.hpp"
#include "rows/driver.hpp"
#include "rows/windows.hpp"
#include "tile_order.hpp"

namespace Catgen {

// The vector cores deal out the rows of all batches or groups, and share them where there are few and long ones.
template <class Function>
struct RowBack {
    static constexpr bool EXISTS = true;

    struct Params {
        typename Function::Params function;
        Rows::Layout<Function> layout;
        Rows::Shares shares;
        GM_ADDR exchange;
    };

    // A matmul of few tiles may still have rows for every core.
    static uint64_t Blocks(uint32_t lines, uint32_t n) { return CeilDiv<ELEMENTS_OF_A_BLOCK>(uint64_t{lines} * n); }

    static Params Plan(typename Function::Params const& function, uint32_t lines, uint32_t blocks,
                       uint32_t mostElements, GM_ADDR exchange) {
        Rows::Shares shares = Rows::ChooseShares<Function>(lines, function.n / Function::DIVISOR, 2 * blocks);
        auto layout = Rows::ChooseLayout<Function>(Min(shares.rows, function.m), shares.columns, mostElements,
                                                   !Meets(shares) || CATGEN_HAS_BATCH_MODE);
        return {function, layout, shares, exchange};
    }

    // Without batch mode, a launch for each level takes the place of the meetings.
    static uint32_t Launches(Params const& params) { return Meets(params.shares) ? Function::LEVELS : 1; }

    template <class Resource, class Tiles>
    CATLASS_DEVICE static void Run(Resource& resource, Params const& params, Tiles& tiles, uint32_t launch) {
        Rows::Shares const& shares = params.shares;
        uint32_t core = AscendC::GetBlockIdx();
        uint32_t teams = AscendC::GetBlockNum() * AscendC::GetSubBlockNum() / shares.segments;
        Rows::Sharing sharing{params.exchange, core - core % shares.segments, core % shares.segments, shares.segments};
        if (!CATGEN_HAS_BATCH_MODE && Meets(shares)) {
            sharing.firstLevel = sharing.lastLevel = launch;
        }
        // Groups may stop far short of M, so it is the rows which they have that are dealt out.
        uint32_t lines = tiles.Lines();
        uint32_t each = CeilDiv(lines, teams);
        uint32_t line = Min(core / shares.segments * each, lines);
        uint32_t end = Min(line + each, lines);
        if (line == end) {
            if (CATGEN_HAS_BATCH_MODE && Meets(shares)) {
                Rows::Driver<Function>::MeetOnly();
            }
            return;
        }
        uint32_t column = sharing.segment * shares.columns;
        uint32_t columns = Min(params.function.n / Function::DIVISOR - column, shares.columns);
        Rows::Driver<Function> driver(resource.ubBuf.template GetBufferByByte<uint8_t>(0), params.layout);
        while (line < end) {
            RowRun run = tiles.RunAt(line);
            uint32_t rows = Min(run.rows, end - line);
            driver(params.function, {run.matrix, run.row, rows, column, columns}, sharing);
            line += rows;
        }
    }

private:
    static constexpr uint32_t ELEMENTS_OF_A_BLOCK = 8192;

    CATLASS_HOST_DEVICE static bool Meets(Rows::Shares const& shares) {
        return Function::TOTALS > 0 && shares.segments > 1;
    }
};

// The vector cores run the row program Front on each tile, whose columns lie as Windows says.
template <class ArchTag, class Front, class Windows, class Workspace_, class Back_ = NoBack>
struct RowOutput {
    using Workspace = Workspace_;
    using Back = Back_;
    template <uint32_t /*TILE_N*/>
    using Columns = Windows;
    static constexpr bool ON_CUBE = false;
    static constexpr uint32_t GM_STAGES = Workspace::IN_UB ? 0 : Workspace::STAGES;

    struct Params {
        typename Front::Params front;
        Rows::Layout<Front> layout;
        typename Back::Params back;
    };
    using Arguments = Params;

    static Params Plan(typename Front::Params const& front, uint32_t tileM, uint32_t mostElements,
                       typename Back::Params const& back = {}) {
        uint32_t columns = Min(Windows::Width(front.n), Windows::Strip(front.n));
        return {front, Rows::ChooseLayout<Front>(CeilDiv<2>(Min(front.m, tileM)), columns, mostElements), back};
    }

    static bool CanImplement(Catlass::GemmCoord const& /*shape*/, Arguments const& /*args*/) { return true; }

    static size_t WorkspaceSize(Catlass::GemmCoord const& /*shape*/, Arguments const& /*args*/) { return 0; }

    static Params ToParams(Catlass::GemmCoord const& /*shape*/, Arguments const& args, uint8_t* /*workspace*/) {
        return args;
    }

    class Driver {
    public:
        CATLASS_DEVICE Driver(Catlass::Arch::Resource<ArchTag>& resource, Params const& params)
            : params(params.front), driver(FreeUb(resource), params.layout) {}

        template <class Tensor>
        CATLASS_DEVICE void operator()(Tensor const& accumulator, Tile const& rows) {
            uint32_t windows[Windows::COUNT];
            for (uint32_t window = 0; window < Windows::COUNT; ++window) {
                windows[window] = Windows::FirstInTile(window, params.n, rows.column, rows.n);
            }
            Rows::Job job{rows.matrix, rows.row, rows.m, rows.column, rows.n};
            job.product.pitch = tla::get<0>(accumulator.stride());
            job.product.windows = windows;
            if constexpr (Workspace::IN_UB) {
                job.product.inUb = accumulator.data().template ReinterpretCast<uint8_t>();
            } else {
                job.product.inGm = (GM_ADDR)accumulator.data().GetPhyAddr();
            }
            driver(params, job);
        }

    private:
        // The sums of a split K have just left it, and the scalar unit is about to write tables there.
        CATLASS_DEVICE static AscendC::LocalTensor<uint8_t> FreeUb(Catlass::Arch::Resource<ArchTag>& resource) {
            AscendC::PipeBarrier<PIPE_ALL>();
            return resource.ubBuf.template GetBufferByByte<uint8_t>(Workspace::IN_UB ? ArchTag::L0C_SIZE / 2 : 0);
        }

        typename Front::Params const& params;
        Rows::Driver<Front> driver;
    };
};

} // namespace Catgen

#endif // CATGEN_ROW_OUTPUT_HPP
