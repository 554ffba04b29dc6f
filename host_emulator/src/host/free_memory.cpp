#include "host/free_memory.h"

#include <algorithm>
#include <fstream>
#include <string>

namespace catemu {

namespace {

int64_t counter(const std::string& path, const std::string& name) {
    std::ifstream file(path);
    int64_t value = 0;
    for (std::string word; file >> word && !(word == name && file >> value);) {
    }
    return value;
}

} // namespace

int64_t freeBytes() {
    int64_t room = counter("/proc/meminfo", "MemAvailable:") * 1024;
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool isOld = line.find(":memory:") != std::string::npos; // version 1 of control groups
        if (!isOld && line.rfind("0::", 0) != 0) {
            continue;
        }
        const std::string mount = isOld ? "/sys/fs/cgroup/memory" : "/sys/fs/cgroup";
        for (std::string folder = mount + line.substr(line.find('/')); folder.size() >= mount.size();
             folder.erase(folder.rfind('/'))) {
            if (int64_t limit; std::ifstream(folder + (isOld ? "/memory.limit_in_bytes" : "/memory.max")) >> limit) {
                const std::string usage = folder + "/memory.stat";
                room = std::min(room, limit - counter(usage, isOld ? "total_rss" : "anon") -
                                          counter(usage, isOld ? "total_shmem" : "shmem"));
            }
        }
    }
    return std::max<int64_t>(room, 0);
}

} // namespace catemu
