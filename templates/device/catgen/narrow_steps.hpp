// The MMA steps of FP8 and FP4 on the Ascend 950, with and without MX scales.
#ifndef CATGEN_NARROW_STEPS_HPP
#define CATGEN_NARROW_STEPS_HPP

#include "catlass/gemm/helper.hpp"

#include "addresses.hpp"
#include "columns.hpp"
#include "mma_steps.hpp"
#include "stretch.hpp"

namespace Catgen {

// The cube takes MX scales in pairs, each of which covers this much of K.
constexpr uint32_t MX_PAIR = 64;

// It leaves the edge as it is, because under the unit flag the store must read each fractal that the cube wrote.
template <Operand SIDE, class ArchTag, class Element, class LayoutTag, class L1TileShape, class L0TileShape>
class NarrowLoad : public Load<SIDE, ArchTag, Element, LayoutTag, L1TileShape, L0TileShape> {
    using Base = Load<SIDE, ArchTag, Element, LayoutTag, L1TileShape, L0TileShape>;

public:
    static constexpr bool IS_A = SIDE == Operand::A;
    static constexpr bool TRANSPOSES = std::is_same_v<LayoutTag, Catlass::layout::ColumnMajor> == IS_A;
    // The elements in a row of a fractal, and so the edge of the squares in which fractals are transposed.
    static constexpr uint32_t ROW = Catlass::BytesToBits(Catlass::BYTE_PER_C0) / Catlass::SizeOfBits<Element>::value;

    CATLASS_DEVICE static uint32_t Padded(uint32_t edge) { return edge; }

    CATLASS_DEVICE static auto ToL0(AscendC::LocalTensor<Element> const& l0, AscendC::LocalTensor<Element> const& l1,
                                    uint32_t edge, uint32_t kStart, uint32_t k) {
        auto params = FirstCopy(edge, kStart, k);
        AscendC::LoadData(l0, l1, params);
        CopyRest(l0, l1, params, k);
        return InL0(l0, edge, k);
    }

protected:
    static constexpr uint32_t LINES = Catlass::C0_NUM_PER_FRACTAL;

    // All of the block, unless its edge ends within a square. Then it is only the first row of squares.
    CATLASS_DEVICE static AscendC::LoadData2DParamsV2 FirstCopy(uint32_t edge, uint32_t kStart, uint32_t k) {
        uint32_t fractals = CeilDiv<LINES>(edge);
        AscendC::LoadData2DParamsV2 params;
        params.dstStride = fractals;
        params.ifTranspose = TRANSPOSES;
        if constexpr (TRANSPOSES) {
            params.mStartPosition = kStart / LINES;
            params.kStartPosition = 0;
            params.mStep = (fractals * LINES % ROW == 0 ? RoundUp<ROW>(k) : ROW) / LINES;
            params.kStep = CeilDiv<ROW>(edge);
            params.srcStride = Base::L1_K / LINES;
        } else {
            params.mStartPosition = 0;
            params.kStartPosition = kStart / ROW;
            params.mStep = fractals;
            params.kStep = CeilDiv<ROW>(k);
            params.srcStride = Base::EDGE / LINES;
        }
        return params;
    }

    // Each row of squares spills into the place of the next, which must therefore come after it.
    CATLASS_DEVICE static void CopyRest(AscendC::LocalTensor<Element> const& l0,
                                        AscendC::LocalTensor<Element> const& l1, AscendC::LoadData2DParamsV2 params,
                                        uint32_t k) {
        if constexpr (TRANSPOSES) {
            for (uint32_t done = params.mStep * LINES; done < k; done += ROW) {
                params.mStartPosition = params.mStartPosition + ROW / LINES;
                AscendC::PipeBarrier<PIPE_MTE1>();
                AscendC::LoadData(l0[done * params.dstStride * LINES], l1, params);
            }
        }
    }

    template <class Held>
    CATLASS_DEVICE static auto InL0(AscendC::LocalTensor<Held> const& l0, uint32_t edge, uint32_t k) {
        if constexpr (IS_A) {
            return tla::MakeTensor(l0, tla::MakeLayout<Element, Catlass::layout::zN>(edge, k),
                                   Catlass::Arch::PositionL0A{});
        } else {
            return tla::MakeTensor(l0, tla::MakeLayout<Element, Catlass::layout::nZ>(k, edge),
                                   Catlass::Arch::PositionL0B{});
        }
    }
};

// Brings MX scales along with the operand that Data loads. Those of one chunk would be a few bytes to a line, so they
// come for SPAN of K at a time. Each of the STAGES of L1 has room for a span, and the spans take those rooms in turn.
template <class Data, class Columns, uint32_t SPAN, uint32_t STAGES>
class MxLoad : public Data {
    using Pair = half; // as the copies see it
    static constexpr uint32_t LINES = Catlass::C0_NUM_PER_FRACTAL;
    static constexpr uint32_t PAIRS = SPAN / MX_PAIR;
    static_assert(Data::L0_K % MX_PAIR == 0 && Data::L1_K % MX_PAIR == 0 && SPAN % Data::L1_K == 0,
                  "A block has whole pairs of scales, and a span has whole chunks");

public:
    using Element = typename Data::Element;
    static constexpr uint32_t DATA_BYTES = Data::L1_BYTES;
    static constexpr uint32_t L1_BYTES = DATA_BYTES + Data::EDGE * PAIRS * sizeof(Pair);

    CATLASS_DEVICE void SetRooms(AscendC::LocalTensor<Pair> const& first, uint32_t bytesApart) {
        rooms = first;
        roomStride = bytesApart / sizeof(Pair);
    }

    CATLASS_DEVICE void Seek(Stretch const& next) {
        stretch = next;
        spanStart = spanEnd = 0;
    }

    CATLASS_DEVICE void Beside(AscendC::LocalTensor<Element> const& l1, uint32_t edge, uint32_t kStart, uint32_t k) {
        ZeroTail(l1, edge, k);
        if (kStart < spanStart || kStart >= spanEnd) {
            room = (room + 1) % STAGES;
            spanStart = kStart;
            spanEnd = Min(kStart + SPAN, stretch.kEnd - stretch.kStart);
            SpanToL1();
        }
        filled = (filled + 1) % STAGES;
        chunks[filled] = {room, (kStart - spanStart) / MX_PAIR};
    }

    CATLASS_DEVICE auto ToL0(AscendC::LocalTensor<Element> const& l0, AscendC::LocalTensor<Element> const& l1,
                             uint32_t edge, uint32_t kStart, uint32_t k) {
        if (kStart == 0) {
            drained = (drained + 1) % STAGES;
        }
        k = RoundUp<MX_PAIR>(k);
        AscendC::LoadData2DMxParams beside;
        beside.xStartPosition = 0;
        beside.yStartPosition = chunks[drained].firstPair + kStart / MX_PAIR;
        beside.xStep = CeilDiv<LINES>(edge);
        beside.yStep = k / MX_PAIR;
        beside.srcStride = PAIRS;
        beside.dstStride = k / MX_PAIR;
        auto scales = rooms[chunks[drained].room * roomStride].template ReinterpretCast<float8_e8m0_t>();
        auto scaled =
            l0.template ReinterpretCast<typename Catlass::Gemm::helper::GetL0Element<Element, true>::Element>();
        auto params = Data::FirstCopy(edge, kStart, k);
        AscendC::LoadData(scaled, l1, scales, params, beside);
        Data::CopyRest(l0, l1, params, k);
        return Data::InL0(scaled, edge, k);
    }

private:
    // Where the scales of a chunk in L1 are.
    struct Chunk {
        uint32_t room;
        uint32_t firstPair;
    };

    // The cube reads on to the end of the last pair.
    CATLASS_DEVICE static void ZeroTail(AscendC::LocalTensor<Element> const& l1, uint32_t edge, uint32_t k) {
        uint32_t written = Data::TRANSPOSES ? k : RoundUp<Data::ROW>(k);
        uint32_t missing = RoundUp<MX_PAIR>(k) - written;
        if (missing == 0) {
            return;
        }
        AscendC::InitConstValueParams<uint16_t> zeros;
        zeros.repeatTimes = Data::TRANSPOSES ? CeilDiv<Data::ROW>(edge) : 1;
        zeros.blockNum = Data::TRANSPOSES ? missing : edge;
        zeros.dstGap = Data::TRANSPOSES ? Data::L1_K - missing : 0;
        zeros.initValue = 0;
        auto tail = l1[written * (Data::TRANSPOSES ? Data::ROW : Data::EDGE)];
        AscendC::InitConstValue(tail.template ReinterpretCast<uint16_t>(), zeros);
    }

    // In GM the pairs lie in the order of their operand. In L1 a unit of 32 bytes has one pair for each of 16 lines.
    CATLASS_DEVICE void SpanToL1() {
        Lines lines = Data::IS_A ? stretch.OfA() : stretch.OfB();
        uint64_t allPairs = CeilDiv<MX_PAIR>(stretch.whole.k());
        uint64_t firstPair = (stretch.kStart + spanStart) / MX_PAIR;
        auto gm = TensorAt<Pair>(lines.scales, lines.matrix * allPairs * lines.all);
        for (uint32_t window = 0; window < Columns::COUNT; ++window) {
            auto place = Columns::At(window, lines.all, lines.first, lines.count);
            auto to = rooms[room * roomStride + place.inTile * PAIRS];
            std::conditional_t<Data::TRANSPOSES, AscendC::Nd2NzParams, AscendC::Dn2NzParams> copy;
            copy.nValue = CeilDiv<MX_PAIR>(spanEnd - spanStart);
            copy.dValue = place.skew + place.width;
            copy.dstNzC0Stride = PAIRS;
            copy.dstNzNStride = 1;
            copy.dstNzMatrixStride = 0;
            if constexpr (Data::TRANSPOSES) {
                copy.ndNum = 1;
                copy.srcNdMatrixStride = 0;
                copy.srcDValue = lines.all;
                AscendC::DataCopy(to, gm[firstPair * lines.all + place.inB], copy);
            } else {
                copy.dnNum = 1;
                copy.srcDnMatrixStride = 0;
                copy.srcDValue = allPairs;
                AscendC::DataCopy(to, gm[place.inB * allPairs + firstPair], copy);
            }
        }
    }

    AscendC::LocalTensor<Pair> rooms;
    uint32_t roomStride = 0;
    Stretch stretch = {};
    uint32_t room = 0; // that has the newest span
    uint32_t spanStart = 0;
    uint32_t spanEnd = 0;
    Chunk chunks[STAGES] = {};
    uint32_t filled = 0;
    uint32_t drained = 0;
};

// Y += (A * its scales) * (B * its scales) on one block. The types of the blocks tell the cube that there are scales.
template <class LoadA, bool UNIT_FLAG>
struct MxMma : Mma<LoadA, false, UNIT_FLAG> {
    using Plain = Mma<LoadA, false, UNIT_FLAG>;

    template <class C, class A, class B>
    CATLASS_DEVICE void operator()(C const& c, A const& a, B const& b, uint32_t m, uint32_t n, uint32_t k, bool first,
                                   uint8_t unitFlag) {
        Plain::operator()(c, a, b, m, n, RoundUp<MX_PAIR>(k), first, unitFlag);
    }

    template <class C, class A, class B, class Bias>
    CATLASS_DEVICE void operator()(C const& c, A const& a, B const& b, Bias const& bias, uint32_t m, uint32_t n,
                                   uint32_t k, bool first, uint8_t unitFlag) {
        Plain::operator()(c, a, b, bias, m, n, RoundUp<MX_PAIR>(k), first, unitFlag);
    }
};

// A MainLoop whose loads are MxLoads. It tells them where their scales come from, and where they go.
template <class Loop>
class MxLoop : public Loop {
public:
    CATLASS_DEVICE explicit MxLoop(Catlass::Arch::Resource<typename Loop::ArchTag>& resource) : Loop(resource) {
        auto& a = this->loadA;
        auto& b = this->loadB;
        a.SetRooms(resource.l1Buf.template GetBufferByByte<half>(a.DATA_BYTES), a.L1_BYTES);
        b.SetRooms(resource.l1Buf.template GetBufferByByte<half>(Loop::L1_B_START + b.DATA_BYTES), b.L1_BYTES);
    }

    CATLASS_DEVICE void Seek(Stretch const& stretch) {
        this->loadA.Seek(stretch);
        this->loadB.Seek(stretch);
    }
};

} // namespace Catgen

#endif // CATGEN_NARROW_STEPS_HPP
