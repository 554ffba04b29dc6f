// One base block of a matmul on the cube core, made of the emulated primitives. No step overlaps another.
#pragma once

#include "kernel_operator.h"

CATEMU_BEGIN_DEVICE_API

namespace catemu::high_level {

using AscendC::HardEvent;
using AscendC::TPosition;

// Rows of A, or columns of B, each with K elements.
template <class T>
struct Operand {
    AscendC::GlobalTensor<T> tensor;
    int64_t pitch = 0;
    bool kIsContiguous = true;
};

struct Tiles {
    int32_t m = 0, n = 0, k = 0, chunk = 0; // of the base block; `chunk` is the K that L1 holds
    uint32_t l1 = 0;                        // where its part of L1 starts

    static constexpr int32_t rounded(int32_t extent, int32_t unit) { return (extent + unit - 1) / unit * unit; }
    uint32_t l1Bytes(int width) const { return (m + n) * chunk * width + rounded(4 * n, 128); }
};

template <HardEvent event>
void handOver() {
    const int id = GetTPipePtr()->FetchEventID(event);
    AscendC::SetFlag<event>(id);
    AscendC::WaitFlag<event>(id);
}

template <class T>
void loadToL1(const AscendC::LocalTensor<T>& to, const Operand<T>& from, int64_t first, int32_t rows, int64_t k,
              int32_t depth) {
    const Address start = from.tensor[from.kIsContiguous ? first * from.pitch + k : k * from.pitch + first].address;
    copyNdToNz({to.address, start, sizeof(T), exactly(1), exactly(rows), exactly(depth), exactly(0),
                exactly(from.pitch), exactly(Tiles::rounded(rows, 16)), exactly(1), exactly(0), !from.kIsContiguous,
                false});
}

template <class T>
void loadToL0(const AscendC::LocalTensor<T>& to, const AscendC::LocalTensor<T>& from, int32_t rows, int32_t k,
              int32_t depth, bool rowsFirst) {
    constexpr int32_t perBlock = 32 / sizeof(T), perFractal = 16 * perBlock;
    const int32_t down = (rows + 15) / 16, across = (depth + perBlock - 1) / perBlock, start = k / perBlock * down;
    for (int32_t line = 0; line < (rowsFirst ? down : 1); ++line) {
        AscendC::LoadData(
            to[line * across * perFractal], from[(start + line) * perFractal],
            AscendC::LoadData2DParams(0, rowsFirst ? across : across * down, rowsFirst ? down : 1, 0, 0, false, 0));
    }
}

template <class T, class Bias>
struct Block {
    using Sum = std::conditional_t<sizeof(T) == 1, int32_t, float>;

    Tiles tiles;
    Operand<T> a, b;
    AscendC::GlobalTensor<Bias> bias;
    bool hasBias = false, adds = false;
    int32_t row = 0, column = 0, m = 0, n = 0, k = 0, firstChunk = 0;

    AscendC::LocalTensor<Sum> sums() const { return {TPosition::CO1, 0, uint32_t(tiles.m * tiles.n)}; }

    void multiply() const {
        const AscendC::LocalTensor<T> a1(TPosition::A1, tiles.l1, tiles.m * tiles.chunk),
            a2(TPosition::A2, 0, tiles.m * tiles.k);
        const AscendC::LocalTensor<T> b1(TPosition::B1, a1.address.end, tiles.n * tiles.chunk),
            b2(TPosition::B2, 0, tiles.n * tiles.k);
        const AscendC::LocalTensor<Sum> table(TPosition::C2, 0, Tiles::rounded(tiles.n, 32));
        bool starts = !adds;
        handOver<HardEvent::FIX_M>();
        for (int32_t chunks = (k + tiles.chunk - 1) / tiles.chunk, step = 0; step < chunks; ++step) {
            const int32_t start = (firstChunk + step) % chunks * tiles.chunk, depth = std::min(tiles.chunk, k - start);
            handOver<HardEvent::MTE1_MTE2>();
            loadToL1(a1, a, row, m, start, depth);
            loadToL1(b1, b, column, n, start, depth);
            if (starts && hasBias) {
                loadBias(table, b1.address.end);
            }
            handOver<HardEvent::MTE2_MTE1>();
            for (int32_t done = 0; done < depth; done += tiles.k, starts = false) {
                // A single row would be read as a vector, in another layout.
                AscendC::MmadParams p(std::max(m, 2), n, std::min(tiles.k, depth - done), 0, false, starts && !hasBias);
                handOver<HardEvent::M_MTE1>();
                loadToL0(a2, a1, m, done, p.k, !is3510);
                loadToL0(b2, b1, n, done, p.k, false);
                handOver<HardEvent::MTE1_M>();
                starts&& hasBias ? AscendC::Mmad(sums(), a2, b2, table, p) : AscendC::Mmad(sums(), a2, b2, p);
            }
        }
    }

    // `atomic` is 0, or 1 to add, 2 for the maximum and 3 for the minimum.
    template <class C>
    void store(const AscendC::GlobalTensor<C>& to, int64_t pitch, uint8_t atomic) const {
        constexpr QuantMode_t mode = std::is_same_v<C, Sum> ? NoQuant : std::is_same_v<C, half> ? F322F16 : F322BF16;
        handOver<HardEvent::M_FIX>();
        if (atomic) {
            AscendC::SetAtomicType<C>();
            modes().atomic = Atomic(atomic);
        }
        AscendC::Fixpipe(to, sums(), AscendC::FixpipeParamsV220(n, m, Tiles::rounded(m, 16), pitch, false, mode));
        if (atomic) {
            AscendC::DisableDmaAtomic();
            AscendC::PipeBarrier<PIPE_FIX>();
        }
    }

private:
    void loadBias(const AscendC::LocalTensor<Sum>& table, uint32_t offset) const {
        if constexpr (std::is_same_v<Bias, Sum> ||
                      (sizeof(T) > 1 && types::accepts<Bias>(types::f16, types::f16 | types::bf16))) {
            const AscendC::LocalTensor<Bias> staged(TPosition::C1, offset,
                                                    Tiles::rounded(4 * tiles.n, 128) / sizeof(Bias));
            AscendC::DataCopy(staged, bias[column], AscendC::Nd2NzParams(1, 1, n, 0, n, 1, 1, 0));
            handOver<HardEvent::MTE2_MTE1>();
            handOver<HardEvent::M_MTE1>();
            AscendC::DataCopy(
                table, staged,
                AscendC::DataCopyParams(1, Tiles::rounded(n * sizeof(Bias), 64) / (is3510 ? 32 : 64), 0, 0));
        } else {
            brokenRule("Matmul does not take a bias of this type with these operands");
        }
    }
};

} // namespace catemu::high_level

CATEMU_END_DEVICE_API
