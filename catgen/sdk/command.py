"""A compiler's command line."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from catgen.errors import InputError

_SOURCE_SUFFIXES = (".asc", ".cpp", ".cc", ".cxx")
_WITH_VALUE = re.compile(
    r"(--npu-arch|--cce-aicore-arch|-isystem|-iquote|-include|-mllvm|-Xlinker|-M[FTQ]|-[DUILlox])(.*)", re.DOTALL
)
_NPU_ONLY = re.compile(r"--npu-arch|--cce-|--asc-|--enable-simt|-mllvm|-X(host|aicore)-|-dc$")
# They tune machine code, warnings or the linker's output, and the emulator makes none of those.
_WITHOUT_EFFECT = re.compile(r"-[OgWfm]|-std=|--cce-(?!aicore-arch)|-X|-(pthread|rdynamic|pipe|s|w|MP)$|--enable-simt")
_UNDERSTOOD = re.compile(r"--npu-arch|--asc-aicore-lang|-isystem|-iquote|-include|-M[FTQ]|-[DUILlx]$|-(shared|MM?D)$")


@dataclass
class Command:
    options: list[tuple[str, str]] = field(default_factory=list)  # the value of one that takes none is ""
    sources: list[Path] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)  # objects and libraries
    output: Path | None = None
    compiles_only: bool = False

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def is_ascend_c(self, source: Path) -> bool:
        return source.suffix == ".asc" or "asc" in self.values("-x") or bool(self.values("--asc-aicore-lang"))

    def object_for(self, source: Path) -> Path:
        return self.output or Path(f"{source.stem}.o")

    def include_dirs(self) -> list[Path]:
        return [Path(value).absolute() for value in self.values("-iquote", "-I") + self.values("-isystem")]

    def defines(self) -> list[str]:
        defined: dict[str, str] = {}
        for name, value in self.options:
            if name == "-D":
                defined[value.partition("=")[0]] = value
            elif name == "-U":
                defined.pop(value, None)
        return list(defined.values())

    def libraries(self) -> list[Path]:
        """Those that -l names and a -L folder holds."""
        found = []
        for name in self.values("-l"):
            paths = (Path(folder, f"lib{name}{suffix}") for folder in self.values("-L") for suffix in (".so", ".a"))
            found += [path for path in paths if path.is_file()][:1]
        return found

    def host_options(self) -> list[str]:
        return [word for option in self.options if not _NPU_ONLY.match(option[0]) for word in option if word]

    def refuse_unknown_options(self) -> None:
        for name, _ in self.options:
            if not _UNDERSTOOD.match(name) and not _WITHOUT_EFFECT.match(name):
                raise InputError(f"the stand-in compiler has no option {name}")


def parse(arguments: Sequence[str]) -> Command:
    command = Command()
    words = (word for text in arguments for word in (_response_file(text[1:]) if text.startswith("@") else [text]))
    for word in words:
        if word in ("-c", "-dc"):
            command.compiles_only = True
        elif word != "-lib" and (found := _WITH_VALUE.fullmatch(word)):
            value = found[2].removeprefix("=") or next(words, "")
            if found[1] == "-o":
                command.output = Path(value)
            else:
                command.options.append((found[1], value))
        elif word.startswith("-"):
            command.options.append((word, ""))
        else:
            (command.sources if word.endswith(_SOURCE_SUFFIXES) else command.inputs).append(Path(word))
    return command


def _response_file(name: str) -> list[str]:
    return shlex.split(Path(name).read_text(errors="surrogateescape"))
