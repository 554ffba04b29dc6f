// A launch's sizes and arrays, and a tile of its queries.
#ifndef CATGEN_ATTENTION_PROBLEM_HPP
#define CATGEN_ATTENTION_PROBLEM_HPP

#include "../addresses.hpp"

namespace Catgen::Attention {

constexpr uint32_t UNIT = 128; // the keys, and the columns of a head, in one mma

struct Problem {
    uint32_t batches;
    uint32_t queries;
    uint32_t keys;
    GM_ADDR q;
    GM_ADDR k;
    GM_ADDR v;
    uint32_t pages = 0;
    uint32_t mostPages = 0;
    GM_ADDR pageTable = nullptr;
    GM_ADDR kvLengths = nullptr;
};

// Row r is query r / TILE_HEADS and head r % TILE_HEADS, counted from these. The heads share their K and V.
struct Tile {
    uint32_t batch;
    uint32_t head;
    uint32_t query;
    uint32_t rows;
    int32_t firstIndex; // q_index
    uint32_t length;    // of the sequence
};

// An element of an array in GM, as a float or an int32_t.
template <class Element>
CATLASS_DEVICE auto ValueAt(GM_ADDR array, int64_t index) {
    Element value = TensorAt<Element>(array, index).GetValue(0);
    if constexpr (std::is_integral_v<Element>) {
        return static_cast<int32_t>(value);
    } else if constexpr (std::is_same_v<Element, bfloat16_t>) {
        return AscendC::ToFloat(value);
    } else {
        return static_cast<float>(value);
    }
}

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_PROBLEM_HPP
