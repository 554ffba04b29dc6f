"""A spec's name, which becomes that of files, a CMake target, a C++ namespace and an operator."""

import re

NAME = "[A-Za-z0-9][A-Za-z0-9_]{0,99}"
# CMake's own targets and files, and the keywords that would end the list in install(TARGETS ...).
_TAKEN_IN_CMAKE = re.compile(
    "all|clean|help|install|preinstall|edit_cache|rebuild_cache|ALL_BUILD|INSTALL|ZERO_CHECK|CMakeFiles"
    "|ARCHIVE|BUNDLE|COMPONENT|DESTINATION|EXPORT|FRAMEWORK|INCLUDES|LIBRARY|OBJECTS|OPTIONAL|RESOURCE|RUNTIME|TARGETS"
)
# Macros and global names that the operator's sources see.
_TAKEN_IN_CPP = re.compile(
    "AscendC|CacheMode|Callback|Catgen|Catlass|CountMismatches|Format|Sample|Type|EOF|FILE|INFINITY|NAN|NULL|OK"
)


def check_name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise ValueError(
            f"{name!r:.60} cannot name a file, a CMake target and a C++ namespace: use up to 100 ASCII letters, "
            "digits and _, and start with a letter or a digit"
        )
    if _TAKEN_IN_CMAKE.fullmatch(name):
        raise ValueError(f"{name!r} is a name that CMake keeps for itself; choose another")
    return name


def operator_name(name: str) -> str:
    """The library's function: FfnUp for ffn_up, and Op01Basic for 01_basic."""
    camel = "".join(word[:1].upper() + word[1:] for word in name.split("_"))
    return f"Op{camel}" if camel[0].isdigit() or _TAKEN_IN_CPP.fullmatch(camel) else camel
