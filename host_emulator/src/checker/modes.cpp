#include "checker/modes.h"

#include "catemu/cube.h"
#include "catemu/vector.h"
#include "machine/launch.h"

namespace catemu {

namespace {

// Nearly every kernel leaves some mask, so only one that then relies on it is at fault.
std::atomic<bool> leavesMask, inheritsMask;

} // namespace

void checkModesAtExit(Core& core) {
    const auto expect = [&](bool isAsFound, const char* what, const char* remedy) {
        if (!isAsFound) {
            report({"flag",
                    format("%s returns with %s, which the next kernel inherits", core.name().c_str(), what),
                    {core.launch.site},
                    format("call %s before the kernel ends", remedy),
                    Severity::Warning,
                    core.id});
        }
    };
    const Modes& modes = core.modes;
    const bool isVector = core.kind == CoreKind::Vector;
    const auto isOnce = [](const auto& loops) { return loops[0].size == 1 && loops[1].size == 1; };
    expect(modes.atomic == Atomic::None, "atomic stores switched on", "DisableDmaAtomic()");
    expect(!isVector || !modes.countMask, "the mask in counter mode", "SetMaskNorm() and ResetMask()");
    expect(vectorModes().control == VectorModes{}.control, "a saturation bit of the control register changed",
           "SetCtrlSpr or SetSaturationFlag with the earlier value");
    expect(isVector || !cubeModes().hf32, "HF32 switched on", "SetHF32Mode(false)");
    expect(!isVector || (isOnce(modes.copyLoops[0]) && isOnce(modes.copyLoops[1])), "the loop mode of copies set",
           "ResetLoopModePara");
    if (isVector && modes.hasOwnMask && !modes.countMask && ~(modes.mask[0] & modes.mask[1])) {
        leavesMask = true;
    }
}

void checkMaskIsOwn(Core& core, const char* instruction) {
    if (inheritsMask && !core.modes.hasOwnMask) {
        core.warn("flag", format("%s uses a mask that an earlier kernel left, which is not full", instruction),
                  "call ResetMask() or SetVectorMask first");
    }
}

void handOnModes() { inheritsMask = leavesMask.exchange(false); }

} // namespace catemu
