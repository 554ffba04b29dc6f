// What the runtime has from the catgen that installed it, through the files beside this library.
#pragma once

#include <string>

namespace catemu {

// Runs one of catgen's modules with this on its standard input. Returns its standard output.
std::string askCatgen(const char* module, const std::string& input);

// A function of the BLAS library. That loads on first use, since it takes longer than all of a small program.
void* blasFunction(const char* name);

} // namespace catemu
