"""Examines an install. Each check imports what it needs, because any package may be the broken one."""

import importlib
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

from catgen.base.errors import CatgenError, SetupError
from catgen.resources import EXAMPLES, cache_directory, pinned_versions

_IMPORTED = ("filelock", "jinja2", "ml_dtypes", "numpy", "platformdirs", "pydantic", "rich", "tomli_w")
_EMULATOR_PACKAGES = ("cppyy", "cppyy-cling", "cppyy-backend")
_TOOLS = ("g++", "nm", "addr2line")
_TEMPORARY_BYTES = 20_000_000
_SHAPE = (40, 48, 72)


class Check(NamedTuple):
    name: str
    status: Literal["ok", "failed", "skipped"]
    detail: str
    help: str = ""


class _Step(NamedTuple):
    name: str
    run: Callable[[], str]  # says what it found, or raises
    needs: tuple[str, ...]
    help: str


def examine(checkout: Path | None = None) -> Iterator[Check]:
    """Each check as it ends. One that rests on a check that did not pass is skipped."""
    steps = (
        _Step("platform", _platform, (), "verify on another machine; new, generate, explain and install work here"),
        _Step("packages", _packages, ("platform",), "install catgen again with pip, in a new virtual environment"),
        _Step("compiler", _compiler, ("packages",), "install g++ and binutils, as with `apt install g++ binutils`"),
        _Step("clang", _clang, ("compiler",), "only your own programs and the SDK need it; specs and projects work"),
        _Step("temp", _temporary_folder, (), "make room there, or set TMPDIR to another folder"),
        _Step("cache", _cache, ("packages",), "mend that folder, or set CATGEN_CACHE to another"),
        _Step(
            "catlass",
            lambda: _catlass(checkout),
            ("packages",),
            "give --catlass or CATLASS_HOME a checkout of v1.6.0 or later, or neither for ascend-catlass-dsl's headers",
        ),
        _Step(
            "kernel",
            lambda: _kernel(checkout),
            ("compiler", "temp", "cache", "catlass"),
            "if the cause is not named above, delete the cache and install catgen again",
        ),
    )
    passed: set[str] = set()
    for step in steps:
        if unmet := [name for name in step.needs if name not in passed]:
            yield Check(step.name, "skipped", f"needs {', '.join(unmet)}")
            continue
        try:
            check = Check(step.name, "ok", step.run())
            passed.add(step.name)
        except (CatgenError, OSError) as error:
            check = Check(step.name, "failed", str(error).strip(), step.help)
        yield check


def _platform() -> str:
    found = platform.machine(), platform.system(), platform.libc_ver()[0]
    text = f"{found[0]} {found[1]}, {' '.join(platform.libc_ver()).strip() or 'no glibc'}"
    text += f", Python {platform.python_version()}"
    if found != ("x86_64", "Linux", "glibc") or int(platform.python_version_tuple()[1]) > 13:
        raise SetupError(f"the emulator needs x86-64 Linux with glibc and Python 3.11 to 3.13, and this is {text}")
    return text


def _packages() -> str:
    faults, found, pins = [], [], pinned_versions()
    for module in _IMPORTED:
        try:
            importlib.import_module(module)
        except Exception as error:  # a broken package raises anything
            faults.append(f"{module} cannot be imported: {error}")
    for name in _EMULATOR_PACKAGES:
        try:
            version = metadata.version(name)
        except metadata.PackageNotFoundError:
            faults.append(f"{name} is not installed")
            continue
        found.append(f"{name} {version}")
        if pins.get(name, version) != version:
            faults.append(f"{name} is {version}, and catgen needs {pins[name]}")
    if faults:
        raise SetupError("\n".join(faults))
    return ", ".join(found)


def _compiler() -> str:
    from catgen.emulator.tools import run_tool

    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        raise SetupError(f"not on PATH: {', '.join(missing)}")
    # A compiler can be there without its C++ library's headers.
    run_tool("g++", "-std=c++17", "-fsyntax-only", "-x", "c++", "-include", "optional", "/dev/null")
    return "; ".join(run_tool(tool, "--version").partition("\n")[0] for tool in ("g++", "addr2line"))


def _clang() -> str:
    from catgen.emulator.native.clang import find_clang

    clang = find_clang()
    result = clang.run("-fsyntax-only", "-fcuda-is-device", "-x", "cuda", "-", text="#include <optional>\n")
    if not result.ok:
        raise SetupError(f"{clang.path} cannot read g++'s C++ library:\n{result.log[:1000]}")
    return f"{clang.path}, {clang.version}"


def _temporary_folder() -> str:
    folder = tempfile.gettempdir()
    free = shutil.disk_usage(folder).free
    if free < _TEMPORARY_BYTES:
        raise SetupError(f"{folder} has only {free / 1e6:.0f} MB free")
    return f"{folder}, {free / 1e6:,.0f} MB free"


def _cache() -> str:
    from catgen.emulator import cache

    root = cache_directory()
    damaged = cache.remove_damaged()
    sizes = cache.sizes()
    text = f"{root}, {len(sizes)} builds in {sum(sizes.values()) / 1e6:.0f} MB"
    text += "".join(f"; removed the damaged {path.name}" for path in damaged)
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
        free = shutil.disk_usage(root).free
        trouble = f"its disk has only {free / 1e6:.0f} MB free" if free < cache.ROOM_BYTES else ""
    except OSError as error:
        trouble = str(error.strerror)
    if trouble and not sizes:
        raise SetupError(f"nothing can be built into {root}: {trouble}")
    # What it has may be all that is needed, which the kernel's run then shows.
    return f"{text}; nothing can be added: {trouble}" if trouble else text


def _catlass(checkout: Path | None) -> str:
    from catgen.emulator import catlass_headers
    from catgen.project import require_evg

    headers = catlass_headers(checkout)
    require_evg(headers.include_dirs[0])
    return headers.description


def _kernel(checkout: Path | None) -> str:
    from catgen.verification import verify

    report = verify(EXAMPLES / "matmul_add.toml", [_SHAPE], catlass=checkout)
    if not report.ok:
        raise SetupError("\n".join(map(str, report.findings)))
    return f"{report.name} compiled, ran and matched its reference at {'x'.join(map(str, _SHAPE))}"
