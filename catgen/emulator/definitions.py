"""What a source defines at namespace scope, for the two jobs that a real compiler does file by file and kernel by
kernel: keeping file-local names apart, and working out a kernel's type."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from catgen.emulator.rewrite import KernelType, blanked

_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_SCOPE = re.compile(r"\s*(?:(?:inline\s+)?namespace\b\s*([\w:]*)|extern)\s*")
_TYPE = re.compile(r"\b(?:struct|class|union|enum(?:\s+class|\s+struct)?)\s+(\w+)\s*(?:final\s*)?(?::[^:]|\{)")
_CUBE_WORDS = re.compile(r"Mmad|Matmul|MATMUL|LoadData|Fixpipe|AIC|_DAV_|g_coreType|\b[ABC][12]\b|\bCO1\b|\bL[01]")


class Definition(NamedTuple):
    names: tuple[str, ...]
    start: int
    code: str
    is_local: bool  # another file may use the name for something else
    is_type: bool
    scope: tuple[str, ...] = ()  # the named namespaces around it


def definitions(text: str) -> Iterator[Definition]:
    code = _DIRECTIVE.sub(lambda found: " " * len(found[0]), blanked(text))
    scopes: list[str | None] = []  # each open namespace's name, or None for an extern block
    start = depth = 0
    for mark in re.finditer(r"[{};]", code):
        statement = code[start : mark.end()]
        if depth == 0 and mark[0] == "{" and (scope := _SCOPE.fullmatch(statement[:-1])):
            scopes.append(scope[1])
        elif depth == 0 and mark[0] == "}":
            del scopes[-1:]
        else:
            depth += (mark[0] == "{") - (mark[0] == "}")
            if depth > 0 or mark[0] == "{" or (mark[0] == "}" and code[mark.end() :].lstrip()[:1] in (";", ",")):
                continue
            named = tuple(part for name in scopes if name for part in name.split("::"))
            yield _definition(statement, start, "" in scopes)._replace(scope=named)
        start = mark.end()


def _definition(code: str, start: int, is_anonymous: bool) -> Definition:
    bare = re.sub(r"\b(__\w+__|alignas)\s*\((?:[^()]|\([^()]*\))*\)|\[\[.*?\]\]", " ", code)
    for _ in range(4):
        bare = re.sub(r"<[^<>;{}]*>", " ", bare)
    head = re.split(r"[(={\[;,]", bare)[0]
    words = re.findall(r"\w+", head)
    if (found := _TYPE.search(head + bare[len(head) : len(head) + 1])) or words[:1] == ["enum"]:
        plain_enum = "enum" in words and not {"class", "struct"} & set(words)
        names = [*(found.groups() if found else ()), *(re.findall(r"[{,]\s*(\w+)", bare) if plain_enum else ())]
        return Definition(tuple(names), start, code, True, True)
    if member := re.search(r"(\w+)\s*::\s*~?\w+\s*$", head):
        return Definition((member[1],), start, code, False, False)
    is_function = bare[len(head) : len(head) + 1] == "("
    is_type = "typedef" in words or ("using" in words and "=" in bare)
    more = [] if is_function else re.findall(r",\s*(\w+)\s*[=,;]", re.sub(r"\{.*\}|\(.*\)", "", bare, flags=re.DOTALL))
    is_constant = not is_function and bool(re.search(r"\bconst\b[^*]*$", head))
    is_local = is_anonymous or is_type or is_constant or bool({"static", "constexpr", "inline"} & set(words))
    is_local &= "extern" not in words and "namespace" not in words and "operator" not in words
    return Definition((*words[-1:], *more), start, code, is_local, is_type)


def kept_apart(texts: Sequence[str]) -> list[str]:
    """The sources of one program, changed so that they mean the same in a single translation unit."""
    defined = [list(definitions(text)) for text in texts]
    files_with = Counter(
        key for found in defined for key in {(item.scope, name) for item in found for name in item.names}
    )
    first_types: dict[tuple[str, ...], str] = {}
    results = []
    for number, (text, found) in enumerate(zip(texts, defined, strict=True), 1):
        renamed: set[str] = set()
        for item in found:
            if not item.is_local or all(files_with[item.scope, name] == 1 for name in item.names):
                continue
            # A type that two files spell alike is one type, which functions of both may pass to each other.
            spelling = "".join(item.code.split())
            if not item.is_type or renamed & set(re.findall(r"\w+", item.code)):
                renamed.update(item.names)
            elif (key := item.scope + item.names) not in first_types:
                first_types[key] = spelling
            elif first_types[key] == spelling:
                start, end = item.start + len(item.code) - len(item.code.lstrip()), item.start + len(item.code)
                text = text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:]
            else:
                renamed.update(item.names)
        own_macros = re.findall(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", text, re.MULTILINE)
        namespaces = {name for item in found for name in item.scope}
        text = _renamed(text, renamed, namespaces, number)
        results.append(text + "".join(f"\n#undef {name}" for name in own_macros))
    return results


def _renamed(text: str, names: set[str], namespaces: set[str], number: int) -> str:
    """Members, and names that another file's namespace qualifies, are not this file's."""
    words = re.finditer(r"#[ \t]*include.*|(\.|->)?\s*\b(\w+(?:::\w+)*)", blanked(text))
    ends = []
    for word in words:
        parts = word[2].split("::") if word[2] and not word[1] else []
        own = next((index for index, part in enumerate(parts) if part not in namespaces), None)
        if own is not None and parts[own] in names:
            ends.append(word.start(2) + len("::".join(parts[: own + 1])))
    for end in reversed(ends):
        text = f"{text[:end]}_in_source_{number}{text[end:]}"
    return text


def vector_kernels(texts: Iterable[str]) -> dict[str, KernelType]:
    """The kernels from which no name leads to anything of the cube's. A type parameter could lead anywhere."""
    bodies: dict[str, str] = {}
    for text in texts:
        macros = re.findall(r"#[ \t]*define[ \t]+(\w+)((?:\\\n|[^\n])*)", text)
        for name, code in [*macros, *((name, item.code) for item in definitions(text) for name in item.names)]:
            bodies[name] = bodies.get(name, "") + code

    def needs_cube(name: str, seen: set[str]) -> bool:
        seen.add(name)
        used = set(re.findall(r"\w+", bodies[name])) & bodies.keys()
        return bool(_CUBE_WORDS.search(bodies[name])) or any(needs_cube(to, seen) for to in used if to not in seen)

    kernels = (
        name for name, code in bodies.items() if "__global__" in code and not re.search(r"\b(class|typename)\b", code)
    )
    return {name: (0, 1) for name in kernels if not needs_cube(name, set())}
