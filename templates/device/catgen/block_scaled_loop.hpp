// Float scales by blocks, on the Ascend 950. The cube cannot apply them, so it multiplies one piece of K at a time,
// within which no scale changes, and hands each product to the vector cores. They scale it and hold the sum in UB.
#ifndef CATGEN_BLOCK_SCALED_LOOP_HPP
#define CATGEN_BLOCK_SCALED_LOOP_HPP

#include "catlass/arch/resource.hpp"
#include "tla/tensor.hpp"

#include "block_scales.hpp"
#include "flags.hpp"

namespace Catgen {

// Runs Loop on each piece of DEPTH along K. The sum lies at the start of UB, where a UbWorkspace has its tile, and the
// rest of that workspace holds two pieces and the scales.
template <class Loop, class ScalesA, class ScalesB, class Columns, uint32_t DEPTH, bool K_STAGGER>
class BlockScaledLoop : public Loop {
    using Resource = Catlass::Arch::Resource<typename Loop::ArchTag>;

public:
    static constexpr bool SUMS_IN_UB = true;

    CATLASS_DEVICE explicit BlockScaledLoop(Resource& resource) : Loop(resource) {}

    CATLASS_DEVICE void Seek(Stretch const& next) { stretch = next; }

    // Every call leaves it empty.
    template <class Target>
    struct Backlog {};

    template <class Target>
    CATLASS_DEVICE void Drain(Backlog<Target>& /*backlog*/) {}

    // The cube core's part. It stores nothing to the target.
    template <class Target, class TensorA, class TensorB>
    CATLASS_DEVICE void operator()(Backlog<Target>& /*backlog*/, TensorA const& a, TensorB const& b,
                                   Target const& target, Catlass::GemmCoord const& shape) {
        typename Loop::template Backlog<Piece> backlog;
        Pieces pieces(stretch, AscendC::GetBlockIdx());
        target.BeforeStore();
        for (uint32_t turn = 0; turn < pieces.count; ++turn) {
            uint32_t start = pieces.At(turn);
            uint32_t kStart = Max(start, stretch.kStart) - stretch.kStart;
            uint32_t k = Min(start + STEP, stretch.kEnd) - stretch.kStart - kStart;
            Piece piece{this->resource.ubBuf.template GetBufferByByte<float>(PieceStart(turn)), shape.m(), shape.n(),
                        turn % 2};
            Loop::operator()(backlog, tla::GetTile(a, tla::MakeCoord(0U, kStart), tla::MakeShape(shape.m(), k)),
                             Columns::Part(b, shape.n(), kStart, k), piece,
                             Catlass::GemmCoord(shape.m(), shape.n(), k));
        }
        Loop::Drain(backlog);
        target.AfterStore();
    }

    // A vector core's part. The stretch's tile is that core's half of the rows, and may be empty.
    CATLASS_DEVICE static void Sum(Resource& resource, Stretch const& stretch) {
        auto ub = resource.ubBuf.template GetBufferByByte<uint8_t>(0);
        Pieces pieces(stretch, AscendC::GetBlockIdx() / AscendC::GetSubBlockNum());
        for (uint32_t turn = 0; turn < Min(pieces.count, 2U); ++turn) {
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_V>(FlagIds::PIECE_READ + turn);
        }
        bool hasRows = stretch.tile.m > 0;
        if (hasRows) {
            Fetch(ub, stretch, pieces, 0);
        }
        for (uint32_t turn = 0; turn < pieces.count; ++turn) {
            if (hasRows) {
                Prepare(ub, stretch, pieces, turn);
            }
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_V>(FlagIds::PIECE_STORED + turn % 2);
            if (hasRows && turn == 0) {
                Add<true>(ub, stretch.tile, turn);
            } else if (hasRows) {
                Add<false>(ub, stretch.tile, turn);
            }
            if (turn + 2 < pieces.count) {
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_V>(FlagIds::PIECE_READ + turn % 2);
            }
        }
    }

    // The parts of a split K meet in GM, in slots whose rows are as far apart as those of the sum.
    template <class Tensor>
    CATLASS_DEVICE static void ToGm(Resource& resource, Tensor const& slot) {
        if (uint32_t length = Length(slot); length > 0) {
            Order<Event::V_MTE3>();
            AscendC::DataCopy(slot.data(), resource.ubBuf.template GetBufferByByte<float>(0), length);
            AscendC::PipeBarrier<PIPE_ALL>();
        }
    }

    template <class Tensor>
    CATLASS_DEVICE static void FromGm(Resource& resource, Tensor const& slot) {
        if (uint32_t length = Length(slot); length > 0) {
            AscendC::PipeBarrier<PIPE_ALL>();
            AscendC::DataCopy(resource.ubBuf.template GetBufferByByte<float>(0), slot.data(), length);
            Order<Event::MTE2_V>();
        }
    }

private:
    using Event = AscendC::HardEvent;
    using Bytes = AscendC::LocalTensor<uint8_t>;

    static constexpr uint32_t STEP = DEPTH != 0 ? DEPTH : Blocks::WHOLE;
    // A load takes a whole register, and so may read past the last row.
    static constexpr uint32_t TILE_BYTES =
        (tla::get<0>(typename Loop::L1TileShape{}) / 2 * tla::get<1>(typename Loop::L1TileShape{}) + Blocks::LANES) *
        sizeof(float);
    static constexpr uint32_t SCALES_A = 3 * TILE_BYTES;
    static constexpr uint32_t SCALES_B = SCALES_A + ScalesA::UB_BYTES;
    static_assert(SCALES_B + ScalesB::UB_BYTES <= Loop::ArchTag::L0C_SIZE / 2, "The sums do not fit the UB workspace");

    // Where the product of one piece goes.
    struct Piece {
        CATLASS_DEVICE auto Tensor() const {
            auto layout = tla::MakeLayout(tla::MakeShape(m, n), tla::MakeStride(int64_t{Pitch(n)}, tla::Int<1>{}));
            return tla::MakeTensor(ub, layout, Catlass::Arch::PositionUB{});
        }

        CATLASS_DEVICE void BeforeStore() const {
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_FIX>(FlagIds::PIECE_READ + buffer);
        }

        CATLASS_DEVICE void AfterStore() const {
            AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_FIX>(FlagIds::PIECE_STORED + buffer);
        }

        AscendC::LocalTensor<float> ub;
        uint32_t m;
        uint32_t n;
        uint32_t buffer;
    };

    // The order in which the cores of a block take the pieces of a stretch. Staggering turns each group round.
    struct Pieces {
        CATLASS_DEVICE Pieces(Stretch const& stretch, uint32_t core)
            : first(stretch.kStart / STEP), count((stretch.kEnd - 1) / STEP - first + 1), lead(K_STAGGER ? core : 0) {}

        CATLASS_DEVICE uint32_t InGroup(uint32_t group) const {
            return Min(count - group * Blocks::GROUP, Blocks::GROUP);
        }

        CATLASS_DEVICE uint32_t StartOf(uint32_t group) const { return (first + group * Blocks::GROUP) * STEP; }

        CATLASS_DEVICE uint32_t At(uint32_t turn) const {
            uint32_t group = turn / Blocks::GROUP;
            return StartOf(group) + (turn % Blocks::GROUP + lead) % InGroup(group) * STEP;
        }

        uint32_t first;
        uint32_t count;
        uint32_t lead;
    };

    CATLASS_DEVICE static uint32_t Pitch(uint32_t n) { return RoundUp<Catlass::BYTE_PER_C0>(n); }

    CATLASS_DEVICE static uint32_t PieceStart(uint32_t turn) { return (1 + turn % 2) * TILE_BYTES; }

    template <class Tensor>
    CATLASS_DEVICE static uint32_t Length(Tensor const& slot) {
        return tla::get<0>(slot.shape()) * tla::get<0>(slot.stride());
    }

    CATLASS_DEVICE static void Fetch(Bytes const& ub, Stretch const& stretch, Pieces const& pieces, uint32_t group) {
        uint32_t kFirst = pieces.StartOf(group);
        uint32_t kLast = kFirst + (pieces.InGroup(group) - 1) * STEP;
        Order<Event::V_S>(); // a row program holds every flag from V to MTE2
        ScalesA::Fetch(ub[SCALES_A], group % 2, stretch.OfA(), stretch.whole.k(), kFirst, kLast);
        ScalesB::Fetch(ub[SCALES_B], group % 2, stretch.OfB(), stretch.whole.k(), kFirst, kLast);
        AscendC::SetFlag<Event::MTE2_V>(group % 2);
    }

    CATLASS_DEVICE static void Prepare(Bytes const& ub, Stretch const& stretch, Pieces const& pieces, uint32_t turn) {
        uint32_t group = turn / Blocks::GROUP;
        if (turn % Blocks::GROUP == 0) {
            if (turn + Blocks::GROUP < pieces.count) {
                Fetch(ub, stretch, pieces, group + 1);
            }
            AscendC::WaitFlag<Event::MTE2_V>(group % 2);
            ScalesA::Widen(ub[SCALES_A], group % 2);
            ScalesB::Widen(ub[SCALES_B], group % 2);
        }
        ScalesA::Spread(ub[SCALES_A], group % 2, stretch.OfA(), pieces.StartOf(group), pieces.At(turn));
        ScalesB::Spread(ub[SCALES_B], group % 2, stretch.OfB(), pieces.StartOf(group), pieces.At(turn));
    }

    template <bool FIRST>
    CATLASS_DEVICE static void Add(Bytes const& ub, Tile const& rows, uint32_t turn) {
        using Blocks::Floats;
        asc_vf_call<Blocks::AddScaled<FIRST>>(Floats(ub), Floats(ub[PieceStart(turn)]), Floats(ub[SCALES_A]),
                                              Floats(ub[SCALES_B]), static_cast<uint16_t>(rows.m), rows.span,
                                              static_cast<uint16_t>(CeilDiv<Blocks::LANES>(rows.span)),
                                              Pitch(rows.span));
    }

    Stretch stretch = {};
};

} // namespace Catgen

#endif // CATGEN_BLOCK_SCALED_LOOP_HPP
