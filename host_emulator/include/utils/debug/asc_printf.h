// A header of the devkit whose contents kernel_operator.h has.
#pragma once

#include "kernel_operator.h"
