"""CANN's many names for parts of kernel_operator.h, which clang sees as other names of that one file."""

import json
import re
from pathlib import Path

from catgen.resources import HOST_EMULATOR

FOLDER = "/catgen-header-names"  # which exists only for clang
_PARTS = re.compile(r"(reg_compute/)?kernel_\w+\.h|utils/(std|base|debug)/\w+\.h")
# Those of the devkit's inner folders and of its CPU debug library that operators include.
_OTHERS = (
    "kernel_log.h kernel_utils.h kernel_event.h kernel_macros.h kernel_reg.h kernel_fp16.h kernel_bf16.h stub_def.h "
    "stub_fun.h impl/dav_c220/kernel_operator_reg_others_impl.h"
)
_MOVED = {
    "tiling/template_argument.h": "utils/tiling/template_argument.h",
    "platform/platform_ascendc.h": "tiling/platform/platform_ascendc.h",
}


def overlay(kernel_operator: Path) -> str:
    """The text of a file for -ivfsoverlay."""
    parts = [name for name in (HOST_EMULATOR / "cann_headers.txt").read_text().split() if _PARTS.fullmatch(name)]
    names = [*parts, *_OTHERS.split(), *(f"basic_api/{name}" for name in parts if not name.startswith("utils/"))]
    names += [name.replace("utils/", start) for name in parts if name.startswith("utils/") for start in ("", "lib/")]
    files = dict.fromkeys(names, kernel_operator) | {
        old: HOST_EMULATOR / "include" / new for old, new in _MOVED.items()
    }
    roots = [{"name": f"{FOLDER}/{name}", "type": "file", "external-contents": str(to)} for name, to in files.items()]
    return json.dumps({"version": 0, "roots": roots}, ensure_ascii=False)
