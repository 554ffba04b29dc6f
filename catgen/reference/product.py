"""A x B in float64, a panel at a time, with the error of adding K products in float32 in any order.

Worst-case bounds grow with K squared, and would hide real faults. For operands of random sign the roundings add up
like a random walk, and this bound is about eight of its standard deviations.
"""

import math
from collections.abc import Iterator

import numpy as np

from catgen.reference.bounds import EPSILON, Array, Bounded

_PANEL_EDGE = 1024  # BLAS is at full speed, and a panel of A, of B or of the product takes 8 MiB
_BLOCK = 1 << 14  # elements of the epilogue at a time, so that its temporaries stay in the cache
_HF32_EPSILON = 2.0**-11


def product_blocks(a: Array, b: Array, hf32: bool) -> Iterator[tuple[slice, slice, Bounded]]:
    """Blocks that cover the product, each with its rows and columns."""
    (m, k), n, exact = a.shape, b.shape[1], a.dtype == np.int8
    relative = 0.0 if exact else 4 * EPSILON * math.sqrt(k)
    scale = 0.0 if exact else 4 * EPSILON + hf32 * 5 * _HF32_EPSILON / math.sqrt(k)
    for rows in _cut(m, max(_PANEL_EDGE, _BLOCK // n)):
        for columns in _cut(n, max(_PANEL_EDGE, _BLOCK // m)):
            panel, row_norms, column_norms = _panel(a[rows], b[:, columns])
            for part in _cut(len(panel), max(_BLOCK // panel.shape[1], 1)):
                value = panel[part]
                error = np.outer(scale * row_norms[part], column_norms) + relative * np.abs(value)
                yield slice(rows.start + part.start, rows.start + part.stop), columns, Bounded(value, error)


def _panel(a: Array, b: Array) -> tuple[Array, Array, Array]:
    """The product, and the norms of A's rows and of B's columns."""
    product = row_squares = column_squares = np.float64(0)
    for part in _cut(len(b), _PANEL_EDGE**2 // max(len(a), b.shape[1])):
        left, right = a[:, part].astype(np.float64), b[part].astype(np.float64)
        product += left @ right
        row_squares += np.einsum("ij,ij->i", left, left)
        column_squares += np.einsum("ij,ij->j", right, right)
    return product, np.sqrt(row_squares), np.sqrt(column_squares)


def _cut(stop: int, length: int) -> Iterator[slice]:
    return (slice(first, min(first + length, stop)) for first in range(0, stop, length))
