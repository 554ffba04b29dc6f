// What the runtime has from the catgen that installed it, through the files beside this library.
#pragma once

#include <string>

namespace catemu {

// Runs one of catgen's modules with this on its standard input. Returns its standard output.
std::string askCatgen(const char* module, const std::string& input);

} // namespace catemu
