// The reads of a GM allocation that nothing has written in this launch. They cannot race yet, so blocks keep them
// apart. Under the allocation's one lock, the host's threads would spend much of a small tile's time waiting.
#pragma once

#include <atomic>
#include <mutex>

#include "checker/history.h"

namespace catemu {

class EarlyReads {
public:
    // False once they have been handed over.
    bool add(const Visit& read, int block) {
        Part& part = parts[block % parts.size()];
        const std::lock_guard lock(part.mutex);
        const bool isEarly = !areHandedOver;
        if (isEarly) {
            part.history.add(read, {}, {});
        }
        return isEarly;
    }

    // Before each write, under the allocation's lock.
    void handOver(History& history) {
        if (areHandedOver) {
            return;
        }
        areHandedOver = true;
        for (Part& part : parts) {
            const std::lock_guard lock(part.mutex);
            part.history.forEach([&](const Visit& read) { history.add(read, {}, {}); });
            part.history.clear();
        }
    }

    // Between launches.
    template <class Visitor>
    void forEach(Visitor visitor) const {
        for (const Part& part : parts) {
            part.history.forEach(visitor);
        }
    }
    void clear() {
        for (Part& part : parts) {
            part.history.clear();
        }
        areHandedOver = false;
    }

private:
    struct alignas(64) Part {
        std::mutex mutex;
        History history;
    };

    std::atomic<bool> areHandedOver = false;
    std::array<Part, 16> parts;
};

} // namespace catemu
