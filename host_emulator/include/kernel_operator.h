// The emulated Ascend C basic API.
#pragma once

#include "ascendc/launch.h"

#include "ascendc/copy.h"
#include "ascendc/copy_l1.h"
#include "ascendc/fixpipe.h"
#include "ascendc/load.h"
#include "ascendc/load_3d.h"
#include "ascendc/mmad.h"
#include "ascendc/pipe.h"
#include "ascendc/reg.h"
#include "ascendc/reg_memory.h"
#include "ascendc/sync.h"
#include "ascendc/system.h"
#include "ascendc/tensor.h"
#include "ascendc/vector.h"
#include "ascendc/vector_lanes.h"
