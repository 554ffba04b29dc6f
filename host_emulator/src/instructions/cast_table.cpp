// The conversions that Cast has on each architecture.
#include "instructions/arithmetic.h"
#include "machine/core.h"

namespace catemu {

namespace {

constexpr unsigned none = 1, directed = 0b111110, odd = 1 << 6; // by Rounding
constexpr unsigned either = none | directed;

struct Conversion {
    Type from, to;
    unsigned on2201, on3510;
};

// clang-format off
constexpr Conversion conversions[] = {
    {Type::I8, Type::I16, 0, none},             {Type::I8, Type::F16, none, none},
    {Type::I8, Type::I32, 0, none},             {Type::U8, Type::U16, 0, none},
    {Type::U8, Type::F16, none, none},          {Type::U8, Type::U32, 0, none},
    {Type::I16, Type::U8, 0, none},             {Type::I16, Type::F16, either, directed},
    {Type::I16, Type::I32, 0, none},            {Type::I16, Type::U32, 0, none},
    {Type::I16, Type::F32, none, none},         {Type::U16, Type::U8, 0, none},
    {Type::U16, Type::U32, 0, none},            {Type::F16, Type::I8, either, directed},
    {Type::F16, Type::U8, either, directed},    {Type::F16, Type::I16, directed, directed},
    {Type::F16, Type::BF16, 0, directed},       {Type::F16, Type::I32, directed, directed},
    {Type::F16, Type::F32, none, none},         {Type::BF16, Type::F16, 0, directed},
    {Type::BF16, Type::I32, directed, directed}, {Type::BF16, Type::F32, none, none},
    {Type::I32, Type::U8, 0, none},             {Type::I32, Type::I16, none, none},
    {Type::I32, Type::U16, 0, none},            {Type::I32, Type::F32, either, directed},
    {Type::I32, Type::I64, none, none},         {Type::U32, Type::U8, 0, none},
    {Type::U32, Type::I16, 0, none},            {Type::U32, Type::U16, 0, none},
    {Type::F32, Type::I16, directed, directed}, {Type::F32, Type::F16, either | odd, either | odd},
    {Type::F32, Type::BF16, directed, directed}, {Type::F32, Type::I32, directed, directed},
    {Type::F32, Type::F32, directed, directed}, {Type::F32, Type::I64, directed, directed},
    {Type::I32, Type::F16, either | odd, either | odd},
    {Type::I64, Type::I32, none, none},         {Type::I64, Type::F32, directed, directed},
};
// clang-format on

} // namespace

void requireCast(Type to, Type from, Rounding rounding) {
    unsigned allowed = 0;
    for (const Conversion& conversion : conversions) {
        if (conversion.from == from && conversion.to == to) {
            allowed = chipHas(Feature::MoreTypes) ? conversion.on3510 : conversion.on2201;
        }
    }
    if (!(allowed >> static_cast<int>(rounding) & 1)) {
        Core::current().stop("parameter",
                             format("the %d has no Cast from %s to %s%s", settings.chip.architecture, nameOf(from),
                                    nameOf(to), allowed ? " with this RoundMode" : ""),
                             !allowed             ? ""
                             : allowed & directed ? "use RoundMode::CAST_RINT"
                                                  : "use RoundMode::CAST_NONE");
    }
}

} // namespace catemu
