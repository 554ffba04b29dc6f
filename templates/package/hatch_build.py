"""Builds the NPU's side of the wheel, where CANN and torch_npu are there. Elsewhere the wheel is pure Python."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_FIND_TORCH = """
import importlib.util, json
if npu := importlib.util.find_spec("torch_npu"):
    import torch
    folders = {"TORCH_DIR": torch.__path__[0], "TORCH_NPU_DIR": list(npu.submodule_search_locations)[0]}
    print(json.dumps({**folders, "TORCH_CXX11_ABI": int(torch.compiled_with_cxx11_abi())}))
"""


@functools.cache
def _torch_settings() -> dict[str, Any]:
    """The kernels must fit the torch that is installed. pip hides that from a build by PYTHONPATH, which -E ignores."""
    environment = {**os.environ, "TORCH_DEVICE_BACKEND_AUTOLOAD": "0"}
    for flags in ([], ["-E"]) if os.environ.get("ASCEND_HOME_PATH") else ():
        if found := subprocess.check_output([sys.executable, *flags, "-c", _FIND_TORCH], env=environment).strip():
            return json.loads(found.splitlines()[-1])
    return {}


class NpuHook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        catlass = [] if os.environ.get("CATLASS_HOME") else [self.config["catlass"]]
        return ["cmake>=3.16", *catlass] if _torch_settings() else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if not _torch_settings():
            self.app.display_warning("CANN or torch_npu is not here, so these ops will serve only CPU tensors")
            return
        wheel = self.config["catlass"].partition("=")[0]
        catlass = os.environ.get("CATLASS_HOME") or metadata.distribution(wheel).locate_file("catlass")
        settings = {**_torch_settings(), "CATLASS_HOME": Path(str(catlass)).resolve(), "CMAKE_BUILD_TYPE": "Release"}
        cmake, build, libraries = [sys.executable, "-m", "cmake"], self._scratch.name, f"{self._scratch.name}/installed"
        options = [f"-D{name}={value}" for name, value in settings.items()]
        subprocess.check_call([*cmake, "-S", self.root, "-B", build, *options])
        subprocess.check_call([*cmake, "--build", build, "--parallel", str(os.cpu_count() or 1)])
        subprocess.check_call([*cmake, "--install", build, "--prefix", libraries])
        build_data["force_include"][libraries] = f"_{self.config['package']}_npu"
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
