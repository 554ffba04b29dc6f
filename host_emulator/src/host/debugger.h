// What host_emulator/gdb/commands.py reads. The runtime has no debug information, so these are plain words.
#pragma once

#include <string>

#include "checker/report.h"

namespace catemu {

class Core;

// Says which core runs now, or null, and where its memories are.
void showCore(Core* core);
// Where the debugger stops.
void showFinding(const Finding& finding);

} // namespace catemu
