// Adds up the parts of a split K on a vector core. The order is fixed, so every run gives the same bits.
#ifndef CATGEN_PARTIAL_SUMS_HPP
#define CATGEN_PARTIAL_SUMS_HPP

#include <type_traits>

#include "catlass/arch/resource.hpp"
#include "catlass/catlass.hpp"

namespace Catgen {

// Adds `parts` runs of `length` elements, `stride` apart, into the first. The length is a multiple of 32 bytes.
// It uses UB and flags freely, so no epilogue may be under way. Later loads from GM see the sum.
template <class ArchTag, class Element>
CATLASS_DEVICE void AddPartialSums(Catlass::Arch::Resource<ArchTag>& resource, AscendC::GlobalTensor<Element> const& gm,
                                   uint32_t length, uint32_t parts, uint64_t stride) {
    using Event = AscendC::HardEvent;
    constexpr uint32_t PASS = 8192;
    constexpr uint32_t STAGES = 2;
    auto sum = resource.ubBuf.template GetBufferByByte<Element>(0);

    for (uint32_t stage = 0; stage < STAGES; ++stage) {
        AscendC::SetFlag<Event::V_MTE2>(stage);
    }
    for (uint32_t start = 0; start < length; start += PASS) {
        uint32_t count = Min(length - start, PASS);
        AscendC::DataCopy(sum, gm[start], count);
        for (uint32_t part = 1; part < parts; ++part) {
            uint32_t stage = part % STAGES;
            auto addend = sum[(1 + stage) * PASS];
            AscendC::WaitFlag<Event::V_MTE2>(stage);
            AscendC::DataCopy(addend, gm[part * stride + start], count);
            AscendC::SetFlag<Event::MTE2_V>(stage);
            AscendC::WaitFlag<Event::MTE2_V>(stage);
            AscendC::Add(sum, sum, addend, static_cast<int32_t>(count));
            AscendC::SetFlag<Event::V_MTE2>(stage);
            if constexpr (std::is_same_v<ArchTag, Catlass::Arch::AtlasA2>) {
                AscendC::PipeBarrier<PIPE_V>();
            }
        }
        AscendC::SetFlag<Event::V_MTE3>(0);
        AscendC::WaitFlag<Event::V_MTE3>(0);
        AscendC::DataCopy(gm[start], sum, count);
        AscendC::SetFlag<Event::MTE3_MTE2>(0);
        AscendC::WaitFlag<Event::MTE3_MTE2>(0);
    }
    for (uint32_t stage = 0; stage < STAGES; ++stage) {
        AscendC::WaitFlag<Event::V_MTE2>(stage);
    }
}

} // namespace Catgen

#endif // CATGEN_PARTIAL_SUMS_HPP
