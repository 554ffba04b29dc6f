"""bisheng's command line."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from catgen.base.errors import InputError
from catgen.emulator.native.passes import TEST_MACROS, AutoSync

_SOURCE_SUFFIXES = (".asc", ".cpp", ".cc", ".cxx", ".c")
_WITH_VALUE = re.compile(
    r"(--npu-arch|--npu-soc|--cce-aicore-arch|--catgen-launchers|-isystem|-iquote|-include|-mllvm|-Xlinker|-M[FTQ]"
    r"|-[DUILlox])(.*)",
    re.DOTALL,
)
_SWITCH: dict[str, AutoSync] = {"": "on", "=on": "on", "=true": "on", "=off": "off", "=false": "off"}
_SEARCHES = ("-I", "-isystem", "-iquote")
_SYNONYMS = {"-dc": "-c", "--shared": "-shared", "--cce-build-static-lib": "-lib"}
_FOR_LINKER = re.compile(r"-[Ll]$|-Xlinker|-Wl,|-(rdynamic|static-lib\S+)$")
_DIALECT = re.compile(r"-std=(c|gnu)\+\+(17|1z|2\w)$|-fvisibility=|-fvisibility-inlines-hidden$")
# The rest tune an NPU's code or warnings. Findings need their lines, so -s strips nothing.
_KNOWN = re.compile(
    r"--npu-(arch|soc)|--asc-aicore-lang|--catgen-launchers|-isystem|-iquote|-include|-M[FTQ]|-[DUIx]$|-[OgWfmX]|-std="
    r"|--cce-(?!aicore-arch)|--enable-simt|--gcc-toolchain=|-(c|shared|lib|MM?D|MP|pthread|pipe|s|w)$"
)


@dataclass
class Command:
    options: list[tuple[str, str]] = field(default_factory=list)  # the value of one that takes none is ""
    sources: list[Path] = field(default_factory=list)
    linked: list[str | Path] = field(default_factory=list)  # sources, objects, libraries and options, in their order
    output: Path | None = None

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def is_ascend_c(self, source: Path) -> bool:
        is_test = any(macro.partition("=")[0] in TEST_MACROS for macro in self.values("-D"))
        return (
            is_test or source.suffix == ".asc" or "asc" in self.values("-x") or bool(self.values("--asc-aicore-lang"))
        )

    def preprocessor_options(self) -> tuple[str, ...]:
        words = []
        for name, value in self.options:
            if name in ("-D", "-U"):
                words.append(name + value)
            elif name in _SEARCHES or name == "-include":
                words += [name, os.path.realpath(value) if name in _SEARCHES or Path(value).is_file() else value]
        return tuple(words)

    def dialect(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.options if _DIALECT.match(name))

    def is_for_debugging(self) -> bool:
        """As a Debug build is. Without that, code is optimised whatever its -O."""
        levels = [name for name, _ in self.options if name.startswith("-O")]
        return bool(self.values("-g", "-g2", "-g3", "-ggdb")) and levels[-1:] in ([], ["-O0"], ["-Og"])

    def auto_sync(self) -> AutoSync:
        stated = [found[1] for name, _ in self.options if (found := re.fullmatch("--cce-auto-sync(=.*|)", name))]
        if stated and stated[-1] not in _SWITCH:
            raise InputError(f"--cce-auto-sync takes on or off, not {stated[-1][1:]!r}")
        return _SWITCH[stated[-1]] if stated else None

    def refuse_unknown_options(self) -> None:
        for name, _ in self.options:
            if not _KNOWN.match(name) and not _FOR_LINKER.match(name):
                raise InputError(f"the stand-in compiler has no option {name}")


def parse(arguments: Sequence[str]) -> Command:
    command = Command()
    words = (word for text in arguments for word in _words_of(text))
    for word in words:
        if not word.startswith("-"):
            command.linked.append(Path(word))
            has_language = command.values("-x")[-1:] not in ([], ["none"]) and not re.search(r"\.(o|a|so[.\d]*)$", word)
            if has_language or word.endswith(_SOURCE_SUFFIXES):
                command.sources.append(Path(word))
            continue
        found = _WITH_VALUE.fullmatch(word) if word != "-lib" else None
        name, value = (found[1], found[2].removeprefix("=") or next(words, "")) if found else (word, "")
        if name == "-o":
            command.output = Path(value)
            continue
        command.options.append((_SYNONYMS.get(name, name), value))
        if _FOR_LINKER.match(name):
            command.linked += [name, value] if found else [name]
    return command


def _words_of(text: str) -> list[str]:
    if text.startswith("@"):
        return shlex.split(Path(text[1:]).read_text(errors="surrogateescape"))
    return text.split(",")[1:] if re.match("-Wp,-[DUI]", text) else [text]
