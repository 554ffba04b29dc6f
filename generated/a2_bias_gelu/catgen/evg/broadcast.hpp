// EVG nodes for inputs that are one row or one column.
#ifndef CATGEN_EVG_BROADCAST_HPP
#define CATGEN_EVG_BROADCAST_HPP

#include "node.hpp"

namespace Catgen {

// Loads the elements of a vector that a pass needs, at most LONGEST, and leaves them as they are.
template <class Element, Axis AXIS, uint32_t LONGEST>
struct VisitorVectorLoad : Node<VectorArguments> {
    using Node::Node;
    using ElementOutput = Element;

    struct Callbacks : EmptyCallbacks {
        AscendC::LocalTensor<Element> values;
        Params const* params;

        template <VisitStage Stage, class ArchTag, class Tile>
        CATLASS_DEVICE AscendC::LocalTensor<Element> const& visit(Tile const& tile, MatrixCoord const& alignedShape,
                                                                  MatrixCoord const& offset) {
            if constexpr (Stage == VisitStage::LOAD) {
                Pass pass(tile, alignedShape);
                uint32_t bytes = (AXIS == Axis::M ? pass.rows : pass.cols) * sizeof(Element);
                auto source = TensorAt<Element>(params->ptr, AXIS == Axis::M ? offset.row() : offset.column());
                AscendC::DataCopyPad(values, source, AscendC::DataCopyExtParams(1, bytes, 0, 0, 0),
                                     AscendC::DataCopyPadExtParams<Element>(false, 0, 0, 0));
            }
            return values;
        }
    };

    template <class Resource>
    CATLASS_DEVICE Callbacks get_callbacks(Resource& resource, uint32_t& ubOffset, uint32_t) {
        return {{}, TakeUb<Element>(resource, ubOffset, LONGEST), &params};
    }
};

// Loads a vector of ElementInput, converts it while it is short, and spreads it over the whole pass.
template <class Element, class ElementInput, Axis AXIS, uint32_t LONGEST>
struct VisitorBroadcast : Node<VectorArguments> {
    static_assert(sizeof(Element) == 4, "the vector is spread as float or int32_t");
    using Node::Node;
    using ElementOutput = Element;
    using Load = VisitorVectorLoad<ElementInput, AXIS, LONGEST>;
    using Tensor = AscendC::LocalTensor<Element>;
    static constexpr uint32_t BLOCK = 8; // elements in 32 bytes

    struct Callbacks : EmptyCallbacks {
        typename Load::Callbacks load;
        AscendC::LocalTensor<half> halves;
        Tensor converted;
        Tensor blocks;
        Tensor out;

        template <VisitStage Stage, class ArchTag, class Tile>
        CATLASS_DEVICE Tensor const& visit(Tile const& tile, MatrixCoord const& alignedShape,
                                           MatrixCoord const& offset) {
            load.template visit<Stage, ArchTag>(tile, alignedShape, offset);
            if constexpr (Stage == VisitStage::COMPUTE) {
                Pass pass(tile, alignedShape);
                if constexpr (AXIS == Axis::M) {
                    SpreadColumn(Convert(pass.rows), pass);
                } else {
                    SpreadRow(Convert(pass.cols), pass);
                }
            }
            return out;
        }

        CATLASS_DEVICE Tensor Convert(uint32_t count) {
            if constexpr (std::is_same_v<Element, ElementInput>) {
                return load.values;
            } else {
                if constexpr (std::is_same_v<ElementInput, int8_t>) {
                    AscendC::Cast(halves, load.values, AscendC::RoundMode::CAST_NONE, count);
                    AscendC::PipeBarrier<PIPE_V>();
                    AscendC::Cast(converted, halves, AscendC::RoundMode::CAST_NONE, count);
                } else {
                    constexpr auto mode =
                        sizeof(ElementInput) == 4 ? AscendC::RoundMode::CAST_RINT : AscendC::RoundMode::CAST_NONE;
                    AscendC::Cast(converted, load.values, mode, count);
                }
                AscendC::PipeBarrier<PIPE_V>();
                return converted;
            }
        }

        // Each copy doubles the rows that are filled.
        CATLASS_DEVICE void SpreadRow(Tensor const& row, Pass const& pass) {
            AscendC::DataCopy(out, row, pass.pitch);
            AscendC::PipeBarrier<PIPE_V>();
            for (uint32_t filled = 1; filled < pass.rows; filled *= 2) {
                uint32_t rows = pass.rows - filled < filled ? pass.rows - filled : filled;
                AscendC::DataCopy(out[filled * pass.pitch], out, rows * pass.pitch);
                AscendC::PipeBarrier<PIPE_V>();
            }
        }

        // Brcb makes a block of each element; then each copy doubles the blocks that are filled in every row.
        CATLASS_DEVICE void SpreadColumn(Tensor const& column, Pass const& pass) {
            uint32_t width = pass.pitch / BLOCK;
            AscendC::Brcb(blocks, column, (pass.rows + BLOCK - 1) / BLOCK, AscendC::BrcbRepeatParams(1, BLOCK));
            AscendC::PipeBarrier<PIPE_V>();
            AscendC::DataCopy(out, blocks, AscendC::DataCopyParams(pass.rows, 1, 0, width - 1));
            AscendC::PipeBarrier<PIPE_V>();
            for (uint32_t filled = 1; filled < width; filled *= 2) {
                uint32_t length = width - filled < filled ? width - filled : filled;
                AscendC::DataCopyParams copy(pass.rows, length, width - length, width - length);
                AscendC::DataCopy(out[filled * BLOCK], out, copy);
                AscendC::PipeBarrier<PIPE_V>();
            }
        }
    };

    template <class Resource>
    CATLASS_DEVICE Callbacks get_callbacks(Resource& resource, uint32_t& ubOffset, uint32_t computeLength) {
        // A pass has at most computeLength / 32 rows, and Brcb writes eight blocks at a time.
        uint32_t blockElements = AXIS == Axis::M ? (computeLength / 32 + BLOCK) * BLOCK : 0;
        return {{},
                {{}, TakeUb<ElementInput>(resource, ubOffset, LONGEST), &params},
                TakeUb<half>(resource, ubOffset, LONGEST),
                TakeUb<Element>(resource, ubOffset, LONGEST),
                TakeUb<Element>(resource, ubOffset, blockElements),
                TakeUb<Element>(resource, ubOffset, computeLength)};
    }
};

template <class Element, class ElementInput, uint32_t LONGEST>
using VisitorRowBroadcast = VisitorBroadcast<Element, ElementInput, Axis::N, LONGEST>;

template <class Element, class ElementInput, uint32_t LONGEST>
using VisitorColumnBroadcast = VisitorBroadcast<Element, ElementInput, Axis::M, LONGEST>;

} // namespace Catgen

#endif
