"""Searching and editing C++ without parsing it.

The text may be anything, half-typed included. So a pattern that scans ahead takes what it passed even if the closing
mark is missing: one that failed there would scan the same text again from its next start, in quadratic time.
"""

import re
from collections.abc import Iterable

Edit = tuple[int, int, str]  # a span, and what replaces it

_COMMENT_OR_LITERAL = re.compile(
    r"""//(?:\\\n|[^\n])*+
      | /\*.*?(?:\*/|\Z)
      | R"(?<![^\WuUL8]R")([^()\s\\]{0,16})\(.*?(?:\)\1"|\Z)
      | "(?:\\.|[^"\\\n])*+"?
      | '(?<![0-9a-fA-F]')(?:\\.|[^'\\\n]){1,16}'  # after a digit, it separates digits""",
    re.DOTALL | re.VERBOSE,
)
_BRACKET = re.compile(r"<<+|<=|>=|->|[<>(){};]")


def blanked(text: str) -> str:
    """The text with spaces for its comments and literals."""
    return _COMMENT_OR_LITERAL.sub(lambda found: " " * len(found[0]), text)


def partners(code: str) -> dict[int, int]:
    """Where each `{` closes, and where each `)` and `>` opened."""
    pairs: dict[int, int] = {}
    braces: list[int] = []
    others: list[int] = []
    for found in _BRACKET.finditer(code):
        mark, position = found[0], found.start()
        while mark in (")", ";") and others and code[others[-1]] == "<":
            others.pop()  # it was a comparison
        if mark in ("{", "(", "<"):
            (braces if mark == "{" else others).append(position)
        elif mark == "}" and braces:
            pairs[braces.pop()] = position
        elif others and code[others[-1]] + mark in ("()", "<>"):
            pairs[position] = others.pop()
    return pairs


def edited(text: str, edits: Iterable[Edit]) -> str:
    parts, done = [], 0
    for start, end, replacement in sorted(edits):
        parts += [text[done:start], replacement]
        done = max(done, end)
    return "".join([*parts, text[done:]])
