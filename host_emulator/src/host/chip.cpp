// What ACL says about the chip.
#include "host/contexts.h"
#include "machine/settings.h"
#include "runtime/rt_ffts.h"

using namespace catemu;

namespace {

char syncAddress;

aclError getSyncAddress(const char* name, void** address) {
    Call call(name);
    if (!call.status && !chipHas(Feature::SyncAddress)) {
        call.refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "parameter", "fails on the Ascend 950, which has no sync address",
                    "its cross-core flags need none, so call this only on Atlas A2", {}, Severity::Warning);
    }
    if (!call.status) {
        *address = &syncAddress;
    }
    return call.status;
}

} // namespace

const char* aclrtGetSocName() { return settings.chip.soc; }
aclError aclrtGetHardwareSyncAddr(void** addr) { return getSyncAddress("aclrtGetHardwareSyncAddr", addr); }

rtError_t rtGetC2cCtrlAddr(uint64_t* addr, uint32_t* len) {
    *len = sizeof(syncAddress);
    return getSyncAddress("rtGetC2cCtrlAddr", reinterpret_cast<void**>(addr));
}

aclError aclrtGetRunMode(aclrtRunMode* runMode) {
    *runMode = ACL_HOST;
    return ACL_SUCCESS;
}
