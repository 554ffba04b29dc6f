// The host's functions for the high-level API, but for Matmul.
#pragma once

#include "highlevel/host/elementwise.h"
#include "highlevel/host/moves.h"
#include "highlevel/host/norms.h"
#include "highlevel/host/quantisation.h"
#include "highlevel/host/reductions.h"
#include "highlevel/host/softmax.h"
