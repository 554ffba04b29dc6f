// The order of the tiles, and how many cores and parts the host gives them.
#ifndef CATGEN_ATTENTION_SHARES_HPP
#define CATGEN_ATTENTION_SHARES_HPP

#include "problem.hpp"

namespace Catgen::Attention {

// A stream is the tiles of one sequence that have the same heads.
struct Shares {
    uint32_t cores;
    uint32_t streams;
    uint32_t tilesOfStream;
    uint32_t band;  // streams that run together, whose K and V the L2 cache can hold
    uint32_t whole; // tiles that one core takes alone. The rest are the last round's
    uint32_t parts; // that each of the rest has its keys cut into

    CATLASS_HOST_DEVICE uint32_t Tiles() const { return streams * tilesOfStream; }
    CATLASS_HOST_DEVICE uint32_t AllParts() const { return (Tiles() - whole) * parts; }
};

// A last round that would leave cores idle is cut along the keys into one or two, if that saves more than joining
// costs.
template <class Config>
Shares ChooseShares(Problem const& problem, uint32_t cores) {
    constexpr uint64_t BAND_BYTES = 48 << 20;
    uint32_t streams = problem.batches * (Config::HEADS / Config::TILE_HEADS);
    uint32_t tilesOfStream = CeilDiv(problem.queries, Config::ROWS / Config::TILE_HEADS);
    uint64_t streamBytes = uint64_t{problem.keys} * (Config::HEAD_DIM + Config::VALUE_DIM) * 2;
    uint32_t band = static_cast<uint32_t>(Min(Max(BAND_BYTES / streamBytes, uint64_t{1}), uint64_t{streams}));
    uint32_t tiles = streams * tilesOfStream;
    uint64_t work =
        uint64_t{tiles} * (CeilDiv<UNIT>(problem.keys) + 1) * Max(Config::HEAD_DIM + Config::VALUE_DIM, 2 * UNIT);
    while (cores > 1 && cores * (cores - 1) * Config::CORE_COST > work) { // the last would cost more than it saves
        --cores;
    }
    uint32_t rest = tiles % cores;
    // Under a causal mask, the last round has the first queries.
    uint32_t unseen = Config::Mask::EXISTS && tiles > cores ? Min(problem.queries - 1, problem.keys) : 0;
    uint32_t units = CeilDiv<UNIT>(problem.keys - unseen);
    uint32_t rounds = 2 * rest > cores ? 2 : 1;
    uint32_t parts = Min(Min(rounds * cores / Max(rest, 1U), units), Config::HELD_ROWS);
    if (Config::BATCH_INVARIANT || rest == 0 || parts < 2 ||
        units < rounds * (CeilDiv(units, parts) + Config::LEAST_SAVED)) {
        bool hasTwoRounds = Config::CORE_COST > 0 && cores < tiles && tiles <= 2 * cores;
        return {hasTwoRounds ? CeilDiv<2>(tiles) : Min(cores, tiles), streams, tilesOfStream, band, tiles, 1};
    }
    parts = CeilDiv(units, CeilDiv(units, parts));
    return {tiles > cores ? cores : Min(cores, tiles * parts), streams, tilesOfStream, band, tiles - rest, parts};
}

// Within a band, tiles go from the last queries to the first, and in the next band back again. So under a causal mask,
// neighbours in this order have about the same work.
template <class Config>
CATLASS_DEVICE Tile TileAt(Problem const& problem, Shares const& shares, uint32_t index) {
    constexpr uint32_t QUERIES = Config::ROWS / Config::TILE_HEADS;
    constexpr uint32_t STREAMS = Config::HEADS / Config::TILE_HEADS;
    uint32_t band = index / (shares.band * shares.tilesOfStream), within = index % (shares.band * shares.tilesOfStream);
    uint32_t width = Min(shares.band, shares.streams - band * shares.band);
    uint32_t stream = band * shares.band + within % width;
    uint32_t query = (band % 2 == 0 ? shares.tilesOfStream - 1 - within / width : within / width) * QUERIES;
    uint32_t batch = stream / STREAMS, length = problem.keys;
    if constexpr (Config::PAGE_SIZE > 0) {
        length = Min(static_cast<uint32_t>(Max(ValueAt<int32_t>(problem.kvLengths, batch), 0)), length);
    }
    uint32_t rows = Min(problem.queries - query, QUERIES) * Config::TILE_HEADS;
    int32_t firstIndex = static_cast<int32_t>(length + query) - static_cast<int32_t>(problem.queries);
    return {batch, stream % STREAMS * Config::TILE_HEADS, query, rows, firstIndex, length};
}

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_SHARES_HPP
