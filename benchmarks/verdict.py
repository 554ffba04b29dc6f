"""How long a new spec waits for its verdict, beside starting cppyy: python -m benchmarks.verdict [PART OF A TITLE]"""

import itertools
import os
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

import catgen
from benchmarks.timing import best_times, print_header, print_row

BASELINE = "`import cppyy`"
ROUNDS = 5
HALF, BRAIN = {"dtype": "float16"}, {"dtype": "bfloat16"}
MATMUL = {"a": HALF, "b": HALF, "inputs": {"x": HALF}}
A2 = {"arch": "atlas_a2"}
GELU = "gelu_tanh(acc / {c}) * x"
NORM = "x * rsqrt(row_mean(x * x) + 1 / {c}) * (1 + gain)"
ROWS = {"inputs": {"x": HALF, "gain": HALF | {"shape": "n"}}}
ATTENTION = {"attention": HALF | {"heads": 6, "kv_heads": 2, "head_dim": 64, "mask": "kv_index <= q_index"}}
INT4 = {"dtype": "int4", "scale": HALF | {"block": [64, 1]}}
FP8 = {"dtype": "float8_e4m3fn", "scale": {"dtype": "float32", "block": [128, 128]}}
MNK, MN, KEYS = "256x512x1024", "256x1024", "1x128x512"
# The output's formula, the rest of the spec, and a shape to ask for.
FAMILIES: dict[str, tuple[str, dict[str, Any], str]] = {
    "`acc + x`": ("acc + x", MATMUL, MNK),
    "`gelu_tanh(acc / c) * x`": (GELU, MATMUL, MNK),
    "GELU on Atlas A2": (GELU, MATMUL | A2, MNK),
    "GELU in bfloat16": (GELU, {"a": BRAIN, "b": BRAIN, "inputs": {"x": BRAIN}}, MNK),
    "GELU with split K": (GELU, MATMUL | {"kernel": {"kind": "split_k"}}, MNK),
    "GELU in groups": (GELU, MATMUL | {"kernel": {"kind": "grouped"}}, MNK),
    "GELU with three `shapes`": (GELU, MATMUL | {"shapes": ["2x3072x3072", "96x3072x3072", "3072x3072x3072"]}, MNK),
    "FP8 with block scales": (GELU, MATMUL | {"a": FP8, "b": FP8}, MNK),
    "int4 weights on Atlas A2": (GELU, MATMUL | A2 | {"b": INT4}, MNK),
    "RMSNorm": (NORM, ROWS, MN),
    "RMSNorm on Atlas A2": (NORM, ROWS | A2, MN),
    "Causal attention": ("acc / {c}", ATTENTION, KEYS),
    "Causal attention on Atlas A2": ("acc / {c}", ATTENTION | A2, KEYS),
}
_constants = itertools.count(3, 2)


def python(*arguments: object) -> None:
    as_installed = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL, env=as_installed)


def measure(formula: str, fields: dict[str, Any], shape: str, directory: Path) -> dict[str, float]:
    def unseen() -> catgen.Spec:
        outputs = {"d": HALF | {"expr": formula.format(c=next(_constants))}}
        return catgen.Spec(name=f"unseen_{uuid.uuid4().hex[:8]}", outputs=outputs, **fields)

    def spec_file() -> Path:
        spec = unseen()
        (path := directory / f"{spec.name}.toml").write_text(catgen.dump(spec))
        return path

    projects = [catgen.generate(spec := unseen(), directory / spec.name) for _ in range(ROUNDS)]
    contenders = {
        BASELINE: lambda: python("-c", "import cppyy"),
        "`generate`": lambda: python("-m", "catgen", "generate", path := spec_file(), "-o", path.with_suffix("")),
        "`verify --shape`": lambda: python("-m", "catgen", "verify", spec_file(), "--shape", shape),
        "`verify`": lambda: python("-m", "catgen", "verify", spec_file()),
        "`verify DIR --shape`": lambda: python("-m", "catgen", "verify", projects.pop(), "--shape", shape),
        "`compile` in a sweep": lambda: catgen.compile(unseen()).close(),
    }
    return best_times(contenders, ROUNDS)


def main(part: str = "") -> None:
    with tempfile.TemporaryDirectory() as directory:
        for index, title in enumerate(title for title in FAMILIES if part in title):
            times = measure(*FAMILIES[title], Path(directory))
            if index == 0:
                print_header("Spec", *times)
            baseline = times.pop(BASELINE)
            print_row(title, f"{baseline:.2f} s", *(seconds / baseline for seconds in times.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
