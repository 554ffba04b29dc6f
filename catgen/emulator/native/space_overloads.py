"""Sources that overload or specialise on an address space alone.

Others are compiled with no address spaces, since clang is stricter about them than the NPU compiler. These need them in
their types, and lose them once the code is made.
"""

import re

from catgen.emulator.native import dialect
from catgen.emulator.native.ir import NAME
from catgen.emulator.scanning import blanked, edited

SPACES = ("", "__gm__", "__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__", "__fbuf__")  # by compiler/keywords.h
_SPACE = re.compile("|".join(SPACES[1:]))
_SPECIALISATION = re.compile(r"\b(?:struct|class)\s+[\w:]+\s*<[^{};]*|\btemplate\s*<[^{};]*\bconstexpr\b[^{};=(]*")


def with_spaces_in_heads(text: str) -> str:
    """For the host's pass, which only has to tell the declarations apart. A launch passes plain pointers."""
    code = blanked(text)
    heads = [*dialect.device_parameters(code), *(found.span() for found in _SPECIALISATION.finditer(code))]
    words = {word.span(): word[0] for head in heads for word in _SPACE.finditer(code, *head)}
    return edited(text, [(*span, _attribute(word)) for span, word in words.items()])


def without_launches(text: str) -> str:
    """For a core's pass, where the host's pointers would not do. Naming a kernel is enough to instantiate it."""
    spans = dialect.launches(blanked(text))
    return edited(text, [(start, end, ", void()" + "\n" * text.count("\n", start, end)) for start, end in spans])


def flattened(code: str) -> str:
    """LLVM's text with every pointer in the one address space."""
    code = re.sub(r" addrspace\(\d+\)", "", code).replace(" addrspacecast ", " bitcast ")
    code = re.sub(r"@llvm\.[\w.]+", lambda name: re.sub(r"\.p\d+", ".p0", name[0]), code)
    declared: set[str] = set()

    def once(declaration: re.Match[str]) -> str:
        is_new = declaration[1] not in declared
        declared.add(declaration[1])
        return declaration[0] if is_new else ""

    return re.sub(rf"(?m)^declare [^@\n]*@({NAME}).*", once, code)


def _attribute(space: str) -> str:
    return f"__attribute__((address_space({SPACES.index(space)})))"
