// What kernels print. Blocks print in their order, whichever host thread runs them.
#include <cstdio>

#include "catemu/scalar.h"
#include "host/process.h"
#include "instructions/arithmetic.h"
#include "machine/launch.h"

namespace catemu {

namespace {

using Kind = Printed::Kind;

// The device prints every integer as 64 bits, whatever length the pattern gives.
std::string formatted(const char* pattern, const Printed* values, int count) {
    std::string text;
    for (const Printed* end = values + count; *pattern; ++pattern) {
        if (*pattern != '%' || *++pattern == '%') {
            text += *pattern;
            continue;
        }
        const std::string flags = '%' + std::string(pattern, std::strspn(pattern, "-+ #0123456789."));
        pattern += flags.size() - 1;
        pattern += std::strspn(pattern, "hlzjt");
        const auto takes = [&](const char* conversions, Kind kind) {
            return *pattern && std::strchr(conversions, *pattern) && values != end && values->kind == kind;
        };
        if (takes("diuxX", Kind::Integer)) {
            text += format((flags + 'l' + *pattern).c_str(), values++->integer);
        } else if (takes("fFeg", Kind::Real)) {
            text += format((flags + *pattern).c_str(), values++->real);
        } else if (takes("sp", Kind::Pointer)) {
            text += format((flags + *pattern).c_str(), values++->pointer);
        } else {
            abandon("parameter", format("printf has no argument that fits %s%.1s", flags.c_str(), pattern));
        }
    }
    return text;
}

void emit(const std::string& text) {
    Core& core = Core::current();
    core.launch.awaitTurn(core);
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
}

std::string elementText(const Place& place, Type type, int64_t index) {
    const int width = widthOf(type);
    if (place.memory->anyUndefined({place.offset + index * width, width})) {
        return "undefined";
    }
    if (type == Type::F16 || type == Type::BF16 || type == Type::F32) {
        float real;
        convert(Type::F32, &real, type, place.at(index * width), 1, Rounding::None);
        return format("%f", real);
    }
    int64_t integer;
    convert(type == Type::U64 ? type : Type::I64, &integer, type, place.at(index * width), 1, Rounding::None);
    return format(type == Type::U64 ? "%lu" : "%ld", integer);
}

} // namespace

bool inKernel() { return Core::running(); }

void print(const char* pattern, const Printed* values, int count) { emit(formatted(pattern, values, count)); }

void failAssertion(const char* condition, const char* pattern, const Printed* values, int count) {
    std::string message = formatted(pattern, values, count);
    message.erase(message.find_last_not_of('\n') + 1);
    assertionFailed((message.empty() ? condition : format("%s (%s)", condition, message.c_str())).c_str());
}

// The dump shows what has been issued so far. It orders nothing, so it hides no race from the checker.
void dumpTensor(const Address& address, Type type, uint32_t label, int64_t count, const uint32_t* shape,
                int dimensions) {
    Core& core = Core::current();
    if (address.space != Space::GM && address.space != Space::None) {
        if (address.space != Space::UB && address.space != Space::L1) {
            unsupported(format("DumpTensor of %s", nameOf(address.space)).c_str());
        }
        if (!core.executes(address.space == Space::UB ? CoreKind::Vector : CoreKind::Cube, "DumpTensor")) {
            return;
        }
    }
    Instruction dump("DumpTensor", Pipe::S);
    const Place place = dump.locate(address, "tensor", widthOf(type));
    dump.access(place, {0, count * widthOf(type)}, Use::Read);
    core.drain(Pipe::All);
    std::vector<int64_t> spans; // the elements in each level of brackets, from the innermost
    for (int level = dimensions; level--;) {
        spans.push_back(shape[level] * (spans.empty() ? 1 : spans.back()));
    }
    spans.resize(std::max(dimensions, 1), count);
    dump.ranged("the number of elements", exactly(spans.back()), 0, 1 << 24);
    const auto bracketsAt = [&](int64_t index) {
        return std::count_if(spans.begin(), spans.end(), [=](int64_t span) { return index % span == 0; });
    };
    std::string text = format("DumpTensor: desc=%u, addr=%lx, data_type=%s, position=%s, dump_size=%ld\n", label,
                              place.offset, nameOf(type), nameOf(address.space), count);
    for (int64_t index = 0; index < spans.back(); ++index) {
        const int64_t closed = bracketsAt(index + 1);
        text += std::string(bracketsAt(index), '[') + (index < count ? elementText(place, type, index) : "-") +
                std::string(closed, ']') +
                (index + 1 == spans.back() ? "\n"
                 : closed                  ? ",\n"
                                           : ", ");
    }
    emit(text);
}

} // namespace catemu
