"""Sets up cppyy's compiler: its flags, and its precompiled header, which is built once into the user's cache."""

import importlib.util
import os
import re
from dataclasses import dataclass
from pathlib import Path

from catgen.base.errors import SetupError
from catgen.emulator.cache import cached, digest_of
from catgen.emulator.toolchain import CODE_FLAGS, runtime_library
from catgen.emulator.tools import missing_package, run_tool, tool_path
from catgen.resources import HOST_EMULATOR

_INCLUDE = HOST_EMULATOR / "include"
_PRECOMPILED = ("numeric", "kernel_operator.h", "acl/acl.h", "tiling/platform/platform_ascendc.h")
_NEWEST_GCC = 15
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
class Jit:
    backend: Path  # cppyy's compiler package
    runtime: Path
    jit_objects_offset: int  # where libCling.so keeps its list of compiled objects
    environment: dict[str, str]


def prepare(architecture: int, *, lines: bool = True) -> Jit:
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
    return Jit(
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


def _package(module: str, distribution: str) -> Path:
    spec = importlib.util.find_spec(module)
    if spec is None or spec.origin is None:
        raise missing_package(distribution)
    return Path(spec.origin).parent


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
