// The two moves that make MX, which only the 950 has. Its blocks are of 32 elements, and these take eight at a time.
#ifndef CATGEN_ROWS_MX_HPP
#define CATGEN_ROWS_MX_HPP

#include "broadcast.hpp"

namespace Catgen::Rows {

constexpr uint32_t MX_BLOCK = 32;

// Of each pair of neighbours in two registers' worth.
__simd_callee__ inline void LargerOfPairs(AscendC::Reg::RegTensor<float>& larger, __ubuf__ float* from,
                                          AscendC::Reg::MaskReg& all) {
    namespace Reg = AscendC::Reg;
    Reg::RegTensor<float> odd;
    Reg::LoadAlign<float, Reg::LoadDist::DIST_DINTLV_B32>(larger, odd, from);
    Reg::Abs(larger, larger, all);
    Reg::Abs(odd, odd, all);
    Reg::Max(larger, larger, odd, all);
}

__simd_vf__ inline void BlockPeaksVf(__ubuf__ float* peaks, __ubuf__ float* values, uint16_t rows, uint16_t steps,
                                     uint32_t pitch) {
    namespace Reg = AscendC::Reg;
    Reg::RegTensor<float> low, high, even, odd;
    Reg::MaskReg all = Reg::CreateMask<float>(), eight = Reg::CreateMask<float, Reg::MaskPattern::VL8>();
    for (uint16_t row = 0; row < rows; ++row) {
        for (uint16_t step = 0; step < steps; ++step) {
            uint32_t at = row * pitch + step * BLOCK;
            LargerOfPairs(low, values + at * MX_BLOCK, all);
            LargerOfPairs(high, values + at * MX_BLOCK + 2 * LANES, all);
            Reg::DeInterleave(even, odd, low, high);
            Reg::Max(even, even, odd, all);
            Reg::ReduceDataBlock<Reg::ReduceType::MAX>(odd, even, all);
            Reg::StoreAlign(peaks + at, odd, eight);
        }
    }
}

__simd_vf__ inline void OverBlocksVf(__ubuf__ float* values, __ubuf__ float* scales, uint16_t rows, uint16_t steps,
                                     uint32_t pitch) {
    namespace Reg = AscendC::Reg;
    Reg::RegTensor<float> eightfold, low, high, first, second;
    Reg::MaskReg all = Reg::CreateMask<float>();
    for (uint16_t row = 0; row < rows; ++row) {
        for (uint16_t step = 0; step < steps; ++step) {
            uint32_t at = row * pitch + step * BLOCK;
            Reg::LoadAlign<float, Reg::LoadDist::DIST_E2B_B32>(eightfold, scales + at);
            Reg::Interleave(low, high, eightfold, eightfold);
            Reg::Interleave(first, second, low, low);
            Reg::StoreAlign(values + at * MX_BLOCK, first, all);
            Reg::StoreAlign(values + at * MX_BLOCK + LANES, second, all);
            Reg::Interleave(first, second, high, high);
            Reg::StoreAlign(values + at * MX_BLOCK + 2 * LANES, first, all);
            Reg::StoreAlign(values + at * MX_BLOCK + 3 * LANES, second, all);
        }
    }
}

// The largest magnitude in each block.
CATLASS_DEVICE void BlockPeaks(Floats const& dst, Floats const& src, Extent const& blocks) {
    asc_vf_call<BlockPeaksVf>(UbPointer(dst), UbPointer(src), uint16_t(blocks.rows),
                              uint16_t(CeilDiv<BLOCK>(blocks.columns)), blocks.pitch);
}

// Each element fills a block.
CATLASS_DEVICE void OverBlocks(Floats const& dst, Floats const& src, Extent const& blocks) {
    asc_vf_call<OverBlocksVf>(UbPointer(dst), UbPointer(src), uint16_t(blocks.rows),
                              uint16_t(CeilDiv<BLOCK>(blocks.columns)), blocks.pitch);
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_MX_HPP
