#include "checker/marks.h"

#include <immintrin.h>

#include <cstring>

namespace catemu {

namespace {

// Nearly every box is whole blocks, whose marks are whole bytes.
bool isWholeBytes(const Box& box) { return ((box.offset | box.bytes | box.stride) & 7) == 0; }

} // namespace

bool Marks::isClean(int64_t start, int64_t end) const {
    const int64_t first = start / chunkBytes;
    return clean[first] && !std::memchr(&clean[first], 0, ceilDiv(end, chunkBytes) - first);
}

bool Marks::any(const Box& box) const {
    if (words.empty() || box.empty()) {
        return false;
    }
    const Box rows = box.normalised();
    if (rows.stride <= 16 * chunkBytes && isClean(rows.offset, rows.end())) {
        return false;
    }
    uint64_t found = 0;
    for (int64_t row = 0; row < rows.rows; ++row) {
        const int64_t start = rows.row(row), end = start + rows.bytes, first = start >> 6, last = (end - 1) >> 6;
        const uint64_t head = ~uint64_t{0} << (start & 63), tail = ~uint64_t{0} >> (-end & 63);
        found |= first == last ? words[first] & head & tail : (words[first] & head) | (words[last] & tail);
        for (int64_t index = first + 1; index < last; ++index) {
            found |= words[index];
        }
    }
    return found;
}

void Marks::assign(const Box& box, bool undefined) {
    if (words.empty() || box.empty()) {
        return;
    }
    const Box rows = box.normalised();
    const uint64_t bits = undefined ? ~uint64_t{0} : 0;
    for (int64_t row = 0; row < rows.rows; ++row) {
        int64_t start = rows.row(row), end = start + rows.bytes;
        if (undefined) {
            std::fill(&clean[start / chunkBytes], &clean[ceilDiv(end, chunkBytes)], false);
        } else if (rows.bytes >= chunkBytes) {
            if (isClean(start, end)) {
                continue;
            }
            std::fill(&clean[ceilDiv(start, chunkBytes)], &clean[end / chunkBytes], true);
        }
        if (!isWholeBytes(rows)) {
            const int64_t head = std::min(-start & 7, end - start), tail = (end - start - head) & 7;
            put(start, head, bits);
            put(end - tail, tail, bits);
            start += head;
        }
        std::memset(reinterpret_cast<uint8_t*>(words.data()) + (start >> 3), bits, (end - start) >> 3);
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
