// With the unit flag on, CATLASS's ping-pong main loop uses an event id that it never sets. This sets it.
#ifndef CATGEN_UNIT_FLAG_FIX_HPP
#define CATGEN_UNIT_FLAG_FIX_HPP

#include "catlass/arch/resource.hpp"
#include "catlass/catlass.hpp"

namespace Catgen {

template <class BlockMmad>
struct WithUnitFlagFix : BlockMmad {
    CATLASS_DEVICE explicit WithUnitFlagFix(Catlass::Arch::Resource<typename BlockMmad::ArchTag>& resource)
        : BlockMmad(resource) {
        this->l0CEventList[0] = 0;
    }
};

} // namespace Catgen

#endif // CATGEN_UNIT_FLAG_FIX_HPP
