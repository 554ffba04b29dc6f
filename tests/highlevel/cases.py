"""Calls of the high-level API, each a line of C++ with its arrays. One program for each chip holds a file's cases."""

import functools
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import pytest

from catgen.hardware.arch import ARCHS
from emulator.device import Kernels, result

A2, A5 = "atlas_a2", "ascend950"
BF16, E4M3, E5M2 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
SLOT = 16384
SOURCES, RESULTS = "abcdef", "yzwvu"
TYPES = {"float32": "float", "float16": "half", "bool": "bool", "float8_e4m3fn": "fp8_e4m3fn_t"}
TYPES |= {"float8_e5m2": "fp8_e5m2_t", "float8_e8m0fnu": "fp8_e8m0_t"}
# The kernel may call the host's functions here, since cppyy does not keep the two sides apart.
PRELUDE = f"""
#include "tiling/tiling_api.h"
template <class T> LocalTensor<T> Slot(int slot, int bytes) {{
    return LocalTensor<uint8_t>(TPosition::VECCALC, slot * {SLOT}, (bytes + 31) / 32 * 32).ReinterpretCast<T>();
}}
TensorShape Dims(std::vector<int64_t> dims) {{ return TensorShape(dims); }}
auto& Platform() {{ return *platform_ascendc::PlatformAscendCManager::GetInstance(); }}
uint32_t most, least;
"""
FRAME = f"""
    TPipe pipe;
    TBuf<> all;
    pipe.InitBuffer(all, 11 * {SLOT});
    DataCopy(Slot<uint8_t>(0, 5 * {SLOT}), Gm<uint8_t>(x), 5 * {SLOT});
    auto tmp = Slot<uint8_t>(10, {SLOT});
    const auto target = Gm<uint8_t>(out);
    const auto save = [&](int index, int offset, uint32_t bytes) {{
        DataCopyPad(target[offset], Slot<uint8_t>(5 + index, bytes), DataCopyExtParams(1, bytes, 0, 0, 0));
    }};
    Drain();
"""
RNG = np.random.default_rng(20)


def uniform(low, high, *shape, dtype=np.float32):
    return RNG.uniform(low, high, shape).astype(dtype)


def integers(dtype, *shape):
    return RNG.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def wide(array):
    return np.asarray(array, np.float64)


@dataclass
class Case:
    """`code` sees the sources as a, b, c and so on, the results as y, z, w, v and u, and a buffer `tmp`."""

    code: str
    sources: list
    results: list
    chips: tuple = (A2, A5)
    tolerance: float = 2e-6  # of the largest result, for floats; half and bfloat16 get a unit in the last place

    def declarations(self):
        named = [*zip(SOURCES, range(5), self.sources), *zip(RESULTS, range(5, 10), self.results)]  # noqa: B905
        for name, slot, array in named:
            kind = TYPES.get(array.dtype.name, f"{array.dtype.name}_t")
            yield f"auto {name} = Slot<{kind}>({slot}, {array.nbytes}); {name}.SetSize({array.size});"

    def offsets(self):
        return np.cumsum([0, *(array.nbytes for array in self.results)])

    def body(self):
        saves = (f"save({n}, {self.offsets()[n]}, {array.nbytes});" for n, array in enumerate(self.results))
        return f"{' '.join(self.declarations())}\n{self.code};\nDrain(); {' '.join(saves)}"

    def check(self, outcome):
        for expected, offset in zip(self.results, self.offsets(), strict=False):
            actual = result(outcome)[offset : offset + expected.nbytes].view(expected.dtype).reshape(expected.shape)
            if expected.dtype in (np.float32, np.float16, BF16):
                largest = np.abs(wide(expected)[np.isfinite(wide(expected))]).max(initial=0)
                unit = float(ml_dtypes.finfo(expected.dtype).eps) * (self.tolerance > 0)
                np.testing.assert_allclose(wide(actual), wide(expected), rtol=unit, atol=self.tolerance * largest)
            else:
                np.testing.assert_array_equal(actual.view(np.uint8), np.ascontiguousarray(expected).view(np.uint8))


class Cases:
    def __init__(self):
        self.cases = []

    def add(self, code, sources, results, **options):
        self.cases.append(Case(code, [np.asarray(each) for each in sources], list(map(np.asarray, results)), **options))
        return self.cases[-1]

    @functools.cache  # noqa: B019
    def kernel(self, chip):
        branches = (
            f"case {index}: {{ {case.body()} break; }}" for index, case in enumerate(self.cases) if chip in case.chips
        )
        return Kernels(ARCHS[chip], PRELUDE).add(FRAME + "switch (option) {\n" + "\n".join(branches) + "} Drain();")

    def run(self, case, chip):
        memory = np.zeros((5, SLOT), np.uint8)
        for slot, array in enumerate(case.sources):
            memory[slot, : array.nbytes] = np.frombuffer(array.tobytes(), np.uint8)
        index = next(index for index, each in enumerate(self.cases) if each is case)
        return self.kernel(chip)(memory, out=(case.offsets()[-1], np.uint8), option=index, strict=False)

    def each(self):
        pairs = [(case, chip) for chip in (A2, A5) for case in self.cases if chip in case.chips]
        return pytest.mark.parametrize(
            ("case", "chip"), pairs, ids=[f"{chip} {case.code[-70:]}" for case, chip in pairs]
        )
