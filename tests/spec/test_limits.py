"""Past a stated limit there is a quick refusal. Each case runs in a process with little memory and time."""

import os
import resource
import subprocess
import sys

import pytest
from kernel_specs import ROOT, make_spec

import catgen
from catgen.kernels import make_plan
from catgen.runner import memory

HEAD = 'name = "k"\na.dtype = "fp16"\nb.dtype = "fp16"\n'
OUTPUT = HEAD + 'outputs.d = { dtype = "fp16", expr = "%s" }\n'
GIB = 1 << 30


def capped(*arguments, size=GIB // 2, seconds=10):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (size, size))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(ROOT / "tests")}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=environment, preexec_fn=cap, capture_output=True, text=True)


@pytest.fixture(scope="module")
def built():
    """The emulator's first build takes minutes, which no cap would allow."""
    catgen.compile(make_spec("acc * 2")).close()


def assert_refused(run, words):
    assert run.returncode == 2 and run.stderr.startswith("error:"), run.stderr[-2000:]
    assert words in run.stderr and len(run.stderr) < 2000


def doubling(count):
    return "".join(f'values.v{i + 1} = "v{i} * v{i}"\n' for i in range(count)).replace("v0", "acc")


SPECS = {
    "dotted key": (HEAD + "x." * 400_000 + "x = 1", "more than 32 parts"),
    "nested tables": (HEAD + "x = " + "{x=" * 200_000, "nest too deep"),
    "faults": (HEAD + "".join(f"inputs.x{i} = 1\n" for i in range(30_000)), "more"),
    "length": (OUTPUT % ("acc" + "+1" * 400_000), "the limit is 100000"),
    "long name": (OUTPUT % ("x" * 99_000), "unknown name"),
    "brackets": (OUTPUT % ("relu(" * 19_000), "nest more than 1000"),
    "ops": (OUTPUT % "v20000" + doubling(20_000), "the limit is 2000"),
    "paths": (OUTPUT % "v2000" + doubling(2000) + 'epilogue.visitor = "tree"', "more than 100 nodes"),
    "tile": (OUTPUT % "acc" + 'mmad.l1_tile = "2000000000x2000000000x2000000000"', "mmad.l1_tile"),
}


@pytest.mark.parametrize("case", SPECS)
def test_a_spec_past_a_limit_is_refused(case, tmp_path):
    text, words = SPECS[case]
    (tmp_path / "spec.toml").write_text(text)
    assert_refused(capped("-m", "catgen", "generate", tmp_path / "spec.toml", "-o", tmp_path / "p"), words)
    assert not (tmp_path / "p").exists()


def test_a_huge_file_is_not_read(tmp_path):
    with (tmp_path / "spec.toml").open("wb") as file:
        file.truncate(4 * GIB)
    assert_refused(capped("-m", "catgen", "explain", tmp_path / "spec.toml"), "the limit is 1048576 bytes")


@pytest.mark.parametrize(("shape", "words"), [("99999x99999x1", "the limit is"), ("23000x23000x1", "GiB of memory")])
def test_verify_refuses_a_shape_that_is_too_large(shape, words, built):
    assert_refused(capped("-m", "catgen", "verify", "examples/matmul_add.toml", "--shape", shape, size=3 * GIB), words)


CALLS = """
import numpy as np, pytest, catgen
from kernel_specs import make_spec

def ones(*shape):
    return np.broadcast_to(np.float16(1), shape)

with catgen.compile(make_spec("acc * 2", out="int8")) as kernel:
    for (m, n, k), words in {
        (1, 1, 2**31 - 1): "GiB of memory",  # operands that take no memory until they are copied
        (24000, 24000, 1): "workspace takes 2.1 GiB",
        (50000, 50000, 1): "d would have shape",
        (1, 1, 2**31): "a would have shape",
    }.items():
        with pytest.raises(catgen.InputError, match=words):
            kernel(a=ones(m, k), b=ones(k, n))
    assert (kernel(a=ones(5, 7), b=ones(7, 3))["d"] == 14).all()
"""


def test_a_call_refuses_a_shape_that_is_too_large_and_the_next_one_works(built):
    run = capped("-c", CALLS, size=3 * GIB)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("0::/pod/job", {"pod/memory.max": "5000", "pod/memory.stat": "anon 900\nfile 3000\nshmem 100\nanon_thp 7",
                         "pod/job/memory.max": "max"}),
        ("4:memory:/outside", {"memory/memory.limit_in_bytes": "5000", "memory/memory.stat": "total_rss 1000"}),
    ],
    ids=["version 2", "version 1"],
)  # fmt: skip
def test_a_container_has_less_memory_than_its_machine(line, files, tmp_path, monkeypatch):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    files |= {"proc/self/cgroup": line, "proc/meminfo": "MemAvailable:   9 kB", "proc/self/status": "VmSize: 0 kB"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory, "_SYSTEM", tmp_path)
    assert memory.available_bytes() == 4000
    (tmp_path / "proc/self/cgroup").write_text("")
    assert memory.available_bytes() == 9 * 1024


def test_the_padding_of_prepacked_weights_counts(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: GIB // 2)
    shape = {"m": 1, "n": 1 << 23, "k": 1}
    memory.require_memory(make_plan(make_spec()), shape)
    with pytest.raises(catgen.InputError, match="of memory"):
        memory.require_memory(make_plan(make_spec(b={"dtype": "float16", "layout": "zN"})), shape)


REWRITES = """
from fuzz.test_rewriter import everything
for unit in ("/* ", 'R"(', "k<<<1>>>();", "int main() {", "__global__ void k() {", 'extern "C" ', "__simd_vf__ ",
             " ", "x", "namespace n {;", "{};", "[[", ">::k<<<1>>>()"):
    everything("__global__ " + unit * (150_000 // len(unit)) + ";")
"""


def test_no_source_takes_the_rewriter_quadratic_time():
    run = capped("-c", REWRITES, seconds=40)
    assert run.returncode == 0, run.stderr
