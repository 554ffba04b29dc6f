// Row and column reductions.
//
// Every vector core combines what it computes into a float vector of its own in GM, in program order. After the
// matmul, a small kernel combines those vectors in a fixed order and rounds once. So the result is the same in every
// run, whichever way the tiles are dealt out.
#ifndef CATGEN_EVG_REDUCE_HPP
#define CATGEN_EVG_REDUCE_HPP

#include <acl/acl.h>

#include <limits>

#include "../groups.hpp"
#include "node.hpp"

namespace Catgen {

using FloatTensor = AscendC::LocalTensor<float>;

struct ReduceSum {
    static constexpr float IDENTITY = 0.0f;

    CATLASS_DEVICE static void Combine(FloatTensor const& dst, FloatTensor const& x, FloatTensor const& y,
                                       uint32_t count) {
        AscendC::Add(dst, x, y, count);
    }

    CATLASS_DEVICE static void EachRow(FloatTensor const& dst, FloatTensor const& src, int32_t cols, int32_t rows,
                                       int32_t pitchBlocks) {
        AscendC::WholeReduceSum<float>(dst, src, cols, rows, 1, 1, pitchBlocks);
    }

    CATLASS_DEVICE static void SetAtomic() { AscendC::SetAtomicAdd<float>(); }
};

struct ReduceMax {
    static constexpr float IDENTITY = -std::numeric_limits<float>::infinity();

    CATLASS_DEVICE static void Combine(FloatTensor const& dst, FloatTensor const& x, FloatTensor const& y,
                                       uint32_t count) {
        AscendC::Max(dst, x, y, count);
    }

    CATLASS_DEVICE static void EachRow(FloatTensor const& dst, FloatTensor const& src, int32_t cols, int32_t rows,
                                       int32_t pitchBlocks) {
        AscendC::WholeReduceMax<float>(dst, src, cols, rows, 1, 1, pitchBlocks, AscendC::ReduceOrder::ORDER_ONLY_VALUE);
    }

    CATLASS_DEVICE static void SetAtomic() { AscendC::SetAtomicMax<float>(); }
};

// Combines the rows of `src` into the first row of `dst`, halving their number each time. `dst` holds half as many
// rows, rounded up, and is not `src`.
template <class Reducer>
CATLASS_DEVICE void FoldRows(FloatTensor const& dst, FloatTensor const& src, uint32_t rows, uint32_t pitch) {
    uint32_t pairs = rows / 2;
    if (rows % 2 != 0) {
        AscendC::DataCopy(dst[pairs * pitch], src[pairs * pitch], pitch);
    }
    if (pairs != 0) {
        Reducer::Combine(dst, src, src[(rows - pairs) * pitch], pairs * pitch);
    }
    AscendC::PipeBarrier<PIPE_V>();
    for (rows -= pairs; rows > 1; rows -= pairs) {
        pairs = rows / 2;
        Reducer::Combine(dst, dst, dst[(rows - pairs) * pitch], pairs * pitch);
        AscendC::PipeBarrier<PIPE_V>();
    }
}

// The vector cores' partial results for one output: a row for each core, which holds every batch or group.
struct Partials {
    static constexpr uint32_t CHUNK = 256; // elements that the kernels below take at a time

    GM_ADDR ptr = nullptr;
    uint32_t length = 0; // of one batch's or group's result
    uint32_t vectorCores = 0;
    uint64_t total = 0;
    uint64_t pitch = 0;

    static Partials At(GM_ADDR ptr, uint32_t length, uint32_t count, uint32_t cubeCores) {
        uint64_t total = uint64_t(length) * count;
        return {ptr, length, 2 * cubeCores, total, (total + CHUNK - 1) / CHUNK * CHUNK};
    }

    size_t Bytes() const { return vectorCores * pitch * sizeof(float); }
};

// Reduces its child to a vector along AXIS, of which a pass holds at most LONGEST elements.
template <class Reducer, Axis AXIS, uint32_t LONGEST>
struct VisitorReduce : Node<Partials> {
    using Node::Node;
    using ElementOutput = float;

    struct Callbacks : EmptyCallbacks {
        FloatTensor result;
        Params const* params;

        template <VisitStage Stage, class ArchTag, class Tile>
        CATLASS_DEVICE FloatTensor const& visit(Tile const& tile, MatrixCoord const& alignedShape,
                                                MatrixCoord const& offset, FloatTensor const& input) {
            Pass pass(tile, alignedShape);
            if constexpr (Stage == VisitStage::COMPUTE && AXIS == Axis::M) {
                ReduceEachRow(input, pass);
            } else if constexpr (Stage == VisitStage::COMPUTE) {
                FoldRows<Reducer>(result, input, pass.rows, pass.pitch);
            } else if constexpr (Stage == VisitStage::STORE) {
                uint32_t bytes = (AXIS == Axis::M ? pass.rows : pass.cols) * sizeof(float);
                uint64_t first = AXIS == Axis::M ? offset.row() : offset.column();
                auto partial = TensorAt<float>(params->ptr, AscendC::GetBlockIdx() * params->pitch + first);
                AscendC::PipeBarrier<PIPE_MTE3>(); // float sums depend on their order
                Reducer::SetAtomic();
                AscendC::DataCopyPad(partial, result, AscendC::DataCopyExtParams(1, bytes, 0, 0, 0));
                AscendC::SetAtomicNone();
            }
            return input;
        }

        // A repeat takes up to 64 columns of one row, and its mask leaves the padding out.
        CATLASS_DEVICE void ReduceEachRow(FloatTensor const& input, Pass const& pass) {
            constexpr uint32_t MOST_ROWS = 248; // at most 255 repeats, and a whole number of blocks of results
            FloatTensor part = result[LONGEST];
            for (uint32_t col = 0; col < pass.cols; col += FLOAT_LANES) {
                uint32_t cols = pass.cols - col < FLOAT_LANES ? pass.cols - col : FLOAT_LANES;
                for (uint32_t row = 0; row < pass.rows; row += MOST_ROWS) {
                    uint32_t rows = pass.rows - row < MOST_ROWS ? pass.rows - row : MOST_ROWS;
                    Reducer::EachRow(col == 0 ? result[row] : part[row], input[row * pass.pitch + col], cols, rows,
                                     pass.pitch / 8);
                }
                AscendC::PipeBarrier<PIPE_V>();
                if (col != 0) {
                    Reducer::Combine(result, result, part, pass.rows);
                    AscendC::PipeBarrier<PIPE_V>();
                }
            }
        }
    };

    template <class Resource>
    CATLASS_DEVICE Callbacks get_callbacks(Resource& resource, uint32_t& ubOffset, uint32_t computeLength) {
        uint32_t count = AXIS == Axis::M ? 2 * LONGEST : computeLength / 2 + LONGEST;
        return {{}, TakeUb<float>(resource, ubOffset, count), &params};
    }
};

// Each block fills one core's row.
template <class ArchTag>
__global__ __vector__ void FillPartialsKernel(GM_ADDR ptr, uint64_t pitch, float identity) {
    constexpr uint32_t MOST = 8192;
    Catlass::Arch::Resource<ArchTag> resource;
    auto values = resource.ubBuf.template GetBufferByByte<float>(0);
    AscendC::Duplicate(values, identity, pitch < MOST ? uint32_t(pitch) : MOST);
    AscendC::PipeBarrier<PIPE_ALL>();
    for (uint64_t first = 0; first < pitch; first += MOST) {
        uint32_t count = pitch - first < MOST ? pitch - first : MOST;
        AscendC::DataCopy(TensorAt<float>(ptr, AscendC::GetBlockIdx() * pitch + first), values, count);
    }
    AscendC::PipeBarrier<PIPE_ALL>();
}

template <class ArchTag, class Reducer, class Element>
__global__ __vector__ void CombinePartialsKernel(GM_ADDR out, GM_ADDR ptr, uint32_t rows, uint64_t pitch,
                                                 uint64_t total, Groups groups, uint32_t groupCount) {
    constexpr uint32_t CHUNK = Partials::CHUNK;
    Catlass::Arch::Resource<ArchTag> resource;
    if (groups.list != nullptr) {
        total = groups.End(groupCount, static_cast<uint32_t>(total));
    }
    uint32_t ubOffset = 0;
    auto partials = TakeUb<float>(resource, ubOffset, rows * CHUNK);
    auto folded = TakeUb<float>(resource, ubOffset, (rows + 1) / 2 * CHUNK);
    auto rounded = TakeUb<Element>(resource, ubOffset, CHUNK);
    AscendC::DataCopyExtParams load(rows, CHUNK * sizeof(float), (pitch - CHUNK) * sizeof(float), 0, 0);
    for (uint64_t first = AscendC::GetBlockIdx() * CHUNK; first < total; first += AscendC::GetBlockNum() * CHUNK) {
        AscendC::DataCopyPad(partials, TensorAt<float>(ptr, first), load,
                             AscendC::DataCopyPadExtParams<float>(false, 0, 0, 0));
        AscendC::PipeBarrier<PIPE_ALL>();
        FoldRows<Reducer>(folded, partials, rows, CHUNK);
        if constexpr (std::is_same_v<Element, float>) {
            AscendC::DataCopy(rounded, folded, CHUNK);
        } else {
            AscendC::Cast(rounded, folded, AscendC::RoundMode::CAST_RINT, CHUNK);
        }
        AscendC::PipeBarrier<PIPE_ALL>();
        uint32_t bytes = (total - first < CHUNK ? total - first : CHUNK) * sizeof(Element);
        AscendC::DataCopyPad(TensorAt<Element>(out, first), rounded, AscendC::DataCopyExtParams(1, bytes, 0, 0, 0));
    }
    AscendC::PipeBarrier<PIPE_ALL>();
}

template <class ArchTag, class Reducer>
void BeginReduction(Partials const& partials, aclrtStream stream) {
    FillPartialsKernel<ArchTag>
        <<<partials.vectorCores, nullptr, stream>>>(partials.ptr, partials.pitch, Reducer::IDENTITY);
}

// With `groups`, the result has an element for each row, and those past the last group are left unwritten.
template <class ArchTag, class Reducer, class Element>
void FinishReduction(GM_ADDR out, Partials const& partials, aclrtStream stream, Groups groups = {},
                     uint32_t groupCount = 0) {
    uint64_t chunks = partials.pitch / Partials::CHUNK;
    uint32_t blocks = chunks < partials.vectorCores ? chunks : partials.vectorCores;
    CombinePartialsKernel<ArchTag, Reducer, Element><<<blocks, nullptr, stream>>>(
        out, partials.ptr, partials.vectorCores, partials.pitch, partials.total, groups, groupCount);
}

} // namespace Catgen

#endif
