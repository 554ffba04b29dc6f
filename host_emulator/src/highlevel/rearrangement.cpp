// The functions that only move elements: Broadcast, Pad, UnPad, Transpose and TransData.
#include "highlevel/call.h"

namespace catemu::library {

namespace {

constexpr int64_t side = 16; // of a fractal

// The values of TransposeType.
enum Transposition {
    NzToNd0213 = 1,
    NzToNz0213,
    SplitToNz,
    SplitToNd,
    JoinToNd,
    JoinToNz,
    Plain,
    Nd021 = 13,
    Nd102,
    Nd210
};

// Calls `visit` with each index of a shape, the last axis fastest.
template <class Visit>
void forEachIndex(const std::vector<int64_t>& shape, const Visit& visit) {
    std::vector<int64_t> index(shape.size());
    for (bool more = std::count(shape.begin(), shape.end(), 0) == 0; more;) {
        visit(index.data());
        size_t axis = shape.size();
        for (; axis > 0 && ++index[axis - 1] == shape[axis - 1]; --axis) {
            index[axis - 1] = 0;
        }
        more = axis > 0;
    }
}

// A stack of matrices, in ND or in NZ. Both have their sides padded to fractals.
struct Stacked {
    int64_t count, rows, columns;
    bool isNz;

    int64_t size() const { return count * roundUp(rows, side) * roundUp(columns, side); }
    int64_t at(int64_t matrix, int64_t row, int64_t column) const {
        const int64_t height = roundUp(rows, side), width = roundUp(columns, side);
        return matrix * height * width +
               (isNz ? (column / side * height + row) * side + column % side : row * width + column);
    }
};

// `where` gives the places in the result and in the source for each index of `shape`.
template <class Where>
void moveElements(Call& call, const Move& p, int64_t toCount, int64_t fromCount, const Scratch& scratch,
                  const std::vector<int64_t>& shape, Where where, Number padding = {}) {
    const Matrix from = call.read(asBits(p.from), "source", line(fromCount)),
                 to = call.write(asBits(p.to), "destination", line(toCount));
    call.useScratch(p.temporary, scratch);
    call.run(InPlace::Forbidden, {2}, [=] {
        to.fillRow(0, padding);
        forEachIndex(shape, [&](const int64_t* index) {
            const auto [target, source] = where(index);
            to[target] = from[source];
        });
    });
}

} // namespace

Scratch broadcastScratch(const Table& p, int64_t sourceCount, bool repeatsColumn) {
    const int64_t count = p.rows * p.columns, width = std::max<int64_t>(p.width, 2);
    const int64_t widened =
        p.width == 1 ? 2 * (roundUp(sourceCount, 16) + roundUp(count, 16)) : 0; // bytes become halves
    if (worksInRegisters() || (!widened && (sourceCount == count || sourceCount == 1))) {
        return {};
    }
    if (!repeatsColumn || sourceCount == count || sourceCount == 1) {
        return {widened + blockBytes};
    }
    const int64_t perBlock = blockBytes / width,
                  paddedRow = p.columns % perBlock ? width * inBlocks(p.columns, width) : 0;
    const int64_t least = widened + perBlock * (blockBytes + paddedRow);
    return {least, std::max(least, widened + roundUp(p.rows, 8) * blockBytes + p.rows * paddedRow)};
}

Scratch padScratch(const Table& p) {
    return {2 * side * blockBytes, 2 * roundUp(p.rows * p.columns, side) * blockBytes};
}

Scratch transposeScratch(int form, int64_t rows, int64_t width) {
    const int64_t fractal = side * side * width;
    return form <= NzToNz0213 ? Scratch{fractal, ceilDiv(rows, side) * fractal}
                              : Scratch{form < Plain ? 2 * fractal : 0};
}

Scratch formatScratch(const int64_t (&shape)[5], bool isFractal, bool toPlain) {
    const auto [n, c, d, h, w] = shape;
    const int64_t channel = 2 * d * roundUp(h * w, side), image = roundUp(c, side) * channel,
                  all = roundUp(n, side) * image;
    if (!isFractal) {
        return {image + (toPlain ? 2 * repeatBytes : channel)};
    }
    return {all + (!toPlain               ? std::max(c * channel, 2 * d * h * w * roundUp(n, side))
                   : n % side || c % side ? all
                                          : 0)};
}

void broadcast(const Move& p, int64_t rank, const uint32_t* toShape, const uint32_t* fromShape, int axis) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    call.require(rank >= 1 && rank <= 9, "the rank is from 1 to 9");
    const std::vector<int64_t> shape(toShape, toShape + rank), source(fromShape, fromShape + rank);
    int64_t toCount = 1, fromCount = 1;
    for (int64_t index = 0; index < rank; ++index) {
        call.require(source[index] == shape[index] || source[index] == 1,
                     "each length of the source is the result's, or 1");
        toCount *= shape[index];
        fromCount *= source[index];
    }
    const int64_t width = widthOf(p.from), columns = shape.back();
    const bool repeats = fromCount != 1 && fromCount != toCount;
    if (repeats && axis >= 0) {
        call.require(source[axis] == 1, "the source has a length of 1 on the axis that is named");
        if (axis == 0 && !worksInRegisters()) {
            call.requireWholeBlocks("with axis 0, a row", columns, std::max<int64_t>(width, 2));
        }
    }
    const Scratch scratch =
        broadcastScratch({toCount / std::max<int64_t>(columns, 1), columns, width}, fromCount, axis == 1);
    moveElements(call, p, toCount, fromCount, scratch, shape, [=](const int64_t* index) {
        std::pair<int64_t, int64_t> places;
        for (int64_t each = 0; each < rank; ++each) {
            places = {places.first * shape[each] + index[each],
                      places.second * source[each] + index[each] % source[each]};
        }
        return places;
    });
}

void padRows(const Move& p, int64_t rows, int64_t columns, int64_t usedColumns, int64_t left, int64_t right,
             const Array& value) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const int64_t width = widthOf(p.from), padded = inBlocks(columns, width);
    const int64_t used = padded == columns ? usedColumns : columns;
    call.require(padded != columns || left == 0, "rows that fill whole blocks can be padded only on the right");
    call.require(left + used + right <= padded, "a padded row ends within the block in which the source's row ends");
    const Matrix from = call.read(asBits(p.from), "source", {rows, columns}),
                 filler = call.read(asBits(value), "value", line(1)),
                 to = call.write(asBits(p.to), "destination", {rows, padded});
    if (padded != columns) {
        call.useScratch(p.temporary, padScratch({rows, columns, width}));
    }
    call.run(padded == columns ? InPlace::Allowed : InPlace::Forbidden, {padded == columns ? 2 : 40}, [=] {
        for (int64_t row = 0; row < rows; ++row) {
            for (int64_t column = 0; column < padded; ++column) {
                if (const int64_t index = column - left; index < 0 || (index >= used && index < used + right)) {
                    to(row, column) = filler[0];
                } else if (index < columns) {
                    to(row, column) = from(row, index);
                }
            }
        }
    });
}

void unpadRows(const Move& p, int64_t rows, int64_t columns, int64_t right) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    call.requireWholeBlocks("a row of the source", columns, widthOf(p.from));
    call.require(right * widthOf(p.from) < blockBytes && right < columns, "rightPad is less than 32 bytes");
    const int64_t kept = columns - right;
    moveElements(call, p, rows * kept, rows * columns, {}, {rows, kept},
                 [=](const int64_t* at) { return std::pair{at[0] * kept + at[1], at[0] * columns + at[1]}; });
}

void transposeAxes(const Move& p, int form, const int64_t (&shape)[4]) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const int64_t b = shape[0], n = shape[1], s = shape[2], d = shape[3], count = b * n * s;
    if (form >= Plain) {
        call.require(form == Plain || worksInRegisters(), "this chip does not have this TransposeType");
        call.require(form != Plain || (n % side == 0 && s % side == 0), "both sides are multiples of 16");
        moveElements(call, p, count, count, {}, {b, n, s}, [=](const int64_t* at) {
            const int64_t i = at[0], j = at[1], k = at[2];
            const int64_t target = form == Nd102   ? (j * b + i) * s + k
                                   : form == Nd210 ? (k * n + j) * b + i
                                                   : (i * s + k) * n + j;
            return std::pair{target, (i * n + j) * s + k};
        });
        return;
    }
    // [B, N, S, D] is `split`, and [B, S, N * D] is `whole`. The first two forms give [B, S, N, D].
    const bool toNz = form == NzToNz0213 || form == SplitToNz || form == JoinToNz,
               splits = form == SplitToNz || form == SplitToNd;
    const Stacked split{b * n, s, d, !splits || toNz}, whole{b, s, n * d, splits || toNz};
    const int64_t toCount = splits ? split.size() : form >= JoinToNd ? whole.size() : count * d;
    moveElements(call, p, toCount, splits ? whole.size() : split.size(), transposeScratch(form, s, widthOf(p.from)),
                 {b, n, s, d}, [=](const int64_t* at) {
                     const int64_t batch = at[0], head = at[1], row = at[2], column = at[3];
                     const int64_t inSplit = split.at(batch * n + head, row, column),
                                   inWhole = whole.at(batch, row, head * d + column);
                     const int64_t token = (batch * s + row) * n * d;
                     const int64_t inSwapped =
                         token + (toNz ? (column / side * n + head) * side + column % side : head * d + column);
                     return splits ? std::pair{inSplit, inWhole}
                                   : std::pair{form >= JoinToNd ? inWhole : inSwapped, inSplit};
                 });
}

void changeFormat(const Move& p, const int64_t (&shape)[5], bool isFractal, bool toPlain) {
    if (!Call::runsHere()) {
        return;
    }
    Call call(p.name);
    const int64_t n = shape[0], c = shape[1], d = shape[2], pixels = shape[3] * shape[4];
    const int64_t row = roundUp(pixels, side), strips = ceilDiv(c, side), images = isFractal ? roundUp(n, side) : n;
    const int64_t plainCount = n * c * d * row, tiledCount = images * d * strips * pixels * side;
    const auto where = [=](const int64_t* at) {
        const int64_t image = at[0], channel = at[1], plain = ((image * c + channel) * d + at[2]) * row + at[3];
        const int64_t pixel = (at[2] * strips + channel / side) * pixels + at[3];
        const int64_t tiled =
            (isFractal ? pixel * images + image : image * d * strips * pixels + pixel) * side + channel % side;
        return toPlain ? std::pair{plain, tiled} : std::pair{tiled, plain};
    };
    moveElements(call, p, toPlain ? plainCount : tiledCount, toPlain ? tiledCount : plainCount,
                 formatScratch(shape, isFractal, toPlain), {n, c, d, pixels}, where, toPlain ? Number() : Number(0));
}

} // namespace catemu::library
