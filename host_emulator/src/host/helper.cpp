#include "host/helper.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "checker/report.h"
#include "host/process.h"

namespace catemu {

namespace {

// Found at once, since the program may change its working directory.
const std::string folder = [] {
    Dl_info library;
    dladdr(reinterpret_cast<void*>(askCatgen), &library);
    const std::unique_ptr<char, void (*)(void*)> real(realpath(library.dli_fname, nullptr), std::free);
    const std::string path = real ? real.get() : library.dli_fname;
    return path.substr(0, path.rfind('/') + 1);
}();

} // namespace

std::string askCatgen(const char* module, const std::string& input) {
    const int request = memfd_create("request", MFD_CLOEXEC);
    int reply[2];
    if (pwrite(request, input.data(), input.size(), 0) != ssize_t(input.size()) || pipe2(reply, O_CLOEXEC) != 0) {
        close(request);
        return "";
    }
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, request, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&streams, reply[1], STDOUT_FILENO);
    const std::string script = folder + "catgen.sh";
    const char* words[] = {"/bin/sh", script.c_str(), module, nullptr};
    pid_t child;
    const bool started = posix_spawn(&child, words[0], &streams, nullptr, const_cast<char**>(words), environ) == 0;
    posix_spawn_file_actions_destroy(&streams);
    close(request);
    close(reply[1]);
    std::string output;
    char bytes[4096];
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(reply[0], bytes, sizeof bytes))) > 0;) {
        output.append(bytes, count);
    }
    close(reply[0]);
    if (started) {
        TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
    }
    return output;
}

} // namespace catemu
