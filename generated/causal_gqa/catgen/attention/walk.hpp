// Which tiles of queries a core takes, and which blocks of keys each needs. A cube core and its two vector cores all
// walk the same steps, so that they need tell each other only when one is done.
#ifndef CATGEN_ATTENTION_WALK_HPP
#define CATGEN_ATTENTION_WALK_HPP

#include "bounds.hpp"
#include "shares.hpp"

namespace Catgen::Attention {

constexpr uint32_t LAG = 2; // P x V runs this many steps behind Q x K
constexpr uint32_t IN_FLIGHT = LAG + 1;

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

template <class Element>
CATLASS_DEVICE auto OverHeads(GM_ADDR array, Region const& region) {
    auto all = Bounds::Exactly(ValueAt<Element>(array, region.head));
    for (uint32_t head = 1; head < region.heads; ++head) {
        all = Bounds::Either(all, Bounds::Exactly(ValueAt<Element>(array, region.head + head)));
    }
    return all;
}

// The steps of one block. Keys that the mask's bounds drop are in none of them.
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

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_WALK_HPP
