"""Runs small kernels on the emulator. Many share one program, since compiling is what takes the time."""

import functools
import tempfile
from pathlib import Path

import numpy as np

from catgen.emulator import In, Out, Program, Sources, catlass_headers

PRELUDE = """
#include "kernel_operator.h"
using namespace AscendC;

template <class T> __aicore__ inline GlobalTensor<T> Gm(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}
// A tensor that reaches from byte `offset` as far as any memory does.
template <class T, TPosition position = TPosition::VECCALC> __aicore__ inline LocalTensor<T> At(uint32_t offset) {
    return LocalTensor<uint8_t>(position, offset, 1 << 20).template ReinterpretCast<T>();
}
template <HardEvent event> __aicore__ inline void Sync() {
    SetFlag<event>(0);
    WaitFlag<event>(0);
}
__aicore__ inline void Drain() { PipeBarrier<PIPE_ALL>(); }
"""


class Kernels:
    """`add` takes a body that sees `GM_ADDR x, y, out` and `int option`, and returns the function that runs it."""

    def __init__(self, arch, prelude=""):
        self.arch = arch
        self.text = PRELUDE + prelude + "\n"
        self.count = 0

    def add(self, body, attribute="__vector__"):
        index = self.count
        self.count += 1
        first_line = self.text.count("\n") + 1
        self.text += f"__global__ {attribute} void Kernel{index}(GM_ADDR x, GM_ADDR y, GM_ADDR out, int option) "
        self.text += f"{{{body}}}\n"

        def run(x=None, y=None, *, out=(0, np.float32), option=0, blocks=1, strict=True, **options):
            arrays = [In(name, np.zeros(8) if array is None else array) for name, array in (("x", x), ("y", y))]
            result = Out("out", tuple(np.atleast_1d(out[0]).tolist()), out[1])
            return self.program.call([*arrays, result, int(option), blocks, index], strict=strict, **options)

        run.marked_lines = {first_line + number for number, line in enumerate(body.split("\n")) if "// !" in line}
        return run

    @functools.cached_property
    def program(self):
        self.directory = tempfile.TemporaryDirectory()
        path = Path(self.directory.name, "kernels.asc")
        path.write_text(self.text)
        launch = "<<<a[4].integer, nullptr, nullptr>>>(a[0].pointer, a[1].pointer, a[2].pointer, int(a[3].integer))"
        cases = "".join(f"case {index}: Kernel{index}{launch}; break;\n" for index in range(self.count))
        entry = f"int catemu_entry(const catemu::Argument* a) {{ switch (a[5].integer) {{ {cases} }} return 0; }}"
        return Program(Sources((path,), self.arch, catlass_headers(), text=entry))


def result(outcome):
    """The output of a run that must be clean."""
    assert not outcome.findings, "\n".join(map(str, outcome.findings))
    assert outcome.status == 0
    return outcome.outputs["out"]
