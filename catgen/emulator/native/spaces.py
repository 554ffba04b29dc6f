"""Checks address spaces, in a pass where `__gm__` and its kin are real. Only errors in device code count."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from catgen.emulator.diagnostics import errors_in
from catgen.emulator.native.ir import Function, Module
from catgen.emulator.native.passes import Passes

_SPACES = ("", "__gm__", "__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__", "__fbuf__")  # by compiler/keywords.h
_ATTRIBUTE = re.compile(r"__attribute__\(\(address_space\((\d)\)\)\)")
_ABOUT_SPACES = re.compile("|".join(("address space", *_SPACES[1:])))
_CAST = re.compile(r"error: reinterpret_cast from '(.*?)'(?: \(aka '(.*?)'\))? to '(.*?)'(?: \(aka '(.*?)'\))? is not")
_TEXT = re.compile(r"error: .*(const char|char const)\b")  # a literal goes into whichever memory it is needed in
_HELP = "help: give the pointer the qualifier of the memory that it points into, such as __gm__ or __ubuf__\n"


def space_errors(passes: Passes, text: str, module: Module, functions: Sequence[Function]) -> Iterator[str]:
    """`functions` are the user's that this core runs."""
    lines: dict[str, list[range]] = defaultdict(list)
    for function in functions:
        first = module.place_in(function)
        places = map(module.place, re.findall(r"  (?:ret|unreachable)\b.*!dbg (!\d+)", function.body))
        last = module.place_in(function, function.body[function.body.rfind("!dbg") :])
        ends = [place.line for place in (first, last, *places) if place.file == first.file]
        lines[first.file].append(range(first.line, max(ends) + 1))
    # Here a launch with a host's pointers fails, and would leave its kernel's template uninstantiated.
    titles = [module.qualified_title(kernel) for kernel in module.kernels if kernel in functions]
    uses = [f"auto catemu_{number} = &{title};" for number, title in enumerate(titles) if "<" in title]
    extra = os.fsencode("\n".join(['\n# 1 "<kernels>"', *uses]).replace("(anonymous namespace)::", ""))
    for error in errors_in(passes.check_spaces(text + extra.decode("latin-1"))):
        where = re.match(r"(.+?):(\d+):\d+: ", error)
        error = _ATTRIBUTE.sub(lambda found: _SPACES[int(found[1])], error)
        is_device = where and any(int(where[2]) in span for span in lines[os.path.normpath(where[1])])
        if is_device and _ABOUT_SPACES.search(error) and not _is_allowed_cast(error) and not _TEXT.search(error):
            yield error + _HELP


def _is_allowed_cast(error: str) -> bool:
    """The NPU compiler lets reinterpret_cast add or drop a qualifier, as clang lets a C cast."""
    cast = _CAST.search(error)
    return cast is not None and not all(_ABOUT_SPACES.search(cast[side + 1] or cast[side]) for side in (1, 3))
