"""Finds bit-fields in the shifts and masks that clang makes of their loads and stores."""

import re
from typing import NamedTuple

from catgen.emulator.native.probes import Body

WIDEST_WORD = 64
_WITH_CONSTANT = re.compile(r"(and|shl|[al]shr|or) (?:(?:n[us]w|exact|disjoint) )*i(\d+) (\S+), ([^\s,]+)")


class BitField(NamedTuple):
    """It stands for every field in that place of a word: a first member's class does not show."""

    word: int
    shift: int
    bits: int


def word_step(body: Body, value: str) -> tuple[str, int, str, str]:
    """One of clang's steps on a bit-field's word: its name, the word's bits and the operands."""
    found = _WITH_CONSTANT.match(body.definitions.get(value, "")) if value.startswith("%bf.") else None
    return (found[1], int(found[2]), found[3], found[4]) if found else ("", 0, "", "")


def stored_bit_field(body: Body, word: str) -> tuple[BitField, str]:
    """The field that a new word differs in, and its value."""
    _, bits, cleared, value = word_step(body, word)
    mask = ~int(word_step(body, cleared)[3]) % 2**bits
    field = BitField(bits, (mask & -mask).bit_length() - 1, mask.bit_count())
    if value.startswith("%bf.shl"):
        return field, word_step(body, value)[2]
    return field, value if value[0] == "%" else str((int(value) & mask) >> field.shift)


def read_bit_field(body: Body, value: str) -> tuple[BitField, str] | None:
    """The field that the value is, and its word."""
    word = shift = bits = 0
    while (step := word_step(body, value))[0]:
        operation, word, value, constant = step
        if operation == "and":
            bits = int(constant).bit_count()
        elif operation == "shl":
            shift -= int(constant)
        elif operation != "or":
            shift, bits = int(constant), bits or word - int(constant)
    return (BitField(word, shift, bits), value) if 0 < word <= WIDEST_WORD and value.startswith("%bf.load") else None
