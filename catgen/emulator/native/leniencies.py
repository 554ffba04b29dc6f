"""Rewrites, in preprocessed text, what CANN's builds accept although it is not C++. Every line keeps its number."""

import re
from collections.abc import Iterator

from catgen.emulator.scanning import Edit, blanked, edited, partners

_BFLOAT16 = re.compile(r"(?m)^# \d+ .*|\b__bf16\b")
_PUNNED = re.compile(
    r"\*\s*\(?\s*(?:\(\s*(?:const\s+)?(\w+)\s*\*\s*\)|reinterpret_cast\s*<\s*(?:const\s+)?(\w+)\s*\*\s*>)"
    r"\s*\(?\s*&\s*([\w:]+)[\s)]*(?=;)"
)
_OPENS_NAMESPACE = re.compile(r"\b(?:namespace[\w\s:]*|extern\s*)$")
_KERNEL = re.compile(r"\b(__global__)\b[^;{}]*?\bvoid\s+(\w+)\s*\(")
_LAUNCH = re.compile(r"<<<[^;]*?>>>\s*(\([^;]*)")
_ARGUMENT = re.compile(r"(?<=[(,])\s*(\w+)\s*(?=[,)])")


def with_built_in_numbers(text: str) -> str:
    """`__bf16` is `bfloat16_t`, and a constant may be another's bits, as in `*(float*)&F32_INF`."""
    if "__bf16" not in text and not _PUNNED.search(text):
        return text
    code = blanked(text)
    return edited(text, [*_bfloats(code), *_punned_constants(code)])


def with_callable_kernels(text: str) -> str:
    """An operator's build wraps the one kernel that it is for, so that kernel may call another as a function."""
    if text.count("__global__") < 2:
        return text
    code, edits = blanked(text), []
    for kernel in _KERNEL.finditer(code):
        if re.search(rf"[;{{}}):]\s*{kernel[2]}\s*(?:<[^<>;]*>\s*)?\(", re.sub(r"(?m)^#.*", "", code)):
            edits.append((*kernel.span(1), "__aicore__"))
    return edited(text, edits)


def with_untyped_launches(text: str) -> str:
    """`ascendc_library` launches through stubs that take a `void*` for any pointer."""
    if "<<<" not in text:
        return text
    code, edits = blanked(text), []
    untyped = set(re.findall(r"\bvoid\s*\*\s*(\w+)", code))
    for launch in _LAUNCH.finditer(code):
        for argument in _ARGUMENT.finditer(code, *launch.span(1)):
            before = code[launch.start(1) : argument.start()]
            if argument[1] in untyped and before.count("(") - before.count(")") == 1:
                edits.append((*argument.span(1), f"catemu::launchArgument({argument[1]})"))
    return edited(text, edits)


def _bfloats(code: str) -> Iterator[Edit]:
    """In the system's headers the name stays the host's."""
    is_systems = False
    for found in _BFLOAT16.finditer(code):
        if found[0].startswith("#"):
            is_systems = "3" in found[0].split()[2:]
        elif not is_systems:
            yield *found.span(), "bfloat16_t"


def _punned_constants(code: str) -> Iterator[Edit]:
    """Outside any function, the NPU compiler works these out as it compiles."""
    candidates = [found for found in _PUNNED.finditer(code) if code[: found.start()].rstrip().endswith("=")]
    braces = {start: end for start, end in partners(code).items() if code[start] == "{"} if candidates else {}
    for found in candidates:
        around = (start for start, end in braces.items() if start < found.start() < end)
        if all(_OPENS_NAMESPACE.search(code[max(start - 200, 0) : start]) for start in around):
            yield *found.span(), f"__builtin_bit_cast({found[1] or found[2]}, {found[3]})" + "\n" * found[0].count("\n")
