// What a host program can ask about the chip.
#pragma once

#include "catemu/runtime.h"

namespace platform_ascendc {

enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950 };
enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

class PlatformAscendC {
public:
    uint32_t GetCoreNumAic() const { return catemu::chipInfo().cubeCores; }
    uint32_t GetCoreNumAiv() const { return 2 * GetCoreNumAic(); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetLibApiWorkSpaceSize() const { return catemu::systemWorkspaceBytes; }
    SocVersion GetSocVersion() const {
        return catemu::chipInfo().architecture == 3510 ? SocVersion::ASCEND950 : SocVersion::ASCEND910B;
    }

    void GetCoreMemSize(const CoreMemType& memory, uint64_t& size) const {
        using S = catemu::Space;
        const S spaces[] = {S::L0A, S::L0B, S::L0C, S::L1, S::GM, S::UB, S::GM, S::Fixpipe, S::Bias, S::GM};
        const S space = spaces[static_cast<int>(memory)];
        if (space == S::GM) {
            catemu::unsupported("GetCoreMemSize of L2 or HBM");
        }
        size = catemu::chipInfo().capacity[static_cast<int>(space)];
    }
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* /*socVersion*/ = nullptr) {
        static PlatformAscendC platform;
        return &platform;
    }
};

} // namespace platform_ascendc
