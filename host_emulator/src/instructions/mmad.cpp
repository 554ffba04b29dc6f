// Mmad: where its operands lie, and what it costs.
#include "instructions/accumulator.h"
#include "instructions/unit_flags.h"

namespace catemu {

void mmad(const Mmad& p) {
    Core& core = Core::current();
    if (!core.executes(CoreKind::Cube, "Mmad")) {
        return;
    }
    if (p.input == Type::Other) {
        unsupported("Mmad on 4-bit or 8-bit floats or on int4");
    }
    Instruction step("Mmad", Pipe::M);
    const int64_t m = step.ranged("m", p.m, 0, 4095), n = step.ranged("n", p.n, 0, 4095),
                  k = step.ranged("k", p.k, 0, 4095);
    if (m * n * k == 0) {
        return;
    }
    const Place c = step.locate(p.c, "destination", 1024, Space::L0C);
    const Place a = step.locate(p.a, "left matrix", 512, Space::L0A),
                b = step.locate(p.b, "right matrix", 512, Space::L0B);
    const int64_t mFractals = ceilDiv(m, 16), nFractals = ceilDiv(n, 16), kFractals = ceilDiv(k * widthOf(p.input), 32);
    const int64_t kPitch = p.alignK && p.input == Type::F32 ? roundUp(kFractals, 2) : kFractals;
    const bool flat = m == 1 && p.gemv;
    Product product{c,
                    flat       ? Fractals{a, m, 0, 32}
                    : on3510() ? Fractals{a, m, 512, mFractals * 512}
                               : Fractals{a, m, kPitch * 512, 512},
                    {b, n, 512, nFractals * 512},
                    std::nullopt,
                    p.input,
                    k,
                    p.zero,
                    p.input == Type::F32 && core.modes.hf32 ? (on3510() ? 10 : 11) : 0,
                    core.modes.hf32TiesAway};
    step.access(a, {0, product.a.offset(flat ? 0 : mFractals * 16 - 1, kFractals - 1) + 32}, Use::Read);
    step.access(b, {0, kFractals * nFractals * 512}, Use::Read);
    if (p.bias.space != Space::None && !p.zero) {
        product.bias = step.locate(p.bias, "bias", 64, Space::Bias);
        step.access(*product.bias, {0, n * 4}, Use::Read);
    }
    const Box result{0, mFractals * nFractals * 1024};
    step.access(c, result, Use::Write);
    step.holdsPipe = (m / 16) * (n / 16) >= 10;
    step.work = 2 * m * n * k;
    UnitFlags::issue(core, std::move(step), p.unitFlag, result.shifted(c.offset),
                     [&core, product] { core.extension<Accumulator>().add(product); });
}

} // namespace catemu
