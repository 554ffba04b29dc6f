"""A fault is a small kernel in two forms. The faulty one must give its finding, and the mended one none."""

from dataclasses import dataclass

import numpy as np

from catgen.hardware.arch import ASCEND950, ATLAS_A2
from emulator.device import Kernels

CUBE = """
template <class T> __aicore__ inline LocalTensor<T> L1(uint32_t offset) { return At<T, TPosition::A1>(offset); }
__aicore__ inline LocalTensor<half> L0A() { return At<half, TPosition::A2>(0); }
__aicore__ inline LocalTensor<half> L0B() { return At<half, TPosition::B2>(0); }
__aicore__ inline LocalTensor<float> L0C() { return At<float, TPosition::CO1>(0); }
// One fractal of x in L0A and in L0B, ready for Mmad.
__aicore__ inline void LoadOperands(GM_ADDR x) {
    DataCopy(L1<half>(0), Gm<half>(x), 256);
    Sync<HardEvent::MTE2_MTE1>();
    LoadData(L0A(), L1<half>(0), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    LoadData(L0B(), L1<half>(0), LoadData2DParams(0, 1, 1, 0, 0, false, 0));
    Sync<HardEvent::MTE1_M>();
}
__aicore__ inline MmadParams Step(bool zero = true, int unitFlag = 0) {
    return MmadParams(16, 16, 16, unitFlag, false, zero);
}
__aicore__ inline FixpipeParamsV220 Square(int unitFlag = 0) {
    FixpipeParamsV220 params(16, 16, 16, 16, false);
    params.unitFlag = unitFlag;
    return params;
}
"""


@dataclass
class Fault:
    name: str
    run: object
    kind: str
    says: str
    severity: str
    blocks: int
    floats: int

    def check(self):
        data = np.ones(1 << 17, np.float16)
        options = {"out": (self.floats, np.float32), "blocks": self.blocks, "strict": False}
        mended = self.run(data, data, option=1, **options)
        assert not mended.findings, "\n".join(map(str, mended.findings))
        faulty = self.run(data, data, option=0, **options)
        assert {(finding.kind, finding.severity) for finding in faulty.findings} == {(self.kind, self.severity)}
        assert self.says in "\n".join(map(str, faulty.findings))
        assert self.run.marked_lines <= {place.line for finding in faulty.findings for place in finding.locations}
        assert faulty.ok == (self.severity == "warning")
        if self.severity == "warning":
            assert not self.run(data, data, option=0, **options | {"strict": True}).ok


class Faults(list):
    """In a body, `mended` says which form runs, and `// !` marks each line that the finding must name."""

    def __init__(self):
        self.kernels = {arch: Kernels(arch, CUBE + "#define mended option\n") for arch in (ASCEND950, ATLAS_A2)}

    def add(self, name, kind, says, body, *, arch=ASCEND950, on="__vector__", severity="error", blocks=1, floats=0):
        self.append(Fault(name, self.kernels[arch].add(body, on), kind, says, severity, blocks, floats))
