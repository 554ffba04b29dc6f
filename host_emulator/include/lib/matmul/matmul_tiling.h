// The host's tiling for a matmul on one core.
#pragma once

#include "lib/matmul/matmul_tiling_base.h"

namespace matmul_tiling {

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    // L1's banks are not emulated, so no tiling here is laid out for them.
    bool EnableL1BankConflictOptimise() { return false; }
};

} // namespace matmul_tiling

CATEMU_TMP_BUF_SIZE(MatmulGetTmpBufSize)
