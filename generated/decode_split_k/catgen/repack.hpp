// Before the first tile, the vector cores copy an operand to the workspace in the cube's own format: strips that are 32
// bytes wide, one after the other. The cube cores then read long, aligned runs, whatever the operand's pitch.
#ifndef CATGEN_REPACK_HPP
#define CATGEN_REPACK_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/catlass.hpp"

#include "addresses.hpp"
#include "mma_steps.hpp"

namespace Catgen {

// The load step of such a copy. The kernel sees it, and has the copy made.
template <Operand SIDE, class ArchTag, class Element, class LayoutTag, class L1TileShape, class L0TileShape>
struct LoadRepacked : Load<SIDE, ArchTag, Element, LayoutTag, L1TileShape, L0TileShape> {
    static constexpr bool REPACKED = true;
};

// One operand, counted in bytes. A line is a row, or a column if the operand is column-major.
class Repack {
    static constexpr uint32_t STRIP = Catlass::BYTE_PER_C0;
    static constexpr uint32_t LINES = Catlass::C0_NUM_PER_FRACTAL; // strips are padded to a multiple of this
    static constexpr uint32_t LONGEST_RUN = 2048;
    static constexpr uint32_t PIECE = LINES * LONGEST_RUN;
    static constexpr uint32_t STAGES = 2;
    // In UB each strip has a line to spare, so that the pieces of a line fall into different banks.
    static constexpr uint32_t STAGE_BYTES = 2 * PIECE + LONGEST_RUN;
    using Event = AscendC::HardEvent;
    using Bytes = AscendC::LocalTensor<uint8_t>;

public:
    GM_ADDR from = nullptr;
    int64_t pitch = 0;
    int64_t stride = 0;    // from one matrix to the next
    uint32_t matrices = 0; // none, for an operand that is read where it lies
    uint32_t lines = 0;
    uint32_t length = 0; // of a line

    // What Prepare fills in.
    GM_ADDR to = nullptr;
    uint32_t pieceLines = 0;
    uint32_t pieceRun = 0;
    uint32_t down = 0; // pieces, in one matrix
    uint32_t across = 0;

    CATLASS_HOST_DEVICE uint64_t MatrixBytes() const {
        return uint64_t{RoundUp<LINES>(lines)} * RoundUp<STRIP>(length);
    }

    size_t WorkspaceSize() const { return RoundUp<512>(matrices * MatrixBytes()); }

    // The blocks that it has work for.
    uint64_t Blocks() const { return CeilDiv<PIECE>(WorkspaceSize()); }

    void Prepare(GM_ADDR workspace, uint32_t blocks) {
        to = workspace;
        if (matrices > 0) {
            pieceRun = RoundUp<STRIP>(CeilDiv(length, CeilDiv<LONGEST_RUN>(length)));
            across = CeilDiv(length, pieceRun);
            // Two pieces for each vector core, if there are that many, so that one is stored while the next is loaded.
            uint64_t share = CeilDiv(uint64_t{matrices} * across * lines, uint64_t{2 * STAGES * blocks});
            pieceLines = RoundUp<LINES>(static_cast<uint32_t>(Min(share, uint64_t{PIECE / pieceRun / LINES * LINES})));
            down = CeilDiv(lines, pieceLines);
        }
    }

    // This vector core's share of both operands. It uses UB and flags freely.
    template <class Resource>
    CATLASS_DEVICE static void Run(Resource& resource, Repack const& a, Repack const& b) {
        auto ub = resource.ubBuf.template GetBufferByByte<uint8_t>(0);
        for (uint32_t stage = 0; stage < STAGES; ++stage) {
            AscendC::SetFlag<Event::V_MTE2>(stage);
            AscendC::SetFlag<Event::MTE3_V>(stage);
        }
        uint32_t cores = AscendC::GetBlockNum() * AscendC::GetSubBlockNum();
        uint32_t ofA = a.matrices * a.down * a.across;
        uint32_t all = ofA + b.matrices * b.down * b.across;
        for (uint32_t piece = AscendC::GetBlockIdx(), stage = 0; piece < all; piece += cores, stage ^= 1) {
            (piece < ofA ? a : b).Move(piece < ofA ? piece : piece - ofA, ub[stage * STAGE_BYTES], stage);
        }
        for (uint32_t stage = 0; stage < STAGES; ++stage) {
            AscendC::WaitFlag<Event::V_MTE2>(stage);
            AscendC::WaitFlag<Event::MTE3_V>(stage);
        }
    }

private:
    CATLASS_DEVICE void Move(uint32_t piece, Bytes const& plain, uint32_t stage) const {
        uint32_t band = piece / across;
        uint32_t matrix = band / down;
        uint32_t line = (band - matrix * down) * pieceLines;
        uint32_t start = (piece - band * across) * pieceRun;
        uint32_t count = Min(lines - line, pieceLines);
        uint32_t run = Min(length - start, pieceRun);
        uint32_t strips = CeilDiv<STRIP>(run);
        uint8_t zeros = strips * STRIP - run;
        Bytes packed = plain[PIECE];

        AscendC::WaitFlag<Event::V_MTE2>(stage);
        AscendC::DataCopyPad(plain, TensorAt<uint8_t>(from + matrix * stride + line * pitch + start),
                             AscendC::DataCopyExtParams(count, run, count > 1 ? pitch - run : 0, 0, 0),
                             AscendC::DataCopyPadExtParams<uint8_t>(zeros > 0, 0, zeros, 0));
        AscendC::SetFlag<Event::MTE2_V>(stage);

        AscendC::WaitFlag<Event::MTE2_V>(stage);
        AscendC::WaitFlag<Event::MTE3_V>(stage);
        if (count < strips) {
            for (uint32_t each = 0; each < count; ++each) {
                AscendC::DataCopy(packed[each * STRIP], plain[each * strips * STRIP],
                                  AscendC::DataCopyParams(strips, 1, 0, count));
            }
        } else {
            for (uint32_t each = 0; each < strips; ++each) {
                AscendC::DataCopy(packed[each * (count + 1) * STRIP], plain[each * STRIP],
                                  AscendC::DataCopyParams(count, 1, strips - 1, 0));
            }
        }
        AscendC::SetFlag<Event::V_MTE2>(stage);
        AscendC::SetFlag<Event::V_MTE3>(stage);

        AscendC::WaitFlag<Event::V_MTE3>(stage);
        uint32_t padded = RoundUp<LINES>(lines);
        AscendC::DataCopyPad(TensorAt<uint8_t>(to + matrix * MatrixBytes() + uint64_t{start} * padded + line * STRIP),
                             packed, AscendC::DataCopyExtParams(strips, count * STRIP, 1, (padded - count) * STRIP, 0));
        AscendC::SetFlag<Event::MTE3_V>(stage);
    }
};

struct Repacks {
    Repack a;
    Repack b;
};

} // namespace Catgen

#endif // CATGEN_REPACK_HPP
