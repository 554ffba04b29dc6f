"""Turns the few constructs of Ascend C that are not C++ into C++. Every line keeps its number."""

import re
from collections.abc import Callable, Iterator, Mapping

KernelType = tuple[int, int]  # cube and vector cores in a block
Edit = tuple[int, int, str]

_COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\n|[^\n])*|/\*.*?\*/|R"([^()\s]*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'""", re.DOTALL
)
_TRIGGERS = ("<<<", '"C"', "main(", "main (", "__simd_vf__", "__global__", "aicore]")
_ASSERT_WITH_TEXT = re.compile(r'assert(?<!\wassert)\s*\((?:[^;()"]|\((?:[^;()]|\([^;()]*\))*\))*,\s*"')
_CLOSERS = {"(": ")", "{": "}", ">": "<", "]": "[", ")": "("}
_TASK_TYPES = {
    "AIV_ONLY": (0, 1),
    "AIC_ONLY": (1, 0),
    "MIX_AIV_1_0": (0, 1),
    "MIX_AIC_1_0": (1, 0),
    "MIX_AIC_1_1": (1, 1),
    "MIX_AIC_1_2": (1, 2),
}


def blanked(text: str) -> str:
    """The text with spaces for its comments and literals."""
    return _COMMENT_OR_LITERAL.sub(lambda found: " " * len(found[0]), text)


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        # The same text with comments and literals blanked, for searching. Most headers need no search at all.
        needed = any(trigger in text for trigger in _TRIGGERS) or _ASSERT_WITH_TEXT.search(text)
        self.code = blanked(text) if needed else ""

    def defines_main(self) -> bool:
        return any(self._main())

    def defines(self, function: str) -> bool:
        return function in self.text and bool(re.search(rf"\b{function}\s*\([^;{{}}]*\{{", self.text))

    def extends_std(self) -> bool:
        return "namespace std" in self.text and bool(re.search(r"^namespace\s+std\s*\{", self.text, re.MULTILINE))

    def kernel_types(self) -> dict[str, KernelType]:
        """The type of each kernel that states one."""
        types = {}
        for found in re.finditer(r"(?<![^;{}])[^;{}]*\b__global__\b[^;{}]*", self.code):
            name = re.search(r"\bvoid\s+(\w+)\s*\(", found[0])
            has_body = self.code[found.end() : found.end() + 1] == "{"
            body = self.code[found.end() : self._partner(found.end(), 1)] if has_body else ""
            if name and (stated := _stated_type(found[0], body)):
                types[name[1]] = stated
        return types

    def rewritten(
        self, first_site: int, kernel_types: Mapping[str, KernelType], is_defined: Callable[[str], bool]
    ) -> str:
        edits = [*self._launches(first_site, kernel_types), *self._linkage(is_defined)]
        edits += [*self._vector_functions(), *self._main(), *self._bracket_qualifiers()]
        edits += [*self._asserts(), *self._system_workspaces()]
        text = self.text
        for start, end, replacement in sorted(edits, reverse=True):
            text = text[:start] + replacement + text[end:]
        return text

    def _partner(self, position: int, step: int) -> int:
        """Where the bracket at `position` closes, searching in the direction of `step`."""
        opener, depth = self.code[position], 0
        for index in range(position, len(self.code) if step > 0 else -1, step):
            depth += (self.code[index] == opener) - (self.code[index] == _CLOSERS[opener])
            if depth == 0:
                return index
        return position

    def _main(self) -> Iterator[Edit]:
        """In a namespace it is an ordinary function, which needs its return. Inline, its unused copy costs nothing."""
        for found in re.finditer(r"\bint(?:32_t)?\s+main\s*\([^;{}]*\{", self.code):
            end = self._partner(found.end() - 1, 1)
            yield (found.start(), found.start(), "inline ")
            yield (end, end, "return 0; ")

    def _linkage(self, is_defined: Callable[[str], bool]) -> Iterator[Edit]:
        """The program is compiled twice, so its functions need the mangled names that keep the copies apart."""
        for found in re.finditer(r'\bextern\s*("C")', self.text if self.code else ""):
            declared = re.match(r"[^;{}(]*?(\w+)\s*\([^;{}()]*\)\s*;", self.code[found.end() :])
            from_a_library = declared and not is_defined(declared[1])
            if self.code.startswith("extern", found.start()) and not from_a_library:
                yield (*found.span(1), '"C++"')

    def _bracket_qualifiers(self) -> Iterator[Edit]:
        """`[aicore]` is the compiler's own spelling of `__aicore__`, which CATLASS uses in places."""
        for found in re.finditer(r"(?<=[\s_])\[(host, ?)?aicore\]", self.code):
            yield (*found.span(), " __host_aicore__" if found[1] else " __aicore__")

    def _asserts(self) -> Iterator[Edit]:
        """In a kernel, assert also takes a message to format."""
        for found in _ASSERT_WITH_TEXT.finditer(self.text if self.code else ""):
            if self.code.startswith("assert", found.start()):
                yield (found.start(), found.start(), "ascendc_")

    def _system_workspaces(self) -> Iterator[Edit]:
        for found in re.finditer(r"\b__kfc_workspace__\b[^,)]*?(\w+)\s*[,)][^;{}]*\{", self.code):
            yield (found.end(), found.end(), f" ::AscendC::SetSysWorkspace((uint8_t*){found[1]});")

    def _vector_functions(self) -> Iterator[Edit]:
        for found in re.finditer(r"\b__simd_vf__\b[^;{}#]*\{", self.code):
            yield (found.end(), found.end(), " CATEMU_VECTOR_FUNCTION;")

    def _launches(self, first_site: int, kernel_types: Mapping[str, KernelType]) -> Iterator[Edit]:
        launches = re.finditer(r"(?<!operator)<<<((?:(?!<<<)[^;])*?)>>>(?=[\s\\]*\()", self.code)
        for site, found in enumerate(launches, first_site):
            start, name = self._kernel_before(found.start())
            cubes, vectors = kernel_types.get(name, (0, 0))
            yield (start, start, f"::catemu::configure<{site}, catemu_pass>([](auto... catemu_arguments) {{ ")
            yield (found.start(), found.start(1), f"(catemu_arguments...); }}, {{{cubes}, {vectors}}}, ")
            yield (found.end(1), found.end(), ")")

    def _kernel_before(self, position: int) -> tuple[int, str]:
        """Where a name such as `ns::Kernel<T>` that ends at `position` starts, and its last identifier."""
        names = []
        while True:
            position = len(self.code[:position].rstrip(" \t\n\\"))
            if self.code[position - 1 : position] in (">", ")"):
                position = self._partner(position - 1, -1)
            found = re.search(r"(\w*)\s*\Z", self.code[max(position - 200, 0) : position])
            assert found
            names.append(found[1])
            position -= len(found[0])
            if not self.code[:position].rstrip().endswith("::"):
                return position, names[0]
            position = self.code.rindex("::", 0, position)
            if not re.match(r"[\w>]", self.code[position - 1 : position]):
                return position, names[0]


def _stated_type(declaration: str, body: str) -> KernelType | None:
    if mix := re.search(r"__mix__\s*\(\s*([01])\s*,\s*([012])\s*\)", declaration):
        return int(mix[1]), int(mix[2])
    if only := re.search(r"\b__(cube|vector)__\b", declaration):
        return (1, 0) if only[1] == "cube" else (0, 1)
    task = re.search(r"KERNEL_TASK_TYPE_DEFAULT\s*\(\s*KERNEL_TYPE_(\w+)", body)
    return _TASK_TYPES.get(task[1]) if task else None
