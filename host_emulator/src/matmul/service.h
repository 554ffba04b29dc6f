// How a vector core has the cube core of its block work for it, as the Matmul API does in a mixed kernel.
#pragma once

#include "catemu/matmul.h"
#include "machine/core.h"

namespace catemu::matmul {

// Runs the job on the cube core, after the caller's earlier stores. Only if the caller `waits` is its later work
// ordered after the job. A `paired` job waits for one from the other vector core, and only the first core's runs.
void runOnCube(const std::function<void()>& job, bool waits, bool paired = false);
void awaitLastJob();
// The cube core sets a flag once it has run the caller's jobs so far, and the caller waits for one such flag.
void askCubeForFlag();
void waitForCubeFlag();

// A client's share of the system workspace: first a place for each byte of UB, then room for a block of results.
Address mirrorInWorkspace(const Address& inUb, int64_t bytes);
Address resultInWorkspace(int64_t bytes);

// A client's copy into L1 is made by its cube core, unless it is from UB and the chip has that path.
bool copiesThroughCube(const Address& to, const Address& from);

template <class Copy>
void copyThroughCube(Copy copy, void (*run)(const Copy&)) {
    Core::current().buffers.requireLive(copy.to, "DataCopy");
    copy.to.slot = -1;
    if (copy.from.space == Space::UB) {
        copy.from = mirrorInWorkspace(copy.from, copy.from.end - copy.from.offset);
    }
    runOnCube([&] { run(copy); }, true);
}

inline Address advanced(Address address, int64_t bytes) {
    address.offset += bytes;
    return address;
}

inline void require(bool condition, const char* rule) {
    if (!condition) {
        brokenRule(rule);
    }
}

} // namespace catemu::matmul
