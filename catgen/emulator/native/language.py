"""Holds a project, which cppyy runs, to the rules of the language, which only clang can check."""

from catgen.base.errors import SetupError
from catgen.emulator.native.clang import find_clang
from catgen.emulator.native.objects import check_unit, each
from catgen.emulator.native.sources import UserSources
from catgen.emulator.scratch import Scratch, using_files


def check_language(sources: UserSources) -> str:
    """Raises CompileError. Returns why nothing was checked, or else nothing."""
    try:
        find_clang()
    except SetupError as error:
        return f"the language's rules were not checked: {error}"
    scratch = Scratch(is_watched=True)
    try:
        with using_files():
            each(lambda unit: check_unit(unit, sources.arch, scratch.path), sources.units())
    finally:
        scratch.remove()
    return ""
