"""Says where an output's wrong elements lie."""

from typing import Any

import numpy as np

from catgen.ir.axes import M
from catgen.ir.tensors import Tensor
from catgen.oracle.bounds import Array

_PLURALS = {"batch": "batches", "query": "queries"}


def where_wrong(output: Tensor, wrong: Array, tile: tuple[int, int], group_ends: list[int] | None) -> str:
    if output.dims:
        nouns = ("batch", "query", "head", "column")
        spans = (
            _span(noun, np.unique(at), length, None)
            for noun, at, length in zip(nouns, np.nonzero(wrong), wrong.shape, strict=False)
        )
        return "in " + "; ".join(spans)
    parts = []
    if output.stack:
        indices = np.flatnonzero(wrong.reshape(len(wrong), -1).any(axis=1))
        parts.append(f"{'batch' if group_ends is None else 'group'} {_listed(indices.tolist())}")
        wrong = wrong.any(axis=0)
    wrong = wrong if output.is_matrix else wrong[None] if output.columns else wrong[:, None]
    rows, columns = np.flatnonzero(wrong.any(axis=1)), np.flatnonzero(wrong.any(axis=0))
    grouped = group_ends is not None  # then tiles start anew in each group
    if M in output.shape:
        parts.append(_span("row", rows, len(wrong), None if grouped else tile[0]))
        if group_ends:
            groups = np.unique(np.searchsorted(group_ends, rows, "right")).tolist()
            parts.append(f"group {_listed([at if at < len(group_ends) else 'none' for at in groups])}")
    if output.columns:
        parts.append(_span("column", columns, wrong.shape[1], tile[1]))
    if output.is_matrix and not grouped:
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
    text = (
        f"{noun} {first}"
        if first == last
        else f"{len(indices)} {_PLURALS.get(noun, noun + 's')} from {first} to {last}"
    )
    return text + (" (in the ragged tail)" if edge and length > edge and first >= length - length % edge else "")


def _listed(items: list[Any]) -> str:
    return ", ".join(map(str, items[:6])) + (f" and {len(items) - 6} more" if len(items) > 6 else "")
