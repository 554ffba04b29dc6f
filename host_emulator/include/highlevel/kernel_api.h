// The high-level API, but for Matmul.
#pragma once

// Those that the host's functions include too.
#include "catemu/scratch.h"
#include "highlevel/options.h"
#include "highlevel/softmax_tiling.h"

// The rest define no macro for users. So while clang only preprocesses a source, which it then compiles with the
// precompiled prelude, it can skip them.
#ifndef CATEMU_CORE_TYPE
#include "highlevel/activations.h"
#include "highlevel/filters.h"
#include "highlevel/generators.h"
#include "highlevel/math.h"
#include "highlevel/norms.h"
#include "highlevel/quantisation.h"
#include "highlevel/rearrangement.h"
#include "highlevel/reductions.h"
#include "highlevel/softmax.h"
#include "highlevel/sorting.h"
#include "highlevel/stray_constants.h"
#endif
