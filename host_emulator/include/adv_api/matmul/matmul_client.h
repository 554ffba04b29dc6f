#pragma once

#include "lib/matmul/matmul_client.h"
