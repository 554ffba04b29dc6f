#pragma once

#include "lib/matmul/constant_tiling.h"
