"""What checking costs, and how it grows with ten times the work: python -m benchmarks.checker"""

from functools import partial
from pathlib import Path

import catgen
from benchmarks.timing import best_times
from catgen.verification.cases import Case, make_arrays

EXAMPLES = Path(__file__).parent.parent / "examples"
SHAPES = [(2048, 2048, 2048), (2048, 2048, 20480), (4416, 4416, 4416)]
TITLES = ("kernel", "M x N x K", "instructions", "unchecked s", "checked s", "ratio", "arrays MiB", "checks MiB")


def print_row(*cells: object) -> None:
    print("".join(f"{cell:>17}" for cell in cells), flush=True)


def main() -> None:
    print_row(*TITLES)
    for name in ("matmul_add", "a2_bias_gelu"):
        with catgen.compile(EXAMPLES / f"{name}.toml") as kernel:
            for shape in SHAPES:
                arrays = make_arrays(kernel.spec, Case("", shape))
                runs = {str(check): partial(kernel.run, arrays, check=check) for check in (False, True)}
                unchecked, checked = best_times(runs, rounds=4).values()
                plain, outcome = (run() for run in runs.values())
                held = sum(array.nbytes for array in (*arrays.values(), *outcome.outputs.values()))
                extra = outcome.counters["peak_host_bytes"] - plain.counters["peak_host_bytes"]
                times = (f"{unchecked:.3f}", f"{checked:.3f}", f"{checked / unchecked:.2f}")
                size = "x".join(map(str, shape))
                print_row(name, size, outcome.counters["instructions"], *times, held >> 20, extra >> 20)


if __name__ == "__main__":
    main()
