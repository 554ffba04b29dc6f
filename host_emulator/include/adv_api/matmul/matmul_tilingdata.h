#pragma once

#include "lib/matmul/matmul_tilingdata.h"
