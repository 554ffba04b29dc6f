#include "checker/box.h"

#include <algorithm>
#include <utility>

namespace catemu {

std::optional<Box> Box::firstOverlap(const Box& other) const {
    if (end() <= other.offset || other.end() <= offset) {
        return std::nullopt;
    }
    if (rows > other.rows) {
        return other.firstOverlap(*this);
    }
    if (rows > 1 && stride == other.stride) { // tiles of one matrix: most lie side by side
        const int64_t column = wrapped(other.offset - offset, stride);
        if (column >= bytes && column + other.bytes <= stride) {
            return std::nullopt;
        }
    }
    for (int64_t index = 0; index < rows; ++index) {
        const int64_t start = row(index), past = start - other.offset - other.bytes;
        const int64_t candidate = past < 0 || other.rows == 1 ? 0 : past / other.stride + 1;
        const int64_t from = std::max(start, other.row(candidate));
        const int64_t to = std::min(start + bytes, other.row(candidate) + other.bytes);
        if (candidate < other.rows && from < to) {
            return Box{from, to - from};
        }
    }
    return std::nullopt;
}

bool Box::covers(const Box& other) const {
    if (other.offset < offset || other.end() > end()) {
        return false;
    }
    const bool sameRows = other.rows == 1 || other.stride == stride;
    return rows == 1 || (sameRows && (other.offset - offset) % stride + other.bytes <= bytes);
}

Boxes Footprint::boxes() {
    const auto before = [](const Box& a, const Box& b) { return a.offset < b.offset; };
    if (!std::is_sorted(runs.begin(), runs.end(), before)) {
        std::sort(runs.begin(), runs.end(), before);
    }
    size_t kept = 0; // the boxes take the place of the runs that they are made of
    for (size_t next = 0; next < runs.size();) {
        Box run = runs[next++];
        for (; next < runs.size() && runs[next].offset <= run.end(); ++next) {
            run.bytes = std::max(run.end(), runs[next].end()) - run.offset;
        }
        Box* last = kept ? &runs[kept - 1] : nullptr;
        if (last && last->bytes == run.bytes && (last->rows == 1 || last->row(last->rows) == run.offset)) {
            last->stride = (run.offset - last->offset) / last->rows;
            ++last->rows;
        } else {
            runs[kept++] = run;
        }
    }
    runs.truncate(kept);
    Boxes boxes = std::move(runs);
    runs.truncate(0);
    return boxes;
}

} // namespace catemu
