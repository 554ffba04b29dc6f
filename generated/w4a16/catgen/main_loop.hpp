// The main loop: it orders the steps that make one tile of C, and owns their buffers and flags.
#ifndef CATGEN_MAIN_LOOP_HPP
#define CATGEN_MAIN_LOOP_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/gemm_coord.hpp"

#include "mma_steps.hpp"
#include "stretch.hpp"

namespace Catgen {

// How many buffers each level has. A buffer's number is also the id of the flags that guard it.
template <uint32_t L1_, uint32_t L0_, uint32_t L0C_>
struct Stages {
    static constexpr uint32_t L1 = L1_;
    static constexpr uint32_t L0 = L0_;
    static constexpr uint32_t L0C = L0C_;
};

// Whether the vector cores convert what a load step brings, as in LoadWeights.
template <class Load, class = void>
constexpr bool IS_CONVERTED = false;
template <class Load>
constexpr bool IS_CONVERTED<Load, std::enable_if_t<Load::CONVERTS>> = true;

// With K_STAGGER, each core starts at its own chunk of K and wraps around, so that cores which share rows of A or
// columns of B do not ask for the same addresses at the same time.
template <class Fill, class LoadA, class LoadB, class Mma, class Store, class Stages, bool K_STAGGER>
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

    // The GM that each cube core needs for converted chunks of B. The loop gets it in the place of B.
    CATLASS_HOST_DEVICE static constexpr uint32_t RingBytes() {
        if constexpr (CONVERTS_B) {
            return Stages::L1 * LoadB::RING_BYTES;
        } else {
            return 0;
        }
    }

    // The loop as a vector core runs it: the same chunks of B, in the same order and for the same stages.
    class Feeder {
    public:
        CATLASS_DEVICE Feeder(Catlass::Arch::Resource<ArchTag>& resource, GM_ADDR ring)
            : resource(resource), ring(ring) {}

        CATLASS_DEVICE ~Feeder() {
            if constexpr (CONVERTS_B) {
                LoadB::Close(Stages::L1);
            }
        }

        template <class Operands, class Tile>
        CATLASS_DEVICE void operator()(Operands const& in, Tile const& tile, uint32_t kStart, uint32_t kEnd) {
            typename LoadB::Strip strip(resource, in, tile);
            uint32_t chunks = CeilDiv<L1_K>(kEnd - kStart);
            uint32_t firstChunk = FirstChunk(AscendC::GetBlockIdx() / AscendC::GetSubBlockNum(), chunks);
            for (uint32_t turn = 0; turn < chunks; ++turn) {
                uint32_t start = kStart + (firstChunk + turn) % chunks * L1_K;
                auto l1 = resource.l1Buf.template GetBufferByByte<ElementB>(stage * L1_STAGE_BYTES + L1_B_START);
                strip.Feed(l1, ring, stage, start, Min(kEnd - start, L1_K));
                stage = (stage + 1) % Stages::L1;
            }
        }

    private:
        Catlass::Arch::Resource<ArchTag>& resource;
        GM_ADDR ring;
        uint32_t stage = 0;
    };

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

    // Comes before each call, for loops that build on this one.
    CATLASS_DEVICE void Seek(Stretch const& /*stretch*/) {}

    template <class TensorA, class TensorB, class TensorC, class TensorBias = Catlass::EmptyClass>
    CATLASS_DEVICE void operator()(TensorA const& a, TensorB const& b, TensorC const& c,
                                   Catlass::GemmCoord const& shape, TensorBias const& bias = {}) {
        uint32_t m = LoadA::Padded(shape.m());
        uint32_t n = LoadB::Padded(shape.n());
        auto accumulator = tla::MakeTensor(resource.l0CBuf.template GetBufferByByte<Accumulator>(l0cStage * L0C_BYTES),
                                           tla::MakeLayoutL0C(m, n), Catlass::Arch::PositionL0C{});
        if constexpr (!Mma::UNIT_FLAG) {
            AscendC::WaitFlag<Event::FIX_M>(l0cStage);
        }

        uint32_t chunks = CeilDiv<L1_K>(shape.k());
        uint32_t firstChunk = FirstChunk(AscendC::GetBlockIdx(), chunks);
        // The loads from GM are issued this many chunks before the cube needs them.
        constexpr uint32_t LEAD = Stages::L1 - 1;
        for (uint32_t turn = 0; turn < chunks + LEAD; ++turn) {
            if (turn < chunks) {
                uint32_t kStart = (firstChunk + turn) % chunks * L1_K;
                uint32_t k = Min(shape.k() - kStart, L1_K);
                AscendC::WaitFlag<Event::MTE1_MTE2>(fillStage);
                loadA.ToL1(L1<ElementA>(fillStage, 0), a, shape.m(), kStart, k);
                loadA.Beside(L1<ElementA>(fillStage, 0), shape.m(), kStart, k);
                if constexpr (CONVERTS_B) {
                    LoadB::FromRing(L1<ElementB>(fillStage, L1_B_START), b, fillStage, shape.n(), k);
                } else {
                    loadB.ToL1(L1<ElementB>(fillStage, L1_B_START), b, shape.n(), kStart, k);
                }
                loadB.Beside(L1<ElementB>(fillStage, L1_B_START), shape.n(), kStart, k);
                if constexpr (Fill::HAS_BIAS) {
                    if (turn == 0) {
                        Fill::ToL1(L1<ElementBias>(fillStage, L1_BIAS_START), bias, shape.n());
                    }
                }
                AscendC::SetFlag<Event::MTE2_MTE1>(fillStage);
                fillStage = (fillStage + 1) % Stages::L1;
            }
            if (turn >= LEAD) {
                uint32_t done = turn - LEAD;
                uint32_t k = Min(shape.k() - (firstChunk + done) % chunks * L1_K, L1_K);
                MultiplyChunk(accumulator, m, n, k, done == 0, done == chunks - 1);
            }
        }

        if constexpr (Mma::UNIT_FLAG) {
            Store::From(accumulator, c, Mma::UnitFlag(true));
        } else {
            AscendC::SetFlag<Event::M_FIX>(l0cStage);
            AscendC::WaitFlag<Event::M_FIX>(l0cStage);
            Store::From(accumulator, c, 0);
            AscendC::SetFlag<Event::FIX_M>(l0cStage);
            l0cStage = (l0cStage + 1) % Stages::L0C;
        }
    }

protected:
    using Event = AscendC::HardEvent;
    using Accumulator = typename LoadA::Accumulator;

    static constexpr uint32_t L1_K = LoadA::L1_K;
    static constexpr uint32_t L0_K = LoadA::L0_K;
    static constexpr uint32_t L1_B_START = LoadA::L1_BYTES;
    static constexpr uint32_t L1_BIAS_START = L1_B_START + LoadB::L1_BYTES;
    static constexpr uint32_t L1_STAGE_BYTES = L1_BIAS_START + Fill::L1_BYTES;
    static constexpr uint32_t L0C_BYTES = LoadA::EDGE * LoadB::EDGE * sizeof(Accumulator);
    static constexpr uint32_t FLAGGED_L0C_STAGES = Mma::UNIT_FLAG ? 0 : Stages::L0C;
    static constexpr uint32_t BIAS_TABLE = Stages::L0; // the flag id after those of the L0 buffers

    static_assert(Max(Stages::L1, Max(Stages::L0 + Fill::HAS_BIAS, Stages::L0C)) <= 6,
                  "Event ids 6 and 7 are reserved");
    static_assert(Stages::L1 * L1_STAGE_BYTES <= ArchTag::L1_SIZE, "The L1 tiles do not fit L1");
    static_assert(Stages::L0 * LoadA::L0_BYTES <= ArchTag::L0A_SIZE, "The L0 tiles do not fit L0A");
    static_assert(Stages::L0 * LoadB::L0_BYTES <= ArchTag::L0B_SIZE, "The L0 tiles do not fit L0B");
    static_assert(Stages::L0C * L0C_BYTES <= ArchTag::L0C_SIZE, "The accumulators do not fit L0C");
    static_assert(!Mma::UNIT_FLAG || Stages::L0C == 1, "The unit flag needs a single accumulator");

    CATLASS_DEVICE static uint32_t FirstChunk(uint32_t core, uint32_t chunks) { return K_STAGGER ? core % chunks : 0; }

    template <class Element>
    CATLASS_DEVICE AscendC::LocalTensor<Element> L1(uint32_t stage, uint32_t start) {
        return resource.l1Buf.template GetBufferByByte<Element>(stage * L1_STAGE_BYTES + start);
    }

    template <class TensorL0C>
    CATLASS_DEVICE void MultiplyChunk(TensorL0C const& accumulator, uint32_t m, uint32_t n, uint32_t chunkK,
                                      bool firstChunk, bool lastChunk) {
        AscendC::WaitFlag<Event::MTE2_MTE1>(drainStage);
        if constexpr (CONVERTS_B) {
            LoadB::BeforeL0();
        }
        auto biasTable = resource.btBuf.template GetBufferByByte<Accumulator>(0);
        if constexpr (Fill::HAS_BIAS) {
            if (firstChunk) {
                AscendC::WaitFlag<Event::M_MTE1>(BIAS_TABLE);
                Fill::ToTable(biasTable, L1<ElementBias>(drainStage, L1_BIAS_START), n);
            }
        }
        for (uint32_t kStart = 0; kStart < chunkK; kStart += L0_K) {
            uint32_t k = Min(chunkK - kStart, L0_K);
            bool first = firstChunk && kStart == 0;
            uint8_t unitFlag = Mma::UnitFlag(lastChunk && kStart + k == chunkK);

            AscendC::WaitFlag<Event::M_MTE1>(l0Stage);
            auto blockA = loadA.ToL0(resource.l0ABuf.template GetBufferByByte<ElementA>(l0Stage * LoadA::L0_BYTES),
                                     L1<ElementA>(drainStage, 0), m, kStart, k);
            auto blockB = loadB.ToL0(resource.l0BBuf.template GetBufferByByte<ElementB>(l0Stage * LoadB::L0_BYTES),
                                     L1<ElementB>(drainStage, L1_B_START), n, kStart, k);
            AscendC::SetFlag<Event::MTE1_M>(l0Stage);

            AscendC::WaitFlag<Event::MTE1_M>(l0Stage);
            if (!Fill::HAS_BIAS || !first) {
                mma(accumulator, blockA, blockB, m, n, k, first, unitFlag);
            } else if constexpr (Fill::HAS_BIAS) {
                auto row = tla::MakeTensor(biasTable, tla::MakeLayout(n), Catlass::Arch::PositionBias{});
                mma(accumulator, blockA, blockB, row, m, n, k, first, unitFlag);
                AscendC::SetFlag<Event::M_MTE1>(BIAS_TABLE);
            }
            AscendC::SetFlag<Event::M_MTE1>(l0Stage);
            l0Stage = (l0Stage + 1) % Stages::L0;
        }
        if constexpr (CONVERTS_B) {
            LoadB::AfterL0();
        }
        AscendC::SetFlag<Event::MTE1_MTE2>(drainStage);
        drainStage = (drainStage + 1) % Stages::L1;
    }

    Catlass::Arch::Resource<ArchTag>& resource;
    LoadA loadA;
    LoadB loadB;
    Mma mma;
    uint32_t fillStage = 0;  // the L1 buffer that GM fills next
    uint32_t drainStage = 0; // the L1 buffer that L0 reads next
    uint32_t l0Stage = 0;
    uint32_t l0cStage = 0;
};

} // namespace Catgen

#endif // CATGEN_MAIN_LOOP_HPP
