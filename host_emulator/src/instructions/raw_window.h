// The runtime's side of a RawWindow.
#pragma once

#include <vector>

#include "catemu/raw_accesses.h"
#include "checker/marks.h"

namespace catemu {

class Window : public RawWindow {
public:
    // Over `bytes` of a memory that starts at `data`, for numbers of `width` bytes.
    void open(const uint8_t* data, const Box& bytes, int width);

    // Calls `visit` with the offset of each line of 64 bytes that was touched, and a bit for each of those bytes.
    template <class Visit>
    void close(Visit visit) {
        for (size_t at = 0; count && at < flags.size(); at += flagsAtOnce) {
            uint64_t numbers = bitsOfFlags(at);
            for (int64_t line = firstLine + at * width; numbers; line += 64) {
                if (const uint64_t own = numbers & lowBits(64 / width)) {
                    visit(line, bytesOf(own));
                }
                numbers &= ~lowBits(64 / width);
                numbers >>= 64 / width % 64;
            }
        }
        release();
    }

    bool holds(const uint8_t* pointer) const { return uint64_t(pointer - low) < count * width; }

    int width = 0;

private:
    static constexpr int flagsAtOnce = 64;

    uint64_t bitsOfFlags(size_t at) const;
    uint64_t bytesOf(uint64_t numbers) const;
    void release();

    int64_t firstLine = 0; // the offset that `flags` starts at
    std::vector<uint8_t> flags;
};

// The whole lines of `bytes` around `offset` that have no undefined byte.
Box definedAround(const Marks& undefined, const Box& bytes, int64_t offset);

} // namespace catemu
