#include "checker/values.h"

#include "machine/core.h"

namespace catemu {

bool catemu_is_unset(int bytes) {
    Core& core = Core::current();
    if (bytes && bytes <= core.values.lookalikeBytes) {
        if (settings.check && !std::exchange(core.values.hasPassedLookalike, true)) {
            noteUnchecked("whether values made of bytes 0xD7 were ever set, since real data looks like that too");
        }
        return false;
    }
    if (settings.check) {
        report({"uninitialized",
                format("%s uses a %s that was never set", core.name().c_str(),
                       bytes ? "variable or member" : "bool variable or member"),
                {{core.stackHere(), ""}},
                "give it a value on every path, or an initialiser: on the device it holds whatever was there before",
                Severity::Error,
                core.id});
    }
    return true;
}

void catemu_note_lookalike(int bytes) {
    int64_t& most = Core::current().values.lookalikeBytes;
    most = std::max<int64_t>(most, bytes);
}

void catemu_note_wrap(int64_t given, int64_t stored, int bits) {
    Core::current().values.wraps.push_back({given, stored, bits});
}

void catemu_settle_wraps() {
    if (Core& core = Core::current(); !core.values.wraps.empty()) {
        const ScalarValues::Wrap wrap = core.values.wraps.front();
        core.stop("parameter",
                  format("a parameter is given %ld, which wraps to %ld in a narrow type", wrap.given, wrap.stored),
                  "split the work into several calls");
    }
}

void catemu_keep_given(const void* variable, const void* name, int64_t given, int64_t stored) {
    auto& kept = Core::current().values.kept;
    for (const void* key : {variable, name}) {
        if (key) {
            kept[key] = {given, stored, 0};
        }
    }
}

int64_t catemu_recall_given(const void* variable, const void* name, int64_t stored, int bits) {
    const auto& kept = Core::current().values.kept;
    for (const void* key : {variable, name}) { // a copy of an object is known only by the member's name
        if (const auto found = kept.find(key);
            found != kept.end() && found->second.stored == int64_t(stored & lowBits(bits))) {
            return found->second.given != found->second.stored ? found->second.given : stored;
        }
    }
    return stored;
}

int64_t takeGiven(int64_t stored, int bits) {
    auto& wraps = Core::current().values.wraps;
    for (auto wrap = wraps.begin(); wrap != wraps.end(); ++wrap) {
        if (wrap->bits == bits && !((wrap->stored ^ stored) & lowBits(bits))) {
            const int64_t given = wrap->given;
            wraps.erase(wrap);
            return given;
        }
    }
    return stored;
}

void requireUnwrapped(const char* instruction, const char* field, const Parameter& parameter) {
    Instruction(instruction, Pipe::V).ranged(field, parameter, INT64_MIN, INT64_MAX);
}

} // namespace catemu
