"""catgen.build: your own kernels, called from Python."""

import gc

import ml_dtypes
import numpy as np
import pytest

import catgen
from catgen.base.errors import InputError, KernelError

SOURCE = """#include "kernel_operator.h"
#include "tiling.h"
using namespace AscendC;

extern "C" __global__ __vector__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR out, uint32_t length) {
    const uint32_t share = length / GetBlockNum();
    GlobalTensor<DTYPE_X> xs, ys, outs;
    xs.SetGlobalBuffer((__gm__ DTYPE_X*)x + share * GetBlockIdx());
    ys.SetGlobalBuffer((__gm__ DTYPE_X*)y + share * GetBlockIdx());
    outs.SetGlobalBuffer((__gm__ DTYPE_X*)out + share * GetBlockIdx());
    LocalTensor<DTYPE_X> a(TPosition::VECCALC, 0, share), b(TPosition::VECCALC, 4096, share);
    DataCopy(a, xs, share); // reads
    DataCopy(b, ys, share);
    PipeBarrier<PIPE_ALL>();
    Add(a, a, b, share);
    PipeBarrier<PIPE_ALL>();
    DataCopy(outs, a, share);
    PipeBarrier<PIPE_ALL>();
}

namespace own {
template <class T> __global__ __vector__ void store(__gm__ T* out, Small small, Empty, Large large, Mode mode, half h,
                                                   bfloat16_t b, int8_t narrow, bool yes, __gm__ Small* in_gm) {
    const T values[] = {T(small.count), small.scale, T(small.wide), T(large.values[9]), T(int(mode)), T(h), T(b),
                        T(narrow), T(yes), T(in_gm->count)};
    for (int i = 0; i < 10; ++i) out[i] = values[i];
}
template __global__ __vector__ void store<float>(__gm__ float*, Small, Empty, Large, Mode, half, bfloat16_t, int8_t,
                                                 bool, __gm__ Small*);
}

const int never = (abort(), 0); // host code does not run
__global__ __vector__ void idle() { printf("idle"); }
template <class T, uint32_t n> __global__ __vector__ void count(__gm__ T* out) { *out = n; }
template __global__ __vector__ void count<half, 2>(__gm__ half*);
template __global__ __vector__ void count<uint32_t, 3>(__gm__ uint32_t*);
__global__ __vector__ void both(int) {}
__global__ __vector__ void both(float) {}
__global__ __vector__ void nested(__gm__ int64_t* out, Nested value) { *out = value.inner[1].wide + value.count; }

__global__ __vector__ void leave(GM_ADDR out, GM_ADDR workspace, bool in_out) {
    GlobalTensor<uint8_t> global;
    global.SetGlobalBuffer(in_out ? out : workspace);
    DataCopy(global, LocalTensor<uint8_t>(TPosition::VECCALC, 0, 32), 32);
    PipeBarrier<PIPE_ALL>();
}

__global__ __vector__ void misbehave(int how) {
    printf("starting");
    if (how == 1) *(volatile __gm__ int*)8 = 0;
    for (volatile bool stuck = how == 2; stuck;) {}
}
"""
HEADER = """struct Small { int32_t count; float scale; int64_t wide; };
struct Empty {};
struct Large { int32_t values[10]; };
enum class Mode : uint16_t { First };
struct Nested : Small { Mode mode; Small inner[2]; };
"""
SMALL = np.array((1, 2, 3), [("count", "i4"), ("scale", "f4"), ("wide", "i8")])
X = np.arange(2048, dtype=np.float16)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "common").mkdir()
    (folder / "common/tiling.h").write_text(HEADER)
    (folder / "add.asc").write_text(SOURCE)
    with catgen.build(
        [folder / "add.asc"], defines={"DTYPE_X": "half"}, include=[folder / "common"], timeout=2
    ) as built:
        yield built


def store(module, **changed):
    out = np.zeros(10, np.float32)
    given = {"out": out, "small": SMALL, "argument 3": b"", "large": np.full(10, 4, np.int32).tobytes(), "mode": 5}
    given |= {"h": 6.5, "b": ml_dtypes.bfloat16(7), "narrow": -8, "yes": True, "in_gm": SMALL.tobytes()}
    module["store<float>"][1](*(given | changed).values())
    return out.tolist()


def test_arrays_change_in_place_with_any_strides(module):
    out = np.zeros(4096, np.float16)
    module.add_custom[8](X, X[::-1], out[::2], length=2048)
    assert (set(out[::2]), set(out[1::2])) == ({2047}, {0})


def test_one_array_is_one_memory(module):
    x = np.ones(4096, np.float16)
    module.add_custom[1](x, x[2048:], x, 2048)
    assert (set(x[:2048]), set(x[2048:])) == ({2}, {1})


def test_structs_and_numbers_arrive(module):
    assert store(module) == [1, 2, 3, 4, 5, 6.5, 7, -8, 1, 1]


def test_a_kernel_may_have_no_parameters(module, capsys):
    module.idle[1]()
    assert capsys.readouterr().out.strip() == "idle"


def test_a_templates_instance_has_the_name_that_the_source_gives_it(module):
    half, word = np.zeros(1, np.float16), np.zeros(1, np.uint32)
    module["count<half, 2>"][1](half)
    module["count<uint32_t,3>"][1](word)
    assert (half[0], word[0]) == (2, 3)


def test_a_structured_value_must_be_laid_out_as_the_struct_is(module):
    out, fields = np.zeros(1, np.int64), [*SMALL.dtype.descr, ("mode", "u2"), ("inner", SMALL.dtype, 2)]
    value = np.zeros((), [*fields[:4], ("pad", "V6"), fields[4]])
    value["count"], value["inner"]["wide"][1] = 1, 20
    module.nested[1](out, value)
    assert out[0] == 21
    with pytest.raises(InputError, match=r"inner\.count at byte 24, and is given it at byte 18"):
        module.nested[1](out, np.zeros((), [*fields, ("pad", "V6")]))


def test_a_finding_has_its_line_and_changes_no_array(module):
    out = np.zeros(2048, np.float16)
    with pytest.raises(KernelError) as raised:
        module.add_custom[2](X[:1024], X, out, 2048)
    (finding,) = raised.value.findings
    assert (finding.kind, "x (2048 bytes" in finding.message, out.any()) == ("out_of_bounds", True, False)
    assert "// reads" in SOURCE.splitlines()[finding.locations[0].line - 1]


def test_undefined_data_may_reach_only_a_workspace(module):
    out, workspace = np.zeros((2, 32), np.uint8)
    module.leave[1](out, workspace, False)
    with pytest.raises(KernelError, match=r"(?s)uninitialized.*32 bytes that come from undefined.*only a workspace"):
        module.leave[1](out, workspace, True)
    assert not out.any()


@pytest.mark.parametrize(("how", "kind"), [(1, "crash"), (2, "deadlock")])
def test_a_crash_or_an_endless_loop_stays_away_from_the_caller(module, capsys, how, kind):
    with pytest.raises(KernelError, match=kind):
        module.misbehave[1](how)
    capsys.readouterr()
    module.misbehave[1](0)
    assert capsys.readouterr().out.strip() == "starting"


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda m: m.add_custom[1](X, X, X), r"takes 4 arguments \(x, y, out, length\), and lacks length"),
        (lambda m: m.add_custom[1](X, X, X, 1, 2), "is given 5"),
        (lambda m: m.add_custom[1](X, X, X, lenght=1), 'Did you mean "length"'),
        (lambda m: m.add_custom[1](X, [1], X, 1), "add_custom's y is a pointer"),
        (lambda m: m.add_custom[1](X, X, X, 1.5), "length is uint32, and takes a whole number"),
        (lambda m: m.add_custom[1](X, X, X, -1), "length is uint32, which cannot hold -1"),
        (lambda m: m.add_custom[1](X[:32], X[32:], X[16:48], 32), "writes to out, which overlaps x"),
        (lambda m: m.add_custom[1](X, X, bytes(32), 16), "writes to out, which is read-only"),
        (lambda m: m.add_custom[0], "1 to 65535 blocks"),
        (lambda m: m.add_custom(X), "number of blocks first"),
        (lambda m: m.nothing, "no kernel 'nothing'; the module has .*add_custom"),
        (lambda m: store(m, out=np.zeros(10)), "out points to float32, and is given an array of float64"),
        (lambda m: store(m, small=b"1234"), "small is a Small of 16 bytes, and is given 4"),
        (lambda m: store(m, small=np.zeros((), "f4,f4,i8")), "int32 count at byte 0, and is given the float32 f0"),
        (lambda m: store(m, in_gm=np.zeros(2, "i4,f4,i4,i4")), "int64 wide at byte 8, and is given the int32 f2"),
        (lambda m: m.both, "'both' is overloaded"),
        (lambda m: store(m, h=1e6), "h is float16, which cannot hold"),
        (lambda _: catgen.build("missing.asc"), "missing.asc is not a file"),
        (lambda _: catgen.build([3]), "sources must be paths"),
    ],
)
def test_a_wrong_call_is_refused_by_name(module, call, says):
    with pytest.raises(InputError, match=says):
        call(module)


@pytest.mark.parametrize("is_closed", [True, False])
@pytest.mark.filterwarnings("error")
def test_a_module_leaves_nothing_open(tmp_path, is_closed):
    (tmp_path / "k.asc").write_text("__global__ __vector__ void one(__gm__ int* out) { *out = 1; }")
    module, out = catgen.build(tmp_path / "k.asc"), np.zeros(1, np.int32)
    module.one[1](out)
    if is_closed:
        module.close()
    del module
    gc.collect()
    assert out == 1
