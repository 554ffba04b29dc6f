"""The package's C++, built against torch_npu's real headers by the stand-in SDK, and run."""

import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from kernel_specs import ROOT, make_spec

import catgen
from catgen.sdk.folder import write_sdk

HERE, HEADERS = Path(__file__).parent, ROOT / ".ci/torch-npu/torch_npu/include"


@pytest.mark.skipif(not find_spec("torch") or not HEADERS.exists(), reason="needs torch, and .ci/tools's torch_npu")
def test_pip_builds_the_npu_side_and_it_launches_without_a_wait(tmp_path):
    inputs = {"x": {"dtype": "float16"}, "alpha": {"dtype": "float32", "shape": "scalar"}}
    specs = [
        make_spec("acc + alpha * x", name="added", inputs=inputs),
        make_spec(name="grouped", kernel={"kind": "grouped"}),
    ]
    catgen.package(specs, "on_npu", tmp_path / "a folder")
    (tmp_path / "site/torch_npu/lib").mkdir(parents=True)
    (tmp_path / "site/torch_npu/include").symlink_to(HEADERS)
    torch, python = Path(find_spec("torch").origin).parent, shlex.quote(sys.executable)
    includes = (torch / "include", torch / "include/torch/csrc/api/include", HEADERS, HEADERS / "third_party/acl/inc")
    options = shlex.join([str(HERE / "npu_stand_in.cpp"), *(f"-I{path}" for path in includes), f"-L{torch}/lib"])
    script = f"""set -e
source {shlex.quote(str(write_sdk(tmp_path / "sdk")))}
export PYTHONPATH=$PWD/site:$PYTHONPATH
g++ -std=c++20 -w -shared -fPIC {options} -lc10 -ltorch_cpu -L$ASCEND_HOME_PATH/lib64 -lascendcl \\
    -Wl,-soname,libtorch_npu.so -o site/torch_npu/lib/libtorch_npu.so
{python} -m pip install --quiet --no-build-isolation --no-deps --no-index --target site "./a folder"
nm --dynamic --defined-only site/_on_npu_npu/*kernel.so > symbols
{python} {shlex.quote(str(HERE / "on_stand_in.py"))} site/torch_npu/lib/libtorch_npu.so"""
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "all is well\n"), done.stderr[-6000:]
    symbols = [line.split()[-1] for line in (tmp_path / "symbols").read_text().splitlines() if " " in line]
    assert len(symbols) == 4 and all(symbol.startswith("catgen_op_") for symbol in symbols)
