"""Parts of error messages: the nearest known word, and the place of a fault."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space, or nothing if no word is close."""
    by_lowercase = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(word.lower(), by_lowercase, n=1, cutoff=0.55)
    return f' Did you mean "{by_lowercase[matches[0]]}"?' if matches else ""


def pointing_at(text: str, start: int, length: int = 1) -> str:
    """Two lines to append to a message: the text around `start`, and a marker under it."""
    first = max(start - 50, 0)
    excerpt = "".join(c if c.isprintable() else " " for c in text[first : start + 50])
    return f"\n  {excerpt}\n  {' ' * (start - first)}{'^' * min(length, 50)}"
