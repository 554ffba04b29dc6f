"""Builds the emulator's runtime and the compiler's precompiled header, once, into the user's cache."""

import importlib.util
import os
import platform
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from catgen.base.errors import SetupError
from catgen.emulator.cache import cached, digest_of
from catgen.emulator.tools import NOTICE, gcc_file, run_tool, tool_path
from catgen.hardware.arch import ARCHS, ASCEND950, Arch
from catgen.resources import HOST_EMULATOR

_INCLUDE = HOST_EMULATOR / "include"
_SOURCE = HOST_EMULATOR / "src"
_RUNTIME_TREES = (_SOURCE, *(_INCLUDE / name for name in ("catemu", "acl", "aclnn", "aclnnop", "opdev", "runtime")))
_PRECOMPILED = ("numeric", "kernel_operator.h", "acl/acl.h", "tiling/platform/platform_ascendc.h")
_NEWEST_GCC = 15
# Findings walk frame pointers, and every call needs a frame of its own.
CODE_FLAGS = (
    "-std=c++17",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fno-omit-frame-pointer",
    "-fno-optimize-sibling-calls",
)
_RUNTIME_FLAGS = (
    *CODE_FLAGS,
    "-march=native",
    *("-O2", "-ftree-vectorize", "-fvect-cost-model=dynamic", "-fno-math-errno", "-fno-trapping-math", "-fwrapv"),
    *("-fPIC", "-fvisibility=hidden", "-pthread"),
)
# A program's last findings come after the destructors of its libraries have run, so the runtime has none that do.
_RUNTIME_LINKING = ("-Wl,-soname,libcatemu.so", "-Wl,-z,nodelete", "-Wl,-z,defs", "-Wl,--wrap=__cxa_atexit")
_COMPILER_FLAGS = (
    "-w",
    "-mf16c",  # and no more: each of the processor's features costs time for each function
    # Umbrella headers hold templates for every chip and API, so a template is parsed only when it is used.
    "-fdelayed-template-parsing",
    # The C++ library uses these keywords as names, which the compiler forgets by the time that it parses a template.
    *(f"-D__is_{trait}=__library_is_{trait}" for trait in ("pointer", "void", "arithmetic", "scalar", "signed")),
    # CATLASS's main loop reads an event id that it never set. Zeroed locals keep that, and all runs, repeatable.
    "-ftrivial-auto-var-init=zero",
    *("-Xclang", "-gsimple-template-names=simple", "-Xclang", "-disable-llvm-verifier"),
)


@dataclass(frozen=True)
class Toolchain:
    backend: Path  # cppyy's compiler package
    runtime: Path
    jit_objects_offset: int  # where libCling.so keeps its list of compiled objects
    environment: dict[str, str]


def missing_package(name: str) -> SetupError:
    return SetupError(
        f"the emulator needs the package {name}, which is not installed. It is built for x86-64 Linux with Python 3.11 "
        f"to 3.13, and this is {platform.machine()} {platform.system()} with Python {platform.python_version()}. "
        "`catgen generate`, `explain` and `install` work without it."
    )


def capacities(arch: Arch) -> list[int]:
    """In the order of catemu::Space."""
    return [arch.l1, arch.l0a, arch.l0b, arch.l0c, arch.bias_table, arch.fixpipe_buffer, arch.ub]


def runtime_library() -> Path:
    key = digest_of(_RUNTIME_TREES, *_RUNTIME_FLAGS, *_RUNTIME_LINKING, *_runtime_macros())
    return cached("runtime", key, _build_runtime) / "libcatemu.so"


def prepare(architecture: int, *, lines: bool = True) -> Toolchain:
    backend = _package("cppyy_backend", "cppyy")
    flags = " ".join((*CODE_FLAGS, *_COMPILER_FLAGS, f"-D__NPU_ARCH__={architecture}"))
    library = (backend / "lib/libCling.so").stat()
    compiler = f"{backend} {library.st_size} {library.st_mtime_ns}"
    runtime = runtime_library()
    # The precompiled header knows a file by its time, and would let a file that was only touched be included twice.
    times = [str(path.stat().st_mtime_ns) for path in sorted(_INCLUDE.rglob("*.h"))]
    header = cached(
        f"header-{architecture}",
        digest_of([_INCLUDE], flags, compiler, str(_INCLUDE), *_PRECOMPILED, *times),
        lambda directory: _build_header(directory, backend, flags),
    )
    return Toolchain(
        backend,
        runtime,
        int((header / "jit_objects_offset").read_text(), 16),
        {
            "PATH": tool_path(),  # the compiler asks g++ where the C++ library is
            "EXTRA_CLING_ARGS": f"{flags} -O0",
            "CLING_STANDARD_PCH": str(header / "kernel_operator.pch"),
            "CLING_REBUILD_PCH": "0",
            # Only the older linker hands out line tables. The newer one's code model allows quick code generation.
            "CLING_DEBUG" if lines else "CLING_JITLINK": "1",
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # huge pages for the compiler's heap
        },
    )


def replay_library() -> Path:
    """The timing model's event loop, which needs neither the compiler nor the runtime."""
    source = HOST_EMULATOR / "replay"

    def build(directory: Path) -> None:
        flags = ("-std=c++17", "-O2", "-shared", "-fPIC", "-I", _INCLUDE)
        # It loads into the caller's Python, which may already hold an older C++ library of its own.
        static = ["-static-libstdc++", "-Wl,--exclude-libs,ALL"] if gcc_file("libstdc++.a") else []
        run_tool("g++", *flags, *static, *source.glob("*.cpp"), "-o", directory / "libreplay.so")

    return cached("replay", digest_of([source, _INCLUDE / "catemu"], "static"), build) / "libreplay.so"


def _package(module: str, distribution: str) -> Path:
    spec = importlib.util.find_spec(module)
    if spec is None or spec.origin is None:
        raise missing_package(distribution)
    return Path(spec.origin).parent


def _runtime_macros() -> list[str]:
    chips = []
    for arch in sorted(ARCHS.values(), key=lambda arch: arch != ASCEND950):
        chips.append(f'{{"{arch.soc}", {arch.number}, {arch.cube_cores}, {{{", ".join(map(str, capacities(arch)))}}}}}')
    return [f"-DCATEMU_CHIPS={', '.join(chips)}", f'-DCATEMU_NOTICE="{NOTICE}"']


def _build_runtime(directory: Path) -> None:
    print("catgen: compiling the emulator's runtime; this happens once", file=sys.stderr)
    sources = sorted(_SOURCE.rglob("*.cpp"))
    compiler: tuple[str | Path, ...] = ("g++", *_RUNTIME_FLAGS, *_runtime_macros(), "-I", _INCLUDE, "-I", _SOURCE)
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
    # Conda's Python finds its own C++ library first, which may be older than g++'s. Only DT_RPATH comes before that.
    library = gcc_file("libstdc++.so")
    search = ["-Xlinker", f"-rpath={library.parent}", "-Wl,--disable-new-dtags"] if library else []
    options = ("-shared", "-pthread", *_RUNTIME_LINKING, *search)
    run_tool("g++", *options, *objects, "-lmvec", "-ldl", "-o", directory / "libcatemu.so")


def _build_header(directory: Path, backend: Path, flags: str) -> None:
    if (version := int(run_tool("g++", "-dumpversion").partition(".")[0])) > _NEWEST_GCC:
        raise SetupError(
            f"cppyy cannot read the C++ library of g++ {version}. Put g++ {_NEWEST_GCC} or older on PATH, as with "
            f"`conda install -c conda-forge gxx={_NEWEST_GCC}`."
        )
    # cppyy's own list has all of the C++ library, and the compiler would load each of its templates at every start.
    needed = re.findall(r'^#include ".*\n', (backend / "etc/dictpch/allHeaders.h").read_text(), re.MULTILINE)
    headers = directory.parent / "headers.h"
    headers.write_text("".join([*needed, *(f"#include <{name}>\n" for name in _PRECOMPILED)]))
    run_tool(  # as cppyy's makepch.py does; only the name allDict makes a header from nothing
        backend / "bin/rootcling",
        *(
            "-rootbuild",
            "-generate-pch",
            "-noDictSelection",
            "-f",
            directory.parent / "allDict.cxx",
        ),
        *("-D__CLING__", "-DROOT_PCH", "-Iinclude", "-Ietc", "-Ietc/dictpch", "-Ietc/cling", f"-I{_INCLUDE}"),
        *("-cxxflags", "-fsigned-char -pthread", headers, "etc/dictpch/allLinkDefs.h"),
        cwd=backend,
        env={
            "EXTRA_CLING_ARGS": f"{flags} -O2",
            "LD_LIBRARY_PATH": os.pathsep.join(filter(None, ["lib", os.environ.get("LD_LIBRARY_PATH")])),
            "TMPDIR": str(directory.parent),  # it may leave files
        },
    )
    (directory.parent / "allDict_rdict.pch").rename(directory / "kernel_operator.pch")
    symbols = run_tool("nm", backend / "lib/libCling.so")
    offsets = re.findall(r"^(\w+) \w __jit_debug_descriptor$", symbols, re.MULTILINE)
    if not offsets:
        raise SetupError(f"{backend}/lib/libCling.so has been stripped of its symbols. Install cppyy with pip.")
    (directory / "jit_objects_offset").write_text(offsets[0])
