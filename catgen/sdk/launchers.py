"""The `aclrtlaunch_<kernel>` functions and headers that `ascendc_library` gives to plain C++."""

import tempfile
from dataclasses import replace
from pathlib import Path

from catgen.base.files import write_file
from catgen.emulator.native.objects import Exported, Object, compile_unit
from catgen.emulator.native.parameters import Declared
from catgen.emulator.native.passes import Unit
from catgen.emulator.tools import run_tool

_TYPES = {"float16": "_Float16", "bfloat16": "uint16_t", "float32": "float", "float64": "double", "bool": "bool"}
_HEADER = """// Written by catgen's stand-in SDK.
#pragma once

#include "acl/acl.h"

#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif

%s;
"""


def with_launchers(compiled: Object, headers: Path, scratch: Path) -> Object:
    """A template, or a kernel in a namespace, has none: only `<<<>>>` launches that."""
    kernels = [kernel for kernel in compiled.kernels if kernel.title.isidentifier()]
    headers.mkdir(parents=True, exist_ok=True)
    for kernel in kernels:
        write_file(headers / f"aclrtlaunch_{kernel.title}.h", _HEADER % _declaration(kernel))
    folder = Path(tempfile.mkdtemp(dir=scratch))
    includes = '#include "acl/acl.h"\n#include "catemu/runtime.h"\n'
    # A name that no file has keeps this out of findings, which then show the caller's line.
    (folder / "launchers.cpp").write_text('#line 1 "<launchers>"\n' + includes + "".join(map(_definition, kernels)))
    launchers = compile_unit(Unit(folder / "launchers.cpp", None), scratch)
    run_tool("ld", "-r", compiled.path, launchers.path, "-o", folder / "both.o")
    return replace(compiled, path=folder / "both.o")


def _type(parameter: Declared) -> str:
    """As with CANN, a struct is given by its address on the host."""
    if parameter.is_pointer or not parameter.is_number:
        return "void*"
    return _TYPES.get(parameter.type, f"{parameter.type}_t")


def _declaration(kernel: Exported) -> str:
    own = "".join(f", {_type(each)} argument{number}" for number, each in enumerate(kernel.parameters))
    return f'extern "C" uint32_t aclrtlaunch_{kernel.title}(uint32_t blocks, aclrtStream stream{own})'


def _definition(kernel: Exported) -> str:
    copies = []
    for number, each in enumerate(kernel.parameters):
        name = f"argument{number}"
        if each.is_pointer or each.is_number or each.in_memory:
            copies.append(f"&{name}, sizeof {name}")
        else:
            copies += [f"(char*){name} + {at}, {min(each.size - at, 8)}" for at in (0, 8)[: each.slots]]
    lines = [f'extern "C" const catemu::Kernel {kernel.descriptor};', f"{_declaration(kernel)} {{"]
    lines.append(f"alignas(16) char slots[{len(copies) + 1}][catemu::slotBytes] = {{}};")
    lines += [f"__builtin_memcpy(slots[{slot}], {source});" for slot, source in enumerate(copies)]
    lines += ["catemu::catemu_configure(blocks, stream);", f"catemu::catemu_launch(&{kernel.descriptor}, slots);"]
    return "\n".join([*lines, "return 0;", "}", ""])
