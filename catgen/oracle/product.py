"""A x B in float64, a panel at a time, with the error of adding K products in float32 in any order.

Worst-case bounds grow with K squared, and would hide real faults. For operands of random sign the roundings add up
like a random walk, and this bound is about eight of its standard deviations.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from catgen.base.integers import cut
from catgen.hardware.dtypes import FLOAT32
from catgen.oracle.bounds import EPSILON, Array, Bounded, step
from catgen.oracle.operands import Operands

_PANEL_EDGE = 1024  # BLAS is at full speed, and a panel of A, of B or of the product takes 8 MiB
BLOCK = 1 << 14  # elements of the epilogue at a time, so that its temporaries stay in the cache
_LONG_PANEL = 1 << 22  # elements in a panel of whole rows
_HF32_EPSILON = 2.0**-11
_FEW_TERMS = 18  # up to here, it is worth looking for sums that need no rounding
_Panel = tuple[Array, Array, Array]  # the product, and the norms of A's rows and of B's columns


def product_blocks(
    operands: Operands, exact: bool, hf32: bool, size: int, whole_rows: bool
) -> Iterator[tuple[slice, slice, Bounded]]:
    """Blocks of about `size` elements that cover the product, each with its rows and columns."""
    a, b, b_rounding = operands
    (m, k), n = a.shape, b.shape[1]
    relative = 0.0 if exact else 4 * EPSILON * math.sqrt(k)
    scale = 0.0 if exact else 4 * EPSILON + hf32 * 5 * _HF32_EPSILON / math.sqrt(k)
    height = min(_PANEL_EDGE, _LONG_PANEL // n) if whole_rows else _PANEL_EDGE
    for rows in cut(m, max(height, size // n, 1)):
        across = list(cut(n, max(_PANEL_EDGE, size // m)))
        panels: Iterable[_Panel] = (_panel(a[rows], b[:, columns]) for columns in across)
        if whole_rows:
            across, panels = [slice(0, n)], [_side_by_side(list(panels))]
        for columns, (panel, row_norms, column_norms) in zip(across, panels, strict=True):
            walk = None if b_rounding is None else _walk(a[rows], b_rounding[:, columns])
            for part in cut(len(panel), max(size // panel.shape[1], 1)):
                value = panel[part]
                error = np.outer(scale * row_norms[part], column_norms) + relative * np.abs(value)
                if k <= _FEW_TERMS and not exact:
                    error[_never_rounds(a[rows][part], b[:, columns])] = 0
                if walk is not None:
                    error += walk[part]
                yield slice(rows.start + part.start, rows.start + part.stop), columns, Bounded(value, error)


def _walk(a: Array, b_rounding: Array) -> Array:
    """What two roundings of each element of B add up to."""
    return 6 * np.sqrt(np.square(a, dtype=np.float64) @ np.square(b_rounding, dtype=np.float64))


def _never_rounds(a: Array, b: Array) -> Array:
    """Where operands have 8 bits, which HF32 keeps, and float32 holds every partial sum of their products."""
    a, b = a.astype(np.float64), b.astype(np.float64)
    short = np.outer((np.frexp(a)[0] * 256 % 1 == 0).all(1), (np.frexp(b)[0] * 256 % 1 == 0).all(0))
    if not short.any():
        return short
    terms = a.T[:, :, None] * b[:, None]
    steps = terms / np.maximum(step(np.abs(terms).sum(0), FLOAT32), 2.0**-126)
    return short & (steps == np.rint(steps)).all(0)


def _side_by_side(panels: list[_Panel]) -> _Panel:
    products, row_norms, column_norms = zip(*panels, strict=True)
    return np.hstack(products), row_norms[0], np.hstack(column_norms)


def _panel(a: Array, b: Array) -> _Panel:
    product = row_squares = column_squares = np.float64(0)
    for part in cut(len(b), _PANEL_EDGE**2 // max(len(a), b.shape[1])):
        left, right = a[:, part].astype(np.float64), b[part].astype(np.float64)
        product += left @ right
        row_squares += np.einsum("ij,ij->i", left, left)
        column_squares += np.einsum("ij,ij->j", right, right)
    return product, np.sqrt(row_squares), np.sqrt(column_squares)
