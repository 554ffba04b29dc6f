"""Compiles one source into one object. Objects are cached by the source's preprocessed text."""

import functools
import json
import tempfile
from collections.abc import Callable, Container, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from catgen.base.errors import CompileError, KernelError, SetupError
from catgen.emulator.cache import digest_of, kept
from catgen.emulator.diagnostics import compile_failure
from catgen.emulator.native import dialect, glue, unit_tests
from catgen.emulator.native.clang import Clang, find_clang
from catgen.emulator.native.ir import Module
from catgen.emulator.native.kernels import Kernel, kernels_in
from catgen.emulator.native.parameters import Declared, declared_parameters
from catgen.emulator.native.passes import CORES, INCLUDE, Passes, Side, Unit
from catgen.emulator.native.raw_accesses import with_raw_accesses_checked
from catgen.emulator.native.reach import reach_notes
from catgen.emulator.native.rules import Rules, host_violations
from catgen.emulator.native.spaces import space_errors
from catgen.emulator.tools import NOTICE, run_tool
from catgen.hardware.arch import Arch

_SIDES: tuple[Side, ...] = ("host", *CORES)
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Exported:
    """A kernel of an object."""

    title: str
    descriptor: str
    parameters: tuple[Declared, ...]  # none unless its unit has types


@dataclass(frozen=True)
class Object:
    path: Path
    files: frozenset[str]  # that its source reads
    kernels: tuple[Exported, ...] = ()


def each(job: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(job, items))


def compile_unit(unit: Unit, scratch: Path) -> Object:
    """Raises CompileError, or KernelError where the source only uses what is not emulated."""
    if unit.arch is None:
        return _plain_object(find_clang(), unit, scratch)
    if unit.is_unit_test:
        return compile_either(unit, unit.arch, scratch)
    return _ascend_object(Passes(find_clang(), unit, unit.arch), scratch)


def compile_either(unit: Unit, arch: Arch, scratch: Path) -> Object:
    """A source with no device code is plain C++, and sees none of Ascend C's names, unless it needs them."""
    passes = Passes(find_clang(), unit, arch)
    if unit.path.suffix == ".c":
        return _plain_object(passes.clang, replace(unit, arch=None), scratch)
    if unit.is_unit_test:
        return _test_object(passes, scratch)
    if unit.path.suffix == ".asc":
        return _ascend_object(passes, scratch)
    sides = _SIDES if b"__global__" in unit.path.read_bytes() else _SIDES[-1:]  # all will most likely be needed
    texts: dict[Side, str] = {}
    with suppress(CompileError, KernelError):
        texts = dict(zip(sides, each(passes.preprocess, sides), strict=True))
    if not any(map(dialect.has_device_code, texts.values())):
        with suppress(CompileError, KernelError):
            return _plain_object(passes.clang, replace(unit, arch=None), scratch)
    return _ascend_object(passes, scratch, texts)


def check_unit(unit: Unit, arch: Arch, scratch: Path) -> None:
    """Holds a source's device code to the language's rules, and makes no object."""
    passes = Passes(find_clang(), unit, arch)
    texts = dict(zip(CORES, each(passes.preprocess, CORES), strict=True))

    def check(_: Path) -> None:
        source = _Translated(passes, texts)
        _raise_for(each(source.core_errors, CORES))

    kept("checked", _key(passes.key, unit, *texts.values()), check, scratch)


class _Translated:
    def __init__(self, passes: Passes, texts: Mapping[Side, str]) -> None:
        self.passes, self.texts = passes, texts
        results = dict(zip(texts, each(lambda side: passes.translate(side, texts[side]), texts), strict=True))
        _raise_for([result.log] for result in results.values() if not result.ok)
        self.logs = {side: result.log for side, result in results.items()}
        self.modules = {side: Module(result.output) for side, result in results.items()}
        self.kernels: list[Kernel] = kernels_in(self.modules)

    def roots(self, core: Side) -> list[str]:
        module = self.modules[core]
        exported = [name for name, function in module.functions.items() if glue.is_exported(module, function)]
        return [kernel.symbol for kernel in self.kernels if kernel.runs_on(core)] + exported

    def core_errors(self, core: Side) -> list[str]:
        passes, text, module = self.passes, self.texts[core], self.modules[core]
        tree = functools.cache(functools.partial(passes.syntax_tree, text))
        rules = Rules(module, self.roots(core), passes.arch, text, self.logs[core], tree)
        errors = list(map(str, sorted(set(rules.violations()))))
        return errors + list(space_errors(passes, text, module, rules.functions) if rules.functions else ())


def _ascend_object(passes: Passes, scratch: Path, known: Mapping[Side, str] | None = None) -> Object:
    unit = passes.unit
    known = known or {}
    missing = [side for side in _SIDES if side not in known]
    found = {**known, **dict(zip(missing, each(passes.preprocess, missing), strict=True))}
    texts = {side: found[side] for side in _SIDES}
    key = _key(passes.key, unit, *texts.values())

    def build(folder: Path) -> None:
        source = _Translated(passes, texts)
        modules, kernels = source.modules, source.kernels
        parts = Path(tempfile.mkdtemp(dir=scratch))

        def generate(side: Side) -> list[str]:
            if side == "host":
                errors = list(map(str, host_violations(modules[side])))
                text = glue.host_text(modules[side], modules, kernels, key, unit.auto_sync)
                text += f'\nmodule asm ".ident \\22dav-{passes.arch.number}, {NOTICE}\\22"\n'
                text += reach_notes(modules["cube"])
            else:
                errors = source.core_errors(side)
                text = glue.device_text(modules[side], side, kernels, key, source.logs[side])
            if not errors:
                _make_code(passes.clang, unit, text, parts / f"{side}.o", on_device=side != "host")
            return errors

        _raise_for(each(generate, _SIDES))
        run_tool("ld", "-r", *(parts / f"{side}.o" for side in _SIDES), "-o", folder / "unit.o")
        (folder / "kernels.json").write_text(json.dumps(_described(modules, kernels, key, unit.has_types)))

    folder = kept("object", key, build, scratch)
    exported = tuple(
        Exported(title, name, tuple(Declared(*fields) for fields in parameters))
        for title, name, parameters in json.loads((folder / "kernels.json").read_text())
    )
    files = frozenset().union(*map(dialect.files_in, texts.values()))
    return Object(folder / "unit.o", files, exported)


def _test_object(passes: Passes, scratch: Path) -> Object:
    # Every key's kernel is in the one source, and tests are small: optimising would take longer than they do.
    unit, text = replace(passes.unit, optimizes=False), passes.preprocess("test")

    def build(folder: Path) -> None:
        result = passes.translate("test", text)
        if not result.ok:
            raise compile_failure(result.log)
        module = Module(result.output)
        device = unit_tests.device_functions(module)
        code, host = unit_tests.checked_text(module, device, result.log), module.functions.keys() - device
        _make_code(passes.clang, unit, code, folder / "unit.o", on_device=bool(device), host_functions=host)

    folder = kept("object", _key(passes.key, unit, "test", text), build, scratch)
    return Object(folder / "unit.o", frozenset(dialect.files_in(text)))


def _make_code(
    clang: Clang, unit: Unit, text: str, path: Path, *, on_device: bool, host_functions: Container[str] = ()
) -> None:
    def run(compiler: Clang, code: str, *action: str | Path) -> str:
        result = compiler.run(*action, "-x", "ir", "-", text=code)
        if not result.ok:
            raise SetupError(f"clang cannot make code for {unit.path}:\n{result.log[:2000]}")
        return result.output

    emit, level = _code_flags(unit)
    if on_device:
        # A scalar unit takes one element at a time, and the checker should see that.
        scalar = replace(clang, front_end=tuple(word for word in clang.front_end if not word.startswith("-vectorize")))
        text = run(scalar, text, "-emit-llvm", level, "-fno-unroll-loops", "-o", "-")
        text = with_raw_accesses_checked(text, host_functions, unit.optimizes)
        run(clang, text, emit, level, "-disable-llvm-passes", "-o", path)
    else:
        run(clang, text, emit, level, "-o", path)


def _plain_object(clang: Clang, unit: Unit, scratch: Path) -> Object:
    def run(*action: str | Path) -> str:
        language = ("-std=gnu17", "-x", "c") if unit.path.suffix == ".c" else ("-x", "c++")
        result = clang.run(*unit.dialect, *unit.options, "-idirafter", INCLUDE, *action, *language, unit.path)
        if not result.ok:
            raise compile_failure(result.log)
        return result.output

    def build(folder: Path) -> None:
        run(*_code_flags(unit), unit.debug_information, "-main-file-name", unit.path.name, "-o", folder / "unit.o")

    text = run("-E")
    folder = kept("object", _key(clang.identity, unit, text), build, scratch)
    return Object(folder / "unit.o", frozenset(dialect.files_in(text)))


def _described(modules: Mapping[Side, Module], kernels: list[Kernel], key: str, has_types: bool) -> list[Any]:
    described = []
    for number, kernel in enumerate(kernels):
        module = next(modules[core] for core in CORES if kernel.symbol in modules[core].functions)
        parameters = declared_parameters(module, module.functions[kernel.symbol]) if has_types else []
        described.append((kernel.title, glue.descriptor(key, number), parameters))
    return described


def _code_flags(unit: Unit) -> list[str]:
    return ["-emit-obj", "-O2" if unit.optimizes else "-O0"]


def _key(compiler: str, unit: Unit, *texts: str) -> str:
    return digest_of(
        [], _own_digest(), compiler, repr((unit.dialect, unit.optimizes, unit.has_types, unit.auto_sync)), *texts
    )


@functools.cache
def _own_digest() -> str:
    return digest_of([], *(path.read_text() for path in sorted(Path(__file__).parent.glob("*.py"))))


def _raise_for(logs: Iterable[list[str]]) -> None:
    if log := "".join(text for texts in logs for text in texts):
        raise compile_failure(log)
