// The checks that ACL's calls make of their arguments, which aclnn's make too.
#pragma once

#include "acl/acl.h"
#include "checker/report.h"
#include "machine/memory.h"

namespace catemu {

constexpr size_t largestAllocation = size_t{64} << 30;

// Reports a finding at the caller's line.
aclError refuse(const char* kind, const std::string& message, std::vector<Site> more = {});

// The allocation that holds all of a range, or null after a finding.
Memory* deviceRange(const char* call, const void* pointer, size_t count, Box& box);

} // namespace catemu
