"""The nearest known word, for error messages."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space, or nothing if no word is close."""
    by_lowercase = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(word.lower(), by_lowercase, n=1, cutoff=0.55)
    return f' Did you mean "{by_lowercase[matches[0]]}"?' if matches else ""
