// Very short rows lie in UB with no gaps, and a register's lanes go down 64 of them, a column at a time.
#ifndef CATGEN_ROWS_PACKED_HPP
#define CATGEN_ROWS_PACKED_HPP

#include "tile.hpp"

namespace Catgen::Rows {

using Places = AscendC::Reg::RegTensor<uint32_t>; // of each lane's element

// A narrow element has a 32-bit lane to itself. Its index is the low half of that lane, and the mask skips the other.
template <class Element>
__simd_callee__ inline void LoadDown(AscendC::Reg::RegTensor<Element>& values, __ubuf__ Element* rows, Places& places,
                                     AscendC::Reg::MaskReg& mask) {
    using Halves = AscendC::Reg::RegTensor<uint16_t>;
    using Bits = std::conditional_t<sizeof(Element) == 1, uint8_t, uint16_t>;
    if constexpr (sizeof(Element) == 4) {
        AscendC::Reg::Gather(values, rows, places, mask);
    } else {
        AscendC::Reg::Gather((Halves&)values, (__ubuf__ Bits*)rows, (Halves&)places, mask);
    }
}

template <class Element>
__simd_callee__ inline void StoreDown(__ubuf__ Element* rows, AscendC::Reg::RegTensor<Element>& values, Places& places,
                                      AscendC::Reg::MaskReg& mask) {
    using Bits = std::conditional_t<sizeof(Element) == 1, uint8_t, uint16_t>;
    if constexpr (sizeof(Element) == 4) {
        AscendC::Reg::Scatter(rows, values, places, mask);
    } else {
        AscendC::Reg::Scatter((__ubuf__ Bits*)rows, (AscendC::Reg::RegTensor<Bits>&)values,
                              (AscendC::Reg::RegTensor<uint16_t>&)places, mask);
    }
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_PACKED_HPP
