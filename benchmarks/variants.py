"""One project with `shapes` beside one for each shape, and the cost of picking: python -m benchmarks.variants"""

import subprocess
import sys
import tempfile
from pathlib import Path

import catgen
from benchmarks.timing import print_header, print_row
from catgen.resources import EXAMPLES

# The first three of each are typical. The others lie between them, and nothing was made for them.
SHAPES = {
    "decode_and_prefill": [(m, 4096, 4096) for m in (1, 128, 4096, 7, 40, 300, 1100)],
    "w8a16": [(m, 4096, 4096) for m in (1, 64, 2048, 24, 500)],
    "rms_norm": [(m, 4096) for m in (1, 128, 16384, 20, 2000)],
    "causal_gqa": [(32, 1, 2048), (4, 64, 2048), (1, 2048, 2048), (8, 4, 1000), (2, 500, 500)],
}
_TYPICAL = 3
_PICKING = """#include <chrono>
#include <cstdio>
#include "decode_and_prefill.hpp"
int main() {
    catgen_decode_and_prefill::Arguments args;
    volatile uint32_t m = 0, picked = 0;
    auto start = std::chrono::steady_clock::now();
    for (uint32_t turn = 0; turn < 10000000; ++turn) {
        args.m = m = (m * 1103515245 + 12345) % 2048;
        picked = catgen_decode_and_prefill::VariantFor(args);
    }
    std::printf("%.1f", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() * 100);
}
"""


def picking_nanoseconds() -> str:
    with tempfile.TemporaryDirectory() as folder:
        source = catgen.generate(EXAMPLES / "decode_and_prefill.toml", Path(folder, "project")) / "picking.asc"
        source.write_text(_PICKING)
        command = [sys.executable, "-m", "catgen", "run", source, "--arch", "ascend950"]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    print_header("Example", "Chip", "At the typical shapes", "Between them", "Made for the first shape alone")
    for name, shapes in SHAPES.items():
        for arch in ("ascend950", "atlas_a2"):
            plain = catgen.load(EXAMPLES / f"{name}.toml").model_copy(
                update={"arch": arch, "shape": None, "shapes": ()}
            )
            own = [catgen.profile(plain.model_copy(update={"shape": shape})).time_us for shape in shapes]
            together, first = (
                [catgen.profile(spec, shape).time_us / time for shape, time in zip(shapes, own, strict=True)]
                for spec in (plain.model_copy(update={"shapes": shapes[:count]}) for count in (_TYPICAL, 1))
            )
            print_row(name, arch, max(together[:_TYPICAL]), max(together[_TYPICAL:]), max(first))
    print(f"\nPicking a variant takes {picking_nanoseconds()} ns.")


if __name__ == "__main__":
    main()
