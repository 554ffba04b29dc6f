// Each of these stops the core with a finding, where the Matmul API's pages forbid what an object says.
#pragma once

#include "matmul/block.h"

namespace catemu::matmul {

void checkTiling(const Object& object);
void checkReady(const Object& object);
void checkOperands(const Object& object);
void checkBias(const Object& object);

} // namespace catemu::matmul
