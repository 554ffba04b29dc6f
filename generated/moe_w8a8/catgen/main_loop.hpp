// The main loop: it orders the steps that make one tile of C, and owns their buffers and flags.
#ifndef CATGEN_MAIN_LOOP_HPP
#define CATGEN_MAIN_LOOP_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/gemm_coord.hpp"

#include "feeder.hpp"
#include "mma_steps.hpp"
#include "rooms.hpp"
#include "stretch.hpp"

namespace Catgen {

// How many buffers each level has. A buffer's number is also the id of the flags that guard it.
template <uint32_t L1_, uint32_t L0_, uint32_t L0C_, class RoomsA_ = Rooms<L1_>, class RoomsB_ = Rooms<L1_>>
struct Stages {
    static constexpr uint32_t L1 = L1_;
    static constexpr uint32_t L0 = L0_;
    static constexpr uint32_t L0C = L0C_;
    using RoomsA = RoomsA_;
    using RoomsB = RoomsB_;
    static_assert(RoomsA::COUNT >= L1 && RoomsB::COUNT >= L1, "Each stage of L1 needs a room for A and one for B");
};

// Core c starts at chunk c * STEP of K and wraps around, so that cores which share rows of A or columns of B do not ask
// for the same addresses at the same time. With a STEP of 0, all start at the beginning.
template <uint32_t CHUNK_K, uint32_t STEP>
struct Staggered {
    CATLASS_DEVICE static uint32_t First(uint32_t core, uint32_t k) {
        return STEP != 0 && k > CHUNK_K ? core * STEP % CeilDiv<CHUNK_K>(k) * CHUNK_K : 0;
    }

    CATLASS_DEVICE static uint32_t Next(uint32_t start, uint32_t k) {
        return STEP != 0 && start + CHUNK_K >= k ? 0 : start + CHUNK_K;
    }
};

// Whether the vector cores convert what a load step brings, as in LoadWeights.
template <class Load, class = void>
constexpr bool IS_CONVERTED = false;
template <class Load>
constexpr bool IS_CONVERTED<Load, std::enable_if_t<Load::CONVERTS>> = true;

template <class Load, class = void>
constexpr bool IS_REPACKED = false;
template <class Load>
constexpr bool IS_REPACKED<Load, std::enable_if_t<Load::REPACKED>> = true;

// With PRELOAD, a call returns with its last chunks still in L1, and the next call multiplies them between its own
// first loads.
template <class Fill, class LoadA, class LoadB, class Mma, class Store, class Stages, uint32_t STAGGER, bool PRELOAD>
class MainLoop {
public:
    using ArchTag = typename LoadA::ArchTag;
    using L1TileShape = typename LoadA::L1TileShape;
    using ElementA = typename LoadA::Element;
    using LayoutA = typename LoadA::Layout;
    using ElementB = typename LoadB::Element;
    using LayoutB = typename LoadB::Layout;
    using ElementC = typename Store::Element;
    using LayoutC = Catlass::detail::TagToLayout_t<ElementC, Catlass::layout::RowMajor>;
    using ElementBias = typename Fill::Element;
    static constexpr bool SUMS_IN_UB = false; // see BlockScaledLoop
    static constexpr bool CONVERTS_B = IS_CONVERTED<LoadB>;
    static constexpr bool REPACKS = IS_REPACKED<LoadA> || IS_REPACKED<LoadB>;
    static constexpr uint32_t L1_B_START = Stages::RoomsA::COUNT * LoadA::L1_BYTES;
    using ChunkOrder = Staggered<LoadA::L1_K, STAGGER>;
    using Feeder = std::conditional_t<CONVERTS_B, WeightFeeder<LoadB, ChunkOrder, Stages::L1, L1_B_START>, NoFeeder>;

    // Whether a tile that is an operand's only reader should bypass L2. A repacked operand lies there already.
    CATLASS_DEVICE static bool MayBypassA(uint32_t m) { return !IS_REPACKED<LoadA> && LoadA::FillsLines(m); }

    CATLASS_DEVICE static bool MayBypassB(uint32_t n) { return !IS_REPACKED<LoadB> && LoadB::FillsLines(n); }

    // The GM that each cube core needs for converted chunks of B. The loop gets it in the place of B.
    CATLASS_HOST_DEVICE static constexpr uint32_t RingBytes() {
        if constexpr (CONVERTS_B) {
            return Stages::L1 * LoadB::RING_BYTES;
        } else {
            return 0;
        }
    }

    CATLASS_DEVICE explicit MainLoop(Catlass::Arch::Resource<ArchTag>& resource) : resource(resource) {
        if ASCEND_IS_AIC {
            AscendC::SetHF32Mode(Mma::HF32);
            if constexpr (Mma::UNIT_FLAG) {
                AscendC::SetMMLayoutTransform(true); // finish fractals in the order that a row-major store wants them
            }
            if constexpr (CONVERTS_B) {
                LoadB::Open(Stages::L1);
            }
            for (uint32_t stage = 0; stage < Stages::L1; ++stage) {
                AscendC::SetFlag<Event::MTE1_MTE2>(stage);
            }
            for (uint32_t stage = 0; stage < Stages::L0; ++stage) {
                AscendC::SetFlag<Event::M_MTE1>(stage);
            }
            if constexpr (Fill::HAS_BIAS) {
                AscendC::SetFlag<Event::M_MTE1>(BIAS_TABLE);
            }
            for (uint32_t stage = 0; stage < FLAGGED_L0C_STAGES; ++stage) {
                AscendC::SetFlag<Event::FIX_M>(stage);
            }
        }
    }

    CATLASS_DEVICE ~MainLoop() {
        if ASCEND_IS_AIC {
            for (uint32_t stage = 0; stage < FLAGGED_L0C_STAGES; ++stage) {
                AscendC::WaitFlag<Event::FIX_M>(stage);
            }
            if constexpr (Fill::HAS_BIAS) {
                AscendC::WaitFlag<Event::M_MTE1>(BIAS_TABLE);
            }
            for (uint32_t stage = 0; stage < Stages::L0; ++stage) {
                AscendC::WaitFlag<Event::M_MTE1>(stage);
            }
            for (uint32_t stage = 0; stage < Stages::L1; ++stage) {
                AscendC::WaitFlag<Event::MTE1_MTE2>(stage);
            }
            if constexpr (Mma::UNIT_FLAG) {
                AscendC::SetMMLayoutTransform(false);
            }
            if constexpr (Mma::HF32) {
                AscendC::SetHF32Mode(false);
            }
        }
    }

    // The tiles whose last chunk is still in L1, by its stage. A Target has Tensor(), which the tile is stored to, and
    // BeforeStore() and AfterStore(), for its flags.
    template <class Target>
    struct Backlog {
        Target targets[Stages::L1];
    };

    // Comes before each call.
    CATLASS_DEVICE void Seek(Stretch const& stretch) {
        roomsA.Seek(stretch.OfA(), stretch.kStart, stretch.kEnd, L1_K);
        roomsB.Seek(stretch.OfB(), stretch.kStart, stretch.kEnd, L1_K);
    }

    template <class Target, class TensorA, class TensorB, class TensorBias = Catlass::EmptyClass>
    CATLASS_DEVICE void operator()(Backlog<Target>& backlog, TensorA const& a, TensorB const& b, Target const& target,
                                   Catlass::GemmCoord const& shape, TensorBias const& bias = {}) {
        uint32_t count = CeilDiv<L1_K>(shape.k());
        uint32_t kStart = ChunkOrder::First(AscendC::GetBlockIdx(), shape.k());
        for (uint32_t left = count; left > 0; --left, kStart = ChunkOrder::Next(kStart, shape.k())) {
            uint32_t k = Min(shape.k() - kStart, L1_K);
            auto [roomA, hasA] = roomsA.Take();
            auto [roomB, hasB] = roomsB.Take();
            AscendC::WaitFlag<Event::MTE1_MTE2>(fillStage);
            if (!hasA) {
                loadA.ToL1(InL1A(roomA), a, shape.m(), kStart, k);
            }
            loadA.Beside(InL1A(roomA), shape.m(), kStart, k);
            if constexpr (CONVERTS_B) {
                LoadB::FromRing(InL1B(roomB), b, fillStage, shape.n(), k);
            } else if (!hasB) {
                loadB.ToL1(InL1B(roomB), b, shape.n(), kStart, k);
            }
            loadB.Beside(InL1B(roomB), shape.n(), kStart, k);
            if constexpr (Fill::HAS_BIAS) {
                if (left == count) {
                    Fill::ToL1(InL1Bias(fillStage), bias, shape.n());
                }
            }
            AscendC::SetFlag<Event::MTE2_MTE1>(fillStage);
            loaded[fillStage] = {
                LoadA::Padded(shape.m()), LoadB::Padded(shape.n()), k, roomA, roomB, left == count, left == 1};
            if (left == 1) {
                backlog.targets[fillStage] = target;
            }
            fillStage = After<Stages::L1>(fillStage);
            if (++waiting == Stages::L1) {
                MultiplyOldest(backlog);
            }
        }
        if constexpr (!PRELOAD) {
            Drain(backlog);
        }
    }

    // Finishes every tile. It must follow the last call.
    template <class Target>
    CATLASS_DEVICE void Drain(Backlog<Target>& backlog) {
        while (waiting > 0) {
            MultiplyOldest(backlog);
        }
    }

protected:
    using Event = AscendC::HardEvent;
    using Accumulator = typename LoadA::Accumulator;

    // What a stage of L1 holds.
    struct Chunk {
        uint32_t m;
        uint32_t n;
        uint32_t k;
        uint32_t roomA;
        uint32_t roomB;
        bool isFirst; // of its tile
        bool isLast;
    };

    // Columns of the accumulator, and the flags that say when the store has left them.
    struct Band {
        uint32_t column;
        uint32_t n;
        uint32_t firstFlag;
        uint32_t endFlag;
        bool isFree = false; // its flags have been awaited
    };

    static constexpr uint32_t L1_K = LoadA::L1_K;
    static constexpr uint32_t L0_K = LoadA::L0_K;
    static constexpr uint32_t L1_BIAS_START = L1_B_START + Stages::RoomsB::COUNT * LoadB::L1_BYTES;
    static constexpr uint32_t L0C_BYTES = LoadA::EDGE * LoadB::EDGE * sizeof(Accumulator);
    static constexpr uint32_t FLAGGED_L0C_STAGES = Mma::UNIT_FLAG ? 0 : Store::IN_HALVES ? 2 : Stages::L0C;
    static constexpr uint32_t BIAS_TABLE = Stages::L0; // the flag id after those of the L0 buffers

    static_assert(Max(Stages::L1, Max(Stages::L0 + Fill::HAS_BIAS, Stages::L0C)) <= 6,
                  "Event ids 6 and 7 are reserved");
    static_assert(L1_BIAS_START + Stages::L1 * Fill::L1_BYTES <= ArchTag::L1_SIZE, "The L1 tiles do not fit L1");
    static_assert(Stages::L0 * LoadA::L0_BYTES <= ArchTag::L0A_SIZE, "The L0 tiles do not fit L0A");
    static_assert(Stages::L0 * LoadB::L0_BYTES <= ArchTag::L0B_SIZE, "The L0 tiles do not fit L0B");
    static_assert(Stages::L0C * L0C_BYTES <= ArchTag::L0C_SIZE, "The accumulators do not fit L0C");
    static_assert(!Mma::UNIT_FLAG || Stages::L0C == 1, "The unit flag needs a single accumulator");
    static_assert(!Store::IN_HALVES || (Stages::L0C == 1 && !Mma::UNIT_FLAG), "Halves take the place of both");

    CATLASS_DEVICE AscendC::LocalTensor<ElementA> InL1A(uint32_t room) {
        return resource.l1Buf.template GetBufferByByte<ElementA>(room * LoadA::L1_BYTES);
    }

    CATLASS_DEVICE AscendC::LocalTensor<ElementB> InL1B(uint32_t room) {
        return resource.l1Buf.template GetBufferByByte<ElementB>(L1_B_START + room * LoadB::L1_BYTES);
    }

    template <class Element = ElementBias>
    CATLASS_DEVICE AscendC::LocalTensor<Element> InL1Bias(uint32_t stage) {
        return resource.l1Buf.template GetBufferByByte<Element>(L1_BIAS_START + stage * Fill::L1_BYTES);
    }

    template <class Target>
    CATLASS_DEVICE void MultiplyOldest(Backlog<Target> const& backlog) {
        Chunk const& chunk = loaded[drainStage];
        Target const& target = backlog.targets[drainStage];
        AscendC::WaitFlag<Event::MTE2_MTE1>(drainStage);
        if constexpr (CONVERTS_B) {
            LoadB::BeforeL0();
        }
        if constexpr (Fill::HAS_BIAS) {
            if (chunk.isFirst) {
                AscendC::WaitFlag<Event::M_MTE1>(BIAS_TABLE);
                Fill::ToTable(BiasTable(0), InL1Bias(drainStage), chunk.n);
            }
        }
        Band band{0, chunk.n, l0cStage, l0cStage + 1};
        if constexpr (Store::IN_HALVES) {
            band = RightHalf(chunk, target);
        }
        Multiply(chunk, band);
        if constexpr (Fill::HAS_BIAS) {
            if (chunk.isFirst) {
                AscendC::SetFlag<Event::M_MTE1>(BIAS_TABLE);
            }
        }
        if constexpr (CONVERTS_B) {
            LoadB::AfterL0();
        }
        AscendC::SetFlag<Event::MTE1_MTE2>(drainStage);
        if (chunk.isLast) {
            StoreBand(chunk, band, target);
            target.AfterStore();
            l0cStage = After<Stages::L0C>(l0cStage);
        }
        drainStage = After<Stages::L1>(drainStage);
        --waiting;
    }

    // A tile's first and last chunks go half by half, so that one half is stored while the cube works on the other.
    // This finishes the left half of such a chunk, and returns what remains.
    template <class Target>
    CATLASS_DEVICE Band RightHalf(Chunk const& chunk, Target const& target) {
        uint32_t half = RoundUp<Catlass::BYTE_PER_C0>(chunk.n / 2);
        if (chunk.n <= Catlass::BYTE_PER_C0 || !(chunk.isFirst || chunk.isLast)) {
            return {0, chunk.n, 0, 2};
        }
        // After a smaller tile, this one's left half reaches into that one's right half.
        uint32_t size = RoundUp<Catlass::C0_NUM_PER_FRACTAL>(chunk.m) * half;
        uint32_t flags = size > leftSize ? 2 : 1;
        leftSize = size;
        Multiply(chunk, {0, half, 0, flags});
        if (chunk.isLast) {
            StoreBand(chunk, {0, half, 0, 1}, target);
        }
        Band right{half, chunk.n - half, 1, 2};
        right.isFree = flags == 2;
        return right;
    }

    CATLASS_DEVICE auto InL0C(Chunk const& chunk, Band const& band) {
        uint32_t start = band.column * RoundUp<Catlass::C0_NUM_PER_FRACTAL>(chunk.m) * sizeof(Accumulator);
        return tla::MakeTensor(resource.l0CBuf.template GetBufferByByte<Accumulator>(l0cStage * L0C_BYTES + start),
                               tla::MakeLayoutL0C(chunk.m, band.n), Catlass::Arch::PositionL0C{});
    }

    CATLASS_DEVICE AscendC::LocalTensor<Accumulator> BiasTable(uint32_t column) {
        return resource.btBuf.template GetBufferByByte<Accumulator>(column * sizeof(Accumulator));
    }

    CATLASS_DEVICE void Multiply(Chunk const& chunk, Band const& band) {
        uint32_t m = chunk.m;
        uint32_t n = band.n;
        auto accumulator = InL0C(chunk, band);
        if (!Mma::UNIT_FLAG && chunk.isFirst && !band.isFree) {
            for (uint32_t flag = band.firstFlag; flag < band.endFlag; ++flag) {
                AscendC::WaitFlag<Event::FIX_M>(flag);
            }
        }
        for (uint32_t kStart = 0; kStart < chunk.k; kStart += L0_K) {
            uint32_t k = Min(chunk.k - kStart, L0_K);
            bool first = chunk.isFirst && kStart == 0;
            uint8_t unitFlag = Mma::UnitFlag(chunk.isLast && kStart + k == chunk.k);

            AscendC::WaitFlag<Event::M_MTE1>(l0Stage);
            auto blockA = loadA.ToL0(resource.l0ABuf.template GetBufferByByte<ElementA>(l0Stage * LoadA::L0_BYTES),
                                     InL1A(chunk.roomA), m, kStart, k);
            auto inL1 = InL1B(chunk.roomB);
            if constexpr (Store::IN_HALVES) {
                inL1 = LoadB::From(inL1, band.column);
            }
            auto blockB = loadB.ToL0(resource.l0BBuf.template GetBufferByByte<ElementB>(l0Stage * LoadB::L0_BYTES),
                                     inL1, n, kStart, k);
            AscendC::SetFlag<Event::MTE1_M>(l0Stage);

            AscendC::WaitFlag<Event::MTE1_M>(l0Stage);
            if (!Fill::HAS_BIAS || !first) {
                mma(accumulator, blockA, blockB, m, n, k, first, unitFlag);
            } else if constexpr (Fill::HAS_BIAS) {
                auto row = tla::MakeTensor(BiasTable(band.column), tla::MakeLayout(n), Catlass::Arch::PositionBias{});
                mma(accumulator, blockA, blockB, row, m, n, k, first, unitFlag);
            }
            AscendC::SetFlag<Event::M_MTE1>(l0Stage);
            l0Stage = After<Stages::L0>(l0Stage);
        }
    }

    template <class Target>
    CATLASS_DEVICE void StoreBand(Chunk const& chunk, Band const& band, Target const& target) {
        if (band.column == 0) {
            target.BeforeStore();
        }
        auto c = target.Tensor();
        uint32_t n = Min(tla::get<1>(c.shape()) - band.column, band.n);
        auto part = tla::GetTile(c, tla::MakeCoord(0U, band.column), tla::MakeShape(tla::get<0>(c.shape()), n));
        if constexpr (Mma::UNIT_FLAG) {
            Store::From(InL0C(chunk, band), part, Mma::UnitFlag(true));
        } else {
            AscendC::SetFlag<Event::M_FIX>(band.firstFlag);
            AscendC::WaitFlag<Event::M_FIX>(band.firstFlag);
            Store::From(InL0C(chunk, band), part, 0);
            for (uint32_t flag = band.firstFlag; flag < band.endFlag; ++flag) {
                AscendC::SetFlag<Event::FIX_M>(flag);
            }
        }
    }

    Catlass::Arch::Resource<ArchTag>& resource;
    LoadA loadA;
    LoadB loadB;
    Mma mma;
    typename Stages::RoomsA roomsA;
    typename Stages::RoomsB roomsB;
    Chunk loaded[Stages::L1];
    uint32_t waiting = 0;    // chunks that are loaded and not yet multiplied
    uint32_t fillStage = 0;  // the L1 buffer that GM fills next
    uint32_t drainStage = 0; // the L1 buffer that L0 reads next
    uint32_t l0Stage = 0;
    uint32_t l0cStage = 0;
    uint32_t leftSize = UINT32_MAX; // of the last tile that was halved
};

} // namespace Catgen

#endif // CATGEN_MAIN_LOOP_HPP
