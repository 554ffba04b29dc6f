"""A launch that `verify` tries. A kernel template chooses its shape, and the oracle its data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    label: str
    shape: tuple[int, ...]
    count: int = 1  # batches or groups
    large: bool = False
    padded: bool = False  # with gaps between rows and between matrices
    negative: bool = False  # scalars and scales are below zero, where the expression allows it
    stops_short: bool = False  # the groups end before M does, or the sequences before their rows of the page table
    rising: bool = False  # scores grow along each sequence, so its maximum arrives last
    may_be_undefined: bool = False  # by its shape, whatever the data, so too little compared is no failure
    seed: int = 0
