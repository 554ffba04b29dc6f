// The calls that every Matmul object has.
#pragma once

#include "lib/matmul/constant_tiling.h"

CATEMU_BEGIN_DEVICE_API

namespace catemu::matmul {

template <class T>
constexpr Operand describe(AscendC::TPosition position, CubeFormat format, bool mayTranspose,
                           LayoutMode layout = LayoutMode::NONE) {
    return {spaceOf(position), Format(format),  typeOf<T>, narrowOf<T>, AscendC::SizeOfBits<T>::value,
            mayTranspose,      Batching(layout)};
}

template <class Type>
constexpr Operand describe() {
    return describe<typename Type::T>(Type::pos, Type::format, Type::isTrans, Type::layout);
}

template <class Type>
constexpr Operand describeScales() {
    if constexpr (AscendC::HasScalePosition<Type>::value) {
        return describe<uint8_t>(Type::scalePosition, Type::scaleFormat, Type::isScaleTrans);
    }
    return {};
}

template <auto copy>
void callCopyIn(const Object& object, const Address& to, const Address& from, int row, int column, int height,
                int width) {
    copy({to, AscendC::TPosition::A1}, (const __gm__ void*)(from.origin + from.offset), row, column, height, width,
         object.userInfo, object.userData);
}

template <auto copy, QuantMode_t scaled>
void callCopyOut(const Object& object, const BlockOut& block) {
    AscendC::DataCopyOutParams params;
    params.quantMode = object.scaling == Scaling::None ? NoQuant : scaled + (object.scaling == Scaling::PerColumn);
    params.cBurstNum = (block.n + 15) / 16;
    params.burstLen = 2 * block.m;
    params.dstStride = block.toStride;
    params.oriNSize = block.n;
    params.quantScalar = object.scale;
    params.curM = block.blockRow;
    params.curN = block.blockColumn;
    params.cbufWorkspaceAddr = block.scales.offset;
    copy((const __gm__ void*)(block.to.origin + block.to.offset), {block.from, AscendC::TPosition::CO1}, &params,
         object.userInfo, object.userData);
}

template <class A, class B, class C, class Bias, const auto& given, class Callbacks, Policy policy>
class Common {
    template <class T>
    using Global = AscendC::GlobalTensor<T>;
    template <class T>
    using Local = AscendC::LocalTensor<T>;
    static constexpr QuantMode_t scaled =
        scaledMode<typename C::T, typename AscendC::GetMmDstType<typename A::T>::Type>();

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;
    using CallBack = Callbacks;
    static constexpr MatmulConfig config = AscendC::ToMatmulConfig(given);
    static_assert(config.doMultiDataLoad || !config.enableKdimReorderLoad,
                  "enableKdimReorderLoad needs the MDL template");
    static_assert(config.doMultiDataLoad || !config.isPartialOutput, "isPartialOutput needs the MDL template");
    static_assert(!config.intraBlockPartSum, "intraBlockPartSum is not emulated");

    Common() {
        Options& options = object.options;
        options.policy = policy;
        options.order = config.iterateOrder == IterateOrder::UNDEF ? -1 : static_cast<int>(config.iterateOrder);
        options.isMdl = config.doMultiDataLoad || config.doSpecialMDL;
        options.staggersK = config.enableKdimReorderLoad;
        options.loopsLongRows = config.intrinsicsCheck;
        options.biasPerBatch = config.isBiasBatch;
        options.partialOutput = config.isPartialOutput;
        options.splitsChannels = config.isEnableChannelSplit;
        options.relu = config.enableRelu;
        options.sharesBoth = A::ibShare && B::ibShare;
        options.mayScale = scaled != NoQuant;
        if constexpr (Callbacks::CopyA1Ptr != nullptr) {
            options.copyA = callCopyIn<Callbacks::CopyA1Ptr>;
        }
        if constexpr (Callbacks::CopyB1Ptr != nullptr) {
            options.copyB = callCopyIn<Callbacks::CopyB1Ptr>;
        }
        if constexpr (Callbacks::DataCopyOutPtr != nullptr) {
            options.copyOut = callCopyOut<Callbacks::DataCopyOutPtr, scaled>;
        }
        if constexpr (AscendC::HasSparseIndex<B>::value) {
            object.indices = describe<uint8_t>(B::indexPosition, CubeFormat::NZ, false);
        }
    }

    void Init(const TCubeTiling* cubeTiling, AscendC::TPipe* = nullptr) {
        object.tiling = cubeTiling ? *cubeTiling : TCubeTiling();
        if constexpr (std::is_same_v<std::decay_t<decltype(given)>, MatmulApiStaticTiling>) {
            constexpr MatmulApiStaticTiling constant = given;
#define CATEMU_FIELD(name) object.tiling.name = constant.name == -1 ? object.tiling.name : constant.name;
            CATEMU_CUBE_TILING(CATEMU_FIELD)
#undef CATEMU_FIELD
        }
        initialise(object);
    }
    template <class = void> // which keeps it apart from the other where address spaces are not
    void Init(const __gm__ TCubeTiling* gmCubeTiling, AscendC::TPipe* pipe = nullptr) {
        Init((const TCubeTiling*)gmCubeTiling, pipe);
    }

    void SetOrgShape(int orgM, int orgN, int orgK) { SetOrgShape(orgM, orgN, orgK, orgK); }
    void SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0) {
        needs(config.enableSetOrgShape, "SetOrgShape needs MatmulConfig's enableSetOrgShape");
        object.tiling.M = orgM;
        object.tiling.N = orgN;
        object.tiling.Ka = orgKa;
        object.tiling.Kb = orgKb;
        object.resultPitch = orgKc;
    }

    void SetSingleShape(int singleM, int singleN, int singleK) { SetTail(singleM, singleN, singleK); }
    void SetTail(int tailM = -1, int tailN = -1, int tailK = -1) {
        needs(config.enableSetTail, "SetTail and SetSingleShape need MatmulConfig's enableSetTail");
        object.tiling.singleCoreM = tailM == -1 ? object.tiling.singleCoreM : tailM;
        object.tiling.singleCoreN = tailN == -1 ? object.tiling.singleCoreN : tailN;
        object.tiling.singleCoreK = tailK == -1 ? object.tiling.singleCoreK : tailK;
        End();
    }

#define CATEMU_SETTER(Name, T, operand, byDefault)                                                                     \
    void Name(const Global<T>& gm, bool isTranspose = byDefault) {                                                     \
        setOperand(object, object.operand, gm.address, 0, isTranspose);                                                \
    }                                                                                                                  \
    void Name(const Local<T>& matrix, bool isTranspose = byDefault) {                                                  \
        setOperand(object, object.operand, matrix.address, matrix.GetLength(), isTranspose);                           \
    }
    CATEMU_SETTER(SetTensorA, typename A::T, a, false)
    CATEMU_SETTER(SetTensorB, typename B::T, b, false)
#if CATEMU_ARCH == 3510
    CATEMU_SETTER(SetTensorScaleA, fp8_e8m0_t, aScales, false)
    CATEMU_SETTER(SetTensorScaleB, fp8_e8m0_t, bScales, true)
#endif
#undef CATEMU_SETTER
    void SetTensorA(typename A::T aScalar) { setScalar(object.a, aScalar); }
    void SetTensorB(typename B::T bScalar) { setScalar(object.b, bScalar); }
    void SetSparseIndex(const Global<uint8_t>& indexGlobal) {
        setOperand(object, object.indices, indexGlobal.address, 0, false);
    }

    void SetBias(const Global<typename Bias::T>& biasGlobal) { takeBias(biasGlobal.address, 0); }
    void SetBias(const Local<typename Bias::T>& inputBias) { takeBias(inputBias.address, inputBias.GetLength()); }
    void DisableBias() { object.bias.address = {}; }
    void ClearBias() { DisableBias(); }

    void SetQuantScalar(uint64_t quantScalar) {
        scaleBy(Scaling::Scalar);
        object.scale = quantScalar;
    }
    void SetQuantVector(const Global<uint64_t>& quantTensor) {
        scaleBy(Scaling::PerColumn);
        setOperand(object, object.quantScales, quantTensor.address, 0, false);
    }
    void SetQuantVector(const Local<uint64_t>& quantTensor) {
        scaleBy(Scaling::PerColumn);
        setOperand(object, object.quantScales, quantTensor.address, quantTensor.GetLength(), false);
    }
    void SetAntiQuantScalar(typename A::T, typename A::T) { brokenRule("only the Atlas inference chips antiquantise"); }
    void SetAntiQuantVector(const Local<typename A::T>&, const Local<typename A::T>&) { SetAntiQuantScalar({}, {}); }

    void SetHF32(bool enableHF32 = false, int32_t transMode = 0) {
        object.hf32 = enableHF32;
        object.hf32TiesAway = transMode == 1;
    }
    void SetUserDefInfo(uint64_t tilingPtr) { object.userInfo = tilingPtr; }
    void SetSelfDefineData(uint64_t dataPtr) {
        needs(config.enableSetDefineData, "SetSelfDefineData needs MatmulConfig's enableSetDefineData");
        object.userData = dataPtr;
    }
    void SetSubBlockIdx(uint8_t subBlockIdx) { object.subBlock = subBlockIdx; }
    uint8_t GetSubBlockIdx() { return object.subBlock; }

    template <class T>
    void SetWorkspace(Global<T>& addr) {
        object.workspace = addr.address;
    }
    template <class T>
    void SetWorkspace(__gm__ const T* addr, int /*size*/) {
        object.workspace = globalAt(addr);
    }
    // Neither chip rearranges operands in UB, so neither uses this.
    void SetLocalWorkspace(const Local<uint8_t>&) {}

    template <bool sync = true>
    bool Iterate(bool enPartialSum = false) {
        needsMode(ITERATE_MODE_NORMAL);
        return iterate(object, enPartialSum, sync, {});
    }
    template <bool sync = true, class T>
    bool Iterate(bool enPartialSum, const Local<T>& localCmatrix) {
        static_assert(AscendC::Std::is_one_of_v<T, float, int32_t>, "L0C holds float or int32_t");
        return iterate(object, enPartialSum, sync, localCmatrix.address);
    }

    template <bool sync = true>
    void IterateAll(const Global<typename C::T>& gm, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    bool waitIterateAll = false, bool fakeMsg = false) {
        needsMode(ITERATE_MODE_ALL);
        iterateAll(object, {gm.address, enAtomic, enSequentialWrite, sync, !sync && waitIterateAll}, fakeMsg);
    }
    template <bool sync = true>
    void IterateAll(const Local<typename C::T>& ubCmatrix, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    bool waitIterateAll = false) {
        needsMode(ITERATE_MODE_ALL);
        iterateAll(object, {ubCmatrix.address, enAtomic, enSequentialWrite, sync, !sync && waitIterateAll}, false);
    }

    template <bool sync = true>
    void GetTensorC(const Global<typename C::T>& gm, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
        fetch({gm.address, enAtomic, enSequentialWrite}, {});
    }
    template <bool sync = true>
    void GetTensorC(const Local<typename C::T>& co2Local, uint8_t enAtomic = 0, bool enSequentialWrite = false) {
        fetch({co2Local.address, enAtomic, enSequentialWrite}, {});
    }
    template <bool sync = true>
    void GetTensorC(const Global<typename C::T>& gm, const Local<typename C::T>& co2Local, uint8_t enAtomic = 0,
                    bool enSequentialWrite = false) {
        fetch({gm.address, enAtomic, enSequentialWrite}, co2Local.address);
    }

    void End() { object.iterated = object.fetched = object.isCached = 0; }

    // For REGIST_MATMUL_OBJ.
    void enrol(Role role, int index) {
        object.role = role;
        object.index = index;
        object.subBlock = coreInfo().subBlockIndex;
    }

protected:
    // The code for a client's call is left out where its configuration says that it is not made.
    void needs(bool enabled, const char* rule) const {
        if (!enabled && object.role == Role::Client) {
            brokenRule(rule);
        }
    }
    void needsMode(IterateMode mode) const {
        needs(config.iterateMode & mode, "MatmulConfig's iterateMode leaves out this way to iterate");
    }

    Object object{
        {}, describe<A>(), describe<B>(), describe<C>(), describe<Bias>(), describeScales<A>(), describeScales<B>()};

private:
    template <class T>
    void setScalar(Operand& operand, T value) {
        static_assert(AscendC::Std::is_one_of_v<T, half, float>, "a scalar operand is half or float");
        setOperand(object, operand, {}, 0, false);
        operand.isScalar = true;
        operand.scalar = repeated(value);
    }
    void takeBias(const Address& tensor, int64_t bytes) {
        if (config.enableSetBias) {
            setBias(object, tensor, bytes);
        }
    }
    void scaleBy(Scaling scaling) {
        needs(config.enableQuantVector, "SetQuantScalar and SetQuantVector need MatmulConfig's enableQuantVector");
        object.scaling = scaling;
    }
    void fetch(const Output& output, const Address& alsoTo) {
        needs(config.enableGetTensorC, "GetTensorC needs MatmulConfig's enableGetTensorC");
        fetchBlock(object, output, alsoTo);
    }
};

} // namespace catemu::matmul

CATEMU_END_DEVICE_API

#define CATEMU_MATMUL_PARAMETERS                                                                                       \
    class A_TYPE, class B_TYPE, class C_TYPE, class BIAS_TYPE = C_TYPE, const auto& MM_CFG = CFG_NORM,                 \
                                                    class MM_CB = AscendC::MatmulCallBackFunc<>,                       \
                                                    MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)
#define CATEMU_MATMUL_BASE                                                                                             \
    catemu::matmul::Common<A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE, MM_CFG, MM_CB,                                           \
                           MATMUL_POLICY<MM_CFG, void, A_TYPE, B_TYPE, C_TYPE, BIAS_TYPE>::emulated>
