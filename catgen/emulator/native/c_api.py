"""Gives the C API's address registers the counters of their loops, which the NPU compiler does by itself."""

import re
from collections.abc import Iterator

from catgen.emulator.scanning import Edit

_LOOP = re.compile(r"\bfor\s*\([^;=]*?(\w+)\s*=[^;]*;[^;]*;[^;{}]*\)\s*$")


def loop_counters(code: str) -> Iterator[Edit]:
    """An address register's offset is its strides times the counters of the loops around it."""
    for found in (
        re.finditer(r"\basc_update_addr_reg_b\d+\s*\((?!\s*const catemu)", code) if "_addr_reg_" in code else ()
    ):
        counters = [
            f"int64_t({loop[1]})" for start in _braces_around(code, found.start()) if (loop := _loop(code, start))
        ]
        yield found.end(), found.end(), f"{{{{{', '.join(counters[:4])}}}}}, "


def _loop(code: str, brace: int) -> re.Match[str] | None:
    return _LOOP.search(code, max(code.rfind("{", 0, brace), code.rfind("}", 0, brace), 0), brace)


def _braces_around(code: str, position: int) -> Iterator[int]:
    """From the innermost."""
    opened = []
    for brace in re.finditer(r"[{}]", code[:position]):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            opened.pop()
    return reversed(opened)
