"""Turns the few constructs of Ascend C that are not C++ into C++, for cppyy. Every line keeps its number."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from catgen.emulator.scanning import Edit, blanked, edited, partners

KernelType = tuple[int, int]  # cube and vector cores in a block

_TRIGGERS = ("<<<", '"C"', "main(", "main (", "__simd_vf__", "__global__", "aicore]")
_ASSERT_WITH_TEXT = re.compile(r'assert(?<!\wassert)\s*\((?:[^;()"]|\((?:[^;()]|\([^;()]*\))*\))*,\s*"')
_DECLARED = re.compile(r"(?:(?!extern\b)[^;{}(])*?\b(\w++)\s*+\([^;{}()]*+\)\s*;")
_LAUNCH = re.compile(r"<<<(?<!operator<<<)((?:(?!<<<)[^;])*?)>>>(?=[\s\\]*\()")
_GAP, _WORD = re.compile(r"[\s\\]*"), re.compile(r"\w*")
TASK_TYPES = {
    "AIV_ONLY": (0, 1),
    "AIC_ONLY": (1, 0),
    "MIX_AIV_1_0": (0, 1),
    "MIX_AIC_1_0": (1, 0),
    "MIX_AIC_1_1": (1, 1),
    "MIX_AIC_1_2": (1, 2),
}


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        # The same text with comments and literals blanked, for searching. Most headers need no search at all.
        needed = any(trigger in text for trigger in _TRIGGERS) or _ASSERT_WITH_TEXT.search(text)
        self.code = blanked(text) if needed else ""

    def defines_main(self) -> bool:
        return any(self._main())

    def defines(self, function: str) -> bool:
        return function in self.text and function in self._functions

    def extends_std(self) -> bool:
        return "namespace std" in self.text and bool(re.search(r"^namespace\s+std\s*\{", self.text, re.MULTILINE))

    def kernel_types(self) -> dict[str, KernelType]:
        """The type of each kernel that states one."""
        types, body_end = {}, 0
        for head in re.finditer(r"[^;{}]+", self.code if "__global__" in self.code else ""):
            if not re.search(r"\b__global__\b", head[0]):
                continue
            # A kernel cannot be inside another, and searching such a body again would take quadratic time.
            end = self._partners.get(head.end(), 0) if head.end() > body_end else 0
            body_end = max(body_end, end)
            name = re.search(r"\bvoid\s+(\w+)\s*\(", head[0])
            if name and (stated := _stated_type(head[0], self.code[head.end() : end])):
                types[name[1]] = stated
        return types

    def rewritten(
        self, first_site: int, kernel_types: Mapping[str, KernelType], is_defined: Callable[[str], bool]
    ) -> str:
        edits = [*self._launches(first_site, kernel_types), *self._linkage(is_defined)]
        edits += [*self._vector_functions(), *self._main(), *self._bracket_qualifiers()]
        edits += [*self._asserts(), *self._system_workspaces()]
        return edited(self.text, edits)

    @cached_property
    def _partners(self) -> dict[int, int]:
        return partners(self.code)

    @cached_property
    def _functions(self) -> set[str]:
        heads = (head for head in re.findall(r"[^;{}]+\{?", self.text) if head.endswith("{"))
        return {name for head in heads for name in re.findall(r"\b(\w++)\s*\(", head)}

    def _heads(self, start: str, stops: str = "") -> Iterator[re.Match[str]]:
        """The code from each match of `start` to the `{` of its function, where one follows."""
        return (head for head in re.finditer(rf"\b{start}[^;{{}}{stops}]*+(\{{)?", self.code) if head[1])

    def _main(self) -> Iterator[Edit]:
        """In a namespace it is an ordinary function, which needs its return. Inline, its unused copy costs nothing."""
        for head in self._heads(r"int(?:32_t)?\s+main\s*\("):
            end = self._partners.get(head.start(1), head.end())
            yield (head.start(), head.start(), "inline ")
            yield (end, end, "return 0; ")

    def _linkage(self, is_defined: Callable[[str], bool]) -> Iterator[Edit]:
        """The program is compiled twice, so its functions need the mangled names that keep the copies apart."""
        for found in re.finditer(r'\bextern\s*("C")', self.text if self.code else ""):
            if self.code.startswith("extern", found.start()):
                declared = _DECLARED.match(self.code, found.end())
                if not declared or is_defined(declared[1]):  # and otherwise it is a library's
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
        for head in self._heads(r"__kfc_workspace__\b"):
            if name := re.match(r"[^,)]*?\b(\w++)\s*[,)]", head[0]):
                yield (head.end(), head.end(), f" ::AscendC::SetSysWorkspace((uint8_t*){name[1]});")

    def _vector_functions(self) -> Iterator[Edit]:
        for head in self._heads(r"__simd_vf__\b", stops="#"):
            yield (head.end(), head.end(), " CATEMU_VECTOR_FUNCTION;")

    def _launches(self, first_site: int, kernel_types: Mapping[str, KernelType]) -> Iterator[Edit]:
        previous = 0
        for site, found in enumerate(_LAUNCH.finditer(self.code), first_site):
            start, name = self._kernel_before(found.start(), previous)
            previous = found.end()
            cubes, vectors = kernel_types.get(name, (0, 0))
            yield (start, start, f"::catemu::configure<{site}, catemu_pass>([](auto... catemu_arguments) {{ ")
            yield (found.start(), found.start(1), f"(catemu_arguments...); }}, {{{cubes}, {vectors}}}, ")
            yield (found.end(1), found.end(), ")")

    def _kernel_before(self, position: int, earliest: int) -> tuple[int, str]:
        """Where a name such as `ns::Kernel<T>` that ends at `position` starts, and its last identifier."""
        backwards = self.code[earliest:position][::-1]

        def skip(pattern: re.Pattern[str], end: int) -> int:
            found = pattern.match(backwards, position - end)
            return end - len(found[0]) if found else end

        names, start = [], position
        while True:
            start = end = skip(_GAP, start)
            if self.code[end - 1 : end] in (">", ")"):
                start = max(self._partners.get(end - 1, end - 1), earliest)
                end = skip(_GAP, start)
            names.append(self.code[skip(_WORD, end) : end])
            start = end - len(names[-1]) if names[-1] else start
            if not self.code.endswith("::", earliest, colons := skip(_GAP, start)):
                return start, names[0]
            start = colons - 2
            if not re.match(r"[\w>]", self.code[start - 1 : start]):
                return start, names[0]


def _stated_type(declaration: str, body: str) -> KernelType | None:
    if mix := re.search(r"__mix__\s*\(\s*([01])\s*,\s*([012])\s*\)", declaration):
        return int(mix[1]), int(mix[2])
    if only := re.search(r"\b__(cube|vector)__\b", declaration):
        return (1, 0) if only[1] == "cube" else (0, 1)
    task = re.search(r"KERNEL_TASK_TYPE_DEFAULT\s*\(\s*KERNEL_TYPE_(\w+)", body)
    return TASK_TYPES.get(task[1]) if task else None
