"""Checks address spaces, in a pass where `__gm__` and its kin are real. Only errors in device code count."""

import linecache
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from catgen.emulator.diagnostics import errors_in
from catgen.emulator.native.ir import Function, Module
from catgen.emulator.native.passes import Passes
from catgen.emulator.native.rules import Violation
from catgen.emulator.native.space_overloads import SPACES

_ATTRIBUTE = re.compile(r"__attribute__\(\(address_space\((\d)\)\)\)")
_ABOUT_SPACES = re.compile("|".join(("address space", *SPACES[1:])))
_CAST = re.compile(r"error: reinterpret_cast from '(.*?)'(?: \(aka '(.*?)'\))? to '(.*?)'(?: \(aka '(.*?)'\))? is not")
_TEXT = re.compile(r"error: .*(const char|char const)\b")  # a literal goes into whichever memory it is needed in
# Numbers to the NPU compiler, which loads and stores them in any memory. Here they are structs.
_NUMBER = r"(?:bfloat16_t|hifloat8_t|float[48]_\w+_t|int4x2_t)"
_ANY_SPACE = f"(?:{'|'.join(SPACES[1:])})"
_LOAD = re.compile(
    rf"(?:from|types?|and|expression) \(?(?:'[^']*' \(aka )?'(?:const |volatile )*{_ANY_SPACE} {_NUMBER}'"
)
_IMPLICIT_COPY = re.compile(r"(?m)^(.+?):(\d+):\d+: note: .*the implicit copy .*address space")
_HELP = "help: give the pointer the qualifier of the memory that it points into, such as __gm__ or __ubuf__\n"
_STRUCT_HELP = "help: a struct is not copied between memories as a whole, so copy its members one by one\n"
_REFERENCE_HELP = "help: a reference cannot bind to another memory, so copy the value to a local variable first\n"
# What the functions' own types must be. A space is -1 for what is no pointer.
_SIGNATURES = """
template <class T> constexpr int catemu_space = -1;
template <class T> constexpr int catemu_space<T*> = 0;
template <class T> constexpr int catemu_space<__gm__ T*> = 1;
template <class T> constexpr int catemu_space<__ubuf__ T*> = 2;
template <class T> constexpr int catemu_space<__cbuf__ T*> = 3;
template <class T> constexpr int catemu_space<__ca__ T*> = 4;
template <class T> constexpr int catemu_space<__cb__ T*> = 5;
template <class T> constexpr int catemu_space<__cc__ T*> = 6;
template <class T> constexpr int catemu_space<__fbuf__ T*> = 7;
template <class F> struct catemu_signature;
template <class R, class... P> struct catemu_signature<R (*)(P...)> {
    static constexpr bool kernel = ((catemu_space<P> <= 1) && ...);
    static constexpr bool vector = ((catemu_space<P> == -1 || catemu_space<P> == 2) && ...);
    static constexpr bool result = __is_void(R);
};
"""
_DEMANDS = {
    "kernel": ("kernel", "a kernel's pointers cannot point into a core's own memories", "pass pointers into GM"),
    "vector": ("vector function", "a vector function's pointers must point into UB", "declare them __ubuf__"),
    "result": ("vector function", "a vector function cannot return a value", "store it through a __ubuf__ pointer"),
}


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
    demands = dict(_demands(module, functions))
    extra = "\n".join(['\n# 1 "<kernels>"', *uses, _SIGNATURES, *demands]).replace("(anonymous namespace)::", "")
    errors = list(errors_in(passes.check_spaces(text + os.fsencode(extra).decode("latin-1"))))
    # Where a title names nothing, clang goes on with a function of a like name.
    guessed = {found[1] for error in errors if (found := re.match(r"<kernels>:(\d+):.*did you mean", error))}
    for error in errors:
        if broken := re.match(r"<kernels>:(\d+):.*static.assert.* failed.*demand (\d+)", error):
            if broken[1] not in guessed:
                yield str(list(demands.values())[int(broken[2])])
            continue
        where = re.match(r"(.+?):(\d+):\d+: ", error)
        error = _ATTRIBUTE.sub(lambda found: SPACES[int(found[1])], error)
        is_device = where and any(int(where[2]) in span for span in lines[os.path.normpath(where[1])])
        is_launch = where and "<<<" in linecache.getline(where[1], int(where[2]))  # on the line of a device lambda
        if not (is_device and _ABOUT_SPACES.search(error)) or is_launch or _TEXT.search(error):
            continue
        if not _is_allowed_cast(error) and not _moves_a_number(error):
            is_reference = "cannot bind reference" in error
            yield error + (_STRUCT_HELP if _IMPLICIT_COPY.search(error) else _REFERENCE_HELP if is_reference else _HELP)


def _demands(module: Module, functions: Sequence[Function]) -> Iterator[tuple[str, Violation]]:
    """Assertions, each with what its failure means. One that cannot name its function fails in another way."""
    number = 0
    for function in functions:
        for member, (owner, what, instead) in _DEMANDS.items():
            # A title has lost its pointers' qualifiers.
            if owner in module.annotations[function.name] and "*" not in (title := module.qualified_title(function)):
                assertion = f'static_assert(catemu_signature<decltype(&{title})>::{member}, "demand {number}");'
                yield assertion, Violation(module.place_in(function), what, instead)
                number += 1


def _moves_a_number(error: str) -> bool:
    copied = (linecache.getline(file, int(line)) for file, line in _IMPLICIT_COPY.findall(error))
    return bool(_LOAD.search(error)) or any(re.match(rf"struct {_NUMBER}", line) for line in copied)


def _is_allowed_cast(error: str) -> bool:
    """The NPU compiler lets reinterpret_cast add or drop a qualifier, as clang lets a C cast."""
    cast = _CAST.search(error)
    return cast is not None and not all(_ABOUT_SPACES.search(cast[side + 1] or cast[side]) for side in (1, 3))
