"""What a program's cores know, and what does not compile."""

import os
import subprocess
import sys

import numpy as np
import pytest

from catgen.base.errors import CompileError, InputError
from catgen.emulator import Program, Sources, catlass_headers
from catgen.emulator.arguments import Arena, In
from catgen.hardware.arch import ASCEND950, ATLAS_A2
from emulator.device import Kernels, result

KERNELS = Kernels(ASCEND950)
sum_blocks = KERNELS.add("""
    DataCopy(At<float>(0), Gm<float>(x)[64 * GetBlockIdx()], 64);
    Sync<HardEvent::MTE2_MTE3>();
    if (GetBlockIdx() == 0) DataCopy(Gm<float>(out), At<float>(0), 64);
    SyncAll();
    SetAtomicAdd<float>();
    if (GetBlockIdx() > 0) DataCopy(Gm<float>(out), At<float>(0), 64);
    DisableDmaAtomic();
    Drain();
""", "__mix__(0, 1)")  # fmt: skip
identify = KERNELS.add("""
    const int slot = g_coreType == AIC ? GetBlockIdx() : GetBlockNum() + GetBlockIdx();
    const int64_t facts[] = {g_coreType, GetBlockIdx(), GetBlockNum(), GetSubBlockIdx(), GetSubBlockNum(), 0, 0, 0};
    for (int i = 0; i < 8; ++i) Gm<int64_t>(out).SetValue(8 * slot + i, facts[i]);
""", "__mix__(1, 2)")  # fmt: skip
VALUES = (np.random.default_rng(1).standard_normal((40, 64)) * 10.0 ** np.arange(-3, 5).repeat(8)).astype(np.float32)


def add_up():
    return result(sum_blocks(VALUES, out=(64, np.float32), blocks=40))


def test_cores_know_their_places():
    facts = result(identify(out=((6, 8), np.int64), blocks=2))[:, :5].tolist()
    assert facts[:2] == [[1, block, 2, 0, 1] for block in range(2)]
    assert facts[2:] == [[2, core, 2, core % 2, 2] for core in range(4)]


@pytest.mark.parametrize("threads", ["1", "2", "7"])
def test_atomic_sums_do_not_depend_on_the_threads(monkeypatch, threads):
    monkeypatch.setenv("CATGEN_THREADS", threads)
    assert add_up().tobytes() == np.cumsum(VALUES, axis=0, dtype=np.float32)[-1].tobytes()


def compile_kernel(body, arch=ASCEND950):
    text = f"using namespace AscendC;\n__global__ __vector__ void Kernel() {{ LocalTensor<half> h; {body} }}"
    return Program(Sources((), arch, catlass_headers(), text=text))


@pytest.mark.parametrize(
    ("body", "arch", "says"),
    [
        ("LocalTensor<bfloat16_t> b; Exp(b, b, 8);", ASCEND950, "Exp does not support this type"),
        ("LocalTensor<bfloat16_t> b; Add(b, b, b, 8);", ATLAS_A2, "Add does not support this type"),
        ("Divs(h, half(1), h, 8);", ATLAS_A2, "Divs does not support this type"),
        ("LocalTensor<float> f; Add(f, f, h, 8);", ASCEND950, "no matching function"),
        (
            "LocalTensor<float> f; LocalTensor<int8_t> c; Mmad(f, c, c, MmadParams());",
            ASCEND950,
            "combination of types",
        ),
        ("int n = 1; DataCopyParams params{n, 1, 0, 0};", ASCEND950, "cannot be narrowed"),
        ("PipeBarrier<PIPE_S>();", ASCEND950, "no barrier"),
    ],
)
def test_what_the_device_compiler_rejects_does_not_compile(body, arch, says):
    with compile_kernel(body, arch) as program, pytest.raises(CompileError, match=says):
        program.wait()


def test_a_closed_program_says_so():
    program = compile_kernel("")
    program.close()
    with pytest.raises(InputError, match="closed"):
        program.call([])


@pytest.mark.parametrize("shape", [(300, 700), (2, 513, 256), (3, 5, 7), (2, 1001, 803), (0, 4)])
def test_an_argument_may_have_any_strides(shape, monkeypatch):
    monkeypatch.setenv("CATGEN_THREADS", "3")
    values = np.arange(np.prod(shape) * 2, dtype=np.int32).reshape(2, *shape[::-1]).T[..., 1]
    arena = Arena()
    for array in (values, values[..., ::-1, :], np.broadcast_to(values[..., :1], shape)):
        offset = arena.load([In("x", array)])["arguments"][0]["offset"]
        assert os.pread(arena.file.fileno(), array.nbytes, offset) == array.tobytes()


def test_a_thread_that_outlives_the_main_one_can_pass_large_arrays():
    script = """
import threading, numpy as np
from catgen.emulator.arguments import Arena, In
def serve():
    threading.main_thread().join()
    print(Arena().load([In("x", np.ones(1 << 20))])["arguments"][0]["bytes"])
threading.Thread(target=serve).start()
"""
    environment = os.environ | {"CATGEN_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "8388608\n"
