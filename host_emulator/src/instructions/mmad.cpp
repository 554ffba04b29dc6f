// Mmad: where its operands lie, and what it costs.
#include "instructions/accumulator.h"
#include "instructions/formulas.h"
#include "instructions/load.h"
#include "instructions/narrow_formats.h"
#include "instructions/unit_flags.h"

namespace catemu {

CubeModes& cubeModes() {
    struct Kept : Extension, CubeModes {};
    return Core::current().extension<Kept>();
}

void mmad(const Mmad& p) {
    Core& core = Core::current();
    if (!core.executes(CoreKind::Cube, "Mmad")) {
        return;
    }
    Instruction step("Mmad", Pipe::M);
    const int64_t m = step.ranged("m", p.m, 0, 4095), n = step.ranged("n", p.n, 0, 4095),
                  k = step.ranged("k", p.k, 0, 4095);
    if (m * n * k == 0) {
        return;
    }
    const Place c = step.locate(p.c, "destination", 1024, Space::L0C);
    const bool scaled = p.form == Mmad::Form::Scaled, sparse = p.form == Mmad::Form::Sparse, flat = m == 1 && p.gemv;
    const int64_t bits = 8 * widthOf(p.input) / elementsPerByte(p.aFormat), alignment = scaled ? 128 * bits : fractal;
    const Place a = step.locate(p.a, "left matrix", alignment, Space::L0A);
    const Place b = step.locate(p.b, "right matrix", alignment, Space::L0B);
    const int64_t mFractals = ceilDiv(m, 16), nFractals = ceilDiv(n, 16), kBytes = ceilDiv(k * bits, 8);
    const int64_t kPitch = roundUp(ceilDiv(kBytes, 32), sparse || (p.alignK && p.input == Type::F32) ? 2 : 1);
    const CubeModes& modes = cubeModes();
    Product product{c,
                    flat                               ? Fractals{a, m, kBytes, 0, 32}
                    : chipHas(Feature::LeftMatrixInNz) ? Fractals{a, m, kBytes, fractal, mFractals * fractal}
                                                       : Fractals{a, m, kBytes, kPitch * fractal, fractal},
                    {b, n, sparse ? ceilDiv(k, 4) * 2 : kBytes, fractal, nFractals * fractal},
                    p.input,
                    p.aFormat,
                    p.bFormat,
                    k,
                    p.zero,
                    p.input == Type::F32 && modes.hf32 ? (chipHas(Feature::ShortHf32) ? 10 : 11) : 0,
                    modes.hf32TiesAway};
    product.saturates = !product.isInteger() && saturates(vectorModes(), true);
    step.access(a, product.a.hull(), Use::Read);
    step.access(b, product.b.hull(), Use::Read);
    if (scaled) {
        step.require(k % 64 == 0, "with scales, k must be a multiple of 64");
        SideBuffers& buffers = core.extension<SideBuffers>();
        product.besideA = {buffers.scalesOf(a), m, k / 32, flat ? 0 : k / 2, flat ? 2 : 32, 2};
        product.besideB = {buffers.scalesOf(b), n, k / 32, k / 2, 32, 2};
    } else if (sparse) {
        product.besideB = {core.extension<SideBuffers>().indicesOf(b), n, ceilDiv(k, 8), 128, nFractals * 128, 8};
    }
    for (const auto* beside : {&product.besideA, &product.besideB}) {
        if (*beside) {
            step.access((*beside)->place, (*beside)->hull(), Use::Read);
        }
    }
    if (p.bias.space != Space::None && !p.zero) {
        product.bias = step.locate(p.bias, "bias", 64, Space::Bias);
        step.access(*product.bias, {0, n * 4}, Use::Read);
    }
    const Box result{0, mFractals * nFractals * 1024};
    step.access(c, result, Use::Write);
    step.holdsPipe = (m / 16) * (n / 16) >= 10;
    step.passes = mFractals * nFractals * product.b.blocks();
    step.slowPasses = p.input == Type::F32 && !modes.hf32 ? step.passes : 0;
    step.passFlops = 2 * 16 * 16 * (256 / bits) * (sparse ? 2 : 1);
    step.work = 2 * m * n * k;
    UnitFlags::issue(core, step, p.unitFlag, result.shifted(c.offset),
                     [&core, product] { core.extension<Accumulator>().add(product); });
}

} // namespace catemu
