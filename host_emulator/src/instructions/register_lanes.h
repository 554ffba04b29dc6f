// Lanes of a register: moving narrow elements in and out of them, and their bits in a word of ByteBits.
#pragma once

#include <immintrin.h>

#include <cstring>

#include "catemu/registers.h"
#include "checker/marks.h"

namespace catemu {

constexpr int registerWords = registerBytes / 64;

// All the words at once. The processor stalls on reading them whole after they were written one by one.
using Words = uint64_t __attribute__((vector_size(sizeof(ByteBits)), aligned(1), may_alias));

inline Words& wordsOf(ByteBits& bits) { return reinterpret_cast<Words&>(bits); }
inline const Words& wordsOf(const ByteBits& bits) { return reinterpret_cast<const Words&>(bits); }
inline bool isZero(Words bits) { return _mm256_testz_si256(__m256i(bits), __m256i(bits)); }

inline Words firstBits(int64_t count) {
    const Words starts{0, 64, 128, 192}, left = count - starts;
    return starts >= count ? 0 : left >= 64 ? ~uint64_t{0} : (1 << (left & 63)) - 1;
}

inline Words activeLanes(Words bits, int width) {
    const Words starts = bits & laneStarts(width);
    return (starts << width) - starts;
}

inline bool isFull(Words on, Words undefined, int width) { return isZero((~on | undefined) & laneStarts(width)); }
inline bool isFull(const Predicate& mask, int width) {
    return isFull(wordsOf(mask.on), wordsOf(mask.undefined), width);
}

inline bool bitAt(const ByteBits& bits, int byte) { return bits.words[byte / 64] >> byte % 64 & 1; }

inline void putBit(ByteBits& bits, int byte, bool value) {
    bits.words[byte / 64] = (bits.words[byte / 64] & ~(uint64_t{1} << byte % 64)) | uint64_t{value} << byte % 64;
}

inline uint64_t laneOf(const Register& reg, int lane, int width) {
    uint64_t bits = 0;
    std::memcpy(&bits, reg.bytes + lane * width, width);
    return bits;
}

inline bool laneIsUndefined(const Register& reg, int lane, int width) {
    return reg.undefined.words[lane * width / 64] >> lane * width % 64 & lowBits(width);
}

inline void putLane(Register& reg, int lane, int width, uint64_t bits, bool undefined) {
    std::memcpy(reg.bytes + lane * width, &bits, width);
    uint64_t& word = reg.undefined.words[lane * width / 64];
    const uint64_t marks = lowBits(width) << lane * width % 64;
    word = undefined ? word | marks : word & ~marks;
}

inline void copyLane(Register& to, int toLane, const Register& from, int fromLane, int width) {
    putLane(to, toLane, width, laneOf(from, fromLane, width), laneIsUndefined(from, fromLane, width));
}

// Calls `visit` with a value of the element's unsigned type and one of its lane's.
template <class Visit>
void withLanes(int width, int laneWidth, Visit visit) {
    if (width == 1) {
        laneWidth == 2 ? visit(uint8_t{}, uint16_t{}) : visit(uint8_t{}, uint32_t{});
    } else {
        width == 2 ? visit(uint16_t{}, uint32_t{}) : visit(uint32_t{}, uint64_t{});
    }
}

// Gives each packed element a lane of a register, at `position` within it. The rest of the lane is zero.
__attribute__((flatten)) inline void unpackLanes(void* __restrict lanes, const void* __restrict packed, int width,
                                                 int laneWidth, int position) {
    if (width == laneWidth) {
        std::memcpy(lanes, packed, registerBytes);
        return;
    }
    withLanes(width, laneWidth, [=](auto element, auto lane) {
        using Lane = decltype(lane);
#pragma GCC ivdep
        for (size_t index = 0; index < registerBytes / sizeof(Lane); ++index) {
            static_cast<Lane*>(lanes)[index] = Lane{static_cast<const decltype(element)*>(packed)[index]}
                                               << (8 * sizeof(element) * position & (8 * sizeof(Lane) - 1));
        }
    });
}

__attribute__((flatten)) inline void packLanes(void* __restrict packed, const void* __restrict lanes, int width,
                                               int laneWidth, int position) {
    if (width == laneWidth) {
        std::memcpy(packed, lanes, registerBytes);
        return;
    }
    withLanes(width, laneWidth, [=](auto element, auto lane) {
        using Lane = decltype(lane);
#pragma GCC ivdep
        for (size_t index = 0; index < registerBytes / sizeof(Lane); ++index) {
            static_cast<decltype(element)*>(packed)[index] =
                static_cast<const Lane*>(lanes)[index] >> (8 * sizeof(element) * position & (8 * sizeof(Lane) - 1));
        }
    });
}

} // namespace catemu
