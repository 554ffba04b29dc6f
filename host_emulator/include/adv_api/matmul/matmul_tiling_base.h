#pragma once

#include "lib/matmul/matmul_tiling_base.h"
