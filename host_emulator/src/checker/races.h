// Checks each instruction's accesses against those before it, and words what it finds.
#pragma once

#include "machine/core.h"

namespace catemu {

void checkRaces(Core& core, const Instruction& instruction, const Moment& moment);

// Once the instruction has had its effect.
void reportClashes(Core& core);

const char* verb(Use use);
std::string actor(const Launch& launch, const Visit& visit);
Site siteOf(const Visit& visit);

} // namespace catemu
