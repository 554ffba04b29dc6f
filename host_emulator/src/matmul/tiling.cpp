// The host's choice of a tiling: first each core's share, then the base blocks within it.
#include "catemu/matmul_tiling.h"

#include <numeric>
#include <tuple>

#include "checker/box.h"
#include "machine/settings.h"

namespace catemu::matmul {

namespace {

using AscendC::tiling::TCubeTiling;

int64_t capacity(Space space, int64_t allowed) {
    return allowed < 0 ? capacityOf(space) : std::min(allowed, capacityOf(space));
}

// Along an operand's inner axis, a part starts on a whole fractal if it is in NZ or on chip.
int64_t unitOf(const Side& side, bool isInner) {
    return isInner && (side.isNz || !side.inGm) ? std::max(16, 256 / side.bits) : 16;
}

Extents unitsOf(const Wishes& wishes) {
    return {unitOf(wishes.a, wishes.a.transposed),
            std::max(unitOf(wishes.b, !wishes.b.transposed), unitOf(wishes.c, true)),
            wishes.isScaled || wishes.isSparse ? 64 : std::max(16, 256 / wishes.a.bits)};
}

// The least work for each core, and then the fewest rows to load. Where the base block is given, A is loaded again for
// each column of blocks. An operand on chip is all one core's. Many kernels handle no smaller last share, so an even
// cut is worth a fifth more work, and in NBuffer33 much more.
void shareOut(const Wishes& wishes, const Extents& whole, TCubeTiling& tiling) {
    Extents units = unitsOf(wishes);
    units.n = wishes.isScaled ? 128 : units.n; // so that a row of scales fills whole lines of the cache
    const auto share = [&](int64_t Extents::* axis, int64_t parts) {
        if (wishes.single.*axis > 0) {
            return std::min(whole.*axis, wishes.single.*axis);
        }
        const int64_t unit =
            std::lcm(std::max(units.*axis, wishes.base.*axis), std::max<int64_t>(wishes.singleUnit.*axis, 1));
        const int64_t even = roundUp(std::max(ceilDiv(whole.*axis, parts), wishes.leastSingle.*axis), unit);
        const int64_t most = wishes.mostSingle.*axis;
        return std::min({whole.*axis, even, most <= 0 ? even : most < unit ? most : most / unit * unit});
    };
    std::tuple<int64_t, int64_t, int64_t> best{INT64_MAX, 0, 0};
    for (int64_t layers = 1; layers <= (wishes.splitsK ? wishes.cores : 1); ++layers) {
        for (int64_t rows = wishes.a.inGm ? wishes.cores / layers : 1; rows > 0; --rows) {
            for (int64_t columns = wishes.b.inGm ? wishes.cores / layers / rows : 1; columns > 0; --columns) {
                const int64_t m = share(&Extents::m, rows), k = share(&Extents::k, layers);
                const int64_t n = share(&Extents::n, columns);
                const bool isEven = whole.m % m == 0 && whole.n % n == 0;
                const std::tuple cost{m * n * k *
                                          (isEven                ? 5
                                           : wishes.threeByThree ? 50
                                                                 : 6),
                                      layers, m * (wishes.base.n > 0 ? ceilDiv(n, wishes.base.n) : 1) + n};
                if (cost < best && (layers == 1 || whole.k % k == 0)) {
                    best = cost;
                    std::tie(tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK) = std::tie(m, n, k);
                }
            }
        }
    }
    tiling.usedCoreNum =
        std::min(wishes.cores, ceilDiv(whole.m, tiling.singleCoreM) * ceilDiv(whole.n, tiling.singleCoreN) *
                                   (wishes.splitsK ? ceilDiv(whole.k, tiling.singleCoreK) : 1));
}

bool chooseBlocks(const Wishes& wishes, TCubeTiling& tiling) {
    const Extents units = unitsOf(wishes);
    const int64_t bits = wishes.a.bits, l0 = capacityOf(Space::L0A) * 8 / bits;
    const int64_t room = std::min(capacity(Space::L0C, wishes.l0c) / 4,
                                  wishes.c.inGm ? INT64_MAX : capacity(Space::UB, wishes.ub) * 8 / wishes.c.bits);
    const auto side = [&](int64_t Extents::* axis, int64_t single, int64_t most) {
        const int64_t unit = units.*axis, wanted = wishes.mostBase.*axis;
        const int64_t fitting = std::min(most, wanted > 0 ? roundUp(wanted, unit) : most) / unit * unit;
        return wishes.base.*axis > 0 ? wishes.base.*axis
                                     : std::max(std::min(roundUp(single, unit), fitting),
                                                roundUp(std::max<int64_t>(wishes.leastBase.*axis, 1), unit));
    };
    const int64_t m =
        side(&Extents::m, tiling.singleCoreM, std::min<int64_t>(128, room / std::max(wishes.base.n, units.n)));
    const int64_t n = side(&Extents::n, tiling.singleCoreN, std::min<int64_t>(256, room / m));
    const int64_t extras = (tiling.isBias ? roundUp(4 * n, 128) : 0) + (wishes.scalesColumns ? roundUp(8 * n, 128) : 0);
    const int64_t l1 = capacity(Space::L1, wishes.l1) - extras, side16 = std::max<int64_t>(16, 256 / bits);
    const int64_t lineBits = (roundUp(m, side16) + roundUp(n, side16)) * (bits + wishes.isScaled + wishes.isSparse);
    const int64_t k = side(&Extents::k, tiling.singleCoreK, std::min(l0 / 2 / std::max(m, n), l1 * 4 / lineBits));
    const int64_t fitting = l1 * 8 / (lineBits * k), needed = ceilDiv(tiling.singleCoreK, k);
    if (fitting <= 0 || m * n > room || std::max(m, n) * k > l0 ||
        (tiling.isBias && 4 * n > capacity(Space::Bias, wishes.biasTable)) ||
        (wishes.threeByThree && (needed > 3 || tiling.singleCoreM > 3 * m))) {
        return false;
    }
    std::tie(tiling.baseM, tiling.baseN, tiling.baseK) = std::tie(m, n, k);
    tiling.stepKa = tiling.stepKb = std::clamp<int64_t>(fitting / 2, 1, needed);
    tiling.depthA1 = tiling.depthB1 = fitting > 1 ? 2 * tiling.stepKa : 1;
    tiling.stepM = tiling.stepN = tiling.dbL0C = 1;
    tiling.dbL0A = 2 * m * k <= l0 ? 2 : 1;
    tiling.dbL0B = 2 * n * k <= l0 ? 2 : 1;
    tiling.shareL1Size = tiling.depthA1 * lineBits * k / 8 + extras;
    tiling.shareL0CSize = 4 * m * n;
    tiling.batchM = tiling.batchN = tiling.singleBatchM = tiling.singleBatchN = 1;
    tiling.mxTypePara = wishes.isScaled ? 0x01010101 : 0;
    return true;
}

} // namespace

bool chooseTiling(const Wishes& wishes, TCubeTiling& tiling) {
    const Extents& shape = wishes.shape;
    const Extents whole{shape.m > 0 ? shape.m : tiling.M, shape.n > 0 ? shape.n : tiling.N,
                        shape.k > 0 ? shape.k : tiling.Ka};
    if (std::min({whole.m, whole.n, whole.k, wishes.cores, int64_t{tiling.M}}) <= 0) {
        return false;
    }
    shareOut(wishes, whole, tiling);
    return chooseBlocks(wishes, tiling);
}

} // namespace catemu::matmul
