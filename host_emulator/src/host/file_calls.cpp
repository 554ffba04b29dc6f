// The system reads and writes a program's buffers without a signal: a closed page only makes the call fail. So these
// stand in front of the C library's functions, and check the buffer themselves.
#include <dlfcn.h>
#include <sys/uio.h>

#include <cerrno>
#include <cstdio>
#include <list>

#include "catemu/types.h"
#include "host/pinned.h"
#include "host/process.h"

using namespace catemu;

namespace {

template <class Call>
auto checked(const iovec* buffers, int count, Use use, Call call) {
    std::list<Unwatched> open;
    for (int index = 0; index < count && anyWatch(); ++index) {
        if (buffers[index].iov_len > 0 && findPinned(buffers[index].iov_base)) {
            checkHostAccess(buffers[index].iov_base, buffers[index].iov_len, use);
            open.emplace_back(buffers[index].iov_base, buffers[index].iov_len);
        }
    }
    const int before = errno;
    const auto result = call();
    for (int index = 0; index < count && errno == EFAULT && before != EFAULT; ++index) {
        endIfAclMemory(buffers[index].iov_base, unwindStack());
    }
    return result;
}

} // namespace

#define CATEMU_CHECKED(Result, name, parameters, arguments, buffers, count, use)                                       \
    CATEMU_API Result checked_##name parameters __asm__(#name);                                                        \
    Result checked_##name parameters {                                                                                 \
        static const auto real = reinterpret_cast<Result(*) parameters>(dlsym(RTLD_NEXT, #name));                      \
        return checked(buffers, count, use, [&] { return real arguments; });                                           \
    }
#define CATEMU_ONE(bytes) (std::array<iovec, 1>{{{data, bytes}}}.data())

// clang-format off
CATEMU_CHECKED(ssize_t, read, (int file, void* data, size_t size), (file, data, size), CATEMU_ONE(size), 1, Use::Write)
CATEMU_CHECKED(ssize_t, write, (int file, void* data, size_t size), (file, data, size), CATEMU_ONE(size), 1, Use::Read)
CATEMU_CHECKED(ssize_t, pread, (int file, void* data, size_t size, off_t at), (file, data, size, at), CATEMU_ONE(size), 1, Use::Write)
CATEMU_CHECKED(ssize_t, pwrite, (int file, void* data, size_t size, off_t at), (file, data, size, at), CATEMU_ONE(size), 1, Use::Read)
CATEMU_CHECKED(ssize_t, readv, (int file, const iovec* parts, int count), (file, parts, count), parts, count, Use::Write)
CATEMU_CHECKED(ssize_t, writev, (int file, const iovec* parts, int count), (file, parts, count), parts, count, Use::Read)
CATEMU_CHECKED(size_t, fread, (void* data, size_t size, size_t count, FILE* file), (data, size, count, file), CATEMU_ONE(size * count), 1, Use::Write)
CATEMU_CHECKED(size_t, fwrite, (void* data, size_t size, size_t count, FILE* file), (data, size, count, file), CATEMU_ONE(size * count), 1, Use::Read)
// clang-format on
