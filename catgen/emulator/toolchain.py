"""Builds the emulator's runtime and the timing model's event loop, once, into the user's cache."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from catgen.emulator.cache import cached, digest_of
from catgen.emulator.tools import NOTICE, gcc_file, run_tool
from catgen.hardware.arch import ARCHS, ASCEND950, Arch
from catgen.resources import HOST_EMULATOR

_INCLUDE = HOST_EMULATOR / "include"
_SOURCE = HOST_EMULATOR / "src"
_RUNTIME_TREES = (_SOURCE, *(_INCLUDE / name for name in ("catemu", "acl", "aclnn", "aclnnop", "opdev", "runtime")))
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


def capacities(arch: Arch) -> list[int]:
    """In the order of catemu::Space."""
    return [arch.l1, arch.l0a, arch.l0b, arch.l0c, arch.bias_table, arch.fixpipe_buffer, arch.ub]


def runtime_library() -> Path:
    key = digest_of(_RUNTIME_TREES, *_RUNTIME_FLAGS, *_RUNTIME_LINKING, *_runtime_macros())
    return cached("runtime", key, _build_runtime) / "libcatemu.so"


def replay_library() -> Path:
    """The timing model's event loop, which needs neither the compiler nor the runtime."""
    source = HOST_EMULATOR / "replay"

    def build(directory: Path) -> None:
        flags = ("-std=c++17", "-O2", "-shared", "-fPIC", "-I", _INCLUDE)
        # It loads into the caller's Python, which may already hold an older C++ library of its own.
        static = ["-static-libstdc++", "-Wl,--exclude-libs,ALL"] if gcc_file("libstdc++.a") else []
        run_tool("g++", *flags, *static, *source.glob("*.cpp"), "-o", directory / "libreplay.so")

    return cached("replay", digest_of([source, _INCLUDE / "catemu"], "static"), build) / "libreplay.so"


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
