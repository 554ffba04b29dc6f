// The host's tiling functions for the high-level API.
#pragma once

#include "highlevel/host/tiling_api.h"
#include "lib/matmul/bmm_tiling.h"
#include "lib/matmul/matmul_tiling.h"
