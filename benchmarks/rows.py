"""The row kernels of examples/ beside the roofline: python -m benchmarks.rows [MxN]"""

import math
import sys

import catgen
from benchmarks.families import ROW_FORMULAS, Example
from benchmarks.timing import print_header, print_row
from benchmarks.workloads import ARCHS
from catgen.spec import parse_shape


def measure(job: Example) -> tuple[str, float, float]:
    spec = job.spec()
    sizes, tensors = spec.signature.sizes(job.shape), (argument.tensor for argument in spec.signature.arguments)
    held = sum(tensor.dtype.bytes(math.prod(tensor.array_shape(sizes))) for tensor in tensors)
    with catgen.compile(spec) as kernel:
        counters = kernel.run(job.arrays()).counters
    profile = catgen.profile(spec, job.shape)
    moved, floor = counters["gm_read_bytes"] + counters["gm_write_bytes"], 1e6 * held / profile.chip.hbm_bandwidth
    return f"{moved / held:.3f}", profile.time_us, profile.time_us / floor


if __name__ == "__main__":
    shape = parse_shape(sys.argv[1] if len(sys.argv) > 1 else "4096x4096")
    print_header("Example", *(title for chip in ARCHS.values() for title in (f"{chip}: bytes", "µs", "To roofline")))
    for name in ROW_FORMULAS:
        print_row(name, *(cell for arch in ARCHS for cell in measure(Example(name, shape, arch))))
