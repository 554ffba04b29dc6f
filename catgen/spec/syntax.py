"""TOML and JSON, as people save them, to plain data."""

import io
import json
import re
import tomllib
import unicodedata
from typing import Any

from catgen.base.errors import SpecError
from catgen.base.suggest import pointing_at

# What web pages and Chinese input methods put in place of ASCII. Outside its comments a spec has no use for them.
# NFKC would do too much: it reads the power in 2³ as a digit of 23.
_TO_ASCII = {
    **dict.fromkeys([0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000], " "),
    **dict.fromkeys([0x200B, 0x2060, 0xFEFF], ""),
    **{code + 0xFEE0: chr(code) for code in range(ord("!"), ord("~") + 1)},
    **dict.fromkeys([0x201C, 0x201D], '"'),
    **dict.fromkeys([0x2018, 0x2019], "'"),
    0x2212: "-",
}
# tomllib takes time and memory in the square of a dotted key's length. A spec's keys have at most three parts.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


def parse_toml(content: bytes) -> object:
    # A comment in another encoding does no harm, and no field takes the character that replaces its bytes.
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8", "replace").read().translate(_TO_ASCII)
    if key := _ENDLESS_KEY.search(re.sub(r"(?m)^[ \t]*+#.*", lambda comment: " " * len(comment[0]), text)):
        raise _error("a key has more than 32 parts", text, key.start())
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", str(error))
        if not place:
            raise
        lines_before = text.split("\n")[: int(place[2]) - 1]
        raise _error(place[1], text, sum(len(line) + 1 for line in lines_before) + int(place[3]) - 1) from None


def parse_json(content: bytes) -> object:
    try:
        fields = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise _error(error.msg, error.doc, error.pos) from None
    if isinstance(fields, dict):
        fields.pop("$schema", None)  # for the editor
    return fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise SpecError(f"the key {key!r:.60} is given twice")
        table[key] = value
    return table


def _error(message: str, text: str, position: int) -> SpecError:
    *before, start = text[:position].split("\n")
    rest = text[position:].partition("\n")[0]
    if rest.startswith(("\ufffd", "\0")):
        message = "the file is not UTF-8; save it in that encoding"
    elif not rest[:1].isascii():
        message += f": U+{ord(rest[0]):04X} {unicodedata.name(rest[0], '')} is not ASCII"
    elif rest.startswith("```"):
        message += ": remove this line, which is Markdown"
    elif message.endswith(("key part", "inline table")) and rest[:1] in ("", "}", "#"):
        message += ": in TOML, { ... } stays on one line, and has no comma at its end"
    elif message == "Invalid value" and rest[:1].isalnum():
        message += ": text needs quotes, and true and false are in lower case"
    where = f"line {len(before) + 1}, column {len(start) + 1}"
    return SpecError(f"{where}: {message}{pointing_at(start + rest, len(start))}")
