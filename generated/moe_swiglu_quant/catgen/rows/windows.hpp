// After a matmul, a row program loads the product from a tile's windows, which lie in GM or in UB.
#ifndef CATGEN_ROWS_WINDOWS_HPP
#define CATGEN_ROWS_WINDOWS_HPP

#include "tile.hpp"

namespace Catgen::Rows {

#if CATLASS_ARCH == 3510
// For a window that starts within a block.
template <class Element>
__simd_vf__ inline void GatherRows(__ubuf__ Element* dst, __ubuf__ Element* src, uint32_t first, uint32_t srcPitch,
                                   uint16_t rows, uint16_t chunks, uint32_t columns, uint32_t pitch) {
    namespace Reg = AscendC::Reg;
    Reg::RegTensor<Element> values;
    Reg::RegTensor<int32_t> places;
    for (uint16_t row = 0; row < rows; ++row) {
        uint32_t left = columns;
        for (uint16_t chunk = 0; chunk < chunks; ++chunk) {
            Reg::MaskReg mask = Reg::UpdateMask<Element>(left);
            Reg::Arange(places, static_cast<int32_t>(first + row * srcPitch + chunk * LANES));
            Reg::Gather(values, src, (Reg::RegTensor<uint32_t>&)places, mask);
            Reg::StoreAlign(dst + row * pitch + chunk * LANES, values, mask);
        }
    }
}

template <class Element>
CATLASS_DEVICE void CopyWithinUb(AscendC::LocalTensor<Element> const& dst, AscendC::LocalTensor<Element> const& src,
                                 uint32_t first, uint32_t srcPitch, Extent const& extent) {
    if (first % BLOCK == 0) {
        uint32_t blocks = CeilDiv<BLOCK>(extent.columns);
        AscendC::DataCopyParams bursts(extent.rows, blocks, srcPitch / BLOCK - blocks, extent.pitch / BLOCK - blocks);
        AscendC::DataCopy(dst, src[first], bursts);
    } else {
        asc_vf_call<GatherRows<Element>>(UbPointer(dst), UbPointer(src), first, srcPitch, uint16_t(extent.rows),
                                         extent.Registers(), extent.columns, extent.pitch);
    }
    AscendC::PipeBarrier<PIPE_V>();
}
#endif

template <class Element>
CATLASS_DEVICE void LoadWindow(AscendC::LocalTensor<Element> const& ub, Tile const& tile, uint32_t window,
                               uint32_t scale) {
    Job const& job = *tile.job;
    Product const& product = job.product;
    uint32_t first =
        (tile.row - job.row) * product.pitch + product.windows[window] + (tile.column - job.column) * scale;
#if CATLASS_ARCH == 3510
    if (product.inGm == nullptr) {
        CopyWithinUb(ub, product.inUb.template ReinterpretCast<Element>(), first, product.pitch, tile.OfMatrix(scale));
        return;
    }
#endif
    Load(ub, {product.inGm, first, product.pitch}, tile.OfMatrix(scale));
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_WINDOWS_HPP
