"""clang's passes over one source of Ascend C: for the host, for each core type, and for the address spaces."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from catgen.base.errors import SetupError
from catgen.emulator.cache import cached, digest_of
from catgen.emulator.diagnostics import compile_failure, overloads_on_spaces
from catgen.emulator.native import dialect, header_names, leniencies, space_overloads, tiling, tiling_keys
from catgen.emulator.native.clang import Clang, Result
from catgen.hardware.arch import Arch
from catgen.resources import HOST_EMULATOR

Side = Literal["host", "cube", "vector", "test"]  # the last is a unit test's only pass
AutoSync = Literal["on", "off"] | None  # None where nobody says
AUTO_SYNCS: tuple[AutoSync, ...] = (None, "on", "off")  # in the order of catemu::AutoSync
CORES: tuple[Side, Side] = ("cube", "vector")  # in the order of catemu::CoreKind
TEST_MACROS = ("ASCENDC_CPU_DEBUG", "__CCE_KT_TEST__")
INCLUDE = HOST_EMULATOR / "include"
_OURS = INCLUDE / "compiler"
_CORE_TYPES = {"host": "MIX", "cube": "AIC", "vector": "AIV", "test": "MIX"}
_END_OF_PRELUDE = "catemu_end_of_prelude"
# CATLASS's umbrella headers hold templates that use what is not emulated. This can change which overload a template
# calls, so code is made with it only where it must be.
_ONLY_USED_TEMPLATES = "-fdelayed-template-parsing"
_EXACT_HALVES = "-ffloat16-excess-precision=none"
_DEVICE = ("-fcuda-is-device", _EXACT_HALVES)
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

    def macro(self, name: str) -> str | None:
        """Its value on the command line."""
        values = [word.partition("=") for word in self.options if word.partition("=")[0] == f"-D{name}"]
        return (values[-1][2] if values[-1][1] else "1") if values else None

    @property
    def is_unit_test(self) -> bool:
        return any(self.macro(name) is not None for name in TEST_MACROS)

    @property
    def is_operator(self) -> bool:
        """Whether it is compiled as CANN's build of an operator would, and not as a program's kernel."""
        return self.is_unit_test or any(word.startswith(("-DTILING_KEY_VAR", "-DORIG_DTYPE_")) for word in self.options)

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
        names = cached("names", self.key, self._write_names) / "overlay.json"
        own = [f"-D{macro}" for macro in self._side_macros(side)]
        own += ["-ivfsoverlay", str(names), "-idirafter", header_names.FOLDER]
        forced = [word for path in (macros, _OURS / "prelude.h", _OURS / "pass.h") for word in ("-include", path)]
        options = [*self._macros(side), *own, *forced, *self.unit.options, "-include", _OURS / "tiling_macros.h"]
        result = self.clang.run("-E", *options, "-x", "c++", self.unit.path)
        if not result.ok:
            raise compile_failure(result.log)
        # The mark is in a file that the command line includes, and the text goes on to leave both.
        start = result.output.partition("\n")[0] + '\n# 1 "<built-in>" 1\n# 1 "<pass>" 1\n'
        text = leniencies.with_built_in_numbers(result.output.partition(_END_OF_PRELUDE)[2])
        text = dialect.without_brackets(text)
        if side != "host":
            text = tiling_keys.with_key_checked(text)
        if side == "test":
            return start + text
        if self.unit.is_operator:
            text = leniencies.with_callable_kernels(text)
        if self.unit.path.suffix != ".asc":
            text = leniencies.with_untyped_launches(text)
        if (key := self.unit.macro("TILING_KEY_VAR")) and "catemu_key_fields" in text:
            text += tiling.instances(text, key)
        return start + dialect.rewritten(text, for_host=side == "host")

    def translate(self, side: Side, text: str) -> Result:
        """To LLVM's language, as yet unoptimised. The log has device code's silent changes of numbers."""
        result = self._translate(side if side in ("host", "test") else "device", text)
        if result.ok or side == "test" or not overloads_on_spaces(result.log):
            return result
        if side == "host":
            second = self._translate("host", space_overloads.with_spaces_in_heads(text))
        else:
            second = self._translate("spaces", space_overloads.without_launches(text))
        return replace(second, output=space_overloads.flattened(second.output))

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

    def _translate(self, kind: str, text: str) -> Result:
        code = ("-emit-llvm", "-disable-llvm-passes", self.unit.debug_information, "-o", "-")
        if kind == "host":
            return self._compile(kind, text, *code)
        exact = self._compile(kind, text, *code, *_NUMBER_WARNINGS, "-Wfatal-errors")  # its errors are not shown
        return exact if exact.ok else self._compile(kind, text, *code, *_NUMBER_WARNINGS, _ONLY_USED_TEMPLATES)

    def _side_macros(self, side: Side) -> Iterator[str]:
        """Those that the precompiled prelude does not depend on."""
        yield f"CATEMU_CORE_TYPE={_CORE_TYPES[side]}"
        if side in CORES:
            kind = "CUBE" if side == "cube" else "VEC"
            yield from (f"__DAV_{kind}__", f"__DAV_C{self._generation}_{kind}__")
        if self.unit.is_operator:
            yield "CATEMU_OPERATOR"
            if side == "host":  # which CANN never compiles an operator for
                yield f"__CCE_AICORE__={self._generation}"
            if self.arch.number == 3510:
                yield "__DAV_C310__"

    def _macros(self, kind: str) -> list[str]:
        macros = ["CATEMU_CLANG", f"CATEMU_ARCH={self.arch.number}"]
        macros += [*TEST_MACROS, f"__DAV_C{self._generation}__"] if kind == "test" else ["__CCE__"]
        if kind != "host":
            macros += [f"__NPU_ARCH__={self.arch.number}", f"__CCE_AICORE__={self._generation}"]
        return [*self._settings, *(f"-D{macro}" for macro in macros), f"-I{_OURS}/overrides", f"-I{INCLUDE}"]

    def _language(self, kind: str) -> list[str]:
        own = {"host": (), "test": (_EXACT_HALVES,)}.get(kind, _DEVICE)
        language = "c++" if kind == "test" else "cuda"
        return [*self.unit.dialect, *own, "-main-file-name", self.unit.path.name, "-x", language]

    def _compile(self, kind: str, text: str, *action: str) -> Result:
        prelude = cached(f"prelude-{kind}", self.key, lambda folder: self._precompile(kind, folder)) / "prelude.pch"
        return self.clang.run(*self._language(kind), *action, "-include-pch", prelude, "-", text=text)

    def _write_macros(self, folder: Path) -> None:
        self._set_up("-E", "-dM", *self._settings, "-x", "c++", _OURS / "standard.h", "-o", folder / "standard.h")

    def _write_names(self, folder: Path) -> None:
        (folder / "overlay.json").write_bytes(os.fsencode(header_names.overlay(_OURS / "overrides/kernel_operator.h")))

    def _precompile(self, kind: str, folder: Path) -> None:
        """From preprocessed text, so that it has no macro that could expand a source's words a second time."""
        prelude = self._set_up("-E", *self._macros(kind), "-x", "c++", _OURS / "prelude.h")
        switch = "#define CATEMU_CHECKS_SPACES\n" if kind == "spaces" else ""
        text = switch + (_OURS / "keywords.h").read_text() + prelude
        action = ("-emit-pch", "-fpch-instantiate-templates", "-o", folder / "prelude.pch")
        self._set_up(*self._language(kind), *action, "-", text=text)

    def _set_up(self, *arguments: str | Path, text: str = "") -> str:
        # From a folder that has been removed, clang would make a header that it later takes for the source.
        result = self.clang.run(*arguments, text=text, folder=INCLUDE)
        if not result.ok:
            raise SetupError(f"{self.clang.path} cannot compile the emulator's headers:\n{result.log[:4000]}")
        return result.output
