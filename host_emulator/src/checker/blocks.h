// Sets of the 32-byte blocks of UB. A vector function adds to several with each load and store.
#pragma once

#include <array>

#include "checker/marks.h"
#include "machine/chips.h"

namespace catemu {

class Blocks {
public:
    static constexpr int bytes = 32;

    // These two take the blocks that some bytes touch: at least one, and at most 64.
    void add(int64_t offset, int64_t length) {
        const auto [word, low, high] = bitsOf(offset, length);
        words[word] |= low;
        words[word + 1] |= high;
    }
    bool any(int64_t offset, int64_t length) const {
        const auto [word, low, high] = bitsOf(offset, length);
        return (words[word] & low) | (words[word + 1] & high);
    }
    bool has(int64_t block) const { return words[block / 64] >> block % 64 & 1; }
    void clear() { words = {}; }

    void addTo(Footprint& footprint) const {
        for (size_t word = 0; word < words.size(); ++word) {
            for (uint64_t rest = words[word]; rest; rest &= rest + (rest & -rest)) {
                const Box run = firstRun(rest);
                footprint.add((64 * word + run.offset) * bytes, run.bytes * bytes);
            }
        }
    }

private:
    struct Bits {
        uint64_t word, low, high;
    };

    static Bits bitsOf(uint64_t offset, uint64_t length) {
        const uint64_t first = offset / bytes, all = ~uint64_t{0} >> (63 + first - (offset + length - 1) / bytes);
        return {first / 64, all << first % 64, all >> 1 >> (63 - first % 64)};
    }

    std::array<uint64_t, largestUb() / bytes / 64 + 2> words{}; // a run may spill into one more
};

// A Footprint in UB that is quickest for whole blocks.
class BlockFootprint {
public:
    void add(int64_t offset, int64_t bytes) {
        const bool isWhole = (offset | bytes) % Blocks::bytes == 0 && uint64_t(bytes - 1) < 64 * Blocks::bytes;
        isWhole ? whole.add(offset, bytes) : addRagged(offset, bytes);
    }
    void clear() {
        whole.clear();
        ragged = {};
        last = {};
    }
    // Clear it before it is used again.
    Footprint& take() {
        flush();
        whole.addTo(ragged);
        return ragged;
    }

private:
    __attribute__((noinline)) void addRagged(int64_t offset, int64_t bytes) {
        if (offset != last.end()) {
            flush();
            last = {offset, 0};
        }
        last.bytes += bytes;
    }
    void flush() {
        if (last.bytes) {
            ragged.addInTurn(last.offset, last.bytes);
        }
    }

    Box last; // it is not yet among the ragged ones
    Blocks whole;
    Footprint ragged;
};

} // namespace catemu
