"""Turns a compiler's log into an error for the user."""

import functools
import linecache
import re

from catgen.base.errors import CatgenError, CompileError, KernelError, LinkError
from catgen.base.findings import Finding, Location
from catgen.resources import HOST_EMULATOR

_ERRORS_SHOWN = 5
_NOTES_SHOWN = 12
_PLACE = re.compile(r"(.+?):(\d+):\d+: ")
_HEADER = re.compile(r"error: '(.+)' file not found")
_MEMBER = re.compile(r"error: no (?:member|type|template) named '(\w+)' in (?:namespace )?'(?:const )?([\w:]+)")
_CLASH = (
    r"error: (redefinition of|.* cannot be redeclared|.*partial specialization does not specialize|.*differ only in)"
)
_UNDECLARED = re.compile(
    r"error: (?:use of undeclared identifier|unknown type name|no (?:template|type|member) named) '(\w+)'"
)
# The whole APIs that are left out, by their headers and by the names that their code cannot do without.
_LEFT_OUT = {
    "SIMT": r"simt_api/|\bSimt\b|\b(threadIdx|blockDim|blockIdx|gridDim)\.[xyz]\b|\b(dim3|__simt_\w+__)\b",
    "the tensor API": r"tensor_api/|\bTe::|::Te\b|\basc::te\b",
    "Hccl": r"(?i:hccl)\w*(/|\.h\b)|\b\w*Hccl|\bHCCL_",
}
# What to write instead: in an operator, and for the errors that come from clang's own division into host and device.
_HELP = {
    r"'TILING_KEY_VAR'": "give the key of this build: -D TILING_KEY_VAR=N, or tiling_key=N from Python",
    r"'catemu_default_tiling'": (
        "name the host's header that defines the tiling struct, with --tiling or tiling=, "
        "or write REGISTER_TILING_DEFAULT before this"
    ),
    r"'(ORIG_)?DTYPE_\w+'": "an operator is built for its arguments' types: define this one, as in -D DTYPE_X=half",
    r"__host__ variable": "device code can use a constexpr or a __gm__ variable, or take the value as an argument",
    r"'(malloc|free|calloc|realloc|operator new\S*|operator delete\S*)'": "use a local variable, or a TPipe buffer",
    r"(?s)__host__ function.*(/c\+\+/|/usr/include/)|(/c\+\+/|/usr/include/).*__host__ function": (
        "device code cannot use the C or C++ standard library; use a plain array, or the AscendC API"
    ),
    r"__host__ function( '.*' in| from)": "mark the function __aicore__, or call it only from host code",
    r"(from|in) __host__ function": "only device code can call that: mark the caller __aicore__, or launch a kernel",
    r"call to global function .* not configured": "launch a kernel with <<<blocks, nullptr, stream>>>",
    r"cannot use '(throw|try)'": "return early, or use assert",
}


def errors_in(log: str) -> list[str]:
    """Each with its notes."""
    log = re.sub(
        r"(?m)^(In file included from .*|.*<stdin>.*note: expanded.*|\d+ (warning|error)s? .*generated.*)\n", "", log
    )
    blocks = re.split(r"(?m)^(?=(?:.+?:\d+:\d+: )?(?:fatal error|error|warning): )", log)
    return [block for block in blocks if "error: " in block.partition("\n")[0]]


def compile_failure(log: str, advice: str = "") -> CatgenError:
    """A CompileError, or an `unsupported` finding where the source uses a part of CANN that is not emulated."""
    if "Failed to materialize symbols" in log:  # cppyy's compiler does not say which
        return LinkError("the project does not link: it uses a function or variable that none of its files defines")
    log = re.sub(r"catemu_(cube|vect)::(\(anonymous namespace\)::)?", "", log).replace("__device__", "__aicore__")
    # Each pass over a source finds most errors again, and a line's second error mostly follows from its first.
    errors: dict[str, str] = {}
    for text in map(_at_the_call, errors_in(log)):
        place = _PLACE.match(text)
        errors.setdefault(f"{place[1]}:{place[2]}" if place else text, text)
    texts = list(errors.values())
    linecache.checkcache()
    if texts and (
        finding := _left_out(texts) or _not_emulated(texts[0].partition("\n")[0]) or _variable_in_ub(texts[0])
    ):
        return KernelError((finding,))
    shown = "".join(map(_shown, texts[:_ERRORS_SHOWN])) or log
    return CompileError(f"the source does not compile:\n{shown.rstrip()}{advice}")


def _at_the_call(error: str) -> str:
    """An assertion that fails in the emulator's headers is shown where the program asks for that instance."""
    assertion = re.match(
        rf"{re.escape(str(HOST_EMULATOR))}/.*error: static assertion failed(?: due to .*')?: (.+)", error
    )
    notes = re.finditer(r"(?m)^(.+?:\d+:\d+: )note: (in instantiation of .*)", error)
    call = next((note for note in notes if not note[1].startswith(str(HOST_EMULATOR))), None)
    if not (assertion and call):
        return error
    instance = call[2].removesuffix(" requested here")
    rest = re.search(r"(?ms)^\S.*", error[call.end() :])
    return f"{call[1]}error: {assertion[1]}, {instance}\n{rest[0] if rest else ''}"


def _shown(error: str) -> str:
    first, *rest = error.splitlines()
    place = _PLACE.match(first)
    has_source = bool(rest) and not _PLACE.match(rest[0]) and not rest[0].startswith("help: ")
    if place and not has_source and (source := linecache.getline(place[1], int(place[2])).strip()):
        rest.insert(0, f"{place[2]:>8} | {source}")
    helps = [line for line in rest if line.startswith("help: ")]
    helps = helps or [f"help: {text}" for pattern, text in _HELP.items() if re.search(pattern, error)][:1]
    notes = [line for line in rest if line not in helps]
    notes = notes if len(notes) <= _NOTES_SHOWN else [*notes[: _NOTES_SHOWN - 4], "  ...", *notes[-3:]]
    return "\n".join([first, *notes, *helps, ""])


def _code_at(place: re.Match[str] | None) -> str:
    return linecache.getline(place[1], int(place[2])).partition("//")[0] if place else ""


def _left_out(errors: list[str]) -> Finding | None:
    """The first error may only follow from it, as that of a SIMT kernel's launch does."""
    for place in filter(None, map(_PLACE.match, errors)):
        for api, signs in _LEFT_OUT.items():
            if re.search(signs, _code_at(place)):
                return Finding("unsupported", "error", f"{api} is not emulated", (Location(place[1], int(place[2])),))
    return None


def _not_emulated(error: str) -> Finding | None:
    what, place = None, _PLACE.match(error)
    source = _code_at(place)
    if re.search(r"'(const )?(gert|ops)(::|')|(?<!\w)IMPL_OP", error) and "file not found" not in error:
        what = "CANN's operator framework"
    elif header := _HEADER.search(error):
        name = header[1]
        is_operator = re.fullmatch(r"aclnnop/(level2/)?aclnn_\w+\.h", name)
        what = f"CANN's header {name}" if is_operator or name in _canns("headers") else None
    elif member := _MEMBER.search(error):
        is_canns = member[2].partition("::")[0] in _emulated_words() - {"std"}
        what = f"{member[2]}::{member[1]}" if is_canns and member[1] in _canns("names") | _canns("members") else None
    elif unknown := _UNDECLARED.search(error):  # one that we have only lacks its header or its namespace
        what = f"CANN's {unknown[1]}" if unknown[1] in _canns("names") - _emulated_words() else None
    if not what and re.search(r"error: expected", error):  # as after a type or a macro that is unknown
        words = re.findall(r"\bAscendC::(\w+)|\b([A-Z_]{8,})\(", source)
        lacking = [word for word in map("".join, words) if word in _canns("names") - _emulated_words()]
        what = f"CANN's {lacking[0]}" if lacking else None
    places = (Location(place[1], int(place[2])),) if place else ()
    return Finding("unsupported", "error", f"{what} is not emulated", places) if what else None


def overloads_on_spaces(log: str) -> bool:
    """Whether declarations clash that may differ in their address spaces, which most passes leave out."""
    linecache.checkcache()
    clashes = [error for error in errors_in(log) if re.search(_CLASH, error)]
    return any(any(_spaces_at(error)) for error in clashes)


def _spaces_at(error: str) -> list[list[str]]:
    """Those in the declaration at each place that the error names."""
    places = [(file, int(line)) for file, line in re.findall(r"(?m)^(.+?):(\d+):\d+: ", error)]
    heads = (re.split("[{;]", "".join(linecache.getlines(file)[line - 1 : line + 20]))[0] for file, line in places)
    return [re.findall(r"__(?:gm|ubuf|cbuf|c[abc]|fbuf)__|GM_ADDR|__local_mem__", head) for head in heads]


def _variable_in_ub(error: str) -> Finding | None:
    place = _PLACE.match(error)
    if (
        place
        and "error: automatic variable qualified with an address space" in error
        and "__ubuf__" in _spaces_at(error)[0]
    ):
        what = "a __ubuf__ variable is not emulated, though an array and a pointer are"
        return Finding("unsupported", "error", what, (Location(place[1], int(place[2])),))
    return None


@functools.cache
def _canns(kind: str) -> frozenset[str]:
    return frozenset((HOST_EMULATOR / f"cann_{kind}.txt").read_text().split())


@functools.cache
def _emulated_words() -> set[str]:
    code = (re.sub(r"//.*", "", path.read_text()) for path in (HOST_EMULATOR / "include").rglob("*.h"))
    return set(re.findall(r"\w+", " ".join(code)))
