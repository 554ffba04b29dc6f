// The steps of a main loop: fill, load, mma and store. Each works on one block and has no loop and no flag of its own.
#ifndef CATGEN_MMA_STEPS_HPP
#define CATGEN_MMA_STEPS_HPP

#include <type_traits>

#include "catlass/arch/arch.hpp"
#include "catlass/catlass.hpp"
#include "catlass/gemm/tile/tile_copy.hpp"
#include "catlass/gemm/tile/tile_mmad.hpp"
#include "tla/layout.hpp"
#include "tla/tensor.hpp"

namespace Catgen {

// The accumulator starts at zero. The cube does that as a part of the first mma.
struct FillZero {
    using Element = void;
    static constexpr bool HAS_BIAS = false;
    static constexpr uint32_t L1_BYTES = 0;
};

// The accumulator starts as a row of N values, which reaches the cube through L1 and the bias table.
template <class ArchTag, class Element_, uint32_t N>
struct FillBias {
    using Element = Element_;
    static constexpr bool HAS_BIAS = true;
    // The bias table is filled in pairs of 32-byte blocks.
    static constexpr uint32_t GRAIN = 2 * Catlass::BYTE_PER_C0 / sizeof(Element);
    static constexpr uint32_t L1_BYTES = (N + GRAIN - 1) / GRAIN * GRAIN * sizeof(Element);

    template <class TensorBias>
    CATLASS_DEVICE static void ToL1(AscendC::LocalTensor<Element> const& l1, TensorBias const& bias, uint32_t n) {
        // As a matrix of one row, since the plain copy would read on to the next 32 bytes of GM.
        AscendC::Nd2NzParams row;
        row.ndNum = 1;
        row.nValue = 1;
        row.dValue = n;
        row.srcNdMatrixStride = 0;
        row.srcDValue = n;
        row.dstNzC0Stride = 1;
        row.dstNzNStride = 1;
        row.dstNzMatrixStride = 0;
        AscendC::DataCopy(l1, bias.data()[bias.layout()(bias.coord())], row);
    }

    template <class Accumulator>
    CATLASS_DEVICE static void ToTable(AscendC::LocalTensor<Accumulator> const& table,
                                       AscendC::LocalTensor<Element> const& l1, uint32_t n) {
        using Vector = Catlass::layout::VectorLayout;
        using InL1 = Catlass::Gemm::GemmType<Element, Vector, AscendC::TPosition::A1>;
        using InTable = Catlass::Gemm::GemmType<Accumulator, Vector, AscendC::TPosition::C2>;
        Vector padded(RoundUp<GRAIN>(n));
        Catlass::Gemm::Tile::CopyL1ToBT<ArchTag, InL1, InTable>{}(table, l1, padded, padded);
    }
};

enum class Operand { A, B };

// Takes one operand from GM to L1, a chunk of K at a time, and from there to L0A or L0B, a block at a time.
template <Operand SIDE, class ArchTag_, class Element_, class LayoutTag, class L1TileShape_, class L0TileShape_>
class Load {
    static constexpr bool IS_A = SIDE == Operand::A;
    using Copies = Catlass::Gemm::Tile::PackedTileCopyTla<ArchTag_, Element_, LayoutTag, Element_, LayoutTag, Element_,
                                                          Catlass::layout::RowMajor>;
    using LayoutTagL0 = std::conditional_t<IS_A, typename Copies::LayoutTagL0A, typename Copies::LayoutTagL0B>;
    using PositionL0 = std::conditional_t<IS_A, Catlass::Arch::PositionL0A, Catlass::Arch::PositionL0B>;

public:
    using ArchTag = ArchTag_;
    using Element = Element_;
    using L1TileShape = L1TileShape_;
    using L0TileShape = L0TileShape_;
    using Layout = typename Copies::LayoutA;
    using LayoutTagL1 = std::conditional_t<IS_A, typename Copies::LayoutTagL1A, typename Copies::LayoutTagL1B>;
    using Accumulator = typename Copies::ElementAccumulator;

    // The edge that is not K: M for A, and N for B.
    static constexpr uint32_t EDGE = tla::get<(IS_A ? 0 : 1)>(L1TileShape{});
    static constexpr uint32_t L1_K = tla::get<2>(L1TileShape{});
    static constexpr uint32_t L0_K = tla::get<2>(L0TileShape{});
    static constexpr uint32_t L1_BYTES = EDGE * L1_K * Catlass::SizeOfBits<Element>::value / 8;
    static constexpr uint32_t L0_BYTES = EDGE * L0_K * Catlass::SizeOfBits<Element>::value / 8;

    // The edge as the cube is to see it.
    CATLASS_DEVICE static uint32_t Padded(uint32_t edge) {
        using Untransposed = std::conditional_t<IS_A, Catlass::layout::zN, Catlass::layout::nZ>;
        if constexpr (sizeof(Element) == 1 && !std::is_same_v<LayoutTagL1, Untransposed>) {
            // Bytes are transposed in squares of 32. On a shorter edge, one copy would spill into the next one's place.
            return RoundUp<Catlass::BYTE_PER_C0>(edge);
        } else if constexpr (IS_A && std::is_same_v<ArchTag, Catlass::Arch::AtlasA2>) {
            return edge == 1 ? Catlass::C0_NUM_PER_FRACTAL : edge; // a single row would be read as a flat vector
        } else {
            return edge;
        }
    }

    // Whether a chunk may bypass L2. Rows shorter than a line are better fetched together with their neighbours.
    CATLASS_DEVICE static bool FillsLines(uint32_t edge) {
        constexpr uint32_t LINE_BYTES = CATLASS_ARCH == 2201 ? 512 : 128;
        using AlongEdge = std::conditional_t<IS_A, Catlass::layout::ColumnMajor, Catlass::layout::RowMajor>;
        uint32_t run = std::is_same_v<LayoutTag, AlongEdge> ? edge : L1_K;
        return std::is_same_v<LayoutTag, Catlass::layout::zN> ||
               run * Catlass::SizeOfBits<Element>::value >= Catlass::BytesToBits(LINE_BYTES);
    }

    template <class TensorGm>
    CATLASS_DEVICE static void ToL1(AscendC::LocalTensor<Element> const& l1, TensorGm const& gm, uint32_t edge,
                                    uint32_t kStart, uint32_t k) {
        CopyToL1<TensorGm>{}(InL1(l1), Slice(gm, edge, kStart, k));
    }

    // What else a chunk needs in L1, whoever brought the chunk itself.
    CATLASS_DEVICE static void Beside(AscendC::LocalTensor<Element> const& /*l1*/, uint32_t /*edge*/,
                                      uint32_t /*kStart*/, uint32_t /*k*/) {}

    // A chunk of B from one of its columns on, which starts a fractal.
    CATLASS_DEVICE static AscendC::LocalTensor<Element> From(AscendC::LocalTensor<Element> const& l1, uint32_t column) {
        return l1[InL1(l1).layout()(tla::MakeCoord(0U, column))];
    }

    CATLASS_DEVICE static auto ToL0(AscendC::LocalTensor<Element> const& l0, AscendC::LocalTensor<Element> const& l1,
                                    uint32_t edge, uint32_t kStart, uint32_t k) {
        using Copy = std::conditional_t<IS_A, typename Copies::CopyL1ToL0A, typename Copies::CopyL1ToL0B>;
        uint32_t rows = IS_A ? edge : k;
        uint32_t columns = IS_A ? k : edge;
        auto block = tla::MakeTensor(l0, tla::MakeLayout<Element, LayoutTagL0>(rows, columns), PositionL0{});
        Copy{}(block, Slice(InL1(l1), edge, kStart, k));
        return block;
    }

protected:
    template <class TensorGm>
    using CopyToL1 = std::conditional_t<IS_A, typename Copies::template CopyGmToL1A<TensorGm>,
                                        typename Copies::template CopyGmToL1B<TensorGm>>;

    CATLASS_DEVICE static auto InL1(AscendC::LocalTensor<Element> const& l1) {
        auto layout =
            tla::MakeLayout<Element, LayoutTagL1>(tla::Int<(IS_A ? EDGE : L1_K)>{}, tla::Int<(IS_A ? L1_K : EDGE)>{});
        return tla::MakeTensor(l1, layout, Catlass::Arch::PositionL1{});
    }

    template <class Tensor>
    CATLASS_DEVICE static auto Slice(Tensor const& tensor, uint32_t edge, uint32_t kStart, uint32_t k) {
        if constexpr (IS_A) {
            return tla::GetTile(tensor, tla::MakeCoord(0U, kStart), tla::MakeShape(edge, k));
        } else {
            return tla::GetTile(tensor, tla::MakeCoord(kStart, 0U), tla::MakeShape(k, edge));
        }
    }
};

// Lays a strip of each of B's windows side by side in L1. From there on they are one tile. Columns is a SideBySide.
template <class LoadB, class Columns>
struct LoadWindows : LoadB {
    template <class Strip>
    CATLASS_DEVICE static void ToL1(AscendC::LocalTensor<typename LoadB::Element> const& l1, Strip const& strip,
                                    uint32_t /*edge*/, uint32_t kStart, uint32_t k) {
        for (uint32_t window = 0; window < Columns::COUNT; ++window) {
            auto place = Columns::At(window, strip.n, strip.column, strip.width);
            auto shape = tla::MakeShape(k, place.skew + place.width);
            auto from = tla::GetTile(strip.b, tla::MakeCoord(strip.kStart + kStart, place.inB), shape);
            auto to = tla::GetTile(LoadB::InL1(l1), tla::MakeCoord(0U, place.inTile), shape);
            typename LoadB::template CopyToL1<decltype(from)>{}(to, from);
        }
    }
};

// Y += A * B on one block. With the unit flag, the store may start on a fractal as soon as the last mma has left it.
template <class LoadA, bool HF32_, bool UNIT_FLAG_>
struct Mma
    : Catlass::Gemm::Tile::TileMmadTla<typename LoadA::ArchTag, typename LoadA::Element, typename LoadA::LayoutTagL1> {
    static constexpr bool HF32 = HF32_;
    static constexpr bool UNIT_FLAG = UNIT_FLAG_;

    CATLASS_DEVICE Mma() {}

    // 2 keeps the fractal with the cube, and 3 hands it over.
    CATLASS_DEVICE static uint8_t UnitFlag(bool last) { return UNIT_FLAG ? (last ? 3 : 2) : 0; }
};

// Takes the accumulator out of L0C: to GM, or half of its rows to the UB of each vector core.
template <class ArchTag, class Element_, bool RELU = false, bool IN_HALVES_ = false>
struct Store {
    using Element = Element_;
    static constexpr bool IN_HALVES = IN_HALVES_; // along N; see MainLoop

    template <class TensorC, class TensorL0C>
    CATLASS_DEVICE static void From(TensorL0C const& accumulator, TensorC const& c, uint8_t unitFlag) {
        namespace Tile = Catlass::Gemm::Tile;
        constexpr auto AS_IS = Tile::ScaleGranularity::NO_QUANT;
        if constexpr (TensorC::position == AscendC::TPosition::GM) {
            Tile::CopyL0CToGmTla<ArchTag, TensorL0C, TensorC, AS_IS, RELU>{}(c, accumulator, unitFlag);
        } else {
#if CATLASS_ARCH == 3510
            constexpr auto HALVES = Tile::CopyL0CToUBMode::SPLIT_M;
            Tile::CopyL0CToUBTla<ArchTag, TensorL0C, TensorC, HALVES, AS_IS, RELU>{}(c, accumulator, unitFlag);
#else
            static_assert(DEPENDENT_FALSE<TensorC>, "Only the Ascend 950 can store L0C to UB");
#endif
        }
    }
};

} // namespace Catgen

#endif // CATGEN_MMA_STEPS_HPP
