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

// Flags between a cube core and its vector cores. The last is for results that go straight to UB.
constexpr uint8_t WITHIN_BLOCK = 2;
constexpr uint16_t SCORES_STORED = 0;
constexpr uint16_t WEIGHTS_STORED = 1;
constexpr uint16_t PRODUCT_STORED = 2;
constexpr uint16_t RESULT_READ = 3;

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
    uint32_t whole; // tiles that one core takes alone. The rest are the last round's
    uint32_t parts; // that each of the rest has its keys cut into

    CATLASS_HOST_DEVICE uint32_t Tiles() const { return streams * tilesOfStream; }
    CATLASS_HOST_DEVICE uint32_t AllParts() const { return (Tiles() - whole) * parts; }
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
    uint32_t masked; // a bit for each unit of keys
    bool isFirst;
    bool isLast;
    uint32_t number;     // among the core's steps that have keys
    uint32_t tileNumber; // among the core's tiles
    uint32_t item;       // the whole tiles are counted first, and then the parts

    CATLASS_DEVICE uint32_t Units() const { return CeilDiv<UNIT>(keys); }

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

    static constexpr bool IS_ALIGNED = Config::BATCH_INVARIANT;

    // A block ends before a unit that the mask drops. For a row's sums not to depend on the rest of its tile, it must
    // instead be all that is kept between two multiples of KEYS.
    CATLASS_DEVICE bool Next(Step& step) {
        bool isFirst = key == end;
        if (isFirst && !OpenTile()) {
            return false;
        }
        uint32_t start = key, stop = key, masked = 0;
        uint32_t limit = Min(start - (IS_ALIGNED ? start % Config::KEYS : 0) + Config::KEYS, end);
        for (uint32_t bit = 1; key < limit && (IS_ALIGNED || ahead != Holds::NEVER); bit *= 2) {
            bool isKept = ahead != Holds::NEVER;
            masked |= ahead == Holds::ALWAYS ? 0 : bit;
            MoveTo(key + UNIT);
            stop = isKept ? key : stop;
        }
        SkipDropped();
        step = {tile, start, stop - start, masked, isFirst, key == end, stepCount, round - 1, item};
        stepCount += stop > start;
        return true;
    }

    // Rounds are dealt forwards and backwards in turn, which evens out work that falls steadily.
    CATLASS_DEVICE bool OpenTile() {
        item = round * shares.cores + (round % 2 == 0 ? core : shares.cores - 1 - core);
        if (item >= shares.whole + shares.AllParts()) {
            return false;
        }
        ++round;
        bool isCut = item >= shares.whole;
        tile = TileAt<Config>(problem, shares, isCut ? shares.whole + (item - shares.whole) / shares.parts : item);
        uint32_t begin = LongestDropped(0, false);
        end = tile.length - LongestDropped(begin, true);
        if (isCut) {
            uint32_t units = CeilDiv<UNIT>(end - begin), part = (item - shares.whole) % shares.parts;
            end = Min(begin + units * (part + 1) / shares.parts * UNIT, end);
            begin += units * part / shares.parts * UNIT;
        }
        MoveTo(IS_ALIGNED && begin < end ? begin - begin % UNIT : begin);
        SkipDropped();
        return true;
    }

    // Of the keys from `begin` on: at their start, or at their end. Most often there are none.
    CATLASS_DEVICE uint32_t LongestDropped(uint32_t begin, bool atEnd) const {
        uint32_t low = 0, high = Mask::EXISTS ? tile.length - begin : 0;
        for (uint32_t count = 1; low < high; count = high - (high - low) / 2) {
            uint32_t first = atEnd ? tile.length - count : begin;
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
    uint32_t item = 0;
    uint32_t stepCount = 0;
    uint32_t key = 0;
    uint32_t end = 0;
    Holds ahead = Holds::ALWAYS; // for the unit at `key`
};

// Where a step's scores, weights and product pass between the cores. Scores and weights lie a unit of keys at a time.
// On the Ascend 950 that is on chip: each 128 columns that the cube core finishes take the next stage of a ring in UB.
template <class Config>
struct Exchange {
    using Element = typename Config::Element;
    static constexpr bool ON_CHIP = CATLASS_ARCH == 3510;
    static constexpr uint32_t VALUE_PITCH = RoundUp<Rows::LANES>(Config::VALUE_DIM);
    static constexpr uint32_t OF_UNIT = Config::ROWS * UNIT; // elements
    static constexpr uint32_t SCORE_BYTES = Config::ROWS * Config::KEYS * sizeof(float);
    static constexpr uint32_t WEIGHT_BYTES = Config::ROWS * Config::KEYS * sizeof(Element);
    static constexpr uint32_t PRODUCT_BYTES = Config::ROWS * VALUE_PITCH * sizeof(float);
    // Totals that UB cannot hold replace a step's product, until the next step has read them.
    static constexpr uint32_t PRODUCTS = IN_FLIGHT + (Config::SPILLS ? 1 : 0);
    static constexpr uint32_t PRODUCTS_START = IN_FLIGHT * (SCORE_BYTES + WEIGHT_BYTES);
    static constexpr uint32_t GM_BYTES = ON_CHIP ? 0 : PRODUCTS_START + PRODUCTS * PRODUCT_BYTES;
    static constexpr uint32_t L1_BYTES = (ON_CHIP ? IN_FLIGHT : 1) * WEIGHT_BYTES;

    GM_ADDR slots; // the core's own

    CATLASS_DEVICE GM_ADDR Scores(Step const& step) const {
        return slots + step.number % IN_FLIGHT * (SCORE_BYTES + WEIGHT_BYTES);
    }

    CATLASS_DEVICE GM_ADDR Weights(Step const& step) const { return Scores(step) + SCORE_BYTES; }

    CATLASS_DEVICE GM_ADDR Product(uint32_t number) const {
        return slots + PRODUCTS_START + number % PRODUCTS * PRODUCT_BYTES;
    }

    CATLASS_DEVICE static uint32_t WeightsInL1(Step const& step) {
        return ON_CHIP ? step.number % IN_FLIGHT * WEIGHT_BYTES : 0;
    }

    CATLASS_DEVICE uint32_t NextInUb() {
        uint32_t start = Config::Ub::SCORES + stage * (OF_UNIT / 2 * sizeof(float));
        stage = stage + 1 == Config::RESULT_STAGES ? 0 : stage + 1;
        return start;
    }

    uint32_t stage = 0;
};

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_WALK_HPP
