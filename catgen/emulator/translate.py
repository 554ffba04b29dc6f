"""Makes one translation unit of a generated project's files, for cppyy to take in a single step.

The core type is a compile-time constant, so the unit holds the program twice, in two namespaces, with its macros
restored in between. Most generated kernels can also be compiled just once, in half the time.
"""

from dataclasses import dataclass
from pathlib import Path

from catgen.emulator.copies import TUPLE_HEADERS, Copies, as_tuple_header, quoted
from catgen.emulator.headers import Headers
from catgen.hardware.arch import Arch
from catgen.resources import HOST_EMULATOR

_HARNESS = "<harness>"
_PASSES = (("catemu_cube", "AIC", "CUBE"), ("catemu_vect", "AIV", "VEC"))
_TILE_LAYER = ("catlass/gemm/tile/tile_copy.hpp", "catlass/gemm/tile/tile_mmad.hpp", "catlass/arch/resource.hpp")


@dataclass(frozen=True)
class Sources:
    files: tuple[Path, ...]
    arch: Arch
    headers: Headers
    include_dirs: tuple[Path, ...] = ()
    text: str = ""  # compiled after the files; it defines `catemu_entry` if Python is to call the program
    # Code that is just as catgen wrote it should have no findings, and compiles much faster without line tables. A run
    # that does have one is repeated with them.
    is_generated: bool = False


@dataclass(frozen=True)
class Unit:
    text: str
    quick_text: str | None  # for a worker that has compiled `tile_layer`; if this does not compile, `text` decides
    files: frozenset[str]
    has_main: bool


def tile_layer(arch: Arch, headers: Headers) -> str:
    """The part of CATLASS that every generated kernel includes, for a worker to compile ahead of time."""
    paths = map(_search, headers.include_dirs)
    includes = [as_tuple_header(f'#include "{name}"\n') for name in TUPLE_HEADERS]
    includes += [f'#include "{name}"' for name in _TILE_LAYER]
    # The first use of any precompiled function template loads them all.
    includes.append("inline int catemu_first_use() { return std::vector<int>().size(); }")
    return "\n".join([*_settings(arch), *paths, *_in_namespace("catemu_cube", includes), ""])


def translate(sources: Sources, directory: Path) -> Unit:
    copies = Copies((*sources.include_dirs, *sources.headers.include_dirs), directory)
    paths = [Path(path).resolve() for path in sources.files]
    roots = [copies.add_text(str(path), copies.read(path), path.parent) for path in paths]
    roots.append(copies.add_text(_HARNESS, sources.text, None))
    copies.add_computed_includes()
    copies.write()
    program = [f'#include "{root}"' for root in roots]
    start = [*_settings(sources.arch), _search(directory)]
    # What the program takes from the system has to be declared outside the namespaces.
    start += [f"#if __has_include(<{name}>)\n#include <{name}>\n#endif" for name in copies.system]
    # So has a header that adds to namespace std.
    extenders = (copies.copy_of[name] for name, source in copies.sources.items() if source.extends_std())
    start += [f'#include "{copy}"' for copy in extenders if copy not in roots]
    has_main = any(source.defines_main() for source in copies.sources.values())
    main = "catemu::callMain<catemu_cube::main>" if has_main else "nullptr"
    entry = "catemu_cube::catemu_entry" if "catemu_entry" in sources.text else "nullptr"
    end = f"bool catemu_registered = catemu::registerProgram({main}, {entry});\n"
    twice = []
    for namespace, core_type, unit in _PASSES:
        stated = (f"__DAV_{unit}__", _chip_macro(sources.arch, unit))
        macros = sorted({*copies.macros, *stated})
        twice += [*(f'#pragma push_macro("{name}")' for name in macros), *(f"#define {name}" for name in stated)]
        constants = f"constexpr int32_t g_coreType = ::AscendC::{core_type}, catemu_pass = g_coreType;"
        twice += _in_namespace(namespace, [constants, *program])
        twice += [f'#pragma pop_macro("{name}")' for name in macros]
    once = ["#undef CATEMU_CORE_IS", "#define CATEMU_CORE_IS(test) (::catemu::coreType() test)"]
    once += _in_namespace("catemu_cube", ["constexpr int32_t catemu_pass = ::AscendC::MIX;", *program])
    quick = "\n".join([*start, *once, end]) if _can_compile_once(sources, copies) else None
    return Unit("\n".join([*start, *twice, end]), quick, frozenset(copies.sources) - {_HARNESS}, has_main)


def _can_compile_once(sources: Sources, copies: Copies) -> bool:
    """Whether ASCEND_IS_AIC can be decided at run time. Any other obstacle shows later, as a compile error."""
    layer = {str(library / name) for library in sources.headers.include_dirs[:1] for name in _TILE_LAYER}
    return not layer.isdisjoint(copies.sources) and not any("__DAV_" in each.text for each in copies.sources.values())


def _settings(arch: Arch) -> list[str]:
    return [
        "#pragma cling optimize(0)",
        _search(HOST_EMULATOR / "include"),
        '#include "fresh_traits.h"',
        # libstdc++'s names are keywords until a struct takes them, which the precompiled header forgets.
        "namespace catemu { struct __is_arithmetic; struct __is_pointer; struct __is_scalar; struct __is_void; }",
        # An assert is EVG's only check that its buffers fit UB.
        *("#undef NDEBUG", "#include <cassert>", "#define __assert_fail(text, ...) ::catemu::assertionFailed(text)"),
        f"#define CATLASS_ARCH {arch.number}",
    ]


def _search(directory: Path) -> str:
    return f"#pragma cling add_include_path({quoted(directory)})"


def _in_namespace(name: str, lines: list[str]) -> list[str]:
    # Internal linkage puts all functions in one section, which links much faster. It also prevents inlining.
    visible = "using ::min; using ::max; namespace AscendC { using namespace ::AscendC; }"
    return [f"namespace {name} {{ namespace {{ {visible}", *lines, "}}"]


def _chip_macro(arch: Arch, unit: str) -> str:
    return f"__DAV_C{220 if arch.number == 2201 else 310}_{unit}__"
