#include "checker/history.h"

#include "machine/settings.h"

namespace catemu {

namespace {

bool samePipe(const Visit& a, const Visit& b) { return a.moment.core == b.moment.core && a.pipe == b.pipe; }

// Rounding makes the order of a sum matter. Between cores that is the known price of atomics, and only a hint.
bool commute(const Visit& a, const Visit& b) {
    const bool orderMatters = a.sumsFloats && b.sumsFloats && (a.moment.core == b.moment.core || settings.hints);
    return a.use == Use::Accumulate && b.use == Use::Accumulate && !orderMatters;
}

bool ordered(const Visit& earlier, const Visit& later, const Clock& clock) {
    return clock.knows(later.moment.core, earlier.moment) ||
           (samePipe(earlier, later) && (earlier.holdsPipe || earlier.moment.tick == later.moment.tick)) ||
           commute(earlier, later) || (earlier.signals && later.signals);
}

} // namespace

std::optional<Box> Visit::firstOverlap(const Box& other) const {
    if (!untouched) {
        return box.firstOverlap(other);
    }
    for (int64_t row = 0; row < other.rows; ++row) {
        const int64_t end = std::min(other.row(row) + other.bytes, box.end());
        for (int64_t at = std::max(other.row(row), box.offset); at < end; at += 64) {
            if (const uint64_t bits = ~untouched->get(at, 64) & lowBits(end - at)) {
                return firstRun(bits).shifted(at);
            }
        }
    }
    return std::nullopt;
}

void History::Shelf::makeRoomFor(const Box& box) {
    widest = std::max(widest, box.end() - box.offset);
    longestRow = std::max(longestRow, box.bytes);
    if (box.rows > 1) {
        stride = stride == 0 || stride == box.stride ? box.stride : -1;
    }
}

// The spans of a matrix's tiles all overlap along a row of tiles. Looking at each would be quadratic in its width.
int64_t History::Shelf::nextCandidate(int64_t offset, const Box& box) const {
    if (stride <= 0 || (box.rows > 1 && box.stride != stride)) {
        return offset;
    }
    const int64_t column = wrapped(offset - (box.offset - longestRow + 1), stride);
    return column < longestRow - 1 + box.bytes ? offset : offset + stride - column;
}

Visit* History::search(Shelves& shelves, const Visit& visit, const Clock& clock, const Conflict& conflict) {
    Visit* repeated = nullptr;
    for (auto& [size, shelf] : shelves) {
        if (shelf.visits.empty()) {
            shelf = {}; // and its next visits need not be searched as widely as its last
            continue;
        }
        auto next = shelf.visits.lower_bound({visit.box.offset - shelf.widest + 1, 0});
        while (next != shelf.visits.end() && next->first.first < visit.box.end()) {
            const Visit& earlier = next->second;
            if (const int64_t offset = shelf.nextCandidate(earlier.box.offset, visit.box);
                offset != earlier.box.offset) {
                next = shelf.visits.lower_bound({offset, 0});
                continue;
            }
            if (!ordered(earlier, visit, clock)) {
                if (const auto overlap =
                        earlier.untouched ? earlier.firstOverlap(visit.box) : visit.firstOverlap(earlier.box)) {
                    conflict(earlier, *overlap);
                }
            }
            // Whatever would race with a visit that this write covers races with the write too.
            const auto current = next++;
            if (visit.use != Use::Write || !visit.box.covers(earlier.box)) {
                continue;
            }
            if (earlier.use == Use::Write && earlier.box == visit.box && earlier.moment.core == visit.moment.core) {
                repeated = &current->second;
            } else {
                spare.push_back(shelf.visits.extract(current));
            }
        }
    }
    return repeated;
}

void History::eachWrite(const Box& box, const std::function<void(const Visit&)>& visit) const {
    for (const auto& [size, shelf] : writes) {
        for (auto next = shelf.visits.lower_bound({box.offset - shelf.widest + 1, 0});
             next != shelf.visits.end() && next->first.first < box.end(); ++next) {
            if (next->second.box.end() > box.offset) {
                visit(next->second);
            }
        }
    }
}

void History::add(const Visit& visit, const Clock& clock, const Conflict& conflict) {
    Visit* repeated = search(writes, visit, clock, conflict);
    if (visit.use != Use::Read) {
        search(reads, visit, clock, conflict);
    }
    if (repeated) {
        *repeated = visit;
        return;
    }
    const int64_t span = visit.box.end() - visit.box.offset;
    Shelf& shelf = (visit.use == Use::Read ? reads : writes)[__builtin_clzll(span) / 3];
    shelf.makeRoomFor(visit.box);
    const std::pair key{visit.box.offset, visit.moment.core};
    auto next = shelf.visits.lower_bound(key);
    for (; next != shelf.visits.end() && next->first == key; ++next) {
        if (!visit.untouched && samePipe(next->second, visit) && next->second.use == visit.use &&
            next->second.box == visit.box) {
            next->second = visit;
            return;
        }
    }
    if (spare.empty()) {
        shelf.visits.emplace_hint(next, key, visit);
        return;
    }
    spare.back().key() = key;
    spare.back().mapped() = visit;
    shelf.visits.insert(next, std::move(spare.back()));
    spare.pop_back();
}

} // namespace catemu
