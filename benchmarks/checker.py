"""What checking costs, and how it grows with ten times the work: python -m benchmarks.checker"""

from functools import partial
from pathlib import Path

import catgen
from benchmarks.timing import best_times
from catgen.verification.cases import Case, make_arrays

EXAMPLES = Path(__file__).parent.parent / "examples"
SHAPES = [(2048, 2048, 2048), (2048, 2048, 20480), (4416, 4416, 4416)]


def main() -> None:
    print(f"{'':<34}{'instructions':>13}{'unchecked':>11}{'checked':>9}{'ratio':>7}{'arrays':>10}{'peak':>10}{'checks':>9}")
    for name in ("matmul_add", "a2_bias_gelu"):
        with catgen.compile(EXAMPLES / f"{name}.toml") as kernel:
            for shape in SHAPES:
                arrays = make_arrays(kernel.spec, Case("", shape, 1))
                runs = {str(check): partial(kernel.run, arrays, check=check) for check in (False, True)}
                unchecked, checked = best_times(runs, rounds=5).values()
                plain, outcome = (run() for run in runs.values())
                held = sum(array.nbytes for array in (*arrays.values(), *outcome.outputs.values())) >> 20
                peak, peak_unchecked = (run.counters["peak_host_bytes"] >> 20 for run in (outcome, plain))
                print(
                    f"{name:<18}{'x'.join(map(str, shape)):>16}{outcome.counters['instructions']:>13}{unchecked:>9.3f} s"
                    f"{checked:>7.3f} s{checked / unchecked:>7.2f}{held:>6} MiB{peak:>6} MiB{peak - peak_unchecked:>5} MiB"
                )


if __name__ == "__main__":
    main()
