// The normalisations, their gradients, and Welford's running statistics.
#include "highlevel/call.h"

namespace catemu::library {

namespace {

using Form = Norm::Form;

struct Moments {
    Number mean, variance;
};

template <class Term>
Moments momentsOf(int64_t count, Real reciprocal, const Term& term, bool centres = true) {
    const Number mean = centres ? sumOf(count, term) * reciprocal : Number(0);
    const auto square = [&](int64_t index) {
        const Number gap = term(index) - mean;
        return gap * gap;
    };
    return {mean, sumOf(count, square) * reciprocal};
}

Table tableOf(const Norm& p) { return {p.rows, p.columns, widthOf(p.from), p.reusesSource}; }

// The columns that are in use, to the end of their last block.
Grid checkedGrid(const Call& call, const Norm& p) {
    call.require(p.usedColumns > 0 && p.usedColumns <= p.columns,
                 "the length of a row is from 1 to its padded length, which the tiling must state");
    call.requireWholeBlocks("a padded row", p.columns, widthOf(p.from));
    return {p.rows, inBlocks(p.usedColumns, widthOf(p.from)), p.columns};
}

// Weights of a wider type may end before a row's padding does.
struct Weights {
    Matrix numbers;
    int64_t length;

    Weights(Call& call, const Array& array, const char* role, const Norm& p)
        : length(inBlocks(p.usedColumns, std::max(widthOf(array), widthOf(p.from)))) {
        numbers = call.read(array, role, line(length));
    }
    Number valueOr(int64_t index, Real otherwise) const {
        return numbers && index >= length ? Number() : numbers.valueOr(index, otherwise);
    }
};

int64_t statisticAlignment(const Array& array) { return worksInRegisters() ? widthOf(array) : blockBytes; }

} // namespace

Scratch normScratch(Form form, const Table& p, int64_t weightWidth) {
    const int64_t row = 4 * inBlocks(p.columns, p.width), statistic = roundUp(4 * p.rows, blockBytes);
    if (form == Form::Rms) {
        const int64_t copies = p.width == 2 ? 2 : 1;
        return {copies * row + blockBytes, copies * p.rows * row + 4 * inBlocks(p.rows, p.width)};
    }
    if (form == Form::Layer || form == Form::Deep) {
        const int64_t copies = p.reusesSource && p.width == 4 ? 2 : 3;
        return {copies * row + 2 * statistic, copies * p.rows * row + 2 * statistic};
    }
    if (worksInRegisters()) {
        return {form == Form::Separate ? 4 * (roundUp(ceilDiv(p.columns, 64), 128) + p.rows) : 0};
    }
    const int64_t variances = form == Form::Separate ? statistic : 0;
    return {variances + std::max(statistic, (weightWidth == 4 ? 2 : 4) * row),
            variances + 2 * row * (1 + roundUp(p.rows, 8))};
}

Scratch batchNormScratch(const Table& p, bool isBasicBlock) {
    const int64_t statistic = roundUp(4 * p.columns, blockBytes), strip = isBasicBlock ? 256 : 128 / p.width;
    return {3 * p.rows * strip + 2 * statistic, 3 * p.rows * std::max(statistic, strip) + 2 * statistic};
}

Scratch normGradientScratch(const Table& p) {
    if (worksInRegisters()) {
        return {p.reusesSource && p.width == 4 ? 0 : 8 * roundUp(p.columns, 8)};
    }
    const int64_t row = p.columns * p.width * (p.width == 2 ? 9 : p.reusesSource ? 4 : 6);
    return {row * std::min(p.rows, p.columns), row * std::max(p.rows, p.columns)};
}

Scratch normWeightGradientScratch(const Table& p) {
    const int64_t row = 4 * p.columns * (p.width == 2 ? 4 : 2);
    return {row, p.rows * row};
}

Scratch welfordUpdateScratch(const Elements& p) {
    const int64_t least = worksInRegisters() ? 0 : repeatBytes * (p.width == 2 ? 3 : p.reusesSource ? 1 : 2);
    return {least, least * ceilDiv(p.count, 64)};
}

Scratch welfordFinalizeScratch(int64_t length) {
    if (worksInRegisters()) {
        return {4 * (length + roundUp((int64_t{1} << (63 - __builtin_clzll(length | 1))) / 64, 128))};
    }
    return {4 * repeatBytes, 2 * repeatBytes + 8 * std::max<int64_t>(length, 64)};
}

void normalise(const Norm& p) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const Grid grid = checkedGrid(call, p), each = line(p.rows);
    call.require(p.form != Form::Deep || p.columns <= 2040, "a row has at most 2040 elements");
    const bool isGiven = p.form == Form::FromStatistics;
    const auto statistic = [&](const Array& array, const char* role, bool reads) {
        const int64_t alignment = statisticAlignment(array);
        return reads ? call.read(array, role, each, alignment) : call.write(array, role, each, alignment);
    };
    const Matrix from = call.read(p.from, "source", grid), residual = call.read(p.residual, "residual", grid),
                 to = call.write(p.to, "destination", grid), means = statistic(p.mean, "mean", isGiven),
                 variances = statistic(p.variance, "variance", isGiven), rstds = statistic(p.rstd, "rstd", false);
    const Weights gamma(call, p.gamma, "gamma", p), beta(call, p.beta, "beta", p);
    const int64_t weightWidth = p.gamma.isGiven() ? widthOf(p.gamma) : 4;
    call.useScratch(p.temporary, normScratch(p.form, tableOf(p), weightWidth));
    if (p.reusesSource && p.from.type == Type::F32 && (p.form == Form::Layer || p.form == Form::Deep)) {
        call.spoil(p.from, grid);
    }
    const bool sharesSource = p.form == Form::Rms || p.form == Form::Layer || (p.form == Form::Deep && p.reusesSource);
    call.run(
        sharesSource ? InPlace::Allowed : InPlace::Forbidden,
        {isGiven               ? 4
         : p.form == Form::Rms ? 5
                               : 10},
        [=] {
            for (int64_t row = 0; row < p.rows; ++row) {
                const auto x = [&](int64_t column) {
                    return residual ? from(row, column) * p.alpha + residual(row, column) : from(row, column);
                };
                const auto [mean, variance] = isGiven ? Moments{means[row], variances[row]}
                                                      : momentsOf(p.usedColumns, p.reciprocal, x, p.form != Form::Rms);
                const Number rstd = rsqrt(variance + p.epsilon);
                for (int64_t column = 0; column < grid.columns; ++column) {
                    to(row, column) = (x(column) - mean) * rstd * gamma.valueOr(column, 1) + beta.valueOr(column, 0);
                }
                for (const auto& [matrix, value] : {std::pair{means, mean}, {variances, variance}, {rstds, rstd}}) {
                    if (matrix) {
                        matrix[row] = value;
                    }
                }
            }
        });
}

void normaliseGroups(const Norm& p, int64_t channels, int64_t group) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const Grid grid = checkedGrid(call, p);
    call.require(group > 0 && channels % group == 0, "the groups must share out the channels evenly");
    const int64_t groups = p.rows / group;
    const Matrix from = call.read(p.from, "source", grid), gamma = call.read(p.gamma, "gamma", line(channels)),
                 beta = call.read(p.beta, "beta", line(channels)), to = call.write(p.to, "destination", grid),
                 means = call.write(p.mean, "mean", line(groups)),
                 variances = call.write(p.variance, "variance", line(groups));
    call.useScratch(p.temporary,
                    normScratch(Form::Layer, {groups, group * p.columns, widthOf(p.from), p.reusesSource}));
    if (p.reusesSource && p.from.type == Type::F32) {
        call.spoil(p.from, grid);
    }
    call.run(InPlace::Allowed, {10}, [=] {
        for (int64_t first = 0; first < p.rows; first += group) {
            const auto [mean, variance] = momentsOf(group * p.usedColumns, p.reciprocal, [&](int64_t index) {
                return from(first + index / p.usedColumns, index % p.usedColumns);
            });
            means[first / group] = mean;
            variances[first / group] = variance;
            const Number rstd = rsqrt(variance + p.epsilon);
            for (int64_t row = first; row < first + group; ++row) {
                for (int64_t column = 0; column < grid.columns; ++column) {
                    to(row, column) = (from(row, column) - mean) * rstd * gamma[row % channels] + beta[row % channels];
                }
            }
        }
    });
}

void normaliseBatch(const Norm& p) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const Grid grid = checkedGrid(call, p);
    const Matrix from = call.read(p.from, "source", grid), gamma = call.read(p.gamma, "gamma", line(p.rows)),
                 beta = call.read(p.beta, "beta", line(p.rows)), to = call.write(p.to, "destination", grid),
                 means = call.write(p.mean, "mean", line(p.columns)),
                 variances = call.write(p.variance, "variance", line(p.columns));
    call.useScratch(p.temporary, batchNormScratch(tableOf(p)));
    call.run(InPlace::Allowed, {10}, [=] {
        for (int64_t column = 0; column < p.columns; ++column) {
            const auto [mean, variance] =
                momentsOf(p.rows, p.reciprocal, [&](int64_t row) { return from(row, column); });
            means[column] = mean;
            variances[column] = variance;
            for (int64_t row = 0; row < p.rows; ++row) {
                to(row, column) = (from(row, column) - mean) * rsqrt(variance + p.epsilon) * gamma[row] + beta[row];
            }
        }
    });
}

void normGradient(const Norm& p, const Array& gradient, const Array& result) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const Grid grid = checkedGrid(call, p);
    const Matrix x = call.read(p.from, "source", grid), dy = call.read(gradient, "gradient", grid),
                 gamma = call.read(p.gamma, "gamma", line(grid.columns)),
                 means = call.read(p.mean, "mean", line(p.rows)),
                 variances = call.read(p.variance, "variance", line(p.rows)),
                 dx = call.write(p.to, "destination", grid), normalised = call.write(result, "resForGamma", grid);
    call.useScratch(p.temporary, normGradientScratch(tableOf(p)), 0); // a tiling can make do with less
    if (p.reusesSource && p.from.type == Type::F32) {
        call.spoil(p.from, grid);
        call.spoil(gradient, grid);
    }
    call.run(InPlace::Allowed, {22, 2}, [=] {
        for (int64_t row = 0; row < p.rows; ++row) {
            const Number rstd = rsqrt(variances[row] + p.epsilon);
            const auto gap = [&](int64_t column) { return x(row, column) - means[row]; };
            const auto scaled = [&](int64_t column) { return dy(row, column) * gamma[column]; };
            const Number ofVariance =
                sumOf(p.usedColumns, [&](int64_t column) { return scaled(column) * gap(column); }) * rstd * rstd *
                rstd * -0.5;
            const Number ofMean =
                0 - sumOf(p.usedColumns, scaled) * rstd - ofVariance * 2 * p.reciprocal * sumOf(p.usedColumns, gap);
            for (int64_t column = 0; column < grid.columns; ++column) {
                dx(row, column) = scaled(column) * rstd + (ofVariance * 2 * gap(column) + ofMean) * p.reciprocal;
                normalised(row, column) = gap(column) * rstd;
            }
        }
    });
}

void normWeightGradients(const Norm& p, const Array& gradient) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const Grid grid = checkedGrid(call, p);
    const Matrix x = call.read(p.from, "resForGamma", grid), dy = call.read(gradient, "gradient", grid),
                 gamma = call.write(p.gamma, "gamma's gradient", line(grid.columns)),
                 beta = call.write(p.beta, "beta's gradient", line(grid.columns));
    call.useScratch(p.temporary, normWeightGradientScratch(tableOf(p)), 0);
    if (p.reusesSource && p.from.type == Type::F32) {
        call.spoil(gradient, grid);
    }
    call.run(InPlace::Forbidden, {3}, [=] {
        for (int64_t column = 0; column < grid.columns; ++column) {
            gamma[column] = sumOf(p.rows, [&](int64_t row) { return dy(row, column) * x(row, column); });
            beta[column] = sumOf(p.rows, [&](int64_t row) { return dy(row, column); });
        }
    });
}

void welfordUpdate(const Welford& p, const Array& source, int64_t used, float weight, bool copiesRest) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("WelfordUpdate");
    call.require(used > 0 && used <= p.length, "abComputeLength is from 1 to abLength");
    const int64_t length = copiesRest ? p.length : used;
    const Matrix x = call.read(source, "source", line(used)),
                 inMean = call.read(p.inMean, "earlier mean", line(length)),
                 inVariance = call.read(p.inVariance, "earlier variance", line(length)),
                 mean = call.write(p.mean, "mean", line(length)),
                 variance = call.write(p.variance, "variance", line(length));
    call.useScratch(p.temporary, welfordUpdateScratch({used, widthOf(source), p.reusesSource}));
    if (p.reusesSource && source.type == Type::F32 && !worksInRegisters()) {
        call.spoil(source, line(used));
    }
    call.run(InPlace::Allowed, {6}, [=] {
        for (int64_t index = 0; index < length; ++index) {
            mean[index] = inMean[index];
            variance[index] = inVariance[index];
            if (index < used) {
                // A variance is a small difference of large terms, so the rounding of each step shows.
                const auto step = [](const Number& value) { return rounded(value, Type::F32); };
                const Number gap = step(x[index] - inMean[index]);
                mean[index] = step(inMean[index] + step(gap * weight));
                variance[index] = inVariance[index] + step(gap * step(x[index] - mean[index]));
            }
        }
    });
}

void welfordFinalize(const Welford& p, const WelfordWeights& weights) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("WelfordFinalize");
    const Grid all = line(p.length), result = line(worksInRegisters() ? 1 : blockBytes / 4); // padded with zeros
    const Matrix means = call.read(p.inMean, "means", all), variances = call.read(p.inVariance, "variances", all),
                 counts = call.read(weights.counts, "counts", all),
                 mean = call.write(p.mean, "mean", result, statisticAlignment(p.mean)),
                 variance = call.write(p.variance, "variance", result, statisticAlignment(p.variance));
    call.useScratch(p.temporary, welfordFinalizeScratch(p.length));
    call.run(InPlace::Forbidden, {8}, [=] {
        const auto count = [&](int64_t index) {
            return counts.valueOr(index, index < weights.headLength ? weights.headCount : weights.tailCount);
        };
        mean.fillRow(0, 0);
        variance.fillRow(0, 0);
        mean[0] = sumOf(p.length, [&](int64_t index) { return count(index) * means[index]; }) * weights.ofMean;
        const auto spread = [&](int64_t index) {
            return variances[index] + count(index) * (means[index] - mean[0]) * (means[index] - mean[0]);
        };
        variance[0] = sumOf(p.length, spread) * weights.ofVariance;
    });
}

} // namespace catemu::library
