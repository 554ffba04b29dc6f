// The streams that a program holds, and ACL's calls on them.
#pragma once

#include "host/contexts.h"

namespace catemu {

Stream& addStream(Context& context, std::string name);
// Each once its work has ended.
void destroyStreams(const Context& context, const Stack& site);

// A poll of unfinished work says so once, so that a program which ignores the answer is caught.
class Poll {
public:
    bool hasEnded(const Knowledge& work);

private:
    std::optional<Knowledge> asked;
};

} // namespace catemu
