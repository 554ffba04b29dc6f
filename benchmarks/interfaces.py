"""Each job through Python, PyTorch, the C API and the command line: python -m benchmarks.interfaces [WORD...]"""

import importlib
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

import catgen
from benchmarks.families import Example
from benchmarks.timing import best_times, picked, print_header, print_row, wait_until_idle
from benchmarks.workloads import ARCHS, INPUTS, Workload, assert_same
from catgen.runner.tensors import as_array, as_tensor

Arrays = dict[str, Any]
TIMER = Path(__file__).with_name("time_operator.cpp")
ACL_TYPES = {
    **{"float32": 0, "float16": 1, "int8": 2, "int32": 3, "int64": 9},
    **{"bfloat16": 27, "int4": 29, "float8_e4m3fn": 36},
}
JOBS = [
    *(replace(job, arch=arch) for job, arch in zip(INPUTS, itertools.cycle(ARCHS))),
    Example("w4a16", (700, 3072, 2304)),
    Example("w4a16", (2, 384, 256), "atlas_a2"),
    Example("w4a8", (1300, 1792, 2816), "atlas_a2"),
    Example("block_fp8", (600, 2816, 3072)),
    Example("rms_norm", (5000, 3584), "atlas_a2"),
    Example("rms_norm", (3, 896)),
    Example("add_rms_norm_quant", (2200, 7168)),
    Example("softmax", (130, 151936), "atlas_a2"),
    Example("causal_gqa", (2, 1100, 1300), "atlas_a2"),
    Example("causal_gqa", (1, 1, 70)),
]
_package_numbers = itertools.count()


def python(*arguments: object) -> str:
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def time_operator(spec: catgen.Spec, given: Arrays, wanted: Arrays, folder: Path, *options: object) -> float:
    """A warm call's seconds in a C++ program under `catgen run`. Its tensors are the given arrays, then the outputs."""
    tensors, transposed = [], {it.name for it in spec.signature.given if it.layout == "transposed"}
    for name, array in (given | wanted).items():
        if not np.isscalar(array):
            (np.zeros_like(array) if name in wanted else catgen.pack(spec, name, array)).tofile(folder / name)
            view = array.T.copy() if name in transposed else array
            strides = (stride // view.itemsize for stride in view.strides)
            words = (folder / name, ACL_TYPES[view.dtype.name], view.ndim, *view.shape, *strides)
            tensors.append(" ".join(map(str, words)))
    wait_until_idle()
    seconds = float(python("-m", "catgen", "run", TIMER, "--arch", spec.arch, *options, "--", *tensors))
    assert_same({name: np.fromfile(folder / name, it.dtype).reshape(it.shape) for name, it in wanted.items()}, wanted)
    return seconds


def through_library(spec: catgen.Spec, given: Arrays, wanted: Arrays, folder: Path) -> float:
    project = catgen.generate(spec.model_copy(update={"library": True}), folder / "timed")
    numbers = itertools.count()
    arguments = (str(it) if np.isscalar(it) else f"tensor({next(numbers)})" for it in (given | wanted).values())
    macros = ("-DLIBRARY", "-DOPERATOR=Timed", f"-DARGUMENTS={','.join(arguments)}")
    return time_operator(spec, given, wanted, folder, project / "timed_op.cpp", "-I", project, *macros)


def through_aclnn(job: Workload, given: Arrays, wanted: Arrays, folder: Path) -> float:
    x3 = "tensor(2)" if "x" in given else "nullptr"
    arguments = f'tensor(0),tensor(1),nullptr,{x3},"{job.fused_op}",4,tensor({len(given)})'
    return time_operator(job.spec(), given, wanted, folder, "-DOPERATOR=aclnnFusedMatmul", f"-DARGUMENTS={arguments}")


def torch_call(spec: catgen.Spec, given: Arrays, wanted: Arrays, folder: Path) -> Callable[[], object]:
    """A package's op on CPU tensors. As in a model, they are packed once."""
    name = f"timed_{next(_package_numbers)}"
    sys.path.append(str(catgen.package([spec], name, folder / name)))
    pack, op = importlib.import_module(name).pack, getattr(torch.ops, name).timed
    values = [
        it if np.isscalar(it) else pack("timed", key, as_tensor(it.astype(np.int8) if it.dtype.name == "int4" else it))
        for key, it in given.items()
    ]
    results = op(*values) if len(wanted) > 1 else (op(*values),)
    assert_same({key: as_array(key, it) for key, it in zip(wanted, results, strict=True)}, wanted)
    return lambda: op(*values)


def measure(job: Workload | Example, folder: Path) -> None:
    spec, arrays, path = job.spec(), job.arrays(), folder / "timed.toml"
    given = {tensor.name: arrays[tensor.name] for tensor in spec.signature.given}
    wanted = {name: np.ascontiguousarray(array) for name, array in job.with_numpy(given).items()}
    path.write_text(catgen.dump(spec))
    with catgen.compile(path) as kernel:
        assert_same(kernel(**given), wanted)
        calls = {
            "NumPy": lambda: job.with_numpy(given),
            "Python": lambda: kernel(**given),
            "PyTorch": torch_call(spec, given, wanted, folder),
        }
        baseline, *times = best_times(calls, rounds=5).values()
    cells: list[float | str] = [time / baseline for time in (*times, through_library(spec, given, wanted, folder))]
    has_aclnn = isinstance(job, Workload) and job.fused_op
    cells.append(through_aclnn(job, given, wanted, folder) / baseline if has_aclnn else "")
    commands = {
        "verify": lambda: python("-m", "catgen", "verify", path, "--shape", job.title[-1]),
        "cppyy": lambda: python("-c", "import cppyy"),
    }
    verify, cppyy = best_times(commands, rounds=2).values()
    cells.append("" if spec.program.stack else verify / (cppyy + baseline))  # `verify` chooses the number of groups
    print_row(*job.title, 1000 * baseline, *cells)


def main() -> None:
    print_header("Job", "Chip", "Shape", "NumPy, ms", "Python", "PyTorch", "Library", "aclnn", "`catgen verify`")
    for job in picked(JOBS):
        with tempfile.TemporaryDirectory() as folder:
            measure(job, Path(folder))


if __name__ == "__main__":
    main()
