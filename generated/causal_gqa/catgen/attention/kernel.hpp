// Fused attention, as a kernel for Catgen::Launcher. Config has its sizes, its buffers and its generated functions.
#ifndef CATGEN_ATTENTION_KERNEL_HPP
#define CATGEN_ATTENTION_KERNEL_HPP

#include "../launcher.hpp"
#include "cube.hpp"
#include "vector.hpp"

namespace Catgen::Attention {

template <class Config>
class Kernel {
public:
    static constexpr bool USES_VECTOR_CORES = true;
    static constexpr bool HAS_BARRIER = true;

    struct Params {
        Problem problem;
        Shares shares;
        typename Config::HeadInputs::Params heads;
        typename Config::Mask::Params mask;
        typename Config::Score::Params score;
        typename Config::MaskedScore::Params maskedScore;
        typename Config::Outputs::Params outputs;
        typename Config::RowOutputs::Params rowOutputs;
        GM_ADDR slots = nullptr;
        GM_ADDR parts = nullptr;
        uint32_t step = ATTEND; // without batch mode, each has a launch of its own
    };
    using Arguments = Params;

    static size_t WorkspaceSize(Shares const& shares) {
        return shares.cores * CORE_BYTES + shares.AllParts() * (Parts<Config>::FLOATS * sizeof(float));
    }

    static Params ToUnderlyingArguments(Params params, uint8_t* workspace) {
        params.slots = workspace;
        params.parts = workspace + params.shares.cores * CORE_BYTES;
        return params;
    }

    static uint32_t EndStep(Params const& params) { return (params.shares.parts > 1 ? JOIN : ATTEND) + 1; }

    CATLASS_DEVICE Kernel() {}

    CATLASS_DEVICE void operator()(Params const& params) {
        if ASCEND_IS_AIC {
            OnCube(params);
        }
        if ASCEND_IS_AIV {
            OnVector(params);
        }
        AscendC::PipeBarrier<PIPE_ALL>();
    }

private:
    static constexpr uint32_t ATTEND = 0;
    static constexpr uint32_t JOIN = 1;
    static constexpr uint16_t ALL_PARTS_STORED = 8;
    static constexpr size_t CORE_BYTES = Exchange<Config>::GM_BYTES;

    CATLASS_DEVICE void OnCube(Params const& params) {
        if (params.step == ATTEND) {
            uint32_t core = AscendC::GetBlockIdx();
            Cube<Config> cube(resource, params.problem, {params.slots + core * CORE_BYTES});
            Walk<Config>(params.problem, params.shares, params.mask, core).Run(cube);
        }
    }

    CATLASS_DEVICE void OnVector(Params const& params) {
        uint32_t core = AscendC::GetBlockIdx() / 2;
        Vector<Config, Params> vector(resource, params, {params.slots + core * CORE_BYTES});
        if (params.step == ATTEND) {
            vector.Open();
            Walk<Config>(params.problem, params.shares, params.mask, core).Run(vector);
        }
        if (CATGEN_HAS_BATCH_MODE && params.shares.parts > 1) {
            AscendC::CrossCoreSetFlag<AMONG_VECTOR_CORES, PIPE_MTE3>(ALL_PARTS_STORED);
            AscendC::CrossCoreWaitFlag<AMONG_VECTOR_CORES, PIPE_MTE2>(ALL_PARTS_STORED);
        }
        if (CATGEN_HAS_BATCH_MODE ? params.shares.parts > 1 : params.step == JOIN) {
            vector.JoinParts();
        }
    }

    Catlass::Arch::Resource<typename Config::ArchTag> resource;
};

} // namespace Catgen::Attention

#endif // CATGEN_ATTENTION_KERNEL_HPP
