// What the host's tiling tells the high-level functions. Kernels copy these word by word, so each has CANN's fields.
// The emulator reads only those that give a shape or its reciprocal.
#pragma once

#include <cstdint>

// clang-format off
#define CATEMU_SOFTMAX_FIELDS(U, X) \
    U(srcM) U(srcK) U(srcSize) U(outMaxM) U(outMaxK) U(outMaxSize) U(splitM) U(splitK) U(splitSize) U(reduceM) \
    U(reduceK) U(reduceSize) U(rangeM) U(tailM) U(tailSplitSize) U(tailReduceSize)
#define CATEMU_BATCH_NORM_FIELDS(U, X) \
    U(originalBLength) U(meanVarSize) U(meanTmpTensorPos) U(varianceTmpTensorPos) U(tmpBufSize) U(oneTmpSize) \
    U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputTailSize) U(inputTailPos) \
    U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(shCurLength) X(float, firstDimValueBack) \
    U(castHalfRepStride) U(shCurLengthBlockNum) U(castHalfOutRepStride)
#define CATEMU_LAYER_NORM_FIELDS(U, X) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) \
    U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) \
    U(bsCurLength) X(float, lastDimValueBack)
#define CATEMU_GROUP_NORM_FIELDS(U, X) \
    U(n) U(c) U(hw) U(g) U(d) U(hwAlignSize) U(dhwAlignSize) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) \
    U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) \
    U(bsCurLength) X(float, factor) X(bool, smallShape)
#define CATEMU_LAYER_NORM_GRAD_BETA_FIELDS(U, X) \
    U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(bshLength) U(bsLength) U(oneCalSize) \
    U(numberOfTmpBuf) U(loopRound) U(inputTailSize) U(inputTailPos) U(bsTailSize) U(bshCurLength) U(bsCurLength) \
    U(gammaTempTensorPos) U(betaTempTensorPos) U(inputDyTmpTensorPos) U(resForGammaTmpTensorPos) U(reserved)
#define CATEMU_LAYER_NORM_GRAD_FIELDS(U, X) \
    U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(oneCalSize) U(nohCalSize) U(loopNum) \
    U(tailSize) U(nohTailSize) U(tmpTensorBSHPos) U(tmpTensorBSHSize) U(pdVarTensorPos) U(pdVarTensorSize) \
    U(pdMeanTensorPos) U(pdMeanTensorSize) U(x1TensorPos) U(x1TensorSize) U(x2TensorPos) U(x2TensorSize) \
    U(x3TensorPos) U(x3TensorSize) U(tmpTensorPos) U(tmpTensorSize) U(tmpTensor1Pos) U(tmpTensor1Size) \
    U(tmpTensor2Pos) U(tmpTensor2Size) U(lastDimValueBack) U(lastDimValueBackMulTwo)
#define CATEMU_LAYER_NORM_SEPARATE_FIELDS(U, X) \
    U(aLength) U(rLength) U(halfAddRepeatTimes) U(rHeadLength) X(float, k2Rec) X(float, k2RRec) U(inputXSize) \
    U(meanVarSize) U(numberOfTmpBuf) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) U(oneTmpSize) \
    U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) U(inputTailSize) \
    U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(arCurLength) U(aCurLength) \
    X(float, rValueBack)
#define CATEMU_RMS_NORM_FIELDS(U, X) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) X(float, reciprocalOfHLength) U(mainBshLength) \
    U(mainBsLength) U(mainBsLengthAlign) U(loopRound) U(inputTailPos) U(tailBshLength) U(tailBsLength)
#define CATEMU_UN_PAD_FIELDS(U, X) \
    U(srcHeight) U(srcWidth) U(tmpBuffer1BlockNum) U(tmpBuffer1RowNum) U(tmpBuffer2Offset) U(widthTiling) \
    U(widthFractal) U(widthFractalTail)
#define CATEMU_PAD_FIELDS(U, X) \
    U(srcHeight) U(srcWidth) U(srcOriWidth) U(widthWithoutLastBlock) U(blocksPerRow) U(heightTiling) \
    U(heightFractal) U(heightFractalTail) U(mainLoopOffset) U(tailBlockOffset) U(tmpBuffer1BlockNum) \
    U(tmpBuffer1RowNum) U(tmpBuffer2Offset) U(widthTiling) U(widthFractal) U(widthFractalTail) \
    U(widthFractalTailAlingned) U(brcbTiling) U(brcbFractal) U(brcbFractalTail) U(maxRepeatTimes) \
    U(brcbTilingRepeatTimes) U(brcbTilingRepeatTimesTail) U(brcbFractalTailRepeatTimes) \
    U(brcbFractalTailRepeatTimesTail) U(reserved)
#define CATEMU_TOPK_FIELDS(U, X) \
    X(int32_t, tmpLocalSize) X(int32_t, allDataSize) X(int32_t, innerDataSize) U(sortRepeat) \
    X(int32_t, mrgSortRepeat) X(int32_t, kAlignFourBytes) X(int32_t, kAlignTwoBytes) X(int32_t, maskOffset) \
    X(int32_t, maskVreducev2FourBytes) X(int32_t, maskVreducev2TwoBytes) X(int32_t, mrgSortSrc1offset) \
    X(int32_t, mrgSortSrc2offset) X(int32_t, mrgSortSrc3offset) X(int32_t, mrgSortTwoQueueSrc1Offset) \
    X(int32_t, mrgFourQueueTailPara1) X(int32_t, mrgFourQueueTailPara2) X(int32_t, srcIndexOffset) \
    U(copyUbToUbBlockCount) X(int32_t, topkMrgSrc1MaskSizeOffset) X(int32_t, topkNSmallSrcIndexOffset) \
    U(vreduceValMask0) U(vreduceValMask1) U(vreduceIdxMask0) U(vreduceIdxMask1) X(uint16_t, vreducehalfValMask0) \
    X(uint16_t, vreducehalfValMask1) X(uint16_t, vreducehalfValMask2) X(uint16_t, vreducehalfValMask3) \
    X(uint16_t, vreducehalfValMask4) X(uint16_t, vreducehalfValMask5) X(uint16_t, vreducehalfValMask6) \
    X(uint16_t, vreducehalfValMask7)
#define CATEMU_CONFUSION_TRANSPOSE_FIELDS(U, X) \
    U(param0) U(param1) U(param2) U(param3) U(param4) U(param5) U(param6) U(param7) U(param8) U(param9) U(param10) \
    U(param11) U(param12) U(param13) U(param14) U(param15) U(param16) U(param17)

#define CATEMU_TILINGS(X) \
    X(LogSoftMaxTiling, SOFTMAX) X(SoftMaxTiling, SOFTMAX) X(BatchNormTiling, BATCH_NORM) \
    X(DeepNormTiling, LAYER_NORM) X(GroupNormTiling, GROUP_NORM) X(LayerNormGradBetaTiling, LAYER_NORM_GRAD_BETA) \
    X(LayerNormGradTiling, LAYER_NORM_GRAD) X(LayerNormTiling, LAYER_NORM) \
    X(LayerNormSeparateTiling, LAYER_NORM_SEPARATE) X(RmsNormTiling, RMS_NORM) X(UnPadTiling, UN_PAD) \
    X(PadTiling, PAD) X(TopkTiling, TOPK) X(ConfusionTransposeTiling, CONFUSION_TRANSPOSE)

#define CATEMU_WORD(name) uint32_t name = 0;
#define CATEMU_TYPED(Type, name) Type name = 0;
#define CATEMU_TILING(Name, FAMILY) \
    namespace AscendC::tiling { struct Name { CATEMU_##FAMILY##_FIELDS(CATEMU_WORD, CATEMU_TYPED) }; } \
    using AscendC::tiling::Name;
CATEMU_TILINGS(CATEMU_TILING)
#undef CATEMU_TILING
#undef CATEMU_TYPED
#undef CATEMU_WORD
// clang-format on
