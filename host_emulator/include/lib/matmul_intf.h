// The Matmul high-level API, for operands in GM in the ND format and a result in GM or UB.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "lib/matmul/block.h"
#include "lib/matmul/config.h"

CATEMU_BEGIN_DEVICE_API

#include "catemu/cube_service.h"

namespace AscendC {

template <class A, class B, class C, class Bias = C, const auto& config = CFG_NORM>
class Matmul {
    using T = typename A::T;
    using Result = typename C::T;

    static_assert(A::pos == TPosition::GM && B::pos == TPosition::GM && A::format == CubeFormat::ND &&
                      B::format == CubeFormat::ND && C::format == CubeFormat::ND,
                  "Matmul is emulated for operands in GM, and for the ND format");
    static_assert(std::is_same_v<T, typename B::T>, "Matmul is emulated for A and B of one type");
    static_assert(config.doMultiDataLoad || !config.enableKdimReorderLoad,
                  "enableKdimReorderLoad needs the MDL template");

public:
    void Init(const TCubeTiling* given, TPipe* pipe = GetTPipePtr()) {
        tiling = *given;
        if (std::min({tiling.baseM, tiling.baseN, tiling.baseK, tiling.stepKa, tiling.stepKb}) <= 0) {
            catemu::brokenRule("Matmul needs a tiling that GetTiling has filled");
        }
        block.tiles = {tiling.baseM, tiling.baseN, tiling.baseK, tiling.baseK * std::max(tiling.stepKa, tiling.stepKb)};
        if (catemu::onCubeCore()) {
            TBuf<TPosition::A1> l1;
            pipe->InitBuffer(l1, block.tiles.l1Bytes(sizeof(T)));
            block.tiles.l1 = l1.Get<T>().address.offset;
        }
        SetOrgShape(tiling.M, tiling.N, tiling.Ka, tiling.Kb);
        SetTail();
        isReady = true;
    }

    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
        tiling.M = m;
        tiling.N = n;
        tiling.Ka = ka;
        tiling.Kb = kb;
        resultPitch = kc ? kc : n;
    }

    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1) {
        tiling.singleCoreM = m < 0 ? tiling.singleCoreM : m;
        tiling.singleCoreN = n < 0 ? tiling.singleCoreN : n;
        tiling.singleCoreK = k < 0 ? tiling.singleCoreK : k;
        next = 0;
    }

    void SetTensorA(const GlobalTensor<T>& tensor, bool transposed = false) {
        setOperand<A>(block.a, tensor, transposed, !transposed);
    }
    void SetTensorB(const GlobalTensor<T>& tensor, bool transposed = false) {
        setOperand<B>(block.b, tensor, transposed, transposed);
    }

    void SetBias(const GlobalTensor<typename Bias::T>& tensor) {
        block.bias = tensor;
        block.hasBias = tiling.isBias;
    }
    void DisableBias() { block.hasBias = false; }
    void ClearBias() { DisableBias(); }

    // Moves on to the next base block, and says whether there was one.
    template <bool sync = true>
    bool Iterate(bool addsToLast = false) {
        if (!isReady) {
            catemu::brokenRule("a Matmul object needs REGIST_MATMUL_OBJ or Init first");
        }
        const int32_t down = CeilDivision(tiling.singleCoreM, tiling.baseM),
                      across = CeilDivision(tiling.singleCoreN, tiling.baseN);
        if (next >= down * across || tiling.singleCoreK <= 0 || (!isClient && !catemu::onCubeCore())) {
            return false;
        }
        const bool mFirst = config.iterateOrder == IterateOrder::UNDEF ? tiling.iterateOrder == 0
                                                                       : config.iterateOrder == IterateOrder::ORDER_M;
        block.row = (mFirst ? next % down : next / across) * tiling.baseM;
        block.column = (mFirst ? next / down : next % across) * tiling.baseN;
        block.m = std::min(tiling.baseM, tiling.singleCoreM - block.row);
        block.n = std::min(tiling.baseN, tiling.singleCoreN - block.column);
        block.k = tiling.singleCoreK;
        block.a.pitch = block.a.kIsContiguous ? tiling.Ka : tiling.M;
        block.b.pitch = block.b.kIsContiguous ? tiling.Kb : tiling.N;
        block.firstChunk = config.enableKdimReorderLoad ? get_block_idx() : 0;
        block.adds = addsToLast;
        ++next;
        if (!isClient) {
            block.multiply();
        } else if (addsToLast) {
            catemu::unsupported("Iterate with enPartialSum in a mixed kernel");
        }
        return true;
    }

    template <bool sync = true>
    void GetTensorC(const GlobalTensor<Result>& c, uint8_t atomic = 0, bool sequential = false) {
        fetch(c, atomic, sequential, true);
    }

    // By way of this core's share of the system workspace.
    template <bool sync = true>
    void GetTensorC(const LocalTensor<Result>& c, uint8_t atomic = 0, bool sequential = false) {
        const uint32_t share = RESERVED_WORKSPACE / (GetBlockNum() * GetTaskRatio()) / 512 * 512,
                       bytes = block.n * sizeof(Result);
        const uint32_t pitch = sequential ? bytes : tiling.singleCoreN * sizeof(Result);
        if (!isClient || atomic || !workspace || block.m * bytes > share) {
            catemu::brokenRule(
                "a result in UB needs a mixed kernel with a __kfc_workspace__ argument, and cannot be atomic");
        }
        if (!sequential && pitch % 32 != 0) {
            catemu::brokenRule("each row of a result in UB must fill whole 32-byte blocks");
        }
        GlobalTensor<Result> staged;
        staged.SetGlobalBuffer(reinterpret_cast<__gm__ Result*>(workspace + GetBlockIdx() * share));
        PipeBarrier<PIPE_ALL>();
        GetTensorC(staged, 0, true);
        const DataCopyExtParams rows(sequential ? 1 : block.m, sequential ? block.m * bytes : bytes, 0,
                                     (pitch - bytes) / 32, 0);
        DataCopyPad(sequential ? c : c[block.row * tiling.singleCoreN + block.column], staged, rows, {});
        PipeBarrier<PIPE_ALL>();
    }

    template <bool sync = true, class Tensor>
    void IterateAll(const Tensor& c, uint8_t atomic = 0, bool sequential = false, bool waitIterateAll = false) {
        if (sequential) {
            catemu::unsupported("IterateAll with enSequentialWrite");
        }
        while (Iterate()) {
            if constexpr (std::is_same_v<Tensor, GlobalTensor<Result>>) {
                fetch(c, atomic, false, sync);
            } else {
                GetTensorC(c, atomic);
            }
        }
        next = 0;
        if (isClient && !sync && waitIterateAll) {
            catemu::askCubeForFlag();
        }
    }

    void WaitIterateAll() {
        if (isClient) {
            catemu::waitForCubeFlag();
        }
    }

    void End() { next = 0; }

    // For REGIST_MATMUL_OBJ.
    void serveFrom(bool vectorCore, GM_ADDR systemWorkspace) {
        isClient = vectorCore;
        workspace = systemWorkspace;
    }

private:
    void fetch(const GlobalTensor<Result>& c, uint8_t atomic, bool sequential, bool waits) {
        const GlobalTensor<Result> to = sequential ? c : c[block.row * resultPitch + block.column];
        auto job = [&] {
            if (isClient) { // the two vector cores share one L0C, so each block is multiplied as it is fetched
                block.multiply();
            }
            block.store(to, sequential ? block.n : resultPitch, atomic);
        };
        isClient ? catemu::runOnCube([](void* work) { (*static_cast<decltype(job)*>(work))(); }, &job, waits) : job();
    }

    template <class Type>
    void setOperand(catemu::high_level::Operand<T>& operand, const GlobalTensor<T>& tensor, bool transposed,
                    bool kIsContiguous) {
        if (transposed && !Type::isTrans) {
            catemu::brokenRule("an operand can be transposed only if its MatmulType has ISTRANS set");
        }
        operand = {tensor, 0, kIsContiguous};
        next = 0;
    }

    TCubeTiling tiling;
    catemu::high_level::Block<T, typename Bias::T> block;
    int64_t resultPitch = 0;
    int32_t next = 0;
    GM_ADDR workspace = nullptr;
    bool isReady = false, isClient = false;
};

} // namespace AscendC

namespace matmul = AscendC;

namespace catemu::high_level {

// Each object is followed by its tiling, or else gets it later from Init.
template <class Object, class... Rest>
void registerObjects(bool served, AscendC::TPipe* pipe, GM_ADDR workspace, Object& object, Rest&&... rest) {
    if constexpr (std::is_convertible_v<Object, const TCubeTiling*>) {
        if constexpr (sizeof...(rest) > 0) {
            registerObjects(served, pipe, workspace, rest...);
        }
    } else {
        object.serveFrom(served, workspace);
        if constexpr (sizeof...(rest) > 0) {
            [&](auto& following, auto&...) {
                if constexpr (std::is_convertible_v<decltype(following), const TCubeTiling*>) {
                    object.Init(following, pipe);
                }
            }(rest...);
            registerObjects(served, pipe, workspace, rest...);
        }
    }
}

// True on a cube core that has served its vector cores, and is done.
template <class... Rest>
bool start(bool cubeOnly, bool usesSsbuf, AscendC::TPipe* pipe, GM_ADDR workspace, Rest&&... rest) {
    const bool served = !cubeOnly && launchIsMixed();
    if (served && !workspace && !usesSsbuf) { // the cores pass their messages through it
        brokenRule("in a mixed kernel, REGIST_MATMUL_OBJ needs the system workspace: mark the kernel's argument "
                   "__kfc_workspace__, or pass it to SetSysWorkspace first");
    }
    if (served && onCubeCore()) {
        serveVectorCores();
        return true;
    }
    registerObjects(served, pipe, workspace, rest...);
    return false;
}

} // namespace catemu::high_level

CATEMU_END_DEVICE_API

// The program's own macros are defined after this header is read, so they are looked at where this one is used.
#define CATEMU_SPELLING(name) #name
#define CATEMU_IS_DEFINED(name) (__builtin_strcmp(#name, CATEMU_SPELLING(name)) != 0)
#define CATEMU_IS_ON(name) (CATEMU_SPELLING(name)[0] == '1' || __builtin_strcmp(CATEMU_SPELLING(name), "true") == 0)
#define REGIST_MATMUL_OBJ(...)                                                                                         \
    if (::catemu::high_level::start(CATEMU_IS_DEFINED(ASCENDC_CUBE_ONLY),                                              \
                                    CATEMU_ARCH == 3510 && CATEMU_IS_ON(ENABLE_CV_COMM_VIA_SSBUF), __VA_ARGS__)) {     \
        return;                                                                                                        \
    }
