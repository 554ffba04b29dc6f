"""clang's passes over one source of Ascend C: for the host, for each core type, and for the address spaces."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from catgen.base.errors import SetupError
from catgen.emulator.cache import cached, digest_of
from catgen.emulator.diagnostics import compile_failure
from catgen.emulator.native import dialect
from catgen.emulator.native.clang import Clang, Result
from catgen.hardware.arch import Arch
from catgen.resources import HOST_EMULATOR

Side = Literal["host", "cube", "vector"]
AutoSync = Literal["on", "off"] | None  # None where nobody says
AUTO_SYNCS: tuple[AutoSync, ...] = (None, "on", "off")  # in the order of catemu::AutoSync
CORES: tuple[Side, Side] = ("cube", "vector")  # in the order of catemu::CoreKind
INCLUDE = HOST_EMULATOR / "include"
_OURS = INCLUDE / "compiler"
_CORE_TYPES = {"host": "MIX", "cube": "AIC", "vector": "AIV"}
_END_OF_PRELUDE = "catemu_end_of_prelude"
# CATLASS's umbrella headers hold templates that use what is not emulated. This can change which overload a template
# calls, so code is made with it only where it must be.
_ONLY_USED_TEMPLATES = "-fdelayed-template-parsing"
_DEVICE = ("-fcuda-is-device", "-ffloat16-excess-precision=none")
_NUMBER_WARNINGS = ("-Wdouble-promotion", "-Wconstant-conversion")


@dataclass(frozen=True)
class Unit:
    """A source, and how it is to be compiled."""

    path: Path
    arch: Arch | None  # None for plain C++
    options: tuple[str, ...] = ()  # -D, -U, -I, -isystem, -iquote and -include, with absolute paths
    dialect: tuple[str, ...] = ()  # -std and the like, which a precompiled header must share
    optimizes: bool = True
    has_types: bool = False  # in its debug information, besides lines
    auto_sync: AutoSync = None

    @property
    def debug_information(self) -> str:
        return f"-debug-info-kind={'standalone' if self.has_types else 'line-tables-only'}"


class Passes:
    def __init__(self, clang: Clang, unit: Unit, arch: Arch) -> None:
        self.clang, self.unit, self.arch = clang, unit, arch
        # Names that start with an underscore set up the C and C++ libraries.
        self._settings = (*unit.dialect, *(word for word in unit.options if word.startswith(("-D_GLIBCXX", "-D_FILE"))))
        self.key = digest_of([INCLUDE], clang.identity, str(INCLUDE), str(arch.number), *self._settings, *_DEVICE)

    def preprocess(self, side: Side) -> str:
        """What follows the prelude. Raises CompileError."""
        macros = cached("macros", self.key, self._write_macros) / "standard.h"  # which spare reading those headers
        own = [f"-DCATEMU_CORE_TYPE={_CORE_TYPES[side]}"]
        if side != "host":
            kind = "CUBE" if side == "cube" else "VEC"
            own += [f"-D__DAV_{kind}__", f"-D__DAV_C{self._generation}_{kind}__"]
        forced = [word for path in (macros, _OURS / "prelude.h", _OURS / "pass.h") for word in ("-include", path)]
        options = [*self._macros(side != "host"), *own, *forced, *self.unit.options]
        result = self.clang.run("-E", *options, "-x", "c++", self.unit.path)
        if not result.ok:
            raise compile_failure(result.log)
        # The mark is in a file that the command line includes, and the text goes on to leave both.
        start = result.output.partition("\n")[0] + '\n# 1 "<built-in>" 1\n# 1 "<pass>" 1\n'
        return start + dialect.rewritten(result.output.partition(_END_OF_PRELUDE)[2], for_host=side == "host")

    def translate(self, side: Side, text: str) -> Result:
        """To LLVM's language, as yet unoptimised. The log has device code's silent changes of numbers."""
        code = ("-emit-llvm", "-disable-llvm-passes", self.unit.debug_information, "-o", "-")
        if side == "host":
            return self._compile("host", text, *code)
        exact = self._compile("device", text, *code, *_NUMBER_WARNINGS)
        return exact if exact.ok else self._compile("device", text, *code, *_NUMBER_WARNINGS, _ONLY_USED_TEMPLATES)

    def check_spaces(self, text: str) -> str:
        return self._compile("spaces", text, "-fsyntax-only", "-ferror-limit", "0", _ONLY_USED_TEMPLATES).log

    def syntax_tree(self, text: str, function: str) -> str:
        """JSON objects, one after another, for the declarations with that in their name."""
        return self._compile(
            "device", text, "-ast-dump=json", "-ast-dump-filter", function, _ONLY_USED_TEMPLATES
        ).output

    @property
    def _generation(self) -> int:
        return 220 if self.arch.number == 2201 else 310

    def _macros(self, on_device: bool) -> list[str]:
        macros = ["CATEMU_CLANG", f"CATEMU_ARCH={self.arch.number}", "__CCE__"]
        macros += [f"__NPU_ARCH__={self.arch.number}", f"__CCE_AICORE__={self._generation}"] * on_device
        return [*self._settings, *(f"-D{macro}" for macro in macros), f"-I{_OURS}/overrides", f"-I{INCLUDE}"]

    def _language(self, kind: str) -> list[str]:
        return [*self.unit.dialect, *_DEVICE * (kind != "host"), "-main-file-name", self.unit.path.name]

    def _compile(self, kind: str, text: str, *action: str) -> Result:
        prelude = cached(f"prelude-{kind}", self.key, lambda folder: self._precompile(kind, folder)) / "prelude.pch"
        return self.clang.run(*self._language(kind), *action, "-include-pch", prelude, "-x", "cuda", "-", text=text)

    def _write_macros(self, folder: Path) -> None:
        self._set_up("-E", "-dM", *self._settings, "-x", "c++", _OURS / "standard.h", "-o", folder / "standard.h")

    def _precompile(self, kind: str, folder: Path) -> None:
        """From preprocessed text, so that it has no macro that could expand a source's words a second time."""
        prelude = self._set_up("-E", *self._macros(kind != "host"), "-x", "c++", _OURS / "prelude.h")
        text = "#define CATEMU_CHECKS_SPACES\n" * (kind == "spaces") + (_OURS / "keywords.h").read_text() + prelude
        action = ("-emit-pch", "-fpch-instantiate-templates", "-o", folder / "prelude.pch")
        self._set_up(*self._language(kind), *action, "-x", "cuda", "-", text=text)

    def _set_up(self, *arguments: str | Path, text: str = "") -> str:
        result = self.clang.run(*arguments, text=text)
        if not result.ok:
            raise SetupError(f"{self.clang.path} cannot compile the emulator's headers:\n{result.log[:4000]}")
        return result.output
