"""Finds a kernel that was taken for a vector kernel, and reaches the cube through another source.

Only the link sees that, so each object notes in its .comment section what its device code calls in others.
"""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

from catgen.emulator.native.glue import is_exported
from catgen.emulator.native.ir import Module, is_supplied
from catgen.emulator.native.kernels import stated_type, uses_cube

_CUBE = "+cube"


def reach_notes(cube: Module) -> str:
    """In LLVM's language, from the cube core's module."""
    notes = []
    for name, function in cube.functions.items():
        if function in cube.kernels and not stated_type(cube, function) and not uses_cube(cube, function):
            caller = f"kernel {quote(cube.qualified_title(function), errors='surrogateescape')}"
        elif is_exported(cube, function):
            caller = f"function {quote(name)}"
        else:
            continue
        callees = [quote(each) for each in cube.reached([name]) if each in cube.declared and not is_supplied(each)]
        if callees := [_CUBE] if uses_cube(cube, function) else callees:
            notes.append(f'module asm ".ident \\22catgen: {caller} calls {" ".join(callees)}\\22"\n')
    return "".join(notes)


def mistyped_kernels(objects: Iterable[bytes]) -> Iterator[str]:
    pattern = rb"catgen: (kernel|function) ([!-~]+) calls ([ -~]+)"
    notes = [[part.decode() for part in note] for content in objects for note in re.findall(pattern, content)]
    functions = {name: set(callees.split()) for kind, name, callees in notes if kind == "function"}
    on_cube = {_CUBE}
    while more := {name for name, callees in functions.items() if callees & on_cube} - on_cube:
        on_cube |= more
    return (unquote(name) for kind, name, callees in notes if kind == "kernel" and on_cube & set(callees.split()))
