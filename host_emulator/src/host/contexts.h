// Devices and their contexts.
#pragma once

#include <mutex>

#include "acl/acl.h"
#include "host/streams.h"

namespace catemu {

struct Context {
    int device;
    Stream* defaultStream;
    std::optional<Stack> destroyedAt = {};
};

// One call of ACL, or a launch. Host threads take turns at these.
class Call {
public:
    // A refused call that only tidies up does no harm, and is a warning.
    enum Needs { Nothing, Device, DeviceToTidy };

    explicit Call(const char* name, Needs needs = Device);
    ~Call();

    // The stream to give work to. Null after a finding.
    Stream* stream(aclrtStream handle);
    // Reports at the caller's line, and returns the new status.
    aclError refuse(aclError code, const char* kind, const std::string& cause, const std::string& hint = "",
                    std::vector<Site> more = {}, Severity severity = Severity::Error);
    Context& context() const; // of the calling thread, once the call has not been refused
    int device() const { return context().device; }

    const char* const name;
    aclError status = ACL_SUCCESS;

private:
    const Severity severity; // of a refusal for its context
    std::unique_lock<std::recursive_mutex> lock;
};

// What a wait returns.
aclError deviceStatus();
// The memory goes with its device's last context.
void noteOwner(const Memory& memory, int device);
bool wentWithItsDevice(const Memory& memory);
// A call from Python or a unit test needs no aclrtSetDevice, and ends with all its work done.
void beginDirectCall();
void endDirectCall();

} // namespace catemu
