// Sort, Extract and TopK.
#include <numeric>

#include "highlevel/call.h"

namespace catemu::library {

namespace {

constexpr int64_t recordsPerRepeat = 32, bucketBytes = 512;

// The first `count` columns of a row, in order. Equal values keep their order.
class Order {
public:
    Order(const Matrix& values, int64_t row, int64_t count, bool descends, bool nanFirst) : columns(count) {
        std::iota(columns.begin(), columns.end(), 0);
        std::stable_sort(columns.begin(), columns.end(), [&](int64_t first, int64_t second) {
            const Real a = values(row, first).value, b = values(row, second).value;
            return std::isnan(a) != std::isnan(b) ? std::isnan(a) == nanFirst : descends ? a > b : a < b;
        });
        for (int64_t column = 0; column < count; ++column) {
            isUndefined |= values(row, column).isUndefined; // which could have any rank
        }
    }

    Number index(int64_t rank) const { return {Real(columns[rank]), isUndefined}; }
    Number pick(const Matrix& matrix, int64_t row, int64_t rank) const {
        const Number& picked = matrix(row, columns[rank]);
        return {picked.value, picked.isUndefined || isUndefined};
    }

private:
    std::vector<int64_t> columns;
    bool isUndefined = false;
};

Array asWords(const Array& records) { return {records.address, Type::U32}; }

// A merge of four lists moves about one record in a cycle.
Cost mergeCost(int64_t count) {
    return {64 + 64 * int(std::ceil(std::log2(std::max<int64_t>(count / recordsPerRepeat, 1)) / 2))};
}
Cost radixCost(const Array& values) { return {24 * int(widthOf(values))}; }

} // namespace

Scratch sortScratch(const Elements& p, bool merges, int64_t indexWidth, bool makesIndices) {
    if (merges) {
        return {sortedRecordBytes * p.count};
    }
    const int64_t copies = (p.reusesSource ? 0 : p.width) + (makesIndices || !p.reusesSource ? indexWidth : 0);
    return {bucketBytes + roundUp(p.count, 32) * (p.width > 1 ? 7 + copies : makesIndices ? 5 : 7)};
}

Scratch topKScratch(const Table& p, bool isSmall, bool makesIndices, bool descends) {
    if (!isSmall) {
        return {p.columns * (2 * sortedRecordBytes + 4 * makesIndices)};
    }
    const int64_t count = p.rows * p.columns, extra = worksInRegisters() ? 0 : 64 + (descends ? 0 : 4 * count);
    return {count * (sortedRecordBytes + 4 * makesIndices) + extra};
}

Scratch radixTopKScratch(const Table& p, bool isSmall, bool makesIndices, bool recodes, int64_t sorted) {
    const int64_t values = p.width * std::max<int64_t>(p.columns, p.width == 8 ? 256 : 0);
    const int64_t recoded = recodes && !p.reusesSource ? p.width * p.columns : 0;
    const int64_t indices = makesIndices ? 4 * p.columns * (isSmall ? p.rows : 1) : 0;
    return {values + std::max(4 * p.columns, bucketBytes) + recoded + indices +
            (sorted ? sortScratch({sorted, p.width}, false, 4, false).least : 0)};
}

void sortAllRecords(const Temporary& temporary, const Array& records, const Array& scores, const Array& indices,
                    int64_t repeats) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("Sort");
    call.require(repeats >= 0 && repeats <= 255, "repeatTime is from 0 to 255");
    const int64_t count = repeats * recordsPerRepeat;
    const Matrix values = call.read(scores, "source", line(count)),
                 bits = call.read(asBits(scores), "source", line(count)),
                 labels = call.read(indices, "indices", line(count)),
                 to = call.write(asWords(records), "destination", {count, 2});
    const Scratch size = sortScratch({repeats > 1 ? count : 0, widthOf(scores)}, true, 4, false);
    // It reads the scores before it merges, so kernels let them share the buffer that it merges in.
    const auto startsIn = [&](const Array& array) {
        return uint64_t(array.address.offset - temporary.address.offset) < uint64_t(size.most);
    };
    if (startsIn(scores) || startsIn(indices)) {
        call.spoil({temporary.address, Type::U8}, line(size.most));
    } else {
        call.useScratch(temporary, size, size.least);
    }
    call.run(InPlace::Forbidden, mergeCost(count), [=] {
        const Order order(values, 0, count, true, true);
        for (int64_t rank = 0; rank < count; ++rank) {
            to(rank, 0) = order.pick(bits, 0, rank);
            to(rank, 1) = order.pick(labels, 0, rank);
        }
    });
}

void extractRecords(const Array& scores, const Array& indices, const Array& records, int64_t repeats) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("Extract");
    call.require(repeats >= 0 && repeats <= 255, "repeatTime is from 0 to 255");
    const int64_t count = repeats * recordsPerRepeat;
    const Matrix fromScores = call.read(asBits(records), "source", {count, 1, sortedRecordBytes / widthOf(records)}),
                 words = call.read(asWords(records), "source", {count, 2}),
                 values = call.write(asBits(scores), "values", line(count)),
                 labels = call.write(indices, "indices", line(count));
    call.run(InPlace::Allowed, {2}, [=] {
        for (int64_t index = 0; index < count; ++index) {
            values[index] = fromScores[index];
            labels[index] = words(index, 1);
        }
    });
}

void sortValues(const Ranking& p) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("Sort");
    call.require(!p.merges || p.columns % recordsPerRepeat == 0, "MERGE_SORT takes a multiple of 32 elements");
    const Grid all = line(p.columns);
    const Matrix from = call.read(p.from, "source", all), labels = call.read(p.fromIndices, "source indices", all),
                 values = call.write(p.values, "destination", all), indices = call.write(p.indices, "indices", all);
    const Scratch size = sortScratch({p.columns, widthOf(p.from), p.reusesSource}, p.merges,
                                     indices ? widthOf(p.indices) : 0, indices && !labels);
    call.useScratch(p.temporary, size);
    if (p.reusesSource) {
        call.spoil(p.from, all);
        call.spoil(p.fromIndices, all);
    }
    call.run(InPlace::Forbidden, p.merges ? mergeCost(p.columns) : radixCost(p.from), [=] {
        const Order order(from, 0, p.columns, p.descends, p.descends);
        for (int64_t rank = 0; rank < p.columns; ++rank) {
            values[rank] = order.pick(from, 0, rank);
            if (indices) {
                indices[rank] = labels ? order.pick(labels, 0, rank) : order.index(rank);
            }
        }
    });
}

void topK(const Ranking& p, int64_t rows, int64_t usedColumns, int64_t k, bool isSmall, const Array& finished) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("TopK");
    call.require(p.columns % 32 == 0 && (!isSmall || p.columns == 32),
                 "inner is a multiple of 32, and 32 in the small mode");
    call.require(!p.merges || p.columns <= 4096, "inner is at most 4096");
    call.require(1 <= k && k <= usedColumns && usedColumns <= p.columns, "it needs 1 <= k <= n <= inner");
    const int64_t width = widthOf(p.from), length = p.merges ? p.columns : usedColumns; // a merge sorts the padding too
    const Grid grid{rows, length, p.columns};
    const Matrix from = call.read(p.from, "source", grid),
                 labels = call.read(p.fromIndices, "source indices", {isSmall ? rows : 1, length, p.columns}),
                 isDone = call.read(finished, "finishLocal", line(rows), 1),
                 values = call.write(p.values, "values", {rows, k, isSmall ? k : inBlocks(k, width)}),
                 indices = call.write(p.indices, "indices", {rows, k, isSmall ? k : inBlocks(k, 4)});
    const Table table{rows, p.columns, width, p.reusesSource};
    call.useScratch(p.temporary, p.merges ? topKScratch(table, isSmall, !labels, p.descends)
                                          : radixTopKScratch(table, isSmall, !labels, !p.descends, 0));
    if (p.reusesSource && worksInRegisters()) {
        call.spoil(p.from, grid);
    }
    call.run(InPlace::Forbidden, p.merges ? mergeCost(p.columns) : radixCost(p.from), [=] {
        for (int64_t row = 0; row < rows; ++row) {
            const Order order(from, row, length, p.descends, true);
            for (int64_t rank = 0; rank < k; ++rank) {
                const Number index = labels ? order.pick(labels, isSmall ? row : 0, rank) : order.index(rank);
                values(row, rank) = order.pick(from, row, rank);
                indices(row, rank) = chosen(isDone.valueOr(row, 0), usedColumns, index);
            }
        }
    });
}

} // namespace catemu::library
