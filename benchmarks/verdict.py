"""How long a new spec waits for its verdict, beside starting cppyy: python -m benchmarks.verdict"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import catgen
from benchmarks.timing import best_times, print_header, print_row
from benchmarks.unseen import KINDS, unseen_spec

BASELINE = "`import cppyy`"


def python(*arguments: object) -> None:
    as_installed = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, env=as_installed)


def measure(kind: str, directory: Path) -> dict[str, float]:
    def spec_file() -> Path:
        spec = unseen_spec(kind)
        (path := directory / f"{spec.name}.toml").write_text(catgen.dump(spec))
        return path

    def verify(target: Path) -> None:
        python("-m", "catgen", "verify", target, "--shape", "256x512x1024")

    projects = [catgen.generate(spec := unseen_spec(kind), directory / spec.name) for _ in range(5)]
    contenders = {
        BASELINE: lambda: python("-c", "import cppyy"),
        "`generate`": lambda: python("-m", "catgen", "generate", path := spec_file(), "-o", path.with_suffix("")),
        "`verify SPEC`": lambda: verify(spec_file()),
        "`verify DIR`": lambda: verify(projects.pop()),
        "`compile` in a sweep": lambda: catgen.compile(unseen_spec(kind)).close(),
    }
    return best_times(contenders, rounds=len(projects))


def tiny_call_seconds(kind: str) -> float:
    x = np.ones((16, 16), np.float16)
    with catgen.compile(unseen_spec(kind)) as kernel:
        return best_times({"call": lambda: kernel(a=x, b=x, x=x)}, rounds=20)["call"]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for index, kind in enumerate(KINDS):
            times = measure(kind, Path(directory))
            if index == 0:
                print_header("Spec", *times, "A warm 16x16x16 call")
            baseline = times.pop(BASELINE)
            ratios = (seconds / baseline for seconds in times.values())
            print_row(kind, f"{baseline:.2f} s", *ratios, f"{1000 * tiny_call_seconds(kind):.1f} ms")


if __name__ == "__main__":
    main()
