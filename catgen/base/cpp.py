"""Small pieces of C++ text."""

import textwrap
from collections.abc import Iterable, Sequence

WIDTH = 116


def indent(lines: Iterable[str]) -> list[str]:
    return textwrap.indent("\n".join(lines), "    ").split("\n")


def block(head: str, body: Iterable[str], tail: str = "}") -> list[str]:
    return [f"{head} {{", *indent(body), tail]


def listed(opening: str, items: Sequence[str], closing: str) -> str:
    """A bracketed list on one line if it is short, and otherwise with one item on each."""
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= WIDTH - 16 and "\n" not in line:
        return line
    return "\n".join([opening, *indent([",\n".join(items) + closing])])


def comment(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent="// ", subsequent_indent="//     ")


def cpp_bool(value: object) -> str:
    return "true" if value else "false"
