// The bytes that an instruction touches: evenly spaced rows of one length.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "checker/small_vector.h"

namespace catemu {

constexpr int64_t ceilDiv(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
constexpr int64_t roundUp(int64_t value, int64_t unit) { return ceilDiv(value, unit) * unit; }
// The remainder that is never negative.
constexpr int64_t wrapped(int64_t value, int64_t period) { return value % period + (value % period < 0 ? period : 0); }

struct Box {
    int64_t offset = 0, bytes = 0, rows = 1, stride = 0;

    int64_t row(int64_t index) const { return offset + index * stride; }
    int64_t end() const { return row(rows - 1) + bytes; }
    bool empty() const { return bytes <= 0 || rows <= 0; }
    Box shifted(int64_t by) const { return {offset + by, bytes, rows, stride}; }
    bool operator==(const Box& other) const {
        return offset == other.offset && bytes == other.bytes && rows == other.rows && stride == other.stride;
    }

    // The same bytes as ascending rows with gaps between them. The two functions below need that form.
    Box normalised() const {
        const Box ascending = stride < 0 ? Box{row(rows - 1), bytes, rows, -stride} : *this;
        const bool solid = rows == 1 || ascending.stride <= bytes;
        return solid ? Box{ascending.offset, ascending.end() - ascending.offset} : ascending;
    }
    std::optional<Box> firstOverlap(const Box& other) const;
    bool covers(const Box& other) const;
};

using Boxes = SmallVector<Box, 8>;

// Collects scattered runs of bytes into a few boxes.
class Footprint {
public:
    void add(int64_t offset, int64_t bytes) {
        if (!runs.empty() && runs.back().end() == offset) {
            runs.back().bytes += bytes;
        } else {
            runs.push_back({offset, bytes});
        }
    }
    // The same where a loop takes turns among a few arrays, or goes over one again.
    void addInTurn(int64_t offset, int64_t bytes) {
        const size_t recent = offset > furthest ? 0 : std::min<size_t>(runs.size(), 16);
        furthest = std::max(furthest, offset + bytes);
        for (size_t tries = 0; tries < recent; ++tries, --turn) {
            turn = turn == 0 || turn > recent ? recent : turn;
            if (Box& run = runs.end()[-turn]; uint64_t(offset - run.offset) <= uint64_t(run.bytes)) {
                run.bytes = std::max(run.bytes, offset + bytes - run.offset);
                return;
            }
        }
        runs.push_back({offset, bytes});
    }
    Boxes boxes(); // leaves it empty

private:
    Boxes runs;
    int64_t furthest = 0; // no run that was added in turn ends later
    size_t turn = 0;      // the run that grew last, from the end. Most often it or the one after it grows next
};

} // namespace catemu
