// What a kernel notes about its tensors: shapes and tags.
#include <set>

#include "catemu/scalar.h"
#include "machine/core.h"

namespace catemu {

namespace {

struct Tags : Extension {
    std::map<std::pair<Space, int64_t>, int32_t> byBuffer;
};

} // namespace

const void* keepBytes(const void* bytes, size_t count) {
    static std::mutex mutex;
    static std::set<std::string> kept;
    const std::lock_guard lock(mutex);
    return kept.emplace(static_cast<const char*>(bytes), count).first->data();
}

int32_t& userTag(const Address& address) {
    return Core::current().extension<Tags>().byBuffer[{address.space, address.begin}];
}

} // namespace catemu
