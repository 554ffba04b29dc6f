// Softmax, its flash forms and its gradient.
#include "highlevel/call.h"

namespace catemu::library {

namespace {

using Form = Softmax::Form;
constexpr int64_t fractalColumns = 16, meanParts = 8;

// NZ keeps each strip of 16 columns whole.
Grid gridOf(const Rows& shape) {
    return shape.isNz
               ? Grid{shape.columns / fractalColumns, shape.usedRows * fractalColumns, shape.rows * fractalColumns}
               : Grid{shape.usedRows, shape.columns};
}

Number& at(const Matrix& matrix, const Rows& shape, int64_t row, int64_t column) {
    return shape.isNz ? matrix(column / fractalColumns, row * fractalColumns + column % fractalColumns)
                      : matrix(row, column);
}

void checkShape(const Call& call, const Rows& shape, const Array& from) {
    call.require(shape.rows > 0 && shape.columns > 0, "it has no shape: pass a SoftMaxShapeInfo, or call SetShapeInfo");
    call.require(shape.usedRows <= shape.rows && shape.usedColumns <= shape.columns,
                 "oriSrcM and oriSrcK are at most srcM and srcK");
    call.requireWholeBlocks("a row of srcK elements", shape.columns, widthOf(from));
    call.require(!shape.isNz || shape.columns % fractalColumns == 0, "in NZ, srcK is a multiple of 16");
}

Grid statistics(const Rows& shape, const Array& array, bool isCompact) {
    return {shape.usedRows, isCompact ? 1 : blockBytes / widthOf(array)};
}

Grid firstOfEach(const Grid& grid) { return {grid.rows, 1, grid.stride}; }

// FlashV3 shifts each eighth of a row by how far that part's mean is from the row's. Returns the row's mean.
// Which elements make a part's mean is its page's: an eighth of the first 512, and of each 64 after those.
Number shiftParts(std::vector<Number>& row, Real gain) {
    const int64_t length = row.size(), part = length / meanParts;
    Number means[meanParts];
    std::fill_n(means, meanParts, Number(0));
    for (int64_t column = 0; column < length; ++column) {
        Number& mean = means[column < 512 ? column / 64 : column % 64 / 8];
        mean = mean + row[column] / part;
    }
    const Number mean = sumOf(meanParts, [&](int64_t index) { return means[index]; }) / meanParts;
    for (int64_t column = 0; column < length; ++column) {
        row[column] = row[column] - (mean - means[column / part]) * gain;
    }
    return mean;
}

} // namespace

Scratch softmaxScratch(Form form, int64_t rows, int64_t columns, int64_t width, int64_t statisticWidth, bool updates,
                       int64_t rowsAtOnce) {
    const int64_t rowBytes = softmaxRowBytes(form, columns, width, statisticWidth, updates);
    if (!worksInRegisters()) {
        return {std::min(rows, rowsAtOnce) * rowBytes, rows * rowBytes};
    }
    const int64_t block = blockBytes / statisticWidth;
    int64_t floats = rows * (block + columns); // it takes all rows at once
    if (form == Form::FlashV3) {
        return {4 * rows * (64 + columns + updates * block)};
    } else if (form == Form::FlashV2 && updates) {
        floats = width == 2 ? roundUp(2 * rows, 128) + rows * (columns + (statisticWidth == 2 ? 2 : 3) * block)
                            : roundUp(rows, 64) + 2 * rows * block;
    } else if (!updates) {
        floats = std::max(floats, rows * (8 + columns) + 256 + roundUp(rows, 8));
    }
    return {4 * floats, std::max(4 * floats, rows * rowBytes)};
}

Scratch softmaxGradientScratch(int64_t rows, int64_t columns, int64_t width, bool onlySums) {
    const int64_t rowBytes = softmaxGradientRowBytes(columns, width, onlySums);
    const int64_t least = !worksInRegisters() ? rowBytes : 4 * (onlySums ? roundUp(rows, 64) : roundUp(2 * rows, 128));
    return {least, std::max(least, rows * rowBytes)};
}

void softmax(const Softmax& p) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const Rows shape = p.shape;
    checkShape(call, shape, p.from);
    call.require(p.form != Form::FlashV3 || (shape.columns >= 512 && shape.columns % 64 == 0),
                 "srcK is a multiple of 64, and at least 512");
    const auto earlier = [&](const Array& array, const char* role) {
        return call.read(array, role, firstOfEach(statistics(shape, array, p.isCompact)));
    };
    const auto result = [&](const Array& array, const char* role) {
        return call.write(array, role, statistics(shape, array, p.isCompact));
    };
    const Matrix from = call.read(p.from, "source", gridOf(shape)), to = call.write(p.to, "destination", gridOf(shape));
    const Matrix inSum = earlier(p.inSum, "earlier sum"), inMax = earlier(p.inMax, "earlier maximum"),
                 inMean = earlier(p.inMean, "earlier mean");
    const Matrix sums = result(p.sum, "sum"), maxima = result(p.max, "maximum"), means = result(p.mean, "mean"),
                 expMax = result(p.expMax, "expMax"), ownMax = result(p.ownMax, "outReduceMax");
    const int64_t statisticWidth = p.max.isGiven() ? widthOf(p.max) : p.inMax.isGiven() ? widthOf(p.inMax) : 4;
    const Scratch size =
        softmaxScratch(p.form, shape.usedRows, shape.columns, widthOf(p.from), statisticWidth, bool(expMax));
    // With no reduction, float32 needs no space.
    if (p.form != Form::Simple || (p.from.type != Type::F32 && !worksInRegisters())) {
        call.useScratch(p.temporary, size);
    }
    const bool divides = p.form != Form::FlashV2 && p.form != Form::FlashV3;
    const Cost cost{p.form == Form::FlashV3 ? 9 : 4 + divides, 1 + divides + (p.form == Form::Log)};
    call.run(p.form == Form::Log ? InPlace::Forbidden : InPlace::Allowed, cost, [=] {
        std::vector<Number> x(shape.columns);
        const auto term = [&](int64_t column) { return x[column]; };
        for (int64_t row = 0; row < shape.usedRows; ++row) {
            for (int64_t column = 0; column < shape.columns; ++column) {
                x[column] = at(from, shape, row, column);
            }
            Number shift = 0, earlierMax = inMax.valueOr(row, -INFINITY);
            if (p.form == Form::FlashV3) {
                const Real gain = p.alpha / (1 - Real(p.alpha));
                const Number own = shiftParts(x, gain);
                const Number mean = inMean ? (own + inMean[row] * (p.step - 1)) / p.step : own;
                shift = (own - mean) * gain;
                earlierMax = earlierMax + (inMean.valueOr(row, mean) - mean) * gain;
                means.fillRow(row, mean);
            }
            const Number own = folded(shape.usedColumns, term, greater) + shift;
            const Number max = p.form == Form::Simple ? earlierMax : greater(own, earlierMax);
            for (Number& value : x) {
                value = rounded(exp(value + shift - max), Type::F32);
            }
            const Number decay = exp(earlierMax - max), earlierSum = inSum ? decay * inSum[row] : Number(0);
            const Number sum = p.form == Form::Simple ? inSum[row] : earlierSum + sumOf(shape.usedColumns, term);
            for (int64_t column = 0; column < shape.columns; ++column) {
                const Number share = divides ? x[column] / sum : x[column];
                at(to, shape, row, column) = p.form == Form::Log ? log10(share) : share;
            }
            sums.fillRow(row, sum);
            maxima.fillRow(row, max);
            ownMax.fillRow(row, own);
            expMax.fillRow(row, p.form == Form::Flash ? earlierSum / sum : decay);
        }
    });
}

void softmaxGradient(const char* name, const Temporary& temporary, const Rows& shape, bool onlySums,
                     const Array& result, const Array& gradient, const Array& source) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(name);
    checkShape(call, shape, source);
    const Matrix dy = call.read(gradient, "gradient", gridOf(shape)), y = call.read(source, "source", gridOf(shape));
    const Matrix to = call.write(result, "destination", onlySums ? statistics(shape, result, false) : gridOf(shape));
    call.useScratch(temporary, softmaxGradientScratch(shape.usedRows, shape.columns, widthOf(source), onlySums));
    call.run(InPlace::Allowed, {onlySums ? 2 : 4}, [=] {
        for (int64_t row = 0; row < shape.usedRows; ++row) {
            const Number sum = sumOf(shape.usedColumns, [&](int64_t column) {
                return at(dy, shape, row, column) * at(y, shape, row, column);
            });
            for (int64_t column = 0; !onlySums && column < shape.columns; ++column) {
                at(to, shape, row, column) = (at(dy, shape, row, column) - sum) * at(y, shape, row, column);
            }
            if (onlySums) {
                to.fillRow(row, sum);
            }
        }
    });
}

bool adjustSoftmax(const Rows& shape, const Array& result, const Array& max, bool isCompact, uint32_t bits,
                   const Array& value) {
    if (!Call::runsHere()) {
        return false;
    }
    Call call("AdjustSoftMaxRes");
    checkShape(call, shape, result);
    const Matrix maxima = call.read(asBits(max), "maximum", firstOfEach(statistics(shape, max, isCompact)));
    const Matrix from = call.read(result, "result", gridOf(shape)), to = call.write(result, "result", gridOf(shape));
    const Matrix filler = call.read(value, "value", line(1));
    const Real wanted = bits & lowBits(8 * widthOf(max));
    bool found = false;
    call.run(InPlace::Allowed, {2}, [&] {
        for (int64_t row = 0; row < shape.usedRows; ++row) {
            const Number matches(maxima[row].value == wanted, maxima[row].isUndefined);
            found |= maxima[row].value == wanted;
            for (int64_t column = 0; column < shape.columns; ++column) {
                at(to, shape, row, column) = chosen(matches, filler[0], at(from, shape, row, column));
            }
        }
    });
    handOver(Pipe::V, Pipe::S); // the scalar unit waits for the answer
    return found;
}

} // namespace catemu::library
