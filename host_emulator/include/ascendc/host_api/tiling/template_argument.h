// The name that operators know this header by.
#pragma once

#include "utils/tiling/template_argument.h"
