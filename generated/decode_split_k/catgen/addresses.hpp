// From an address to a tensor, and back.
#ifndef CATGEN_ADDRESSES_HPP
#define CATGEN_ADDRESSES_HPP

#include "catlass/catlass.hpp"

namespace Catgen {

template <class Element>
CATLASS_DEVICE AscendC::GlobalTensor<Element> TensorAt(GM_ADDR array, int64_t index = 0) {
    AscendC::GlobalTensor<Element> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ Element*>(array) + index);
    return tensor;
}

// As a vector function takes it.
template <class Element>
CATLASS_DEVICE __ubuf__ Element* UbPointer(AscendC::LocalTensor<Element> const& tensor) {
    return (__ubuf__ Element*)tensor.GetPhyAddr();
}

} // namespace Catgen

#endif // CATGEN_ADDRESSES_HPP
