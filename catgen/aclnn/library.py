"""Answers an emulated program's call of the operator. host_emulator/src/host/aclnn.cpp runs this module.

The call is JSON on standard input. The answer is a status, the path of the kernel's library and a message.
"""

import json
import os
import sys
from pathlib import Path

import catgen
from catgen.aclnn.rules import INNER, Call, Tensor, Variant, caveat, choose_variant
from catgen.base.errors import CatgenError, OperatorError
from catgen.emulator.cache import cached, digest_of
from catgen.hardware.arch import Arch, arch_named
from catgen.resources import HOST_EMULATOR, TEMPLATES

_ENTRY = """#include "fused_matmul.hpp"

extern "C" int catgen_operator(int64_t m, int64_t n, int64_t k, uint8_t* const* arrays) {
    %(namespace)s::Arguments args;
    args.m = m, args.n = n, args.k = k;
    args.a = arrays[0], args.b = arrays[1], args.out_y = arrays[4];
    %(inputs)s
    void* workspace = nullptr;
    const size_t bytes = %(namespace)s::WorkspaceSize(args);
    if (bytes > 0 && aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS) {
        return 1;
    }
    const auto status = %(namespace)s::Launch(args, static_cast<uint8_t*>(workspace), nullptr);
    const bool failed = aclrtSynchronizeStream(nullptr) != ACL_SUCCESS || status != Catlass::Status::kSuccess;
    return (workspace && aclrtFree(workspace) != ACL_SUCCESS) || failed;
}
"""


def operator_library(variant: Variant, bias_dtype: str, arch: Arch) -> Path:
    from catgen.emulator.headers import wheel_headers

    def build(folder: Path) -> None:
        from catgen.aclnn.kernels import operator_spec
        from catgen.emulator import Scratch, UserSources
        from catgen.emulator.native.linking import link, runtime_folder
        from catgen.project import generate

        scratch = Scratch()
        spec = operator_spec(variant, arch.name, bias_dtype)
        source = generate(spec, scratch.path / spec.name) / "entry.asc"
        inputs = [f"args.in_{name} = arrays[{at}];" for at, name in ((2, "bias"), (3, "x3")) if name in spec.inputs]
        source.write_text(_ENTRY % {"namespace": f"catgen_{spec.name}", "inputs": " ".join(inputs)})
        (entry,) = UserSources((source,), arch, headers).objects(scratch.path)
        link([entry.path, "-Wl,-Bsymbolic"], folder / "operator.so", runtime_folder(), shared=True)

    headers = wheel_headers()
    generator = (path.read_text() for path in sorted(Path(catgen.__file__).parent.rglob("*.py")))
    key = digest_of([TEMPLATES, HOST_EMULATOR], repr((variant, bias_dtype, arch, headers.description)), *generator)
    return cached("operator", key, build) / "operator.so"


def _answer(text: str) -> tuple[int, str, str]:
    request = json.loads(text)
    tensors = {
        name: (given := request[name]) and Tensor(given["dtype"], tuple(given["shape"]), given["format"])
        for name in ("x1", "x2", "bias", "x3", "y")
    }
    call = Call(op=request["op"], cube_math_type=request["cube_math_type"], **tensors)
    try:
        variant, arch = choose_variant(call), arch_named(f"dav-{request['architecture']}")
        is_empty = call.y and 0 in call.y.shape
        library = "" if is_empty else operator_library(variant, call.bias.dtype if call.bias else "float32", arch)
        return 0, str(library), caveat(call)
    except OperatorError as error:
        return error.code, "", error.cause
    except (CatgenError, OSError) as error:
        return INNER, "", str(error)


if __name__ == "__main__":
    answer = _answer(sys.stdin.buffer.read().decode(errors="replace"))
    sys.stdout.buffer.write(b"\0".join(os.fsencode(str(field)) for field in answer))
