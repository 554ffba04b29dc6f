"""What a conda environment lacks or does differently, imitated on any Python."""

import os
import subprocess
import sys

import numpy as np
import pytest

import catgen
from catgen.emulator import jit, toolchain
from catgen.hardware.arch import ASCEND950
from catgen.resources import EXAMPLES

SPEC = EXAMPLES / "matmul_add.toml"


def test_a_python_built_for_an_old_c_library(monkeypatch):
    for name in ("memfd_create", "pidfd_open", "copy_file_range"):
        monkeypatch.delattr(os, name, raising=False)
    ones = np.ones((16, 16), np.float16)
    with catgen.compile(EXAMPLES / "matmul_sigmoid.toml") as kernel:
        (result,) = kernel(a=ones, b=0 * ones).values()
    assert (result == 0.5).all()


@pytest.mark.parametrize("library", ["runtime", "replay"])
def test_an_older_cpp_library_comes_first(tmp_path, library):
    old = tmp_path / "libstdc++.so.6"
    subprocess.run(["gcc", "-shared", f"-Wl,-soname,{old.name}", "-x", "c", os.devnull, "-o", old], check=True)
    tools = jit.prepare(ASCEND950.number)
    # The replay loads into the caller, where NumPy has brought that library in.
    loaded = [tools.runtime] if library == "runtime" else [old, toolchain.replay_library()]
    script = "import ctypes, sys; [ctypes.CDLL(path, ctypes.RTLD_GLOBAL) for path in sys.argv[1:]]"
    subprocess.run([sys.executable, "-c", script, *loaded], env={"LD_LIBRARY_PATH": tmp_path}, check=True)


def test_the_systems_compiler_comes_before_condas(process, tmp_path):
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "bin").mkdir()
    for name in ("g++", "c++"):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/called\nexit 1\n")
        (tmp_path / "bin" / name).chmod(0o755)
    done = process("verify", SPEC, "--shape", "16x16x16", environment={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    assert (done.returncode, (tmp_path / "called").exists()) == (0, False), done.stderr
