// Element-wise EVG nodes and functors that CATLASS lacks.
#ifndef CATGEN_EVG_COMPUTE_HPP
#define CATGEN_EVG_COMPUTE_HPP

#include "node.hpp"

namespace Catgen {

template <class T>
struct Abs {
    CATLASS_DEVICE void operator()(AscendC::LocalTensor<T>& dst, uint32_t count,
                                   AscendC::LocalTensor<T> const& src) const {
        AscendC::Abs(dst, src, count);
    }
};

template <class T>
struct Ln {
    CATLASS_DEVICE void operator()(AscendC::LocalTensor<T>& dst, uint32_t count,
                                   AscendC::LocalTensor<T> const& src) const {
        AscendC::Ln(dst, src, count);
    }
};

// A leaf that is one number everywhere.
template <class Element>
struct VisitorFill : Node<Element> {
    using Node<Element>::Node;
    using ElementOutput = Element;

    struct Callbacks : EmptyCallbacks {
        AscendC::LocalTensor<Element> out;
        Element value;
        uint32_t count;

        template <VisitStage Stage, class ArchTag, class Tile>
        CATLASS_DEVICE AscendC::LocalTensor<Element> const& visit(Tile const&, MatrixCoord const&, MatrixCoord const&) {
            if constexpr (Stage == VisitStage::COMPUTE) {
                AscendC::Duplicate(out, value, count);
                AscendC::PipeBarrier<PIPE_V>();
            }
            return out;
        }
    };

    template <class Resource>
    CATLASS_DEVICE Callbacks get_callbacks(Resource& resource, uint32_t& ubOffset, uint32_t computeLength) {
        return {{}, TakeUb<Element>(resource, ubOffset, computeLength), this->params, computeLength};
    }
};

// With four children: where the first compares to the second as MODE says, the third, and elsewhere the fourth.
template <AscendC::CMPMODE MODE, class Element>
struct VisitorSelect : Node<NoArguments> {
    using Node::Node;
    using ElementOutput = Element;
    using Tensor = AscendC::LocalTensor<Element>;

    struct Callbacks : EmptyCallbacks {
        Tensor out;
        AscendC::LocalTensor<uint8_t> mask;
        uint32_t count;

        template <VisitStage Stage, class ArchTag, class Tile, class Compared>
        CATLASS_DEVICE Tensor const& visit(Tile const&, MatrixCoord const&, MatrixCoord const&, Compared const& left,
                                           Compared const& right, Tensor const& ifTrue, Tensor const& ifFalse) {
            if constexpr (Stage == VisitStage::COMPUTE) {
                AscendC::Compare(mask, left, right, MODE, count);
                AscendC::PipeBarrier<PIPE_V>();
                // Atlas A2 selects among floats alone, and leaves their bits as they are.
                AscendC::Select(out.template ReinterpretCast<float>(), mask, ifTrue.template ReinterpretCast<float>(),
                                ifFalse.template ReinterpretCast<float>(), AscendC::SELMODE::VSEL_TENSOR_TENSOR_MODE,
                                count);
                AscendC::PipeBarrier<PIPE_V>();
            }
            return out;
        }
    };

    template <class Resource>
    CATLASS_DEVICE Callbacks get_callbacks(Resource& resource, uint32_t& ubOffset, uint32_t computeLength) {
        return {{},
                TakeUb<Element>(resource, ubOffset, computeLength),
                TakeUb<uint8_t>(resource, ubOffset, computeLength / 8),
                computeLength};
    }
};

// The root of a graph with several outputs. A visitor runs only the nodes that its root reaches.
template <class Element>
struct VisitorJoin : Node<NoArguments> {
    using Node::Node;
    using ElementOutput = Element;

    struct Callbacks : EmptyCallbacks {
        template <VisitStage Stage, class ArchTag, class Tile, class... Others>
        CATLASS_DEVICE AscendC::LocalTensor<Element> visit(Tile const&, MatrixCoord const&, MatrixCoord const&,
                                                           AscendC::LocalTensor<Element> const& first,
                                                           Others const&...) {
            return first;
        }
    };

    template <class Resource>
    CATLASS_DEVICE Callbacks get_callbacks(Resource&, uint32_t&, uint32_t) {
        return {};
    }
};

} // namespace Catgen

#endif
