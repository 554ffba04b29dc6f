#pragma once

#include "lib/matmul/matmul.h"
