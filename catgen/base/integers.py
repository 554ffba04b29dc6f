"""Whole numbers of tiles, blocks and bytes."""

from collections.abc import Iterator


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def round_up(value: int, multiple: int) -> int:
    return ceil_div(value, multiple) * multiple


def cut(stop: int, length: int) -> Iterator[slice]:
    return (slice(first, min(first + length, stop)) for first in range(0, stop, length))
