"""Your own kernels, called from Python."""

import numbers
import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from catgen.base.errors import InputError, KernelError
from catgen.base.findings import Finding, has_errors
from catgen.emulator.arguments import In
from catgen.emulator.build import Library
from catgen.emulator.discovery import program_sources
from catgen.emulator.native.linking import link, runtime_folder
from catgen.emulator.native.objects import Exported
from catgen.emulator.native.passes import AUTO_SYNCS, AutoSync
from catgen.emulator.native.slots import launch_arguments
from catgen.emulator.program import Program
from catgen.emulator.scratch import Scratch, using_files

PathText = str | os.PathLike[str]
_MOST_BLOCKS = 65535
# No kernel can see the host's variables, and their constructors would run outside the checker and any time limit.
_NO_HOST_INITIALISERS = "SECTIONS { /DISCARD/ : { *(.init_array) } } INSERT BEFORE .text;\n"
_BUILT_IN_NAMES = {"half": "_Float16", "float32_t": "float", "size_t": "unsigned long", "int8_t": "signed char"}
_BUILT_IN_NAMES |= {"uint8_t": "unsigned char", "int16_t": "short", "int32_t": "int", "int64_t": "long"}
_BUILT_IN_NAMES |= {"uint16_t": "unsigned short", "uint32_t": "unsigned int", "uint64_t": "unsigned long"}
_BUILT_IN_NAMES |= {"fp8_e4m3fn_t": "float8_e4m3_t", "fp8_e5m2_t": "float8_e5m2_t", "fp8_e8m0_t": "float8_e8m0_t"}


class Module:
    """`module.name[blocks](arguments)` launches a kernel. One such as `add<float>` is `module["add<float>"]`."""

    def __init__(self, program: Program, kernels: Iterable[Exported], scratch: Scratch, **options: Any) -> None:
        self._program, self._scratch, self._options = program, scratch, options
        self._kernels: dict[str, list[Exported]] = {}
        for kernel in kernels:
            self._kernels.setdefault(kernel.title, []).append(kernel)

    def __getitem__(self, name: str) -> "Launcher":
        """A namespace may be left out, and so may the arguments of a template that has one instance."""

        def names(title: str) -> set[str]:
            plain, bracket, rest = title.partition("<")
            short = plain.rpartition("::")[2]
            return {plain, short, _canonical(short + bracket + rest), _canonical(title)}

        titles = (
            [name] if name in self._kernels else [each for each in self._kernels if _canonical(name) in names(each)]
        )
        if not titles:
            raise InputError(f"there is no kernel {name!r}; the module has {', '.join(self._kernels)}")
        if titles[1:]:
            raise InputError(f"{name!r} names several kernels: {', '.join(titles)}")
        first, *others = self._kernels[titles[0]]
        # Sources that share a template's instance each have a copy of it.
        if any("<" not in first.title or other.parameters != first.parameters for other in others):
            raise InputError(f"{name!r} is overloaded, or is in several sources: give each kernel a name of its own")
        return Launcher(partial(self._launch, first), first.title)

    def __getattr__(self, name: str) -> "Launcher":
        if name.startswith("__") or name == "_kernels":
            raise AttributeError(name)
        try:
            return self[name]
        except InputError as error:
            raise _NoSuchKernel(str(error)) from None

    def __dir__(self) -> list[str]:
        return [*(title for title in self._kernels if title.isidentifier()), "close"]

    def close(self) -> None:
        self._program.close()
        self._scratch.remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _launch(self, kernel: Exported, blocks: int, /, *positional: object, **named: object) -> None:
        arguments = launch_arguments(kernel, positional, named)
        outcome = self._program.call(arguments, kernel=(kernel.descriptor, blocks), **self._options)
        print(outcome.output, end="")
        if has_errors(outcome.findings):
            raise KernelError(tuple(map(_with_way_out, outcome.findings)))
        arrays = {each.name: each.array for each in arguments if isinstance(each, In)}
        changed = [name for name, array in arrays.items() if outcome.outputs[name].tobytes() != array.tobytes()]
        for name in changed:
            if not arrays[name].flags.writeable:
                raise InputError(f"{kernel.title} writes to {name}, which is read-only")
            if other := [each for each in arrays if each != name and np.shares_memory(arrays[each], arrays[name])]:
                raise InputError(f"{kernel.title} writes to {name}, which overlaps {other[0]} and was passed as a copy")
        for name in changed:
            arrays[name][...] = outcome.outputs[name]
        for finding in outcome.findings:
            warnings.warn(str(finding), stacklevel=2)


class Launcher:
    def __init__(self, launch: Callable[..., None], title: str) -> None:
        self._launch, self._title = launch, title

    def __getitem__(self, blocks: int) -> Callable[..., None]:
        if not isinstance(blocks, numbers.Integral) or not 1 <= blocks <= _MOST_BLOCKS:
            raise InputError(f"{self._title} takes 1 to {_MOST_BLOCKS} blocks, not {blocks!r:.60}")
        return partial(self._launch, int(blocks))

    def __call__(self, *_: object, **__: object) -> None:
        raise InputError(f"give the number of blocks first, as in {self._title}[8](...)")


class _NoSuchKernel(InputError, AttributeError):
    pass


def build(
    sources: PathText | Iterable[PathText],
    *,
    arch: str | None = None,
    defines: Mapping[str, object] | None = None,
    include: PathText | Iterable[PathText] = (),
    catlass: PathText | None = None,
    strict: bool = False,
    timeout: float | None = None,
    auto_sync: AutoSync = None,
    tiling: PathText | Iterable[PathText] = (),
    tiling_key: int | None = None,
) -> Module:
    """Compile Ascend C sources, whose kernels then take NumPy arrays and run under the checker.

    With `strict`, warnings are errors. `timeout` limits each call's seconds. `auto_sync` says whether the NPU
    compiler's auto-sync is "on" or "off". An operator is built for one `tiling_key`, and `tiling` names the host's
    headers that define its structs with BEGIN_TILING_DATA_DEF.
    """
    if not (files := _paths("sources", sources)):
        raise InputError("sources is empty")
    if not isinstance(defines, Mapping | None):
        raise InputError(f"defines must map names to values, not {defines!r:.60}")
    if timeout is not None and not (isinstance(timeout, numbers.Real) and 0 < timeout < 1e9):
        raise InputError(f"timeout must be a number of seconds above 0, not {timeout!r:.60}")
    if auto_sync not in AUTO_SYNCS:
        raise InputError(f'auto_sync must be "on", "off" or None, not {auto_sync!r:.60}')
    if tiling_key is not None and not (isinstance(tiling_key, numbers.Integral) and 0 <= tiling_key < 2**64):
        raise InputError(f"tiling_key must be a whole number from 0 to 2**64 - 1, not {tiling_key!r:.60}")
    macros = [name if value is None else f"{name}={_macro_value(value)}" for name, value in (defines or {}).items()]
    checkout, folders = Path(catlass) if catlass else None, _paths("include", include)
    found = program_sources(files, arch, checkout, folders, macros, tiling=_paths("tiling", tiling))
    found = replace(found, auto_sync=auto_sync, tiling_key=None if tiling_key is None else int(tiling_key))
    scratch = Scratch()
    with using_files():
        objects = found.objects(scratch.path, has_types=True)
    kernels = [kernel for each in objects for kernel in each.kernels]
    if not kernels:
        raise InputError("the sources define no kernel. A template needs an explicit instantiation, or a launch")
    library, runtime = scratch.path / "kernels.so", runtime_folder()
    with using_files():
        (script := scratch.path / "kernels.ld").write_text(_NO_HOST_INITIALISERS)
    options: list[str | Path] = ["-Wl,-z,defs", "-Wl,-Bsymbolic", "-T", script]
    link([*(each.path for each in objects), *options], library, runtime, shared=True)
    program = Program(Library(library, runtime, found.arch, found.headers))
    program.wait()
    return Module(program, kernels, scratch, strict=strict, timeout=timeout)


def _with_way_out(finding: Finding) -> Finding:
    if not finding.message.startswith("the caller gets"):
        return finding
    return replace(finding, hint=f'{finding.hint}. If that array is only a workspace, put "workspace" in its name')


def _canonical(title: str) -> str:
    """So that `add<half, 4>` is clang's `add<_Float16, 4U>`."""
    name, bracket, arguments = title.partition("<")
    arguments = re.sub(r"\w+", lambda word: _BUILT_IN_NAMES.get(word[0], word[0]), arguments)
    return (name + bracket + re.sub(r"(?i)\b(\d+)[ul]+\b", r"\1", arguments)).replace(" ", "")


def _paths(name: str, value: object) -> list[Path]:
    items: list[Any] = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise InputError(f"{name} must be paths, not {value!r:.60}")
    return list(map(Path, items))


def _macro_value(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value)
