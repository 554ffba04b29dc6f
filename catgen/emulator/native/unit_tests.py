"""Sources that are built for tikicpulib.h.

As with CANN's CPU debug library they are plain C++, in one pass, and so host code and kernels share a module. Only what
kernels alone reach is checked.
"""

import re

from catgen.emulator.native import glue
from catgen.emulator.native.ir import NAME, Function, Module
from catgen.emulator.native.kernels import uses_cube
from catgen.emulator.scanning import edited

_LAUNCHED = re.compile(rf"@_ZN6catemu4testI\w+\(ptr [^@,]*@({NAME})")
_INVOKE = re.compile(r"(?m)^(  (?:%\S+ = )?)invoke (.*)\n +to (label %\S+) unwind label %[^,\s]+(.*)")


def is_unit_test(source: bytes) -> bool:
    """Many a test includes tikicpulib.h only under a macro that the library's CMake target defines."""
    return all(re.search(rb'(?m)^\s*#\s*include\s*["<]' + name, source) for name in (b"tikicpulib.h", b"gtest/gtest.h"))


def _entries(module: Module) -> list[Function]:
    """Where device code starts: a test may also launch a plain function of its own."""
    launched = set(_LAUNCHED.findall(module.text))
    marks = {"kernel", "vector function"}
    return [each for name, each in module.functions.items() if name in launched or marks & {*module.annotations[name]}]


def device_functions(module: Module) -> set[str]:
    kernels = [kernel.name for kernel in _entries(module)]
    device = module.reached(kernels).keys() & module.functions.keys()
    exported = [
        name for name, each in module.functions.items() if glue.is_exported(module, each) and name not in device
    ]
    return device - module.reached([*exported, "llvm.global_ctors"], not_through=kernels).keys() | {*kernels}


def checked_text(module: Module, device: set[str], log: str) -> str:
    """`module` is as yet unoptimised."""
    # Kernels throw nothing, and the checks look only at plain calls.
    edits = [
        (*each.span, _without_unwinding(module, each)) for each in module.functions.values() if each.name in device
    ]
    module = Module(edited(module.text, edits))
    edits, parts = glue.checked_functions(
        module, [module.functions[name] for name in sorted(device)], log, _entries(module)
    )
    text = re.sub(r"(?m)^@llvm.global.annotations = .*", "", edited(module.text, edits))
    if any(uses_cube(module, kernel) for kernel in _entries(module)):
        parts.append('@catemu.cube = internal constant ptr @_ZN6catemu12noteCubeCodeEv, section ".init_array"')
        parts.append('@llvm.compiler.used = appending global [1 x ptr] [ptr @catemu.cube], section "llvm.metadata"')
        parts.append("declare zeroext i1 @_ZN6catemu12noteCubeCodeEv()")
    return "\n".join([text, *parts])


def _without_unwinding(module: Module, function: Function) -> str:
    return _INVOKE.sub(r"\1call \2\4\n  br \3\4", module.text[slice(*function.span)])
