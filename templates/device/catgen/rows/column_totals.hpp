// Sums and maxima down the columns go the way of an epilogue's: each core combines its own in GM, in program order.
#ifndef CATGEN_ROWS_COLUMN_TOTALS_HPP
#define CATGEN_ROWS_COLUMN_TOTALS_HPP

#include "../evg/reduce.hpp"

#include "tile.hpp"

namespace Catgen::Rows {

template <class Reducer>
CATLASS_DEVICE void AddToPartials(Partials const& partials, int64_t first, FloatTensor const& part, uint32_t columns) {
    AscendC::PipeBarrier<PIPE_MTE3>(); // float sums depend on their order
    Reducer::SetAtomic();
    Store({partials.ptr, static_cast<int64_t>(AscendC::GetBlockIdx() * partials.pitch) + first, 0}, part,
          {1, columns, columns});
    AscendC::SetAtomicNone();
}

} // namespace Catgen::Rows

#endif // CATGEN_ROWS_COLUMN_TOTALS_HPP
