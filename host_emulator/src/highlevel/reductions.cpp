// Reductions along an axis, and cumulative sums.
#include "highlevel/call.h"

namespace catemu::library {

namespace {

// The length that is left after the first step of a reduction by halves.
int64_t halved(int64_t length) { return length <= 1 ? 1 : int64_t{1} << (63 - __builtin_clzll(length - 1)); }

Number combined(Fold fold, const Number& a, const Number& b) {
    switch (fold) {
    case Fold::Max:
    case Fold::Any:
        return greater(a, b);
    case Fold::Min:
    case Fold::All:
        return lesser(a, b);
    case Fold::Product:
        return a * b;
    default:
        return a + b;
    }
}

void reduce(Call& call, const AxisReduction& p, const Matrix& from, const Matrix& to, Type accumulator) {
    call.run(InPlace::Forbidden, {2}, [=] {
        const int64_t kept = p.keepsRows ? p.rows : p.columns, length = p.keepsRows ? p.columns : p.rows;
        for (int64_t index = 0; index < kept; ++index) {
            const Number result = folded(
                length, [&](int64_t along) { return p.keepsRows ? from(index, along) : from(along, index); },
                [&](const Number& a, const Number& b) { return rounded(combined(p.fold, a, b), accumulator); });
            to[index] = p.fold == Fold::Mean ? result / length : result;
        }
    });
}

} // namespace

Scratch reductionScratch(Fold fold, const Table& p, bool keepsRows) {
    const int64_t rowBytes = p.columns * p.width;
    if (keepsRows && p.width == 1 && (fold == Fold::Any || fold == Fold::All)) {
        return {2 * roundUp(rowBytes, blockBytes) + p.rows * blockBytes};
    }
    if (keepsRows && fold == Fold::Product) {
        return {repeatBytes + (p.reusesSource ? 0 : std::max(4 * halved(p.columns), blockBytes) + p.rows * blockBytes)};
    }
    if (p.reusesSource) {
        return {};
    }
    if (!keepsRows) {
        return {halved(p.rows) * roundUp(rowBytes, blockBytes)};
    }
    if (fold == Fold::Sum || fold == Fold::Mean) {
        return {p.columns <= 64 ? 0 : 4 * p.rows * halved(p.columns)};
    }
    return {p.rows * (rowBytes <= blockBytes ? 0 : rowBytes < repeatBytes ? blockBytes : repeatBytes)};
}

Scratch rowSumScratch(Fold fold, int64_t columns, int64_t width, int64_t accumulatorWidth) {
    const int64_t repeats = ceilDiv(columns * accumulatorWidth, repeatBytes);
    const int64_t widened = accumulatorWidth > width ? accumulatorWidth * inBlocks(columns, width) : 0;
    return {roundUp(fold == Fold::Sum ? repeats * width : repeats, blockBytes) + widened};
}

Scratch xorSumScratch(const Elements& p) {
    return {(p.reusesSource ? 2 : 3) * std::max(p.count * p.width, repeatBytes)};
}

Scratch cumulativeSumScratch(const Table& p, bool alongRows) {
    if (!alongRows) {
        return {p.width == 2 ? 4 * p.rows * p.columns : 0};
    }
    const int64_t row = p.columns * (p.width == 2 ? 6 : 8); // it transposes 16 of them at a time
    return {16 * row, roundUp(p.rows, 16) * row};
}

void reduceAxis(const AxisReduction& p) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const int64_t width = widthOf(p.from);
    call.require(p.rows > 0 && p.columns > 0, "both lengths in srcShape are at least 1");
    // Registers load rows from anywhere, so there they have no padding, whatever srcInnerPad says.
    if (!worksInRegisters() && !p.isPadded) {
        call.requireWholeBlocks("without srcInnerPad, a row", p.columns, width);
    }
    const Grid grid{p.rows, p.columns, worksInRegisters() ? p.columns : inBlocks(p.columns, width)};
    const bool storesElements = p.keepsRows || worksInRegisters();
    const Matrix from = call.read(p.from, "source", grid),
                 to = call.write(p.to, "destination", line(p.keepsRows ? p.rows : p.columns),
                                 storesElements ? width : blockBytes);
    const Scratch size = reductionScratch(p.fold, {p.rows, p.columns, width, p.reusesSource}, p.keepsRows);
    call.useScratch(p.temporary, size);
    if (size.most < reductionScratch(p.fold, {p.rows, p.columns, width}, p.keepsRows).most) {
        call.spoil(p.from, grid);
    }
    reduce(call, p, from, to, p.from.type);
}

void sumRows(const AxisReduction& p, int64_t stride, Type accumulator) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const int64_t width = widthOf(p.from);
    call.require(p.columns > 0 && p.columns <= stride, "n is from 1 to inner");
    if (p.rows > 1) {
        call.requireWholeBlocks("a row of inner elements", stride, width);
    }
    const Matrix from = call.read(p.from, "source", {p.rows, p.columns, stride}),
                 to = call.write(p.to, "destination", line(p.rows), width);
    // One instruction sums a row that fits in a repeat.
    if (p.columns * width > repeatBytes || accumulator != p.from.type) {
        call.useScratch(p.temporary, rowSumScratch(p.fold, p.columns, width, catemu::widthOf(accumulator)));
    }
    reduce(call, p, from, to, accumulator);
}

void xorSum(const Temporary& temporary, bool reusesSource, const Array& result, const Array& first, const Array& second,
            int64_t count) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("ReduceXorSum");
    const Matrix a = call.read(first, "source", line(count)), b = call.read(second, "second source", line(count)),
                 to = call.write(result, "destination", line(1));
    call.useScratch(temporary, xorSumScratch({count, widthOf(first), reusesSource}));
    if (reusesSource) {
        call.spoil(first, line(count));
        call.spoil(second, line(count));
    }
    call.run(InPlace::Forbidden, {7}, [=] {
        const Number sum = sumOf(count, [&](int64_t index) {
            return joined(int(a[index].value) ^ int(b[index].value), a[index], b[index]);
        });
        to[0] = lesser(greater(sum, INT16_MIN), INT16_MAX);
    });
}

void cumulativeSum(const Temporary& temporary, const Array& result, const Array& lastRow, const Array& source,
                   int64_t rows, int64_t columns, bool alongRows) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("CumSum");
    call.require(rows > 0 && columns > 0, "outter and inner are at least 1");
    call.requireWholeBlocks("a row of inner elements", columns, widthOf(source));
    const Matrix from = call.read(source, "source", {rows, columns}),
                 to = call.write(result, "destination", {rows, columns}),
                 last = call.write(lastRow, "last row", line(columns));
    call.useScratch(temporary, cumulativeSumScratch({rows, columns, widthOf(source)}, alongRows));
    call.run(InPlace::Allowed, {alongRows ? 6 : 2}, [=] {
        for (int64_t row = 0; row < rows; ++row) {
            for (int64_t column = 0; column < columns; ++column) {
                const Number before = (alongRows ? column : row) ? to(row - !alongRows, column - alongRows) : Number(0);
                to(row, column) = rounded(before + from(row, column), Type::F32);
                if (last) {
                    last[column] = to(row, column);
                }
            }
        }
    });
}

} // namespace catemu::library
