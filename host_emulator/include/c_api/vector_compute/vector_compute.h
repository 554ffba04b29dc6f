// The C API's vector instructions on UB.
#pragma once

#include "c_api/vector_compute/arithmetic.h"
#include "c_api/vector_compute/conversions.h"
#include "c_api/vector_compute/moves.h"
#include "c_api/vector_compute/reductions.h"
