// The C API's copies on the cube core.
#pragma once

#include "c_api/cube_datamove/into_l0.h"
#include "c_api/cube_datamove/into_l1.h"
#include "c_api/cube_datamove/out_of_l0c.h"
