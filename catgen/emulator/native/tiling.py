"""An operator's tiling, as CANN's build hands it to the kernel: the host's structs, and the key."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from catgen.base.errors import InputError
from catgen.emulator.cache import cached, digest_of
from catgen.emulator.scanning import blanked

_STRUCT = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\)(.*?)\bEND_TILING_DATA_DEF\b", re.DOTALL)
_FIELD = re.compile(r"\bTILING_DATA_FIELD_DEF(?:_ARR|_STRUCT|)\s*\(\s*([\w:]+)\s*,(?:([^,]*),)??\s*(\w+)\s*\)")
_REGISTERED = re.compile(r"\bREGISTER_TILING_DATA_CLASS\s*\(\s*(\w+?)(?:_(\d+))?\s*,\s*(\w+)\s*\)")
_KERNEL_TEMPLATE = re.compile(r"\btemplate\s*<([^<>;{}]+)>[^;{}<>]*\b__global__\b[^;{}]*?\bvoid\s+(\w+)\s*\([^;{}]*\{")


def kernel_header(host_files: Sequence[Path], key: int | None) -> Path:
    """The structs that these files define with BEGIN_TILING_DATA_DEF, as plain ones.

    Only their text is read, since they mostly include a framework's headers that the kernel has no use for.
    """
    seen: set[Path] = set()
    texts = [text for path in host_files for text in _with_includes(path, seen)]
    code = "\n".join(texts)
    structs = {name: _FIELD.findall(fields) for name, fields in _STRUCT.findall(code)}
    if not structs:
        raise InputError(f"{host_files[0]} defines no tiling struct with BEGIN_TILING_DATA_DEF")
    lines = ['#include "kernel_tiling/kernel_tiling.h"']
    for name, fields in structs.items():
        lines.append(f"struct alignas(8) {name} {{")
        for kind, count, field in fields:
            is_struct = not re.fullmatch(r"(std::)?u?int\d+_t|float|bool|double|int|size_t", kind)
            declared = f"alignas(8) {kind.rpartition('::')[2]}" if is_struct else kind
            lines.append(f"    {declared} {field}{f'[{_expanded(count, code)}]' if count else ''};")
        lines.append("};")
    # A struct within others is registered under its own name and "Op". Those of the files that were given come last.
    registered = [(number, name) for owner, number, name in _REGISTERED.findall(code) if owner != f"{name}Op"]
    choices = [name for number, name in registered if not number] or list(structs)
    choices += [name for number, name in registered if number and int(number) == key]
    text = "\n".join([*lines, f"using catemu_default_tiling = {choices[-1]};", ""])
    return cached("tiling", digest_of([], text), lambda folder: _write(folder, text)) / "tiling_data.h"


def instances(text: str, key: str) -> str:
    """C++ that instantiates each kernel template of a preprocessed source, with the arguments that the key packs."""
    lines = ['\n# 1 "<the tiling key>"']
    for parameters, kernel in _KERNEL_TEMPLATE.findall(re.sub(r"(?m)^#.*", "", blanked(text))):
        arguments = []
        for index, parameter in enumerate(parameters.split(",")):
            kind, value = (
                parameter.partition("=")[0].split()[:-1],
                f"catemu::argumentIn({key}, catemu_key_fields, {index})",
            )
            is_type = kind in (["typename"], ["class"])
            arguments.append(f"TypeFromId<{value}>::type" if is_type else f"static_cast<{' '.join(kind)}>({value})")
        lines.append(f"auto catemu_instance_of_{kernel} = &{kernel}<{', '.join(arguments)}>;")
    return "\n".join([*lines, ""])


def _write(folder: Path, text: str) -> None:
    (folder / "tiling_data.h").write_text(text, encoding="latin-1")


def _with_includes(path: Path, seen: set[Path]) -> Iterator[str]:
    """Those beside it come first."""
    if path.resolve() not in seen:
        seen.add(path.resolve())
        text = path.read_text(encoding="latin-1")
        for name in re.findall(r'(?m)^\s*#\s*include\s*"(.*)"', text):
            if (path.parent / name).is_file():
                yield from _with_includes(path.parent / name, seen)
        yield blanked(text)


def _expanded(expression: str, code: str, depth: int = 0) -> str:
    """With the host's constants written out. Any other name is the compiler's to find."""

    def value(name: re.Match[str]) -> str:
        found = re.search(rf"\bconst(?:expr)?\b[\w\s:]*\b{name[1]}\s*=([^;]*);|#\s*define\s+{name[1]}[ \t](.*)", code)
        return f"({_expanded(found[1] or found[2], code, depth + 1)})" if found and depth < 20 else name[0]

    return re.sub(r"\b(?:\w+::)*([A-Za-z_]\w*)", value, expression.strip())
