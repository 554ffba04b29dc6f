#include "host/tiling_key.h"

#include <mutex>

#include "catemu/tiling_key.h"
#include "machine/core.h"

namespace catemu {

namespace {

struct Unlisted {
    uint64_t key;
    std::string listed;
    Stack site;
    int core;
    bool hasElse = false, hasStored = false;
};

std::mutex mutex;
std::optional<Unlisted> unlisted; // in the running launch

struct Stores : Extension {
    void atExit(Core& core) override {
        const std::lock_guard lock(mutex);
        unlisted->hasStored |= core.counters.gmWriteBytes > 0;
    }
};

} // namespace

void noteUnlistedKey(uint64_t key, const char* listed, bool hasElse) {
    Core& core = Core::current();
    core.extension<Stores>();
    const std::lock_guard lock(mutex);
    if (!unlisted) {
        unlisted = {key, listed, core.stackHere(), core.id};
    } else if (core.id < unlisted->core) { // so that the order of threads does not show
        unlisted->listed = listed, unlisted->site = core.stackHere(), unlisted->core = core.id;
    }
    unlisted->hasElse |= hasElse;
}

void reportUnlistedKey(const std::string& kernel, bool hasFailed) {
    const std::optional<Unlisted> found = std::exchange(unlisted, std::nullopt);
    if (!found || found->hasElse || hasFailed) {
        return;
    }
    // Code after the branches may be meant for such a key.
    report({"parameter",
            format("%s is launched with the tiling key %lu, which no TILING_KEY_IS names%s. It has %s", kernel.c_str(),
                   found->key, found->hasStored ? "" : ", and stores nothing", found->listed.c_str()),
            {{found->site, ""}},
            "give one of those, or add a branch for it: CANN builds a kernel only for the keys that are named",
            found->hasStored ? Severity::Warning : Severity::Error});
}

} // namespace catemu
