#include "host/stream_handles.h"

namespace catemu {

namespace {

struct StreamHandle {
    Stream* stream;
    Context* context;
    std::optional<Stack> destroyedAt = {};
    Poll poll = {};
};

std::map<aclrtStream, StreamHandle> handles; // destroyed ones stay, so that a late use is recognised
int createdStreams;

StreamHandle* findStream(Call& call, aclrtStream stream) {
    if (call.status) {
        return nullptr;
    }
    const auto found = handles.find(stream ? stream : call.context().defaultStream);
    if (found == handles.end()) {
        call.refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter", "is given a stream that no aclrtCreateStream returned");
    } else if (found->second.destroyedAt) {
        call.refuse(ACL_ERROR_RT_STREAM_CONTEXT, "lifetime",
                    format("is given %s, which was destroyed", found->second.stream->name.c_str()), "",
                    {{*found->second.destroyedAt, "destroyed here"}});
    }
    return call.status ? nullptr : &found->second;
}

aclError destroyStream(const char* name, aclrtStream stream, bool waits) {
    if (!stream) {
        return ACL_ERROR_INVALID_PARAM;
    }
    Call call(name, Call::DeviceToTidy);
    StreamHandle* handle = findStream(call, stream);
    if (handle && handle->stream == handle->context->defaultStream) {
        return call.refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter", "is given a default stream");
    }
    if (handle && !call.stream(stream)) {
        return call.status;
    }
    if (handle) {
        handle->destroyedAt = unwindStack();
    }
    if (handle && waits) {
        hostWaitsFor(*handle->stream);
    }
    return call.status;
}

} // namespace

Stream& addStream(Context& context, std::string name) {
    Stream& stream = newStream(context.device, std::move(name));
    handles[&stream] = {&stream, &context};
    return stream;
}

void destroyStreams(const Context& context, const Stack& site) {
    for (auto& [key, handle] : handles) {
        if (handle.context == &context && !handle.destroyedAt) {
            hostWaitsFor(*handle.stream);
            handle.destroyedAt = site;
        }
    }
}

Stream* Call::stream(aclrtStream stream) {
    const StreamHandle* handle = findStream(*this, stream);
    if (handle && handle->context != &context()) {
        refuse(ACL_ERROR_RT_STREAM_CONTEXT, "parameter",
               format("is given %s, which is not in its thread's context", handle->stream->name.c_str()),
               "call aclrtSetDevice or aclrtSetCurrentContext for that stream first", {}, severity);
    }
    return status ? nullptr : handle->stream;
}

bool Poll::hasEnded(const Knowledge& work) {
    if (asked) {
        hostWaitsFor(*asked);
    }
    asked = work;
    return hostKnows(work);
}

} // namespace catemu

using namespace catemu;

aclError aclrtDestroyStream(aclrtStream stream) { return destroyStream("aclrtDestroyStream", stream, true); }
aclError aclrtDestroyStreamForce(aclrtStream stream) { return destroyStream("aclrtDestroyStreamForce", stream, false); }
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) { return aclrtSynchronizeStream(stream); }

aclError aclrtCtxGetCurrentDefaultStream(aclrtStream* stream) {
    Call call("aclrtCtxGetCurrentDefaultStream");
    *stream = call.stream(nullptr);
    return call.status;
}

aclError aclrtCreateStream(aclrtStream* stream) {
    const Call call("aclrtCreateStream");
    if (!call.status) {
        *stream = &addStream(call.context(), format("stream %d", ++createdStreams));
    }
    return call.status;
}

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t flag) {
    if (flag & 0x34) {
        unsupported("a stream that is persistent, for the AI CPU or for the device's own use");
    }
    return aclrtCreateStream(stream);
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    Call call("aclrtSynchronizeStream");
    if (const StreamHandle* handle = findStream(call, stream)) {
        hostWaitsFor(*handle->stream);
    }
    return call.status ? call.status : deviceStatus();
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
    Call call("aclrtStreamQuery");
    if (StreamHandle* handle = findStream(call, stream)) {
        const bool hasEnded = handle->stream->holds.empty() && handle->poll.hasEnded(handle->stream->known);
        *status = hasEnded ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    }
    return call.status;
}
