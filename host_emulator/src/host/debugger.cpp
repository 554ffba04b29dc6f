#include "host/debugger.h"

#include <cstdlib>

#include "host/process.h"
#include "machine/core.h"

extern "C" {

CATEMU_API char catemu_core[32];
CATEMU_API uint8_t* catemu_memories[static_cast<int>(catemu::Space::GM)];

CATEMU_API __attribute__((noipa)) void catemu_finding(const char* /*json*/) {}
}

namespace catemu {

namespace {
const bool isDebugged = getenv("CATEMU_DEBUGGED");
}

void showCore(Core* core) {
    if (!isDebugged) {
        return;
    }
    std::snprintf(catemu_core, sizeof catemu_core, "%s", core ? core->name().c_str() : "the host");
    for (int index = 0; index < static_cast<int>(Space::GM); ++index) {
        Memory* memory = core ? &core->memory(static_cast<Space>(index)) : nullptr;
        if (memory) {
            memory->poisonUpTo(memory->size);
        }
        catemu_memories[index] = memory ? memory->data : nullptr;
    }
}

void showFinding(const Finding& finding) {
    if (isDebugged) {
        publishFindings(); // the session may end here
        catemu_finding(asJson(finding).c_str());
    }
}

} // namespace catemu
