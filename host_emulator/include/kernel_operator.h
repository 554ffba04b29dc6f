// The emulated Ascend C: the basic API, and the high-level one but for Matmul.
#pragma once

#if !defined(CATEMU_CLANG) && !defined(__NPU_ARCH__)
#error "this is Ascend C: name the file .asc, or compile it with -x asc"
#endif

#include "ascendc/launch.h"

#include "ascendc/bit_modes.h"
#include "ascendc/copy.h"
#include "ascendc/copy_l1.h"
#include "ascendc/copy_ub.h"
#include "ascendc/debug.h"
#include "ascendc/fixpipe.h"
#include "ascendc/intrinsics.h"
#include "ascendc/layout.h"
#include "ascendc/limits.h"
#include "ascendc/load.h"
#include "ascendc/load_3d.h"
#include "ascendc/mmad.h"
#include "ascendc/pipe.h"
#include "ascendc/queue.h"
#include "ascendc/reg.h"
#include "ascendc/reg_arithmetic.h"
#include "ascendc/reg_cast.h"
#include "ascendc/reg_lanes.h"
#include "ascendc/reg_memory.h"
#include "ascendc/reg_old_names.h"
#include "ascendc/reg_scattered.h"
#include "ascendc/scalar.h"
#include "ascendc/signals.h"
#include "ascendc/sync.h"
#include "ascendc/system.h"
#include "ascendc/tensor.h"
#include "ascendc/vector.h"
#include "ascendc/vector_cast.h"
#include "ascendc/vector_dequant.h"
#include "ascendc/vector_moves.h"
#include "ascendc/vector_operators.h"
#include "ascendc/vector_reduce.h"
#include "ascendc/vector_select.h"

#include "highlevel/kernel_api.h"
