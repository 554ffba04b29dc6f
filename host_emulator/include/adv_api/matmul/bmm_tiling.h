#pragma once

#include "lib/matmul/bmm_tiling.h"
