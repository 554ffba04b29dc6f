// ACL's events. A record captures the work that its stream has been given, and a wait comes after that work.
#include <chrono>

#include "host/process.h"
#include "host/stream_handles.h"

using namespace catemu;

namespace {

constexpr uint32_t everyUse = ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE;

struct Event {
    uint32_t flags;
    // It has a flag of the hardware's from the start. So it can be reset, and a wait holds until it is recorded.
    bool isResettable;
    std::optional<Knowledge> captured = {};
    std::chrono::steady_clock::time_point recordedAt = {};
    std::optional<Stack> destroyedAt = {};
    Poll poll = {};
};

std::map<aclrtEvent, std::unique_ptr<Event>> events; // destroyed ones stay, so that a late use is recognised

aclError create(const char* name, aclrtEvent* handle, uint32_t flags, bool isResettable) {
    Call call(name);
    if (flags & 0x70) {
        unsupported("an event for a captured graph, for another process or for the device's own use");
    }
    if (!call.status && (!handle || !flags || flags & ~everyUse)) {
        call.refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter",
                    handle ? format("is given the flag %#x, which it does not know", flags)
                           : "is given a null pointer");
    }
    if (!call.status) {
        auto event = std::make_unique<Event>(Event{flags, isResettable});
        *handle = event.get();
        events[*handle] = std::move(event);
    }
    return call.status;
}

Event* find(Call& call, aclrtEvent handle) {
    const auto found = events.find(handle);
    if (!call.status && found == events.end()) {
        call.refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter", "is given an event that no aclrtCreateEvent returned");
    } else if (!call.status && found->second->destroyedAt) {
        call.refuse(ACL_ERROR_RT_PARAM_INVALID, "lifetime", "is given an event that was destroyed", "",
                    {{*found->second->destroyedAt, "destroyed here"}});
    }
    return call.status ? nullptr : found->second.get();
}

} // namespace

aclError aclrtCreateEvent(aclrtEvent* event) { return create("aclrtCreateEvent", event, everyUse, false); }

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag) {
    return create("aclrtCreateEventWithFlag", event, flag, flag & ACL_EVENT_SYNC);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag) {
    return create("aclrtCreateEventExWithFlag", event, flag, false);
}

aclError aclrtDestroyEvent(aclrtEvent handle) {
    if (!handle) {
        return ACL_ERROR_INVALID_PARAM;
    }
    Call call("aclrtDestroyEvent", Call::Nothing);
    if (Event* event = find(call, handle)) {
        *event = {};
        event->destroyedAt = unwindStack();
    }
    return call.status;
}

aclError aclrtRecordEvent(aclrtEvent handle, aclrtStream on) {
    Call call("aclrtRecordEvent");
    Stream* stream = call.stream(on);
    Event* event = find(call, handle);
    if (!event) {
        return call.status;
    }
    const Task record(call.name, *stream); // which the host must wait for, on an idle stream too
    event->captured = stream->known;
    event->recordedAt = std::chrono::steady_clock::now();
    for (Stream& other : allStreams()) {
        const auto released = std::remove_if(other.holds.begin(), other.holds.end(),
                                             [&](const Stream::Hold& hold) { return hold.event == event; });
        if (released != other.holds.end()) {
            other.holds.erase(released, other.holds.end());
            join(other.known, *event->captured);
        }
    }
    return ACL_SUCCESS;
}

aclError aclrtResetEvent(aclrtEvent handle, aclrtStream on) {
    Call call("aclrtResetEvent");
    call.stream(on);
    Event* event = find(call, handle);
    if (event && !event->isResettable) {
        return call.refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "parameter",
                           "takes only an event from aclrtCreateEventWithFlag with ACL_EVENT_SYNC",
                           "any other can be recorded again as it is", {}, Severity::Warning);
    }
    if (event) {
        event->captured.reset();
    }
    return call.status;
}

aclError aclrtStreamWaitEvent(aclrtStream on, aclrtEvent handle) {
    Call call("aclrtStreamWaitEvent");
    Stream* stream = call.stream(on);
    const Event* event = find(call, handle);
    if (!event) {
        return call.status;
    }
    if (!(event->flags & ACL_EVENT_SYNC)) {
        return call.refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "parameter",
                           "is given an event that was created without ACL_EVENT_SYNC");
    }
    if (event->captured) {
        join(stream->known, *event->captured);
    } else if (event->isResettable) {
        stream->holds.push_back({event, unwindStack()});
    }
    return ACL_SUCCESS;
}

aclError aclrtStreamWaitEventWithTimeout(aclrtStream stream, aclrtEvent event, int32_t) {
    return aclrtStreamWaitEvent(stream, event);
}

aclError aclrtSynchronizeEvent(aclrtEvent handle) {
    Call call("aclrtSynchronizeEvent", Call::Nothing);
    if (const Event* event = find(call, handle); event && event->captured) {
        hostWaitsFor(*event->captured);
    }
    return call.status ? call.status : deviceStatus();
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t) { return aclrtSynchronizeEvent(event); }

aclError aclrtQueryEventStatus(aclrtEvent handle, aclrtEventRecordedStatus* status) {
    Call call("aclrtQueryEventStatus");
    if (Event* event = find(call, handle)) {
        const bool hasEnded = event->captured ? event->poll.hasEnded(*event->captured) : !event->isResettable;
        *status = hasEnded ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    }
    return call.status;
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
    Call call("aclrtEventElapsedTime");
    const Event *start = find(call, startEvent), *end = find(call, endEvent);
    if (call.status) {
        return call.status;
    }
    for (const Event* event : {start, end}) {
        if (!event->captured) {
            return call.refuse(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "parameter",
                               "is given an event that has not been recorded");
        }
        if (!hostKnows(*event->captured)) {
            return call.refuse(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, "race",
                               "reads the time of an event that nothing has waited for",
                               "call aclrtSynchronizeEvent or aclrtSynchronizeStream first");
        }
    }
    *ms = std::chrono::duration<float, std::milli>(end->recordedAt - start->recordedAt).count();
    return ACL_SUCCESS;
}
