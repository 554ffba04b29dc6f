// The L2 cache: which lines it holds, and which are on their way or being read just now.
#pragma once

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "catemu/timed_record.h"

namespace catemu {

// Least recently used lines leave first. Lines that were last used close together form an epoch and leave together,
// which costs two counters instead of a list.
class L2Cache {
public:
    static constexpr int64_t lineBytes = 512, burstBytes = 128;

    struct Touch {
        int64_t lines = 0;
        int64_t missed = 0;      // lines that must come from HBM
        int64_t runs = 0;        // of neighbours among those
        int64_t contended = 0;   // lines that another core is reading
        int64_t writtenBack = 0; // dirty lines that leave to make room
        int64_t fetched = 0;     // bytes from HBM
        int64_t written = 0;     // bytes that go straight to HBM
        double arrival = 0;      // of the last line that an earlier read is still fetching
    };

    L2Cache(int64_t capacityBytes, int64_t addressSpace)
        : capacity(capacityBytes / lineBytes), lines(addressSpace / lineBytes + 1) {}

    Touch touch(const TimedRecord& record, bool writes, double now) {
        Touch result;
        touched.clear();
        const bool bypasses = record.traits & TimedRecord::bypassesL2;
        int64_t afterMiss = -1;
        int64_t next = 0; // rows ascend, and short ones share a line
        for (int64_t row = 0, start = record.address; row < record.rows; ++row, start += record.stride) {
            const int64_t last = (start + record.rowBytes - 1) / lineBytes;
            for (next = std::max(next, start / lineBytes); next <= last; ++next) {
                const int64_t missedBefore = result.missed;
                if (Line& line = lines[next]; bypasses && line.epoch < oldest) {
                    pass(line, record.core, writes, now, result);
                } else {
                    use(line, record.core, writes, now, result);
                }
                if (result.missed != missedBefore) {
                    result.runs += std::exchange(afterMiss, next + 1) != next;
                }
            }
        }
        if (bypasses) { // only the bursts that it needs, and again for the next reader
            const int64_t bursts = (record.rowBytes + burstBytes - 1) / burstBytes * record.rows;
            (writes ? result.written : result.fetched) = bursts * burstBytes * double(result.missed) / result.lines;
            result.missed *= !writes;
        } else {
            result.fetched = result.missed * lineBytes;
        }
        if ((sinceEpoch += result.lines) > capacity / epochsHeld) {
            epochs.emplace_back();
            sinceEpoch = 0;
        }
        for (; resident > capacity && epochs.size() > 1; epochs.pop_front(), ++oldest) {
            resident -= epochs.front().lines;
            result.writtenBack += epochs.front().dirty;
        }
        return result;
    }

    // The read that was last passed to `touch` ends at this time.
    void finishRead(double end) {
        for (Line* line : touched) {
            line->readUntil = std::max<float>(line->readUntil, end);
            line->arrival = line->arrival < 0 ? end : line->arrival;
        }
    }

private:
    static constexpr int64_t epochsHeld = 64;

    struct Line {
        uint32_t epoch = 0;
        uint32_t reader : 31, dirty : 1;
        float arrival = 0, readUntil = 0;
    };
    struct Epoch {
        int64_t lines = 0, dirty = 0;
    };

    void pass(Line& line, uint32_t core, bool writes, double now, Touch& result) {
        ++result.lines;
        ++result.missed;
        if (!writes) {
            result.contended += line.readUntil > now && line.reader != core;
            line.reader = core;
            touched.push_back(&line);
        }
    }

    void use(Line& line, uint32_t core, bool writes, double now, Touch& result) {
        ++result.lines;
        if (line.epoch >= oldest) {
            Epoch& before = epochs[line.epoch - oldest];
            --before.lines;
            before.dirty -= line.dirty;
            if (!writes) {
                result.arrival = std::max<double>(result.arrival, line.arrival);
                result.contended += line.readUntil > now && line.reader != core;
            }
        } else {
            ++resident;
            result.missed += !writes;
            line.dirty = false;
            line.arrival = writes ? 0 : -1;
        }
        line.epoch = oldest + epochs.size() - 1;
        line.dirty |= writes;
        ++epochs.back().lines;
        epochs.back().dirty += line.dirty;
        if (!writes) {
            line.reader = core;
            touched.push_back(&line);
        }
    }

    const int64_t capacity;
    std::vector<Line> lines;
    std::vector<Line*> touched;
    std::deque<Epoch> epochs{1};
    int64_t oldest = 1, resident = 0, sinceEpoch = 0;
};

} // namespace catemu
