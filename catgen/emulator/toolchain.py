"""Builds the emulator's runtime and the compiler's precompiled header, once, into the user's cache."""

import functools
import hashlib
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from catgen.errors import SetupError
from catgen.resources import HOST_EMULATOR

_INCLUDE = HOST_EMULATOR / "include"
_SOURCE = HOST_EMULATOR / "src"
_RUNTIME_TREES = (_SOURCE, *(_INCLUDE / name for name in ("catemu", "acl", "aclnn", "aclnnop", "opdev", "runtime")))
# Findings walk frame pointers, and every call needs a frame of its own.
_SHARED_FLAGS = (
    "-std=c++17",
    "-march=native",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
)
_RUNTIME_FLAGS = (
    *_SHARED_FLAGS,
    *("-O2", "-ftree-vectorize", "-fvect-cost-model=dynamic", "-fno-math-errno", "-fno-trapping-math", "-fwrapv"),
    *("-fPIC", "-fvisibility=hidden", "-pthread"),
)
_COMPILER_FLAGS = (
    "-w",
    # Umbrella headers hold templates for every chip and API, so a template is parsed only when it is used.
    "-fdelayed-template-parsing",
    # The C++ library uses these keywords as names, which the compiler forgets by the time that it parses a template.
    *(f"-D__is_{trait}=__library_is_{trait}" for trait in ("pointer", "void", "arithmetic", "scalar", "signed")),
    # CATLASS's main loop reads an event id that it never set. Zeroed locals keep that, and all runs, repeatable.
    "-ftrivial-auto-var-init=zero",
    *("-Xclang", "-gsimple-template-names=simple", "-Xclang", "-disable-llvm-verifier"),
)
_KEPT_BUILDS = 16


@dataclass(frozen=True)
class Toolchain:
    backend: Path  # cppyy's compiler package
    blas: Path
    runtime: Path
    jit_objects_offset: int  # where libCling.so keeps its list of compiled objects
    environment: dict[str, str]


def missing_package(name: str) -> SetupError:
    return SetupError(
        f"the emulator needs the package {name}, which is not installed. It is built for x86-64 Linux with Python 3.11 "
        f"to 3.13, and this is {platform.machine()} {platform.system()} with Python {platform.python_version()}. "
        "`catgen generate`, `explain` and `install` work without it."
    )


def prepare(architecture: int, optimize: bool) -> Toolchain:
    backend = _package("cppyy_backend", "cppyy")
    blas = _package("scipy_openblas32", "scipy-openblas32") / "lib/libscipy_openblas.so"
    flags = " ".join((*_SHARED_FLAGS, *_COMPILER_FLAGS, f"-D__NPU_ARCH__={architecture}"))
    library = (backend / "lib/libCling.so").stat()
    compiler = f"{backend} {library.st_size} {library.st_mtime_ns}"
    runtime = _cached("runtime", _digest(_RUNTIME_TREES, *_RUNTIME_FLAGS), _build_runtime)
    # The precompiled header knows a file by its time, and would let a file that was only touched be included twice.
    times = [str(path.stat().st_mtime_ns) for path in sorted(_INCLUDE.rglob("*.h"))]
    header = _cached(
        f"header-{architecture}",
        _digest([_INCLUDE], flags, compiler, str(_INCLUDE), *times),
        lambda directory: _build_header(directory, backend, flags),
    )
    return Toolchain(
        backend,
        blas,
        runtime / "libcatemu.so",
        int((header / "jit_objects_offset").read_text(), 16),
        {
            "EXTRA_CLING_ARGS": f"{flags} -O{2 * optimize}",
            "CLING_STANDARD_PCH": str(header / "kernel_operator.pch"),
            "CLING_REBUILD_PCH": "0",
            "CLING_DEBUG": "1",  # keeps line tables, which give findings their source lines
            "OPENBLAS_NUM_THREADS": "1",  # the emulator spreads cores over threads itself
        },
    )


def replay_library() -> Path:
    """The timing model's event loop, which needs neither the compiler nor the runtime."""
    source = HOST_EMULATOR / "replay"

    def build(directory: Path) -> None:
        flags = ("-std=c++17", "-O2", "-shared", "-fPIC", "-I", _INCLUDE)
        run_tool("g++", *flags, *source.glob("*.cpp"), "-o", directory / "libreplay.so")

    return _cached("replay", _digest([source, _INCLUDE / "catemu"]), build) / "libreplay.so"


def cache_directory() -> Path:
    return Path(os.environ.get("CATGEN_CACHE") or platformdirs.user_cache_dir("catgen")).resolve()


def run_tool(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=cwd, env=env, check=False)
    except FileNotFoundError:
        raise SetupError(f"the emulator needs {command[0]}, which is not on PATH. Install g++ and binutils.") from None
    if done.returncode:
        raise SetupError(f"{command[0]} failed while setting up the emulator:\n{done.stderr[-4000:]}")
    return done.stdout


def _package(module: str, distribution: str) -> Path:
    spec = importlib.util.find_spec(module)
    if spec is None or spec.origin is None:
        raise missing_package(distribution)
    return Path(spec.origin).parent


@functools.cache
def _processor() -> str:
    """What -march=native depends on. A home directory may be shared between machines."""
    return "".join(re.findall(r"^flags.*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[:1])


def _digest(trees: Iterable[Path], *settings: str) -> str:
    digest = hashlib.sha256("\0".join((_processor(), *settings)).encode())
    for tree in trees:
        for path in sorted(tree.rglob("*.*")):
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:20]


def _cached(kind: str, key: str, build: Callable[[Path], None]) -> Path:
    """A directory that `build` has filled. It appears whole or not at all, and is built again if damaged."""
    root = cache_directory()
    target = root / f"{kind}-{key}"
    if _is_whole(target):
        return target
    from filelock import FileLock  # slow to import, and needed only here

    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{kind}.lock"):
            if not _is_whole(target):
                with tempfile.TemporaryDirectory(dir=root, prefix="building-") as scratch:
                    staged = Path(scratch, "result")
                    staged.mkdir()
                    build(staged)
                    (staged / "contents").write_text(_listing(staged))
                    shutil.rmtree(target, ignore_errors=True)
                    staged.rename(target)
                for old in sorted(root.glob(f"{kind}-*"), key=lambda path: path.stat().st_mtime)[:-_KEPT_BUILDS]:
                    shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        raise SetupError(f"cannot build into the cache at {root}: {error}. Set CATGEN_CACHE to another.") from error
    return target


def _listing(directory: Path) -> str:
    return "".join(
        f"{path.name} {path.stat().st_size}\n" for path in sorted(directory.iterdir()) if path.name != "contents"
    )


def _is_whole(directory: Path) -> bool:
    contents = directory / "contents"
    return contents.is_file() and contents.read_text(errors="replace") == _listing(directory)


def _build_runtime(directory: Path) -> None:
    print("catgen: compiling the emulator's runtime; this happens once", file=sys.stderr)
    sources = sorted(_SOURCE.rglob("*.cpp"))
    compiler = ("g++", *_RUNTIME_FLAGS, "-I", _INCLUDE, "-I", _SOURCE)
    # Most of each file's time would go to the same standard headers.
    prelude = directory.parent / "prelude.h"
    prelude.write_text('#include "instructions/arithmetic.h"\n#include "machine/launch.h"\n')
    run_tool(*compiler, "-x", "c++-header", prelude, "-o", f"{prelude}.gch")

    def build(index: int) -> Path:
        target = directory.parent / f"{index}.o"
        run_tool(*compiler, "-include", prelude, "-c", sources[index], "-o", target)
        return target

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        objects = list(pool.map(build, range(len(sources))))
    run_tool("g++", "-shared", "-pthread", *objects, "-lmvec", "-o", directory / "libcatemu.so")


def _build_header(directory: Path, backend: Path, flags: str) -> None:
    run_tool(
        sys.executable,
        backend / "etc/dictpch/makepch.py",
        directory / "kernel_operator.pch",
        f"-I{_INCLUDE}",
        "kernel_operator.h",
        cwd=backend,
        env=os.environ | {"EXTRA_CLING_ARGS": f"{flags} -O2"},
    )
    symbols = run_tool("nm", backend / "lib/libCling.so")
    offsets = re.findall(r"^(\w+) \w __jit_debug_descriptor$", symbols, re.MULTILINE)
    if not offsets:
        raise SetupError(f"{backend}/lib/libCling.so has been stripped of its symbols. Install cppyy with pip.")
    (directory / "jit_objects_offset").write_text(offsets[0])
