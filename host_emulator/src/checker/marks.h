// One bit for each byte of a memory, set while that byte is undefined.
#pragma once

#include <algorithm>
#include <vector>

#include "checker/box.h"

namespace catemu {

constexpr uint64_t lowBits(int64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

// The lowest ones that are next to each other.
inline Box firstRun(uint64_t bits) {
    return {__builtin_ctzll(bits), __builtin_popcountll(bits & ~(bits + (bits & -bits)))};
}

// The bit of each lane's first byte.
constexpr uint64_t laneStarts(int width) {
    return width == 1   ? ~uint64_t{0}
           : width == 2 ? 0x5555555555555555
           : width == 4 ? 0x1111111111111111
                        : 0x0101010101010101;
}

// Every bit of the lanes whose first bit is set.
constexpr uint64_t activeLanes(uint64_t bits, int width) { return (bits & laneStarts(width)) * lowBits(width); }

// Every bit of the lanes that have any bit set.
constexpr uint64_t touchedLanes(uint64_t bits, int width) {
    for (int shift = 1; shift < width; shift *= 2) {
        bits |= bits >> shift;
    }
    return activeLanes(bits, width);
}

class Marks {
public:
    // With no bytes, nothing is ever marked: that is how checking is switched off.
    explicit Marks(int64_t bytes = 0)
        : words(bytes ? bytes / 64 + 5 : 0, ~uint64_t{0}), clean(bytes ? bytes / chunkBytes + 2 : 0) {}

    // Up to 64 bytes' marks.
    uint64_t get(int64_t offset, int64_t count) const {
        if (words.empty()) {
            return 0;
        }
        const int shift = offset & 63;
        const uint64_t* word = &words[offset >> 6];
        return (word[0] >> shift | (shift ? word[1] << (64 - shift) : 0)) & lowBits(count);
    }

    void put(int64_t offset, int64_t count, uint64_t bits) {
        if (words.empty()) {
            return;
        }
        const int shift = offset & 63;
        const uint64_t mask = lowBits(count);
        if (bits & mask) {
            clean[offset / chunkBytes] = clean[(offset + count - 1) / chunkBytes] = false;
        }
        uint64_t* word = &words[offset >> 6];
        word[0] = (word[0] & ~(mask << shift)) | (bits & mask) << shift;
        if (shift + count > 64) {
            word[1] = (word[1] & ~(mask >> (64 - shift))) | (bits & mask) >> (64 - shift);
        }
    }

    // Those of 256 bytes from a multiple of 8 on, which may reach past the end.
    const void* from(int64_t offset) const {
        static constexpr uint64_t none[4] = {};
        return words.empty() ? static_cast<const void*>(none)
                             : reinterpret_cast<const uint8_t*>(words.data()) + offset / 8;
    }

    // Only for clearing bits.
    uint64_t* data() { return words.empty() ? nullptr : words.data(); }

    bool any(const Box& box) const;
    void assign(const Box& box, bool undefined);
    // The same for a few whole blocks that are defined.
    void defineBlocks(int64_t offset, int64_t bytes) {
        for (int64_t block = offset / 32; !words.empty() && block < (offset + bytes) / 32; ++block) {
            reinterpret_cast<uint32_t*>(words.data())[block] = 0;
        }
    }
    // Row by row between boxes of one shape. With `keep`, marks that `to` has already stay.
    void copy(const Box& to, const Marks& source, const Box& from, bool keep);

    // One bit for each of up to 64 elements of `width` bytes.
    uint64_t lanes(int64_t offset, int count, int width) const;
    void putLanes(int64_t offset, int count, int width, uint64_t bits);

private:
    static constexpr int64_t chunkBytes = 512;

    bool isClean(int64_t start, int64_t end) const;

    std::vector<uint64_t> words;
    std::vector<uint8_t> clean; // for each chunk, whether it is known to have no mark. Most buffers then need no look
};

} // namespace catemu
