// An EVG node that runs a whole compute graph as one function.
#ifndef CATGEN_EVG_FUSED_HPP
#define CATGEN_EVG_FUSED_HPP

#include "node.hpp"

namespace Catgen {

// A source of VisitorFused that is a launch argument, not a tensor.
template <class Element>
struct VisitorScalar : Node<Element> {
    using Node<Element>::Node;

    struct Callbacks : EmptyCallbacks {
        Element value;

        template <VisitStage Stage, class ArchTag, class Tile>
        CATLASS_DEVICE Element visit(Tile const&, MatrixCoord const&, MatrixCoord const&) {
            return value;
        }
    };

    template <class Resource>
    CATLASS_DEVICE Callbacks get_callbacks(Resource&, uint32_t&, uint32_t) {
        return {{}, this->params};
    }
};

// Buffers for a function's intermediates. Only the vector pipe touches them, so both stages share one set.
struct Scratch {
    AscendC::LocalTensor<uint8_t> first;
    uint32_t bytesEach;

    template <class Element>
    CATLASS_DEVICE AscendC::LocalTensor<Element> At(uint32_t number) const {
        return first[number * bytesEach].template ReinterpretCast<Element>();
    }
};

// Calls Function::Run(pass, scratch, each source's value..., a buffer for each sink...), and hands those buffers to
// the sinks. Its Arguments are those of the sources, then those of the sinks.
template <class Function, class Sources, class Sinks>
struct VisitorFused;

template <class Function, class... Sources, class... Sinks>
struct VisitorFused<Function, tla::tuple<Sources...>, tla::tuple<Sinks...>>
    : Catlass::Epilogue::Fusion::VisitorImpl<Sources..., Sinks...> {
    using Base = Catlass::Epilogue::Fusion::VisitorImpl<Sources..., Sinks...>;
    using Base::Base;
    using Results = tla::tuple<AscendC::LocalTensor<typename Sinks::ElementOutput>...>;
    using ElementOutput = uint8_t; // it is a root, so nothing reads its value

    template <class Children>
    struct Callbacks : EmptyCallbacks {
        Children children;
        Results results;
        Scratch scratch;

        template <VisitStage Stage, class ArchTag, class Tile>
        CATLASS_DEVICE AscendC::LocalTensor<uint8_t> visit(Tile const& tile, MatrixCoord const& alignedShape,
                                                           MatrixCoord const& offset) {
            VisitAll<Stage, ArchTag>(tile, alignedShape, offset, tla::make_seq<sizeof...(Sources)>{},
                                     tla::make_seq<sizeof...(Sinks)>{});
            return scratch.first;
        }

        template <VisitStage Stage, class ArchTag, class Tile, int... SOURCE, int... SINK>
        CATLASS_DEVICE void VisitAll(Tile const& tile, MatrixCoord const& shape, MatrixCoord const& offset,
                                     tla::seq<SOURCE...>, tla::seq<SINK...>) {
            auto& nodes = children.callbacks_tuple;
            if constexpr (Stage == VisitStage::LOAD) {
                (tla::get<SOURCE>(nodes).template visit<Stage, ArchTag>(tile, shape, offset), ...);
            } else {
                if constexpr (Stage == VisitStage::COMPUTE) {
                    Function::Run(Pass(tile, shape), scratch,
                                  tla::get<SOURCE>(nodes).template visit<Stage, ArchTag>(tile, shape, offset)...,
                                  tla::get<SINK>(results)...);
                }
                (tla::get<sizeof...(Sources) + SINK>(nodes).template visit<Stage, ArchTag>(tile, shape, offset,
                                                                                           tla::get<SINK>(results)),
                 ...);
            }
        }
    };

    template <class Resource>
    CATLASS_DEVICE auto get_callbacks(Resource& resource, uint32_t& ubOffset, uint32_t computeLength) {
        uint32_t length = computeLength + FLOAT_LANES; // a load takes a whole register, even at the end of a row
        uint32_t scratchBytes = length * sizeof(float);
        uint32_t scratchOffset = Function::SCRATCH_END - Function::SCRATCH_BUFFERS * scratchBytes;
        auto children = Base::get_callbacks(resource, ubOffset, length);
        return Callbacks<decltype(children)>{
            {},
            children,
            Results{TakeUb<typename Sinks::ElementOutput>(resource, ubOffset, length)...},
            {resource.ubBuf.template GetBufferByByte<uint8_t>(scratchOffset), scratchBytes}};
    }
};

} // namespace Catgen

#endif
