#include "checker/marks.h"

#include <immintrin.h>

namespace catemu {

namespace {

// Splits each row into a head, whole words and a tail.
template <class Edge, class Words>
void walk(const Box& box, Edge edge, Words whole) {
    if (box.empty()) {
        return;
    }
    const Box rows = box.normalised();
    for (int64_t row = 0; row < rows.rows; ++row) {
        const int64_t start = rows.row(row), end = start + rows.bytes;
        const int64_t first = std::min(roundUp(start, 64), end), last = std::max(end & ~int64_t{63}, first);
        if (start < first) {
            edge(start, first - start);
        }
        whole(first >> 6, last >> 6);
        if (last < end) {
            edge(last, end - last);
        }
    }
}

} // namespace

bool Marks::any(const Box& box) const {
    uint64_t found = 0;
    if (!words.empty()) {
        walk(
            box, [&](int64_t offset, int64_t count) { found |= get(offset, count); },
            [&](int64_t first, int64_t last) {
                uint64_t bits = 0;
                for (int64_t index = first; index < last; ++index) {
                    bits |= words[index];
                }
                found |= bits;
            });
    }
    return found;
}

void Marks::assign(const Box& box, bool undefined) {
    const uint64_t bits = undefined ? ~uint64_t{0} : 0;
    if (!words.empty()) {
        walk(
            box, [&](int64_t offset, int64_t count) { put(offset, count, bits); },
            [&](int64_t first, int64_t last) { std::fill(words.begin() + first, words.begin() + last, bits); });
    }
}

void Marks::copy(const Box& to, const Marks& source, const Box& from, bool keep) {
    for (int64_t row = 0; row < to.rows; ++row) {
        for (int64_t done = 0; done < to.bytes; done += 64) {
            const int64_t count = std::min<int64_t>(64, to.bytes - done), at = to.row(row) + done;
            put(at, count, source.get(from.row(row) + done, count) | (keep ? get(at, count) : 0));
        }
    }
}

uint64_t Marks::lanes(int64_t offset, int count, int width) const {
    uint64_t result = 0;
    for (int lane = 0, perWord = 64 >> __builtin_ctz(width); lane < count; lane += perWord) {
        if (const uint64_t bits = get(offset + lane * width, std::min(perWord, count - lane) * width)) {
            result |= _pext_u64(touchedLanes(bits, width), laneStarts(width)) << lane;
        }
    }
    return result;
}

void Marks::putLanes(int64_t offset, int count, int width, uint64_t bits) {
    assign({offset, count * width}, bits != 0);
    for (uint64_t defined = bits ? ~bits & lowBits(count) : 0; defined; defined &= defined - 1) {
        put(offset + __builtin_ctzll(defined) * width, width, 0);
    }
}

} // namespace catemu
