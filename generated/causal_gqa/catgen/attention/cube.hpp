// The cube core's half of attention: Q x K, and LAG steps later P x V, through one ring of buffers in L1.
#ifndef CATGEN_ATTENTION_CUBE_HPP
#define CATGEN_ATTENTION_CUBE_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/gemm_coord.hpp"

#include "../mma_steps.hpp"
#include "exchange.hpp"

namespace Catgen::Attention {

template <class Config>
class Cube {
public:
    using ArchTag = typename Config::ArchTag;

    CATLASS_DEVICE Cube(Catlass::Arch::Resource<ArchTag>& resource, Problem const& problem, Exchange<Config> exchange)
        : resource(resource), problem(problem), exchange(exchange) {
        for (uint32_t id = 0; id < L1_FLAGS; ++id) {
            AscendC::SetFlag<Event::MTE1_MTE2>(id);
        }
        for (uint32_t id = 0; id < L0_STAGES; ++id) {
            AscendC::SetFlag<Event::M_MTE1>(id);
        }
        for (uint32_t id = 0; id < L0C_STAGES; ++id) {
            AscendC::SetFlag<Event::FIX_M>(id);
        }
    }

    // No flag may stay raised for the next kernel.
    CATLASS_DEVICE ~Cube() {
        for (uint32_t id = 0; id < L1_FLAGS; ++id) {
            AscendC::WaitFlag<Event::MTE1_MTE2>(id);
        }
        for (uint32_t id = 0; id < L0_STAGES; ++id) {
            AscendC::WaitFlag<Event::M_MTE1>(id);
        }
        for (uint32_t id = 0; id < L0C_STAGES; ++id) {
            AscendC::WaitFlag<Event::FIX_M>(id);
        }
        if constexpr (ON_CHIP) {
            for (uint32_t stage = 0; stage < Config::RESULT_STAGES; ++stage) {
                AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_FIX>(RESULT_READ);
            }
        }
    }

    CATLASS_DEVICE void Ahead(Step const& step) {
        if (step.keys == 0) {
            return;
        }
        auto q = L1(Q_START + qStage * LoadQ::L1_BYTES);
        if (step.isFirst) {
            AscendC::WaitFlag<Event::MTE1_MTE2>(RING + qStage);
            QueriesToL1(q, step.tile);
        }
        for (uint32_t key = 0; key < step.keys; key += UNIT) {
            uint32_t keys = Min(step.keys - key, UNIT);
            auto scores = Accumulator(step, keys);
            for (uint32_t column = 0; column < HEAD_DIM; column += UNIT) {
                uint32_t columns = Min(HEAD_DIM - column, UNIT);
                AscendC::WaitFlag<Event::MTE1_MTE2>(slot);
                CacheToL1<HEAD_DIM>(problem.k, step.tile, step.key + key, keys, column, columns);
                Multiply<LoadQ, LoadK>(scores, q, column, {step.PaddedRows(), keys, columns}, column == 0);
            }
            HandOver(scores, step, {exchange.Scores(step), key * ROWS, UNIT}, keys);
        }
        AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_FIX>(SCORES_STORED);
        if (step.isLast) {
            AscendC::SetFlag<Event::MTE1_MTE2>(RING + qStage);
            qStage = (qStage + 1) % Q_STAGES;
        }
    }

    CATLASS_DEVICE void Behind(Step const& step) {
        if (step.keys == 0) {
            return;
        }
        AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, (ON_CHIP ? PIPE_MTE1 : PIPE_MTE2)>(WEIGHTS_STORED);
        if constexpr (!ON_CHIP) {
            AscendC::WaitFlag<Event::MTE1_MTE2>(WEIGHTS_FREE);
        }
        for (uint32_t column = 0; column < VALUE_DIM; column += UNIT) {
            uint32_t columns = Min(VALUE_DIM - column, UNIT);
            auto product = Accumulator(step, columns);
            for (uint32_t key = 0; key < step.keys; key += UNIT) {
                uint32_t keys = Min(step.keys - key, UNIT);
                auto weights = L1(Between::WeightsInL1(step))[key * ROWS];
                if (!ON_CHIP && column == 0) {
                    RowsToL1<ROWS>(weights, {exchange.Weights(step), key * ROWS, UNIT}, step.tile.rows, keys);
                }
                AscendC::WaitFlag<Event::MTE1_MTE2>(slot);
                CacheToL1<Config::V_WIDTH>(problem.v, step.tile, step.key + key, keys, column, columns);
                Multiply<LoadP, LoadV>(product, weights, 0, {step.PaddedRows(), columns, keys}, key == 0);
            }
            HandOver(product, step, {exchange.Product(step.number), column, Between::VALUE_PITCH}, columns);
            if (ON_CHIP || column + columns == VALUE_DIM) {
                AscendC::CrossCoreSetFlag<WITHIN_BLOCK, PIPE_FIX>(PRODUCT_STORED);
            }
        }
        if constexpr (!ON_CHIP) {
            AscendC::SetFlag<Event::MTE1_MTE2>(WEIGHTS_FREE);
        }
    }

private:
    using Event = AscendC::HardEvent;
    using Element = typename Config::Element;
    using Elements = AscendC::LocalTensor<Element>;
    using Between = Exchange<Config>;
    using RowMajor = Catlass::layout::RowMajor;

    static constexpr bool ON_CHIP = Between::ON_CHIP;
    static constexpr uint32_t ROWS = Config::ROWS;
    static constexpr uint32_t HEAD_DIM = Config::HEAD_DIM;
    static constexpr uint32_t VALUE_DIM = Config::VALUE_DIM;
    static constexpr uint32_t FRACTAL = Catlass::C0_NUM_PER_FRACTAL;

    template <uint32_t K>
    using Shape = tla::Shape<tla::Int<ROWS>, tla::Int<UNIT>, tla::Int<K>>;
    using LoadQ = Load<Operand::A, ArchTag, Element, RowMajor, Shape<RoundUp<FRACTAL>(HEAD_DIM)>, Shape<UNIT>>;
    using LoadK = Load<Operand::B, ArchTag, Element, Catlass::layout::ColumnMajor, Shape<UNIT>, Shape<UNIT>>;
    using LoadP = Load<Operand::A, ArchTag, Element, RowMajor, Shape<UNIT>, Shape<UNIT>>;
    using LoadV = Load<Operand::B, ArchTag, Element, RowMajor, Shape<UNIT>, Shape<UNIT>>;

    static constexpr uint32_t RING = Config::RING;
    static constexpr uint32_t Q_STAGES = Config::Q_STAGES;
    static constexpr uint32_t WEIGHTS_FREE = RING + Q_STAGES; // the flag after those of the ring and of Q
    static constexpr uint32_t L1_FLAGS = WEIGHTS_FREE + (ON_CHIP ? 0 : 1);
    static constexpr uint32_t L0_STAGES = 2;
    static constexpr uint32_t L0C_BYTES = UNIT * UNIT * sizeof(float);
    static constexpr uint32_t L0C_STAGES = ArchTag::L0C_SIZE / L0C_BYTES;
    static constexpr uint32_t SLOT_BYTES = LoadV::L1_BYTES;
    static constexpr uint32_t Q_START = Between::L1_BYTES + RING * SLOT_BYTES;
    static_assert(Q_START + Q_STAGES * LoadQ::L1_BYTES == Config::L1_BYTES, "These are not the buffers of the plan");
    static_assert(!ON_CHIP || Config::KEYS == UNIT, "Weights in L1 are one unit wide");

    CATLASS_DEVICE Elements L1(uint32_t start) { return resource.l1Buf.template GetBufferByByte<Element>(start); }

    CATLASS_DEVICE uint32_t SlotStart() const { return Between::L1_BYTES + slot * SLOT_BYTES; }

    // To every `spacing`th row of a matrix of fractals that has HEIGHT rows.
    template <uint32_t HEIGHT>
    CATLASS_DEVICE static void RowsToL1(Elements const& l1, Rows::InGm const& gm, uint32_t rows, uint32_t columns,
                                        uint32_t spacing = 1) {
        AscendC::Nd2NzParams matrix;
        matrix.ndNum = 1;
        matrix.nValue = rows;
        matrix.dValue = columns;
        matrix.srcNdMatrixStride = 0;
        matrix.srcDValue = gm.pitch;
        matrix.dstNzC0Stride = HEIGHT;
        matrix.dstNzNStride = spacing;
        matrix.dstNzMatrixStride = 0;
        AscendC::DataCopy(l1, gm.As<Element>(), matrix);
    }

    // A head or a query at a time, whichever takes fewer copies.
    CATLASS_DEVICE void QueriesToL1(Elements const& l1, Tile const& tile) {
        constexpr uint32_t HEADS = Config::TILE_HEADS;
        constexpr int64_t PITCH = int64_t{Config::HEADS} * HEAD_DIM;
        int64_t first = (int64_t{tile.batch} * problem.queries + tile.query) * PITCH + tile.head * HEAD_DIM;
        uint32_t queries = tile.rows / HEADS;
        if (PITCH <= UINT16_MAX && HEADS < queries) {
            for (uint32_t head = 0; head < HEADS; ++head) {
                RowsToL1<ROWS>(l1[head * FRACTAL], {problem.q, first + head * HEAD_DIM, PITCH}, queries, HEAD_DIM,
                               HEADS);
            }
        } else {
            for (uint32_t query = 0; query < queries; ++query) {
                RowsToL1<ROWS>(l1[query * HEADS * FRACTAL], {problem.q, first + query * PITCH, HEAD_DIM}, HEADS,
                               HEAD_DIM);
            }
        }
    }

    // Some rows of K or V, to the ring's next slot. Nothing past them is read, in the cache or in the page table.
    template <uint32_t DIM>
    CATLASS_DEVICE void CacheToL1(GM_ADDR cache, Tile const& tile, uint32_t key, uint32_t keys, uint32_t column,
                                  uint32_t columns) {
        constexpr int64_t PITCH = Config::KV_HEADS * DIM;
        constexpr uint32_t PAGE = Config::PAGE_SIZE;
        uint32_t inRow = tile.head / (Config::HEADS / Config::KV_HEADS) * DIM + column;
        for (uint32_t done = 0; done < keys;) {
            uint32_t at = key + done, count = keys - done;
            int64_t row = int64_t{tile.batch} * problem.keys + at;
            if constexpr (PAGE > 0) {
                uint32_t page =
                    ValueAt<int32_t>(problem.pageTable, int64_t{tile.batch} * problem.mostPages + at / PAGE);
                row = int64_t{Min(page, problem.pages - 1)} * PAGE + at % PAGE;
                count = Min(count, PAGE - at % PAGE);
            }
            Elements to = L1(SlotStart());
            RowsToL1<UNIT>(to[done * FRACTAL], {cache, row * PITCH + inRow, PITCH}, count, columns);
            done += count;
        }
    }

    CATLASS_DEVICE auto Accumulator(Step const& step, uint32_t columns) {
        AscendC::WaitFlag<Event::FIX_M>(l0cStage);
        return tla::MakeTensor(resource.l0CBuf.template GetBufferByByte<float>(l0cStage * L0C_BYTES),
                               tla::MakeLayoutL0C(step.PaddedRows(), columns), Catlass::Arch::PositionL0C{});
    }

    // B is in the slot that has just been filled, which is then free again.
    template <class LoadA, class LoadB, class TensorL0C>
    CATLASS_DEVICE void Multiply(TensorL0C const& accumulator, Elements const& a, uint32_t kStart,
                                 Catlass::GemmCoord const& shape, bool isFirst) {
        AscendC::SetFlag<Event::MTE2_MTE1>(slot);
        AscendC::WaitFlag<Event::MTE2_MTE1>(slot);
        AscendC::WaitFlag<Event::M_MTE1>(l0Stage);
        auto blockB = LoadB::ToL0(resource.l0BBuf.template GetBufferByByte<Element>(l0Stage * LoadB::L0_BYTES),
                                  L1(SlotStart()), shape.n(), 0, shape.k());
        auto blockA = LoadA::ToL0(resource.l0ABuf.template GetBufferByByte<Element>(l0Stage * LoadA::L0_BYTES), a,
                                  shape.m(), kStart, shape.k());
        AscendC::SetFlag<Event::MTE1_MTE2>(slot);
        AscendC::SetFlag<Event::MTE1_M>(l0Stage);
        AscendC::WaitFlag<Event::MTE1_M>(l0Stage);
        Mma<LoadA, false, false>{}(accumulator, blockA, blockB, shape.m(), shape.n(), shape.k(), isFirst, 0);
        AscendC::SetFlag<Event::M_MTE1>(l0Stage);
        slot = (slot + 1) % RING;
        l0Stage = (l0Stage + 1) % L0_STAGES;
    }

    template <class TensorL0C>
    CATLASS_DEVICE void HandOver(TensorL0C const& accumulator, Step const& step, Rows::InGm const& inGm,
                                 uint32_t columns) {
        AscendC::SetFlag<Event::M_FIX>(l0cStage);
        AscendC::WaitFlag<Event::M_FIX>(l0cStage);
        uint32_t rows = ON_CHIP ? step.PaddedRows() : step.tile.rows;
        auto layout = tla::MakeLayout<float, RowMajor>(rows, ON_CHIP ? UNIT : static_cast<uint32_t>(inGm.pitch));
        if constexpr (ON_CHIP) {
            AscendC::CrossCoreWaitFlag<WITHIN_BLOCK, PIPE_FIX>(RESULT_READ);
            auto ub = resource.ubBuf.template GetBufferByByte<float>(exchange.NextInUb());
            StoreColumns(accumulator, tla::MakeTensor(ub, layout, Catlass::Arch::PositionUB{}), rows, columns);
        } else {
            auto gm = inGm.As<float>();
            StoreColumns(accumulator, tla::MakeTensor(gm, layout, Catlass::Arch::PositionGM{}), rows, columns);
        }
        AscendC::SetFlag<Event::FIX_M>(l0cStage);
        l0cStage = (l0cStage + 1) % L0C_STAGES;
    }

    template <class TensorL0C, class Tensor>
    CATLASS_DEVICE static void StoreColumns(TensorL0C const& accumulator, Tensor const& whole, uint32_t rows,
                                            uint32_t columns) {
        auto part = tla::GetTile(whole, tla::MakeCoord(0U, 0U), tla::MakeShape(rows, columns));
        Store<ArchTag, float>::From(accumulator, part, 0);
    }

    Catlass::Arch::Resource<ArchTag>& resource;
    Problem const& problem;
    Between exchange;
    uint32_t slot = 0;
    uint32_t qStage = 0;
    uint32_t l0Stage = 0;
    uint32_t l0cStage = 0;
};

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_CUBE_HPP
