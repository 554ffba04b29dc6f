// The vector cores' side of a main loop whose weights they convert.
#ifndef CATGEN_FEEDER_HPP
#define CATGEN_FEEDER_HPP

#include "catlass/arch/resource.hpp"

#include "rooms.hpp"

namespace Catgen {

struct NoFeeder {
    template <class Resource>
    CATLASS_DEVICE NoFeeder(Resource& /*resource*/, GM_ADDR /*ring*/) {}
};

// It takes the chunks of B in the cube core's order, and for the same stages of L1. LoadB is a LoadWeights.
template <class LoadB, class ChunkOrder, uint32_t STAGES, uint32_t L1_START>
class WeightFeeder {
    using Resource = Catlass::Arch::Resource<typename LoadB::ArchTag>;

public:
    CATLASS_DEVICE WeightFeeder(Resource& resource, GM_ADDR ring) : resource(resource), ring(ring) {}

    CATLASS_DEVICE ~WeightFeeder() { LoadB::Close(STAGES); }

    template <class Operands>
    CATLASS_DEVICE void operator()(Operands const& in, Tile const& tile, uint32_t kStart, uint32_t kEnd) {
        typename LoadB::Strip strip(resource, in, tile);
        uint32_t k = kEnd - kStart;
        uint32_t start = ChunkOrder::First(AscendC::GetBlockIdx() / AscendC::GetSubBlockNum(), k);
        for (uint32_t left = CeilDiv<LoadB::L1_K>(k); left > 0; --left, start = ChunkOrder::Next(start, k)) {
            auto l1 =
                resource.l1Buf.template GetBufferByByte<typename LoadB::Element>(L1_START + stage * LoadB::L1_BYTES);
            strip.Feed(l1, ring, stage, kStart + start, Min(k - start, LoadB::L1_K));
            stage = After<STAGES>(stage);
        }
    }

private:
    Resource& resource;
    GM_ADDR ring;
    uint32_t stage = 0;
};

} // namespace Catgen

#endif // CATGEN_FEEDER_HPP
