// The dequantising load: an MMA step whose first half runs on the vector cores. Each of a block's two converts half of
// the lines of every chunk of B, while the cube core multiplies the chunks before it.
#ifndef CATGEN_WEIGHTS_LOAD_HPP
#define CATGEN_WEIGHTS_LOAD_HPP

#include "catlass/arch/resource.hpp"
#include "tla/tensor.hpp"

#include "../columns.hpp"
#include "../flags.hpp"
#include "converter.hpp"

namespace Catgen {

// LoadB takes converted chunks to L0B. The vector cores may use UB from UB_START to UB_END.
template <class LoadB, class Format, class Columns, uint32_t UB_START, uint32_t UB_END>
class LoadWeights : public LoadB {
    static constexpr bool THROUGH_GM = CATLASS_ARCH == 2201;
    static constexpr bool ALONG_K = Format::RUNS_ALONG_K;
    static_assert(std::is_same_v<typename LoadB::LayoutTagL1,
                                 std::conditional_t<ALONG_K, Catlass::layout::nZ, Catlass::layout::zN>>,
                  "The weights must lie in L1 as strips of whole lines");

    static constexpr uint32_t CHUNK_LINES = ALONG_K ? LoadB::EDGE : LoadB::L1_K;
    static constexpr uint32_t CHUNK_RUN = ALONG_K ? LoadB::L1_K : LoadB::EDGE;
    // In whole blocks or registers, and within what the strides and repeats of an instruction can count.
    static constexpr uint32_t GRAIN = THROUGH_GM ? 64 : 128;
    static constexpr uint32_t RUN = Min((CHUNK_RUN / (ALONG_K ? 1 : Columns::COUNT) + GRAIN - 1) / GRAIN * GRAIN, 512U);
    static constexpr uint32_t LINES =
        Weights::FittingLines<Format, typename LoadB::Element, Min(CHUNK_LINES / 2, 128U), RUN, UB_END - UB_START>();

    static constexpr pipe_t READER = THROUGH_GM ? PIPE_MTE2 : PIPE_MTE1;

public:
    using Element = typename LoadB::Element;
    using Converter = Weights::Converter<Format, Element, LINES, RUN>;
    static constexpr bool CONVERTS = true;
    static constexpr uint32_t RING_BYTES = THROUGH_GM ? LoadB::L1_BYTES : 0; // of GM, for each stage of L1

    // On the cube core

    // Until it has started, its L1 may still belong to the kernel before.
    CATLASS_DEVICE static void Open(uint32_t stages) {
        for (uint32_t stage = 0; stage < stages; ++stage) {
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, READER>(FlagIds::CHUNK_READ);
        }
    }

    CATLASS_DEVICE static void FromRing(AscendC::LocalTensor<Element> const& l1, GM_ADDR ring, uint32_t stage,
                                        uint32_t edge, uint32_t k) {
        if constexpr (THROUGH_GM) {
            using Tag = std::conditional_t<ALONG_K, Catlass::layout::ColumnMajor, Catlass::layout::RowMajor>;
            auto layout = tla::MakeLayout<Element, Tag>(LoadB::L1_K, LoadB::EDGE);
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(FlagIds::CHUNK_CONVERTED);
            LoadB::ToL1(l1, tla::MakeTensor(InRing(ring, stage), layout, Catlass::Arch::PositionGM{}), edge, 0, k);
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, READER>(FlagIds::CHUNK_READ);
        }
    }

    CATLASS_DEVICE static void BeforeL0() {
        if constexpr (!THROUGH_GM) {
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, READER>(FlagIds::CHUNK_CONVERTED);
        }
    }

    CATLASS_DEVICE static void AfterL0() {
        if constexpr (!THROUGH_GM) {
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, READER>(FlagIds::CHUNK_READ);
        }
    }

    // On the vector cores

    // A tile's strip of one matrix.
    class Strip {
    public:
        template <class Resource, class Operands, class Tile>
        CATLASS_DEVICE Strip(Resource& resource, Operands const& in, Tile const& tile)
            : converter(resource.ubBuf.template GetBufferByByte<uint8_t>(UB_START), MatrixOf(in, tile.matrix)),
              n(in.problem.shape.n()), column(tile.column), width(tile.n) {}

        // Converts this core's share of `k` rows, for a stage of L1.
        CATLASS_DEVICE void Feed(AscendC::LocalTensor<Element> const& l1, GM_ADDR ring, uint32_t stage, uint32_t kStart,
                                 uint32_t k) {
            hasRoom = false;
            for (uint32_t window = 0; window < Columns::COUNT; ++window) {
                auto place = Columns::At(window, n, column, width);
                uint32_t columns = place.skew + place.width;
                Weights::Piece all = ALONG_K ? Weights::Piece{place.inB, columns, kStart, k}
                                             : Weights::Piece{kStart, k, place.inB, columns};
                if constexpr (THROUGH_GM) {
                    FeedWindow(InRing(ring, stage), all, place.inTile);
                } else {
                    FeedWindow(l1, all, place.inTile);
                }
            }
            AwaitRoom();
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_MTE3>(FlagIds::CHUNK_CONVERTED);
        }

    private:
        template <class Chunk>
        CATLASS_DEVICE void FeedWindow(Chunk const& chunk, Weights::Piece const& all, uint32_t inTile) {
            uint32_t share = CeilDiv<2>(all.lines);
            uint32_t first = AscendC::GetSubBlockIdx() * share, end = Min(first + share, all.lines);
            for (uint32_t line = first, lines = 0; line < end; line += lines) {
                lines =
                    Weights::Together<ALONG_K ? Format::WIDTH : Format::GROUP>(all.line + line, Min(end - line, LINES));
                for (uint32_t start = 0, length = 0; start < all.length; start += length) {
                    length =
                        Weights::Together<ALONG_K ? 0 : Format::WIDTH>(all.start + start, Min(all.length - start, RUN));
                    auto converted = converter.Convert({all.line + line, lines, all.start + start, length});
                    AwaitRoom();
                    Converter::Chip::template Deliver<CHUNK_LINES, CHUNK_RUN>(
                        chunk, converted,
                        {line + (ALONG_K ? inTile : 0), lines, start + (ALONG_K ? 0 : inTile), length});
                    converter.Release();
                }
            }
        }

        // As late as can be, so that the first piece is ready when the cube core lets go of the stage.
        CATLASS_DEVICE void AwaitRoom() {
            if (!hasRoom) {
                AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_MTE3>(FlagIds::CHUNK_READ);
                hasRoom = true;
            }
        }

        Converter converter;
        uint32_t n;
        uint32_t column;
        uint32_t width;
        bool hasRoom = false;
    };

    // No flag may stay raised for the next kernel.
    CATLASS_DEVICE static void Close(uint32_t stages) {
        for (uint32_t stage = 0; stage < stages; ++stage) {
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_MTE3>(FlagIds::CHUNK_READ);
        }
    }

private:
    CATLASS_DEVICE static AscendC::GlobalTensor<Element> InRing(GM_ADDR ring, uint32_t stage) {
        return TensorAt<Element>(ring + stage * RING_BYTES);
    }

    template <class Operands>
    CATLASS_DEVICE static Weights::Matrix MatrixOf(Operands const& in, uint32_t matrix) {
        uint32_t k = in.problem.shape.k(), n = in.problem.shape.n();
        int64_t entries =
            int64_t{Weights::EntryOf<Format::GROUP>(k - 1) + 1} * (Weights::EntryOf<Format::WIDTH>(n - 1) + 1);
        int64_t entryBytes = in.strideB == 0 ? 0 : matrix * entries * sizeof(typename Format::Entry);
        return {in.b + matrix * (in.strideB / int64_t{Format::PER_BYTE}),
                tla::get<(ALONG_K ? 1 : 0)>(in.layoutB.stride()),
                Format::HAS_SCALE ? in.scales.b + entryBytes : nullptr,
                Format::HAS_OFFSET ? in.scales.bOffset + entryBytes : nullptr,
                k,
                n};
    }
};

} // namespace Catgen

#endif // CATGEN_WEIGHTS_LOAD_HPP
