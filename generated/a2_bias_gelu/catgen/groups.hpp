// The runs of rows of a grouped matmul, whose lengths only the device knows.
#ifndef CATGEN_GROUPS_HPP
#define CATGEN_GROUPS_HPP

#include "catlass/catlass.hpp"

#include "addresses.hpp"

namespace Catgen {

struct Groups {
    GM_ADDR list = nullptr; // an int64_t for each group; null if there are no groups
    bool areEnds = false;   // the list holds running totals, and not sizes

    // The rows of a group that starts at `firstRow`. The host cannot check the list, so it is cut to the m rows.
    CATLASS_DEVICE uint32_t Rows(uint32_t group, uint32_t firstRow, uint32_t m) const {
        int64_t entry = TensorAt<int64_t>(list).GetValue(group);
        int64_t base = areEnds ? firstRow : 0;
        return entry < base ? 0 : static_cast<uint32_t>(Min(entry - base, int64_t{m - firstRow}));
    }

    // The row at which the last of `count` groups ends.
    CATLASS_DEVICE uint32_t End(uint32_t count, uint32_t m) const {
        uint32_t end = 0;
        for (uint32_t group = 0; group < count; ++group) {
            end += Rows(group, end, m);
        }
        return end;
    }
};

} // namespace Catgen

#endif // CATGEN_GROUPS_HPP
