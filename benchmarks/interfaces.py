"""Each job through Python, the C API and the command line: python -m benchmarks.interfaces"""

import itertools
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import catgen
from benchmarks.timing import best_times, print_header, print_row, wait_until_idle
from benchmarks.workloads import ARCHS, INPUTS, Workload, assert_same

TIMER = Path(__file__).with_name("time_operator.cpp")
ACL_TYPES = {"float32": 0, "float16": 1, "int8": 2, "int64": 9, "bfloat16": 27}


def python(*arguments: object) -> str:
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def time_operator(inputs: list[Any], wanted: Any, folder: Path, *options: object, **macros: str) -> float:
    """A warm call's seconds in a C++ program under `catgen run`."""
    tensors = []
    for index, array in enumerate([*inputs, np.zeros_like(wanted)]):
        path = folder / f"{index}.bin"
        array.ravel("K").tofile(path)
        strides = (stride // array.itemsize for stride in array.strides)
        tensors.append(" ".join(map(str, (path, ACL_TYPES[array.dtype.name], array.ndim, *array.shape, *strides))))
    defines = (f"-D{name}={value}" for name, value in macros.items())
    wait_until_idle()
    seconds = float(python("-m", "catgen", "run", TIMER, *options, *defines, "--", *tensors))
    assert_same(np.fromfile(path, wanted.dtype).reshape(wanted.shape), wanted)
    return seconds


def through_library(workload: Workload, arrays: dict[str, Any], wanted: Any, folder: Path) -> float:
    spec = workload.spec(library=True)
    project = catgen.generate(spec, folder / "timed")
    inputs = [arrays[name] for name in ("a", "b", "group_sizes", *spec.inputs) if name in arrays]
    options = (project / "timed_op.cpp", "-I", project, "--arch", spec.arch)
    arguments = ",".join(f"tensor({index})" for index in range(len(inputs) + 1))
    return time_operator(inputs, wanted, folder, *options, LIBRARY="1", OPERATOR="Timed", ARGUMENTS=arguments)


def through_aclnn(workload: Workload, arrays: dict[str, Any], wanted: Any, folder: Path) -> float:
    inputs = [arrays[name] for name in ("a", "b", "x") if name in arrays]
    x3 = "tensor(2)" if "x" in arrays else "nullptr"
    arguments = f'tensor(0),tensor(1),nullptr,{x3},"{workload.fused_op}",4,tensor({len(inputs)})'
    options = ("--arch", workload.arch)
    return time_operator(inputs, wanted, folder, *options, OPERATOR="aclnnFusedMatmul", ARGUMENTS=arguments)


def measure(workload: Workload, folder: Path) -> None:
    arrays, path = workload.arrays(), folder / "timed.toml"
    wanted = workload.with_numpy(arrays)
    path.write_text(catgen.dump(workload.spec()))
    with catgen.compile(path) as kernel:
        assert_same(kernel(**arrays)["d"], wanted)
        calls = {"NumPy": lambda: workload.with_numpy(arrays), "Python": lambda: kernel(**arrays)}
        baseline, call = best_times(calls, rounds=3).values()
    library = through_library(workload, arrays, wanted, folder) / baseline
    aclnn = through_aclnn(workload, arrays, wanted, folder) / baseline if workload.fused_op else ""
    verdict: float | str = ""
    if workload.count == 1:  # `verify` chooses the number of groups itself
        commands = {
            "verify": lambda: python("-m", "catgen", "verify", path, "--shape", workload.title[-1]),
            "cppyy": lambda: python("-c", "import cppyy"),
        }
        verify, cppyy = best_times(commands, rounds=1).values()
        verdict = verify / (cppyy + baseline)
    print_row(*workload.title, 1000 * baseline, call / baseline, library, aclnn, verdict)


def main() -> None:
    print_header("Job", "Chip", "M x N x K", "NumPy, ms", "Python", "Library", "aclnn", "`catgen verify`")
    for workload, arch in zip(INPUTS, itertools.cycle(ARCHS)):
        with tempfile.TemporaryDirectory() as folder:
            measure(replace(workload, arch=arch), Path(folder))


if __name__ == "__main__":
    main()
