"""What `verify` adds to a kernel's run at large shapes: making the inputs, the reference and the comparison."""

import time
import tracemalloc

import numpy as np

from catgen import Spec
from catgen.ir.case import Case
from catgen.oracle.compare import Comparison
from catgen.oracle.evaluate import expected_blocks
from catgen.oracle.inputs.usual import make_arrays

JOBS = [
    ("gelu_tanh(acc)", (2048, 2048, 2048), 1),
    ("gelu_erf(acc) * tanh(x) + x", (4096, 4096, 64), 1),
    ("acc", (1, 4096, 4096), 1),
    ("silu(acc)", (4096, 512, 512), 256),
]


def measure(spec: Spec, case: Case) -> tuple[float, float, int]:
    """CPU seconds for the inputs, seconds for the rest, and the bytes of the operands."""
    started = time.process_time()
    arrays = make_arrays(spec.program, case)
    made, untimed = time.process_time(), 0.0
    comparison = Comparison(spec.program.graph.outputs[0], np.empty(case.shape[:2], np.float16))
    for _, index, expected in expected_blocks(spec.program, arrays):
        before = time.process_time()
        comparison.actual[index] = expected.value  # in place of the kernel
        untimed += time.process_time() - before
        comparison.add(index, expected)
    operands = sum(array.nbytes for array in (*arrays.values(), comparison.actual))
    return made - started, time.process_time() - made - untimed, operands


def main() -> None:
    print("| Epilogue | M x N x K | Inputs | Reference and comparison | Operands | Peak, with them |")
    for expr, shape, groups in JOBS:
        half = {"dtype": "float16"}
        spec = Spec(
            name="job",
            a=half,
            b=half,
            inputs={"x": half} if "x" in expr else {},
            outputs={"d": half | {"expr": expr}},
            kernel={"kind": "grouped" if groups > 1 else "basic"},
        )
        case = Case("", shape, groups)
        inputs, rest, operands = map(min, zip(*(measure(spec, case) for _ in range(3)), strict=True))
        tracemalloc.start()
        measure(spec, case)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        job = f"`{expr}`{f', {groups} groups' * (groups > 1)} | {'x'.join(map(str, shape))}"
        print(f"| {job} | {inputs:.2f} s | {rest:.2f} s | {operands >> 20} MiB | {peak >> 20} MiB |")


if __name__ == "__main__":
    main()
