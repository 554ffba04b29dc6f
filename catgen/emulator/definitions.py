"""What a source defines at namespace scope, for the two jobs that a real compiler does file by file and kernel by
kernel: keeping file-local names apart, and working out a kernel's type."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from catgen.emulator.rewrite import KernelType
from catgen.emulator.scanning import Edit, blanked, edited

_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_SCOPE = re.compile(r"\s*+(?:(?:inline\s+)?namespace\b\s*+([\w:]*+)|extern)\s*+")
_MORE_DECLARATION = re.compile(r"\s*[;,]")
_DEEPEST_SCOPE = 64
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
        if depth == 0 and mark[0] == "{" and (scope := _SCOPE.fullmatch(code, start, mark.start())):
            scopes.append(scope[1])
        elif depth == 0 and mark[0] == "}":
            del scopes[-1:]
        else:
            depth += (mark[0] == "{") - (mark[0] == "}")
            if depth > 0 or mark[0] == "{" or (mark[0] == "}" and _MORE_DECLARATION.match(code, mark.end())):
                continue
            around = scopes[:_DEEPEST_SCOPE]
            named = tuple(part for name in around if name for part in name.split("::"))
            yield _definition(code[start : mark.end()], start, "" in around)._replace(scope=named)
        start = mark.end()


def _definition(code: str, start: int, is_anonymous: bool) -> Definition:
    bare = re.sub(r"\b(__\w+__|alignas)\s*\((?:[^()]|\([^()]*\))*\)|\[\[[^\[\]]*\]\]", " ", code)
    for _ in range(4):
        bare = re.sub(r"<[^<>;{}]*>", " ", bare)
    head = re.split(r"[(={\[;,]", bare)[0]
    words = re.findall(r"\w+", head)
    if (found := _TYPE.search(head + bare[len(head) : len(head) + 1])) or words[:1] == ["enum"]:
        plain_enum = "enum" in words and not {"class", "struct"} & set(words)
        names = [*(found.groups() if found else ()), *(re.findall(r"[{,]\s*(\w+)", bare) if plain_enum else ())]
        return Definition(tuple(names), start, code, True, True)
    if member := re.search(r"\b(\w++)\s*::\s*~?\w++\s*$", head):
        return Definition((member[1],), start, code, False, False)
    is_function = bare[len(head) : len(head) + 1] == "("
    is_type = "typedef" in words or ("using" in words and "=" in bare)
    declarators = "" if is_function else re.sub(r"(?s)\{(?:.*\}|.*)|\((?:.*\)|.*)", "", bare)
    more = re.findall(r",\s*(\w+)\s*[=,;]", declarators)
    is_constant = not is_function and bool(re.search(r"\bconst\b", head.rpartition("*")[2]))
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
        repeats: list[Edit] = []
        for item in found:
            if not item.is_local or all(files_with[item.scope, name] == 1 for name in item.names):
                continue
            # A type that two files spell alike is one type, which functions of both may pass to each other.
            spelling = "".join(item.code.split())
            if not item.is_type or not renamed.isdisjoint(re.findall(r"\w+", item.code)):
                renamed.update(item.names)
            elif (key := item.scope + item.names) not in first_types:
                first_types[key] = spelling
            elif first_types[key] == spelling:
                start, end = item.start + len(item.code) - len(item.code.lstrip()), item.start + len(item.code)
                repeats.append((start, end, re.sub(r"[^\n]", " ", text[start:end])))
            else:
                renamed.update(item.names)
        own_macros = re.findall(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", text, re.MULTILINE)
        namespaces = {name for item in found for name in item.scope}
        text = _renamed(edited(text, repeats), renamed, namespaces, number)
        results.append(text + "".join(f"\n#undef {name}" for name in own_macros))
    return results


def _renamed(text: str, names: set[str], namespaces: set[str], number: int) -> str:
    """Members, and names that another file's namespace qualifies, are not this file's."""
    words = re.finditer(r"#[ \t]*include.*|(\.\s*+|->\s*+)?\b(\w+(?:::\w+)*)", blanked(text))
    ends = []
    for word in words:
        parts = word[2].split("::") if word[2] and not word[1] else []
        own = next((index for index, part in enumerate(parts) if part not in namespaces), None)
        if own is not None and parts[own] in names:
            ends.append(word.start(2) + len("::".join(parts[: own + 1])))
    return edited(text, ((end, end, f"_in_source_{number}") for end in ends))


def vector_kernels(texts: Iterable[str]) -> dict[str, KernelType]:
    """The kernels from which no name leads to anything of the cube's. A type parameter could lead anywhere."""
    bodies: list[tuple[tuple[str, ...], str]] = []
    for text in texts:
        bodies += [((name,), code) for name, code in re.findall(r"#[ \t]*define[ \t]+(\w+)((?:\\\n|[^\n])*)", text)]
        bodies += [(item.names, item.code) for item in definitions(text)]
    users = defaultdict(list)
    for number, (_, code) in enumerate(bodies):
        for word in set(re.findall(r"\w+", code)):
            users[word].append(number)

    def names_of(numbers: Iterable[int]) -> set[str]:
        return {name for number in numbers for name in bodies[number][0]}

    kernels = names_of(users["__global__"]) - names_of(users["class"] + users["typename"])
    reached = latest = {number for number, (_, code) in enumerate(bodies) if _CUBE_WORDS.search(code)}
    while latest:
        latest = {number for name in names_of(latest) for number in users.pop(name, ())} - reached
        reached |= latest
    return dict.fromkeys(kernels - names_of(reached), (0, 1))
