// Select by a mask of bytes, and DropOut.
#include "highlevel/call.h"

namespace catemu::library {

Scratch selectScratch(int64_t count, int64_t copiedMaskWidth) {
    const auto bytesFor = [&](int64_t piece) {
        return 2 * repeatBytes + std::max(2 * repeatBytes, 2 * roundUp(piece, 32)) +
               roundUp(count * copiedMaskWidth, blockBytes);
    };
    return {bytesFor(std::min<int64_t>(count, 4096)), bytesFor(count)};
}

Scratch dropOutScratch(int64_t count) { return {2 * repeatBytes, std::max(2 * repeatBytes, 8 * count)}; }

void selectByBytes(const Masked& p, const Array& ifZero, const Array& otherwise, bool reusesMask) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("Select");
    call.require(p.maskColumns >= p.columns, "maskLastAxis is at least srcLastAxis");
    const bool trims = p.maskColumns != p.columns;
    if (trims) {
        call.requireWholeBlocks("a row of the source", p.columns, widthOf(p.to));
        call.requireWholeBlocks("a row of the mask", p.maskColumns, widthOf(p.mask));
    }
    const Grid grid{p.rows, p.columns};
    const Matrix mask = call.read(p.mask, "mask", {p.rows, p.columns, p.maskColumns}),
                 a = call.read(asBits(ifZero), "source", grid), b = call.read(asBits(otherwise), "source", grid),
                 to = call.write(asBits(p.to), "destination", grid);
    if (!worksInRegisters()) {
        const int64_t copied = trims && !reusesMask ? widthOf(p.mask) : 0;
        // Smaller pieces than the host function allows for are only slower.
        call.useScratch(p.temporary, selectScratch(p.rows * p.columns, copied), selectScratch(0, 0).least / 2);
        if (trims && reusesMask) {
            call.spoil(p.mask, {p.rows, p.maskColumns});
        }
    }
    call.run(InPlace::Allowed, {3 + trims}, [=] {
        for (int64_t index = 0; index < p.rows * p.columns; ++index) {
            to[index] = chosen(mask[index], b[index], a[index]);
        }
    });
}

void dropOut(const Masked& p, const Array& source, float keptShare, int mode) {
    if (!Call::runsHere()) {
        return;
    }
    Call call("DropOut");
    call.require(keptShare > 0 && keptShare <= 1, "keepProb is above 0 and at most 1");
    if (mode == 0) {
        mode = p.columns < p.maskColumns ? 1 : p.columns == p.maskColumns ? 2 : p.columns == 8 * p.maskColumns ? 3 : 4;
    }
    const bool hasBits = mode >= 3, hasGaps = mode == 1 || mode == 4;
    const Grid grid = hasGaps ? Grid{p.rows, p.columns} : line(p.rows * p.columns);
    const Grid maskGrid{grid.rows, ceilDiv(grid.columns, hasBits ? 8 : 1), p.maskColumns};
    call.require(!hasGaps || maskGrid.columns <= p.maskColumns,
                 "a row of the mask is shorter than one of the source needs");
    const Matrix from = call.read(source, "source", grid), mask = call.read(p.mask, "mask", maskGrid),
                 to = call.write(p.to, "destination", grid);
    if (!worksInRegisters() && !hasBits) {
        call.useScratch(p.temporary, dropOutScratch(p.rows * p.columns));
    }
    if (!worksInRegisters() && hasGaps) {
        call.spoil(p.mask, {p.rows, p.maskColumns});
    }
    call.run(InPlace::Allowed, {hasBits ? 2 : 4}, [=] {
        const Number gain = rounded(1 / keptShare, p.to.type);
        for (int64_t row = 0; row < grid.rows; ++row) {
            for (int64_t column = 0; column < grid.columns; ++column) {
                Number keeps = mask(row, hasBits ? column / 8 : column);
                keeps.value = hasBits ? int(keeps.value) >> column % 8 & 1 : keeps.value;
                to(row, column) = chosen(keeps, from(row, column) * gain, 0);
            }
        }
    });
}

} // namespace catemu::library
