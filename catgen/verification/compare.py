"""Holds an output against its reference, and says where the wrong elements lie."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catgen.graph.ir import Tensor
from catgen.reference import Bounded
from catgen.reference.formulas import Array, step


@dataclass(frozen=True)
class Comparison:
    worst: float  # the largest error as a share of its tolerance
    checked: float  # the share of elements for which anything is expected
    mismatch: str  # empty if every element is within its tolerance


def compare(
    output: Tensor, actual: Any, expected: Bounded, tile: tuple[int, int], group_sizes: Any = None
) -> Comparison:
    """An element may differ by its error bound and half a step of its type. A NaN is never within that."""
    dtype, (value, error) = output.dtype, expected
    actual = actual.astype(np.float64)
    with np.errstate(all="ignore"):
        if not dtype.is_float:
            value = np.clip(value, -dtype.largest - 1, dtype.largest)
        reach = np.abs(value) + error
        tolerance = error + step(reach, dtype) / 2
        shares = np.abs(actual - value) / tolerance
        worst = shares.max(initial=0)
        unchecked = np.isnan(error)
        if not worst <= 1:
            overflowed = (reach > dtype.largest) & (actual == np.copysign(np.inf, value))
            shares = np.where(unchecked | overflowed, 0, np.where(np.isnan(shares), np.inf, shares))
            worst = shares.max()
    mismatch = ""
    if worst > 1:
        wrong = shares > 1
        at = tuple(map(int, np.unravel_index(shares.argmax(), shares.shape)))
        nans = np.count_nonzero(np.isnan(actual[wrong]))
        mismatch = (
            f"{np.count_nonzero(wrong)} of {wrong.size} elements are wrong{f' ({nans} are NaN)' * bool(nans)}, "
            f"{_where(output, wrong, tile, group_sizes)}. "
            f"The worst is {output.name}{list(at)} = {actual[at]:.9g}, not {value[at]:.9g} +- {tolerance[at]:.2g}"
        )
    return Comparison(float(worst), 1 - float(unchecked.mean()), mismatch)


def _where(output: Tensor, wrong: Array, tile: tuple[int, int], group_sizes: Any) -> str:
    parts = []
    if output.indexed:
        indices = np.flatnonzero(wrong.reshape(len(wrong), -1).any(axis=1))
        parts.append(f"{'batch' if group_sizes is None else 'group'} {_listed(indices.tolist())}")
        wrong = wrong.any(axis=0)
    wrong = {"m": wrong[:, None], "n": wrong[None]}.get(output.shape, wrong)
    rows, columns = np.flatnonzero(wrong.any(axis=1)), np.flatnonzero(wrong.any(axis=0))
    grouped = group_sizes is not None  # then tiles start anew in each group
    if "m" in output.shape:
        parts.append(_span("row", rows, len(wrong), None if grouped else tile[0]))
        if grouped:
            parts.append(f"group {_listed(np.unique(np.searchsorted(np.cumsum(group_sizes), rows, 'right')).tolist())}")
    if "n" in output.shape:
        parts.append(_span("column", columns, wrong.shape[1], tile[1]))
    if output.shape == "mn" and not grouped:
        by_tile = wrong
        for axis, edge in enumerate(tile):
            by_tile = np.logical_or.reduceat(by_tile, np.arange(0, wrong.shape[axis], edge), axis)
        tiles = [tuple(index) for index in np.argwhere(by_tile).tolist()]
        parts.append("every tile" if by_tile.all() else f"the {tile[0]}x{tile[1]} tile {_listed(tiles)}")
    return "in " + "; ".join(parts)


def _span(noun: str, indices: Array, length: int, edge: int | None) -> str:
    first, last = indices[0], indices[-1]
    if len(indices) == length > 1:
        return f"every {noun}"
    text = f"{noun} {first}" if first == last else f"{len(indices)} {noun}s from {first} to {last}"
    return text + " (in the ragged tail)" * bool(edge and length > edge and first >= length - length % edge)


def _listed(items: list[Any]) -> str:
    return ", ".join(map(str, items[:6])) + (f" and {len(items) - 6} more" if len(items) > 6 else "")
