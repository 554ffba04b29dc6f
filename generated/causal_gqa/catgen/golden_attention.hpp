// What the host sample's check reads of attention's operands. A line is one (batch, query, head).
#ifndef CATGEN_GOLDEN_ATTENTION_HPP
#define CATGEN_GOLDEN_ATTENTION_HPP

#include "catgen/golden.hpp"

namespace Catgen::Golden {

struct Attention {
    size_t queries, keys, heads, kvHeads, headDim, valueDim, vWidth;
    const double *q, *k, *v;
    size_t pageSize = 0;
    const double* pageTable = nullptr;
    const double* lengths = nullptr;

    size_t Batch(size_t line) const { return line / heads / queries; }

    size_t Length(size_t line) const { return pageSize != 0 ? static_cast<size_t>(lengths[Batch(line)]) : keys; }

    double QueryIndex(size_t line) const {
        return static_cast<double>(line / heads % queries + Length(line)) - queries;
    }

    // Which row of k and v a line meets at `key`.
    size_t RowOf(size_t line, size_t key) const {
        size_t place = Batch(line) * keys + key;
        if (pageSize != 0) {
            place = static_cast<size_t>(pageTable[place / pageSize]) * pageSize + place % pageSize;
        }
        return place * kvHeads + line % heads / (heads / kvHeads);
    }

    // q.k for each key, and 0 past the sequence's end.
    Row Products(size_t line) const {
        Row products(keys);
        for (size_t key = 0; key < Length(line); ++key) {
            const double *query = q + line * headDim, *row = k + RowOf(line, key) * headDim;
            double sum = 0;
            for (size_t i = 0; i < headDim; ++i) {
                sum += query[i] * row[i];
            }
            products[key].value = sum;
        }
        return products;
    }

    Row Weigh(size_t line, Row const& weights) const {
        Row result(valueDim);
        Bounded* sums = result.data();
        for (size_t key = 0; key < Length(line); ++key) {
            const double* row = v + RowOf(line, key) * vWidth;
            Bounded const weight = weights[key];
            for (size_t i = 0; i < valueDim; ++i) {
                sums[i].value += weight.value * row[i];
                sums[i].error += weight.error * std::fabs(row[i]);
            }
        }
        return result;
    }
};

} // namespace Catgen::Golden

#endif
