// What catgen's EVG nodes share.
#ifndef CATGEN_EVG_NODE_HPP
#define CATGEN_EVG_NODE_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/catlass.hpp"
#include "catlass/epilogue/fusion/visitor_impl.hpp"
#include "catlass/matrix_coord.hpp"
#include "tla/layout.hpp"

#include "../addresses.hpp"

namespace Catgen {

using Catlass::MatrixCoord;
using Catlass::Epilogue::Fusion::EmptyCallbacks;
using Catlass::Epilogue::Fusion::VisitStage;

constexpr uint32_t FLOAT_LANES = 64; // float elements in a vector register, and in one repeat

// The axis of the output that a vector lies along: an M vector has one element for each row.
enum class Axis { M, N };

// The part of a tile that one pass covers. In UB its rows are `pitch` elements apart.
struct Pass {
    uint32_t rows;
    uint32_t cols;
    uint32_t pitch;

    template <class Tensor>
    CATLASS_DEVICE Pass(Tensor const& tile, MatrixCoord const& alignedShape)
        : rows(tla::get<0>(tile.shape())), cols(tla::get<1>(tile.shape())), pitch(alignedShape.column()) {}
};

struct NoArguments {};

struct VectorArguments {
    GM_ADDR ptr = nullptr;
    uint32_t length = 0; // of one batch's or group's vector
};

// The host side of EVG's protocol, for a node whose Params are its Arguments.
template <class Arguments_>
struct Node : Catlass::Epilogue::Fusion::VisitorImpl<> {
    using Arguments = Arguments_;
    using Params = Arguments_;

    template <class ProblemShape>
    static constexpr Params to_underlying_arguments(ProblemShape const&, Arguments const& args, void*) {
        return args;
    }

    template <class ProblemShape>
    static size_t get_workspace_size(ProblemShape const&, Arguments const&) {
        return 0;
    }

    template <class ProblemShape>
    static bool can_implement(ProblemShape const&, Arguments const& args) {
        if constexpr (std::is_same_v<Arguments, VectorArguments>) {
            return args.ptr != nullptr;
        } else {
            return true;
        }
    }

    CATLASS_HOST_DEVICE Node() {}
    CATLASS_HOST_DEVICE Node(Params const& params_) : params(params_) {}

    Params params{};
};

// The next `count` elements of UB.
template <class Element, class ArchTag>
CATLASS_DEVICE AscendC::LocalTensor<Element> TakeUb(Catlass::Arch::Resource<ArchTag>& resource, uint32_t& offset,
                                                    uint32_t count) {
    auto tensor = resource.ubBuf.template GetBufferByByte<Element>(offset);
    offset += (count * sizeof(Element) + 31) / 32 * 32;
    return tensor;
}

// Move a node's Params on to a batch or a group.
template <class Element, class Params>
CATLASS_DEVICE void SeekMatrix(Params& params, uint32_t index) {
    uint64_t elements = uint64_t(tla::get<0>(params.layout.shape())) * tla::get<0>(params.layout.stride());
    params.ptr_aux += index * elements * sizeof(Element);
}

template <class Element, class Params>
CATLASS_DEVICE void SeekVector(Params& params, uint32_t index) {
    params.ptr += uint64_t(index) * params.length * sizeof(Element);
}

} // namespace Catgen

#endif
