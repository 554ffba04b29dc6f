"""docs/emulated-api.md is made from the emulator's headers. Running this file writes it anew."""

import re
import subprocess
import textwrap
from pathlib import Path

from catgen.resources import HOST_EMULATOR

PAGE = Path(__file__).parents[2] / "docs/emulated-api.md"
INCLUDE = HOST_EMULATOR / "include"
MARKER = "<!-- The rest is made by tests/emulator/test_api_page.py. -->\n"


def functions(architecture):
    """For each header, the functions and methods that it defines for that architecture."""
    command = ["g++", "-E", "-x", "c++", f"-D__NPU_ARCH__={architecture}", f"-I{INCLUDE}", "-"]
    source = '#include "lib/matmul_intf.h"\n#include "tiling/tiling_api.h"\n'
    text = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    found = {}
    for file, code in re.findall(r'^# \d+ "(.*)".*\n((?:(?!# \d).*\n)*)', text, re.MULTILINE):
        if Path(file).is_relative_to(INCLUDE) and not {"catemu", "highlevel"} & set(Path(file).parts[-3:-1]):
            names = re.findall(
                r"(?<!return)(?<!else)(?:\w>*|[*&]) ([A-Z]\w+)\((?:[^;{()]|\([^()]*\))*\)(?: const| -> [^{;]*)? \{",
                code,
            )
            found.setdefault(Path(file), set()).update(names)
    return found


def listing():
    older, newer = functions(2201), functions(3510)
    sections = []
    for header, names in sorted(newer.items()):
        about = re.match(r"// (.*?\.)\s", header.read_text().replace("\n//", ""))
        if names and about:
            words = [f"`{name}`" + "\u2020" * (name not in older.get(header, ())) for name in sorted(names)]
            sections += [
                f"### {header.relative_to(INCLUDE)}",
                *(textwrap.fill(part, 120) for part in (about[1], ", ".join(words))),
            ]
    return "\n" + "\n\n".join(sections) + "\n"


def test_the_page_lists_what_the_headers_define():
    assert PAGE.read_text().partition(MARKER)[2] == listing(), f"run: python {__file__}"
    assert "`TransDataTo5HD`" in PAGE.read_text()


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text().partition(MARKER)[0] + MARKER + listing())
