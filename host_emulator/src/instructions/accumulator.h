// The product that is building up in L0C.
//
// Consecutive Mmads into one tile are collected into whole panels, so that how K was cut into them changes no bit.
// Whatever else touches those bytes of L0C flushes them first.
#pragma once

#include "catemu/cube.h"
#include "machine/core.h"

namespace catemu {

// A matrix in L0A or L0B, or its scales or indices: rows of A or columns of B, each running along K through fractals.
struct Fractals {
    Place place;
    int64_t lines, kBytes;
    int64_t lineGroupStride, kStride; // bytes from a fractal to the next 16 lines, and to the next along K
    int64_t blockBytes = 32;          // of one line in one fractal

    int64_t blocks() const { return ceilDiv(kBytes, blockBytes); }
    int64_t offset(uint64_t line, int64_t kBlock) const {
        return line / 16 * lineGroupStride + line % 16 * blockBytes + kBlock * kStride;
    }
    uint8_t byte(int64_t line, int64_t index) const {
        return *place.at(offset(line, index / blockBytes) + index % blockBytes);
    }
    Box hull() const { return {0, offset(lineGroupStride ? roundUp(lines, 16) - 1 : 0, blocks() - 1) + blockBytes}; }
};

struct Product {
    Place c;
    Fractals a, b;
    Type input;
    Narrow aFormat, bFormat;
    int64_t k;
    bool zero;
    int hf32Bits; // mantissa bits that float inputs keep, or 0 for all
    bool hf32TiesAway;
    std::optional<Place> bias;
    std::optional<Fractals> besideA, besideB; // scales for both, or sparse indices for B alone
    bool saturates = false;

    bool isInteger() const { return input == Type::I8 || aFormat == Narrow::Int4; }
    bool isSparse() const { return besideB && !besideA; }
};

// Unfilled memory that starts on a cache line. Growing it loses what it held.
template <class T>
class Scratch {
public:
    void reserve(int64_t count) {
        if (count > capacity) {
            capacity = count;
            lines.reset(new Line[ceilDiv(count * sizeof(T), sizeof(Line))]);
        }
    }
    T* get() const { return reinterpret_cast<T*>(lines.get()); }

private:
    struct alignas(64) Line {
        uint8_t bytes[64];
    };

    std::unique_ptr<Line[]> lines;
    int64_t capacity = 0;
};

class Accumulator : public Extension {
public:
    void add(const Product& product);
    // It leaves another tile alone, whose roundings would otherwise follow the timing of this one's store.
    void flushWithin(int64_t start, int64_t end);

private:
    void flush();
    void open(const Product& product);
    void multiplyPanels();
    uint32_t* element(int64_t row, int64_t column) const;

    Place c;
    int64_t m = 0, n = 0, packed = 0;
    bool integer = false, empty = false;
    Scratch<float> panelA, panelB;
};

} // namespace catemu
