// Where a finished tile goes: straight to the output, or through a workspace to an epilogue on the vector cores.
#ifndef CATGEN_OUTPUTS_HPP
#define CATGEN_OUTPUTS_HPP

#include "catlass/catlass.hpp"
#include "catlass/detail/tag_to_layout.hpp"
#include "catlass/gemm_coord.hpp"
#include "catlass/status.hpp"

#include "columns.hpp"
#include "epilogue_driver.hpp"
#include "tile_order.hpp"

namespace Catgen {

// For an output that has nothing to do after the last tile.
struct NoBack {
    static constexpr bool EXISTS = false;

    struct Params {};
};

// The cube core writes the output itself, after the bias, the ReLU and the cast of its main loop.
struct CubeOutput {
    using Back = NoBack;
    template <uint32_t TILE_N>
    using Columns = PlainColumns<TILE_N>;
    static constexpr bool ON_CUBE = true;
    static constexpr uint32_t GM_STAGES = 0;

    struct Arguments {
        GM_ADDR c;
        Catlass::detail::TagToLayout_t<float, Catlass::layout::RowMajor> layoutC;
        int64_t strideC; // elements from one batch to the next
        GM_ADDR bias;
        int64_t strideBias;
    };
    using Params = Arguments;

    static bool CanImplement(Catlass::GemmCoord const& /*shape*/, Arguments const& args) { return args.c != nullptr; }

    static size_t WorkspaceSize(Catlass::GemmCoord const& /*shape*/, Arguments const& /*args*/) { return 0; }

    static Params ToParams(Catlass::GemmCoord const& /*shape*/, Arguments const& args, uint8_t* /*workspace*/) {
        return args;
    }
};

// Each cube core has STAGES tiles of GM to itself, and may run that far ahead of its vector cores.
template <uint32_t STAGES_>
struct GmWorkspace {
    static constexpr bool IN_UB = false;
    static constexpr uint32_t STAGES = STAGES_;
    static constexpr pipe_t READER = PIPE_MTE2;
};

// Each vector core gets its half of the tile at the start of its UB.
struct UbWorkspace {
    static constexpr bool IN_UB = true;
    static constexpr uint32_t STAGES = 1;
    static constexpr pipe_t READER = PIPE_V;
};

// For a graph whose tensors are the same in every batch or group.
struct NoSeek {
    template <class Params>
    CATLASS_DEVICE static void Advance(Params& /*params*/, uint32_t /*matrix*/) {}
};

// The vector cores run the graph EVG. `Seek` moves the graph's pointers to a batch or group.
template <class ArchTag, class EVG, uint32_t COMPUTE_LENGTH, class Workspace_, class Seek = NoSeek>
struct VectorOutput {
    using Workspace = Workspace_;
    using Back = NoBack;
    template <uint32_t TILE_N>
    using Columns = PlainColumns<TILE_N>;
    using Arguments = typename EVG::Arguments;
    using Params = typename EVG::Params;
    static constexpr bool ON_CUBE = false;
    static constexpr uint32_t GM_STAGES = Workspace::IN_UB ? 0 : Workspace::STAGES;

    static bool CanImplement(Catlass::GemmCoord const& shape, Arguments const& args) {
        return EVG::can_implement(shape, args);
    }

    static size_t WorkspaceSize(Catlass::GemmCoord const& shape, Arguments const& args) {
        return EVG::get_workspace_size(shape, args);
    }

    static Params ToParams(Catlass::GemmCoord const& shape, Arguments const& args, uint8_t* workspace) {
        EVG::initialize_workspace(shape, args, workspace);
        return EVG::to_underlying_arguments(shape, args, workspace);
    }

    class Driver {
    public:
        CATLASS_DEVICE Driver(Catlass::Arch::Resource<ArchTag>& resource, Params const& params)
            : params(params), driver(resource) {}

        template <class Tensor>
        CATLASS_DEVICE void operator()(Tensor const& accumulator, Tile const& rows) {
            auto evg = params;
            Seek::Advance(evg, rows.matrix);
            driver(evg, accumulator, Catlass::MatrixCoord{rows.row, rows.column});
        }

    private:
        Params const& params;
        EpilogueDriver<ArchTag, EVG, COMPUTE_LENGTH, Workspace::IN_UB ? ArchTag::L0C_SIZE / 2 : 0> driver;
    };
};

// Runs an output's driver on a vector core that also converts weights. The two take UB and the flags in turns.
template <class ArchTag, class Output>
class DriverInTurns {
public:
    CATLASS_DEVICE DriverInTurns(Catlass::Arch::Resource<ArchTag>& resource, typename Output::Params const& params)
        : resource(resource), params(params) {}

    template <class Tensor>
    CATLASS_DEVICE void operator()(Tensor const& accumulator, Tile const& rows) {
        AscendC::PipeBarrier<PIPE_ALL>();
        {
            typename Output::Driver driver(resource, params);
            driver(accumulator, rows);
        }
        AscendC::PipeBarrier<PIPE_ALL>();
    }

private:
    Catlass::Arch::Resource<ArchTag>& resource;
    typename Output::Params const& params;
};

// Not std::conditional_t: a compiler can take exponential time to give that a deep TreeVisitor.
template <class ArchTag, class Output, bool IN_TURNS>
struct DriverFor {
    using Type = typename Output::Driver;
};
template <class ArchTag, class Output>
struct DriverFor<ArchTag, Output, true> {
    using Type = DriverInTurns<ArchTag, Output>;
};

} // namespace Catgen

#endif // CATGEN_OUTPUTS_HPP
