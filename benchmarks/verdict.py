"""How long a new spec waits for its verdict, beside starting cppyy: python -m benchmarks.verdict"""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import catgen
from benchmarks.timing import best_times, print_beside

BASELINE = 'python -c "import cppyy"'
SPEC = """
name = "unseen_{number}"
a = {{ dtype = "float16" }}
b = {{ dtype = "float16" }}
inputs.x = {{ dtype = "float16" }}
outputs.d = {{ dtype = "float16", expr = "{expression}" }}
"""


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def main() -> None:
    numbers = itertools.count(2)
    with tempfile.TemporaryDirectory() as directory:

        def new_spec(expression: str = "acc + x") -> Path:
            number = next(numbers)
            path = Path(directory, f"{number}.toml")
            path.write_text(SPEC.format(number=number, expression=expression.format(number=number)))
            return path

        def verify(spec: Path) -> None:
            python("-m", "catgen", "verify", spec, "--shape", "256x512x1024")

        def generate(spec: Path) -> None:
            python("-m", "catgen", "generate", spec, "-o", spec.with_suffix(""))

        verify(new_spec())  # fills the caches
        contenders = {
            BASELINE: lambda: python("-c", "import cppyy"),
            "catgen verify, acc + x": lambda: verify(new_spec()),
            "catgen verify, gelu_tanh(acc / c) * x": lambda: verify(new_spec("gelu_tanh(acc / {number}) * x")),
            "catgen generate": lambda: generate(new_spec()),
            "catgen.compile in a running process": lambda: catgen.compile(new_spec()).close(),
        }
        print_beside(BASELINE, best_times(contenders))


if __name__ == "__main__":
    main()
