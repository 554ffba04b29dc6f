"""Times kernels of only scalar raw accesses, checked and not: python -m benchmarks.raw_accesses

The baseline is the same source, compiled so that its loads and stores call nothing. The checker then sees none.
"""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from benchmarks.timing import print_header, print_row
from catgen.emulator import Executable, program_sources

KERNELS = {
    "Stream through GM": "for (int i = 0; i < n; ++i) y[i] = 3 * x[i] + 1;",
    "Running sum in GM": "y[0] = 0; for (int i = 1; i < n; ++i) y[i] = y[i - 1] + x[i];",
    "Stream through UB": """for (int i = 0; i < 8192; ++i) ub[i] = x[i];
        for (int i = 0; i < n; ++i) ub[8192 + i % 8192] = ub[i % 8192] + i;""",
    "Transpose": "for (int i = 0; i < n; ++i) y[i] = x[i % 1024 * (n / 1024) + i / 1024];",
    "Histogram in UB": """for (int i = 0; i < 4096; ++i) ub[i] = 0;
        for (int i = 0; i < n; ++i) ++ub[x[i] % 4096];""",
    "Random gather from a 64 KiB table": "for (int i = 0; i < n; ++i) y[i] = x[x[i] % 16384];",
    "Random gather from all 8 MiB": "for (int i = 0; i < n; ++i) y[i] = x[x[i]];",
}
SOURCE = """#include <ctime>
#include <random>
#include "acl/acl.h"
#include "kernel_operator.h"
__global__ __vector__ void Kernel(__gm__ uint32_t* x, __gm__ uint32_t* y, int n, int which) {
    auto ub = (__ubuf__ uint32_t*)AscendC::LocalTensor<uint32_t>(AscendC::TPosition::VECCALC, 0, 16384).GetPhyAddr();
    switch (which) { CASES }
}
int main(int, char** argv) {
    constexpr int n = 1 << 21;
    std::vector<uint32_t> indices(n);
    std::mt19937 random;
    for (uint32_t& index : indices) index = random() % n;
    uint32_t *x, *y;
    aclrtSetDevice(0);
    aclrtMalloc((void**)&x, 4 * n, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&y, 4 * n, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, 4 * n, indices.data(), 4 * n, ACL_MEMCPY_HOST_TO_DEVICE);
    double best = 1e9;
    for (int round = 0; round < 3; ++round) {
        const std::clock_t start = std::clock();
        Kernel<<<1, nullptr, nullptr>>>(x, y, n, std::atoi(argv[1]));
        aclrtSynchronizeDevice();
        best = std::min(best, 1e3 * (std::clock() - start) / CLOCKS_PER_SEC);
    }
    std::printf("%f\\n", best);
}
""".replace("CASES", "".join(f"case {number}: {{ {body} break; }}\n" for number, body in enumerate(KERNELS.values())))


def milliseconds(*, check: bool) -> list[float]:
    no_hooks = patch("catgen.emulator.native.objects.with_raw_accesses_checked", lambda text, *_: text)
    with tempfile.TemporaryDirectory() as folder, nullcontext() if check else no_hooks:
        path = Path(folder, "raw.asc")
        path.write_text(f"{SOURCE}int is_checked = {check:d};\n")  # so that the cache keeps the two apart
        with Executable(program_sources([path], "ascend950")) as program:
            runs = [program.run_main(["raw", str(number)]) for number in range(len(KERNELS))]
    assert not any(run.findings for run in runs)
    return [float(run.output) for run in runs]


def main() -> None:
    print_header("Kernel", "Unchecked, ms", "Checked, ms", "Ratio")
    for name, plain, checked in zip(KERNELS, milliseconds(check=False), milliseconds(check=True), strict=True):
        print_row(name, plain, checked, checked / plain)


if __name__ == "__main__":
    main()
