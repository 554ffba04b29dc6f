// Runs an epilogue visitor graph over rows of the accumulator, on a vector core.
#ifndef CATGEN_EPILOGUE_DRIVER_HPP
#define CATGEN_EPILOGUE_DRIVER_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/catlass.hpp"
#include "catlass/epilogue/fusion/visitor_impl_base.hpp"
#include "catlass/matrix_coord.hpp"
#include "tla/layout.hpp"
#include "tla/tensor.hpp"

namespace Catgen {

// The graph's buffers lie in UB from UB_START on, twice over, so that one pass loads while the other computes.
template <class ArchTag, class EVG, uint32_t COMPUTE_LENGTH, uint32_t UB_START>
class EpilogueDriver {
    static_assert(COMPUTE_LENGTH % Catlass::BYTE_PER_C0 == 0, "The compute length must be a multiple of 32");

public:
    CATLASS_DEVICE explicit EpilogueDriver(Catlass::Arch::Resource<ArchTag>& resource) : resource(resource) {
        for (uint32_t id = 0; id < STAGES; ++id) {
            AscendC::SetFlag<Event::V_MTE2>(id);
            AscendC::SetFlag<Event::MTE3_V>(id);
        }
    }

    CATLASS_DEVICE ~EpilogueDriver() {
        for (uint32_t id = 0; id < STAGES; ++id) {
            AscendC::WaitFlag<Event::V_MTE2>(id);
            AscendC::WaitFlag<Event::MTE3_V>(id);
        }
    }

    // `origin` is where the first element of `accumulator` lies in the whole output.
    template <class Tensor>
    CATLASS_DEVICE void operator()(typename EVG::Params const& params, Tensor const& accumulator,
                                   Catlass::MatrixCoord const& origin) {
        EVG evg(params);
        uint32_t ubOffset = UB_START;
        auto even = evg.get_callbacks(resource, ubOffset, COMPUTE_LENGTH);
        auto odd = evg.get_callbacks(resource, ubOffset, COMPUTE_LENGTH);

        uint32_t m = tla::get<0>(accumulator.shape());
        uint32_t n = tla::get<1>(accumulator.shape());
        uint32_t rowsPerPass = Max(COMPUTE_LENGTH / RoundUp<Catlass::BYTE_PER_C0>(n), 1U);
        for (uint32_t row = 0; row < m; row += rowsPerPass) {
            for (uint32_t column = 0; column < n; column += COMPUTE_LENGTH) {
                uint32_t rows = Min(m - row, rowsPerPass);
                uint32_t columns = Min(n - column, COMPUTE_LENGTH);
                auto piece = tla::GetTile(accumulator, tla::MakeCoord(row, column), tla::MakeShape(rows, columns));
                Pass(stage == 0 ? even : odd, piece, Catlass::MatrixCoord{rows, RoundUp<Catlass::BYTE_PER_C0>(columns)},
                     Catlass::MatrixCoord{origin.row() + row, origin.column() + column});
                stage = (stage + 1) % STAGES;
            }
        }
    }

private:
    using Event = AscendC::HardEvent;
    using Visit = Catlass::Epilogue::Fusion::VisitStage;
    static constexpr uint32_t STAGES = 2;

    template <class Callbacks, class Tensor>
    CATLASS_DEVICE void Pass(Callbacks& graph, Tensor const& piece, Catlass::MatrixCoord const& padded,
                             Catlass::MatrixCoord const& place) {
        AscendC::WaitFlag<Event::V_MTE2>(stage);
        graph.template visit<Visit::LOAD, ArchTag>(piece, padded, place);
        AscendC::SetFlag<Event::MTE2_V>(stage);

        AscendC::WaitFlag<Event::MTE3_V>(stage);
        AscendC::WaitFlag<Event::MTE2_V>(stage);
        graph.template visit<Visit::COMPUTE, ArchTag>(piece, padded, place);
        AscendC::SetFlag<Event::V_MTE3>(stage);
        AscendC::SetFlag<Event::V_MTE2>(stage);

        AscendC::WaitFlag<Event::V_MTE3>(stage);
        graph.template visit<Visit::STORE, ArchTag>(piece, padded, place);
        AscendC::SetFlag<Event::MTE3_V>(stage);
    }

    Catlass::Arch::Resource<ArchTag>& resource;
    uint32_t stage = 0;
};

} // namespace Catgen

#endif // CATGEN_EPILOGUE_DRIVER_HPP
