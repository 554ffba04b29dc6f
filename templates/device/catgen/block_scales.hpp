// How a vector core brings float scales by blocks to UB and applies them, for BlockScaledLoop.
#ifndef CATGEN_BLOCK_SCALES_HPP
#define CATGEN_BLOCK_SCALES_HPP

#include <type_traits>

#include "catlass/catlass.hpp"

#include "addresses.hpp"
#include "columns.hpp"
#include "stretch.hpp"

namespace Catgen {

namespace Blocks {

namespace Reg = AscendC::Reg;

constexpr uint32_t LANES = 64;
constexpr uint32_t GROUP = 16;       // pieces, whose scales come from GM together
constexpr uint32_t WHOLE = 1U << 31; // as a block's edge, it holds any axis

// lines[i] = table[(skipped + i) / block * stride]
__simd_vf__ inline void Spread(__ubuf__ float* lines, __ubuf__ float* table, uint32_t skipped, uint32_t block,
                               uint32_t stride, uint32_t count, uint16_t chunks) {
    Reg::RegTensor<int32_t> counted;
    Reg::RegTensor<uint32_t> index, edge;
    Reg::RegTensor<float> scales;
    Reg::MaskReg mask = Reg::CreateMask<float>();
    Reg::Duplicate(edge, block, mask);
    for (uint16_t chunk = 0; chunk < chunks; ++chunk) {
        mask = Reg::UpdateMask<float>(count);
        Reg::Arange(counted, static_cast<int32_t>(skipped + chunk * LANES));
        Reg::Div(index, (Reg::RegTensor<uint32_t>&)counted, edge, mask);
        Reg::Muls(index, index, stride, mask);
        Reg::Gather(scales, table, index, mask);
        Reg::StoreAlign(lines + chunk * LANES, scales, mask);
    }
}

// sum += piece * ofRows * ofColumns, or for the first piece, sum = that.
template <bool FIRST>
__simd_vf__ inline void AddScaled(__ubuf__ float* sum, __ubuf__ float* piece, __ubuf__ float* ofRows,
                                  __ubuf__ float* ofColumns, uint16_t rows, uint32_t columns, uint16_t chunks,
                                  uint32_t pitch) {
    Reg::RegTensor<float> total, product, ofRow, ofChunk;
    for (uint16_t row = 0; row < rows; ++row) {
        Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(ofRow, ofRows + row);
        uint32_t left = columns;
        for (uint16_t chunk = 0; chunk < chunks; ++chunk) {
            Reg::MaskReg mask = Reg::UpdateMask<float>(left);
            uint32_t at = row * pitch + chunk * LANES;
            Reg::LoadAlign(ofChunk, ofColumns + chunk * LANES);
            Reg::LoadAlign(product, piece + at);
            Reg::Mul(product, product, ofRow, mask);
            if constexpr (FIRST) {
                Reg::Mul(total, product, ofChunk, mask);
            } else {
                Reg::LoadAlign(total, sum + at);
                Reg::MulAddDst(total, product, ofChunk, mask);
            }
            Reg::StoreAlign(sum + at, total, mask);
        }
    }
}

CATLASS_DEVICE __ubuf__ float* Floats(AscendC::LocalTensor<uint8_t> const& ub) {
    return UbPointer(ub.ReinterpretCast<float>());
}

} // namespace Blocks

// Gives each of the EDGE lines of a vector core its scale for a piece. A block is LINES x DEPTH, where 0 is the whole
// axis. With ALONG_K, the entries of a line are neighbours in GM. UB holds the lines' scales, and then two tables with
// the entries for a group of pieces.
template <class Element, uint32_t LINES, uint32_t DEPTH, bool ALONG_K, uint32_t EDGE,
          class Columns = PlainColumns<EDGE>>
class BlockScales {
    using Bytes = AscendC::LocalTensor<uint8_t>;
    static constexpr uint32_t BLOCK = LINES != 0 ? LINES : Blocks::WHOLE;
    static constexpr uint32_t K_BLOCK = DEPTH != 0 ? DEPTH : Blocks::WHOLE;
    static constexpr uint32_t PITCH = ALONG_K ? Blocks::GROUP : EDGE; // a table lies as the scales do in GM
    static constexpr uint32_t LINE_STRIDE = ALONG_K ? PITCH : 1;
    static constexpr uint32_t ENTRIES = EDGE * Blocks::GROUP;
    static constexpr uint32_t TABLES = RoundUp<Blocks::LANES>(EDGE) * sizeof(float);
    static constexpr uint32_t WIDENED = TABLES + 2 * ENTRIES * sizeof(Element);

public:
    static constexpr uint32_t UB_BYTES = TABLES + 2 * ENTRIES * sizeof(float);

    // The entries from `kFirst` to `kLast`, which is included.
    CATLASS_DEVICE static void Fetch(Bytes const& ub, uint32_t table, Lines const& lines, uint32_t k, uint32_t kFirst,
                                     uint32_t kLast) {
        uint64_t allAlongK = CeilDiv(k, K_BLOCK);
        uint64_t allAcross = CeilDiv(lines.all, BLOCK);
        uint32_t alongK = kLast / K_BLOCK - kFirst / K_BLOCK + 1;
        auto gm = TensorAt<Element>(lines.scales, lines.matrix * allAlongK * allAcross);
        for (uint32_t window = 0; window < Columns::COUNT; ++window) {
            Place place = Columns::At(window, lines.all, lines.first, lines.count);
            uint32_t first = place.inB / BLOCK;
            uint32_t across = (place.inB + place.skew + place.width - 1) / BLOCK - first + 1;
            uint32_t bytes = (ALONG_K ? alongK : across) * sizeof(Element);
            AscendC::DataCopyExtParams copy;
            copy.blockCount = ALONG_K ? across : alongK;
            copy.blockLen = bytes;
            copy.srcStride = (ALONG_K ? allAlongK : allAcross) * sizeof(Element) - bytes;
            copy.dstStride = (PITCH * sizeof(Element) - bytes) / Catlass::BYTE_PER_BLK;
            uint64_t start = ALONG_K ? first * allAlongK + kFirst / K_BLOCK : kFirst / K_BLOCK * allAcross + first;
            AscendC::DataCopyPad(Table(ub, table)[place.inTile * LINE_STRIDE], gm[start], copy,
                                 AscendC::DataCopyPadExtParams<Element>{});
        }
    }

    // Once a table has arrived.
    CATLASS_DEVICE static void Widen([[maybe_unused]] Bytes const& ub, [[maybe_unused]] uint32_t table) {
        if constexpr (!std::is_same_v<Element, float>) {
            AscendC::Cast(ub[WIDENED].template ReinterpretCast<float>(), Table(ub, table),
                          AscendC::RoundMode::CAST_NONE, ENTRIES);
        }
    }

    // For the piece at `k`, from the table that starts at `kFirst`.
    CATLASS_DEVICE static void Spread(Bytes const& ub, uint32_t table, Lines const& lines, uint32_t kFirst,
                                      uint32_t k) {
        uint32_t start = std::is_same_v<Element, float> ? TABLES + table * ENTRIES * sizeof(float) : WIDENED;
        __ubuf__ float* entries = Blocks::Floats(ub[start]) + (k / K_BLOCK - kFirst / K_BLOCK) * (ALONG_K ? 1 : PITCH);
        for (uint32_t window = 0; window < Columns::COUNT; ++window) {
            Place place = Columns::At(window, lines.all, lines.first, lines.count);
            uint32_t count = place.skew + place.width;
            asc_vf_call<Blocks::Spread>(Blocks::Floats(ub) + place.inTile, entries + place.inTile * LINE_STRIDE,
                                        place.inB % BLOCK, BLOCK, LINE_STRIDE, count,
                                        static_cast<uint16_t>(CeilDiv<Blocks::LANES>(count)));
        }
    }

private:
    CATLASS_DEVICE static AscendC::LocalTensor<Element> Table(Bytes const& ub, uint32_t table) {
        return ub[TABLES + table * ENTRIES * sizeof(Element)].template ReinterpretCast<Element>();
    }
};

// For an operand that has none, beside one that has.
template <uint32_t EDGE>
struct NoScales {
    using Bytes = AscendC::LocalTensor<uint8_t>;
    static constexpr uint32_t UB_BYTES = RoundUp<Blocks::LANES>(EDGE) * sizeof(float);

    CATLASS_DEVICE static void Fetch(Bytes const&, uint32_t, Lines const&, uint32_t, uint32_t, uint32_t) {}

    CATLASS_DEVICE static void Widen(Bytes const& ub, uint32_t /*table*/) {
        AscendC::Duplicate(ub.template ReinterpretCast<float>(), 1.0F, EDGE);
    }

    CATLASS_DEVICE static void Spread(Bytes const&, uint32_t, Lines const&, uint32_t, uint32_t) {}
};

} // namespace Catgen

#endif // CATGEN_BLOCK_SCALES_HPP
