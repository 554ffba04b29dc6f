#include "checker/touched_bytes.h"

#include <utility>

namespace catemu {

void TouchedBytes::addRun(int64_t offset, int64_t bytes, int64_t memoryBytes) {
    runs.add(offset, bytes);
    if (++runCount > 64 + memoryBytes / 1024) {
        untouched = Marks(mappedBytes = memoryBytes);
        for (const Box& box : runs.boxes()) {
            untouched.assign(box, false);
        }
    }
}

std::optional<TouchedBytes::Scatter> TouchedBytes::takeScatter() {
    int64_t first = mappedBytes, end = 0, count = 0, runStarts = 0;
    uint64_t before = 0;
    for (int64_t offset = 0; offset < mappedBytes; offset += 64) {
        const uint64_t bits = ~untouched.get(offset, 64);
        if (bits) {
            first = std::min(first, offset + __builtin_ctzll(bits));
            end = offset + 64 - __builtin_clzll(bits);
            count += __builtin_popcountll(bits);
            runStarts += __builtin_popcountll(bits & ~(bits << 1 | before >> 63));
        }
        before = bits;
    }
    if (runStarts <= 64) {
        return std::nullopt;
    }
    runCount = mappedBytes = 0;
    return Scatter{{first, end - first}, count, std::make_shared<const Marks>(std::exchange(untouched, Marks()))};
}

Boxes TouchedBytes::boxes() {
    for (int64_t offset = 0; offset < mappedBytes; offset += 64) {
        for (uint64_t bits = ~untouched.get(offset, 64); bits;) {
            const Box run = firstRun(bits);
            runs.add(offset + run.offset, run.bytes);
            bits &= ~lowBits(run.end());
        }
    }
    runCount = mappedBytes = 0;
    untouched = Marks();
    return runs.boxes();
}

} // namespace catemu
