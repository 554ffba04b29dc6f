"""CANN's many names for parts of kernel_operator.h, which clang sees as other names of that one file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from catgen.resources import HOST_EMULATOR

FOLDER = "/catgen-header-names"  # which exists only for clang
_PARTS = re.compile(r"(reg_compute/)?kernel_\w+\.h|utils/(std|base|debug)/\w+\.h")
# Those of the devkit's inner folders and of its CPU debug library that operators include.
_OTHERS = (
    "kernel_log.h kernel_utils.h kernel_event.h kernel_macros.h kernel_reg.h kernel_fp16.h kernel_bf16.h stub_def.h "
    "stub_fun.h impl/dav_c220/kernel_operator_reg_others_impl.h"
)
_HIGH_LEVEL = re.compile(
    r"adv_api/((?:activation|filter|index|math|normalization|pad|quantization|reduce|select|sort|transpose|utils)/\w+\.h"
    r"|kernel_api\.h|tiling_api\.h)"
)
# CANN keeps the folder that each of these functions once had to itself.
_OLD_FOLDERS = re.compile(
    r"\w+/(?:kernel_operator_)?(?:log|simple_?)?(arithprogression|ascend_\w*quant|(?:batch|deep|layer|rms)norm(?:grad)?"
    r"|broadcast|dropout|gelu|init_global_memory|mean|normalize|reglu|sigmoid|silu|softmax|sum|swiglu|swish|topk"
    r"|welfordfinalize|xor)(?:beta|_?flashv\d|_flash|_?grad)?(?:_intf)?\.h"
)
_MOVED = {
    **{f"matmul/{name}.h": f"lib/matmul/{name}.h" for name in ("matmul", "matmul_intf", "matmul_config", "tiling")},
    "lib/matrix/matmul/tiling.h": "lib/matmul/tiling.h",
    "tiling/template_argument.h": "utils/tiling/template_argument.h",
    "platform/platform_ascendc.h": "tiling/platform/platform_ascendc.h",
    "register/op_def_registry.h": "register/framework.h",
    "register/op_impl_registry.h": "register/framework.h",
    "graph/ge_error_codes.h": "register/framework.h",
    "exe_graph/runtime/shape.h": "register/framework.h",
    "exe_graph/runtime/tiling_context.h": "register/framework.h",
}


def overlay(kernel_operator: Path) -> str:
    """The text of a file for -ivfsoverlay."""
    parts = [name for name in (HOST_EMULATOR / "cann_headers.txt").read_text().split() if _PARTS.fullmatch(name)]
    names = [*parts, *_OTHERS.split(), *(f"basic_api/{name}" for name in parts if not name.startswith("utils/"))]
    names += [name.replace("utils/", start) for name in parts if name.startswith("utils/") for start in ("", "lib/")]
    files = dict.fromkeys(names, kernel_operator) | {
        old: HOST_EMULATOR / "include" / new for old, new in _MOVED.items()
    }
    for name, is_hosts in _high_level():
        files[name] = HOST_EMULATOR / "include/tiling/tiling_api.h" if is_hosts else kernel_operator
    roots = [{"name": f"{FOLDER}/{name}", "type": "file", "external-contents": str(to)} for name, to in files.items()]
    return json.dumps({"version": 0, "roots": roots}, ensure_ascii=False)


def _high_level() -> Iterator[tuple[str, bool]]:
    """Each name of a header of the high-level API, and whether it is the host's."""
    for name in _HIGH_LEVEL.findall((HOST_EMULATOR / "cann_headers.txt").read_text()):
        is_hosts = "tiling" in name or name == "utils/types.h"
        starts = ["adv_api/", "lib/", *(["tiling/"] if is_hosts else [""] if "_intf" not in name else [])]
        yield from ((start + name, is_hosts) for start in starts)
        if old := _OLD_FOLDERS.fullmatch(name):
            yield f"lib/{old[1]}/{name.partition('/')[2]}", False
