"""How long a new spec waits for its verdict, beside starting cppyy: python -m benchmarks.verdict"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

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


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        for index, kind in enumerate(KINDS):
            times = measure(kind, Path(directory))
            if index == 0:
                print_header("Spec", *times)
            baseline = times.pop(BASELINE)
            print_row(kind, f"{baseline:.2f} s", *(seconds / baseline for seconds in times.values()))


if __name__ == "__main__":
    main()
