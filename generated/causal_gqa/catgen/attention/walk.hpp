// Which tiles of queries a core takes, and which blocks of keys each needs. A cube core and its two vector cores all
// walk the same steps, so that they need tell each other only when one is done.
#ifndef CATGEN_ATTENTION_WALK_HPP
#define CATGEN_ATTENTION_WALK_HPP

#include "../rows/tile.hpp"
#include "bounds.hpp"

namespace Catgen::Attention {

constexpr uint32_t UNIT = 128; // the keys, and the columns of a head, in one mma
constexpr uint32_t LAG = 2;    // P x V runs this many steps behind Q x K
constexpr uint32_t IN_FLIGHT = LAG + 1;

// Flags between a cube core and its vector cores. The last two are for results that go straight to UB.
constexpr uint8_t WITHIN_BLOCK = 2;
constexpr uint16_t SCORES_STORED = 0;
constexpr uint16_t WEIGHTS_STORED = 1;
constexpr uint16_t PRODUCT_STORED = 2;
constexpr uint16_t SCORES_READ = 3;
constexpr uint16_t PRODUCT_READ = 4;

struct Problem {
    uint32_t batches;
    uint32_t queries;
    uint32_t keys;
    GM_ADDR q;
    GM_ADDR k;
    GM_ADDR v;
    uint32_t pages = 0;
    uint32_t mostPages = 0;
    GM_ADDR pageTable = nullptr;
    GM_ADDR kvLengths = nullptr;
};

// A stream is the tiles of one sequence that have the same heads.
struct Shares {
    uint32_t cores;
    uint32_t streams;
    uint32_t tilesOfStream;
    uint32_t band;  // streams that run together, whose K and V the L2 cache can hold
    uint32_t parts; // that a tile's keys are cut into. With more than one, no core has two

    CATLASS_HOST_DEVICE uint32_t Tiles() const { return streams * tilesOfStream; }
};

// Row r is query r / TILE_HEADS and head r % TILE_HEADS, counted from these. The heads share their K and V.
struct Tile {
    uint32_t batch;
    uint32_t head;
    uint32_t query;
    uint32_t rows;
    int32_t firstIndex; // q_index
    uint32_t length;    // of the sequence
};

// A tile against a block of keys. A tile that keeps nothing has one step, of no keys.
struct Step {
    Tile tile;
    uint32_t key;
    uint32_t keys;
    bool isMasked;
    bool isFirst;
    bool isLast;
    uint32_t number;     // among the core's steps that have keys
    uint32_t tileNumber; // among the core's tiles

    // The cube core works on whole fractals, and each vector core takes half of them.
    CATLASS_DEVICE uint32_t PaddedRows() const { return RoundUp<Catlass::C0_NUM_PER_FRACTAL>(tile.rows); }
};

// What the mask's bounds are taken over.
struct Region {
    Bounds::Wholes qIndex;
    Bounds::Wholes kvIndex;
    uint32_t head;
    uint32_t heads;
};

// An element of an array in GM, as a float or an int32_t.
template <class Element>
CATLASS_DEVICE auto ValueAt(GM_ADDR array, int64_t index) {
    Element value = Rows::InGm{array, index, 0}.As<Element>().GetValue(0);
    if constexpr (std::is_integral_v<Element>) {
        return static_cast<int32_t>(value);
    } else if constexpr (std::is_same_v<Element, bfloat16_t>) {
        return AscendC::ToFloat(value);
    } else {
        return static_cast<float>(value);
    }
}

template <class Element>
CATLASS_DEVICE auto OverHeads(GM_ADDR array, Region const& region) {
    auto all = Bounds::Exactly(ValueAt<Element>(array, region.head));
    for (uint32_t head = 1; head < region.heads; ++head) {
        all = Bounds::Either(all, Bounds::Exactly(ValueAt<Element>(array, region.head + head)));
    }
    return all;
}

template <class Config>
Shares ChooseShares(Problem const& problem, uint32_t cores) {
    constexpr uint64_t BAND_BYTES = 48 << 20;
    constexpr uint32_t LEAST_PART = UNIT; // keys. Below this, joining costs more than sharing saves
    uint32_t streams = problem.batches * (Config::HEADS / Config::TILE_HEADS);
    uint32_t tilesOfStream = CeilDiv(problem.queries, Config::ROWS / Config::TILE_HEADS);
    uint64_t streamBytes = uint64_t{problem.keys} * (Config::HEAD_DIM + Config::VALUE_DIM) * 2;
    uint32_t band = static_cast<uint32_t>(Min(Max(BAND_BYTES / streamBytes, uint64_t{1}), uint64_t{streams}));
    uint32_t tiles = streams * tilesOfStream;
    uint32_t parts = Max(Min(Min(cores / tiles, problem.keys / LEAST_PART), Config::ROWS / 2), 1U);
    return {Min(cores, tiles * parts), streams, tilesOfStream, band, parts};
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

template <class Config>
class Walk {
public:
    using Mask = typename Config::Mask;

    CATLASS_DEVICE Walk(Problem const& problem, Shares const& shares, typename Mask::Params const& mask, uint32_t core)
        : problem(problem), shares(shares), mask(mask), core(core) {}

    // Calls `worker.Ahead` with each step, and `worker.Behind` with it LAG steps later, across the ends of tiles too.
    template <class Worker>
    CATLASS_DEVICE void Run(Worker& worker) {
        Step steps[IN_FLIGHT];
        uint32_t begun = 0;
        for (uint32_t turn = 0; turn < begun + LAG; ++turn) {
            if (turn == begun && Next(steps[turn % IN_FLIGHT])) {
                worker.Ahead(steps[begun++ % IN_FLIGHT]);
            }
            if (turn >= LAG) {
                worker.Behind(steps[(turn - LAG) % IN_FLIGHT]);
            }
        }
    }

private:
    using Holds = Bounds::Holds;

    // A block is a run of units that the mask treats alike.
    CATLASS_DEVICE bool Next(Step& step) {
        bool isFirst = key == end;
        if (isFirst && !OpenTile()) {
            return false;
        }
        uint32_t start = key;
        Holds kept = ahead;
        while (key < end && ahead == kept && key - start < Config::KEYS) {
            MoveTo(key + UNIT);
        }
        uint32_t keys = key - start;
        SkipDropped();
        step = {tile, start, keys, kept != Holds::ALWAYS, isFirst, key == end, stepCount, round - 1};
        stepCount += keys > 0;
        return true;
    }

    // Rounds are dealt forwards and backwards in turn, which evens out work that falls steadily.
    CATLASS_DEVICE bool OpenTile() {
        uint32_t item = round * shares.cores + (round % 2 == 0 ? core : shares.cores - 1 - core);
        if (item >= shares.Tiles() * shares.parts) {
            return false;
        }
        ++round;
        tile = TileAt<Config>(problem, shares, item / shares.parts);
        uint32_t begin = LongestDropped(0, false);
        uint32_t span = tile.length - begin - LongestDropped(begin, true);
        uint32_t units = CeilDiv<UNIT>(span), part = item % shares.parts;
        end = begin + Min(units * (part + 1) / shares.parts * UNIT, span);
        MoveTo(begin + units * part / shares.parts * UNIT);
        SkipDropped();
        return true;
    }

    // Of the keys from `begin` on: at their start, or at their end.
    CATLASS_DEVICE uint32_t LongestDropped(uint32_t begin, bool atEnd) const {
        uint32_t low = 0, high = Mask::EXISTS ? tile.length - begin : 0;
        while (low < high) {
            uint32_t count = high - (high - low) / 2, first = atEnd ? tile.length - count : begin;
            if (Keeps(first, first + count) == Holds::NEVER) {
                low = count;
            } else {
                high = count - 1;
            }
        }
        return low;
    }

    CATLASS_DEVICE void MoveTo(uint32_t next) {
        key = Min(next, end);
        ahead = key < end ? Keeps(key, Min(key + UNIT, end)) : Holds::ALWAYS;
    }

    CATLASS_DEVICE void SkipDropped() {
        while (ahead == Holds::NEVER) {
            MoveTo(key + UNIT);
        }
    }

    CATLASS_DEVICE Holds Keeps(uint32_t first, uint32_t stop) const {
        int64_t index = tile.firstIndex;
        return Mask::Keeps(mask, {Bounds::Between(index, index + tile.rows / Config::TILE_HEADS - 1),
                                  Bounds::Between(int64_t{first}, int64_t{stop} - 1), tile.head, Config::TILE_HEADS});
    }

    Problem const& problem;
    Shares const& shares;
    typename Mask::Params const& mask;
    uint32_t core;
    Tile tile{};
    uint32_t round = 0;
    uint32_t stepCount = 0;
    uint32_t key = 0;
    uint32_t end = 0;
    Holds ahead = Holds::ALWAYS; // for the unit at `key`
};

// Where a step's scores, weights and product pass between the cores. On the Ascend 950 that is on chip.
template <class Config>
struct Exchange {
    using Element = typename Config::Element;
    static constexpr bool ON_CHIP = CATLASS_ARCH == 3510;
    static constexpr uint32_t SCORE_STAGES = 2; // in UB
    static constexpr uint32_t VALUE_PITCH = RoundUp<Rows::LANES>(Config::VALUE_DIM);
    static constexpr uint32_t SCORE_BYTES = Config::ROWS * Config::KEYS * sizeof(float);
    static constexpr uint32_t WEIGHT_BYTES = Config::ROWS * Config::KEYS * sizeof(Element);
    static constexpr uint32_t PRODUCT_BYTES = Config::ROWS * VALUE_PITCH * sizeof(float);
    static constexpr uint32_t SLOT_BYTES = ON_CHIP ? 0 : SCORE_BYTES + WEIGHT_BYTES + PRODUCT_BYTES;
    static constexpr uint32_t L1_BYTES = ON_CHIP ? IN_FLIGHT * WEIGHT_BYTES : 0;

    GM_ADDR slots; // the core's own

    // Of scores and weights.
    CATLASS_DEVICE static uint32_t Pitch(Step const& step) { return ON_CHIP ? UNIT : RoundUp<Rows::LANES>(step.keys); }

    CATLASS_DEVICE GM_ADDR Scores(Step const& step) const { return slots + step.number % IN_FLIGHT * SLOT_BYTES; }
    CATLASS_DEVICE GM_ADDR Weights(Step const& step) const { return Scores(step) + SCORE_BYTES; }
    CATLASS_DEVICE GM_ADDR Product(Step const& step) const { return Weights(step) + WEIGHT_BYTES; }

    CATLASS_DEVICE static uint32_t ScoresInUb(Step const& step) {
        return Config::Ub::SCORES + step.number % SCORE_STAGES * (SCORE_BYTES / 2);
    }

    CATLASS_DEVICE static uint32_t WeightsInL1(Step const& step) { return step.number % IN_FLIGHT * WEIGHT_BYTES; }

    CATLASS_DEVICE static uint32_t ProductInUb(Step const& step) {
        return Config::Ub::PRODUCTS + step.number % Max(Config::PRODUCT_STAGES, 1U) * (PRODUCT_BYTES / 2);
    }
};

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_WALK_HPP
