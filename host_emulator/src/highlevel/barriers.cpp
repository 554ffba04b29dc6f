#include "highlevel/barriers.h"

#include <unordered_map>

namespace catemu::library {

Barriers barriersOf(std::string_view function, bool readsFloats) {
    struct Row {
        Barriers ofFloats, ofOthers = ofFloats;
    };
    constexpr Barriers none{false, false, false}, inside{false, true, false}, ends{false, true, true},
        gated{false, true, true, 1};
    // clang-format off
    static const std::unordered_map<std::string_view, Row> table = {
        {"ClampMax", {none}}, {"ClampMin", {none}}, {"Log", {none}}, {"Axpy", {none, ends}}, {"Round", {none, ends}},
        {"Acos", {inside}}, {"Log10", {inside}}, {"Mean", {inside}}, {"Atanh", {ends, inside}},
        {"Log2", {inside, ends}}, {"GeGLU", {gated}}, {"ReGlu", {gated}}, {"SwiGLU", {gated}},
        {"Acosh", {ends}}, {"Asin", {ends}}, {"Asinh", {ends}}, {"Atan", {ends}}, {"Ceil", {ends}}, {"Cos", {ends}},
        {"Cosh", {ends}}, {"Erf", {ends}}, {"Erfc", {ends}}, {"Exp", {ends}}, {"Floor", {ends}}, {"Frac", {ends}},
        {"Sin", {ends}}, {"Sinh", {ends}}, {"Tan", {ends}}, {"Tanh", {ends}}, {"Trunc", {ends}}, {"Xor", {ends}},
        {"FasterGelu", {ends}}, {"FasterGeluV2", {ends}}, {"Gelu", {ends}}, {"Swish", {ends}}, {"RmsNorm", {ends}},
        {"ReduceMax", {ends}}, {"ReduceMean", {ends}}, {"ReduceMin", {ends}}, {"ReduceSum", {ends}}, {"Sum", {ends}},
    };
    // clang-format on
    const auto row = table.find(function);
    return row == table.end() ? Barriers{} : readsFloats ? row->second.ofFloats : row->second.ofOthers;
}

} // namespace catemu::library
