// Stands in for the CATLASS header of this name, which the wheel lacks: BlockMmadTla names catgen's main loop.
#pragma once

#include "catlass/gemm/dispatch_policy.hpp"

#include "../../../../device/catgen/main_loop.hpp"
#include "../../stand_in.hpp"

namespace Catlass::Gemm::Block {

template <class Policy, class L1TileShape, class L0TileShape, class ElementA, class ElementB, class ElementC,
          class ElementBias = void,
          class TileCopy = Tile::PackedTileCopyTla<typename Policy::ArchTag, ElementA, layout::RowMajor, ElementB,
                                                   layout::RowMajor, ElementC, layout::RowMajor, ElementBias>>
struct BlockMmadTla {
    CATGEN_STAND_IN_TAKES("MmadPingpong on the Ascend 950, with no resident L1 and no bias", DEPENDENT_FALSE<Policy>);
};

#if CATLASS_ARCH == 3510
template <bool UNIT_FLAG, bool HF32, uint32_t L0C, uint32_t L1A, uint32_t L1B, uint32_t L0A, uint32_t L0B,
          class L1TileShape_, class L0TileShape_, class ElementA_, class ElementB_, class ElementC_, class TileCopy>
struct BlockMmadTla<MmadPingpong<Arch::Ascend950, UNIT_FLAG, HF32, L0C, false, L1A, L1B, L0A, L0B>, L1TileShape_,
                    L0TileShape_, ElementA_, ElementB_, ElementC_, void, TileCopy> {
    using ArchTag = Arch::Ascend950;
    using L1TileShape = L1TileShape_;
    using L0TileShape = L0TileShape_;
    using ElementA = ElementA_;
    using ElementB = ElementB_;
    using ElementC = ElementC_;
    using LayoutA = typename TileCopy::LayoutA;
    using LayoutB = typename TileCopy::LayoutB;
    using LayoutC = typename TileCopy::LayoutC;

    CATLASS_DEVICE explicit BlockMmadTla(Arch::Resource<ArchTag>& /*resource*/) {}

protected:
    int32_t l0CEventList[Max(L0C, 1U)] = {UNIT_FLAG ? -1 : 0}; // CATLASS leaves it unset with the unit flag

private:
    template <class, class, class, bool>
    friend class Catgen::StandIn::VisitorKernel;

    using TagA = typename TileCopy::LayoutTagA;
    using TagB = typename TileCopy::LayoutTagB;
    using ToGm = Tile::PackedTileCopyTla<ArchTag, ElementA, TagA, ElementB, TagB, ElementC, layout::RowMajor>;
    using ToUb = Tile::PackedTileCopyTlaToUB<ArchTag, ElementA, TagA, ElementB, TagB, ElementC, layout::RowMajor, void,
                                             Tile::CopyL0CToUBMode::SPLIT_M>;
    static constexpr bool STORES_TO_UB = std::is_same_v<TileCopy, ToUb>;
    static constexpr bool HAS_UNIT_FLAG = UNIT_FLAG;
    static constexpr bool IS_INT8 = std::is_same_v<ElementA, int8_t>;
    static constexpr uint32_t M = tla::get<0>(L1TileShape{}), N = tla::get<1>(L1TileShape{});
    static constexpr uint32_t K = tla::get<2>(L1TileShape{}), L0_K = tla::get<2>(L0TileShape{});
    static constexpr uint32_t GRAIN = IS_INT8 ? 32 : 16;

    CATGEN_STAND_IN_TAKES("2 or 3 L1 stages, the same for A and B", L1A == L1B && L1A >= 2 && L1A <= 3);
    CATGEN_STAND_IN_TAKES("1 to 3 L0 stages, the same for A and B", L0A == L0B && L0A >= 1 && L0A <= 3);
    CATGEN_STAND_IN_TAKES("1 to 4 L0C stages", L0C >= 1 && L0C <= 4);
    CATGEN_STAND_IN_TAKES("a unit flag with float operands and one L0C stage", !UNIT_FLAG || (!IS_INT8 && L0C == 1));
    CATGEN_STAND_IN_TAKES("HF32 with float operands", !HF32 || std::is_same_v<ElementA, float>);
    CATGEN_STAND_IN_TAKES(
        "A and B of one type: half, bfloat16_t, float or int8_t",
        std::is_same_v<ElementA, ElementB>&& Catgen::StandIn::IS_ONE_OF<ElementA, half, bfloat16_t, float, int8_t>);
    CATGEN_STAND_IN_TAKES("a C of the accumulator's type",
                          std::is_same_v<ElementC, typename TileCopy::ElementAccumulator>);
    CATGEN_STAND_IN_TAKES("a plain row-major store: to GM, or to UB with SPLIT_M",
                          Catgen::StandIn::IS_ONE_OF<TileCopy, ToGm, ToUb>);
    CATGEN_STAND_IN_TAKES("row-major and column-major operands, and a zN B",
                          Catgen::StandIn::IS_ONE_OF<TagA, layout::RowMajor, layout::ColumnMajor>&&
                              Catgen::StandIn::IS_ONE_OF<TagB, layout::RowMajor, layout::ColumnMajor, layout::zN>);
    CATGEN_STAND_IN_TAKES("int8 with a row-major A and a column-major B",
                          !IS_INT8 ||
                              (std::is_same_v<TagA, layout::RowMajor> && std::is_same_v<TagB, layout::ColumnMajor>));
    CATGEN_STAND_IN_TAKES("an L0 tile with the M and N of the L1 tile, and at most its K",
                          tla::get<0>(L0TileShape{}) == M && tla::get<1>(L0TileShape{}) == N && L0_K <= K);
    CATGEN_STAND_IN_TAKES("tiles of whole fractals", M > 0 && N > 0 && L0_K > 0 && (M | N | K | L0_K) % GRAIN == 0);
    CATGEN_STAND_IN_TAKES("a tile whose half fits the start of UB",
                          !STORES_TO_UB || M * RoundUp<BYTE_PER_C0>(N) * sizeof(ElementC) <= ArchTag::L0C_SIZE);

    using LoadA = Catgen::Load<Catgen::Operand::A, ArchTag, ElementA, TagA, L1TileShape, L0TileShape>;
    using LoadB = Catgen::Load<Catgen::Operand::B, ArchTag, ElementB, TagB, L1TileShape, L0TileShape>;
    using Loop = Catgen::MainLoop<Catgen::FillZero, LoadA, LoadB, Catgen::Mma<LoadA, HF32, UNIT_FLAG>,
                                  Catgen::Store<ArchTag, ElementC>, Catgen::Stages<L1A, L0A, L0C>, 0, false>;

    CATLASS_DEVICE bool HasEventId() const { return l0CEventList[0] == 0; }
};
#endif

} // namespace Catlass::Gemm::Block
