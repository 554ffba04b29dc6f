#pragma once

#include "lib/matmul/matmul_config.h"
