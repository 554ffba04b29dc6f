"""Rewrites, in preprocessed text, the little of Ascend C that clang cannot be told to read."""

import os
import re
from bisect import bisect
from collections.abc import Iterator

from catgen.emulator.native import c_api
from catgen.emulator.scanning import Edit, blanked, edited

_MARKER = re.compile(r'^# (\d+) "(.*)"', re.MULTILINE)
_UNMARKED = re.compile(r"(?m)^(?!# \d).+")
_BRACKETS = re.compile(r"\[\s*(host\s*,\s*)?aicore\s*\]")
# An object, and no pointer to one, can be in GM only as a variable of the program.
_VARIABLE = re.compile(r"__gm__(?:[\w\s:]|<[^<>;]*>)+(?:\[[^\[\];]*\]\s*)*[=;{]")
_MEMORIES = {"ubuf": "UB", "cbuf": "L1", "ca": "L0A", "cb": "L0B", "cc": "L0C", "fbuf": "Fixpipe"}
_ARRAY = re.compile(r"(\w+)\s*((?:\[[^\[\];]*\]\s*)+)")
_BUFFERS = re.compile(
    rf"\b(?:(?:extern|static)\s+)?__({'|'.join(_MEMORIES)})__\s((?:[\w\s:]|<[^<>;]*>)+?)\b"
    rf"((?:{_ARRAY.pattern},\s*)*{_ARRAY.pattern});"
)
_FUNCTION = re.compile(  # up to the bracket of its parameters
    r"(?:__aicore__|__global__)(?:__attribute__\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)|operator\s*\(\)|[^;{}(])*+\("
)
_NEEDED_ON_HOST = re.compile(r"\b(?:host|__host__|constexpr)\b")
_DEDUCED_RESULT = re.compile(r"\bauto\b(?![\s&*.]*(?!operator)\w*\s*[,>=])")  # and no template's parameter
_IN_DECLARATOR = re.compile(r"#.*|::|->|[(){};:]")
_ROUND, _CURLY = re.compile(r"[()]"), re.compile(r"[{}]")
_SPECIFIERS = re.compile(r"(?:\s|#.*|\b(?:extern|static|inline|const|constexpr|volatile)\b)*")


def has_device_code(text: str) -> bool:
    if not any(word in text for word in ("__global__", "aicore")):
        return False
    code = blanked(text)
    return "__global__" in code or "__aicore__" in code or bool(_BRACKETS.search(code))


def without_brackets(text: str) -> str:
    return edited(text, _brackets(blanked(text))) if "aicore]" in text or "aicore ]" in text else text


def rewritten(text: str, *, for_host: bool) -> str:
    """Every line keeps its number."""
    text = without_brackets(text)
    code = blanked(text)
    edits = [*_kernels(code), *_variables(code), *_constexpr_functions(code)]
    edits += c_api.loop_counters(code)
    if not for_host:
        return edited(text, [*edits, *_buffers(code)])
    # The host's pass must not read device code, which may use what is declared only under `__NPU_ARCH__`.
    bounds = [bound for body in device_bodies(code) for bound in body]
    edits = [edit for edit in edits if bisect(bounds, edit[0]) % 2 == 0]
    for start, end in zip(bounds[::2], bounds[1::2], strict=True):
        # Line markers stay, since they also say which file includes which.
        edits += [(start + line.start(), start + line.end(), "") for line in _UNMARKED.finditer(code[start:end])]
    return edited(text, edits)


def files_in(text: str) -> set[str]:
    return {name for name in {_unescaped(name) for _, name in set(_MARKER.findall(text))} if not name.startswith("<")}


def line_at(text: str, offset: int) -> tuple[str, int]:
    """The source's file and line for a place in the text."""
    *_, marker = _MARKER.finditer(text, 0, offset)
    return _unescaped(marker[2]), int(marker[1]) + text.count("\n", marker.end(), offset) - 1


def device_parameters(code: str) -> Iterator[tuple[int, int]]:
    """Where the parameters of each `__aicore__` function are."""
    for found in _FUNCTION.finditer(code):
        if "__global__" not in _head(code, found):
            yield found.end(), closing(code, found.end() - 1)


def launches(code: str) -> Iterator[tuple[int, int]]:
    """From each `<<<` to the end of its arguments."""
    return ((found.start(), closing(code, found.end() - 1)) for found in re.finditer(r"<<<[^;]*?>>>\s*\(", code))


def device_bodies(code: str) -> Iterator[tuple[int, int]]:
    """Inside the braces of each device function, but for those that host code may need too."""
    done = 0
    for found in _FUNCTION.finditer(code):
        if found.start() < done or _NEEDED_ON_HOST.search(head := _head(code, found)):
            continue
        start, states_result = _body_start(code, found.end() - 1)
        is_lambda = re.search(r"(?<!\])\]\s*__aicore__", head)
        if not start or (not states_result and (is_lambda or _DEDUCED_RESULT.search(head))):
            continue
        if (done := closing(code, start - 1)) <= len(code):
            yield start, done - 1


def closing(code: str, start: int) -> int:
    """Just past the partner of the round or curly bracket at `start`."""
    depth = 0
    for bracket in (_ROUND if code[start] == "(" else _CURLY).finditer(code, start):
        if not (depth := depth + (1 if bracket[0] in "({" else -1)):
            return bracket.end()
    return len(code) + 1


def _brackets(code: str) -> Iterator[Edit]:
    """`[aicore]` is the compiler's own spelling of `__aicore__`, which CATLASS uses."""
    for found in _BRACKETS.finditer(code):
        if re.match(r"\s*[\w~#:]", code[found.end() : found.end() + 200]):  # and otherwise it is an index
            host = "__attribute__((host)) " if found[1] else ""
            yield *found.span(), f" {host}__aicore__ " + "\n" * found[0].count("\n")


def _kernels(code: str) -> Iterator[Edit]:
    """To clang, a kernel cannot be a device function too."""
    for found in re.finditer(r"__global__\b[^;{}]*", code):
        start = _statement_start(code, found.start())
        for word in re.finditer(r"\b__aicore__\b", code[start : found.end()]):
            yield start + word.start(), start + word.end(), ""


def _constexpr_functions(code: str) -> Iterator[Edit]:
    """They may work out a constant outside any function, which to clang is host code."""
    for found in _FUNCTION.finditer(code):
        if re.search(r"\bconstexpr\b", _head(code, found)):
            yield found.start(), found.start(), "__attribute__((host)) "


def _body_start(code: str, position: int) -> tuple[int, bool]:
    """Just past a function's brace, or 0 for a declaration, and whether a `->` is on the way there."""
    initialises = states_result = False
    while found := _IN_DECLARATOR.search(code, position):
        mark, gap, position = found[0], code[position : found.start()], found.end()
        if mark in ";})":
            break
        if mark == "(" or (mark == "{" and initialises and re.search(r"[\w>]", gap)):  # as in `: a(1), b{2}`
            position = closing(code, found.start())
        elif mark == "{":
            return position, states_result
        initialises |= mark == ":"
        states_result |= mark == "->"
    return 0, False


def _head(code: str, function: re.Match[str]) -> str:
    return re.sub(r"(?m)^#.*", "", code[_statement_start(code, function.start()) : function.end()])


def _variables(code: str) -> Iterator[Edit]:
    for found in _VARIABLE.finditer(code):
        if _SPECIFIERS.fullmatch(code, _statement_start(code, found.start()), found.start()):
            yield found.start(), found.start(), "__aicore__ "


def _buffers(code: str) -> Iterator[Edit]:
    """An array in a core's memory becomes a reference to a buffer that the runtime sets aside."""
    for found in _BUFFERS.finditer(code):
        element, lines = f"__{found[1]}__ {' '.join(found[2].split())}", "\n" * found[0].count("\n")
        declarations = []
        for name, extents in _ARRAY.findall(" ".join(found[3].split())):
            size = "0" if re.match(r"\[ ?\]", extents) else f"sizeof({element} {extents})"
            buffer = f"catemu::staticBuffer(catemu::Space::{_MEMORIES[found[1]]}, {size}, &catemu_{name})"
            declarations.append(f"static const char catemu_{name} = 0;")
            declarations.append(f"auto& {name} = *({element} (*){extents})catemu::hostPointer({buffer});")
        yield *found.span(), " ".join(declarations) + lines


def _statement_start(code: str, position: int) -> int:
    start = code.rfind(";", 0, position) + 1
    return max(start, *(code.rfind(brace, start, position) + 1 for brace in "{}"))


def _unescaped(name: str) -> str:
    return os.path.normpath(os.fsdecode(name.encode("latin-1").decode("unicode_escape").encode("latin-1")))
