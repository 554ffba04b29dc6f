// ACL's copies and fills.
#include <cstring>

#include "host/acl.h"
#include "host/contexts.h"
#include "host/pinned.h"
#include "host/program.h"
#include "host/unwritten.h"
#include "machine/device_memory.h"
#include "machine/settings.h"

using namespace catemu;

namespace {

// The source or the destination of a copy. It is in device memory, in pinned memory, or in neither.
struct Operand {
    Operand(Call& call, const void* pointer, size_t width, size_t height, size_t pitch);

    uint8_t* row(int64_t index) const { return bytes + index * box.stride; }
    Box rowBox(int64_t index) const { return {box.row(index), box.bytes}; }
    int64_t span() const { return box.end() - box.offset; }
    bool isPageable() const { return !device && !pinned; }
    void touch(Task& task, Use use) const;

    uint8_t* bytes;
    Box box;
    Memory* device = nullptr;
    const Pinned* pinned = nullptr;
};

Operand::Operand(Call& call, const void* pointer, size_t width, size_t height, size_t pitch)
    : bytes(static_cast<uint8_t*>(const_cast<void*>(pointer))),
      box{0, int64_t(width), int64_t(height), int64_t(pitch)} {
    if (call.status) {
        return;
    }
    if (!pointer) {
        call.refuse(ACL_ERROR_INVALID_PARAM, "parameter", "is given a null pointer");
    } else if ((pinned = findPinned(pointer))) {
        box.offset = bytes - pinned->data;
        if (pinned->freedAt) {
            call.refuse(ACL_ERROR_RT_PARAM_INVALID, "lifetime",
                        format("uses %s, which was freed", pinned->name.c_str()), "",
                        {{*pinned->freedAt, "freed here"}});
        } else if (width > size_t(pinned->size) || box.end() > pinned->size) {
            call.refuse(ACL_ERROR_RT_PARAM_INVALID, "out_of_bounds",
                        format("reaches bytes [%ld, %ld) of %s", box.offset, box.end(), pinned->name.c_str()));
        }
    } else if (findDevice(pointer)) {
        Box whole;
        device = deviceRange(call.name, pointer, span(), whole);
        box.offset = whole.offset;
        call.status = device ? ACL_SUCCESS : ACL_ERROR_RT_PARAM_INVALID;
    }
}

void Operand::touch(Task& task, Use use) const {
    if (device) {
        task.touch(*device, box, use);
    } else if (pinned) {
        task.touch(pinned->data, pinned->name, box, use);
    }
}

// Host code may not touch the operand until it has waited for the task.
void leaveToStream(Task& task, const Operand& operand, Use use) {
    task.mustBeAwaited(Severity::Error);
    if (operand.pinned && &task.stream != &host() && settings.check && !deviceHasFailed()) {
        watch(*operand.pinned, {operand.box.normalised(), use, task.moment, Pipe::S, true, task.name, task.site},
              task.stream.name);
    }
}

// The runtime does the work itself where a device cannot reach the memory, once the stream has drained.
Stream& whereItRuns(Stream& stream, bool isPageable) {
    if (isPageable) {
        hostWaitsFor(stream);
    }
    return isPageable ? host() : stream;
}

// The runtime takes the direction from the addresses.
void checkKind(Call& call, const Operand& to, const Operand& from, aclrtMemcpyKind kind, bool isAsynchronous) {
    const char* names[] = {"HOST_TO_HOST", "HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE"};
    const int actual = (from.device ? 2 : 0) + (to.device ? 1 : 0);
    if (kind < ACL_MEMCPY_HOST_TO_HOST || kind > ACL_MEMCPY_DEFAULT) {
        call.refuse(ACL_ERROR_INVALID_PARAM, "parameter", format("is given the kind %d, which it does not know", kind));
    } else if (actual == ACL_MEMCPY_HOST_TO_HOST && kind != actual && kind != ACL_MEMCPY_DEFAULT) {
        call.refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter", "is given a device address that no aclrtMalloc returned");
    } else if (actual == ACL_MEMCPY_HOST_TO_HOST && isAsynchronous) {
        call.refuse(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "parameter", "cannot copy from the host to the host");
    } else if (kind != actual && kind != ACL_MEMCPY_DEFAULT) {
        call.refuse(ACL_SUCCESS, "parameter",
                    format("is given ACL_MEMCPY_%s, and its addresses say %s", names[kind], names[actual]),
                    "the destination comes first", {}, Severity::Warning);
    }
}

void moveRow(const Task& task, const Operand& to, const Operand& from, int64_t row) {
    const Box toBox = to.rowBox(row), fromBox = from.rowBox(row);
    if (from.device && !to.device && !deviceHasFailed()) {
        from.device->requireDefined(fromBox, "the host", task.site, Memory::MayPassOver::Padding);
        from.device->expectNumbers(fromBox, task.site);
    }
    const bool isUndefined = from.device && from.device->anyUndefined(fromBox);
    std::memmove(to.row(row), from.row(row), toBox.bytes);
    if (isUndefined && !to.device && !hasErrors()) {
        watchUnwritten(*from.device, fromBox, to.row(row), task.site);
    } else if (isUndefined && to.device) {
        to.device->undefined.copy(toBox, from.device->undefined, fromBox, false);
        to.device->noteUndefinedStore(toBox, task.name, task.site);
    } else if (to.device) {
        to.device->define(toBox);
    }
}

aclError copy(Call& call, Stream* stream, void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width,
              size_t height, aclrtMemcpyKind kind) {
    const Operand to(call, dst, width, height, dstPitch), from(call, src, width, height, srcPitch);
    if (!call.status) {
        checkKind(call, to, from, kind, stream != &host());
    }
    if (call.status) {
        return call.status;
    }
    Task task(call.name, whereItRuns(*stream, to.isPageable() || from.isPageable()));
    from.touch(task, Use::Read);
    to.touch(task, Use::Write);
    {
        const DeviceAccess source(from.device, from.box), destination(to.device, to.box);
        const Unwatched hostSource(src, from.span()), hostDestination(dst, to.span());
        for (int64_t row = 0; row < to.box.rows; ++row) {
            moveRow(task, to, from, row);
        }
    }
    leaveToStream(task, from, Use::Read);
    leaveToStream(task, to, Use::Write);
    return ACL_SUCCESS;
}

aclError copyBytes(const char* name, std::optional<aclrtStream> on, void* dst, size_t destMax, const void* src,
                   size_t count, aclrtMemcpyKind kind) {
    if (count == 0) {
        return ACL_SUCCESS;
    }
    Call call(name);
    if (count > destMax) {
        return call.refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter",
                           format("copies %zu bytes with a destMax of %zu", count, destMax));
    }
    return copy(call, on ? call.stream(*on) : &host(), dst, 0, src, 0, count, 1, kind);
}

aclError copyRows(const char* name, std::optional<aclrtStream> on, void* dst, size_t dstPitch, const void* src,
                  size_t srcPitch, size_t width, size_t height, aclrtMemcpyKind kind) {
    if (width == 0 || height == 0) {
        return ACL_SUCCESS;
    }
    Call call(name);
    if (width > std::min(dstPitch, srcPitch) || std::max(dstPitch, srcPitch) > largestAllocation ||
        height > size_t{5} << 20) {
        return call.refuse(
            ACL_ERROR_INVALID_PARAM, "parameter",
            format("cannot copy %zu rows of %zu bytes with pitches of %zu and %zu", height, width, dstPitch, srcPitch));
    }
    if (kind == ACL_MEMCPY_HOST_TO_HOST || (!on && kind == ACL_MEMCPY_DEVICE_TO_DEVICE)) {
        return call.refuse(ACL_ERROR_INVALID_PARAM, "parameter", "does not take this kind of copy");
    }
    return copy(call, on ? call.stream(*on) : &host(), dst, dstPitch, src, srcPitch, width, height, kind);
}

aclError fill(const char* name, std::optional<aclrtStream> on, void* pointer, size_t most, int value, size_t count) {
    if (count == 0) {
        return ACL_SUCCESS;
    }
    Call call(name);
    if (count > most) {
        return call.refuse(ACL_ERROR_RT_PARAM_INVALID, "parameter",
                           format("fills %zu bytes with a maxCount of %zu", count, most));
    }
    Stream* stream = on ? call.stream(*on) : &host();
    const Operand to(call, pointer, count, 1, 0);
    if (call.status) {
        return call.status;
    }
    Task task(name, whereItRuns(*stream, to.isPageable()));
    to.touch(task, Use::Write);
    {
        const DeviceAccess destination(to.device, to.box);
        const Unwatched hostDestination(pointer, count);
        std::memset(pointer, value, count);
        if (to.device) {
            to.device->define(to.box);
        }
    }
    leaveToStream(task, to, Use::Write);
    return ACL_SUCCESS;
}

} // namespace

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind) {
    return copyBytes("aclrtMemcpy", std::nullopt, dst, destMax, src, count, kind);
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
    return copyBytes("aclrtMemcpyAsync", stream, dst, destMax, src, count, kind);
}

aclError aclrtMemcpy2d(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height,
                       aclrtMemcpyKind kind) {
    return copyRows("aclrtMemcpy2d", std::nullopt, dst, dpitch, src, spitch, width, height, kind);
}

aclError aclrtMemcpy2dAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width, size_t height,
                            aclrtMemcpyKind kind, aclrtStream stream) {
    return copyRows("aclrtMemcpy2dAsync", stream, dst, dpitch, src, spitch, width, height, kind);
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
    return fill("aclrtMemset", std::nullopt, devPtr, maxCount, value, count);
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream stream) {
    return fill("aclrtMemsetAsync", stream, devPtr, maxCount, value, count);
}
